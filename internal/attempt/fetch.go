package attempt

import (
	"context"

	"agentos/internal/domain"
	"agentos/internal/repo"
)

// Fetches executes the attempts that look whether the branch that a goal started from has moved.
type Fetches struct {
	Mirrors *repo.Mirrors
	Permits Permits
}

// Run implements Executor. The result is still sound on its old base, so whatever goes wrong is only a warning.
func (f Fetches) Run(ctx context.Context, job Job) domain.Outcome {
	c, outcome := job.State.Run.Workspace.Checkouts[0], domain.Outcome{End: domain.End{Reason: domain.EndFinished}}
	tip, err := f.tip(ctx, job, c)
	switch {
	case ctx.Err() != nil:
		outcome.End = EndOf(ctx, job, err)
	case err != nil:
		job.Log.Warn("%s could not be read, so the base stays as it is: %v", c.Follows, err)
	case tip == c.Base:
	case !f.Mirrors.Get(c.Repo.ID).Descends(ctx, tip, c.Base):
		job.Log.Warn("%s has been rewritten, so the base stays as it is", c.Follows)
	default:
		outcome.Commits = domain.Commits{c.Repo.Name: tip}
	}
	return outcome
}

func (f Fetches) tip(ctx context.Context, job Job, c domain.Checkout) (string, error) {
	granted, err := f.Permits.Issuer.Issue(ctx, job.State, job.Attempt)
	if err != nil {
		return "", err
	}
	origin := repo.Origin{Source: c.Repo.Source, Ref: c.Follows}
	if config := granted.Issued.Repos[c.Repo.Name]; c.Repo.Declared && config.Credential != "" && config.URL == c.Repo.Source {
		if origin.Token, err = f.Permits.Vault.Value(ctx, job.State.Run.Project, config.Credential); err != nil {
			return "", err
		}
	}
	latest, err := f.Mirrors.Import(ctx, origin)
	return latest.Base, err
}

// Recover implements Executor.
func (Fetches) Recover(_ context.Context, job Job) domain.Outcome {
	return domain.Outcome{End: *job.Attempt.End}
}
