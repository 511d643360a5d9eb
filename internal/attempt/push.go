package attempt

import (
	"context"
	"slices"
	"strings"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/protect"
	"agentos/internal/repo"
)

// Pushes executes the attempts that put a run's work on its remotes.
type Pushes struct {
	Stateless
	Mirrors *repo.Mirrors
	Permits Permits
}

// Run implements Executor. A push that is repeated changes nothing. Where a branch has commits
// that the work lacks, nothing is pushed to it, and its tip is among the outcome's commits.
func (p Pushes) Run(ctx context.Context, job Job) (outcome domain.Outcome) {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	outcome.End.Reason = domain.EndFinished
	err := p.Permits.Issuer.MayDeliver(ctx, job.State, job.Attempt)
	if err == nil {
		err = p.Permits.Remotes.Permit(ctx, &job.State.Run, policy.GitPush)
	}
	for _, c := range job.State.Run.Workspace.Checkouts {
		if commit := job.Attempt.From[c.Repo.Name]; commit != "" && err == nil && outcome.End.Reason == domain.EndFinished {
			err = p.push(ctx, job, c, commit, &outcome)
		}
	}
	if err != nil {
		outcome.End = EndOf(ctx, job, err)
	}
	return outcome
}

func (p Pushes) push(ctx context.Context, job Job, c domain.Checkout, commit string, outcome *domain.Outcome) error {
	mirror := p.Mirrors.Get(c.Repo.ID)
	if found, err := SecretsIn(ctx, p.Permits.Vault, mirror, c.Base, commit); found != "" || err != nil {
		outcome.End = withheld(job, found)
		return err
	}
	if question, err := holdForCI(ctx, job, mirror, c, commit); question != nil || err != nil {
		if question != nil {
			outcome.End, outcome.Questions = domain.End{Reason: domain.EndWaiting, Cause: "the work changes the CI configuration"}, []domain.Question{*question}
		}
		return err
	}
	remote, release, err := p.Permits.Remotes.OriginOf(ctx, job.State.Run.Project, *c.Remote)
	if err != nil {
		return err
	}
	defer release()
	// A second look tells a refusal from a race with someone else's push, or from an answer that was lost.
	var refusal error
	for {
		branch, tip, err := branchFor(ctx, job, mirror, remote, c, commit)
		switch {
		case err != nil:
			return err
		case tip != "" && mirror.Descends(ctx, tip, commit):
		case tip != "" && !mirror.Descends(ctx, commit, tip):
			job.Log.Warn("%s has commits that the work lacks, so nothing is pushed over them", branch)
			outcome.Commits = outcome.Commits.With(domain.Commits{c.Repo.Name: tip})
			return nil
		case refusal != nil:
			return refusal
		default:
			if refusal = mirror.Send(ctx, remote, commit, branch); refusal != nil {
				continue
			}
		}
		outcome.Pushed = append(outcome.Pushed, domain.RepoChange{Repo: c.Repo.Name, Commit: commit, Branch: branch})
		return nil
	}
}

// branchFor returns the run's branch on a remote, with its tip if it exists. A name that is someone else's is passed over.
func branchFor(ctx context.Context, job Job, mirror repo.Mirror, remote repo.Origin, c domain.Checkout, commit string) (branch, tip string, err error) {
	if branch = job.State.Run.Outward.Pushed[c.Repo.Name].Branch; branch != "" {
		tip, err = mirror.FetchHead(ctx, remote, branch)
		return branch, tip, err
	}
	_, id := job.State.Subject()
	names := BranchNames(job.State.Run.Mandate, id)
	blocker, err := repo.Head(ctx, remote, "agentos")
	if err != nil {
		return "", "", err // a guess could give the run a second branch, beside that of a push which was never recorded
	}
	if blocker != "" {
		names = names[len(names)-1:]
	}
	branch = names[0]
	if tip, err = mirror.FetchHead(ctx, remote, branch); err != nil || tip == "" || branch != "agentos/"+job.State.Run.Branch {
		return branch, tip, err
	}
	// The name that the mandate asks for has no id in it. It is ours only if a push that was never recorded has made it.
	if mirror.Descends(ctx, tip, commit) || mirror.Descends(ctx, commit, tip) && !mirror.Descends(ctx, c.Base, tip) {
		return branch, tip, nil
	}
	tip, err = mirror.FetchHead(ctx, remote, names[1])
	return names[1], tip, err
}

// holdForCI returns the question to ask before a push that changes the CI configuration, unless the operator has accepted those very changes.
func holdForCI(ctx context.Context, job Job, mirror repo.Mirror, c domain.Checkout, commit string) (*domain.Question, error) {
	paths, err := mirror.Changed(ctx, c.Base, commit)
	if paths = slices.DeleteFunc(paths, func(path string) bool { return !protect.ConfiguresCI(path) }); err != nil || len(paths) == 0 {
		return nil, err
	}
	patch, err := mirror.DiffOf(ctx, c.Base, commit, paths)
	fingerprint := domain.Hash(c.Remote.URL, patch)
	if err != nil || slices.ContainsFunc(job.State.Inbox, func(item *domain.InboxItem) bool {
		return item.Kind == domain.AboutPush && item.Fingerprint == fingerprint && item.Chose(domain.OptionAccept)
	}) {
		return nil, err
	}
	change := domain.Doubt{Kind: domain.DoubtCI, Summary: "It changes " + domain.Headline(strings.Join(paths, ", "), 500) + ":", Detail: domain.Clip(patch, 24<<10)}
	return new(decide.PushQuestion(job.State, change, fingerprint, job.Log.Now())), nil
}

// disarm keeps an agent's commit messages from acting on the terminal that shows them, or on the remote that they
// are bound for. It is done before the checks, so that what is pushed is what was checked.
func (a *Agents) disarm(ctx context.Context, job Job, c domain.Checkout, commit string) string {
	edit := domain.Inert
	if c.Remote == nil {
		edit = domain.Visible
	}
	inert, err := a.Workspaces.Mirrors.Get(c.Repo.ID).Reword(ctx, job.Attempt.From[c.Repo.Name], commit, edit)
	if err != nil {
		job.Log.Warn("the agent's commit messages could not be searched for mentions and control characters: %v", err)
		return commit
	}
	return inert
}
