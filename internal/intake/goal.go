package intake

import (
	"cmp"
	"context"
	"fmt"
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
		Criteria:  criteria(r.Checks),
		Risk:      domain.Risk{Class: domain.Low, Reasons: []string{"its result is only a new branch"}},
		Budget:    DefaultBudget.With(subject.Profile.Budget).With(limits),
		Route:     in.RouteOf(subject.Profile),
		Authority: domain.Authority{Hosts: r.AllowHosts, Policy: r.Policy, Protected: r.Protect, AllowedTestChanges: r.AllowTestChanges},
	}
	if r.Command != "" || r.Backend != "" && r.Backend != backendOf(m.Route) {
		m.Route = domain.Route{Backend: r.Backend, Command: r.Command, Target: m.Route.Target}
	}
	m.Route.Model, m.Route.Target = cmp.Or(r.Model, m.Route.Model), cmp.Or(r.Target, m.Route.Target)

	main, err := in.checkout(ctx, project, r.repoConfig(catalog), r.Ref)
	if err != nil {
		return m, err
	}
	main.Write = true
	// The builder's own repositories are there to read. Only the goal's is checked, so only that may change.
	others, err := in.checkoutsOf(ctx, subject, main.Repo.Name)
	for i := range others {
		others[i].Write = false
	}
	m.Workspace.Checkouts = append([]domain.Checkout{main}, others...)
	if err == nil {
		err = in.complete(ctx, &m, subject, r.Local)
	}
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

func criteria(checks []string) []domain.Criterion {
	if len(checks) == 0 {
		return []domain.Criterion{{
			Statement: "The operator accepts the result", Evaluator: domain.Evaluator{Type: domain.EvaluatorHuman},
			Inputs: []domain.ArtifactKind{domain.ArtifactCommit}, RequiredEvidence: []domain.EvidenceKind{domain.EvidenceApproval},
		}}
	}
	all := make([]domain.Criterion, len(checks))
	for i, check := range checks {
		all[i] = domain.Criterion{
			Statement: fmt.Sprintf("`%s` passes", check), Evaluator: domain.Evaluator{Type: domain.EvaluatorCommand, Command: check},
			PassCondition: "exit status 0, and a test runner has run at least one test",
			Inputs:        []domain.ArtifactKind{domain.ArtifactCommit}, RequiredEvidence: []domain.EvidenceKind{domain.EvidenceTestResult},
		}
	}
	return all
}
