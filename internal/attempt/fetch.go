package attempt

import (
	"cmp"
	"context"

	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/store"
)

// Fetches executes the attempts that look whether the branch that a goal started from has moved.
type Fetches struct {
	Stateless
	Mirrors *repo.Mirrors
	Permits Permits
}

// Run implements Executor. The result is still sound on its old base, so whatever goes wrong is only a warning.
func (f Fetches) Run(ctx context.Context, job Job) domain.Outcome {
	c, outcome := job.State.Run.Workspace.Checkouts[0], domain.Outcome{End: domain.End{Reason: domain.EndFinished}}
	tip := ""
	var err error
	if job.Attempt.OfPull {
		c = *job.State.Run.Workspace.Proposing()
		c.Follows = c.Remote.Into
		tip, err = f.remoteTip(ctx, job, c)
	} else {
		tip, err = f.tip(ctx, job, c)
	}
	switch {
	case ctx.Err() != nil || store.Unavailable(err):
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
	config := granted.Issued.Repos[c.Repo.Name]
	if !c.Repo.Declared || config.URL != c.Repo.Source {
		config = domain.RepoConfig{URL: c.Repo.Source}
	}
	return f.read(ctx, job, config, c.Follows)
}

func (f Fetches) read(ctx context.Context, job Job, config domain.RepoConfig, branch string) (string, error) {
	origin, release, err := f.Permits.Remotes.Origin(ctx, job.State.Run.Project, config)
	if err != nil {
		return "", err
	}
	defer release()
	origin.Ref = branch
	latest, err := f.Mirrors.Import(ctx, origin)
	return latest.Base, err
}

// remoteTip reads the branch that the pull request is to be merged into, which for a checkout on this machine is not the checkout's own.
func (f Fetches) remoteTip(ctx context.Context, job Job, c domain.Checkout) (string, error) {
	config, err := f.Permits.Remotes.Config(ctx, job.State.Run.Project, *c.Remote)
	if err != nil {
		return "", err
	}
	if config.URL == c.Repo.Source {
		return f.read(ctx, job, config, c.Follows)
	}
	origin, release, err := f.Permits.Remotes.Origin(ctx, job.State.Run.Project, config)
	if err != nil {
		return "", err
	}
	defer release()
	tip, err := f.Mirrors.Get(c.Repo.ID).FetchHead(ctx, origin, c.Follows)
	return cmp.Or(tip, c.Base), err
}
