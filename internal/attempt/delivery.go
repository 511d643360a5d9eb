package attempt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/workspace"
)

const deliveryTimeout = 10 * time.Minute

// Deliveries executes the attempts that put a run's work on its branch.
type Deliveries struct {
	Mirrors *repo.Mirrors
	Permits Permits
}

// Run implements Executor. A push that is repeated changes nothing.
func (d Deliveries) Run(ctx context.Context, job Job) domain.Outcome {
	// Ending git halfway could leave a lock in the operator's repository.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deliveryTimeout)
	defer cancel()
	outcome := domain.Outcome{End: domain.End{Reason: domain.EndFinished}}
	_, id := job.State.Subject()
	if _, err := d.Permits.Issuer.Issue(ctx, job.State, job.Attempt); err != nil {
		outcome.End = EndOf(ctx, job, err)
		job.Log.Warn("no branch is made: %s", outcome.End.Cause)
		return outcome
	}
	for _, c := range job.State.Run.Workspace.Checkouts {
		change := domain.RepoChange{Repo: c.Repo.Name, Commit: job.Attempt.From[c.Repo.Name]}
		if change.Commit == "" {
			continue
		}
		found, err := d.scan(ctx, c, change.Commit)
		if found != "" {
			job.Log.Warn("no branch is made in %s, as the work holds what looks like a secret: %s", c.Repo.Source, found)
			outcome.End = domain.End{
				Reason: domain.EndDenied, Cause: "the work holds what looks like a secret, so it was not pushed", Output: found,
				Remedy: "If it is none, take the work all the same with: agentos checkout " + id,
			}
			continue
		}
		if err == nil {
			change.Branch, err = d.push(ctx, job, c, change.Commit)
		}
		if err == nil {
			outcome.Delivered = append(outcome.Delivered, change)
			continue
		}
		job.Log.Warn("the branch could not be made in %s: %v", c.Repo.Source, err)
		if outcome.End.Reason == domain.EndFinished {
			outcome.End = domain.End{Reason: domain.EndError, Cause: "the branch could not be made in " + c.Repo.Source, Output: err.Error()}
		}
	}
	return outcome
}

// scan says where the commits since the base hold secrets, if they do.
func (d Deliveries) scan(ctx context.Context, c domain.Checkout, commit string) (string, error) {
	var places []string
	err := workspace.Pipe(func(w io.Writer) error { return d.Mirrors.Get(c.Repo.ID).History(ctx, c.Base, commit, w) }, func(history io.Reader) error {
		findings, err := d.Permits.Vault.Scan(ctx, history)
		for _, finding := range findings[:min(len(findings), 10)] {
			places = append(places, fmt.Sprintf("%s:%d (%s)", finding.Path, finding.Line, finding.Rule))
		}
		return err
	})
	return strings.Join(places, ", "), err
}

func (d Deliveries) push(ctx context.Context, job Job, c domain.Checkout, commit string) (branch string, err error) {
	_, id := job.State.Subject()
	name, before := BranchName(job.State.Run.Title, id), job.State.Run.Delivered[c.Repo.Name].Branch
	mirror, branch := d.Mirrors.Get(c.Repo.ID), cmp.Or(before, name)
	if err = mirror.Push(ctx, c.Repo.Source, commit, branch); err != nil && before != "" {
		// The operator has checked the branch out, or added to it. It is theirs now.
		branch = fmt.Sprintf("%s-%d", name, job.State.AgentAttempts())
		err = mirror.Push(ctx, c.Repo.Source, commit, branch)
	}
	return branch, err
}

// Recover implements Executor.
func (Deliveries) Recover(_ context.Context, job Job) domain.Outcome {
	return domain.Outcome{End: *job.Attempt.End}
}

var words = regexp.MustCompile(`[a-z0-9]+`)

// BranchName is made of a title's first words, and enough of an id to be that one's alone.
func BranchName(title, id string) string {
	name := ""
	for _, word := range words.FindAllString(strings.ToLower(title), -1) {
		if len(name)+len(word) > 40 {
			break
		}
		name += word + "-"
	}
	_, id, _ = strings.Cut(id, "-")
	return "agentos/" + name + id[:min(len(id), 6)]
}
