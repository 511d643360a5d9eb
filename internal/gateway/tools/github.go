package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentos/internal/authority"
	"agentos/internal/domain"
	"agentos/internal/github"
	"agentos/internal/policy"
)

const (
	githubPrefix = "github_"
	// maxGitHubCalls keeps one attempt from using up the rate limit that all the project's work shares.
	maxGitHubCalls = 100
	maxGitHubText  = 48 << 10
)

func githubTools() []builtin {
	return []builtin{
		define("github_list", domain.GrantRepoRead, "List a repository's issues and pull requests on GitHub, newest first.", (*Door).githubList),
		define("github_read", domain.GrantRepoRead, "Read an issue or a pull request on GitHub, with its comments.", (*Door).githubRead),
		define("github_diff", domain.GrantRepoRead, "Read a pull request's patch.", (*Door).githubDiff),
		define("github_checks", domain.GrantRepoRead, "See CI's checks on a pull request, with the logs of those that failed.", (*Door).githubChecks),
	}
}

// onGitHub lists the attempt's repositories whose issues it may read.
func onGitHub(live authority.Live) []string {
	if policy.Outward(policy.GitHubRead, live.Organization, live.Project, live.Mandate.Authority.Policy) != nil {
		return nil
	}
	return slices.DeleteFunc(live.Resources(domain.GrantRepoRead), func(name string) bool { return !github.Reachable(live.Catalog.Repos[name]) })
}

type inRepo struct {
	Repo string `json:"repo,omitempty" jsonschema:"its name in your task; not needed if you have only one on GitHub"`
}

type numbered struct {
	inRepo
	Number int `json:"number"`
}

// fromGitHub labels what read returns of one of the attempt's repositories.
func (d *Door) fromGitHub(ctx context.Context, live authority.Live, in inRepo, what string, read func(*github.Repo) (string, error)) (string, error) {
	granted := onGitHub(live)
	if in.Repo == "" && len(granted) == 1 {
		in.Repo = granted[0]
	}
	if !slices.Contains(granted, in.Repo) {
		return "", refusal(fmt.Sprintf("%q is not one of your repositories on GitHub, which are: %s", in.Repo, strings.Join(granted, ", ")))
	}
	if d.lookups.Add(1) > maxGitHubCalls {
		return "", refusal(fmt.Sprintf("an attempt may read from GitHub %d times", maxGitHubCalls))
	}
	r, err := d.GitHub.Open(ctx, d.State.Run.Project, live.Catalog.Repos[in.Repo])
	if err != nil {
		return "", err
	}
	d.record("read %s of %s from GitHub", what, in.Repo)
	text, err := read(r)
	return domain.Untrusted("GitHub "+in.Repo, domain.Clip(text, maxGitHubText)), github.Explain(err)
}

func (d *Door) numberedFromGitHub(ctx context.Context, live authority.Live, in numbered, read func(*github.Repo) (string, error)) (string, error) {
	if in.Number <= 0 {
		return "", invalid("the number is missing").Then("Find it with github_list.")
	}
	return d.fromGitHub(ctx, live, in.inRepo, fmt.Sprint("#", in.Number), read)
}

type issueListing struct {
	inRepo
	State string `json:"state,omitempty" jsonschema:"open, closed or all. Default: open"`
	Label string `json:"label,omitempty"`
	Page  int    `json:"page,omitempty" jsonschema:"from 1"`
}

func (d *Door) githubList(ctx context.Context, live authority.Live, in issueListing) (string, error) {
	if !slices.Contains([]string{"", "open", "closed", "all"}, in.State) || in.Page < 0 {
		return "", invalid("the state or the page is not one").Then("Give open, closed or all, and a page from 1.")
	}
	return d.fromGitHub(ctx, live, in.inRepo, "the list of issues", func(r *github.Repo) (string, error) {
		lines, more, err := r.List(ctx, in.State, in.Label, in.Page)
		if more {
			lines = append(lines, "There is another page.")
		}
		return strings.Join(lines, "\n"), err
	})
}

func (d *Door) githubRead(ctx context.Context, live authority.Live, in numbered) (string, error) {
	return d.numberedFromGitHub(ctx, live, in, func(r *github.Repo) (string, error) {
		thread, err := r.Thread(ctx, in.Number)
		parts := []string{fmt.Sprintf("#%d, %s: %s", in.Number, thread.State, thread.Title)}
		for _, remark := range thread.Text {
			parts = append(parts, remark.String())
		}
		return strings.Join(parts, "\n\n"), err
	})
}

func (d *Door) githubDiff(ctx context.Context, live authority.Live, in numbered) (string, error) {
	return d.numberedFromGitHub(ctx, live, in, func(r *github.Repo) (string, error) { return r.Diff(ctx, in.Number) })
}

func (d *Door) githubChecks(ctx context.Context, live authority.Live, in numbered) (string, error) {
	return d.numberedFromGitHub(ctx, live, in, func(r *github.Repo) (string, error) {
		pull, _, err := r.Pull(ctx, in.Number)
		if err != nil {
			return "", err
		}
		checks, err := r.Checks(ctx, pull.Head)
		if err != nil {
			return "", err
		}
		logs, err := r.Failures(ctx, checks)
		return strings.TrimSpace(fmt.Sprintf("CI on %s: %s\n\n%s", pull.Head, github.Verdict(pull.Head, checks, r.Config.Checks).Summary, logs)), err
	})
}
