package decide

import (
	"slices"
	"strings"

	"agentos/internal/domain"
)

// maxFindings bounds each list of an examiner's answer, as the operator is to read it all.
const maxFindings = 10

// SubmitFindings takes the answer of a postmortem's reviewer, which has passed CheckFindings.
func (t *Turn) SubmitFindings(attemptID string, fence int64, found domain.Findings) error {
	task, err := t.submitting(attemptID, fence, domain.RoleExamine.Tool())
	if err == nil {
		task.Findings = &found
	}
	return err
}

// CheckFindings refuses an answer that is unsound on its face.
func CheckFindings(found domain.Findings) error {
	var f faults
	unfit := func(text string) bool { return strings.TrimSpace(text) == "" || len(text) > 2000 }
	f.when(len(found.Causes) == 0, "it needs at least one cause")
	f.when(max(len(found.Causes), len(found.Missed), len(found.Facts)+len(found.Criteria)+len(found.Changes)) > maxFindings,
		"it may have %d causes, %[1]d gaps and %[1]d proposals", maxFindings)
	f.when(slices.ContainsFunc(found.Causes, func(c domain.Factor) bool { return unfit(c.Text) || !slices.Contains(domain.FactorKinds, c.Kind) }),
		"each cause needs a text of up to 2,000 bytes, and a kind of %s", strings.Join(domain.FactorKinds, ", "))
	f.when(slices.ContainsFunc(found.Missed, unfit), "each gap is a text of up to 2,000 bytes")
	return f.refusal("postmortem")
}
