package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"agentos/internal/backend"
	"agentos/internal/domain"
)

// errAnswered ends a harness that has given its result and would now take a whole
// new turn over a message that came too late.
var errAnswered = errors.New("the harness has answered")

// talk is both sides of the harness's stream-json protocol: it is its stdin, and hears its stdout.
type talk struct {
	session backend.Session
	stop    context.CancelCauseFunc
	input   chan string
	unread  []byte
	hangUp  func() // closes input

	// stopPassing ends the wait for a message to pass on, and returns once it is over.
	stopPassing func()

	unheard   atomic.Int64 // messages sent that the harness has not yet given to the model
	started   bool
	lastWords string
	result    gjson.Result
}

func newTalk(s backend.Session, stop context.CancelCauseFunc) *talk {
	t := &talk{session: s, stop: stop, input: make(chan string, 16), stopPassing: func() {}}
	t.hangUp = sync.OnceFunc(func() {
		t.stopPassing()
		close(t.input)
	})
	t.say(s.Brief)
	return t
}

func (t *talk) say(text string) {
	t.unheard.Add(1)
	t.input <- text
}

// passMessage hands the harness a message that is waiting, or that comes while its tool runs. It then rides on the tool's result.
func (t *talk) passMessage() {
	if len(t.input) == cap(t.input) {
		return
	}
	select {
	case message := <-t.session.Messages:
		t.say(message)
		return
	default:
	}
	var waiting sync.WaitGroup
	over := make(chan struct{})
	waiting.Go(func() {
		select {
		case message := <-t.session.Messages:
			t.say(message)
		case <-over:
		}
	})
	t.stopPassing = sync.OnceFunc(func() { close(over); waiting.Wait() })
}

func (t *talk) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		text, open := <-t.input
		if !open {
			return 0, io.EOF
		}
		line, err := json.Marshal(map[string]any{"type": "user", "message": map[string]string{"role": "user", "content": text}})
		if err != nil {
			return 0, err
		}
		t.unread = slices.Concat(line, []byte("\n"))
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// hear takes one line of the harness's output.
func (t *talk) hear(line []byte) {
	if t.result.Exists() {
		return
	}
	event := gjson.ParseBytes(line)
	switch event.Get("type").Str {
	case "system":
		if event.Get("subtype").Str != "init" {
			break
		}
		// Claude Code would carry on without its tools.
		if t.started = true; event.Get(`mcp_servers.#(name=="agentos").status`).Str != "connected" {
			t.stop(backend.ErrNoTools)
		}
	case "assistant":
		for _, block := range event.Get("message.content").Array() {
			t.hearAssistant(block)
		}
	case "user":
		if event.Get("isReplay").Bool() {
			t.unheard.Add(-1)
		}
		for _, block := range event.Get("message.content").Array() {
			if block.Get("type").Str == "tool_result" {
				t.stopPassing()
				result := domain.ToolResult{ID: block.Get("tool_use_id").Str, Failed: block.Get("is_error").Bool()}
				t.session.Log.Note(domain.EventToolResult, backend.TextOf(block.Get("content")), result)
			}
		}
	case "result":
		t.result = event
		t.hangUp()
		if t.unheard.Load() > 0 && t.started {
			t.stop(errAnswered)
		}
	}
}

func (t *talk) hearAssistant(block gjson.Result) {
	switch block.Get("type").Str {
	case "text":
		t.lastWords = block.Get("text").Str
		t.session.Log.Note(domain.EventMessage, t.lastWords, nil)
	case "tool_use":
		t.session.NoteCall(block.Get("id").Str, block.Get("name").Str, block.Get("input"))
		t.stopPassing()
		t.passMessage()
	}
}

// outcome trusts neither the exit status nor the subtype: an API failure has the subtype "success".
func (t *talk) outcome(exitCode int, stderr string) backend.Result {
	if !t.result.Exists() {
		return backend.Result{Summary: t.lastWords, Failure: fmt.Sprintf("Claude Code exited with status %d and no result", exitCode), Output: stderr}
	}
	said := t.result.Get("result").Str
	if !t.result.Get("is_error").Bool() && t.result.Get("subtype").Str == "success" {
		return backend.Result{Summary: said}
	}
	reason := cmp.Or(t.result.Get("terminal_reason").Str, t.result.Get("subtype").Str)
	return backend.Result{Failure: "Claude Code gave up: " + domain.Headline(reason, 80), Output: cmp.Or(said, t.result.Get("errors.0").Str, stderr)}
}
