package domain

import (
	"cmp"
	"slices"
	"time"
)

// Run is one episode of work under a mandate. It owns the plan, the ledger and the event log.
type Run struct {
	ID      string `json:"id"`
	GoalID  string `json:"goalId,omitempty"`
	Project string `json:"project"`
	Mandate
	// Approved is set once the operator has let the work start.
	Approved bool   `json:"approved"`
	Status   Status `json:"status"`
	// Ending is set when the run is to end; Status follows once it has wound down.
	Ending *Ending `json:"ending,omitempty"`
	// Commits are the latest work. Each is the base until an agent changes something.
	Commits     Commits     `json:"commits"`
	Attachments Attachments `json:"attachments,omitempty"`
	// Delivered says what was last put on a branch, by the repository's name.
	Delivered map[string]RepoChange `json:"delivered,omitempty"`
	Outward   Outward               `json:"outward,omitzero"`
	// ResumedAfter is how many attempts there were at the last resume. Failures
	// before it no longer stop the run.
	ResumedAfter int `json:"resumedAfter,omitempty"`
	// RaisedAfter is how many there were when the contingency was released.
	RaisedAfter int `json:"raisedAfter,omitempty"`
	// Source is set on a run that a trigger or a schedule started. Its cards leave the board at ArchiveAt.
	Source    *Source   `json:"source,omitempty"`
	ArchiveAt time.Time `json:"archiveAt,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
}

// EndsAs reports whether the run has ended with the status, or is winding down to it.
func (r *Run) EndsAs(status Status) bool { return r.Ending != nil && r.Ending.Status == status }

// EndsForGood is EndsAs for any status that is Final.
func (r *Run) EndsForGood() bool { return r.Ending != nil && r.Ending.Status.Final() }

// Ending is how a run ends, or rests until it is resumed.
type Ending struct {
	Status     Status     `json:"status"`
	StopReason StopReason `json:"stopReason,omitempty"`
	Cause      string     `json:"cause"`
	Output     string     `json:"output,omitempty"` // the failure's own words
	Remedy     string     `json:"remedy,omitempty"`
}

// RunState is all that is needed to decide what a run does next. Its lists are oldest first.
type RunState struct {
	Goal        *Goal
	Run         Run
	Plan        Plan
	Earlier     []Plan  // the versions before Plan
	Tasks       []*Task // the first is the run's own, and all others descend from it
	Attempts    []*Attempt
	Evaluations []*Evaluation
	Inbox       []*InboxItem

	whole *RunState // that this is an attempt's view of
}

// Attempt returns the attempt with the id, or nil.
func (s *RunState) Attempt(id string) *Attempt {
	return last(s.Attempts, func(a *Attempt) bool { return a.ID == id })
}

// Task returns the task with the id, or nil.
func (s *RunState) Task(id string) *Task {
	return last(s.Tasks, func(t *Task) bool { return t.ID == id })
}

// Latest returns the newest attempt of a kind, or nil.
func (s *RunState) Latest(kind AttemptKind) *Attempt {
	return last(s.Attempts, func(a *Attempt) bool { return a.Kind == kind })
}

// LatestOn returns the newest attempt of a kind on a task, or nil.
func (s *RunState) LatestOn(taskID string, kind AttemptKind) *Attempt {
	return last(s.Attempts, func(a *Attempt) bool { return a.Kind == kind && a.TaskID == taskID })
}

// LatestBuilder returns the newest attempt of an agent that builds, or nil.
func (s *RunState) LatestBuilder() *Attempt {
	return last(s.Attempts, func(a *Attempt) bool { return a.Kind == KindAgent && a.Role == RoleBuild })
}

// Live returns the attempts that are queued or running.
func (s *RunState) Live() []*Attempt {
	return slices.DeleteFunc(slices.Clone(s.Attempts), func(a *Attempt) bool { return !a.Live() })
}

// Baseline returns the evaluation of the present base, or nil.
func (s *RunState) Baseline() *Evaluation {
	base := cmp.Or(s.whole, s).Run.Workspace.BaseDigest()
	return last(s.Evaluations, func(e *Evaluation) bool { return e.Subject == "" && e.Digest == base })
}

// EvaluationOf returns the evaluation of an agent attempt's result, or nil.
func (s *RunState) EvaluationOf(attemptID string) *Evaluation {
	return last(s.Evaluations, func(e *Evaluation) bool { return e.Subject == attemptID })
}

// QuestionOn returns the newest inbox item about an evaluation, or nil.
func (s *RunState) QuestionOn(evaluationID string) *InboxItem {
	return last(s.Inbox, func(i *InboxItem) bool { return i.EvaluationID == evaluationID })
}

// Item returns the inbox item with the id, or nil.
func (s *RunState) Item(id string) *InboxItem {
	return last(s.Inbox, func(i *InboxItem) bool { return i.ID == id })
}

// OpenQuestion returns the newest inbox item that the run waits on, or nil.
func (s *RunState) OpenQuestion() *InboxItem {
	return last(s.Inbox, func(i *InboxItem) bool { return i.Status == ItemOpen })
}

// AgentAttempts counts the times that an agent was dispatched to build.
func (s *RunState) AgentAttempts() (n int) {
	for _, a := range s.Attempts {
		if a.Kind == KindAgent && a.Role == RoleBuild {
			n++
		}
	}
	return n
}

// Elapsed is the time in which an attempt of the run was running, and not waiting for an answer.
func (s *RunState) Elapsed(now time.Time) time.Duration {
	type edge struct {
		at               time.Time
		running, waiting int
	}
	var edges []edge
	span := func(from, to time.Time, running, waiting int) {
		if to.IsZero() {
			to = now
		}
		if !from.IsZero() && to.After(from) {
			edges = append(edges, edge{from, running, waiting}, edge{to, -running, -waiting})
		}
	}
	for _, a := range s.Attempts {
		if !a.Kind.Outward() {
			span(a.StartedAt, a.WorkedUntil(now), 1, 0)
		}
	}
	for _, item := range s.Inbox {
		if asker := s.Attempt(item.AttemptID); asker != nil {
			until := item.SettledAt
			if until.IsZero() || !asker.EndedAt.IsZero() && asker.EndedAt.Before(until) {
				until = asker.EndedAt
			}
			span(item.CreatedAt, until, 0, 1)
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return a.at.Compare(b.at) })
	var total time.Duration
	var state edge
	for _, e := range edges {
		if state.running > state.waiting {
			total += e.at.Sub(state.at)
		}
		state = edge{e.at, state.running + e.running, state.waiting + e.waiting}
	}
	return total
}

func last[T any](list []*T, match func(*T) bool) *T {
	for _, item := range slices.Backward(list) {
		if match(item) {
			return item
		}
	}
	return nil
}
