// Package project holds the catalog of projects and their agents.
package project

import (
	"context"
	_ "embed"
	"strings"
	"time"

	"agentos/internal/domain"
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

// EnsureDefault stores the default project and its builder's current profile.
func EnsureDefault(ctx context.Context, s *store.Store, now time.Time) error {
	return s.AddProject(ctx, domain.Project{Slug: domain.DefaultProject, Name: "Default", CreatedAt: now}, Builder(domain.DefaultProject))
}
