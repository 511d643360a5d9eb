package evaluate

import (
	"context"
	"errors"

	"agentos/internal/domain"
	"agentos/internal/repo"
)

// Protected returns the paths that a run has changed in a checkout, and that its checks also run without.
func Protected(ctx context.Context, mirror repo.Mirror, run domain.Run, checkout domain.Checkout) (map[string]bool, error) {
	name := checkout.Repo.Name
	x := &examination{run: &run, mirror: mirror, repo: name, baseCommit: checkout.Base, commit: run.Commits[name], criteria: run.Criteria}
	c, err := x.change(ctx)
	if err != nil {
		return nil, err
	}
	paths := map[string]bool{}
	for _, edit := range c.rules.Guard(c.paths, c.base, c.result) {
		paths[edit.Path] = true
	}
	return paths, errors.Join(c.base.err, c.result.err)
}
