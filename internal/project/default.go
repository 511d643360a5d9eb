package project

import (
	"context"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
)

// EnsureDefault creates the default project, unless it exists.
func EnsureDefault(ctx context.Context, s *store.Store, now time.Time) error {
	project := domain.Project{Slug: domain.DefaultProject, Name: domain.DefaultProject, CreatedAt: now}
	if _, err := s.ProjectVersion(ctx, project.Slug); !domain.HasCode(err, domain.CodeNotFound) {
		return err
	}
	content := catalog.Blank(project.Slug)
	blank, err := catalog.Load(content, "")
	if err == nil {
		err = s.SaveProject(ctx, project, store.ProjectFile{Content: content}, blank.Agents, now)
	}
	if errors.Is(err, store.ErrStale) {
		return nil // another node came first
	}
	return err
}
