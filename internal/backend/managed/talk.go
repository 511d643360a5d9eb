package managed

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"agentos/internal/backend"
	"agentos/internal/domain"
)

// talk follows one session's events.
type talk struct {
	*run
	fail    context.CancelCauseFunc
	working sync.WaitGroup

	result    backend.Result
	undecided map[string]gjson.Result // calls of our tools that the service has not yet allowed
	lastError gjson.Result
	unsaved   bool // it has used its own tools since it last saved
	reminded  bool
}

// converse gives the session its work, and returns when its turn has ended.
func (r *run) converse(ctx context.Context) (backend.Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	t := &talk{run: r, fail: fail, undecided: map[string]gjson.Result{}}
	defer t.working.Wait()
	defer fail(nil)
	opened, events := make(chan struct{}), make(chan gjson.Result)
	t.working.Go(func() { fail(r.listen(ctx, opened, events)) })
	var messages <-chan string
	for waiting := opened; ; {
		var over bool
		var err error
		select {
		case <-waiting:
			waiting, messages, err = nil, r.Messages, r.say(ctx, r.firstMessage())
		case message := <-messages:
			err = r.say(ctx, message)
		case event := <-events:
			over, err = t.hear(ctx, event)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if over || err != nil {
			return t.result, err
		}
	}
}

func (t *talk) hear(ctx context.Context, event gjson.Result) (over bool, _ error) {
	if _, err := io.WriteString(t.Heard, event.Raw); err != nil {
		return true, err
	}
	switch id := event.Get("id").Str; event.Get("type").Str {
	case "agent.message":
		t.result.Summary = backend.TextOf(event.Get("content"))
		t.Log.Note(domain.EventMessage, t.result.Summary, nil)
	case "agent.tool_use":
		t.NoteCall(id, event.Get("name").Str, event.Get("input"))
		t.unsaved = !strings.HasSuffix(strings.TrimSpace(event.Get("input.command").Str), saveCommand)
	case "agent.tool_result":
		t.Log.Note(domain.EventToolResult, backend.TextOf(event.Get("content")), domain.ToolResult{ID: event.Get("tool_use_id").Str, Failed: event.Get("is_error").Bool()})
	case "agent.custom_tool_use":
		t.NoteCall(id, backend.ToolPrefix+event.Get("name").Str, event.Get("input"))
		switch event.Get("evaluated_permission").Str {
		case "allow":
			t.answer(ctx, event)
		case "":
			t.undecided[id] = event
		}
	case "span.model_request_end":
		if usage := event.Get("model_usage"); !event.Get("is_error").Bool() {
			t.context = usage.Get("input_tokens").Int() + usage.Get("cache_read_input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int() + usage.Get("output_tokens").Int()
			t.lastError = gjson.Result{}
		}
	case "session.error":
		t.lastError = event.Get("error")
		t.Log.Warn("the service reports %s: %s", t.lastError.Get("type").Str, domain.Headline(t.lastError.Get("message").Str, 300))
	case "session.status_terminated", "session.deleted":
		return t.failed("the service ended the session"), nil
	case "session.status_idle":
		return t.idle(ctx, event.Get("stop_reason"))
	}
	return false, nil
}

// answer runs one of our tools beside the stream, as it may wait long for the operator.
func (t *talk) answer(ctx context.Context, use gjson.Result) {
	t.working.Go(func() {
		if err := t.send(ctx, t.call(ctx, use)); err != nil {
			t.fail(err)
		}
	})
}

func (t *talk) idle(ctx context.Context, reason gjson.Result) (over bool, _ error) {
	switch kind := reason.Get("type").Str; kind {
	case "requires_action":
		for _, id := range reason.Get("event_ids").Array() {
			if use, waits := t.undecided[id.Str]; waits {
				delete(t.undecided, id.Str)
				t.answer(ctx, use)
			}
		}
		return false, nil
	case "budget_reached":
		return false, t.raise(ctx)
	case "end_turn":
		if t.unsaved && t.writes() && !t.reminded {
			t.reminded = true
			return false, t.say(ctx, saveReminder+" Then repeat your last message.")
		}
		return true, nil
	default:
		return t.failed("the session stopped with " + kind), nil
	}
}

// troubles are the service's errors that say nothing about the agent. It states no reset for any.
var troubles = map[string]domain.Trouble{
	"model_rate_limited_error": {Kind: domain.TroubleRate, Status: http.StatusTooManyRequests},
	"model_overloaded_error":   {Kind: domain.TroubleOutage, Status: http.StatusServiceUnavailable},
	"billing_error":            {Kind: domain.TroubleQuota, Status: http.StatusPaymentRequired},
}

func (t *talk) failed(cause string) bool {
	t.result.Failure, t.result.Output = cause, cmp.Or(t.lastError.Get("message").Str, t.result.Summary)
	if trouble, is := troubles[t.lastError.Get("type").Str]; is {
		trouble.Message = t.result.Output
		t.Trouble(trouble)
	}
	return true
}
