package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"agentos/internal/backend/claude"
	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/policy"
	"agentos/internal/provider"
	"agentos/internal/route"
)

// World implements engine.Offer.
func (in *Intake) World() route.World {
	current := in.Settings.Current()
	return route.World{Config: current.Routing, Providers: current.Providers(), Targets: in.Targets()}
}

// Levels implements engine.Offer. A project that cannot be read sets no limit here, as none of its attempts gets a permit.
func (in *Intake) Levels(ctx context.Context, project string) (engine.Levels, bool) {
	current := in.Settings.Current()
	levels := engine.Levels{Daily: domain.Money(current.DailyBudget), Limits: limitsOf(current.Policy, "organization")}
	catalog, loaded := in.Issuer.Projects.Loaded(ctx, project)
	if catalog != nil {
		levels.SourceDaily = catalog.DailyBudgetOf
		levels.ProjectDaily, levels.Limits = catalog.DailyBudget, append(levels.Limits, limitsOf(catalog.Policy, "project")...)
	}
	return levels, loaded
}

// Load implements engine.Offer.
func (in *Intake) Load(ctx context.Context, project string) error {
	_, err := in.Issuer.Projects.Current(ctx, project)
	return err
}

// Account implements engine.Offer.
func (in *Intake) Account(route domain.Route) string { return in.Keys.Account(route) }

func limitsOf(p domain.Policy, level string) []domain.RouteLimit {
	if limit, limits := p.RouteLimit(level); limits {
		return []domain.RouteLimit{limit}
	}
	return nil
}

// router works out the leeway of one mandate's agents.
type router struct {
	*Intake
	subject policy.Subject // of the agent that leads
	world   route.World
	local   Local
	pool    func() []domain.Route
}

func (in *Intake) newRouter(subject policy.Subject, local Local) *router {
	m, level := subject.Mandate, "task"
	if subject.GoalID != "" {
		level = "goal"
	}
	m.Routing.Agents = nil
	m.Routing.Limits = slices.Concat(limitsOf(subject.Organization, "organization"), limitsOf(subject.Project, "project"), limitsOf(m.Authority.Policy, level))
	r := &router{Intake: in, subject: subject, world: in.World(), local: local}
	r.pool = sync.OnceValue(r.takeable)
	return r
}

// settle gives an agent that leads its leeway, and makes sure that it has some route that it may take. base is its
// route under the explicit policy, which cannot be taken if baseErr says so. It returns the route that stands for it in the mandate.
func (r *router) settle(profile domain.Profile, base domain.Route, baseErr error) (domain.Route, error) {
	m, leeway := r.subject.Mandate, r.leeway(profile, base, true)
	routes := leeway.Routes
	if len(routes) == 0 {
		if routes = []domain.Route{base}; baseErr != nil {
			return base, baseErr
		}
	}
	chosen := route.Choose(route.Request{
		Routes: routes, Policy: leeway.Policy, Needs: leeway.Needs, Role: domain.RoleBuild, Risk: m.Risk.Class,
		Limits: append(slices.Clone(m.Routing.Limits), domain.RouteLimit{Level: "agent", Policy: leeway.Limit}),
		Runner: cmp.Or(m.Routing.Runner, leeway.Runner), Bound: m.Routing.Runner != "", Target: cmp.Or(m.Routing.Target, leeway.Target),
		Left: budget.Amount{Cost: m.Budget.Cost, Tokens: budget.Unlimited},
	}, r.world)
	switch {
	case chosen.Verdict == route.Forbidden:
		return base, domain.Problemf(domain.CodeDenied, "%s", chosen.Choice.Reason).Then("See the routes and targets that there are with: agentos routes")
	case leeway.Policy == "":
		return base, baseErr
	case chosen.Target.Hosts != "":
		// The crew may inherit the route, and has not asked for a hosted service.
		return routes[slices.IndexFunc(routes, func(twin domain.Route) bool { return twin.Model == chosen.Route.Model })], nil
	}
	return chosen.Route, nil
}

// crew gives each member its leeway.
func (r *router) crew(ctx context.Context) error {
	catalog, err := r.Issuer.Projects.Current(ctx, r.subject.Profile.Project)
	if err != nil {
		return err
	}
	m := r.subject.Mandate
	for _, name := range slices.Sorted(maps.Keys(m.Crew)) {
		if profile, known := catalog.Agents[name]; known && name != r.subject.Profile.Agent {
			r.leeway(profile, cmp.Or(m.Crew[name].Route, m.Route), m.Crew[name].Route == domain.Route{})
		}
	}
	return nil
}

