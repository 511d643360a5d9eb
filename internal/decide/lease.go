package decide

import (
	"errors"
	"fmt"
	"time"

	"agentos/internal/domain"
)

// ErrFenced refuses a write from a node that no longer holds the attempt's lease.
var ErrFenced = errors.New("the attempt's lease has passed on")

// Start leases a queued attempt to a node.
func (t *Turn) Start(a *domain.Attempt, node string) {
	a.Status, a.Node, a.StartedAt = domain.Running, node, t.Now
	a.Fence++
	t.note(domain.EventAttemptStarted, a.ID, *a, "%s started", describe(a))
}

// Reclaim takes a running attempt from a node that is gone, so that its work can
// be recovered. lastSeen is that node's last sign of life: the outage after it
// does not count against the time limit.
func (t *Turn) Reclaim(a *domain.Attempt, node string, lastSeen time.Time) {
	a.Node, a.Halted = node, true
	a.Fence++
	if a.EndedAt.IsZero() {
		a.EndedAt = lastSeen
	}
	if a.End == nil {
		a.End = &domain.End{Reason: domain.EndInterrupted, Cause: "the server stopped"}
	}
	t.note(domain.EventPhase, a.ID, nil, "recovering %s", describe(a))
}

// Ending records how an attempt ended, before its work is saved. It revokes the attempt's authority.
func (t *Turn) Ending(attemptID string, fence int64, end domain.End, summary string) error {
	a, err := t.leased(attemptID, fence)
	if err == nil {
		a.End, a.Summary, a.Halted = &end, summary, true
	}
	return err
}

// End stores an attempt's outcome and releases its lease.
func (t *Turn) End(attemptID string, fence int64, outcome domain.Outcome) error {
	a, err := t.leased(attemptID, fence)
	if err != nil {
		return err
	}
	a.Status, a.End, a.Halted = domain.Ended, &outcome.End, false
	a.Summary, a.Commit, a.Checkpoint = outcome.Summary, outcome.Commit, outcome.Checkpoint
	if a.EndedAt.IsZero() {
		a.EndedAt = t.Now
	}
	t.Artifacts = append(t.Artifacts, outcome.Artifacts...)
	t.Evidence = append(t.Evidence, outcome.Evidence...)

	run := &t.State.Run
	if outcome.Commit != "" && outcome.Commit != run.Commit {
		run.Commit = outcome.Commit
		t.grade(nil)
	}
	if outcome.Branch != "" {
		run.Branch, run.Delivered = outcome.Branch, a.From
	}
	text := fmt.Sprintf("%s ended: %s", describe(a), outcome.End.Reason)
	if outcome.End.Cause != "" {
		text += ", " + outcome.End.Cause
	}
	t.note(domain.EventAttemptEnded, a.ID, *a, "%s", text)
	if outcome.Evaluation != nil {
		t.record(a, *outcome.Evaluation)
	}
	return nil
}

// record binds an evaluation to what its attempt was dispatched to judge.
func (t *Turn) record(a *domain.Attempt, e domain.Evaluation) {
	e.ID, e.RunID, e.AttemptID, e.Subject, e.Digest, e.CreatedAt = t.NewID("v"), a.RunID, a.ID, a.Subject, a.From, t.Now
	t.State.Evaluations = append(t.State.Evaluations, &e)
	if a.Kind == domain.KindBaseline {
		t.note(domain.EventEvaluation, a.ID, e, "on the base: %s", e.Status)
		return
	}
	t.grade(e.Results)
	t.note(domain.EventEvaluation, a.ID, e, "on the result %s: %s", domain.Short(e.Digest), e.Status)
}

// grade sets the criteria to results. Those without one are pending again.
func (t *Turn) grade(results []domain.CriterionResult) {
	for i := range t.State.Run.Criteria {
		c := &t.State.Run.Criteria[i]
		c.Status, c.Summary, c.EvidenceIDs, c.Approval = domain.Pending, "", nil, nil
		for _, result := range results {
			if result.CriterionID == c.ID {
				c.Status, c.Summary, c.EvidenceIDs = result.Status, result.Summary, result.EvidenceIDs
			}
		}
	}
}

func (t *Turn) leased(attemptID string, fence int64) (*domain.Attempt, error) {
	a := t.State.Attempt(attemptID)
	if a == nil || a.Status != domain.Running || a.Fence != fence {
		return nil, ErrFenced
	}
	return a, nil
}

func describe(a *domain.Attempt) string {
	switch a.Kind {
	case domain.KindAgent:
		return fmt.Sprintf("attempt %d", a.Number)
	case domain.KindBaseline:
		return "the check of the base"
	case domain.KindCheck:
		return "the check of the result"
	default:
		return "the delivery"
	}
}
