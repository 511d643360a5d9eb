package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
)

// Waive lets the run complete without a criterion, for its latest result or for any, until the waiver expires.
// The other criteria are then checked again.
func (t *Turn) Waive(criterionID, reason string, scope domain.WaiverScope, lasts time.Duration, by string) error {
	run := &t.State.Run
	if run.EndsForGood() {
		return t.refuse("changed")
	}
	at := slices.IndexFunc(run.Criteria, func(c domain.Criterion) bool { return c.ID == criterionID })
	switch {
	case at < 0:
		return domain.Problemf(domain.CodeNotFound, "there is no criterion %q", criterionID).Then("See its criteria, c1 and so on, with: %s", t.State.Command("show"))
	case strings.TrimSpace(reason) == "" || len(reason) > maxAnswer || lasts <= 0:
		return domain.Problemf(domain.CodeInvalid, "a waiver needs a reason of up to 16 KiB, and a time to last").Then("Say why the goal is done without it.")
	case scope == domain.ThisResult && run.Digest() == run.Workspace.BaseDigest():
		return domain.Problemf(domain.CodeConflict, "there is no result yet to waive it for").Then("Wait for one, or waive it with --scope goal.")
	}
	c := &run.Criteria[at]
	c.Waiver = &domain.Waiver{
		Approval: domain.Approval{By: by, Reason: strings.TrimSpace(reason), Digest: run.Digest(), At: t.Now}, Scope: scope, ExpiresAt: t.Now.Add(lasts),
	}
	t.note(domain.EventOperator, "", *c.Waiver, "%s waived %s for this %s, until %s: %s", by, c.Label(), scope, c.Waiver.ExpiresAt.Format(time.RFC3339), c.Waiver.Reason)
	t.withdraw(func(item *domain.InboxItem) bool { return item.Kind == domain.AboutResult })
	return nil
}

// markWaived labels the criteria that a check left out, each with its waiver as evidence.
func (t *Turn) markWaived(waived []string) {
	run := &t.State.Run
	for i := range run.Criteria {
		c := &run.Criteria[i]
		if !slices.Contains(waived, c.ID) {
			continue
		}
		c.Status, c.Summary = domain.Waived, fmt.Sprintf("waived by %s: %s", c.Waiver.By, c.Waiver.Reason)
		c.EvidenceIDs = []string{t.vouch(c.ID, c.Waiver.By, c.Summary, "a waiver for this "+string(c.Waiver.Scope), c.Waiver.At)}
	}
}

// vouch records the operator's word on the run's latest work, and returns the evidence's id.
func (t *Turn) vouch(criterionID, by, claim, method string, since time.Time) string {
	evidence := domain.Evidence{
		ID: t.NewID("e"), RunID: t.State.Run.ID, CriterionID: criterionID, Kind: domain.EvidenceApproval, Digest: t.State.Run.Digest(),
		Claim: claim, ObservedAt: t.Now, Producer: by, Reproducibility: domain.Subjective,
		Provenance: domain.Provenance{Method: method, StartedAt: since, EndedAt: t.Now},
	}
	t.Evidence = append(t.Evidence, evidence)
	return evidence.ID
}
