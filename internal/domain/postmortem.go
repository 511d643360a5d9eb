package domain

import (
	"fmt"
	"strings"
	"time"
)

// OccasionKind is a reason to look back on a run.
type OccasionKind string

// The reasons.
const (
	OnFailure OccasionKind = "failure"
	OnOverrun OccasionKind = "overrun"
	OnDenial  OccasionKind = "denial"
	OnRetries OccasionKind = "retries"
	OnWrong   OccasionKind = "wrong" // the operator says that a completed result is wrong
	OnRequest OccasionKind = "request"
)

// Occasion is one thing that called for a postmortem.
type Occasion struct {
	Kind OccasionKind `json:"kind" enum:"failure,overrun,denial,retries,wrong,request"`
	Text string       `json:"text"`
	// Key is in at most one of a run's postmortems.
	Key string `json:"key"`
}

// Postmortem looks back on a run. All but Inquest and what follows it comes from the run's record.
type Postmortem struct {
	ID        string     `json:"id"`
	Project   string     `json:"project"`
	RunID     string     `json:"runId"`
	SubjectID string     `json:"subjectId" doc:"The goal or task."`
	Title     string     `json:"title"`
	Occasions []Occasion `json:"occasions"`
	// Through is the seq of the change of status that it looks back from.
	Through int64 `json:"through"`

	Expected []string      `json:"expected"`
	Actual   string        `json:"actual"`
	Output   string        `json:"output,omitempty" doc:"The last failure's own words."`
	Timeline []Moment      `json:"timeline"`
	Omitted  int           `json:"omitted,omitempty" doc:"Moments left out of the middle of a long timeline."`
	Attempts []AttemptCost `json:"attempts"`
	Spending Spending      `json:"spending"`
	Recovery []Recovery    `json:"recovery"`
	Gaps     []string      `json:"gaps" doc:"Evidence that was missing, or that misled."`

	Inquest     Inquest  `json:"review"`
	Causes      []Factor `json:"causes" doc:"A model's judgement."`
	Missed      []string `json:"missed" doc:"Evidence that the reviewer thinks was missed."`
	ProposalIDs []string `json:"proposalIds"`

	CreatedAt time.Time `json:"createdAt"`
}

// Moment is one line of a postmortem's timeline.
type Moment struct {
	Seq  int64     `json:"seq"`
	At   time.Time `json:"at"`
	Type EventType `json:"type"`
	Text string    `json:"text"`
}

// AttemptCost is where an agent's attempt ran, and what came of it.
type AttemptCost struct {
	AttemptID string   `json:"attemptId"`
	Agent     string   `json:"agent"`
	Backend   string   `json:"backend"`
	Model     string   `json:"model,omitempty"`
	Target    string   `json:"target"`
	Policy    string   `json:"policy"`
	Outcome   string   `json:"outcome"`
	Spent     Money    `json:"spentUsd"`
	Took      Duration `json:"took"`
}

func (a AttemptCost) String() string {
	return fmt.Sprintf("%s, by %s on %s: %s, for %s in %s", a.Agent, strings.TrimSpace(a.Backend+" "+a.Model), a.Target, a.Outcome, a.Spent, a.Took)
}

// Spending holds a run's use against its limits.
type Spending struct {
	Spent     Money    `json:"spentUsd"`
	Cap       Money    `json:"capUsd"`
	Forecast  Money    `json:"forecastUsd,omitempty"`
	Took      Duration `json:"took"`
	TimeLimit Duration `json:"timeLimit"`
}

// Recovery is a decision to try again, with whether the run got further afterwards.
type Recovery struct {
	Action Action `json:"action"`
	Reason string `json:"reason"`
	Helped bool   `json:"helped"`
}

// InquestStatus is where a postmortem's review stands.
type InquestStatus string

// The statuses.
const (
	InquestNone    InquestStatus = "none"
	InquestDue     InquestStatus = "due"
	InquestRunning InquestStatus = "running"
	InquestDone    InquestStatus = "done"
	InquestFailed  InquestStatus = "failed"
)

// Inquest is the review of a postmortem, which is a run of its own.
type Inquest struct {
	Status InquestStatus `json:"status" enum:"none,due,running,done,failed"`
	Asked  bool          `json:"asked,omitempty" doc:"The operator asked for it."`
	Note   string        `json:"note,omitempty" doc:"Why there is none, or why it failed."`
	RunID  string        `json:"runId,omitempty"`
	Spent  Money         `json:"spentUsd"`
}

// Underway reports whether the review is yet to end.
func (i Inquest) Underway() bool { return i.Status == InquestDue || i.Status == InquestRunning }

// Examiner is the agent that reviews postmortems.
const Examiner = "postmortem"

// FactorKinds are the sorts of cause.
var FactorKinds = []string{"knowledge", "evidence", "agent", "routing", "policy", "system"}

// Factor is one cause.
type Factor struct {
	Kind string `json:"kind" jsonschema:"knowledge, evidence, agent, routing, policy or system"`
	Text string `json:"text"`
}

// Findings are an examiner's answer.
type Findings struct {
	Causes   []Factor         `json:"causes"`
	Missed   []string         `json:"missed,omitempty" jsonschema:"evidence that was missing, or that misled"`
	Facts    []FoundFact      `json:"facts,omitempty" jsonschema:"what later agents in this repository should be told"`
	Criteria []FoundCriterion `json:"criteria,omitempty" jsonschema:"what every later goal in this repository should have to meet"`
	Changes  []FoundChange    `json:"changes,omitempty" jsonschema:"other changes to agentos.yml"`
}

// FoundFact proposes an entry of memory.
type FoundFact struct {
	Text    string `json:"text" jsonschema:"one or two sentences that make sense without this run"`
	Subject string `json:"subject,omitempty" jsonschema:"what it is about, in a few words"`
	Reason  string `json:"reason,omitempty"`
}

// FoundCriterion proposes a standing criterion.
type FoundCriterion struct {
	Name string `json:"name" jsonschema:"such as no-debug-output"`
	Assertion
	Reason string `json:"reason,omitempty"`
}

// FoundChange proposes an Amendment.
type FoundChange struct {
	Path   []string `json:"path" jsonschema:"the keys down to it, such as agents, builder, prompt"`
	Value  string   `json:"value,omitempty" jsonschema:"JSON, or plain text. Without one the key is removed"`
	Append bool     `json:"append,omitempty" jsonschema:"add the value to a list, or as a paragraph to a text"`
	Reason string   `json:"reason"`
}
