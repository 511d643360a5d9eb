package attempt

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/store"
)

const deliveryTimeout = 10 * time.Minute

// Deliveries executes the attempts that put a run's work on its branch.
type Deliveries struct {
	Stateless
	Mirrors *repo.Mirrors
	Permits Permits
}

// Run implements Executor. A push that is repeated changes nothing.
func (d Deliveries) Run(ctx context.Context, job Job) domain.Outcome {
	// Ending git halfway could leave a lock in the operator's repository.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deliveryTimeout)
	defer cancel()
	outcome := domain.Outcome{End: domain.End{Reason: domain.EndFinished}}
	if err := d.Permits.Issuer.MayDeliver(ctx, job.State, job.Attempt); err != nil {
		outcome.End = EndOf(ctx, job, err)
		job.Log.Warn("no branch is made: %s", outcome.End.Cause)
		return outcome
	}
	for _, c := range job.State.Run.Workspace.Checkouts {
		change := domain.RepoChange{Repo: c.Repo.Name, Commit: job.Attempt.From[c.Repo.Name]}
		if change.Commit == "" {
			continue
		}
		found, err := SecretsIn(ctx, d.Permits.Vault, d.Mirrors.Get(c.Repo.ID), c.Base, change.Commit)
		if found != "" {
			job.Log.Warn("no branch is made in %s, as the work holds what looks like a secret: %s", c.Repo.Source, found)
			outcome.End = withheld(job, found)
			continue
		}
		if err == nil {
			change.Branch, err = d.push(ctx, job, c, change.Commit)
		}
		if err == nil {
			outcome.Delivered = append(outcome.Delivered, change)
			continue
		}
		if store.Unavailable(err) {
			outcome.End = EndOf(ctx, job, err)
			return outcome
		}
		job.Log.Warn("the branch could not be made in %s: %v", c.Repo.Source, err)
		if outcome.End.Reason == domain.EndFinished {
			outcome.End = domain.End{Reason: domain.EndError, Cause: "the branch could not be made in " + c.Repo.Source, Output: err.Error()}
		}
	}
	return outcome
}

func (d Deliveries) push(ctx context.Context, job Job, c domain.Checkout, commit string) (branch string, err error) {
	_, id := job.State.Subject()
	names := BranchNames(job.State.Run.Mandate, id)
	if before := job.State.Run.Delivered[c.Repo.Name].Branch; before != "" {
		// If the operator has checked the branch out, or added to it, it is theirs now.
		suffix := fmt.Sprint("-", job.State.AgentAttempts())
		names = []string{before, names[0] + suffix, names[len(names)-1] + suffix}
	}
	for _, branch = range names {
		if err = d.Mirrors.Get(c.Repo.ID).Push(ctx, c.Repo.Source, commit, branch); err == nil {
			break
		}
	}
	return branch, err
}

var words = regexp.MustCompile(`[a-z0-9]+`)

// BranchNames are tried in order: the one that the mandate asks for, if any, and then a title's first words with enough
// of an id to be that one's alone. The last is for a repository with a branch called agentos, which rules out the others.
func BranchNames(m domain.Mandate, id string) (names []string) {
	name := ""
	for _, word := range words.FindAllString(strings.ToLower(cmp.Or(m.Branch, m.Title)), -1) {
		if len(name)+len(word) > 40 {
			break
		}
		name += word + "-"
	}
	_, id, _ = strings.Cut(id, "-")
	name += id[:min(len(id), 6)]
	if m.Branch != "" {
		names = []string{"agentos/" + m.Branch}
	}
	return append(names, "agentos/"+name, "agentos-"+name)
}
