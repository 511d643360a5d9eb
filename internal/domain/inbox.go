package domain

import "time"

// Question is a decision that only the operator can make, with all that it takes to make it.
type Question struct {
	Severity       Level    `json:"severity"`
	Question       string   `json:"question"`
	Evidence       []Doubt  `json:"evidence"`
	Recommendation string   `json:"recommendation"`
	Options        []Option `json:"options"`
	// Default is the option that applies at DueAt. It never approves anything.
	Default      string    `json:"default"`
	DueAt        time.Time `json:"dueAt"`
	EvaluationID string    `json:"evaluationId,omitempty"`
}

// Option is one possible answer.
type Option struct {
	ID          string `json:"id"`
	Consequence string `json:"consequence"`
}

// The options of a question about a result.
const (
	OptionAccept = "accept"
	OptionRetry  = "retry"
	OptionStop   = "stop"
)

// ItemStatus says whether an inbox item still needs an answer.
type ItemStatus string

// The statuses of an inbox item.
const (
	ItemOpen     ItemStatus = "open"
	ItemAnswered ItemStatus = "answered"
	ItemClosed   ItemStatus = "closed" // the run ended or rested without an answer
)

// InboxItem is a Question in the operator's inbox.
type InboxItem struct {
	ID     string `json:"id"`
	RunID  string `json:"runId"`
	GoalID string `json:"goalId,omitempty"`
	Title  string `json:"title"` // the run's
	Question
	Status    ItemStatus `json:"status"`
	Answer    *Answer    `json:"answer,omitempty"`
	CreatedAt time.Time  `json:"createdAt"`
}

// Answer is the operator's reply.
type Answer struct {
	Option string    `json:"option"`
	Text   string    `json:"text,omitempty"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
}
