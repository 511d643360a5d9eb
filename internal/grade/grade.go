// Package grade turns stated assertions into criteria, and judges documents, diffs
// and HTTP answers against them. It runs nothing: package evaluate gathers what it reads.
package grade

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/protect"
)

// Finding is how one observation stands against its criterion.
type Finding struct {
	Met     bool
	Summary string // completes "passed: " or "failed: "
	Detail  string // for the agent that must mend it
}

func unmet(format string, args ...any) Finding { return Finding{Summary: fmt.Sprintf(format, args...)} }

// kind is what an evaluator type takes and gives.
type kind struct {
	needs, may  string // keys; "a|b" is either
	defaultPass string
	evidence    domain.EvidenceKind
	statement   func(domain.Assertion) string
}

var kinds = map[domain.EvaluatorType]kind{
	domain.EvaluatorCommand: {needs: "command", evidence: domain.EvidenceTestResult,
		statement: func(a domain.Assertion) string { return "`" + a.Command + "` passes" }},
	domain.EvaluatorSARIF: {needs: "command", may: "file pass", evidence: domain.EvidenceInspection,
		defaultPass: `findings.all(f, f.suppressed || f.level != "error" && f.level != "warning")`,
		statement:   func(a domain.Assertion) string { return "The findings of `" + a.Command + "` are acceptable" }},
	domain.EvaluatorSchema: {needs: "schema command|file|artifact", evidence: domain.EvidenceInspection,
		statement: func(a domain.Assertion) string { return document(a) + " fits its schema" }},
	domain.EvaluatorMetric: {needs: "pass command|file|artifact", evidence: domain.EvidenceMetric,
		statement: func(a domain.Assertion) string { return document(a) + " has " + a.Pass }},
	domain.EvaluatorPolicy: {needs: "pass", evidence: domain.EvidencePolicy,
		statement: func(a domain.Assertion) string { return "The change has " + a.Pass }},
	domain.EvaluatorArtifact: {needs: "file|artifact", may: "command pass", evidence: domain.EvidenceInspection, defaultPass: "size > 0",
		statement: func(a domain.Assertion) string { return document(a) + " exists" }},
	domain.EvaluatorHTTP: {needs: "url", may: "command screenshot pass", evidence: domain.EvidenceInspection,
		defaultPass: "status >= 200 && status < 300",
		statement:   func(a domain.Assertion) string { return a.URL + " is healthy" }},
	domain.EvaluatorRubric: {needs: "rubric", evidence: domain.EvidenceReview,
		statement: func(a domain.Assertion) string { return domain.Headline(a.Rubric, 200) }},
	domain.EvaluatorCI: {evidence: domain.EvidenceInspection,
		statement: func(domain.Assertion) string { return "CI is green on the pull request" }},
	domain.EvaluatorHuman: {evidence: domain.EvidenceApproval,
		statement: func(domain.Assertion) string { return "The operator accepts the result" }},
}

// EvidenceKind is the kind of evidence that an evaluator gives.
func EvidenceKind(e domain.Evaluator) domain.EvidenceKind { return kinds[e.Type].evidence }

func document(a domain.Assertion) string {
	switch {
	case a.Artifact != "":
		return "The attachment " + a.Artifact
	case a.File != "":
		return a.File
	default:
		return "The output of `" + a.Command + "`"
	}
}

// maxText bounds each field of an assertion. It is below what Linux allows one argument of a program.
const maxText = 64 << 10

// MaxCriteria bounds a definition of done.
const MaxCriteria = 50

// Criteria is Criterion for each assertion.
func Criteria(assertions []domain.Assertion) ([]domain.Criterion, error) {
	if len(assertions) > MaxCriteria {
		return nil, invalid("a goal may have %d checks and criteria, not %d", MaxCriteria, len(assertions)).Then("Gather some in a script.")
	}
	var criteria []domain.Criterion
	for i, assertion := range assertions {
		c, err := Criterion(assertion)
		if problem, public := errors.AsType[*domain.Problem](err); public {
			problem.Message = fmt.Sprintf("criterion %d: %s", i+1, problem.Message)
		}
		if err != nil {
			return nil, err
		}
		criteria = append(criteria, c)
	}
	return criteria, nil
}

