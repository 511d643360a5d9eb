package api

import (
	"context"
	"net/http"
	"slices"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

func (s *Server) planRoutes(goals subjects[GoalState]) {
	route(s, operation(http.MethodGet, "/goals/{id}/plans", "listPlans", "List a goal's plans, oldest first"), func(ctx context.Context, in *ByID) (store.Page[domain.Plan], error) {
		state, err := goals.state(ctx, in.ID)
		return all(append(state.Earlier, state.Plan), err)
	})
	route(s, operation(http.MethodPost, "/goals/{id}/plans/{version}/approve", "approvePlan", "Let a plan that waits for approval start"), func(ctx context.Context, in *struct {
		ByID
		Version int `path:"version"`
	}) (GoalState, error) {
		return goals.command(ctx, in.ID, func(t *decide.Turn) error {
			asked := slices.IndexFunc(t.State.Inbox, func(item *domain.InboxItem) bool {
				return item.Kind == domain.AboutPlan && item.Status == domain.ItemOpen
			})
			switch plan := t.State.Plan; {
			case plan.Version == in.Version && plan.Approved:
				return nil
			case plan.Version != in.Version || asked < 0:
				return domain.Problemf(domain.CodeConflict, "version %d of the plan does not wait for approval", in.Version).Then("See where things stand with: %s", t.State.Command("show"))
			}
			return t.Answer(t.State.Inbox[asked].ID, domain.OptionAccept, nil, callerOf(ctx).name)
		})
	})
	route(s, operation(http.MethodPatch, "/goals/{id}", "editGoal", "Change a goal before its approval"), func(ctx context.Context, in *struct {
		ByID
		Body intake.Edit
	}) (GoalState, error) {
		state, err := goals.state(ctx, in.ID)
		if err != nil {
			return GoalState{}, err
		}
		mandate, err := s.Intake.Edit(ctx, state, in.Body)
		if err != nil {
			return GoalState{}, err
		}
		return goals.command(ctx, in.ID, func(t *decide.Turn) error {
			if !t.State.Goal.UpdatedAt.Equal(state.Goal.UpdatedAt) {
				return domain.Problemf(domain.CodeConflict, "the goal has changed meanwhile").Then("Look at it with %s, and edit it again.", state.Command("show"))
			}
			return t.Edit(callerOf(ctx).name, mandate)
		})
	})
	route(s, creation("/goals/{id}/follow-up", "followUpGoal", "Start a new goal on a completed one's work"), func(ctx context.Context, in *struct {
		ByID
		Body intake.FollowUp
	}) (GoalState, error) {
		before, err := goals.state(ctx, in.ID)
		if err != nil {
			return GoalState{}, err
		}
		runID, err := s.file(ctx, nil, func() (domain.Filing, error) {
			mandate, err := s.Intake.FollowUp(ctx, before, in.Body)
			return domain.Filing{Project: before.Run.Project, Mandate: mandate, Goal: true, Agent: domain.Builder, Start: true}, err
		})
		if err != nil {
			return GoalState{}, err
		}
		return s.goalState(ctx, runID, "")
	})
}
