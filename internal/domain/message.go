package domain

import (
	"time"
)

// Message is one entry in a run's thread, which every later attempt reads.
type Message struct {
	ID        string `json:"id"`
	RunID     string `json:"runId"`
	AttemptID string `json:"attemptId,omitempty"` // empty unless it is an agent's
	TaskID    string `json:"taskId,omitempty"`    // the card that the operator wrote on
	From      string `json:"from"`
	// Note marks a record of progress, as opposed to words meant for someone.
	Note bool      `json:"note,omitempty"`
	Text string    `json:"text"`
	At   time.Time `json:"at"`
}
