package attempt

import (
	"context"
	"errors"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/target"
)

// OnTargets makes an executor fit for targets whose link can break. The attempt is then interrupted, which is nobody's failure.
type OnTargets struct {
	Executor
	Targets target.Registry
}

// Run implements Executor.
func (o OnTargets) Run(ctx context.Context, job Job) domain.Outcome {
	place, err := o.Targets.Get(job.Target())
	distant, isDistant := place.Target.(target.Distant)
	if err == nil && !isDistant {
		return o.Executor.Run(ctx, job)
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	interrupt := func(cause error) {
		end(errors.Join(&Ending{Reason: domain.EndInterrupted, Cause: cause.Error()}, ErrInterrupted))
	}
	if isDistant {
		if leave, linked := distant.Attend(interrupt); linked {
			defer leave()
			return o.Executor.Run(ctx, job)
		}
	}
	// It went between the choice of the route and now.
	return domain.Outcome{End: domain.End{Reason: domain.EndInterrupted, Cause: "its target went away before it began"}}
}

// rescue is collect, as often as a link breaks under it. It waits for a worker that is away, and falls back on a checkpoint
// if that stays away. It fails with target.Elsewhere if another node, or this one after a restart, must do it.
func (a *Agents) rescue(ctx context.Context, job Job, outcome *domain.Outcome) error {
	for waited := false; ; waited = true {
		place, unknown := a.Workspaces.Targets.Get(job.Target())
		distant, isDistant := place.Target.(target.Distant)
		if !isDistant {
			return a.collect(ctx, job, outcome, unknown == nil)
		}
		linkCtx, cancel := context.WithCancel(ctx)
		leave, linked := distant.Attend(func(cause error) {
			if errors.Is(cause, target.ErrUnlinked) {
				cancel()
			}
		})
		if linked {
			collected := *outcome
			err := a.collect(linkCtx, job, &collected, true)
			if leave(); linkCtx.Err() == nil {
				cancel()
				*outcome = collected
				return err
			}
		}
		if cancel(); !waited {
			job.Log.Phase("its work is kept on the worker %s, and is saved when that is linked again", place.Name)
		}
		switch err := distant.Await(ctx); {
		case errors.Is(err, target.ErrGone):
			job.Log.Warn("the worker %s has stayed away, and is fenced off from this attempt", place.Name)
			return a.collect(ctx, job, outcome, false)
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		}
	}
}

// handOver passes the attempt's lease on. That fences this node off, so the outcome that it returns is not stored.
func handOver(job Job, to target.Elsewhere) {
	// If this fails, the lease has passed on already or the database is gone.
	_ = job.Turn(func(t *decide.Turn) error { return t.HandOver(job.Attempt.ID, job.Attempt.Fence, to.Node) })
}
