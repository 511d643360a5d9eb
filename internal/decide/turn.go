package decide

import (
	"cmp"
	"fmt"
	"slices"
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
	t.reflectPull()
	t.reflectRun()
}

func (t *Turn) apply(d domain.Decision) {
	s := t.State
	d.ID, d.RunID, d.At = t.NewID("d"), s.Run.ID, t.Now
	assessed := d.Confidence != ""
	if !assessed {
		// A step that follows from the rules alone is as sure as what the run last learned.
		if d.Assessment = s.Plan.Assessment; s.Goal != nil && s.Goal.Confidence != "" {
			d.Assessment = s.Goal.Assessment
		}
		d.Confidence = cmp.Or(d.Confidence, domain.Low)
	}
	t.Decisions = append(t.Decisions, d)
	t.note(domain.EventDecision, "", d, "%s: %s", d.Action, d.Reason)
	if goal := t.State.Goal; goal != nil && assessed {
		goal.Assessment = d.Assessment
	}
	if d.Obeys != "" {
		task := s.Task(d.Obeys)
		task.Order, task.Since = nil, len(s.Attempts)
	}
	for _, closing := range d.Close {
		t.close(closing)
	}
	if d.Adopt != nil {
		t.adopt(*d.Adopt)
	}
	if d.Evaluation != nil {
		t.recordReview(*d.Evaluation)
	}
	if d.Assign != nil {
		task := s.Task(d.Assign.TaskID)
		task.Agent, task.Since = d.Assign.Agent, len(s.Attempts)
		t.raiseRisk(s.Run.Crew[task.Agent].Risk)
	}
	if d.Budget != nil {
		s.Run.Budget, s.Run.RaisedAfter = *d.Budget, len(s.Attempts)
	}
	if d.Round != nil {
		t.beginRound(*d.Round)
	}
	if d.Landed {
		t.takeLanded(d.By)
	}
	for _, task := range d.Spawn {
		t.add(task)
	}
	switch {
	case d.Dispatch != nil:
		t.queue(*d.Dispatch)
	case d.Question != nil:
		t.ask(*d.Question)
	case d.Ending != nil:
		t.reflectPull()
		t.windDown(d.Ending)
	}
}

func (t *Turn) spawn(task domain.Task) *domain.Task {
	s := t.State
	task.ID, task.RunID, task.GoalID, task.Project = t.NewID("t"), s.Run.ID, s.Run.GoalID, s.Run.Project
	task.Since, task.CreatedAt = len(s.Attempts), t.Now
	s.Tasks = append(s.Tasks, &task)
	return &task
}

// close ends a task with all that is open below it.
func (t *Turn) close(c domain.Closing) {
	for i, task := range subtree(t.State, t.State.Task(c.TaskID)) {
		if i == 0 {
			task.Closed, task.Cause = c.As, c.Cause
		} else if task.Open() {
			task.Closed, task.Cause = domain.Dropped, "the task above it has ended"
		}
		t.withdraw(func(item *domain.InboxItem) bool { return item.TaskID == task.ID })
	}
}

// withdraw closes the open questions that match.
func (t *Turn) withdraw(match func(*domain.InboxItem) bool) {
	for _, item := range t.State.Inbox {
		if item.Status == domain.ItemOpen && match(item) {
			item.Status, item.SettledAt = domain.ItemClosed, t.Now
		}
	}
}

func (t *Turn) queue(d domain.Dispatch) {
	s, task := t.State, t.State.Task(d.TaskID)
	a := &domain.Attempt{ID: t.NewID("a"), RunID: s.Run.ID, Dispatch: d, Status: domain.Queued, CreatedAt: t.Now}
	if d.Kind == domain.KindAgent {
		a.Number, a.Agent, a.Role, a.Route = 1, task.Agent, task.Role, cmp.Or(s.Run.Crew[task.Agent].Route, s.Run.Route)
		task.Accepted = false // the operator has not seen what this one will do
		if before := s.LatestOn(task.ID, domain.KindAgent); before != nil {
			a.Number = before.Number + 1
		}
		if task.ParentID != "" {
			a.Task = task.Name
		}
		if task.ParentID != "" && task.Commits == nil {
			task.Base, task.Commits = d.From, d.From
		}
	}
	s.Attempts = append(s.Attempts, a)
}

// halt revokes the authority of the live attempts that match.
func (t *Turn) halt(match func(*domain.Attempt) bool) {
	for _, a := range t.State.Live() {
		if !match(a) {
			continue
		}
		a.Halted = true
		if a.Status == domain.Queued {
			a.Status, a.End, a.EndedAt, a.Wait = domain.Ended, &domain.End{Reason: domain.EndHalted}, t.Now, nil
		}
	}
}

// windDown revokes every attempt but a delivery, which is what keeps the work.
func (t *Turn) windDown(ending *domain.Ending) {
	t.State.Run.Ending = ending
	t.withdraw(func(*domain.InboxItem) bool { return true })
	t.halt(func(a *domain.Attempt) bool { return a.Kind != domain.KindDelivery })
}

// status derives what the operator sees from the rest of the state.
func status(s *domain.RunState) domain.Status {
	live, question := len(s.Live()) > 0 && !reporting(s), s.OpenQuestion()
	switch {
	case question != nil && question.Kind != domain.AboutStart && (!live || !question.Kind.Rests()):
		return domain.Blocked
	case s.AwaitedItem() != "":
		return domain.Blocked
	case s.Run.Ending != nil && !live:
		return s.Run.Ending.Status
	case s.Run.Ending != nil || s.Run.Approved:
		return domain.Active
	case live:
		return domain.Draft
	default:
		return domain.AwaitingApproval
	}
}

func (t *Turn) setStatus(to domain.Status) {
	if t.State.Run.Status != to {
		run := &t.State.Run
		if run.Status = to; to == domain.Completed && run.Source != nil && t.State.Goal == nil {
			run.ArchiveAt = t.Now.Add(run.Source.ArchiveAfter.Std())
		}
		t.note(domain.EventStatus, "", domain.StatusChange{Status: to}, "the run is %s", to)
	}
}

func (t *Turn) note(kind domain.EventType, attemptID string, data any, format string, args ...any) {
	t.Notes = append(t.Notes, domain.Note{Type: kind, AttemptID: attemptID, At: t.Now, Text: fmt.Sprintf(format, args...), Data: data})
}

// add spawns a task. In a chain, the operator's own steps that are ready wait for a card or a new base that joins it late.
func (t *Turn) add(task domain.Task) {
	s := t.State
	if task.ChainID == "" && (task.Origin != domain.Upstream || !s.Chain()) {
		t.spawn(task)
		return
	}
	spawn := t.spawn
	if task.ChainID != "" {
		spawn = t.addStep
	}
	added := spawn(task)
	for _, step := range openBelow(s, s.Tasks[0]) {
		if step.Role == domain.RoleOperator {
			step.DependsOn = append(slices.Clone(step.DependsOn), added.ID)
		}
	}
}
