package workspace

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/store"
	"agentos/internal/target"
)

const (
	checkoutPrefix = "checkout-"
	// nearFiles is how many files may differ from a checkout layer that is reused.
	// Past it, catching up in every sandbox costs more than a new layer does once.
	nearFiles = 300
	// nearLayers is how many of the most recently used layers are considered.
	nearLayers = 4
)

func checkoutName(c domain.Checkout, commit string) string {
	return checkoutPrefix + domain.Hash(c.Repo.ID, c.Repo.Name, c.Mount)[:12] + "-" + commit
}

// ignoreFile lists what a repository's setup made, which is no part of anyone's work.
func ignoreFile(c domain.Checkout) string { return Private + "/ignore-" + c.Repo.Name }

// checkoutLayer returns the commit of a layer from which the run's base is quickly
// reached. It is the base or in its history, so it shows no other run's work.
func (m *Manager) checkoutLayer(ctx context.Context, r Request, c domain.Checkout) (string, error) {
	name := checkoutName(c, c.Base)
	unlock, err := m.building.Lock(ctx, r.key(name))
	if err != nil {
		return "", err
	}
	defer unlock()
	at := c.Base
	if near, known := m.checkouts.Load(r.key(name)); known {
		at = near.(string)
	}
	if exists, err := r.on.Has(ctx, checkoutName(c, at)); exists || err != nil {
		return at, err
	}
	if at, err = m.nearLayer(ctx, r, c); at != "" || err != nil {
		m.checkouts.Store(r.key(name), at)
		return at, err
	}
	m.checkouts.Delete(r.key(name))
	r.Log.Phase("checking out %s at %s", c.Repo.Name, domain.Short(c.Base))
	return c.Base, m.buildLayer(ctx, r.only(c, c.Base), func(s *Sandbox) (string, error) {
		const identity = "[user]\n\tname = AgentOS\n\temail = agentos@localhost\n"
		return name, errors.Join(
			s.WriteFile(ctx, stateFile, 0o644, strings.NewReader(unready)),
			s.WriteFile(ctx, target.Home+"/.config/git/config", 0o644, strings.NewReader(identity)))
	})
}

func (m *Manager) nearLayer(ctx context.Context, r Request, c domain.Checkout) (string, error) {
	volumes, err := r.on.List(ctx)
	if err != nil {
		return "", err
	}
	prefix, mirror := checkoutName(c, ""), m.Mirrors.Get(c.Repo.ID)
	volumes = slices.DeleteFunc(volumes, func(v target.Volume) bool { return !strings.HasPrefix(v.Name, prefix) })
	slices.SortFunc(volumes, func(a, b target.Volume) int { return b.LastUsed.Compare(a.LastUsed) })
	for _, volume := range volumes[:min(len(volumes), nearLayers)] {
		at := strings.TrimPrefix(volume.Name, prefix)
		if !mirror.Descends(ctx, c.Base, at) {
			continue
		}
		changed, err := mirror.Changed(ctx, at, c.Base)
		if err != nil {
			return "", err
		}
		submoduleMoved := slices.ContainsFunc(c.Submodules, func(s domain.Submodule) bool { return slices.Contains(changed, s.Path) })
		if len(changed) <= nearFiles && !submoduleMoved && !slices.Contains(changed, ".gitmodules") {
			return at, nil
		}
	}
	return "", nil
}

// only narrows a request to one repository, at a commit.
func (r Request) only(c domain.Checkout, commit string) Request {
	r.Checkouts, r.Commits = []domain.Checkout{c}, domain.Commits{c.Repo.Name: commit}
	return r
}

