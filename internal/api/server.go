package api

import (
	"context"
	"net/http"

	"agentos/internal/backend/harness"
	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// Budgets is what may be spent, and at what prices.
type Budgets struct {
	Daily      domain.Money  `json:"dailyUsd"`
	SpentToday domain.Money  `json:"spentTodayUsd" doc:"Since midnight UTC."`
	Default    domain.Budget `json:"default"`
	Prices     budget.Prices `json:"prices" doc:"In dollars per million tokens."`
}

// Harness is an installed harness.
type Harness struct {
	Title   string `json:"title"`
	Version string `json:"version"`
	Terms   string `json:"terms"`
	Path    string `json:"path"`
}

func (s *Server) serverRoutes() {
	route(s, operation(http.MethodGet, "/settings/budgets", "getBudgets", "Show the daily cap, today's spend and the prices"), func(ctx context.Context, _ *struct{}) (Budgets, error) {
		current := s.Intake.Settings.Current()
		today, err := s.Store.Balance(ctx, store.DayScope(s.Now()))
		return Budgets{Daily: domain.Money(current.DailyBudget), SpentToday: today.Spent.Cost, Default: intake.DefaultBudget, Prices: current.Prices}, err
	})
	route(s, operation(http.MethodPost, "/server/doctor", "doctor", "Check all that a goal needs"), func(ctx context.Context, in *struct{ Body Brought }) (store.Page[intake.Finding], error) {
		server := intake.Finding{Name: "server", OK: true, Detail: "agentos " + s.Version + " on " + s.Store.Kind() + ", with its state in " + string(s.Intake.Home)}
		if s.Engine.Disk.Low() {
			server.OK, server.Next = false, "Its disk is nearly full, so no work starts. Free some space, or remove old runs' logs with: agentos prune"
		}
		return all(append([]intake.Finding{server}, s.Intake.Doctor(ctx, in.Body.Local)...), nil)
	})
	route(s, operation(http.MethodPost, "/server/harness", "installHarness", "Install the tested release of a harness"), func(ctx context.Context, in *struct {
		Backend string `query:"backend" default:"claude-code" doc:"claude-code, codex, grok or opencode."`
	}) (Harness, error) {
		h, err := s.Intake.Harness(in.Backend)
		if err != nil {
			return Harness{}, err
		}
		if err := h.Install(ctx, harness.Registry()); err != nil {
			return Harness{}, err
		}
		return Harness{Title: h.Title, Version: h.Version, Terms: h.Terms, Path: h.Pinned()}, s.Installed(h.Backend)
	})
	route(s, operation(http.MethodPost, "/server/stop", "stopServer", "Save all running work and shut down"), func(context.Context, *struct{}) (Done, error) {
		s.Stop()
		return Done{true}, nil
	})
}
