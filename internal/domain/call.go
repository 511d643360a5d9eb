package domain

import (
	"encoding/json"
	"time"
)

// Call is a call to an outside tool, as the operator is shown it.
type Call struct {
	ID        string          `json:"id"`
	Server    string          `json:"server"`
	Tool      string          `json:"tool"`
	Class     MutationClass   `json:"class"`
	Arguments json.RawMessage `json:"arguments"`
	// Fingerprint is equal for calls that the agent made in the same way, however the operator then edited them.
	Fingerprint string `json:"fingerprint"`
	ApprovedIn  string `json:"approvedIn,omitempty"` // the inbox item that let it go
}

// Name is the call's tool as grants name it.
func (c Call) Name() string { return c.Server + "/" + c.Tool }

// CallStatus says what is known of a call that was let go.
type CallStatus string

// A call is recorded as CallSent before it leaves. If it stays so, its outcome is unknown.
const (
	CallSent     CallStatus = "sent"
	CallAnswered CallStatus = "answered"
	CallFailed   CallStatus = "failed" // it certainly did not run
)

// SentCall is the record of a call.
type SentCall struct {
	Call
	RunID     string     `json:"runId"`
	AttemptID string     `json:"attemptId"`
	Status    CallStatus `json:"status"`
	Cost      Money      `json:"costUsd,omitempty"` // given back if it failed
	// Result is the text of a mutating call's answer, or why the call failed.
	Result     string    `json:"result,omitempty"`
	IsError    bool      `json:"isError,omitempty"`
	SentAt     time.Time `json:"sentAt"`
	AnsweredAt time.Time `json:"answeredAt,omitzero"`
}
