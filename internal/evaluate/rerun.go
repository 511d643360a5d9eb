package evaluate

import (
	"cmp"
	"context"
	"slices"

	"agentos/internal/attempt"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/timeline"
	"agentos/internal/workspace"
)

// Repeated is what one check did when it was run again.
type Repeated struct {
	CriterionID string
	Status      domain.Verdict // Pending if setup or a service failed before it
	Summary     string
	Excerpt     string // of its output, if it failed
}

// Repeatable returns the criteria that Rerun runs.
func Repeatable(criteria []domain.Criterion) []domain.Criterion {
	return slices.DeleteFunc(slices.Clone(criteria), func(c domain.Criterion) bool { return c.Evaluator.Type != domain.EvaluatorCommand })
}

// Rerun runs a run's checks once on its commits, in one fresh sandbox. The run need
// not be in the store, and nothing is added there. The checks' logs go to c.Blobs.
func (c *Checks) Rerun(ctx context.Context, run domain.Run, access workspace.Access, log *timeline.Log) ([]Repeated, error) {
	job := attempt.Job{
		Attempt: domain.Attempt{ID: store.NewID("a"), RunID: run.ID, Dispatch: domain.Dispatch{Kind: domain.KindCheck, From: run.Commits}, StartedAt: log.Now()},
		State:   &domain.RunState{Run: run}, Log: log,
	}
	main := run.Workspace.Checkouts[0]
	x := &examination{
		Checks: c, job: job, run: &job.State.Run, permit: &attempt.Permit{Access: access}, criteria: Repeatable(run.Criteria),
		repo: main.Repo.Name, baseCommit: main.Base, commit: run.Commits[main.Repo.Name], mirror: c.Workspaces.Mirrors.Get(main.Repo.ID),
	}
	p, err := x.pass(ctx, x.commit, onResult)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	all := make([]Repeated, len(x.criteria))
	for i, seen := range p.Checks {
		all[i] = Repeated{x.criteria[i].ID, series{p}.verdict(i), seen.summary(), seen.Excerpt}
		if seen.NotRun {
			all[i].Status, all[i].Summary = domain.Pending, "did not run: "+seen.Trouble
		}
	}
	return all, nil
}
