package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/github"
	"agentos/internal/policy"
	"agentos/internal/repo"
)

func isOn(flag *bool) bool { return flag != nil && *flag }

// addRemotes gives the checkouts that the mandate may change their remotes. Only the first gets a pull request. ref is what its base was asked for as.
func (in *Intake) addRemotes(ctx context.Context, project string, m *domain.Mandate, ref string) error {
	asked := m.Sending
	if isOn(asked.PR) && asked.Push != nil && !*asked.Push {
		return invalid("a pull request needs a push").Then("Leave one of the two out.")
	}
	current, err := in.Issuer.Projects.Current(ctx, project)
	if err != nil {
		return err
	}
	run, writes := &domain.Run{Project: project, Mandate: *m}, false
	for i := range m.Workspace.Checkouts {
		c := &m.Workspace.Checkouts[i]
		if writes = writes || c.Write; !c.Write {
			continue
		}
		config, address := remoteOf(ctx, *c, current.Repos)
		pr := *cmp.Or(asked.PR, new(config.PR && *cmp.Or(asked.Push, new(true)))) && m.Workspace.Proposing() == nil
		if !pr && !*cmp.Or(asked.Push, new(config.Push || config.PR)) {
			continue
		}
		// What only the repository's default asks for gives way to a policy.
		pr = pr && (isOn(asked.PR) || in.Remotes.Permit(ctx, run, policy.GitHubOpen) == nil)
		if err := in.Remotes.Permit(ctx, run, policy.GitPush); err != nil && (isOn(asked.PR) || isOn(asked.Push)) {
			return err
		} else if err != nil {
			continue
		}
		if c.Repo.Uploaded() {
			return invalid("%s was uploaded, so the server knows no remote for it", c.Repo.Name).Then("Declare it in agentos.yml by its URL, and name it with --repo.")
		}
		if address == "" {
			return invalid("%s has no origin, or not one on the host that its entry names", c.Repo.Source).Then("Add one, or leave --pr and --push out.")
		}
		c.Remote = &domain.Destination{URL: address, Config: config.Name, Rounds: domain.DefaultRounds}
		if pr {
			err = in.propose(ctx, run, c, config, ref)
		} else if c.Repo.Local {
			_, err = in.branchOf(ctx, project, *c, config, ref)
		}
		if err != nil {
			return err
		}
	}
	if !writes && (isOn(asked.PR) || isOn(asked.Push)) {
		return invalid("it may change no repository, so there is nothing to push").Then("Grant its agent one with git-write, or leave --pr and --push out.")
	}
	return nil
}

func byCI(a domain.Assertion) bool { return a.Type == domain.EvaluatorCI }

// withCI refuses a ci criterion that has no pull request to look at. Where there is no other criterion, or none at all, the operator judges.
func withCI(m *domain.Mandate, done Done) (Done, error) {
	if slices.ContainsFunc(done.Criteria, byCI) && m.Workspace.Proposing() == nil {
		return done, invalid("a ci criterion needs a pull request").Then("Add --pr.")
	}
	if len(done.Checks)+len(slices.DeleteFunc(slices.Clone(done.Criteria), byCI)) == 0 {
		done.Criteria = append(slices.Clone(done.Criteria), domain.Assertion{Evaluator: domain.Evaluator{Type: domain.EvaluatorHuman}})
	}
	return done, nil
}

// remoteOf returns the project's entry for a checkout's remote, if it has one, and that remote's address.
// For a checkout on this machine that is its origin.
func remoteOf(ctx context.Context, c domain.Checkout, declared map[string]domain.RepoConfig) (config domain.RepoConfig, address string) {
	if address = c.Repo.Source; c.Repo.Declared {
		config = declared[c.Repo.Name]
	}
	if !c.Repo.Local {
		return config, address
	}
	address = repo.Checkout{Path: c.Repo.Source}.RemoteURL(ctx)
	host, path := repo.Place(address)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		other := declared[name]
		if otherHost, otherPath := repo.Place(other.URL); !c.Repo.Declared && repo.IsRemote(other.URL) && otherHost == host && strings.EqualFold(otherPath, path) {
			// A push that is only a remote entry's default is no reason to publish what is run in a clone.
			other.Push = false
			return other, other.URL
		}
	}
	// The entry's token is for GitHub, so it must not follow an origin that leads elsewhere.
	if on := config.GitHub; on != nil && config.Credential+on.AppKey != "" {
		if apiHost, _ := repo.Place(on.API); strings.TrimPrefix(apiHost, "api.") != host {
			return config, ""
		}
	}
	return config, address
}

// propose makes a checkout's remote one with a pull request, if all that it takes is there.
func (in *Intake) propose(ctx context.Context, run *domain.Run, c *domain.Checkout, declared domain.RepoConfig, ref string) error {
	if err := in.Remotes.Permit(ctx, run, policy.GitHubOpen); err != nil {
		return err
	}
	c.Remote.Into = "HEAD"
	r, err := in.Remotes.OpenOf(ctx, run.Project, *c.Remote)
	if err != nil {
		return err
	}
	if _, err := r.Self(ctx); err != nil && !github.Passing(err) {
		return github.Explain(err)
	}
	c.Remote.GitHub, c.Remote.Rounds = r.Config.Repo, cmp.Or(r.Config.Rounds, domain.DefaultRounds)
	if in.Remotes.Permit(ctx, run, policy.GitHubMerge) == nil {
		c.Remote.Merge = r.Config.Merge
	}
	c.Remote.Into, err = in.branchOf(ctx, run.Project, *c, declared, ref)
	return err
}

// branchOf returns the remote's branch that has a checkout's base. It refuses a base that none has, as a push would publish that too.
func (in *Intake) branchOf(ctx context.Context, project string, c domain.Checkout, declared domain.RepoConfig, ref string) (string, error) {
	remote, release, err := in.Remotes.OriginOf(ctx, project, *c.Remote)
	if err != nil {
		return "", err
	}
	defer release()
	usual := declared.DefaultBranch
	if usual == "" {
		if usual, err = repo.DefaultBranch(ctx, remote); err != nil {
			return "", err
		}
	}
	candidates, mirror := []string{ref, usual}, in.Mirrors.Get(c.Repo.ID)
	if c.Repo.Local {
		candidates[0] = repo.Checkout{Path: c.Repo.Source}.BranchAt(ctx, c.Base)
	}
	for _, branch := range slices.Compact(candidates) {
		if branch = strings.TrimPrefix(branch, "refs/heads/"); branch == "" {
			continue
		}
		if tip, err := mirror.FetchHead(ctx, remote, branch); err != nil || tip != "" && mirror.Descends(ctx, tip, c.Base) {
			return branch, err
		}
	}
	return "", invalid("the base, %s, has commits that %s on %s lacks", domain.Short(c.Base), usual, c.Remote.URL).Then("Push them first, or start from a commit that it has with --ref.")
}
