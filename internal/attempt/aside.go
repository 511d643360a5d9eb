package attempt

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// leftAside returns the stashes and branches that the task's last saved agent left.
func leftAside(job Job) []domain.Aside {
	for _, a := range slices.Backward(job.State.Attempts) {
		if a.Kind == domain.KindAgent && a.Saved && a.TaskID == job.Attempt.TaskID && a.ID != job.Attempt.ID {
			return a.Aside
		}
	}
	return nil
}

// keepAside saves the agent's stashes and other branches for the next attempt, and as patches for the operator.
func (a *Agents) keepAside(ctx context.Context, job Job, sandbox *workspace.Sandbox, c domain.Checkout, outcome *domain.Outcome) error {
	commit := cmp.Or(outcome.Commits[c.Repo.Name], job.Attempt.From[c.Repo.Name])
	kept, err := a.Workspaces.SetAside(ctx, sandbox, c, commit)
	outcome.Aside = append(outcome.Aside, kept...)
	for _, aside := range kept {
		if slices.Contains(leftAside(job), aside) {
			continue
		}
		ref, err := a.Blobs.Write(func(w io.Writer) error {
			return a.Workspaces.Mirrors.Get(c.Repo.ID).Diff(ctx, job.Attempt.From[c.Repo.Name], aside.Commit, "", w)
		})
		if err != nil {
			return err
		}
		what := "a stash"
		if branch, is := strings.CutPrefix(aside.Ref, "refs/heads/"); is {
			what = "the branch " + branch
		}
		patch := store.BlobArtifact(ref, produced(job, domain.ArtifactPatch, "aside.patch", "text/x-diff"))
		outcome.Artifacts = append(outcome.Artifacts, patch)
		job.Log.Warn("the agent left work in %s, which a next attempt gets back; read it with: agentos artifact %s", what, patch.ID)
	}
	return err
}
