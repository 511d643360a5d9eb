package domain

import "time"

// Action is what a run does next.
type Action string

// The actions.
const (
	Continue Action = "continue"
	Retry    Action = "retry"
	Escalate Action = "escalate"
	Pause    Action = "pause"
	Cancel   Action = "cancel"
	Complete Action = "complete"
	Stop     Action = "stop"
)

// Decision is a next action with its reason. Exactly one of Dispatch, Question and Ending is set.
type Decision struct {
	ID     string `json:"id"`
	RunID  string `json:"runId"`
	Action Action `json:"action"`
	Reason string `json:"reason"`
	// By is the operator who decided, or empty for the control plane.
	By       string    `json:"by,omitempty"`
	Dispatch *Dispatch `json:"dispatch,omitempty"`
	Question *Question `json:"question,omitempty"`
	Ending   *Ending   `json:"ending,omitempty"`
	Assessment
	At time.Time `json:"at"`
}
