package attempt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/store"
)

// restore puts the conversation that the attempt resumes in its place, if it may go on.
// If not, the agent starts a new one on the same commits.
func (w *working) restore(ctx context.Context, to string) (resumed bool, _ error) {
	job := w.job
	if job.Attempt.Resume == "" || to == "" {
		return false, nil
	}
	sealed, err := store.Get[domain.Artifact](ctx, w.Store, job.Attempt.Resume)
	if err != nil {
		return false, err
	}
	c, err := w.Checkpoints.verify(sealed)
	if err != nil {
		job.Log.Warn("the checkpoint %s cannot be read, so a new conversation starts on the same commits: %v", sealed.ID, err)
		return false, nil
	}
	maker := job.State.Attempt(sealed.AttemptID)
	if why := cmp.Or(outgrown(c, maker, w.permit.Manifest), foreign(maker, job.Attempt.Route)); why != "" {
		job.Log.Warn("the checkpoint %s is not resumed, so a new conversation starts on the same commits: %s", sealed.ID, why)
		return false, nil
	}
	if _, err := w.Checkpoints.read(sealed, func(transcript io.Reader) error { return w.sandbox.WriteFile(ctx, to, 0o600, transcript) }); err != nil {
		return false, err
	}
	job.Log.Note(domain.EventCheckpoint, "the conversation goes on from the checkpoint "+sealed.ID, c)
	return true, nil
}

// foreign says why a conversation is of no use on a route, or nothing if it is. Each harness has
// its own form, and only the provider that encrypted a model's reasoning can read it.
func foreign(maker *domain.Attempt, now domain.Route) string {
	switch {
	case maker == nil:
		return ""
	case maker.Route.Backend != now.Backend:
		return "it was made by " + maker.Route.Backend
	case maker.Route.ProviderName != now.ProviderName && maker.Route.ProviderName != "":
		return "it was made with the provider " + maker.Route.ProviderName
	default:
		return ""
	}
}

// unseen are the kinds of grant that show an agent nothing, and so leave nothing in its conversation.
var unseen = []domain.GrantKind{domain.GrantModel, domain.GrantStanding, domain.GrantSetupHost}

// outgrown says why a conversation may not go on under a manifest, or nothing if it may.
// It could hold what the agent may no longer see, and tell of tools that are gone.
func outgrown(c domain.Checkpoint, maker *domain.Attempt, now domain.Manifest) string {
	if maker == nil || maker.Manifest == nil || digest(maker.Manifest) != c.ManifestDigest {
		return "the grants that it was made under are not on record"
	}
	var lost []string
	for _, grant := range policy.Lost(*maker.Manifest, now) {
		if !slices.Contains(unseen, grant.Kind) {
			lost = append(lost, fmt.Sprint(grant.Kind, " ", grant.Resource))
		}
	}
	// A policy can deny a whole class of outside tools, and leave the grants of them as they were.
	for _, capability := range maker.Manifest.Capabilities {
		class := strings.HasPrefix(capability, "tool.") && capability != string(domain.GrantStanding)
		if class && len(maker.Manifest.Of(domain.GrantTool)) > 0 && !slices.Contains(now.Capabilities, capability) {
			lost = append(lost, capability)
		}
	}
	if len(lost) == 0 {
		return ""
	}
	return "the agent has since lost " + strings.Join(lost, ", ")
}

// requireCommits fails unless the mirrors hold each repository's base, and its commit among commits.
func (a *Agents) requireCommits(ctx context.Context, job Job, commits domain.Commits) error {
	for _, c := range job.State.Run.Workspace.Checkouts {
		mirror := a.Workspaces.Mirrors.Get(c.Repo.ID)
		for i, commit := range slices.Compact([]string{c.Base, commits[c.Repo.Name]}) {
			if !mirror.Descends(ctx, commit, commit) {
				return domain.Problemf(domain.CodeRepository, "the %s %s of %s is no longer in the server's mirror", []string{"base", "commit"}[i], domain.Short(commit), c.Repo.Name).
					Then("Restore a backup that has it, with its key. With none, cancel this and file it again from its branch.")
			}
		}
	}
	return nil
}