// leeway records what an agent may choose from. base is its route under the explicit policy, and follows says that
// the goal's backend and model stand above the agent's own.
func (r *router) leeway(profile domain.Profile, base domain.Route, follows bool) domain.Leeway {
	m := r.subject.Mandate
	leeway := domain.Leeway{Target: profile.Target}
	if profile.Runner == domain.RunnerCloud || profile.Runner == domain.RunnerLocal {
		leeway.Runner = profile.Runner
	}
	if profile.Routing == domain.LocalOnly || profile.Routing == domain.PrivacyFirst {
		leeway.Limit = profile.Routing
	}
	backend, model := profile.Backend != "", profile.Model != "" && base.Asked != ""
	if follows {
		backend, model = backend || m.Routing.Backend != "", model || m.Routing.Model != ""
	}
	stated := cmp.Or(m.Authority.Policy.Routing, profile.Routing, r.subject.Project.Routing, r.subject.Organization.Routing)
	if stated == "" && len(r.world.Config.Routes) > 0 {
		stated = domain.CheapestCapable
	}
	if stated != "" && stated != domain.Explicit && base.Command+base.Subscription == "" && !base.Hosted {
		leeway.Routes = r.narrowed(base, backend, model)
	}
	if len(leeway.Routes) > 0 {
		leeway.Policy = stated
	}
	leeway.Routes = r.withOtherSide(leeway.Routes, base, cmp.Or(m.Routing.Runner, leeway.Runner), backend)
	if len(leeway.Routes) > 0 || base.Hosted {
		own := r.subject
		own.Profile = profile
		leeway.Needs = own.Manifest().Capabilities
	}
	if leeway.Runner+leeway.Target+string(leeway.Limit) != "" || leeway.Needs != nil {
		m.Routing.Agents = overlay(m.Routing.Agents, map[string]domain.Leeway{profile.Agent: leeway})
	}
	return leeway
}

// narrowed returns the routes of the pool that have base's backend and model, as far as those are named.
func (r *router) narrowed(base domain.Route, backend, model bool) (routes []domain.Route) {
	// A model that is named is a candidate even if it is not listed.
	if model {
		if _, err := r.Route(base, r.local); err == nil {
			routes = append(routes, base)
		}
	}
	for _, candidate := range r.pool() {
		if backend && candidate.Backend != base.Backend {
			// With no list, a backend that is named runs any model that it can speak to.
			var err error
			if candidate, err = r.Route(domain.Route{Backend: base.Backend, Model: candidate.Model, ProviderName: candidate.ProviderName}, r.local); err != nil || len(r.world.Config.Routes) > 0 {
				continue
			}
		}
		if candidate.Asked, candidate.Target = base.Asked, base.Target; (!model || candidate.Model == base.Model) && !slices.Contains(routes, candidate) {
			routes = append(routes, candidate)
		}
	}
	return routes
}

// withOtherSide adds the hosted service's twin of each Claude Code route for work that asks for the cloud,
// and the local twin of a hosted route for work that asks for a local runner.
func (r *router) withOtherSide(routes []domain.Route, base domain.Route, runner string, backendNamed bool) []domain.Route {
	originals := routes
	if len(routes) == 0 {
		originals = []domain.Route{base}
	}
	var twins []domain.Route
	add := func(original domain.Route, backend string) {
		original.Backend, original.Harness, original.Target, original.Hosted = backend, "", "", false
		if twin, err := r.Route(original, r.local); err == nil && twin.ProviderName == original.ProviderName {
			twins = append(twins, twin)
		}
	}
	for _, original := range originals {
		if runner == domain.RunnerLocal && original.Hosted {
			add(original, claude.Name)
		}
		for _, target := range r.world.Targets {
			if runner == domain.RunnerCloud && target.Hosts != "" && original.Backend == claude.Name && original.ProviderName == provider.Anthropic && !backendNamed {
				add(original, target.Hosts)
			}
		}
	}
	if len(twins) == 0 {
		return routes
	}
	return slices.Concat(originals, twins)
}

// anyModelHarness is the backend for the models of every other provider.
const anyModelHarness = "opencode"

// ownHarness names the backend that each stock provider's models are first tried on.
var ownHarness = map[string]string{provider.Anthropic: claude.Name, provider.OpenAI: "codex", provider.XAI: "grok"}

// takeable returns the listed routes, or with no list all models, as far as each has a key and a harness.
func (r *router) takeable() (routes []domain.Route) {
	listed := r.world.Config.Routes
	for i := 0; len(r.world.Config.Routes) == 0 && i < len(r.world.Providers); i++ {
		for _, model := range r.world.Providers[i].Models.Names() {
			listed = append(listed, route.Listed{Model: model, Provider: r.world.Providers[i].Name})
		}
	}
	for _, entry := range listed {
		backends := []string{entry.Backend}
		if entry.Backend == "" {
			served, _ := provider.For(r.world.Providers, domain.APIs, entry.Model)
			backends = append([]string{cmp.Or(ownHarness[cmp.Or(entry.Provider, served.Name)], anyModelHarness)}, slices.Sorted(maps.Keys(r.Backends))...)
		}
		for _, backend := range backends {
			found, err := r.Route(domain.Route{Backend: backend, Model: entry.Model, ProviderName: entry.Provider}, r.local)
			_, served := r.provider(found).Models.Lookup(entry.Model)
			if err == nil && !found.Hosted && (found.ProviderName == entry.Provider || entry.Provider == "" && (served || entry.Backend != "")) {
				routes = append(routes, found)
				break
			}
		}
	}
	return routes
}

func (r *router) provider(of domain.Route) provider.Provider {
	p, _ := provider.Named(r.world.Providers, of.ProviderName)
	return p
}

// Pool returns the routes that a policy would choose among.
func (in *Intake) Pool(local Local) []domain.Route {
	return (&router{Intake: in, world: in.World(), local: local}).takeable()
}
