package model

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"agentos/internal/budget"
)

const (
	// minOutput is the lowest output cap that is worth a call, and also the
	// provider's lowest thinking budget.
	minOutput = 1024
	// framingTokens covers what the provider adds to any request, such as its
	// instructions on using tools.
	framingTokens = 2048
)

// request is a Messages request that holds nothing but what the door can bound.
type request struct {
	body           string
	fields         object
	model          string
	maxTokens      int64 // -1 if it is missing
	thinkingBudget int64 // 0 unless it is set by hand

	tokens    int64 // a bound on the input, unless opaque
	opaque    bool  // it has content whose size does not bound its tokens
	hourCache bool

	grants         map[string]int
	serverTools    []serverToolUse
	largestTool    int64 // in bytes
	toolReferences int64
}

// parseRequest refuses whatever it does not know, since a new option may be a new
// way to spend or to reach something.
func parseRequest(body string, serverTools map[string]int) (*request, error) {
	root, tokens, err := parseJSON(body)
	if err != nil {
		return nil, err
	}
	r := &request{body: body, maxTokens: -1, tokens: tokens + framingTokens, grants: serverTools}
	if r.fields, err = readObject(root, "the request"); err != nil {
		return nil, err
	}
	for _, f := range r.fields {
		if isSet(f.value) {
			if err := r.readField(f.name, f.value); err != nil {
				return nil, err
			}
		}
	}
	// The provider replaces each reference with the tool's definition.
	r.tokens += r.toolReferences * r.largestTool
	return r, nil
}

func (r *request) readField(name string, value gjson.Result) (err error) {
	switch name {
	case "model":
		r.model = value.Str
	case "max_tokens":
		r.maxTokens, err = readCount(value, name)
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
		return badRequest("the field %.100q is not known, so its cost cannot be bounded", name)
	}
	return err
}

func checkPriced(name string, value gjson.Result, priced ...string) error {
	if !slices.Contains(priced, value.Str) {
		return badRequest("%s %.100s has no price; only %q can be used", name, value.Raw, priced)
	}
	return nil
}

func checkFields(value gjson.Result, what string, known ...string) error {
	fields, err := readObject(value, what)
	if err != nil {
		return err
	}
	for _, f := range fields {
		if !slices.Contains(known, f.name) {
			return badRequest("the field %.100q of %s is not known, so its cost cannot be bounded", f.name, what)
		}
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

// bounds returns the most that the request can use.
func (r *request) bounds(price budget.Price) budget.Call {
	call := budget.Call{Price: price, Input: r.tokens, Output: r.maxTokens, MinOutput: minOutput, HourCache: r.hourCache}
	if r.opaque {
		call.Input = max(call.Input, price.Window())
	}
	if r.thinkingBudget > 0 {
		call.MinOutput = 2 * minOutput
	}
	for _, use := range r.serverTools {
		use.addTo(&call)
	}
	return call
}

// withOutputCap returns the body to forward. It is the one that came, but for an
// output cap that is lower than asked, and the use bounds of provider-side tools.
func (r *request) withOutputCap(output int64) (body string, err error) {
	body = r.body
	set := func(path string, value int64) {
		if err == nil {
			body, err = sjson.Set(body, path, value)
		}
	}
	if output < r.maxTokens {
		set("max_tokens", output)
		// Thinking counts towards the cap, and must leave room for the answer.
		if r.thinkingBudget > max(output-minOutput, 0) {
			set("thinking.budget_tokens", max(output/2, minOutput))
		}
	}
	for _, use := range r.serverTools {
		set(use.boundPath, use.uses)
	}
	return body, err
}

// countBody returns the request with only the fields that count_tokens takes.
func (r *request) countBody() string {
	parts := []string{"{"}
	for _, f := range r.fields {
		switch f.name {
		case "model", "messages", "system", "tools", "tool_choice", "thinking",
			"cache_control", "context_management", "output_config", "output_format":
			parts = append(parts, `"`+f.name+`":`, f.value.Raw, ",")
		}
	}
	parts[len(parts)-1] = "}" // there is always a model, so this is a comma
	return strings.Join(parts, "")
}
