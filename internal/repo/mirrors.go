package repo

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/keyed"
)

// Mirrors is the folder of all mirrors.
type Mirrors struct {
	dir               string
	keeping, creating keyed.Mutex
	shelf             *shelf // nil unless it is a cluster's

	mu    sync.Mutex
	trees map[string]*Tree // the last few that were listed
}

// NewMirrors uses dir, which is made when it is first needed.
func NewMirrors(dir string) *Mirrors { return &Mirrors{dir: dir, trees: map[string]*Tree{}} }

// Get returns the mirror with the id.
func (m *Mirrors) Get(id string) Mirror { return Mirror{all: m, id: id} }

var (
	remoteSource = regexp.MustCompile(`^([a-z][a-z0-9+]*://|[\w.-]+@[\w.-]+:)`)
	commitID     = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	notInName    = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
)

// IsRemote reports whether source is a URL rather than a path.
func IsRemote(source string) bool { return remoteSource.MatchString(source) }

// Import mirrors a commit with its submodules. The result has no mount or setup yet.
func (m *Mirrors) Import(ctx context.Context, origin Origin) (domain.Checkout, error) {
	env := origin.env()
	repo, commit, err := m.resolve(ctx, origin.Source, cmp.Or(origin.Ref, "HEAD"), env)
	if err != nil {
		return domain.Checkout{}, err
	}
	if err := m.Get(repo.ID).fetch(ctx, repo.Source, commit, env); err != nil {
		return domain.Checkout{}, unreachable(repo.Source, err)
	}
	submodules, err := m.importSubmodules(ctx, repo, commit, "", env)
	return domain.Checkout{Repo: repo, Base: commit, Submodules: submodules}, err
}

func (m *Mirrors) resolve(ctx context.Context, source, ref string, env []string) (domain.Repo, string, error) {
	if parsed, err := url.Parse(source); err == nil && parsed.User != nil && strings.HasPrefix(parsed.Scheme, "http") {
		return domain.Repo{}, "", domain.Problemf(domain.CodeRepository, "the repository's URL holds a credential").
			Then("Leave it out of the URL, and let git's credential helper supply it.")
	}
	if describe(source).Uploaded() && !commitID.MatchString(ref) {
		return domain.Repo{}, "", domain.Problemf(domain.CodeRepository, "an uploaded repository has no %q, only commits", ref).Then("Name a commit by its id.")
	}
	if repo := describe(source); commitID.MatchString(ref) && (!repo.Local || m.Get(repo.ID).renew(ref)) {
		return repo, ref, nil
	}
	if IsRemote(source) {
		out, err := call{dir: "/", args: []string{"ls-remote", "--", source, ref, ref + "^{}"}, env: env, operator: true}.run(ctx)
		commit := bestMatch(strings.Fields(out), ref)
		if err == nil && commit == "" {
			err = &gitError{fmt.Sprintf("it has no commit %q", ref)}
		}
		if err != nil {
			return domain.Repo{}, "", unreachable(source, err)
		}
		return describe(source), commit, nil
	}
	if !filepath.IsAbs(source) {
		return domain.Repo{}, "", domain.Problemf(domain.CodeRepository, "%q is no repository of the project's, no absolute path and no URL", source).
			Then("Give its name in agentos.yml, its path on the server's machine, or its URL.")
	}
	checkout, err := FindCheckout(ctx, source)
	if err != nil {
		return domain.Repo{}, "", err
	}
	commit, err := checkout.Resolve(ctx, ref)
	return describe(checkout.Path), commit, err
}

// bestMatch reads pairs of commit and ref. ls-remote matches any ref that ends in
// the name, so that "main" also gives refs/heads/someone/main.
func bestMatch(listed []string, ref string) string {
	for _, name := range []string{ref + "^{}", ref, "refs/heads/" + ref, "refs/tags/" + ref + "^{}", "refs/tags/" + ref} {
		if at := slices.Index(listed, name); at > 0 {
			return listed[at-1]
		}
	}
	return ""
}

func describe(source string) domain.Repo {
	name := strings.TrimSuffix(path.Base(strings.TrimSuffix(source, "/.git")), ".git")
	return domain.Repo{
		ID: domain.Hash(source)[:12], Source: source, Local: !IsRemote(source),
		Name: cmp.Or(strings.Trim(notInName.ReplaceAllString(name, "-"), ".-"), "repo"),
	}
}

func unreachable(source string, err error) error {
	if !refused(err) {
		return err
	}
	return domain.Problemf(domain.CodeRepository, "cannot fetch from %s: %v", source, err).
		Then("Check that `git clone` can copy it whole on the server's machine, without a prompt.")
}

// ObjectFormat names the hash that a commit id was made with.
func ObjectFormat(commit string) string {
	if len(commit) == 64 {
		return "sha256"
	}
	return "sha1"
}
