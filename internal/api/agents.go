package api

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/policy"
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

func (s *Server) agentRoutes() {
	route(s, operation(http.MethodGet, "/projects/{project}/agents", "listAgents", "List a project's agents, built-in ones included"), func(ctx context.Context, in *InProject) (store.Page[AgentReach], error) {
		catalog, err := s.Projects.Current(ctx, in.Project)
		if err != nil {
			return store.Page[AgentReach]{}, err
		}
		names := slices.Sorted(maps.Keys(catalog.Agents))
		agents := make([]AgentReach, len(names))
		for i := 0; err == nil && i < len(names); i++ {
			agents[i], err = s.reach(ctx, in.Project, names[i])
		}
		return all(agents, err)
	})
	route(s, operation(http.MethodGet, "/projects/{project}/agents/{name}", "getAgent", "Show an agent's profile, and all that it can reach"), func(ctx context.Context, in *Named) (AgentReach, error) {
		return s.reach(ctx, in.Project, in.Name)
	})
	route(s, operation(http.MethodPost, "/grants/explain", "explainGrants", "Put a manifest in plain words"), func(_ context.Context, in *struct{ Body domain.Manifest }) (store.Page[policy.Reach], error) {
		return all(policy.Explain(in.Body), nil)
	})
}

func (s *Server) reach(ctx context.Context, project, name string) (AgentReach, error) {
	subject, _, err := s.Intake.Issuer.Subject(ctx, project, name)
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
