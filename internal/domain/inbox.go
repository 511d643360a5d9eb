package domain

import (
	"encoding/json"
	"slices"
	"time"
)

// QuestionKind says what a question is about.
type QuestionKind string

// The kinds of question.
const (
	AboutResult   QuestionKind = "result"   // the checks alone do not prove it
	AboutTask     QuestionKind = "question" // an agent's own
	AboutApproval QuestionKind = "approval" // a call that is held
	AboutOutcome  QuestionKind = "outcome"  // a call that may or may not have run
	AboutPlan     QuestionKind = "plan"     // it needs approval before any of it starts
	AboutChore    QuestionKind = "chore"    // a task of the plan that is the operator's
	AboutRun      QuestionKind = "run"      // whether to go on at all
	AboutGate     QuestionKind = "gate"     // a card that only the operator can mark done
	AboutPush     QuestionKind = "push"     // work that changes how CI runs
	AboutStart    QuestionKind = "start"    // a goal from a trigger or a schedule, too risky to start unseen
	AboutSource   QuestionKind = "source"   // a trigger or a schedule that keeps failing
	AboutNotice   QuestionKind = "notice"   // why work waits; it asks nothing
	AboutDeadline QuestionKind = "deadline" // it is near; the work goes on meanwhile
)

// Rests reports whether its task waits for the answer with the work so far on its branch. If that is the run's own task, all else waits too.
func (k QuestionKind) Rests() bool {
	return k == AboutResult || k == AboutPlan || k == AboutRun || k == AboutGate || k == AboutPush
}

// Question is a decision that only the operator can make, with all that it takes to make it.
type Question struct {
	Kind           QuestionKind `json:"kind"`
	Severity       Level        `json:"severity"`
	Question       string       `json:"question"`
	Evidence       []Doubt      `json:"evidence"`
	Recommendation string       `json:"recommendation"`
	Options        []Option     `json:"options"`
	// Default is what applies at DueAt: an option or, for an agent's question, its own words. It never approves anything.
	Default      string    `json:"default"`
	DueAt        time.Time `json:"dueAt"`
	EvaluationID string    `json:"evaluationId,omitempty"`
	// Subject is the attempt whose work waits at a gate.
	Subject string `json:"subject,omitempty"`
	// Concerns is the task that waits for the answer. Default: the run's own.
	Concerns string `json:"-"`
	Call     *Call  `json:"call,omitempty"`
	// Fingerprint is equal for an agent's questions that are the same in all that the operator decides on.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Offers reports whether the question has the option.
func (q Question) Offers(option string) bool {
	return slices.ContainsFunc(q.Options, func(o Option) bool { return o.ID == option })
}

// Option is one possible answer.
type Option struct {
	ID          string `json:"id"`
	Consequence string `json:"consequence"`
}

// The options of the control plane's own questions. An agent's are numbered.
const (
	OptionAccept   = "accept"
	OptionRetry    = "retry"
	OptionStop     = "stop"
	OptionApprove  = "approve"
	OptionAlways   = "always"
	OptionDeny     = "deny"
	OptionHappened = "happened"
	OptionFailed   = "failed"
	OptionDone     = "done"
	OptionContinue = "continue"
	OptionLeave    = "leave"
	OptionDismiss  = "dismiss"
	OptionExtend   = "extend"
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
	TaskID string `json:"taskId"`
	// AttemptID and Agent are set when it arose from an agent's work in progress.
	AttemptID string `json:"attemptId,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Title     string `json:"title"` // the run's
	Question
	Status    ItemStatus `json:"status"`
	Answer    *Answer    `json:"answer,omitempty"`
	Heard     bool       `json:"heard,omitempty"` // the answer has reached an agent in a tool's result
	CreatedAt time.Time  `json:"createdAt"`
	SettledAt time.Time  `json:"settledAt,omitzero"`
}

// Chose reports whether the item was answered with the option.
func (i *InboxItem) Chose(option string) bool { return i.Answer != nil && i.Answer.Option == option }

// Approved reports whether the operator let the item's held call go.
func (i *InboxItem) Approved() bool {
	return i.Kind == AboutApproval && (i.Chose(OptionApprove) || i.Chose(OptionAlways))
}

// Answer is the operator's reply, or the default.
type Answer struct {
	Option string `json:"option,omitempty"` // empty for free text to an agent's question
	Text   string `json:"text,omitempty"`
	// Arguments replace those of an approved call.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	TimedOut  bool            `json:"timedOut,omitempty"`
	By        string          `json:"by"`
}
