package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/grade"
	"agentos/internal/policy"
	"agentos/internal/project"
	"agentos/internal/repo"
)

// Goal checks a request, mirrors its repository, and works out what its sandboxes need.
func (in *Intake) Goal(ctx context.Context, project string, r GoalRequest) (m domain.Mandate, err error) {
	limits, err := r.Stated()
	if err = cmp.Or(err, r.Validate()); err != nil {
		return m, err
	}
	subject, catalog, err := in.Issuer.Subject(ctx, project, domain.Builder)
	if err != nil {
		return m, err
	}
	subject.GoalID, subject.Mandate = "new", &m
	m = domain.Mandate{
		Title: title(r.Title, r.Objective), Objective: r.Objective, Context: r.Context,
		Constraints: r.Constraints, NonGoals: r.NonGoals, Priority: r.Priority, Deadline: r.Deadline, Sending: r.Sending,
		Budget:    DefaultBudget.With(subject.Profile.Budget).With(limits),
		Route:     in.RouteOf(subject.Profile),
		Authority: domain.Authority{Hosts: r.AllowHosts, Policy: r.Policy, Protected: r.Protect, AllowedTestChanges: r.AllowTestChanges},
	}
	if r.Command != "" || r.Backend != "" && r.Backend != backendOf(m.Route) {
		m.Route = domain.Route{Backend: r.Backend, Command: r.Command, Target: m.Route.Target}
	}
	m.Route.Model, m.Route.Target = cmp.Or(r.Model, m.Route.Model), cmp.Or(r.Target, m.Route.Target)
	m.Routing = domain.Routing{Runner: strings.TrimPrefix(r.Runner, "auto"), Backend: r.Backend, Model: r.Model, Target: r.Target}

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
	if err := in.complete(ctx, &m, subject, r.Local); err != nil {
		return m, err
	}
	if err := in.addRemotes(ctx, project, &m, r.Ref); err != nil {
		return m, err
	}
	if !r.NoRepo && m.Has(domain.Planner) {
		m.Workspace.Checkouts[0].Follows = follows(ctx, m.Workspace.Checkouts[0], r.Ref, r.repoConfig(catalog).DefaultBranch)
	}
	// A planner drafts the criteria of a goal that has none.
	if !r.empty() || !m.Has(domain.Planner) {
		err = in.criteria(ctx, subject, r.Done)
	}
	err = cmp.Or(err, in.addStanding(ctx, subject), classify(subject, r.Risk))
	return m, err
}

// follows names the branch that a checkout's base is the tip of, or is empty for a base that was chosen for itself.
func follows(ctx context.Context, c domain.Checkout, ref, defaultBranch string) string {
	switch {
	case ref == "" && (defaultBranch != "" || !c.Repo.Local):
		return cmp.Or(defaultBranch, "HEAD")
	case c.Repo.Local:
		return repo.Checkout{Path: c.Repo.Source}.BranchAt(ctx, c.Base)
	}
	return ""
}

func title(stated, objective string) string {
	return cmp.Or(domain.Headline(strings.TrimLeft(cmp.Or(stated, objective), "# \t\r\n"), 72), "Goal")
}

// classify raises the risk of the subject's mandate to the rules' floor, and to the class that the operator gives.
func classify(subject policy.Subject, stated domain.Level) error {
	floor := grade.RiskOfGrants(subject.Profile.Agent, subject.Manifest())
	if stated != "" && !stated.AtLeast(floor.Class) {
		return invalid("the risk is at least %s, as %s", floor.Class, floor.Reasons[0]).Then("Leave --risk out, or grant the builder less.")
	}
	subject.Mandate.Risk = floor.Raised(subject.Mandate.Risk).Raised(domain.Risk{Class: stated, Reasons: []string{"the operator says so"}})
	return nil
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
	config.Image = cmp.Or(r.Image, config.Image)
	config.Services, config.Env = overlay(config.Services, r.Services), overlay(config.Env, r.Env)
	return config
}

func overlay[V any](under, top map[string]V) map[string]V {
	merged := map[string]V{}
	maps.Copy(merged, under)
	maps.Copy(merged, top)
	return merged
}
