package domain

import (
	"slices"
	"time"
)

// Human stands for the operator where an agent is named.
const Human = "human"

// Schedule says when a card runs: once at RunAt, or as a new card in each slot of Cron.
type Schedule struct {
	RunAt    time.Time `json:"runAt,omitzero"`
	Cron     string    `json:"cron,omitempty" doc:"Five fields, such as 0 9 * * 1#1 for the first Monday at nine."`
	Timezone string    `json:"timezone,omitempty" doc:"Of the cron line, such as Europe/Prague. Default: UTC."`
	Missed   string    `json:"missed,omitempty" enum:"once,skip" doc:"What follows slots that passed while no server ran. Default: once, which runs the latest."`
	Overlap  string    `json:"overlap,omitempty" enum:"skip,queue,allow" doc:"What a slot does while the last firing is not over. Default: skip."`
}

// The policies of a schedule, besides the defaults.
const (
	MissedSkip   = "skip"
	OverlapQueue = "queue"
	OverlapAllow = "allow"
)

// Card reports whether the task is on the board: a lone task, or a step of a template.
func (t *Task) Card() bool {
	return t.ChainID != "" || t.ParentID == "" && t.GoalID == "" && t.Template == "" && t.Role != RoleExamine
}

// Chain reports whether the run is a template's. Its own task has no agent, and only holds the steps.
func (s *RunState) Chain() bool { return s.Tasks[0].Template != "" }

// Cards returns the run's tasks that are on the board.
func (s *RunState) Cards() []*Task {
	return slices.DeleteFunc(slices.Clone(s.Tasks), func(t *Task) bool { return !t.Card() })
}

// GateOf returns the open question with which a task waits in review, or nil.
func (s *RunState) GateOf(taskID string) *InboxItem {
	return last(s.Inbox, func(i *InboxItem) bool {
		return i.Status == ItemOpen && i.TaskID == taskID && (i.Kind == AboutGate || i.Kind == AboutResult)
	})
}

// Filing is all that a new run starts from.
type Filing struct {
	Project string
	Mandate Mandate
	Goal    bool
	// Agent is empty for a card of the operator's, and for a template.
	Agent    string
	Gate     bool
	Schedule *Schedule
	Template string
	// Stages follow one another, and the steps of each run side by side.
	Stages [][]ChainStep
	// Files are attached from the start.
	Files  []Artifact
	Source *Source
	// Start approves it, if it can start at once.
	Start bool
}

// ChainStep is a template's step, with the specialists that report to its agent before that starts.
type ChainStep struct {
	Task        Task
	Specialists []Task
}

// AsSource names a card that has a schedule.
func (t *Task) AsSource() SourceID { return SourceID{Project: t.Project, Kind: FromTask, Name: t.ID} }

// CriteriaOf returns a template's criteria as they stand on the latest work of a step that they apply to.
func (s *RunState) CriteriaOf(step *Task) []Criterion {
	criteria := slices.Clone(s.Run.StepCriteria)
	made := s.LatestOn(step.ID, KindAgent)
	if made == nil || s.EvaluationOf(made.ID) == nil {
		return criteria
	}
	for _, result := range s.EvaluationOf(made.ID).Results {
		c := &criteria[slices.IndexFunc(criteria, func(c Criterion) bool { return c.ID == result.CriterionID })]
		c.Status, c.Summary, c.EvidenceIDs = result.Status, result.Summary, result.EvidenceIDs
	}
	return criteria
}
