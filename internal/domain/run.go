package domain

import (
	"slices"
	"time"
)

// Run is one episode of work under a mandate. It owns the plan, the ledger and the event log.
type Run struct {
	ID      string `json:"id"`
	GoalID  string `json:"goalId,omitempty"`
	Project string `json:"project"`
	Mandate
	Status Status `json:"status"`
	// Ending is set when the run is to end; Status follows once it has wound down.
	Ending *Ending `json:"ending,omitempty"`
	// Commits are the latest work. Each is the base until an agent changes something.
	Commits     Commits     `json:"commits"`
	Attachments Attachments `json:"attachments,omitempty"`
	// Delivered says what was last put on a branch, by the repository's name.
	Delivered map[string]RepoChange `json:"delivered,omitempty"`
	// ResumedAfter is how many attempts there were at the last resume. Failures
	// before it no longer stop the run.
	ResumedAfter int       `json:"resumedAfter,omitempty"`
	CreatedAt    time.Time `json:"createdAt"`
}

// Ending is how a run ends, or rests until it is resumed.
type Ending struct {
	Status     Status     `json:"status"`
	StopReason StopReason `json:"stopReason,omitempty"`
	Cause      string     `json:"cause"`
	Output     string     `json:"output,omitempty"` // the failure's own words
	Remedy     string     `json:"remedy,omitempty"`
}

// Plan is one version of a run's graph of tasks.
type Plan struct {
	ID           string   `json:"id"`
	RunID        string   `json:"runId"`
	Version      int      `json:"version"`
	RiskClass    Level    `json:"riskClass"`
	TaskIDs      []string `json:"taskIds"`
	CriticalPath []string `json:"criticalPath"`
	Approved     bool     `json:"approved"`
	Assessment
}

// TaskStatus is a task's column on the board.
type TaskStatus string

// The columns. A task that failed waits in TaskReview with its cause.
const (
	TaskTodo   TaskStatus = "todo"
	TaskDoing  TaskStatus = "doing"
	TaskReview TaskStatus = "review"
	TaskDone   TaskStatus = "done"
)

// Task is one piece of work in a plan.
type Task struct {
	ID              string         `json:"id"`
	RunID           string         `json:"runId"`
	GoalID          string         `json:"goalId,omitempty"`
	Project         string         `json:"project"`
	Name            string         `json:"name"`
	Description     string         `json:"description"` // its intent
	Agent           string         `json:"agent"`
	Capabilities    []string       `json:"capabilities,omitempty"` // that it requires
	Inputs          []string       `json:"inputs,omitempty"`       // artifact ids
	ExpectedOutputs []ArtifactKind `json:"expectedOutputs,omitempty"`
	CriterionIDs    []string       `json:"criterionIds,omitempty"`
	DependsOn       []string       `json:"dependsOn,omitempty"`
	// Slice is the task's own share of the run's cap. Zero leaves it the whole.
	Slice  Money      `json:"sliceUsd,omitempty"`
	Status TaskStatus `json:"status"`
	Cause  string     `json:"cause,omitempty"` // why it is in review
	// Unverified marks a task that is done on its agent's word alone.
	Unverified bool      `json:"unverified,omitempty"`
	CreatedAt  time.Time `json:"createdAt"`
}

// RunState is all that is needed to decide what a run does next. Its lists are oldest first.
type RunState struct {
	Goal        *Goal
	Run         Run
	Plan        Plan
	Tasks       []*Task
	Attempts    []*Attempt
	Evaluations []*Evaluation
	Inbox       []*InboxItem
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

// Live returns the attempts that are queued or running.
func (s *RunState) Live() []*Attempt {
	return slices.DeleteFunc(slices.Clone(s.Attempts), func(a *Attempt) bool { return !a.Live() })
}

// Baseline returns the evaluation of the base, or nil.
func (s *RunState) Baseline() *Evaluation {
	return last(s.Evaluations, func(e *Evaluation) bool { return e.Subject == "" })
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

// AgentAttempts counts the times that an agent was dispatched.
func (s *RunState) AgentAttempts() int {
	if latest := s.Latest(KindAgent); latest != nil {
		return latest.Number
	}
	return 0
}

// Elapsed is the time in which an attempt of the run was running and no question was open.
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
		span(a.StartedAt, a.EndedAt, 1, 0)
	}
	for _, item := range s.Inbox {
		span(item.CreatedAt, item.SettledAt, 0, 1)
	}
	slices.SortFunc(edges, func(a, b edge) int { return a.at.Compare(b.at) })
	var total time.Duration
	var state edge
	for _, e := range edges {
		if state.running > 0 && state.waiting == 0 {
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
