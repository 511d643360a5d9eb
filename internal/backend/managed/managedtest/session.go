package managedtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

// Turn is what the model has before it at one request.
type Turn struct {
	Agent    gjson.Result // as it was created
	Messages []string     // the user's
	Results  []string     // of its tool calls
}

// Step is what the model does with one request. With no tool it ends its turn.
type Step struct {
	Bash  string
	Tool  string // a custom one
	Input string // a JSON object
	Say   string
	// Error is the type of a session.error with which the turn dies.
	Error string
	// Cost is the request's, in whole cents. The default is one.
	Cost domain.Money
}

// Script chooses the model's next step. It must not call the Service.
type Script func(Turn) Step

type session struct {
	*Service
	id, dir  string
	turn     Turn
	events   []object
	answers  map[string]string // to custom tools, by the call's id
	indexed  map[string]string
	status   string
	budget   domain.Money
	spent    domain.Money
	requests int
	paused   bool // at its budget
	deleted  bool
	cancel   context.CancelFunc // of the turn that is under way, if any
}

func budgetIn(body gjson.Result) (domain.Money, bool) {
	limit := body.Get("budget.max_list_cost")
	return domain.Money(limit.Get("amount").Int()) * domain.Cent, limit.Get("amount").Type == gjson.String && limit.Get("currency").Str == "USD" && body.Get("budget.type").Str == "limit"
}

func (s *Service) newSession(_ *http.Request, body gjson.Result) (int, any) {
	n := &session{Service: s, id: s.newID("sesn"), dir: s.t.TempDir(), status: "idle", answers: map[string]string{}, indexed: map[string]string{}}
	var capped bool
	n.turn.Agent = s.made[body.Get("agent").Str]
	if n.budget, capped = budgetIn(body); !capped || !n.turn.Agent.Exists() || !s.made[body.Get("environment_id").Str].Exists() {
		return invalid("this fake wants an agent, an environment and a budget")
	}
	err := errors.Join(os.MkdirAll(filepath.Join(n.dir, "session/uploads"), 0o755), os.Mkdir(filepath.Join(n.dir, "workspace"), 0o755))
	for _, resource := range body.Get("resources").Array() {
		id := resource.Get("file_id").Str
		if _, uploaded := s.files[id]; !uploaded || resource.Get("type").Str != "file" {
			return invalid("this fake mounts only files that were uploaded")
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(n.dir, "session/uploads", id), s.files[id].content, 0o444))
	}
	if err != nil {
		return failure(http.StatusInternalServerError, "api_error", err.Error())
	}
	s.sessions[n.id] = n
	return n.show(nil, body)
}

func (s *Service) onSession(handle func(*session, *http.Request, gjson.Result) (int, any)) func(*http.Request, gjson.Result) (int, any) {
	return func(r *http.Request, body gjson.Result) (int, any) {
		if of := s.sessions[r.PathValue("id")]; of != nil {
			return handle(of, r, body)
		}
		return notFound()
	}
}

// Each request reads and writes so many tokens.
const inputTokens, outputTokens = 1000, 100

func (n *session) show(*http.Request, gjson.Result) (int, any) {
	return http.StatusOK, object{"id": n.id, "type": "session", "status": n.status, "usage": object{
		"input_tokens": n.requests * inputTokens, "output_tokens": n.requests * outputTokens,
		"list_cost": object{"amount": fmt.Sprint(int64(n.spent / domain.Cent)), "currency": "USD"},
	}}
}

func (n *session) update(r *http.Request, body gjson.Result) (int, any) {
	budget, capped := budgetIn(body)
	if !capped || budget <= n.spent {
		return invalid("the budget must be above what is spent")
	}
	if n.budget = budget; n.paused {
		n.wake()
	}
	return n.show(r, body)
}

func (n *session) delete(*http.Request, gjson.Result) (int, any) {
	if n.status == "running" {
		return invalid("a running session cannot be deleted")
	}
	n.interrupt()
	n.deleted = true
	delete(n.sessions, n.id)
	return http.StatusOK, object{"id": n.id}
}

func (n *session) list(r *http.Request, _ gjson.Result) (int, any) { return page(r, n.events) }

