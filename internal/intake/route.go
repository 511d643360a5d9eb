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
	"agentos/internal/policy"
	"agentos/internal/provider"
	"agentos/internal/route"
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
	route := domain.Route{Backend: profile.Backend, Model: profile.Model, Asked: profile.Model, Command: profile.Command, Target: profile.Target, Subscription: profile.Subscription}
	if adapter, known := in.Backends[backendOf(route)]; known {
		route, _ = adapter.Resolve(route, "") // Route reports what is missing
	}
	return route
}

// route gives the subject's mandate its route, its crew, and each agent's leeway.
func (in *Intake) route(ctx context.Context, subject policy.Subject, local Local) error {
	m, r := subject.Mandate, in.newRouter(subject, local)
	if m.Routing.Model == "" {
		m.Route = in.followKey(m.Route, local)
	}
	base, leadErr := in.Route(m.Route, local)
	m.Route, leadErr = r.settle(subject.Profile, base, leadErr)
	crew, err := in.Crew(ctx, subject.Profile.Project, subject.Profile.Agent, m.Route, subject.GoalID != "", local)
	// After a resume, a member that cannot be routed now keeps its place, so that its tasks stop with the cause.
	m.Crew = overlay(m.Crew, crew)
	return cmp.Or(leadErr, err, r.crew(ctx))
}

// routeChain is route for a template's mandate, in which each of the tasks' agents leads.
func (in *Intake) routeChain(ctx context.Context, slug string, m *domain.Mandate, tasks []*domain.Task, local Local) error {
	catalog, err := in.Issuer.Projects.Current(ctx, slug)
	if err != nil {
		return err
	}
	r := in.newRouter(policy.Subject{Organization: in.Issuer.Organization(), Project: catalog.Policy, Repos: catalog.Repos, Mandate: m}, local)
	first, leads, helpers, err := r.chainCrew(ctx, slug, tasks)
	if m.Route, m.Crew = cmp.Or(first, m.Route), overlay(m.Crew, overlay(helpers, leads)); err != nil {
		return err
	}
	// After a resume the rest include the agents of finished steps, to which work may go back.
	for _, name := range slices.Sorted(maps.Keys(m.Crew)) {
		member := m.Crew[name]
		profile, known := catalog.Agents[name]
		if _, settled := leads[name]; settled || !known {
			continue
		}
		if member.Route, err = r.settle(profile, member.Route, nil); err == nil {
			m.Crew[name] = member
		} else if slices.ContainsFunc(tasks, func(t *domain.Task) bool { return t.Agent == name }) {
			return ofAgent(name, err)
		}
	}
	return nil
}

// Reroute returns a run's mandate with its harnesses, providers and crew found anew, for a resume. A lone task also takes up its agent's current route.
func (in *Intake) Reroute(ctx context.Context, state domain.RunState, brought Local) (domain.Mandate, error) {
	m := state.Run.Mandate
	if state.Tasks[0].Agent == "" {
		err := in.routeChain(ctx, state.Run.Project, &m, slices.DeleteFunc(slices.Clone(state.Tasks), func(t *domain.Task) bool { return !t.Open() }), brought)
		return m, err
	}
	subject, _, err := in.Issuer.Subject(ctx, state.Run.Project, state.Tasks[0].Agent)
	if err != nil {
		return m, err
	}
	if subject.GoalID, subject.Mandate = state.Run.GoalID, &m; state.Goal == nil {
		m.Route = in.RouteOf(subject.Profile)
		m.Route.ProviderName, m.Route.Provider, m.Route.KeyID = state.Run.Route.ProviderName, state.Run.Route.Provider, state.Run.Route.KeyID
	}
	err = in.route(ctx, subject, brought)
	return m, err
}

// Route completes a route and makes sure that it can be taken.
func (in *Intake) Route(route domain.Route, brought Local) (domain.Route, error) {
	if _, err := in.Settings.Read(); err != nil {
		return route, err
	}
	route.Policy, route.Backend = string(domain.Explicit), backendOf(in.followModel(route))
	target, err := in.targetOf(route)
	if route.Target = cmp.Or(target, route.Target); err != nil {
		return route, err
	}
	adapter, known := in.Backends[route.Backend]
	if !known {
		return route, invalid("there is no backend %q", route.Backend).Then("Use --backend %s.", strings.Join(slices.Sorted(maps.Keys(in.Backends)), " or "))
	}
	route, harnessErr := adapter.Resolve(route, in.environment(brought)["PATH"])
	route, err = in.provide(route, brought)
	return route, cmp.Or(err, harnessErr)
}

// targetOf names the target that a route has before an attempt chooses among all that suit it.
func (in *Intake) targetOf(r domain.Route) (string, error) {
	var names []string
	targets := in.Targets()
	if at := slices.IndexFunc(targets, func(t route.Target) bool { return t.Hosts == r.Backend }); at >= 0 {
		return targets[at].Name, nil
	}
	for _, t := range targets {
		if t.Hosts == "" && t.Is(cmp.Or(r.Target, in.DefaultTarget())) {
			return t.Name, nil
		}
		if t.Hosts == "" {
			names = append(names, t.Name)
		}
	}
	return "", invalid("there is no target %q", r.Target).Then("Use --target %s. Docker and Kubernetes are added under targets in config.yml.", strings.Join(names, " or "))
}
