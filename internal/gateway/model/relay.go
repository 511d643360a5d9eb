package model

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/redact"
)

// maxAnswerBytes bounds an answer that is not streamed, and one event of a stream.
const maxAnswerBytes = 32 << 20

func (c *call) isStream(response *http.Response) bool {
	kind := response.Header.Get("Content-Type")
	return response.StatusCode == http.StatusOK && (strings.HasPrefix(kind, "text/event-stream") || kind == "" && c.request.fields.get("stream").Bool())
}

// relayWhole passes on an answer that is not a stream, once it is settled.
func (c *call) relayWhole(ctx context.Context, w http.ResponseWriter, response *http.Response) error {
	body, err := readAnswer(response)
	c.meter.readWhole(c.request.api, response.StatusCode, body)
	if err != nil {
		return err
	}
	c.settle(ctx)
	if response.StatusCode != http.StatusOK {
		c.door.report(c.providerError(response.StatusCode, response.Header, body))
	} else {
		c.door.notify(Answered, "")
	}
	c.writeAnswer(w, response, body)
	return nil
}

func readAnswer(response *http.Response) ([]byte, error) {
	if response.StatusCode/100 == 3 {
		return nil, brokenProvider("answered with a redirect", errors.New("check its base URL"))
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerBytes))
	if err != nil {
		return nil, brokenProvider("broke off its answer", err)
	}
	return body, nil
}

func (c *call) writeAnswer(w http.ResponseWriter, response *http.Response, body []byte) {
	c.writeHeader(w, response)
	_, _ = w.Write(c.withoutKey(body, response.StatusCode != http.StatusOK)) // a client that left needs no answer
}

func (c *call) writeHeader(w http.ResponseWriter, response *http.Response) {
	for name, values := range response.Header {
		if isAnswerHeader(name) {
			for _, value := range values {
				w.Header().Add(name, c.door.redactor.String(value))
			}
		}
	}
	w.WriteHeader(response.StatusCode)
}

// relayStream passes on each event as soon as it is whole. Only the events that
// end the answer wait, for the call to be settled.
func (c *call) relayStream(ctx context.Context, w http.ResponseWriter, response *http.Response) error {
	c.writeHeader(w, response)
	events := bufio.NewScanner(flushBeforeRead{response.Body, http.NewResponseController(w)})
	events.Buffer(nil, maxAnswerBytes)
	events.Split(splitEvents)

	var unsent []byte
	for !c.meter.ended && len(unsent) < maxAnswerBytes && events.Scan() {
		c.request.api.readEvent(&c.meter, eventData(events.Bytes()))
		unsent = append(unsent, c.withoutKey(events.Bytes(), c.meter.failure != nil)...)
		if c.meter.stopReason != "" || c.meter.ended {
			continue
		}
		if _, err := w.Write(unsent); err != nil {
			return &failure{midAnswer: true}
		}
		unsent = unsent[:0]
	}
	c.settle(ctx)
	if !c.meter.ended && (!c.meter.mayEnd || events.Err() != nil) {
		f := brokenProvider("broke off its answer", events.Err())
		f.midAnswer = true
		return f
	}
	if failure := c.meter.failure; failure != nil {
		c.door.report(c.providerError(errorStatus(failure), nil, failure))
	} else {
		c.door.notify(Answered, "")
	}
	_, _ = w.Write(unsent)
	_ = http.NewResponseController(w).Flush()
	c.drain(response.Body)
	return nil
}

// drain reads a finished stream to its end, which lets its connection be used again.
func (c *call) drain(body io.Reader) {
	giveUp := time.AfterFunc(time.Second, c.hangUp)
	defer giveUp.Stop()
	_, _ = io.CopyN(io.Discard, body, 1<<16)
}

// flushBeforeRead sends the client all that it has been written before waiting
// for more, so that a burst of events takes one write and none is delayed.
type flushBeforeRead struct {
	from io.Reader
	to   *http.ResponseController
}

func (f flushBeforeRead) Read(buffer []byte) (int, error) {
	_ = f.to.Flush() // the next write reports a lost client
	return f.from.Read(buffer)
}

// splitEvents is a bufio.SplitFunc for server-sent events. A token includes the
// blank line that ends it, and an unfinished last event is dropped.
func splitEvents(data []byte, _ bool) (advance int, event []byte, err error) {
	for line := range bytes.Lines(data) {
		advance += len(line)
		if string(line) == "\n" || string(line) == "\r\n" {
			return advance, data[:advance], nil
		}
	}
	return 0, nil, nil
}

func eventData(event []byte) (data []byte) {
	for line := range bytes.Lines(event) {
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, rest...)
		}
	}
	return data
}

// withoutKey removes the provider's key from part of an answer. An error may quote
// the request in any encoding. The model's own words are changed only for the key
// itself, so that code with something like a token in it arrives intact.
func (c *call) withoutKey(data []byte, isError bool) []byte {
	key := []byte(c.door.config.Provider.Key)
	switch {
	case isError:
		return c.door.redactor.Bytes(data)
	case len(key) >= redact.MinLength && bytes.Contains(data, key):
		return bytes.ReplaceAll(data, key, []byte(redact.Marker))
	default:
		return data
	}
}

// providerError reads the provider's error. Its message is the start of what that said, without the key.
func (c *call) providerError(status int, header http.Header, body []byte) *failure {
	return &failure{
		status: status, notice: ProviderError, trouble: TroubleIn(status, header, body, time.Now()),
		message: fmt.Sprintf("%.1000s", c.door.redactor.String(errorText(status, body))),
	}
}

// brokenProvider is the failure of a call that got no usable answer. Its cause
// goes to the owner alone, since it may name the operator's proxy.
func brokenProvider(what string, cause error) *failure {
	if withURL, ok := errors.AsType[*url.Error](cause); ok {
		cause = withURL.Err
	}
	return &failure{status: http.StatusBadGateway, notice: ProviderError, message: "the model provider " + what, cause: cause, trouble: &domain.Trouble{Kind: domain.TroubleOutage}}
}
