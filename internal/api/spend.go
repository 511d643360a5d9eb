package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// RunSpend is a run's spend over time, against its cap.
type RunSpend struct {
	Cap    domain.Money  `json:"capUsd"`
	Spent  domain.Money  `json:"spentUsd"`
	Points []store.Point `json:"points" doc:"Running totals, oldest first."`
}

// DailySpend is the spend of a project, or of all, by UTC day.
type DailySpend struct {
	Cap   domain.Money  `json:"capUsd" doc:"For one day."`
	Days  []DaySpend    `json:"days" doc:"Oldest first, up to today."`
	Today []store.Point `json:"today" doc:"Running totals since midnight UTC."`
}

// DaySpend is one day's.
type DaySpend struct {
	Day    string       `json:"day" format:"date"`
	Spent  domain.Money `json:"spentUsd"`
	Tokens int64        `json:"tokens"`
}

func (s *Server) spendRoutes() {
	route(s, operation(http.MethodGet, "/runs/{id}/spend", "getRunSpend", "Show a run's spend over time"), func(ctx context.Context, in *ByID) (RunSpend, error) {
		state, err := s.Store.RunState(ctx, in.ID)
		if err != nil {
			return RunSpend{}, err
		}
		spend := RunSpend{Cap: state.Run.Budget.Cost}
		if spend.Points, err = s.Store.RunSpend(ctx, in.ID); len(spend.Points) > 0 {
			spend.Spent = spend.Points[len(spend.Points)-1].Spent
		}
		return spend, err
	})
	route(s, operation(http.MethodGet, "/spend", "getSpend", "Show the spend of each day, and today's over time"), s.dailySpend)
}

func (s *Server) dailySpend(ctx context.Context, in *struct {
	Project string `query:"project" pattern:"^[\\w-]*$" doc:"Default: all together."`
	Days    int    `query:"days" default:"30" minimum:"1" maximum:"366"`
}) (spend DailySpend, err error) {
	spend.Cap = domain.Money(s.Intake.Settings.Current().DailyBudget)
	scope, today := store.DayScope, s.Now().UTC().Truncate(24*time.Hour)
	if in.Project != "" {
		current, err := s.Projects.Current(ctx, in.Project)
		if err != nil {
			return spend, err
		}
		spend.Cap = min(spend.Cap, cmp.Or(current.DailyBudget, spend.Cap))
		scope = func(day time.Time) string { return store.ProjectScope(in.Project, day) }
	}
	for day := today.AddDate(0, 0, 1-in.Days); !day.After(today); day = day.AddDate(0, 0, 1) {
		balance, err := s.Store.Balance(ctx, scope(day))
		if err != nil {
			return spend, err
		}
		spend.Days = append(spend.Days, DaySpend{day.Format(time.DateOnly), balance.Spent.Cost, balance.Spent.Tokens})
	}
	spend.Today, err = s.Store.SpendSince(ctx, in.Project, today)
	return spend, err
}
