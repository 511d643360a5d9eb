// Package intake turns a goal as the operator states it into a mandate. All that
// can be known to be wrong before any work starts is refused here.
package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"agentos/internal/backend"
	"agentos/internal/domain"
	"agentos/internal/ecosystem"
	"agentos/internal/home"
	"agentos/internal/repo"
	"agentos/internal/secret"
	"agentos/internal/settings"
	"agentos/internal/target"
	"agentos/internal/toolchain"
	"agentos/internal/workspace"
)

// Intake knows what this server has to offer.
type Intake struct {
	Home       home.Home
	Settings   *settings.File
	Mirrors    *repo.Mirrors
	Keys       *secret.Keys
	Backends   map[string]backend.Backend
	Target     target.Target
	TargetName string
	// Own is the server's environment. With Automatic, a request's replaces it.
	Own       Local
	Automatic bool

	isolated atomic.Bool // a probe of Target has succeeded

	mu    sync.Mutex
	plans map[string]ecosystem.Plan // by mirror and commit
}

// Mandate checks a request, mirrors its repository, and works out what its sandboxes need.
func (in *Intake) Mandate(ctx context.Context, r GoalRequest) (domain.Mandate, error) {
	limits, err := r.Stated()
	if err = cmp.Or(err, r.Validate()); err != nil {
		return domain.Mandate{}, err
	}
	m := domain.Mandate{
		Title: domain.Headline(strings.TrimLeft(cmp.Or(r.Title, r.Objective), "# \t\r\n"), 72), Objective: r.Objective, Context: r.Context,
		Constraints: r.Constraints, NonGoals: r.NonGoals, Priority: r.Priority, Deadline: r.Deadline,
		Criteria:  criteria(r.Checks),
		Risk:      domain.Risk{Class: domain.Low, Reasons: []string{"its only effect is a new branch"}},
		Budget:    DefaultBudget.With(limits),
		Authority: domain.Authority{Hosts: r.AllowHosts, Protected: r.Protect, AllowedTestChanges: r.AllowTestChanges},
	}
	m.Title = cmp.Or(m.Title, "Goal")
	if m.Workspace, err = in.workspace(ctx, r); err != nil {
		return m, err
	}
	if m.Route, err = in.Route(domain.Route{Backend: r.Backend, Model: r.Model, Command: r.Command, Target: r.Target}, r.Local); err != nil {
		return m, err
	}
	if !in.isolated.Load() {
		_, err = in.Target.Probe(ctx)
		in.isolated.Store(err == nil)
	}
	return m, err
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

func (in *Intake) workspace(ctx context.Context, r GoalRequest) (domain.Workspace, error) {
	w, err := in.Mirrors.Import(ctx, r.Repo, r.Ref)
	if err != nil {
		return w, err
	}
	w.Services, w.Env = r.Services, r.Env
	private := []string{string(in.Home)}
	if w.Repo.Local {
		private = append(private, w.Repo.Source)
	}
	if w.Toolchain, err = toolchain.Discover(in.environment(r.Local), private...); err != nil {
		return w, err
	}
	if r.Setup != nil && strings.TrimSpace(*r.Setup) == "" {
		return w, nil
	}
	plan, err := in.detect(ctx, w)
	w.Setup = domain.Setup{
		Ecosystems: plan.Names, Prelude: plan.Prelude, Command: plan.Setup, Programs: plan.Programs, Inputs: r.SetupInputs,
		SourceSafe: plan.SourceSafe, SafeExtensions: plan.SafeExtensions, Hosts: plan.Hosts, Path: plan.Path, Env: plan.Env,
	}
	if len(plan.Hosts) > 0 {
		w.Setup.Hosts = slices.Concat(plan.Hosts, w.Toolchain.Mirrors)
	}
	if r.Setup != nil {
		w.Setup.Command, w.Setup.Custom, w.Setup.Programs, w.Setup.SourceSafe, w.Setup.SafeExtensions = *r.Setup, true, nil, false, nil
	}
	return w, err
}

func (in *Intake) detect(ctx context.Context, w domain.Workspace) (ecosystem.Plan, error) {
	key := w.Repo.ID + w.Base
	in.mu.Lock()
	plan, known := in.plans[key]
	in.mu.Unlock()
	if known {
		return plan, nil
	}
	tree, err := in.Mirrors.Get(w.Repo.ID).Tree(ctx, w.Base)
	if err != nil {
		return plan, err
	}
	read := func(path string) ([]byte, error) { return tree.Read(ctx, path) }
	if plan, err = ecosystem.Detect(ecosystem.Tree{Paths: tree.Paths(), Read: read}, workspace.Dir(w)); err != nil || ctx.Err() != nil {
		return plan, cmp.Or(err, ctx.Err())
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.plans == nil || len(in.plans) >= 64 {
		in.plans = map[string]ecosystem.Plan{}
	}
	in.plans[key] = plan
	return plan, nil
}