// buildLayer clones a request's repositories into a new volume, lets finish work
// on it, and seals it under the name that finish returns.
func (m *Manager) buildLayer(ctx context.Context, r Request, finish func(*Sandbox) (string, error)) (err error) {
	r.Volume, r.Programs, r.Access = target.DraftPrefix+store.NewID("v"), nil, r.Access.forSetup()
	defer func() { err = errors.Join(err, m.Discard(ctx, r.Target, r.Volume)) }()
	s, err := m.start(ctx, r, nil, r.limits)
	if err != nil {
		return err
	}
	defer s.Close()
	for _, c := range r.Checkouts {
		repos, err := m.nested(ctx, c, r.Commits[c.Repo.Name])
		if err != nil {
			return err
		}
		for _, each := range repos {
			if err := s.clone(ctx, each); err != nil {
				return err
			}
		}
		if _, err := s.exec(ctx, own{script: script("populate"), args: dirs(repos)}); err != nil {
			return err
		}
	}
	name, err := finish(s)
	if err != nil {
		return err
	}
	s.Close()
	if m.sealing != nil {
		m.sealing(r.Target, name)
	}
	return r.on.Seal(ctx, r.Volume, name)
}

// placed is a repository at its place in a sandbox.
type placed struct {
	path   string // from the top of the checkout; empty for the top one
	dir    string
	mirror repo.Mirror
	commit string
	ignore string
}

// nested returns the repository at commit, followed by those of its approved submodules that commit still has.
func (m *Manager) nested(ctx context.Context, c domain.Checkout, commit string) ([]placed, error) {
	all := []placed{{dir: c.Mount, mirror: m.Mirrors.Get(c.Repo.ID), commit: commit, ignore: ignoreFile(c)}}
	for _, submodule := range c.Submodules {
		parent := slices.IndexFunc(all, func(p placed) bool { return p.path == submodule.Parent })
		if parent < 0 {
			continue
		}
		tree, err := all[parent].mirror.Tree(ctx, all[parent].commit)
		if err != nil {
			return nil, err
		}
		for _, link := range tree.Gitlinks {
			if path.Join(submodule.Parent, link.Path) == submodule.Path {
				all = append(all, placed{submodule.Path, path.Join(c.Mount, submodule.Path), m.Mirrors.Get(submodule.RepoID), link.ID, "/dev/null"})
			}
		}
	}
	return all, nil
}

func dirs(repos []placed) []string {
	all := make([]string, len(repos))
	for i, each := range repos {
		all[i] = each.dir
	}
	return all
}

// clone gives a folder a fresh .git with the history of one commit. It writes no file outside .git.
func (s *Sandbox) clone(ctx context.Context, p placed) error {
	const staging = "/tmp/.agentos-clone"
	tags, err := p.mirror.Tags(ctx, p.commit)
	if err != nil {
		return err
	}
	shallow, err := p.mirror.Shallow()
	if err != nil {
		return err
	}
	for name, content := range map[string]string{"packed-refs": tags, "shallow": shallow} {
		if err := s.WriteFile(ctx, path.Join(staging, name), 0o644, strings.NewReader(content)); err != nil {
			return err
		}
	}
	return s.receive(ctx, p, "", own{script: script("clone"), args: []string{p.dir, p.commit, repo.ObjectFormat(p.commit), staging, p.ignore}})
}

// advance moves a sandbox's checkout from the commit of its layer to another.
func (m *Manager) advance(ctx context.Context, s *Sandbox, c domain.Checkout, from, to string) error {
	if from == to {
		return nil
	}
	before, err := m.nested(ctx, c, from)
	if err != nil {
		return err
	}
	after, err := m.nested(ctx, c, to)
	if err != nil {
		return err
	}
	kept := dirs(after)
	dropped := slices.DeleteFunc(dirs(before), func(dir string) bool { return slices.Contains(kept, dir) })
	return s.receive(ctx, after[0], from, own{script: script("advance"), args: append([]string{to}, dropped...), dir: c.Mount})
}

// receive runs a script with a pack on its stdin.
func (s *Sandbox) receive(ctx context.Context, p placed, have string, o own) error {
	return Pipe(func(w io.Writer) error { return p.mirror.Pack(ctx, p.commit, have, w) }, func(pack io.Reader) error {
		o.stdin = pack
		_, err := s.exec(ctx, o)
		return err
	})
}
