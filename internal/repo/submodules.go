package repo

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"agentos/internal/domain"
)

// importSubmodules mirrors the submodules of a commit, and theirs, parents first.
// at is the parent's path from the top of the checkout.
func (m *Mirrors) importSubmodules(ctx context.Context, parent domain.Repo, commit, at string, env []string) ([]domain.Submodule, error) {
	tree, err := m.Get(parent.ID).Tree(ctx, commit)
	if err != nil || len(tree.Gitlinks) == 0 {
		return nil, err
	}
	addresses := tree.submoduleAddresses(ctx)
	var all []domain.Submodule
	for _, link := range tree.Gitlinks {
		address, declared := addresses[link.Path]
		if !declared {
			continue // git, too, leaves such a folder empty
		}
		repo, err := m.fetchSubmodule(ctx, parent, link, address, env)
		if err != nil {
			return nil, err
		}
		submodule := domain.Submodule{Path: path.Join(at, link.Path), Parent: at, RepoID: repo.ID}
		nested, err := m.importSubmodules(ctx, repo, link.ID, submodule.Path, env)
		if err != nil {
			return nil, err
		}
		all = append(append(all, submodule), nested...)
	}
	return all, nil
}

// fetchSubmodule prefers the copy in the operator's checkout, which needs no
// network and may hold commits that were never pushed.
func (m *Mirrors) fetchSubmodule(ctx context.Context, parent domain.Repo, link Entry, address string, env []string) (domain.Repo, error) {
	origin := parent.Source
	if parent.Uploaded() {
		if repo := describe(parent.Source + "/" + link.Path); m.Get(repo.ID).fetch(ctx, repo.Source, link.ID, env) == nil {
			return repo, nil
		}
	}
	if parent.Local {
		repo := describe(filepath.Join(parent.Source, link.Path))
		if _, err := os.Stat(filepath.Join(repo.Source, ".git")); err == nil && m.Get(repo.ID).fetch(ctx, repo.Source, link.ID, env) == nil {
			return repo, nil
		}
		configured, _ := Checkout{parent.Source}.git("config", "remote.origin.url").line(ctx) // there may be none
		origin = cmp.Or(configured, origin)
	}
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		prefix := remoteSource.FindString(origin)
		address = prefix + path.Join(origin[len(prefix):], address)
	}
	repo := describe(address)
	var err error = &gitError{"a repository from elsewhere may not name a path on this machine"}
	if onThisMachine := func(r domain.Repo) bool { return r.Local || strings.HasPrefix(r.Source, "file:") }; onThisMachine(parent) || !onThisMachine(repo) {
		err = m.Get(repo.ID).fetch(ctx, address, link.ID, env)
	}
	if refused(err) {
		err = domain.Problemf(domain.CodeRepository, "cannot fetch the submodule %s: %v", link.Path, err).
			Then("In a local checkout, run: git submodule update --init --recursive")
	}
	return repo, err
}

// submoduleAddresses reads .gitmodules into URLs by path. A missing or broken one declares nothing.
func (t *Tree) submoduleAddresses(ctx context.Context) map[string]string {
	out, _ := t.mirror.git("config", "--blob", t.Commit+":.gitmodules", "--no-includes", "--null", "--list").run(ctx)
	settings := map[string]string{}
	for _, setting := range splitNUL(out) {
		key, value, _ := strings.Cut(setting, "\n")
		settings[key] = value
	}
	addresses := map[string]string{}
	for key, value := range settings {
		if name, ok := strings.CutSuffix(key, ".path"); ok {
			addresses[value] = settings[name+".url"]
		}
	}
	return addresses
}
