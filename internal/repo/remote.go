package repo

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"agentos/internal/domain"
)

// Head returns the commit that a remote's branch is at, or "" if it has no such branch.
func Head(ctx context.Context, remote Origin, branch string) (string, error) {
	ref := "refs/heads/" + branch
	out, err := remote.git(call{dir: "/"}, "ls-remote", "--", remote.Source, ref).run(ctx)
	return bestMatch(strings.Fields(out), ref), unreachable(remote.Source, err)
}

// DefaultBranch returns the branch that a remote's HEAD names.
func DefaultBranch(ctx context.Context, remote Origin) (string, error) {
	out, err := remote.git(call{dir: "/"}, "ls-remote", "--symref", "--", remote.Source, "HEAD").run(ctx)
	rest, symbolic := strings.CutPrefix(out, "ref: refs/heads/")
	if err == nil && !symbolic {
		err = &gitError{"it has no default branch"}
	}
	branch, _, _ := strings.Cut(rest, "\t")
	return branch, unreachable(remote.Source, err)
}

// FetchHead is Head, and brings that commit into the mirror.
func (r Mirror) FetchHead(ctx context.Context, remote Origin, branch string) (string, error) {
	tip, err := Head(ctx, remote, branch)
	if err != nil || tip == "" {
		return "", err
	}
	return tip, unreachable(remote.Source, r.fetch(ctx, remote.Source, tip, remote.env()))
}

// Send moves a remote's branch forward to commit, or makes it. It never forces, so git refuses a branch with commits that commit lacks.
func (r Mirror) Send(ctx context.Context, remote Origin, commit, branch string) error {
	_, err := remote.git(r.git(), pushArgs(remote.Source, commit, branch)...).run(ctx)
	if refused(err) {
		return domain.Problemf(domain.CodeRepository, "%s refused the branch %s: %v", remote.Source, branch, err).
			Then("Let its credential write to that branch. The work is safe: `agentos checkout` brings it to you.")
	}
	return err
}

// RemoteURL returns the address of a checkout's origin without any credential, or "" if it has none.
func (c Checkout) RemoteURL(ctx context.Context) string {
	address, _ := c.git("config", "--get", "remote.origin.url").line(ctx) // git fails if there is none
	if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(parsed.Scheme, "http") {
		parsed.User = nil
		return parsed.String()
	}
	return address
}

var scpLike = regexp.MustCompile(`^[\w.-]+@([\w.-]+):(.*)$`)

// Place returns the host and the path that a URL names, in one form for all the ways to write it.
func Place(source string) (host, path string) {
	if parts := scpLike.FindStringSubmatch(source); parts != nil {
		host, path = parts[1], parts[2]
	} else if parsed, err := url.Parse(source); err == nil {
		host, path = parsed.Hostname(), parsed.Path
	}
	return strings.ToLower(host), strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}
