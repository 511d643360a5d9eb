// Package project keeps each project's agentos.yml, and serves what it means.
// The file is the only record: an edit by API is an edit of the file.
package project

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/keyed"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
	"agentos/internal/store"
)

// Catalog is one revision of a project. It is shared, so do not change it.
type Catalog = catalog.Catalog

// Service keeps the projects.
type Service struct {
	store *store.Store
	now   func() time.Time
	cache sync.Map // from a slug to its *loaded
	// These only spare work. The version of a file is what keeps nodes apart.
	loading, changing keyed.Mutex
}

// loaded is what a version of a file means to this program.
type loaded struct {
	version int64
	catalog *Catalog
	err     error
}

// NewService returns the service of a store.
func NewService(s *store.Store) *Service { return &Service{store: s, now: time.Now} }

// Current returns a project as it stands, by any node's last commit. Every profile in
// it is stored. After an upgrade that takes a write, so never call it in a transaction.
func (s *Service) Current(ctx context.Context, slug string) (*Catalog, error) {
	version, err := s.store.ProjectVersion(ctx, slug)
	if err != nil {
		return nil, err
	}
	if known := s.cached(slug, version); known != nil {
		return known.catalog, known.err
	}
	unlock, err := s.loading.Lock(ctx, slug)
	if err != nil {
		return nil, err
	}
	defer unlock()
	known := s.cached(slug, version)
	for known == nil {
		if known, err = s.load(ctx, slug); err != nil && !errors.Is(err, store.ErrStale) {
			return nil, err
		}
	}
	s.cache.Store(slug, known)
	return known.catalog, known.err
}

func (s *Service) cached(slug string, version int64) *loaded {
	if known, ok := s.cache.Load(slug); ok && known.(*loaded).version == version {
		return known.(*loaded)
	}
	return nil
}

func (s *Service) load(ctx context.Context, slug string) (*loaded, error) {
	file, err := s.store.ProjectFile(ctx, slug)
	if err != nil {
		return nil, err
	}
	current, err := catalog.Load(file.Content, file.Folder)
	if err != nil {
		return &loaded{version: file.Version, err: domain.Problemf(domain.CodeSettings, "this version of AgentOS cannot use the project %q, as its %v", slug, err).
			Then("Get the file with `agentos pull`, mend it, and push it.")}, nil
	}
	if err := s.store.KeepProfiles(ctx, slug, file.Version, current.Agents); err != nil {
		return nil, err
	}
	return &loaded{version: file.Version, catalog: current}, nil
}

// History returns the profiles that an agent has had, oldest first. A deleted agent keeps its history.
func (s *Service) History(ctx context.Context, slug, agent string) ([]domain.Profile, error) {
	current, err := s.Current(ctx, slug)
	if err != nil {
		return nil, err
	}
	profiles, err := s.store.ProfileHistory(ctx, slug, agent)
	if err == nil && len(profiles) == 0 {
		err = unknown("agent", agent, current.Agents)
	}
	return profiles, err
}

func unknown[T any](kind, name string, known map[string]T) error {
	return domain.Problemf(domain.CodeNotFound, "there is no %s %s%s", kind, yamldoc.Quote(name), yamldoc.Hint(name, maps.Keys(known))).
		Then("See what there is with: agentos %s list", kind)
}

// Loaded is Current for a caller inside a transaction, as loading a project may write. It reports false unless the
// project's present version is loaded already. The catalog of one that cannot be read is nil.
func (s *Service) Loaded(ctx context.Context, slug string) (*Catalog, bool) {
	version, err := s.store.ProjectVersion(ctx, slug)
	if known := s.cached(slug, version); err == nil && known != nil {
		return known.catalog, true
	}
	return nil, false
}
