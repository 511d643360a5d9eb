package decide_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// stage plays the engine's part around one run: it keeps the clock, takes turns as
// transactions, starts what is queued, and ends what is halted.
type stage struct {
	t       failer
	state   *domain.RunState
	now     time.Time
	ids     int
	commits int
	// manual leaves queued, halted and delivery attempts to the test.
	manual bool
	// inPlace saves the time of a restart before each turn. Only commands that are refused before they change anything may fail then.
	inPlace bool
	// conflicts is how many of the next merges conflict.
	conflicts int
	log       []domain.Decision
}

func mandate(checks int) domain.Mandate {
	return domain.Mandate{
		Title: "Fix it", Criteria: make([]domain.Criterion, checks), Risk: domain.Risk{Class: domain.Low},
		Budget: domain.Budget{Cost: 5 * domain.Dollar, Time: domain.Duration(time.Hour), Attempts: 5},
		Workspace: domain.Workspace{Checkouts: []domain.Checkout{
			{Repo: domain.Repo{Name: "app", Local: true}, Base: "base", Write: true},
		}},
	}
}

// newStage opens a goal, or a lone task if m has no criteria and no crew.
func newStage(t failer, m domain.Mandate) *stage {
	s := &stage{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.must(func(turn *decide.Turn) error {
		if len(m.Criteria) == 0 && m.Crew == nil {
			turn.OpenTask("p", m, "builder", "op")
		} else {
			turn.OpenGoal("p", m, "builder", "op")
		}
		return nil
	})
	return s
}

func (s *stage) try(command func(*decide.Turn) error) error {
	s.now = s.now.Add(time.Second)
	turn := &decide.Turn{Now: s.now, NewID: func(prefix string) string { s.ids++; return fmt.Sprint(prefix, s.ids) }}
	var err error
	if turn.State = s.state; !s.inPlace {
		// Through JSON, as through the store: a failed turn leaves no trace, and nothing unstored survives.
		stored, _ := json.Marshal(s.state)
		turn.State = nil
		err = json.Unmarshal(stored, &turn.State)
	}
	if err == nil {
		err = command(turn)
	}
	if err != nil {
		return err
	}
	turn.Advance()
	s.state, s.log = turn.State, append(s.log, turn.Decisions...)
	for _, a := range s.state.Live() {
		switch {
		case s.manual:
		case a.Status == domain.Queued:
			return s.start(a)
		case a.Halted:
			return s.tryEnd(a, domain.Outcome{End: domain.End{Reason: domain.EndHalted}})
		case a.Kind == domain.KindDelivery:
			return s.tryEnd(a, delivered(a))
		case a.Kind == domain.KindMerge:
			return s.tryEnd(a, s.merged(a))
		}
	}
	return nil
}

func (s *stage) must(command func(*decide.Turn) error) {
	s.t.Helper()
	if err := s.try(command); err != nil {
		s.t.Fatalf("unexpected: %v", err)
	}
}

func (s *stage) start(a *domain.Attempt) error {
	return s.try(func(t *decide.Turn) error { t.Start(t.State.Attempt(a.ID), "node"); return nil })
}

func (s *stage) tryEnd(a *domain.Attempt, outcome domain.Outcome) error {
	return s.try(func(t *decide.Turn) error { return t.End(a.ID, a.Fence, outcome) })
}

func (s *stage) end(kind domain.AttemptKind, outcome domain.Outcome) {
	s.t.Helper()
	a := s.state.Latest(kind)
	if a == nil || s.tryEnd(a, outcome) != nil {
		s.t.Fatalf("no %s attempt is running; so far: %s", kind, s.story())
	}
}

func (s *stage) approve() *stage {
	s.must(func(t *decide.Turn) error { return t.Approve("op") })
	return s
}

// begin approves a goal, and lets its checks fail on the base.
func (s *stage) begin() *stage {
	s.approve().end(domain.KindBaseline, verdict(domain.Failed, ""))
	return s
}

func (s *stage) wait(d time.Duration) {
	s.now = s.now.Add(d)
	s.must(func(*decide.Turn) error { return nil })
}

// worked is the outcome of an agent that changed something and saved its conversation.
func (s *stage) worked(reason domain.EndReason) domain.Outcome {
	s.commits++
	return domain.Outcome{
		End:    domain.End{Reason: reason, Cause: string(reason)},
		Result: domain.Result{Commits: domain.Commits{"app": fmt.Sprint("commit", s.commits)}, Checkpoint: fmt.Sprint("talk", s.commits)},
	}
}

// attempt lets the agent finish, and the checks come to a verdict.
func (s *stage) attempt(status domain.Verdict, signature string) {
	s.t.Helper()
	s.end(domain.KindAgent, s.worked(domain.EndFinished))
	s.end(domain.KindCheck, verdict(status, signature))
}

func (s *stage) answer(text string) error {
	id := cmp.Or(s.state.OpenQuestion(), s.state.Inbox[len(s.state.Inbox)-1]).ID
	return s.try(func(t *decide.Turn) error { return t.Answer(id, text, nil, "op") })
}

func (s *stage) ask(q domain.Question) error {
	agent := s.state.Latest(domain.KindAgent)
	return s.try(func(t *decide.Turn) error { _, err := t.Ask(agent.ID, agent.Fence, q); return err })
}

func (s *stage) resume(limits domain.Budget) error {
	return s.try(func(t *decide.Turn) error { return t.Resume("op", limits) })
}

func verdict(status domain.Verdict, signature string) domain.Outcome {
	evaluation := &domain.Evaluation{
		Status: status, Signature: signature, Failure: "output of " + signature,
		Results: []domain.CriterionResult{{CriterionID: "c1", Status: status}},
	}
	if status == domain.Inconclusive {
		evaluation.Doubts = []domain.Doubt{{Kind: domain.DoubtTestsChanged, Summary: "It changes the tests."}}
	}
	return domain.Outcome{End: domain.End{Reason: domain.EndFinished}, Evaluation: evaluation}
}

// merged joins commits by their names, so that a test can see what a commit holds.
func (s *stage) merged(a *domain.Attempt) domain.Outcome {
	outcome := domain.Outcome{End: domain.End{Reason: domain.EndFinished}, Result: domain.Result{Commits: domain.Commits{"app": a.Onto["app"] + "+" + a.From["app"]}}}
	if s.conflicts > 0 {
		s.conflicts--
		outcome.End, outcome.Conflicts = domain.End{Reason: domain.EndConflict, Cause: "it conflicts", Output: "in a.txt"}, []string{"a.txt"}
	}
	return outcome
}

func delivered(a *domain.Attempt) domain.Outcome {
	return domain.Outcome{End: domain.End{Reason: domain.EndFinished}, Delivered: []domain.RepoChange{{Repo: "app", Commit: a.From["app"], Branch: "agentos/x"}}}
}

// story tells the decisions in short, and then the status.
func (s *stage) story() string {
	var words []string
	for _, d := range s.log {
		switch {
		case d.Action == domain.Continue && d.Dispatch != nil:
			word := string(d.Dispatch.Kind)
			if task := s.state.Task(d.Dispatch.TaskID); task.Role != domain.RoleBuild {
				word = string(task.Role)
			} else if task.Key != "" {
				word += ":" + task.Key
			}
			words = append(words, word)
		case d.Action == domain.Continue:
		case d.Action == domain.Stop:
			words = append(words, "stop:"+string(d.Ending.StopReason))
		default:
			words = append(words, string(d.Action))
		}
	}
	return strings.TrimSpace(strings.Join(words, " ") + " => " + string(s.state.Run.Status))
}

func (s *stage) expect(story string) {
	s.t.Helper()
	if got := s.story(); got != story {
		s.t.Fatalf("\n got: %s\nwant: %s", got, story)
	}
}

func expect[T comparable](t failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
