package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/project"
)

// Builder is the agent that works on a goal.
const Builder = "builder"

// Goal checks a request, mirrors its repository, and works out what its sandboxes need.
func (in *Intake) Goal(ctx context.Context, project string, r GoalRequest) (m domain.Mandate, err error) {
	limits, err := r.Stated()
	if err = cmp.Or(err, r.Validate()); err != nil {
		return m, err
	}
	subject, catalog, err := in.Issuer.Subject(ctx, project, Builder)
	if err != nil {
		return m, err
	}
	subject.GoalID, subject.Mandate = "new", &m
	m = domain.Mandate{
		Title: cmp.Or(domain.Headline(strings.TrimLeft(cmp.Or(r.Title, r.Objective), "# \t\r\n"), 72), "Goal"), Objective: r.Objective, Context: r.Context,
		Constraints: r.Constraints, NonGoals: r.NonGoals, Priority: r.Priority, Deadline: r.Deadline,
		Risk:      domain.Risk{Class: domain.Low, Reasons: []string{"its result is only a new branch"}},
		Budget:    DefaultBudget.With(subject.Profile.Budget).With(limits),
		Route:     in.RouteOf(subject.Profile),
		Authority: domain.Authority{Hosts: r.AllowHosts, Policy: r.Policy, Protected: r.Protect, AllowedTestChanges: r.AllowTestChanges},
	}
	if r.Command != "" || r.Backend != "" && r.Backend != backendOf(m.Route) {
		m.Route = domain.Route{Backend: r.Backend, Command: r.Command, Target: m.Route.Target}
	}
	m.Route.Model, m.Route.Target = cmp.Or(r.Model, m.Route.Model), cmp.Or(r.Target, m.Route.Target)

	own := ""
	if !r.NoRepo {
		main, err := in.checkout(ctx, project, r.repoConfig(catalog), r.Ref)
		if err != nil {
			return m, err
		}
		main.Write, own = true, main.Repo.Name
		m.Workspace.Checkouts = []domain.Checkout{main}
	}
	// The builder's own repositories are there to read. Only the goal's is checked, so only that may change.
	others, err := in.checkoutsOf(ctx, subject, own)
	if err != nil {
		return m, err
	}
	for _, other := range others {
		other.Write = false
		m.Workspace.Checkouts = append(m.Workspace.Checkouts, other)
	}
	if err := in.criteria(ctx, subject, r.Done); err != nil {
		return m, err
	}
	err = in.complete(ctx, &m, subject, r.Local)
	return m, err
}

// repoConfig takes the project's settings for the repository, if it has it by name or by address, and lays the request's over them.
func (r GoalRequest) repoConfig(catalog *project.Catalog) domain.RepoConfig {
	config, named := catalog.Repos[r.Repo]
	if !named {
		config = domain.RepoConfig{URL: r.Repo}
		for _, name := range slices.Sorted(maps.Keys(catalog.Repos)) {
			if catalog.Repos[name].URL == r.Repo {
				config = catalog.Repos[name]
				break
			}
		}
	}
	config.Setup, config.SetupInputs = cmp.Or(r.Setup, config.Setup), slices.Concat(config.SetupInputs, r.SetupInputs)
	config.Services, config.Env = over(config.Services, r.Services), over(config.Env, r.Env)
	return config
}

func over[V any](under, top map[string]V) map[string]V {
	merged := map[string]V{}
	maps.Copy(merged, under)
	maps.Copy(merged, top)
	return merged
}
