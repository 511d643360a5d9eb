package domain

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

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
	EvaluatorCommand  EvaluatorType = "command"  // a shell line exits with 0, having run a test if it is a test runner
	EvaluatorSARIF    EvaluatorType = "sarif"    // a static analyser's findings
	EvaluatorSchema   EvaluatorType = "schema"   // a JSON document fits a JSON Schema
	EvaluatorMetric   EvaluatorType = "metric"   // a JSON value meets a condition
	EvaluatorPolicy   EvaluatorType = "policy"   // the diff meets a condition
	EvaluatorArtifact EvaluatorType = "artifact" // a file exists
	EvaluatorHTTP     EvaluatorType = "http"     // an address answers well
	EvaluatorRubric   EvaluatorType = "rubric"   // an independent reviewer says so
	EvaluatorCI       EvaluatorType = "ci"       // the repository's CI is green on the pull request
	EvaluatorHuman    EvaluatorType = "human"    // the operator accepts the result
)

// Evaluator says how a criterion is judged. Which fields it takes depends on its type.
type Evaluator struct {
	Type       EvaluatorType `json:"type,omitempty" doc:"command, sarif, schema, metric, policy, artifact, http, ci, rubric or human. Default: rubric if there is one, else command."`
	Command    string        `json:"command,omitempty" short:"true" aka:"check run" doc:"The shell line to run: the check, what prints or writes the document, or what starts the app."`
	File       string        `json:"file,omitempty" aka:"path" doc:"The document's path in the checkout, in place of the command's output."`
	Artifact   string        `json:"artifact,omitempty" doc:"The name of the attachment that is the document."`
	Schema     string        `json:"schema,omitempty" doc:"A JSON Schema, or its path in the base."`
	URL        string        `json:"url,omitempty"`
	Screenshot bool          `json:"screenshot,omitempty" doc:"Keep a picture of the page as evidence."`
	Rubric     string        `json:"rubric,omitempty" doc:"What the reviewer is to look for."`
}

// Observes reports whether the control plane judges by itself, with no model and no person.
func (e Evaluator) Observes() bool {
	return e.Type != EvaluatorRubric && e.Type != EvaluatorHuman && e.Type != EvaluatorCI
}

// Assertion is a criterion as an operator or a planner states it.
type Assertion struct {
	Statement string `json:"statement,omitempty" aka:"name description" doc:"What holds when it passes, in words."`
	Evaluator
	Pass   string  `json:"pass,omitempty" aka:"passCondition condition" doc:"A CEL expression that must be true."`
	Weight float64 `json:"weight,omitempty" doc:"What it counts for when rivals are compared. Every criterion must be met all the same. Default: 1."`
}

// Criterion is one executable assertion of a definition of done.
type Criterion struct {
	ID               string         `json:"id"`
	Statement        string         `json:"statement"`
	Evaluator        Evaluator      `json:"evaluator"`
	Inputs           []ArtifactKind `json:"inputs,omitempty"`
	PassCondition    string         `json:"passCondition,omitempty"` // in CEL
	RequiredEvidence []EvidenceKind `json:"requiredEvidence,omitempty"`
	Weight           float64        `json:"weight,omitempty"`

	Status      Verdict  `json:"status"`
	Summary     string   `json:"summary,omitempty"`
	EvidenceIDs []string `json:"evidenceIds,omitempty"`
	// JudgedBy names the agent on whose review Status rests: a model's judgement, and no observation.
	JudgedBy string `json:"judgedBy,omitempty"`
	// Approval is set when Status rests on the operator's acceptance of this result.
	Approval *Approval `json:"approval,omitempty"`
	// Waiver is the latest one, whether or not it still holds.
	Waiver *Waiver `json:"waiver,omitempty"`
}

// Met reports whether the criterion no longer stands in the way of completion.
func (c Criterion) Met() bool { return c.Status == Passed || c.Status == Waived }

// Label names the criterion in a sentence.
func (c Criterion) Label() string {
	if c.Evaluator.Type == EvaluatorCommand {
		return "`" + c.Evaluator.Command + "`"
	}
	return `"` + Headline(c.Statement, 100) + `"`
}

// Terms says all that decides the criterion and that its statement leaves out, a line for each.
func (c Criterion) Terms() []string {
	var terms []string
	e := c.Evaluator
	for _, part := range [][2]string{
		{"runs", e.Command}, {"reads the file", e.File}, {"reads what is attached, with task_attach, as", e.Artifact}, {"gets", e.URL},
		{"requires, in CEL", c.PassCondition}, {"requires the JSON Schema", Clip(e.Schema, 8<<10)}, {"is judged by a reviewer on", e.Rubric},
	} {
		// A label is one short line.
		if part[1] != "" && (part[1] != Headline(part[1], 50) || !strings.Contains(Headline(c.Statement, 100), "`"+part[1]+"`")) {
			terms = append(terms, fmt.Sprintf("It %s: %s", part[0], strings.ReplaceAll(part[1], "\n", "\n    ")))
		}
	}
	return terms
}

// Approval records the operator's judgement of one result. It lapses when the result changes.
type Approval struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	Digest string    `json:"digest"`
	At     time.Time `json:"at"`
}

// WaiverScope says which results a waiver covers.
type WaiverScope string

// The scopes.
const (
	ThisResult WaiverScope = "result"
	WholeGoal  WaiverScope = "goal"
)

// Waiver lets a goal complete without a criterion.
type Waiver struct {
	Approval
	Scope     WaiverScope `json:"scope"`
	ExpiresAt time.Time   `json:"expiresAt"`
}

// Waived lists the criteria whose waivers hold for the run's latest work.
func (r *Run) Waived(now time.Time) []string {
	var ids []string
	for _, c := range r.Criteria {
		if w := c.Waiver; w != nil && now.Before(w.ExpiresAt) && (w.Scope == WholeGoal || w.Digest == r.Digest()) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// Unwaived returns the criteria that are not among waived.
func (m *Mandate) Unwaived(waived []string) []Criterion {
	return slices.DeleteFunc(slices.Clone(m.Criteria), func(c Criterion) bool { return slices.Contains(waived, c.ID) })
}

// Numbered returns criteria with their ids, and none yet judged.
func Numbered(criteria []Criterion) []Criterion {
	numbered := append([]Criterion{}, criteria...)
	for i := range numbered {
		numbered[i].ID, numbered[i].Status = fmt.Sprintf("c%d", i+1), Pending
	}
	return numbered
}

// WithRequired adds to a definition of done the project's standing criteria that it lacks. An empty one is yet to be drafted, and stays so.
func WithRequired(criteria, required []Criterion) []Criterion {
	all := append([]Criterion{}, criteria...)
	for _, standing := range required {
		stated := slices.ContainsFunc(all, func(c Criterion) bool {
			return c.Evaluator == standing.Evaluator && c.PassCondition == standing.PassCondition
		})
		if !stated && len(criteria) > 0 {
			all = append(all, standing)
		}
	}
	return all
}
