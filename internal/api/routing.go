package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"agentos/internal/budget"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
	"agentos/internal/provider"
	routing "agentos/internal/route"
	"agentos/internal/store"
)

// DryRun is what a goal would be, had it been filed.
type DryRun struct {
	domain.Mandate
	Project  string            `json:"project"`
	Manifest domain.Manifest   `json:"manifest" doc:"What its builder would be granted."`
	Routes   []engine.Foreseen `json:"routes" doc:"For each agent that it is certain to need, in their order."`
	Forecast CostForecast      `json:"forecast"`
}

// CostForecast is what a goal is expected to take.
type CostForecast struct {
	Cost domain.Money    `json:"costUsd" doc:"Each agent's attempt over its chance of success. A plan of several tasks costs more."`
	Time domain.Duration `json:"time"`
	Most domain.Money    `json:"mostUsd" doc:"Its cap with its contingency, which it cannot pass."`
	// Observed is zero while the forecast rests on configured estimates alone.
	Observed int  `json:"observed" doc:"How many earlier attempts it rests on."`
	Unknown  bool `json:"unknown,omitempty" doc:"An agent is a shell line that names no model, and is left out."`
}

// RoutingState is all that routing chooses from.
type RoutingState struct {
	Routes   []domain.Candidate `json:"routes" doc:"What a policy would choose among for a builder, on each target."`
	Targets  []TargetState      `json:"targets"`
	Accounts []AccountState     `json:"accounts" doc:"Those that have a key, are at work or are in trouble."`
}

// TargetState is a target with its load.
type TargetState struct {
	routing.Target
	Running int `json:"running"`
}

// AccountState is a provider account with its load.
type AccountState struct {
	ID          string                 `json:"id"`
	Provider    string                 `json:"provider"`
	Running     int                    `json:"running"`
	Concurrency int                    `json:"concurrency,omitempty" doc:"Absent: no limit."`
	Trouble     *domain.AccountTrouble `json:"trouble,omitempty"`
}

func (s *Server) routingRoutes() {
	route(s, operation(http.MethodPost, "/goals/dry-run", "dryRunGoal", "Show a goal's routes, grants and forecast, and file nothing"), s.dryRun)
	route(s, operation(http.MethodGet, "/costs", "getCosts", "Report spend, success rate and cost per proven goal, by route and by profile"), func(ctx context.Context, in *struct {
		Project string `query:"project" pattern:"^[\\w-]*$"`
		Days    int    `query:"days" default:"30" minimum:"1" maximum:"3660"`
	}) (store.Costs, error) {
		if in.Project != "" {
			if _, err := s.Store.ProjectVersion(ctx, in.Project); err != nil {
				return store.Costs{}, err
			}
		}
		return s.Store.Costs(ctx, in.Project, s.Now().AddDate(0, 0, -in.Days))
	})
	route(s, operation(http.MethodGet, "/routes", "getRoutes", "List the routes, targets and provider accounts, with their state"), func(ctx context.Context, _ *struct{}) (RoutingState, error) {
		return s.routingState(ctx, nil)
	})
	route(s, operation(http.MethodPost, "/routes/survey", "surveyRoutes", "List the routes that the caller's own keys and harnesses would have"), func(ctx context.Context, in *struct{ Body Brought }) (RoutingState, error) {
		return s.routingState(ctx, in.Body.Local)
	})
	route(s, operation(http.MethodPost, "/accounts/{id}/retry", "retryAccount", "Try a provider account again before its reset"), func(ctx context.Context, in *struct {
		ByID
		Body *Brought
	}) (Done, error) {
		troubles, err := s.Store.Troubles(ctx)
		trouble, closed := troubles[in.ID]
		if err == nil && !closed {
			err = domain.Problemf(domain.CodeNotFound, "no account %q is in trouble", in.ID).Then("See the accounts with: agentos routes")
		}
		if err != nil {
			return Done{}, err
		}
		return Done{true}, s.mend(ctx, trouble, domain.Answer{Option: domain.OptionContinue}, cmp.Or(in.Body, &Brought{}).Local)
	})
}

