package store

import (
	"context"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/route"
	"agentos/internal/store/sqlgen"
)

// CloseBooks books an ended attempt's sandbox time, gives back what was paid ahead beyond that, and
// records its outcome. It returns all that the attempt has cost. A call that is still open counts at its worst, as it will be settled.
func (tx *Tx) CloseBooks(ctx context.Context, run *domain.Run, a *domain.Attempt) (domain.Money, error) {
	entries, err := decodeAll[Entry](tx.q.AttemptEntries(ctx, run.ID, a.ID))
	if err != nil {
		return 0, err
	}
	var model, outside domain.Money
	for _, e := range entries {
		if e.Kind == Outside {
			outside += e.Cost
		} else {
			model += e.Cost
		}
	}
	length, paid := a.SandboxTime(a.EndedAt).Round(time.Millisecond), a.Compute.Paid()
	e := Account{Project: run.Project, Source: run.Source, Attempt: *a}.entry("l-compute-"+a.ID, Compute, a.StartedAt)
	e.Item, e.Time, e.Cost, e.Settled, e.CreatedAt = a.Route.Target, domain.Duration(length), min(paid, a.Compute.CostOf(length)), true, a.EndedAt
	if e.Cost < paid {
		if _, err := tx.book(ctx, e.Scopes, Balance{Spent: budget.Amount{Cost: e.Cost - paid}}); err != nil {
			return 0, err
		}
		tx.topics = append(tx.topics, TopicLedger)
	}
	if err := tx.AddEntries(ctx, e); err != nil {
		return 0, err
	}
	return model + outside + e.Cost, tx.q.AddOutcome(ctx, sqlgen.AddOutcomeParams{
		AttemptID: a.ID, RunID: run.ID, Project: run.Project, OfGoal: run.GoalID != "", Agent: a.Agent, ProfileID: a.ProfileID, Role: string(a.Role),
		Backend: a.Route.Backend, Model: a.Route.Model, Target: a.Route.Target, Fate: string(a.Fate),
		ModelCost: int64(model), ComputeCost: int64(e.Cost), OutsideCost: int64(outside), Millis: length.Milliseconds(), EndedAt: micros(a.EndedAt),
	})
}

// SetFate records what has since come of an attempt whose books are closed.
func (tx *Tx) SetFate(ctx context.Context, a *domain.Attempt) error {
	return tx.q.SetFate(ctx, a.ID, string(a.Fate))
}

// SetProven records that a goal is proven.
func (tx *Tx) SetProven(ctx context.Context, runID string) error { return tx.q.SetProven(ctx, runID) }

// Observed sums up the latest outcomes since a time, for routing.
func (s *Store) Observed(ctx context.Context, since time.Time) (map[route.Kind]route.Record, error) {
	rows, err := s.reads.RecentOutcomes(ctx, micros(since))
	observed := map[route.Kind]route.Record{}
	for _, row := range rows {
		kind := route.Kind{Backend: row.Backend, Model: row.Model, Role: domain.Role(row.Role)}
		observed[kind] = observed[kind].With(domain.Fate(row.Fate), domain.Money(row.Cost), time.Duration(row.Millis)*time.Millisecond)
	}
	return observed, err
}

// Tally sums up ended attempts.
type Tally struct {
	Attempts    int64    `json:"attempts" doc:"By agents."`
	Succeeded   int64    `json:"succeeded"`
	Failed      int64    `json:"failed"`
	Troubled    int64    `json:"troubled" doc:"Ended by their provider."`
	SuccessRate *float64 `json:"successRate,omitempty" doc:"Of those that succeeded or failed, from 0 to 1. Absent if there are none."`

	Spend          domain.Money `json:"spendUsd"`
	Model          domain.Money `json:"modelUsd"`
	Compute        domain.Money `json:"computeUsd"`
	Outside        domain.Money `json:"outsideUsd"`
	ComputeMinutes float64      `json:"computeMinutes"`

	Goals         int64         `json:"goals" doc:"That it worked on."`
	Proven        int64         `json:"provenGoals" doc:"Completed on checks alone. For a route or a profile, those on which an attempt of its own succeeded."`
	CostPerProven *domain.Money `json:"costPerProvenGoalUsd,omitempty" doc:"Its spend on all goals, proven or not, over the proven ones. Absent if there are none."`
}

// RouteCosts is the tally of one route.
type RouteCosts struct {
	Backend string `json:"backend"`
	Model   string `json:"model"`
	Target  string `json:"target"`
	Tally
}

// ProfileCosts is the tally of one version of an agent.
type ProfileCosts struct {
	Project   string `json:"project"`
	Agent     string `json:"agent"`
	ProfileID string `json:"profileId"`
	Tally
}

// Costs is a report on the attempts that have ended since a time. Its lists start with the dearest.
type Costs struct {
	Since    time.Time      `json:"since"`
	Total    Tally          `json:"total" doc:"With the sandboxes of checks."`
	Routes   []RouteCosts   `json:"routes"`
	Profiles []ProfileCosts `json:"profiles"`
}

// Costs reports on one project, or on all if project is empty.
func (s *Store) Costs(ctx context.Context, project string, since time.Time) (Costs, error) {
	rows, err := s.reads.Costs(ctx, micros(since), project)
	report := Costs{Since: since, Routes: []RouteCosts{}, Profiles: []ProfileCosts{}}
	for _, row := range rows {
		t := Tally{
			Attempts: row.Attempts, Succeeded: row.Succeeded, Failed: row.Failed, Troubled: row.Troubled, Goals: row.Goals, Proven: row.Proven,
			Model: domain.Money(row.ModelCost), Compute: domain.Money(row.ComputeCost), Outside: domain.Money(row.OutsideCost),
			ComputeMinutes: (time.Duration(row.Millis) * time.Millisecond).Minutes(),
		}
		t.Spend = t.Model + t.Compute + t.Outside
		if judged := t.Succeeded + t.Failed; judged > 0 {
			t.SuccessRate = new(float64(t.Succeeded) / float64(judged))
		}
		if t.Proven > 0 {
			t.CostPerProven = new(domain.Money(row.GoalCost / t.Proven))
		}
		switch row.Kind {
		case "route":
			report.Routes = append(report.Routes, RouteCosts{row.Key1, row.Key2, row.Key3, t})
		case "profile":
			report.Profiles = append(report.Profiles, ProfileCosts{row.Key1, row.Key2, row.Key3, t})
		default:
			report.Total = t
		}
	}
	return report, err
}
