package api

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/project"
	"agentos/internal/store"
)

// AgentReach answers "what can this agent reach?".
type AgentReach struct {
	Name string `json:"name"`
	domain.Profile
	Manifest domain.Manifest `json:"manifest" doc:"What a lone task of its would be granted now."`
	Reach    []policy.Reach  `json:"reach" doc:"The manifest in plain words."`
	// Servers holds what the sandboxes of its stdio servers may reach, which the agent itself cannot.
	Servers map[string]domain.Manifest `json:"servers,omitempty"`
}

// OfProject is the input of a route that takes its project as a parameter.
type OfProject struct {
	Project string `query:"project" default:"default" pattern:"^[\\w-]+$"`
}

// NewAgent asks for an agent.
type NewAgent struct {
	Name    string         `json:"name" pattern:"^[\\w-]+$"`
	Profile project.Fields `json:"profile,omitempty" doc:"The keys of an agent in agentos.yml."`
}

func (s *Server) agentRoutes() {
	route(s, operation(http.MethodGet, "/projects/{project}/agents", "listAgents", "List a project's agents, built-in ones included"), func(ctx context.Context, in *InProject) (store.Page[AgentReach], error) {
		return s.listAgents(ctx, in.Project)
	})
	route(s, operation(http.MethodGet, "/agents", "listAgentsOf", "The same, with the project as a parameter"), func(ctx context.Context, in *OfProject) (store.Page[AgentReach], error) {
		return s.listAgents(ctx, in.Project)
	})
	route(s, creation("/agents", "createAgent", "Create an agent, with its first profile"), func(ctx context.Context, in *struct {
		OfProject
		Body NewAgent
	}) (AgentReach, error) {
		return s.putProfile(ctx, in.Project, in.Body.Name, in.Body.Profile, true)
	})
	revise := creation("/agents/{name}/profiles", "createProfile", "Give an agent its next profile; its attempts keep the ones that they ran with")
	route(s, revise, func(ctx context.Context, in *struct {
		OfProject
		Name string         `path:"name" pattern:"^[\\w-]+$"`
		Body project.Fields `doc:"The keys of an agent in agentos.yml."`
	}) (AgentReach, error) {
		if _, err := s.reach(ctx, in.Project, in.Name); err != nil {
			return AgentReach{}, err
		}
		return s.putProfile(ctx, in.Project, in.Name, in.Body, false)
	})
	route(s, operation(http.MethodGet, "/projects/{project}/agents/{name}", "getAgent", "Show an agent's profile, and all that it can reach"), func(ctx context.Context, in *Named) (AgentReach, error) {
		return s.reach(ctx, in.Project, in.Name)
	})
	route(s, operation(http.MethodPost, "/grants/explain", "explainGrants", "Put a manifest in plain words"), func(_ context.Context, in *struct{ Body domain.Manifest }) (store.Page[policy.Reach], error) {
		return all(policy.Explain(in.Body), nil)
	})
}

func (s *Server) listAgents(ctx context.Context, slug string) (store.Page[AgentReach], error) {
	catalog, err := s.Projects.Current(ctx, slug)
	if err != nil {
		return store.Page[AgentReach]{}, err
	}
	names := slices.Sorted(maps.Keys(catalog.Agents))
	agents := make([]AgentReach, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		agents[i], err = s.reach(ctx, slug, names[i])
	}
	return all(agents, err)
}

func (s *Server) putProfile(ctx context.Context, slug, name string, fields project.Fields, onlyNew bool) (AgentReach, error) {
	if _, err := s.changeProject(ctx, slug, func() (project.Outcome, error) { return s.Projects.PutAgent(ctx, slug, name, fields, onlyNew) }); err != nil {
		return AgentReach{}, err
	}
	return s.reach(ctx, slug, name)
}

func (s *Server) reach(ctx context.Context, slug, name string) (AgentReach, error) {
	subject, _, err := s.Intake.Issuer.Subject(ctx, slug, name)
	if err != nil {
		return AgentReach{}, err
	}
	subject.Mandate = &domain.Mandate{Route: s.Intake.RouteOf(subject.Profile)}
	reach := AgentReach{Name: name, Profile: subject.Profile, Manifest: subject.Manifest(), Servers: map[string]domain.Manifest{}}
	reach.Reach = policy.Explain(reach.Manifest)
	for _, access := range subject.Profile.MCP {
		if access.Server.Command != "" {
			reach.Servers[access.Server.Name] = subject.ServerManifest(access.Server)
		}
	}
	return reach, nil
}
