package domain

import "time"

// Verdict is the state of a criterion, or of a whole evaluation.
type Verdict string

// The verdicts.
const (
	Pending      Verdict = "pending"
	Passed       Verdict = "passed"
	Failed       Verdict = "failed"
	Inconclusive Verdict = "inconclusive"
	Waived       Verdict = "waived"
)

// EvaluatorType names a way to judge a criterion.
type EvaluatorType string

// The evaluators.
const (
	// EvaluatorCommand passes when a shell line exits with 0, having run at least
	// one test if it is a test runner.
	EvaluatorCommand EvaluatorType = "command"
	// EvaluatorHuman passes when the operator accepts the result.
	EvaluatorHuman EvaluatorType = "human"
)

// Evaluator says how a criterion is judged.
type Evaluator struct {
	Type    EvaluatorType `json:"type"`
	Command string        `json:"command,omitempty"`
}

// Criterion is one executable assertion of a definition of done.
type Criterion struct {
	ID               string         `json:"id"`
	Statement        string         `json:"statement"`
	Evaluator        Evaluator      `json:"evaluator"`
	Inputs           []ArtifactKind `json:"inputs,omitempty"`
	PassCondition    string         `json:"passCondition,omitempty"`
	RequiredEvidence []EvidenceKind `json:"requiredEvidence,omitempty"`
	Weight           float64        `json:"weight,omitempty"`

	Status      Verdict  `json:"status"`
	Summary     string   `json:"summary,omitempty"`
	EvidenceIDs []string `json:"evidenceIds,omitempty"`
	// Approval is set when Status rests on the operator's word: an acceptance or a waiver.
	Approval *Approval `json:"approval,omitempty"`
}

// Met reports whether the criterion no longer stands in the way of completion.
func (c Criterion) Met() bool { return c.Status == Passed || c.Status == Waived }

// Approval records the operator's judgement of one result. It lapses when the result changes.
type Approval struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	Digest string    `json:"digest"`
	At     time.Time `json:"at"`
}