func (s *Server) dryRun(ctx context.Context, in *struct{ Body intake.GoalRequest }) (run DryRun, err error) {
	run.Project = cmp.Or(in.Body.Project, domain.DefaultProject)
	if run.Mandate, err = s.Intake.Goal(ctx, run.Project, in.Body); err != nil {
		return run, err
	}
	t := decide.Turn{Now: s.Now(), NewID: func(string) string { return "new" }}
	t.OpenGoal(run.Project, run.Mandate, domain.Builder, "")
	run.Criteria, run.Manifest = t.State.Run.Criteria, s.manifest(ctx, t.State, t.State.Tasks[0])
	if run.Routes, err = s.Engine.Foresee(ctx, run.Project, run.Mandate); err != nil {
		return run, err
	}
	forecast := &run.Forecast
	forecast.Most = run.Budget.Cost + run.Budget.Contingency
	for _, each := range run.Routes {
		at := slices.IndexFunc(each.Routing.Candidates, func(c domain.Candidate) bool { return c.Chosen && c.Model != "" })
		if at < 0 {
			forecast.Unknown = true
			continue
		}
		e := each.Routing.Candidates[at].Estimate
		tries := 1 / max(e.Quality, 0.01)
		forecast.Cost += domain.FromDollars(tries * e.Cost.Dollars())
		forecast.Time += e.Queue + domain.Duration(time.Duration(tries*float64(e.Time)).Round(time.Second))
		forecast.Observed += e.Observed
	}
	return store.Redacted(s.Store, run)
}

func (s *Server) routingState(ctx context.Context, local intake.Local) (RoutingState, error) {
	state := RoutingState{Targets: []TargetState{}, Accounts: []AccountState{}}
	providers, err := s.Intake.Providers(local)
	if err != nil {
		return state, err
	}
	world, err := s.Engine.Survey(ctx)
	state.Routes = routing.Choose(routing.Request{
		Routes: s.Intake.Pool(local), Policy: domain.CheapestCapable, Role: domain.RoleBuild, Left: budget.Amount{Cost: budget.Unlimited, Tokens: budget.Unlimited},
	}, world).Choice.Candidates
	for _, target := range world.Targets {
		state.Targets = append(state.Targets, TargetState{target, world.OnTarget[target.Name]})
	}
	owners := map[string]string{}
	for account, trouble := range world.Troubles {
		owners[account] = trouble.Provider
	}
	for _, p := range providers {
		if p.Account != "" {
			owners[p.Account] = p.Name
		}
	}
	for _, id := range slices.Sorted(maps.Keys(owners)) {
		account := AccountState{ID: id, Provider: owners[id], Running: world.OnAccount[id], Concurrency: world.Config.Accounts[owners[id]].Concurrency}
		if trouble := world.Troubles[id]; trouble.Until.After(world.Now) {
			account.Trouble = &trouble
		}
		state.Accounts = append(state.Accounts, account)
	}
	slices.SortStableFunc(state.Accounts, func(a, b AccountState) int { return cmp.Compare(a.Provider, b.Provider) })
	return state, err
}

// answerOnAccount answers an item that any number of runs may wait for.
func (s *Server) answerOnAccount(ctx context.Context, item domain.InboxItem, reply Reply) (domain.InboxItem, error) {
	answer, err := decide.ReadAnswer(item.Question, reply.Answer)
	if err != nil || item.Chose(answer.Option) {
		return item, err
	}
	troubles, err := s.Store.Troubles(ctx)
	if err != nil {
		return item, err
	}
	for _, trouble := range troubles {
		if trouble.ItemID == item.ID {
			if err := s.mend(ctx, trouble, answer, reply.Local); err != nil {
				return item, err
			}
			return s.Store.InboxItem(ctx, item.ID)
		}
	}
	return item, domain.Problemf(domain.CodeConflict, "the question is already %s", item.Status).Then("See the accounts with: agentos routes")
}

// mend opens an account. The work moves to the key that its provider has now, if that is another.
func (s *Server) mend(ctx context.Context, trouble domain.AccountTrouble, answer domain.Answer, local intake.Local) error {
	providers, err := s.Intake.Providers(local)
	if err != nil {
		return err
	}
	now, _ := provider.Named(providers, trouble.Provider)
	if now.Account == "" {
		now.BaseURL, now.Account = trouble.URL, trouble.Account
	}
	answer.By = callerOf(ctx).name
	return s.Engine.Mend(store.WithoutRequest(ctx), trouble, answer, now.BaseURL, now.Account)
}

// awaited returns the item about an account that a run is blocked on, or nil.
func (s *Server) awaited(ctx context.Context, state *domain.RunState) *domain.InboxItem {
	if id := state.AwaitedItem(); id != "" {
		if item, err := s.Store.InboxItem(ctx, id); err == nil && item.Status == domain.ItemOpen {
			return &item
		}
	}
	return nil
}
