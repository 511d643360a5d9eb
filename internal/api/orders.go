package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// NextAction is the body of an action that the operator chooses.
type NextAction struct {
	Text   string       `json:"text,omitempty" doc:"Why, and what should be different."`
	Task   string       `json:"task,omitempty" doc:"One of the plan's tasks. Default: the run's own."`
	Agent  string       `json:"agent,omitempty" doc:"Who a handoff goes to."`
	Rivals int          `json:"rivals,omitempty" doc:"Of a fork. Default: 2."`
	Local  intake.Local `json:"local,omitempty"`
}

func (s *Server) orderRoutes() {
	for _, each := range []struct {
		action      domain.Action
		id, summary string
	}{
		{domain.Retry, "retryRun", "Have a task tried again, with new instructions"},
		{domain.Fork, "forkRun", "Have rivals compete for a task"},
		{domain.Handoff, "handOffRun", "Offer a task to another agent"},
		{domain.RevisePlan, "reviseRunPlan", "Have a goal planned again"},
		{domain.Escalate, "escalateRun", "Hold a run until a question in the inbox is answered"},
	} {
		route(s, operation(http.MethodPost, "/runs/{id}/"+string(each.action), each.id, each.summary), func(ctx context.Context, in *struct {
			ByID
			Body NextAction
		}) (RunDetail, error) {
			order := domain.Order{Action: each.action, Text: s.Redactor.String(in.Body.Text), Agent: in.Body.Agent, Rivals: cmp.Or(in.Body.Rivals, 2), By: callerOf(ctx).name}
			if err := s.restart(ctx, in.ID, in.Body.Local, func(t *decide.Turn) error { return t.Order(in.Body.Task, order) }); err != nil {
				return RunDetail{}, err
			}
			return s.runDetail(ctx, &in.ByID)
		})
	}
}

// restart runs a command that sets a run going if it rests. Such a run first has its routes found anew.
func (s *Server) restart(ctx context.Context, runID string, local intake.Local, command engine.Command) error {
	state, err := s.Store.RunState(ctx, runID)
	if err != nil {
		return err
	}
	// To resume a run that waits for an account is to say that the account is mended.
	if item := s.awaited(ctx, state); item != nil {
		if _, err := s.answerOnAccount(ctx, *item, Reply{Answer: domain.OptionContinue, Local: local}); err != nil {
			return err
		}
	}
	found, routeErr := s.Intake.Reroute(ctx, *state, local)
	return s.control(ctx, runID, func(t *decide.Turn) error {
		// One that is under way keeps the routes that its attempts are on.
		if t.State.Run.Ending == nil {
			return command(t)
		}
		t.State.Run.Route, t.State.Run.Crew, t.State.Run.Routing = found.Route, found.Crew, found.Routing
		return cmp.Or(command(t), routeErr)
	})
}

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
	followUp := operation(http.MethodPost, "/goals/{id}/follow-up", "followUpGoal", "Start a new goal on a completed one's work")
	followUp.DefaultStatus = http.StatusCreated
	route(s, followUp, func(ctx context.Context, in *struct {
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
