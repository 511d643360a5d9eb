// Package pulls closes the loop around a run's pull request. It writes to GitHub only in leased attempts, which are safe to
// repeat. It reads what happens there from the API, on a timer or when a webhook rings, and hands that to package decide.
package pulls

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/domain"
	"agentos/internal/github"
	"agentos/internal/policy"
	"agentos/internal/store"
)

// Publisher executes the attempts that make GitHub show a run as it stands.
type Publisher struct {
	attempt.Stateless
	Store  *store.Store
	GitHub *github.Access
}

const (
	// tries is how often a passing failure is met before the attempt fails.
	tries = 5
	// longestWait covers GitHub's rate limit, which is by the hour.
	longestWait = 65 * time.Minute
)

// Run implements attempt.Executor.
func (p Publisher) Run(ctx context.Context, job attempt.Job) (outcome domain.Outcome) {
	outcome.End.Reason = domain.EndFinished
	for try := 1; ; try++ {
		err := p.publish(ctx, job, &outcome)
		until, limited := github.Limited(err, time.Now())
		wait := time.Until(until)
		if !limited {
			wait = time.Second << (try - 1) / 2
		}
		if err == nil {
			return outcome
		}
		if !limited && !github.Passing(err) || try == tries || wait > longestWait || ctx.Err() != nil {
			outcome.End = attempt.EndOf(ctx, job, github.Explain(err))
			return outcome
		}
		job.Log.Warn("%v; it is tried again in %s", github.Explain(err), wait.Round(time.Second))
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

func (p Publisher) publish(ctx context.Context, job attempt.Job, outcome *domain.Outcome) error {
	run := &job.State.Run
	spent, err := p.Store.Balance(ctx, store.RunScope(run.ID))
	if err != nil {
		return err
	}
	a := account{RunState: job.State, want: *job.Attempt.Showing, spend: spent.Spent.Cost, redact: job.Log.Redactor.String}
	if a.want.Commit != "" {
		err = p.show(ctx, job, a, outcome)
	}
	if run.Issue == nil || a.want.Status == domain.Active || a.want.Merged && run.Outward.Shown.Status == domain.Completed {
		return err
	}
	// An issue hears of a stop even when the pull request is its cause.
	config, issueErr := p.GitHub.Declared(ctx, run.Project, run.Issue.Config)
	var r *github.Repo
	if issueErr == nil {
		r, issueErr = p.GitHub.Open(ctx, run.Project, config)
	}
	if issueErr == nil && r.Config.Repo == run.Issue.Repo && (err == nil || a.want.Status != domain.Completed) {
		issueErr = p.comment(ctx, job, r, run.Issue.Number, string(a.want.Status), a.outcome(outcome.Pull))
	}
	return errors.Join(err, issueErr)
}

// show brings the pull request, its commit's status and its comments up to date.
func (p Publisher) show(ctx context.Context, job attempt.Job, a account, outcome *domain.Outcome) error {
	run := &job.State.Run
	remote := *run.Workspace.Proposing().Remote
	if err := p.GitHub.Permit(ctx, run, policy.GitHubOpen); err != nil {
		return err
	}
	r, err := p.GitHub.OpenOf(ctx, run.Project, remote)
	if err != nil {
		return err
	}
	proposal := github.Proposal{
		Branch: run.Proposed().Branch, Into: remote.Into, Title: a.title(), Body: a.body(), Key: run.ID,
		Create: a.want.Status == domain.Active || a.want.Status == domain.Completed, Ready: a.want.Status == domain.Completed,
	}
	if known := run.Outward.Pull; known != nil {
		proposal.Number = known.Number
	}
	pull, err := r.Propose(ctx, proposal)
	if pull != nil {
		outcome.Pull = pull
	}
	if err != nil || pull == nil || pull.State == domain.PullClosed {
		return err
	}
	state, description := a.status()
	if err := r.SetStatus(ctx, a.want.Commit, state, description); err != nil || pull.State != domain.PullOpen {
		return err
	}
	switch round := fmt.Sprint("round-", a.want.Round); {
	case a.want.Status == domain.Active && a.want.Round > 0:
		return p.comment(ctx, job, r, pull.Number, round, a.round())
	case a.want.Status == domain.Stopped || a.want.Status == domain.Cancelled:
		return p.comment(ctx, job, r, pull.Number, round+":"+string(a.want.Status), a.outcome(nil))
	case a.want.Merge:
		return p.merge(ctx, job, r, a.want.Commit, outcome)
	}
	return nil
}

// merge looks once more for a review, which may have come since the run last heard. The watcher then brings it.
func (p Publisher) merge(ctx context.Context, job attempt.Job, r *github.Repo, commit string, outcome *domain.Outcome) error {
	run := &job.State.Run
	if run.Ending == nil {
		return nil // it was sent back to work while this attempt was queued
	}
	if permitted := r.Config.Merge != "" && p.GitHub.Permit(ctx, run, policy.GitHubMerge) == nil; !permitted {
		job.Log.Warn("AgentOS may no longer merge the pull request, so that is left to you")
		return nil
	}
	remarks, err := r.Remarks(ctx, outcome.Pull.Number, run.Outward.HasHeard)
	for _, remark := range remarks {
		if remark.Allowed {
			return err
		}
	}
	if err == nil {
		err = r.Merge(ctx, outcome.Pull.Number, commit, r.Config.Merge)
	}
	if err == nil {
		outcome.Pull.State = domain.PullMerged
		outcome.Pull.By, _ = r.Self(ctx) // at worst the merge has no name
	}
	return err
}

func (p Publisher) comment(ctx context.Context, job attempt.Job, r *github.Repo, number int, key, text string) error {
	if err := p.GitHub.Permit(ctx, &job.State.Run, policy.GitHubComment); err != nil {
		job.Log.Warn("no comment is written on GitHub: %v", err)
		return nil
	}
	return r.Comment(ctx, number, job.State.Run.ID+":"+key, text)
}
