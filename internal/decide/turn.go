package decide

import (
	"fmt"
	"time"

	"agentos/internal/domain"
)

// Turn is one atomic change to a run: a command or an outcome, then Advance. The
// caller must store State and everything that the turn gathered together, and
// only then act on it.
type Turn struct {
	State *domain.RunState
	Now   time.Time
	NewID func(prefix string) string

	Notes     []domain.Note
	Decisions []domain.Decision
	Artifacts []domain.Artifact
	Evidence  []domain.Evidence
}

// Advance applies decisions until the run has to wait, then brings its status,
// its task and its goal up to date.
func (t *Turn) Advance() {
	t.expire()
	for next := Decide(t.State, t.Now); len(next) > 0; next = Decide(t.State, t.Now) {
		for _, decision := range next {
			t.apply(decision)
		}
	}
	t.setStatus(status(t.State))
	t.mirror()
}

func (t *Turn) apply(d domain.Decision) {
	d.ID, d.RunID, d.At = t.NewID("d"), t.State.Run.ID, t.Now
	t.Decisions = append(t.Decisions, d)
	t.note(domain.EventDecision, "", d, "%s: %s", d.Action, d.Reason)
	if goal := t.State.Goal; goal != nil && d.Confidence != "" {
		goal.Assessment = d.Assessment
	}
	switch {
	case d.Dispatch != nil:
		t.queue(*d.Dispatch)
	case d.Question != nil:
		t.ask(*d.Question)
	default:
		t.windDown(d.Ending)
	}
}

func (t *Turn) queue(d domain.Dispatch) {
	s := t.State
	a := &domain.Attempt{ID: t.NewID("a"), RunID: s.Run.ID, Dispatch: d, Status: domain.Queued, CreatedAt: t.Now}
	if d.Kind == domain.KindAgent {
		a.Number, a.Agent, a.Route = s.AgentAttempts()+1, s.Task(d.TaskID).Agent, s.Run.Route
	}
	s.Attempts = append(s.Attempts, a)
}

// windDown revokes every attempt but a delivery, which is what keeps the work.
func (t *Turn) windDown(ending *domain.Ending) {
	t.State.Run.Ending = ending
	for item := t.State.OpenQuestion(); item != nil; item = t.State.OpenQuestion() {
		item.Status, item.SettledAt = domain.ItemClosed, t.Now
	}
	for _, a := range t.State.Live() {
		if a.Kind == domain.KindDelivery {
			continue
		}
		a.Halted = true
		if a.Status == domain.Queued {
			a.Status, a.End, a.EndedAt = domain.Ended, &domain.End{Reason: domain.EndHalted}, t.Now
		}
	}
}

// status derives what the operator sees from the rest of the state.
func status(s *domain.RunState) domain.Status {
	switch question := s.OpenQuestion(); {
	case s.Run.Status == domain.AwaitingApproval:
		return domain.AwaitingApproval
	case question != nil && question.Kind != domain.AboutResult:
		return domain.Blocked
	case len(s.Live()) > 0:
		return domain.Active
	case s.Run.Ending != nil:
		return s.Run.Ending.Status
	case question != nil:
		return domain.Blocked
	default:
		return domain.Active
	}
}

func (t *Turn) setStatus(to domain.Status) {
	if t.State.Run.Status != to {
		t.State.Run.Status = to
		t.note(domain.EventStatus, "", domain.StatusChange{Status: to}, "the run is %s", to)
	}
}

// mirror makes the task and the goal say what the run says.
func (t *Turn) mirror() {
	s, task := t.State, t.State.Tasks[0]
	task.Cause = ""
	switch s.Run.Status {
	case domain.Completed:
		task.Status, task.Unverified = domain.TaskDone, len(s.Run.Criteria) == 0
	case domain.Active, domain.Blocked:
		task.Status = domain.TaskDoing
	case domain.Draft, domain.AwaitingApproval:
		task.Status = domain.TaskTodo
	default:
		task.Status, task.Cause = domain.TaskReview, s.Run.Ending.Cause
	}
	if s.Goal != nil && len(t.Notes) > 0 {
		s.Goal.Standing, s.Goal.UpdatedAt = s.Standing(), t.Now
	}
}

func (t *Turn) note(kind domain.EventType, attemptID string, data any, format string, args ...any) {
	t.Notes = append(t.Notes, domain.Note{Type: kind, AttemptID: attemptID, At: t.Now, Text: fmt.Sprintf(format, args...), Data: data})
}
