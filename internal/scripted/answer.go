package scripted

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"

	"agentos/internal/domain"
)

type object = map[string]any

// answer is a Reply that is fitted to its request.
type answer struct {
	request Request
	// id is random, because a conversation may be resumed with another provider.
	id        string
	text      string
	call      *toolCall
	capped    bool // it stopped at the request's output cap
	output    int64
	reasoning int64 // the part of output that is not seen
	noUsage   bool
	usage     usage
	events    int // sent so far, where the API numbers them
}

// wire writes answers in one API.
type wire interface {
	whole() object
	startStream(w http.ResponseWriter)
	// goOn sends the beginning of the content.
	goOn(w http.ResponseWriter)
	finishStream(w http.ResponseWriter)
}

// mostOutput is what a model stops at when a request has no cap.
const mostOutput = 128_000

func newAnswer(request Request, reply Reply) (*answer, error) {
	input := []byte("{}")
	if reply.Input != nil {
		var err error
		if input, err = json.Marshal(reply.Input); err != nil {
			return nil, err
		}
	}
	a := &answer{request: request, id: rand.Text(), text: reply.Text, reasoning: reply.ReasoningTokens, noUsage: reply.NoUsage}
	a.output = cmp.Or(reply.OutputTokens, tokensIn(reply.Text+reply.Tool+string(input))) + a.reasoning
	most := cmp.Or(request.MaxTokens, mostOutput)
	if isGrok(request.Model) {
		most += a.reasoning
	}
	switch {
	case a.output > most:
		a.output, a.reasoning, a.capped, a.text = most, min(a.reasoning, most), true, cmp.Or(reply.Text, "I was about to")
	case reply.Tool != "":
		a.call = request.translate(reply.Tool, string(input))
	}
	return a, nil
}

func (a *answer) wire() wire {
	return map[domain.API]wire{domain.Messages: messagesWire{a}, domain.Responses: responsesWire{a}, domain.Chat: chatWire{a}}[a.request.API]
}

// withUsage adds the usage to part of an answer, unless the script withholds it.
func (a *answer) withUsage(part object, usage any) object {
	if !a.noUsage {
		part["usage"] = usage
	}
	return part
}

// breakOff sends the beginning of the content and drops the connection.
func (a *answer) breakOff(w http.ResponseWriter) {
	if a.request.Stream {
		a.wire().goOn(w)
	} else {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"id":"cut",`)
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}

func writeEvent(w http.ResponseWriter, name string, event object) {
	event["type"] = name
	fmt.Fprintf(w, "event: %s\n", name)
	writeData(w, event)
}

// writeData ignores errors: events always encode, and a client that left needs none.
func writeData(w http.ResponseWriter, event object) {
	data, _ := json.Marshal(event)
	fmt.Fprintf(w, "data: %s\n\n", data)
	_ = http.NewResponseController(w).Flush()
}