// Criterion checks an assertion, and gives it its defaults. A schema that is a path stays one; see WithSchema.
func Criterion(a domain.Assertion) (domain.Criterion, error) {
	if a.Type == "" && a.Rubric != "" {
		a.Type = domain.EvaluatorRubric
	}
	a.Type = cmp.Or(a.Type, domain.EvaluatorCommand)
	k, known := kinds[a.Type]
	if !known {
		return domain.Criterion{}, invalid("there is no evaluator %q", domain.Headline(string(a.Type), 40)).
			Then("Use command, sarif, schema, metric, policy, artifact, http, ci, rubric or human.")
	}
	c := domain.Criterion{
		Statement: cmp.Or(strings.TrimSpace(a.Statement), k.statement(a)), Evaluator: a.Evaluator, PassCondition: cmp.Or(a.Pass, k.defaultPass), Weight: a.Weight,
		Inputs: []domain.ArtifactKind{domain.ArtifactCommit}, RequiredEvidence: []domain.EvidenceKind{k.evidence}, Status: domain.Pending,
	}
	if a.Artifact != "" {
		c.Inputs = []domain.ArtifactKind{domain.ArtifactFile}
	}
	if err := cmp.Or(k.checkKeys(a), checkValues(a)); err != nil || c.PassCondition == "" {
		return c, err
	}
	_, err := compile(c)
	return c, err
}

func (k kind) checkKeys(a domain.Assertion) error {
	given := map[string]string{
		"command": a.Command, "file": a.File, "artifact": a.Artifact, "schema": a.Schema, "url": a.URL, "rubric": a.Rubric, "pass": a.Pass,
		"statement": a.Statement,
	}
	if a.Screenshot {
		given["screenshot"] = "true"
	}
	for needed := range strings.FieldsSeq(k.needs) {
		if !slices.ContainsFunc(strings.Split(needed, "|"), func(key string) bool { return strings.TrimSpace(given[key]) != "" }) {
			return invalid("a %s criterion needs its %s", a.Type, strings.ReplaceAll(needed, "|", " or ")).Then("Give it one, or give the criterion another type.")
		}
	}
	taken := strings.Fields(strings.ReplaceAll(k.needs, "|", " ") + " " + k.may + " statement")
	for key, value := range given {
		if value != "" && !slices.Contains(taken, key) {
			return invalid("a %s criterion takes no %s", a.Type, key).Then("Its keys are: type, %s.", strings.Join(taken, ", "))
		}
		if len(value) > maxText || strings.ContainsRune(value, 0) {
			return invalid("a criterion's %s is over the limit of 64 KiB, or holds a NUL byte", key).Then("Put it in a file in the repository.")
		}
	}
	return nil
}

func checkValues(a domain.Assertion) error {
	_, validURL := domain.WebAddress(a.URL)
	switch {
	case a.Artifact != "" && (a.File != "" || a.Command != ""):
		return invalid("a criterion reads an attachment, or else a file or a command's output").Then("Leave artifact out, or the others.")
	case strings.ContainsAny(a.Artifact, `/\`):
		return invalid("%q is not an attachment's name", a.Artifact).Then("Give one with no folder, or give a path in the checkout as file.")
	case a.File != "" && (path.IsAbs(a.File) || strings.HasPrefix(path.Clean(a.File)+"/", "../")):
		return invalid("%q is not a path in the checkout", a.File).Then("Give one such as out/report.json.")
	case a.URL != "" && !validURL:
		return invalid("a criterion's url must be an http or https address without a password").Then("Give one such as http://localhost:3000/health.")
	case !(a.Weight >= 0 && a.Weight <= 1000):
		return invalid("a criterion's weight must be above zero and at most 1000").Then("Give one such as 2, or leave it out.")
	case IsInline(a.Schema):
		if _, err := compileSchema(a.Schema); err != nil {
			return err
		}
	}
	_, err := protect.Programs(a.Command)
	return err
}

func invalid(format string, args ...any) *domain.Problem {
	return domain.Problemf(domain.CodeInvalid, format, args...)
}
