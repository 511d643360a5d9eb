package model

import (
	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

var responsesAPI = &dialect{
	api: domain.Responses, path: "/v1/responses", upstream: "/responses", count: "/responses/input_tokens",
	countFields: []string{"model", "input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "reasoning", "text", "truncation"},
	readField:   (*request).readResponsesField, complete: func(r *request) { r.capBy("max_output_tokens") },
	readAnswer: (*meter).readResponse, readEvent: (*meter).readResponseEvent,
}

func (r *request) readResponsesField(name string, value gjson.Result) error {
	switch name {
	case "max_output_tokens":
		return r.readCap(name, value)
	case "input", "instructions":
		if value.Type == gjson.String {
			return nil
		}
		return eachItem(value, name, r.readItem)
	case "reasoning":
		if mode := value.Get("mode"); isSet(mode) && mode.Str != "standard" {
			return checkPriced("the reasoning mode", mode, "standard")
		}
		return checkFields(value, name, "effort", "summary", "generate_summary", "context", "mode")
	case "include", "text", "truncation", "max_tool_calls", "client_metadata":
		return nil
	case "previous_response_id", "conversation", "prompt":
		return badRequest("%s is not granted: it uses context that the provider stores", name)
	case "background", "context_management":
		if value.Raw != "false" && value.Raw != "[]" {
			return badRequest("%s is not granted: it changes what the call is billed", name)
		}
		return nil
	default:
		return r.readOpenAIField(name, value)
	}
}

func (r *request) readItem(_ int, value gjson.Result) error {
	item, err := readObject(value, "an input item")
	if err != nil {
		return err
	}
	switch kind := item.get("type").Str; kind {
	case "", "message", "item_reference":
		// An item with an id and no content is a reference, whatever its type says.
		if kind == "item_reference" || !isSet(item.get("role")) || !isSet(item.get("content")) {
			return errFetched
		}
		return r.readParts(item.get("content"))
	case "reasoning":
		// Other makers' servers store nothing, and have no encrypted form.
		if isSet(item.get("id")) && item.get("encrypted_content").Str == "" && !r.compatible {
			return errFetched
		}
	case "function_call_output", "custom_tool_call_output":
		return r.readParts(item.get("output"))
	case "additional_tools", "tool_search_output":
		return r.readOpenAITools(item.get("tools"), 0)
	case "function_call", "custom_tool_call", "tool_search_call", "local_shell_call", "local_shell_call_output", "apply_patch_call", "apply_patch_call_output":
	default:
		return badRequest("input of type %.100q is not granted", kind)
	}
	return nil
}

func (m *meter) readResponse(response gjson.Result) {
	m.readOpenAIUsage(response.Get("usage"), "input", "output", true)
	m.stopReason = response.Get("incomplete_details.reason").Str
}

func (m *meter) readResponseEvent(data []byte) {
	switch gjson.GetBytes(data, "type").Str {
	case "", "response.created", "response.queued", "response.in_progress", "keepalive":
	case "response.completed", "response.incomplete":
		m.readResponse(gjson.GetBytes(data, "response"))
		m.ended = true
	case "response.failed":
		m.readResponse(gjson.GetBytes(data, "response"))
		m.fail(data)
	case "error":
		m.fail(data)
	default:
		m.started = true
	}
}
