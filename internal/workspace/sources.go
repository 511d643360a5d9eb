package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/repo"
)

// Sources returns the commits that a workspace at commits is made from, submodules included, by their mirror's id.
func (m *Manager) Sources(ctx context.Context, w domain.Workspace, commits domain.Commits) (map[string][]string, error) {
	sources := map[string][]string{}
	for _, c := range w.Checkouts {
		for _, commit := range []string{c.Base, commits[c.Repo.Name]} {
			repos, err := m.nested(ctx, c, commit)
			if err != nil {
				return nil, err
			}
			for _, each := range repos {
				if id := each.mirror.ID(); !slices.Contains(sources[id], each.commit) {
					sources[id] = append(sources[id], each.commit)
				}
			}
		}
	}
	return sources, nil
}

// Apart returns a manager with mirrors of its own in dir, for one caller at a time. Layers are
// named for their mirrors, so with new ids it shares none with m. discard removes those that it made.
func (m *Manager) Apart(dir string) (_ *Manager, discard func(context.Context) error) {
	var made [][2]string
	apart := &Manager{
		Targets: m.Targets, Mirrors: repo.NewMirrors(filepath.Join(dir, "repos")), Dir: filepath.Join(dir, "setups"), Limits: m.Limits, Never: m.Never,
		sealing: func(target, layer string) { made = append(made, [2]string{target, layer}) },
	}
	return apart, func(ctx context.Context) (err error) {
		for _, layer := range made {
			err = errors.Join(err, m.Discard(ctx, layer[0], layer[1]))
		}
		return err
	}
}
