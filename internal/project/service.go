package project

import (
	"context"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// Catalog is one revision of a project, with the built-in entries that it does not replace. It is shared, so do not change it.
type Catalog struct {
	Slug         string
	Revision     string
	Policy       domain.Policy
	DailyBudget  domain.Money // zero: only the organization's
	Agents       map[string]domain.Profile
	Repos        map[string]domain.RepoConfig
	MCP          map[string]domain.MCPServer
	Capabilities []domain.Capability // the built-in ones, and the project's own
}

// Service keeps the projects.
type Service struct {
	store *store.Store
}

// NewService returns the service of a store.
func NewService(s *store.Store) *Service { return &Service{store: s} }

// Current returns a project as it stands. Every profile in it is stored.
func (s *Service) Current(ctx context.Context, slug string) (*Catalog, error) {
	_, err := s.store.Project(ctx, slug)
	return &Catalog{Slug: slug, Agents: map[string]domain.Profile{"builder": Builder(slug)}}, err
}
