package scripted

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

// openAIUsage is the usage in the two APIs' own words for in and out.
func (a *answer) openAIUsage(in, out string) object {
	u := a.usage
	report := object{
		in + "_tokens": u.read(), in + "_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		out + "_tokens": u.Output, out + "_tokens_details": object{"reasoning_tokens": a.reasoning}, "total_tokens": u.read() + u.Output,
	}
	if isGrok(a.request.Model) && a.request.API == domain.Chat {
		report[out+"_tokens"] = u.Output - a.reasoning
	}
	return report
}

type responsesWire struct{ *answer }

func (a responsesWire) envelope(status string, output ...object) object {
	return object{"id": "resp_" + a.id, "object": "response", "created_at": 1, "model": a.request.Model, "status": status, "output": append([]object{}, output...)}
}

func (a responsesWire) message(parts ...object) object {
	return object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "status": "completed", "content": append([]object{}, parts...)}
}

func (a responsesWire) items() (items []object) {
	if a.reasoning > 0 {
		items = append(items, object{"type": "reasoning", "id": "rs_" + a.id, "summary": []object{}, "encrypted_content": a.id})
	}
	if a.text != "" {
		items = append(items, a.message(object{"type": "output_text", "text": a.text, "annotations": []object{}}))
	}
	if a.call == nil {
		return items
	}
	call := object{"type": "function_call", "id": "fc_" + a.id, "call_id": "call_" + a.id, "status": "completed", "name": a.call.name, "arguments": a.call.input}
	if a.call.namespace != "" {
		call["namespace"] = a.call.namespace
	}
	if a.call.custom {
		call["type"], call["input"] = "custom_tool_call", a.call.input
		delete(call, "arguments")
	}
	return append(items, call)
}

func (a responsesWire) whole() object {
	response := a.envelope("completed", a.items()...)
	if a.capped {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	return a.withUsage(response, a.openAIUsage("input", "output"))
}

func (a responsesWire) event(w http.ResponseWriter, name string, event object) {
	event["sequence_number"] = a.events
	a.events++
	writeEvent(w, "response."+name, event)
}

func (a responsesWire) startStream(w http.ResponseWriter) {
	a.event(w, "created", object{"response": a.envelope("in_progress")})
}

func (a responsesWire) goOn(w http.ResponseWriter) {
	a.event(w, "output_item.added", object{"output_index": 0, "item": a.message()})
}

func (a responsesWire) finishStream(w http.ResponseWriter) {
	for i, item := range a.items() {
		if item["type"] == "message" {
			a.event(w, "output_item.added", object{"output_index": i, "item": a.message()})
			a.event(w, "output_text.delta", object{"output_index": i, "item_id": item["id"], "content_index": 0, "delta": a.text})
		} else {
			a.event(w, "output_item.added", object{"output_index": i, "item": item})
		}
		a.event(w, "output_item.done", object{"output_index": i, "item": item})
	}
	response := a.whole()
	a.event(w, response["status"].(string), object{"response": response})
}

type chatWire struct{ *answer }

func (a chatWire) envelope(kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + a.id, "object": kind, "created": 1, "model": a.request.Model, "choices": append([]object{}, choices...)}
}

func (a chatWire) message() (message object, finishReason string) {
	message = object{"role": "assistant", "content": a.text}
	switch {
	case a.capped:
		return message, "length"
	case a.call == nil:
		return message, "stop"
	}
	message["tool_calls"] = []object{{"index": 0, "id": "call_" + a.id, "type": "function", "function": object{"name": a.call.name, "arguments": a.call.input}}}
	return message, "tool_calls"
}

func (a chatWire) whole() object {
	message, reason := a.message()
	return a.withUsage(a.envelope("chat.completion", object{"index": 0, "message": message, "finish_reason": reason}), a.openAIUsage("prompt", "completion"))
}

func (a chatWire) delta(w http.ResponseWriter, delta object, finishReason any) {
	writeData(w, a.envelope("chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": finishReason}))
}

func (a chatWire) startStream(w http.ResponseWriter) { a.delta(w, object{"role": "assistant"}, nil) }

func (a chatWire) goOn(w http.ResponseWriter) { a.delta(w, object{"content": "I"}, nil) }

func (a chatWire) finishStream(w http.ResponseWriter) {
	message, reason := a.message()
	a.delta(w, message, nil)
	a.delta(w, object{}, reason)
	if gjson.GetBytes(a.request.Body, "stream_options.include_usage").Bool() {
		writeData(w, a.withUsage(a.envelope("chat.completion.chunk"), a.openAIUsage("prompt", "completion")))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
