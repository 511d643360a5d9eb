package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/keyed"
)

// Mirrors is the folder of all mirrors.
type Mirrors struct {
	dir      string
	fetching keyed.Mutex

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

// Import mirrors a commit of source, a path or a URL, with its submodules. ref
// names the commit, and is HEAD if empty. The result has no setup or toolchain yet.
func (m *Mirrors) Import(ctx context.Context, source, ref string) (domain.Workspace, error) {
	repo, commit, err := m.resolve(ctx, source, cmp.Or(ref, "HEAD"))
	if err != nil {
		return domain.Workspace{}, err
	}
	if err := m.Get(repo.ID).fetch(ctx, repo.Source, commit); err != nil {
		return domain.Workspace{}, unreachable(repo.Source, err)
	}
	submodules, err := m.importSubmodules(ctx, repo, commit, "")
	return domain.Workspace{Repo: repo, Base: commit, Submodules: submodules}, err
}

func (m *Mirrors) resolve(ctx context.Context, source, ref string) (domain.Repo, string, error) {
	if parsed, err := url.Parse(source); err == nil && parsed.User != nil && strings.HasPrefix(parsed.Scheme, "http") {
		return domain.Repo{}, "", domain.Problemf(domain.CodeRepository, "the repository's URL holds a credential").
			Then("Leave it out of the URL, and let git's credential helper supply it.")
	}
	if repo := describe(source); commitID.MatchString(ref) && (!repo.Local || m.Get(repo.ID).kept(ref)) {
		return repo, ref, nil
	}
	if IsRemote(source) {
		out, err := call{dir: "/", args: []string{"ls-remote", "--", source, ref, ref + "^{}"}, env: transports, operator: true}.run(ctx)
		fields := strings.Fields(out)
		if err == nil && len(fields) == 0 {
			err = &gitError{fmt.Sprintf("it has no commit %q", ref)}
		}
		if err != nil {
			return domain.Repo{}, "", unreachable(source, err)
		}
		return describe(source), fields[len(fields)-2], nil
	}
	if !filepath.IsAbs(source) {
		return domain.Repo{}, "", domain.Problemf(domain.CodeRepository, "%q is neither an absolute path nor a URL", source).
			Then("Name the repository by its path on the server's machine, or by its URL.")
	}
	checkout, err := FindCheckout(ctx, source)
	if err != nil {
		return domain.Repo{}, "", err
	}
	commit, err := checkout.Resolve(ctx, ref)
	return describe(checkout.Path), commit, err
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

// transports leaves out those that run a command named by the URL.
var transports = []string{"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"}

// fetch brings a commit into the mirror for good, with the tags in its history.
func (r Mirror) fetch(ctx context.Context, source, commit string) error {
	if r.kept(commit) {
		return nil
	}
	unlock, err := r.all.fetching.Lock(ctx, r.id)
	if err != nil {
		return err
	}
	defer unlock()
	if err := r.create(ctx, commit); err != nil {
		return err
	}
	fetch := r.git("-c", "fetch.unpackLimit=1", "fetch", "--quiet", "--update-shallow", "--force", "--no-write-fetch-head",
		"--no-recurse-submodules", "--", source, commit+":"+keptRef(commit))
	fetch.operator, fetch.env = true, append(fetch.env, transports...)
	_, err = fetch.run(ctx)
	return err
}

// create makes the mirror if it is missing, and clears the locks of a fetch that was killed.
func (r Mirror) create(ctx context.Context, commit string) error {
	if _, err := os.Stat(r.dir()); err == nil {
		return errors.Join(os.RemoveAll(filepath.Join(r.dir(), "shallow.lock")), os.RemoveAll(filepath.Join(r.dir(), keptRef(commit)+".lock")))
	}
	draft := r.dir() + ".new"
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(draft, 0o700)); err != nil {
		return err
	}
	if _, err := (call{dir: draft, args: []string{"init", "--quiet", "--bare", "--template=", "--object-format=" + ObjectFormat(commit)}}).run(ctx); err != nil {
		return err
	}
	return os.Rename(draft, r.dir())
}

// ObjectFormat names the hash that a commit id was made with.
func ObjectFormat(commit string) string {
	if len(commit) == 64 {
		return "sha256"
	}
	return "sha1"
}
