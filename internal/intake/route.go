package intake

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"agentos/internal/backend/claude"
	"agentos/internal/backend/command"
	"agentos/internal/domain"
	"agentos/internal/provider"
	"agentos/internal/toolchain"
)

// Local is the part of an environment that says where its toolchains, its harness and its provider are.
type Local map[string]string

// Here returns this process's Local.
func Here() Local {
	local := Local{}
	for _, name := range append(provider.Variables(), toolchain.Variables...) {
		if value := os.Getenv(name); value != "" {
			local[name] = value
		}
	}
	return local
}

func (in *Intake) environment(brought Local) Local {
	if in.Automatic && len(brought) > 0 {
		return brought
	}
	return in.Own
}

func backendOf(route domain.Route) string {
	if route.Command != "" {
		return cmp.Or(route.Backend, command.Name)
	}
	return cmp.Or(route.Backend, claude.Name)
}

// RouteOf returns an agent's route with its backend's defaults, whether or not it could be taken now.
func (in *Intake) RouteOf(profile domain.Profile) domain.Route {
	route := domain.Route{Backend: profile.Backend, Model: profile.Model, Asked: profile.Model, Command: profile.Command, Target: profile.Target}
	if adapter, known := in.Backends[backendOf(route)]; known {
		route, _ = adapter.Resolve(route, "") // Route reports what is missing
	}
	return route
}

// Reroute finds a run's harness, provider and crew anew, for a resume. A lone task also takes up its agent's current route.
func (in *Intake) Reroute(ctx context.Context, state domain.RunState, brought Local) (domain.Route, map[string]domain.Member, error) {
	if state.Tasks[0].Agent == "" {
		route, crew, err := in.chainCrew(ctx, state.Run.Project, slices.DeleteFunc(slices.Clone(state.Tasks), func(t *domain.Task) bool { return !t.Open() }), brought)
		return cmp.Or(route, state.Run.Route), over(state.Run.Crew, crew), err
	}
	route := state.Run.Route
	if state.Goal == nil {
		subject, _, err := in.Issuer.Subject(ctx, state.Run.Project, state.Tasks[0].Agent)
		if err != nil {
			return route, nil, err
		}
		route = in.RouteOf(subject.Profile)
		route.ProviderName, route.Provider, route.KeyID = state.Run.Route.ProviderName, state.Run.Route.Provider, state.Run.Route.KeyID
	}
	route, err := in.Route(route, brought)
	crew, crewErr := in.Crew(ctx, state.Run.Project, state.Tasks[0].Agent, route, state.Goal != nil, brought)
	// A member that cannot be routed now keeps its place, so that its tasks stop with the cause.
	return route, over(state.Run.Crew, crew), cmp.Or(err, crewErr)
}

// Route completes a route and makes sure that it can be taken.
func (in *Intake) Route(route domain.Route, brought Local) (domain.Route, error) {
	if _, err := in.Settings.Read(); err != nil {
		return route, err
	}
	route.Policy, route.Target = "explicit", cmp.Or(route.Target, in.TargetName)
	if route.Target != in.TargetName {
		return route, invalid("there is no target %q", route.Target).Then("Use --target %s.", in.TargetName)
	}
	route.Backend = backendOf(route)
	adapter, known := in.Backends[route.Backend]
	if !known {
		return route, invalid("there is no backend %q", route.Backend).Then("Use --backend %s.", strings.Join(slices.Sorted(maps.Keys(in.Backends)), " or "))
	}
	route, harnessErr := adapter.Resolve(route, in.environment(brought)["PATH"])
	route, err := in.provide(route, brought)
	return route, cmp.Or(err, harnessErr)
}