func (n *session) receive(_ *http.Request, body gjson.Result) (int, any) {
	for _, event := range body.Get("events").Array() {
		switch kind, text := event.Get("type").Str, event.Get("content.0.text").Str; kind {
		case "user.message":
			n.turn.Messages = append(n.turn.Messages, text)
			n.wake()
		case "user.custom_tool_result":
			id := event.Get("custom_tool_use_id").Str
			if _, twice := n.answers[id]; twice {
				n.t.Errorf("the call %s was answered twice", id)
			}
			n.answers[id] = text
		case "user.interrupt":
			n.interrupt()
		default:
			return invalid("this fake knows no event " + kind)
		}
		n.emit(event.Get("type").Str, object{})
	}
	return http.StatusOK, object{"data": []object{}}
}

func (n *session) emit(kind string, event object) string {
	id := n.newID("sevt")
	event["id"], event["type"], event["processed_at"] = id, kind, time.Now()
	n.events = append(n.events, event)
	n.changed.Broadcast()
	return id
}

func (n *session) interrupt() {
	if n.cancel != nil {
		n.cancel()
	}
}

func (n *session) rest(reason object) {
	n.status = "idle"
	n.emit("session.status_idle", object{"stop_reason": reason})
}

func (n *session) wake() {
	if n.cancel != nil {
		return
	}
	var ctx context.Context
	ctx, n.cancel = context.WithCancel(context.Background())
	n.status, n.paused = "running", false
	n.emit("session.status_running", object{})
	n.working.Go(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		reason := ""
		for reason == "" {
			reason = n.step(ctx)
		}
		n.cancel()
		n.cancel, n.paused = nil, reason == "budget_reached"
		n.rest(object{"type": reason})
	})
}

func text(content string) []object { return []object{{"type": "text", "text": content}} }

// step makes one model request, and returns why the turn stops, if it does. The budget is checked only before it.
func (n *session) step(ctx context.Context) (stop string) {
	if ctx.Err() != nil {
		return "end_turn"
	}
	if n.spent >= n.budget {
		return "budget_reached"
	}
	step := n.Script(Turn{n.turn.Agent, slices.Clone(n.turn.Messages), slices.Clone(n.turn.Results)})
	if step.Error != "" {
		n.emit("session.error", object{"error": object{"type": step.Error, "message": step.Say, "retry_status": object{"type": "exhausted"}}})
		return "retries_exhausted"
	}
	cost := max(step.Cost, domain.Cent)
	n.spent, n.billed, n.requests = n.spent+cost, n.billed+cost, n.requests+1
	n.emit("span.model_request_end", object{"is_error": false, "model_usage": object{"input_tokens": inputTokens, "output_tokens": outputTokens}})
	switch {
	case step.Bash != "":
		id := n.emit("agent.tool_use", object{"name": "bash", "input": object{"command": step.Bash}, "evaluated_permission": "allow"})
		output, err := n.bash(ctx, step.Bash)
		n.turn.Results = append(n.turn.Results, output)
		n.emit("agent.tool_result", object{"tool_use_id": id, "content": text(output), "is_error": err != nil})
	case step.Tool != "":
		if !n.turn.Agent.Get(fmt.Sprintf(`tools.#(name==%q)`, step.Tool)).Exists() {
			n.t.Errorf("the agent has no tool %s", step.Tool)
		}
		id := n.emit("agent.custom_tool_use", object{"name": step.Tool, "input": gjson.Parse(step.Input).Value(), "evaluated_permission": "allow"})
		n.rest(object{"type": "requires_action", "event_ids": []string{id}})
		for n.answers[id] == "" && ctx.Err() == nil {
			n.changed.Wait()
		}
		n.status, n.turn.Results = "running", append(n.turn.Results, n.answers[id])
	default:
		n.emit("agent.message", object{"content": text(step.Say)})
		return "end_turn"
	}
	return ""
}

// bash runs a command in the session's sandbox, with the lock released.
func (n *session) bash(ctx context.Context, line string) (string, error) {
	args := []string{"--unshare-all", "--die-with-parent", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", "/usr", "/usr"}
	for _, dir := range []string{"/bin", "/lib", "/lib64"} {
		args = append(args, "--ro-bind-try", dir, dir)
	}
	args = append(args, "--bind", filepath.Join(n.dir, "workspace"), "/workspace", "--bind", filepath.Join(n.dir, "session"), "/mnt/session", "/bin/sh", "-c", line)
	command := exec.CommandContext(ctx, "bwrap", args...)
	command.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/tmp"}
	n.mu.Unlock()
	output, err := command.CombinedOutput()
	n.mu.Lock()
	n.index(n)
	return string(output), err
}
