package repo

import (
	"context"
	"strings"

	"agentos/internal/domain"
)

// Checkout is one of the operator's own repositories.
type Checkout struct {
	Path string // its top folder
}

// FindCheckout returns the repository that holds dir.
func FindCheckout(ctx context.Context, dir string) (Checkout, error) {
	top, err := call{dir: dir, args: []string{"rev-parse", "--show-toplevel"}, operator: true}.line(ctx)
	if refused(err) && strings.Contains(err.Error(), "must be run in a work tree") {
		top, err = call{dir: dir, args: []string{"rev-parse", "--absolute-git-dir"}, operator: true}.line(ctx)
	}
	switch {
	case refused(err) && strings.Contains(err.Error(), "not a git repository"):
		err = domain.Problemf(domain.CodeRepository, "%s is not in a git repository", dir).
			Then("Change to a repository, name one with --repo, or make one with: git init && git add -A && git commit -m Start")
	case refused(err):
		err = domain.Problemf(domain.CodeRepository, "cannot open the repository at %s: %v", dir, err).Then("Check the path and its owner.")
	}
	return Checkout{top}, err
}

// Resolve returns the commit that a ref names.
func (c Checkout) Resolve(ctx context.Context, ref string) (string, error) {
	commit, err := c.git("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}").line(ctx)
	switch {
	case refused(err) && ref == "HEAD":
		err = domain.Problemf(domain.CodeRepository, "the repository at %s has no commits", c.Path).
			Then("Agents start from a commit. Make one with: git add -A && git commit -m Start")
	case refused(err):
		err = domain.Problemf(domain.CodeRepository, "the repository at %s has no commit %q", c.Path, ref).Then("Name a branch, tag or commit that it has.")
	}
	return commit, err
}

// BranchAt returns the branch that is checked out, if commit is its tip, or else "".
func (c Checkout) BranchAt(ctx context.Context, commit string) string {
	out, _ := c.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").line(ctx) // with no commits there is no branch
	if tip, branch, _ := strings.Cut(out, "\n"); tip == commit && branch != "HEAD" {
		return branch
	}
	return ""
}

// Uncommitted lists the paths that differ from HEAD, untracked ones included. It leaves the index as it is.
func (c Checkout) Uncommitted(ctx context.Context) ([]string, error) {
	out, err := c.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal").run(ctx)
	paths := splitNUL(out)
	for i := range paths {
		paths[i] = paths[i][len("XY "):]
	}
	return paths, err
}

// FetchBundle brings a commit from a bundle onto a branch, and changes nothing else.
func (c Checkout) FetchBundle(ctx context.Context, file, commit, branch string) error {
	refspec := keptRef(commit) + ":refs/heads/" + branch
	_, err := c.git("fetch", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", file, refspec).run(ctx)
	if refused(err) {
		err = domain.Problemf(domain.CodeRepository, "cannot make the branch %s in %s: %v", branch, c.Path, err).
			Then("Run this in a clone that has the goal's base, and where that branch is not checked out or changed.")
	}
	return err
}

// partial reports a clone that was made with --filter, and so lacks the files of its history.
func (c Checkout) partial(ctx context.Context) bool {
	_, err := c.git("config", "--get-regexp", `^remote\..*\.promisor$`).run(ctx)
	return err == nil
}

func (c Checkout) git(args ...string) call { return call{dir: c.Path, args: args, operator: true} }
