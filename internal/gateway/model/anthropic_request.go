package model

import (
	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

const (
	messagesPath = "/v1/messages"
	countPath    = "/v1/messages/count_tokens"
)

var messagesAPI = &dialect{
	api: domain.Messages, path: messagesPath, upstream: messagesPath, count: countPath,
	countFields: []string{"model", "messages", "system", "tools", "tool_choice", "thinking", "cache_control", "context_management", "output_config", "output_format"},
	readField:   (*request).readMessagesField, readAnswer: (*meter).readMessage, readEvent: (*meter).readMessageEvent,
}

func (r *request) readMessagesField(name string, value gjson.Result) error {
	switch name {
	case "model":
		r.model = value.Str
	case "max_tokens":
		return r.readCap(name, value)
	case "messages":
		return eachItem(value, name, r.readMessage)
	case "system":
		return r.readContent(value, 0)
	case "tools":
		return eachItem(value, name, r.readTool)
	case "thinking":
		return r.readThinking(value)
	case "cache_control":
		return r.readCacheControl(value)
	case "context_management":
		return checkContextManagement(value)
	case "output_config":
		return checkFields(value, name, "effort", "format", "task_budget")
	case "speed":
		return checkPriced(name, value, "standard")
	case "service_tier":
		return checkPriced(name, value, "auto", "standard_only")
	case "inference_geo":
		return checkPriced(name, value, "global")
	case "stream", "metadata", "stop_sequences", "temperature", "top_k", "top_p",
		"tool_choice", "output_format", "diagnostics", "server_timeout_minutes":
	case "mcp_servers", "container":
		if value.Raw != "[]" {
			return badRequest("%s is not granted: it would have the provider act outside the sandbox", name)
		}
	case "thread", "resumption":
		return badRequest("%s is not granted: it uses context that the provider stores", name)
	case "fallbacks", "fallback_credit_token", "compaction", "billing_policy":
		return badRequest("%s is not granted: it changes what the call is billed", name)
	default:
		return unknownField(name)
	}
	return nil
}

// checkContextManagement allows the edits that only remove input. Compaction runs the model again.
func checkContextManagement(value gjson.Result) error {
	if err := checkFields(value, "context_management", "edits"); err != nil {
		return err
	}
	return eachItem(value.Get("edits"), "edits", func(_ int, item gjson.Result) error {
		edit, err := readObject(item, "a context edit")
		if kind := edit.get("type").Str; err == nil && kind != "clear_thinking_20251015" && kind != "clear_tool_uses_20250919" {
			return badRequest("the context edit %.100q is not granted: it changes what the call is billed", kind)
		}
		return err
	})
}

func (r *request) readThinking(value gjson.Result) error {
	thinking, err := readObject(value, "thinking")
	if tokens := thinking.get("budget_tokens"); err == nil && isSet(tokens) {
		r.thinkingBudget, err = readCount(tokens, "budget_tokens")
	}
	return err
}
