package scripted

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
)

type object = map[string]any

// block is one content block in the three shapes that the API gives it.
type block struct{ whole, start, delta object }

// answer is a Reply in the API's terms.
type answer struct {
	id           string
	model        string
	blocks       []block
	stopReason   string
	outputTokens int64
	usage        usage
}

func newAnswer(request Request, reply Reply) (*answer, error) {
	input := []byte("{}")
	if reply.Input != nil {
		var err error
		if input, err = json.Marshal(reply.Input); err != nil {
			return nil, err
		}
	}
	// Identifiers are random because a conversation may be resumed with another provider.
	a := &answer{id: "msg_" + rand.Text(), model: request.Model, stopReason: "end_turn"}
	a.outputTokens = cmp.Or(reply.OutputTokens, tokensIn(reply.Text+reply.Tool+string(input)))
	if a.outputTokens > request.MaxTokens {
		a.outputTokens, a.stopReason = request.MaxTokens, "max_tokens"
		reply.Text, reply.Tool = cmp.Or(reply.Text, "I was about to"), ""
	}

	if reply.Text != "" {
		a.blocks = append(a.blocks, block{
			whole: object{"type": "text", "text": reply.Text},
			start: object{"type": "text", "text": ""},
			delta: object{"type": "text_delta", "text": reply.Text},
		})
	}
	if reply.Tool != "" {
		start := object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": reply.Tool, "input": object{}}
		whole := maps.Clone(start)
		whole["input"] = json.RawMessage(input)
		a.blocks = append(a.blocks, block{whole, start, object{"type": "input_json_delta", "partial_json": string(input)}})
		a.stopReason = "tool_use"
	}
	return a, nil
}

func (a *answer) envelope() object {
	return object{
		"type": "message", "id": a.id, "role": "assistant", "model": a.model,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil, "usage": a.usage,
	}
}

func (a *answer) whole() object {
	content := []object{}
	for _, b := range a.blocks {
		content = append(content, b.whole)
	}
	message := a.envelope()
	message["content"], message["stop_reason"] = content, a.stopReason
	return message
}

func (a *answer) startStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	writeEvent(w, "message_start", object{"message": a.envelope()})
}

func (a *answer) finishStream(w http.ResponseWriter) {
	for i, b := range a.blocks {
		writeEvent(w, "content_block_start", object{"index": i, "content_block": b.start})
		writeEvent(w, "content_block_delta", object{"index": i, "delta": b.delta})
		writeEvent(w, "content_block_stop", object{"index": i})
	}
	writeEvent(w, "message_delta", object{
		"delta": object{"stop_reason": a.stopReason, "stop_sequence": nil},
		"usage": object{"output_tokens": a.usage.Output},
	})
	writeEvent(w, "message_stop", object{})
}

// breakOff sends the beginning of the content and drops the connection.
func (a *answer) breakOff(w http.ResponseWriter, stream bool) {
	if stream {
		writeEvent(w, "content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
	} else {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"type":"message",`)
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}

// writeEvent ignores errors: events always encode, and a client that left needs none.
func writeEvent(w http.ResponseWriter, name string, event object) {
	event["type"] = name
	data, _ := json.Marshal(event)
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data)
	_ = http.NewResponseController(w).Flush()
}
