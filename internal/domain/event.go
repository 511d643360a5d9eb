package domain

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"
)

// EventType says what an event's Data holds.
type EventType string

// The types of event, each with the type of its Data.
const (
	EventStatus         EventType = "run.status"       // StatusChange
	EventOperator       EventType = "run.operator"     // none
	EventDecision       EventType = "decision"         // Decision
	EventAttemptStarted EventType = "attempt.started"  // Attempt
	EventManifest       EventType = "attempt.manifest" // Manifest
	EventPhase          EventType = "attempt.phase"    // none
	EventCleanup        EventType = "attempt.cleanup"  // none
	EventAttemptEnded   EventType = "attempt.ended"    // Attempt
	EventMessage        EventType = "agent.message"    // none
	EventToolCall       EventType = "agent.toolCall"   // ToolCall
	EventToolResult     EventType = "agent.toolResult" // ToolResult
	EventOutput         EventType = "output"           // none
	EventCall           EventType = "tool.call"        // none
	EventThread         EventType = "thread"           // Message
	EventCharge         EventType = "model.charge"     // Charged
	EventWarning        EventType = "warning"          // none
	EventRefused        EventType = "refused"          // Denied, or none
	EventCheck          EventType = "check"            // CheckProgress
	EventEvaluation     EventType = "evaluation"       // Evaluation
	EventPull           EventType = "pullRequest"      // PullRequest
	EventInbox          EventType = "inbox"            // InboxItem
	EventMemory         EventType = "memory"           // Recall
)

// Commentary reports whether events of the type hold what an agent says and prints. Only their payloads are ever pruned.
func (t EventType) Commentary() bool {
	return t == EventOutput || t == EventMessage || t == EventToolCall || t == EventToolResult
}

// Milestone reports whether events of the type are few, and mark a step of the run.
func (t EventType) Milestone() bool { return !t.Commentary() && t != EventCall && t != EventCharge }

// MaxEventPayload bounds an event's stored payload. A longer one is cut, and kept
// whole as an artifact.
const MaxEventPayload = 64 << 10

// Note is an event before it has a place in the log.
type Note struct {
	Type      EventType
	AttemptID string
	At        time.Time
	Text      string
	Data      any
}

// Event is one entry of a run's append-only log.
type Event struct {
	Seq       int64     `json:"seq"` // from 1, without gaps
	Type      EventType `json:"type"`
	AttemptID string    `json:"attemptId,omitempty"`
	At        time.Time `json:"at"`
	Payload
	Pruned      bool   `json:"pruned,omitempty"` // retention has removed the payload
	PayloadHash string `json:"payloadHash"`
	Hash        string `json:"hash"`
}

// Payload is the part of an event that retention may prune.
type Payload struct {
	Text string          `json:"text"` // for people; may hold an agent's words
	Data json.RawMessage `json:"data,omitempty"`
	// Overflow is the artifact with the whole payload, when it was too long.
	Overflow string `json:"overflow,omitempty"`
}

// Chain returns e's hash, given that of the event before it or, for the first, the run's id.
func (e Event) Chain(previous string) string {
	return Hash(previous, fmt.Sprint(e.Seq), string(e.Type), e.AttemptID, fmt.Sprint(e.At.UnixMicro()), e.PayloadHash)
}

// Hash returns the hex SHA-256 of parts, each prefixed with its length and a colon.
func Hash(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// StatusChange is the Data of EventStatus.
type StatusChange struct {
	Status Status `json:"status"`
}

// ToolCall is the Data of EventToolCall.
type ToolCall struct {
	ID    string          `json:"id"`
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
}

// ToolResult is the Data of EventToolResult, whose Text is the tool's output.
type ToolResult struct {
	ID     string `json:"id"`
	Failed bool   `json:"failed,omitempty"`
}

// Charged is the Data of EventCharge.
type Charged struct {
	Charge
	RunSpend Money `json:"runSpendUsd"`
}

// CheckProgress is the Data of EventCheck. Status is Pending while the check runs.
type CheckProgress struct {
	CriterionID string  `json:"criterionId"`
	Tree        string  `json:"tree"` // which tree it runs on, in words
	Status      Verdict `json:"status"`
	// Before says that the code is the base's, on which a failure is no bad news.
	Before bool `json:"before,omitempty"`
}

// Denied is the Data of an EventRefused for something that the attempt was not granted.
type Denied struct {
	Denied bool `json:"denied"`
}
