package scripted

import (
	"encoding/json"
	"maps"
	"net/http"
)

type messagesWire struct{ *answer }

// block is one content block in the three shapes that the API gives it.
type block struct{ whole, start, delta object }

func (a messagesWire) blocks() (blocks []block) {
	if a.text != "" {
		blocks = append(blocks, block{
			whole: object{"type": "text", "text": a.text},
			start: object{"type": "text", "text": ""},
			delta: object{"type": "text_delta", "text": a.text},
		})
	}
	if a.call != nil {
		start := object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.call.name, "input": object{}}
		whole := maps.Clone(start)
		whole["input"] = json.RawMessage(a.call.input)
		blocks = append(blocks, block{whole, start, object{"type": "input_json_delta", "partial_json": a.call.input}})
	}
	return blocks
}

func (a messagesWire) stopReason() string {
	switch {
	case a.capped:
		return "max_tokens"
	case a.call != nil:
		return "tool_use"
	default:
		return "end_turn"
	}
}

func (a messagesWire) envelope() object {
	return a.withUsage(object{
		"type": "message", "id": "msg_" + a.id, "role": "assistant", "model": a.request.Model,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil,
	}, a.usage)
}

func (a messagesWire) whole() object {
	content := []object{}
	for _, b := range a.blocks() {
		content = append(content, b.whole)
	}
	message := a.envelope()
	message["content"], message["stop_reason"] = content, a.stopReason()
	return message
}

func (a messagesWire) startStream(w http.ResponseWriter) {
	writeEvent(w, "message_start", object{"message": a.envelope()})
}

func (a messagesWire) goOn(w http.ResponseWriter) {
	writeEvent(w, "content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
}

func (a messagesWire) finishStream(w http.ResponseWriter) {
	for i, b := range a.blocks() {
		writeEvent(w, "content_block_start", object{"index": i, "content_block": b.start})
		writeEvent(w, "content_block_delta", object{"index": i, "delta": b.delta})
		writeEvent(w, "content_block_stop", object{"index": i})
	}
	writeEvent(w, "message_delta", a.withUsage(
		object{"delta": object{"stop_reason": a.stopReason(), "stop_sequence": nil}}, object{"output_tokens": a.usage.Output}))
	writeEvent(w, "message_stop", object{})
}
