package domain

import "time"

// Action is what a run does next.
type Action string

// The actions.
const (
	Continue   Action = "continue"
	Retry      Action = "retry"
	Fork       Action = "fork"
	RevisePlan Action = "revise-plan"
	Handoff    Action = "handoff"
	Escalate   Action = "escalate"
	Pause      Action = "pause"
	Cancel     Action = "cancel"
	Complete   Action = "complete"
	Stop       Action = "stop"
)

// Decision is a next action with its reason. Its other fields are its effects, in the order in which they apply.
type Decision struct {
	ID     string `json:"id"`
	RunID  string `json:"runId"`
	Action Action `json:"action"`
	Reason string `json:"reason"`
	// By is the operator who decided, or empty for the control plane.
	By string `json:"by,omitempty"`
	// Obeys is the task whose Order this carries out.
	Obeys      string      `json:"obeys,omitempty"`
	Close      []Closing   `json:"close,omitempty"`
	Adopt      *Proposal   `json:"adopt,omitempty"`
	Evaluation *Evaluation `json:"evaluation,omitempty"`
	Assign     *Assignment `json:"assign,omitempty"`
	Budget     *Budget     `json:"budget,omitempty"`
	Round      *Round      `json:"round,omitempty"`
	// Landed makes what its pull request merged the run's result.
	Landed   bool      `json:"landed,omitempty"`
	Spawn    []Task    `json:"spawn,omitempty"`
	Dispatch *Dispatch `json:"dispatch,omitempty"`
	Question *Question `json:"question,omitempty"`
	Ending   *Ending   `json:"ending,omitempty"`
	Assessment
	At time.Time `json:"at"`
}

// Closing ends a task.
type Closing struct {
	TaskID string  `json:"taskId"`
	As     Closure `json:"as"`
	Cause  string  `json:"cause,omitempty"`
}

// Assignment gives a task to another agent.
type Assignment struct {
	TaskID string `json:"taskId"`
	Agent  string `json:"agent"`
}

// Order is a next action that the operator has chosen. It waits on its task until the task's attempts have ended.
type Order struct {
	Action Action `json:"action"`
	Text   string `json:"text,omitempty"`
	Agent  string `json:"agent,omitempty"`  // of a handoff
	Rivals int    `json:"rivals,omitempty"` // of a fork
	By     string `json:"by"`
}
