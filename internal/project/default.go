package project

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
)

//go:embed builder.md
var builderPrompt string

// Builder returns the current profile of a project's default builder.
func Builder(project string) domain.Profile {
	profile := domain.Profile{
		Project: project, Agent: "builder", Prompt: builderPrompt,
		Capabilities: []string{"code.read", "code.write", "git.commit", "tests.run"},
	}
	profile.ID = "p-" + domain.Hash(profile.Project, profile.Agent, profile.Prompt, strings.Join(profile.Capabilities, " "))[:12]
	return profile
}

// EnsureDefault creates the default project, unless it exists.
func EnsureDefault(ctx context.Context, s *store.Store, now time.Time) error {
	project := domain.Project{Slug: domain.DefaultProject, Name: domain.DefaultProject, CreatedAt: now}
	if err := s.AddProject(ctx, project, Builder(project.Slug)); err != nil {
		return err
	}
	if _, err := s.ProjectVersion(ctx, project.Slug); !notFound(err) {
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
