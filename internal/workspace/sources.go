package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/target"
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
	sealing := &sealRecorder{Target: m.Target}
	apart := &Manager{Target: sealing, Mirrors: repo.NewMirrors(filepath.Join(dir, "repos")), Dir: filepath.Join(dir, "setups"), Limits: m.Limits, Never: m.Never}
	return apart, func(ctx context.Context) (err error) {
		for _, layer := range sealing.layers {
			err = errors.Join(err, m.Discard(ctx, layer))
		}
		return err
	}
}

type sealRecorder struct {
	target.Target
	layers []string
}

func (s *sealRecorder) Seal(ctx context.Context, volume, layer string) error {
	s.layers = append(s.layers, layer)
	return s.Target.Seal(ctx, volume, layer)
}
