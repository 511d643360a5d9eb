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

// NoteJump records how far the clock has jumped since a running attempt started.
func (t *Turn) NoteJump(a *domain.Attempt, jump time.Duration) {
	by := domain.Duration((jump - a.ClockJump.Std()).Round(time.Second))
	a.ClockJump = domain.Duration(jump)
	t.note(domain.EventWarning, a.ID, nil, "the clock moved by %s, as it was set or the machine slept; that does not count as time at work", by)
}

// HandOver gives a lease to the node that can reach the attempt's volume, for it to recover.
func (t *Turn) HandOver(attemptID string, fence int64, node string) error {
	a, err := t.leased(attemptID, fence)
	if err == nil {
		a.Node, a.Halted = node, true
		a.Fence++
	}
	return err
}

// leased returns the attempt, unless its lease has passed on.
func (t *Turn) leased(attemptID string, fence int64) (*domain.Attempt, error) {
	a := t.State.Attempt(attemptID)
	if a == nil || a.Status != domain.Running || a.Fence != fence {
		return nil, ErrFenced
	}
	return a, nil
}

// working is leased, for an attempt that must also still have its authority.
func (t *Turn) working(attemptID string, fence int64) (*domain.Attempt, error) {
	a, err := t.leased(attemptID, fence)
	if err != nil || a.Halted {
		return nil, ErrFenced
	}
	return a, nil
}

// Grant records the profile and the manifest that an attempt runs with.
func (t *Turn) Grant(attemptID string, fence int64, profileID string, manifest domain.Manifest) error {
	a, err := t.leased(attemptID, fence)
	if err == nil {
		a.ProfileID, a.Manifest = profileID, &manifest
		t.note(domain.EventManifest, a.ID, manifest, "%s has %s, under the profile %s", describe(a), domain.Count(len(manifest.Grants), "grant"), profileID)
	}
	return err
}

// Lodge records what an attempt has made at a provider, so that whoever recovers it can stop and remove that.
func (t *Turn) Lodge(attemptID string, fence int64, remote domain.Remote) error {
	a, err := t.leased(attemptID, fence)
	if err == nil {
		a.Remote = remote
	}
	return err
}

// Keep stores what is known of an attempt's outcome so far, and revokes its
// authority. After a crash, recovery goes on from here.
func (t *Turn) Keep(attemptID string, fence int64, outcome domain.Outcome) error {
	a, err := t.leased(attemptID, fence)
	if err != nil {
		return err
	}
	a.Halted, a.End, a.Result = true, &outcome.End, outcome.Result
	if a.Saved {
		a.Interim = nil
	}
	if a.EndedAt.IsZero() {
		a.EndedAt = t.Now
	}
	t.Artifacts = append(t.Artifacts, outcome.Artifacts...)
	t.Evidence = append(t.Evidence, outcome.Evidence...)
	return nil
}

// End stores an attempt's outcome and releases its lease.
func (t *Turn) End(attemptID string, fence int64, outcome domain.Outcome) error {
	if err := t.Keep(attemptID, fence, outcome); err != nil {
		return err
	}
	a := t.State.Attempt(attemptID)
	a.Status, a.Halted = domain.Ended, false
	run := &t.State.Run
	t.takeWork(a, outcome)
	for _, change := range outcome.Delivered {
		if run.Delivered == nil {
			run.Delivered = map[string]domain.RepoChange{}
		}
		run.Delivered[change.Repo] = change
	}
	text := fmt.Sprintf("%s ended: %s", describe(a), outcome.End.Reason)
	if outcome.End.Cause != "" {
		text += ", " + outcome.End.Cause
	}
	t.note(domain.EventAttemptEnded, a.ID, *a, "%s", text)
	if outcome.Evaluation != nil {
		t.record(a, *outcome.Evaluation)
	}
	for i := 0; run.Ending == nil && !landed(t.State) && i < len(outcome.Questions); i++ {
		t.escalate(outcome.Questions[i], a)
	}
	return nil
}

func describe(a *domain.Attempt) string {
	switch a.Kind {
	case domain.KindAgent:
		if a.Role != domain.RoleBuild {
			return fmt.Sprintf("the %s's attempt %d", a.Agent, a.Number)
		}
		return fmt.Sprintf("attempt %d", a.Number)
	case domain.KindFetch:
		return "the look at the base"
	case domain.KindPush:
		return "the push"
	case domain.KindPublish:
		return "the update on GitHub"
	case domain.KindMerge:
		return "the merge"
	case domain.KindBaseline:
		return "the check of the base"
	case domain.KindCheck:
		return "the check of the result"
	default:
		return "the delivery"
	}
}
