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

// Repeatable returns the criteria that Rerun runs. A deployment's answer is not among them, as it was true only then.
func Repeatable(criteria []domain.Criterion) []domain.Criterion {
	return slices.DeleteFunc(slices.Clone(criteria), func(c domain.Criterion) bool {
		return !c.Evaluator.Observes() || c.Evaluator.URL != "" && c.Evaluator.Command == ""
	})
}

// Rerun runs a run's checks once on its result, in one fresh sandbox. The run is from
// elsewhere, so c needs no Store: attached has its attachments, and logs go to c.Blobs.
func (c *Checks) Rerun(ctx context.Context, run domain.Run, attached attempt.Artifacts, access workspace.Access, log *timeline.Log) ([]Repeated, error) {
	dispatch := domain.Dispatch{Kind: domain.KindCheck, From: run.Commits, Attached: run.Attachments}
	job := attempt.Job{Attempt: domain.Attempt{ID: store.NewID("a"), RunID: run.ID, Dispatch: dispatch, StartedAt: log.Now()}, State: &domain.RunState{Run: run}, Log: log}
	x := c.examination(job, &attempt.Permit{Access: access})
	x.criteria, x.attached = Repeatable(run.Criteria), attached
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
