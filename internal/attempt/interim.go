package attempt

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
)

// progress is how far an agent had got at a checkpoint.
type progress struct {
	commits domain.Commits
	lines   int // of its transcript
}

// checkpointPeriodically takes checkpoints until ctx ends. One that fails costs the agent nothing.
func (w *working) checkpointPeriodically(ctx context.Context) {
	last, failing := progress{commits: w.job.Attempt.From}, false
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(w.Settings().Checkpoint):
		}
		now, err := w.checkpoint(ctx, last)
		if err == nil {
			last = now
		} else if !failing && ctx.Err() == nil && !errors.Is(err, decide.ErrFenced) {
			w.job.Log.Warn("a checkpoint could not be taken, and is tried again later: %v", err)
		}
		failing = err != nil
	}
}

// checkpoint records the agent's progress, unless there is none since last.
func (w *working) checkpoint(ctx context.Context, last progress) (now progress, err error) {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	job := w.job
	// The transcript is measured first, so that it tells of no edit that the commits lack.
	conversation := w.conversation(job)
	if conversation != "" {
		if now.lines, err = w.sandbox.Lines(ctx, conversation); err != nil {
			return now, err
		}
	}
	now.commits = maps.Clone(last.commits)
	for _, c := range writable(job) {
		if now.commits[c.Repo.Name], err = w.Workspaces.Snapshot(ctx, w.sandbox, c, commitMessage(job), last.commits[c.Repo.Name]); err != nil {
			return now, err
		}
	}
	if now.lines == last.lines && maps.Equal(now.commits, last.commits) {
		return now, nil
	}
	taken, err := w.describe(ctx, job, now.commits)
	if err == nil && now.lines > 0 {
		taken.Sealed, err = w.Checkpoints.seal(job, taken, func(to io.Writer) error {
			return w.sandbox.ReadLines(ctx, conversation, now.lines, maxConversation, to)
		})
		if err != nil && !maps.Equal(now.commits, last.commits) && ctx.Err() == nil {
			job.Log.Warn("a checkpoint has the commits alone, as the conversation could not be saved: %v", err)
			err = nil
		}
	}
	if err != nil {
		return now, err
	}
	var dropped []domain.Checkpoint
	if err := job.Turn(func(t *decide.Turn) (err error) {
		dropped, err = t.Checkpoint(job.Attempt.ID, job.Attempt.Fence, taken)
		return err
	}); err != nil {
		return now, err
	}
	w.Checkpoints.forget(job, dropped, "")
	return now, nil
}

// interim returns the checkpoints that the attempt has on record, oldest first.
func (a *Agents) interim(ctx context.Context, job Job) ([]domain.Checkpoint, error) {
	state, err := a.Store.RunState(ctx, job.Attempt.RunID)
	if err != nil {
		return nil, err
	}
	return state.Attempt(job.Attempt.ID).Interim, nil
}

// fallBack gives an attempt whose volume is gone the work of its newest checkpoint that the mirrors still hold.
func (a *Agents) fallBack(ctx context.Context, job Job, outcome *domain.Outcome) error {
	outcome.Aside = leftAside(job)
	if outcome.End.Reason == domain.EndFinished && len(writable(job)) > 0 {
		// What it called done is not what is left.
		outcome.End = domain.End{Reason: domain.EndInterrupted, Cause: "its workspace was lost before the work was saved"}
	}
	taken, err := a.interim(ctx, job)
	for _, c := range slices.Backward(taken) {
		if a.requireCommits(ctx, job, c.Commits) != nil {
			job.Log.Warn("the commits of a checkpoint are not in this server's mirror, so it is passed over")
			continue
		}
		job.Log.Warn("the workspace is gone, so the work goes on from its last checkpoint")
		job.Log.Note(domain.EventCheckpoint, "the work is recovered from a checkpoint", c)
		for _, checkout := range writable(job) {
			if commit := c.Commits[checkout.Repo.Name]; commit != job.Attempt.From[checkout.Repo.Name] {
				a.keepCommit(ctx, job, checkout, commit, outcome)
			}
		}
		if c.Sealed != nil {
			outcome.Checkpoint, outcome.Artifacts = c.Sealed.ID, append(outcome.Artifacts, *c.Sealed)
		}
		break
	}
	return err
}
