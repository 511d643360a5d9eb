package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// ListedGoal is a goal with what it has spent.
type ListedGoal struct {
	domain.Goal
	Spend domain.Money `json:"spendUsd"`
}

// GoalState is a goal with where its run stands.
type GoalState struct {
	domain.GoalIdentity
	RunStanding
}

// ByStatus is the input of a list of goals or runs.
type ByStatus struct {
	Paged
	Project string `query:"project" pattern:"^[\\w-]*$"`
	Status  string `query:"status" enum:"draft,awaiting-approval,active,blocked,paused,stopped,completed,cancelled"`
}

func (in ByStatus) filter() store.Filter {
	return store.Filter{Project: in.Project, Status: in.Status, Cursor: in.Cursor, Limit: in.Limit}
}

// Search is part of the input of a list.
type Search struct {
	Query string `query:"q" pattern:"^[^\\x00]*$" doc:"A part of its text, in any case."`
}

// Waive is the body of a waiver.
type Waive struct {
	Reason string             `json:"reason"`
	Scope  domain.WaiverScope `json:"scope,omitempty" enum:"result,goal" doc:"Default: result, which is the latest work alone."`
	For    domain.Duration    `json:"for,omitempty" doc:"How long it holds. Default: 168h."`
}

// WaiverLasts is how long a waiver holds by default.
const WaiverLasts = 7 * 24 * time.Hour

func (s *Server) goalRoutes() {
	route(s, creation("/goals", "createGoal", "File a goal"), func(ctx context.Context, in *struct{ Body intake.GoalRequest }) (GoalState, error) {
		return s.createGoal(ctx, cmp.Or(in.Body.Project, domain.DefaultProject), in.Body)
	})
	route(s, creation("/projects/{project}/goals", "createProjectGoal", "File a goal in a project"), func(ctx context.Context, in *struct {
		InProject
		Body intake.GoalRequest
	}) (GoalState, error) {
		return s.createGoal(ctx, in.Project, in.Body)
	})
	route(s, operation(http.MethodGet, "/goals", "listGoals", "List goals, newest first"), s.listGoals)
	goals := subjects[GoalState]{s, "Goal", s.Store.RunOfGoal, s.goalState}
	goals.register()
	goals.simple("stop", "Stop a %s, and keep its work for a resume", (*decide.Turn).Stop)
	goals.simple("complete", "Accept the result of a %s that waits for the operator's judgement", (*decide.Turn).Complete)
	route(s, operation(http.MethodPost, "/goals/{id}/criteria/{criterion}/waive", "waiveCriterion", "Let a goal complete without a criterion"), func(ctx context.Context, in *struct {
		ByID
		Criterion string `path:"criterion"`
		Body      Waive
	}) (GoalState, error) {
		return goals.command(ctx, in.ID, func(t *decide.Turn) error {
			return t.Waive(in.Criterion, in.Body.Reason, cmp.Or(in.Body.Scope, domain.ThisResult), cmp.Or(in.Body.For.Std(), WaiverLasts), callerOf(ctx).name)
		})
	})
	s.planRoutes(goals)
	inProject(goals, "approve-dod", "approveProjectGoal", "Approve the definition of done of a project's goal, and let it start", (*decide.Turn).Approve)
	inProject(goals, "pause", "pauseProjectGoal", "Pause a project's goal", (*decide.Turn).Pause)
	route(s, operation(http.MethodGet, "/goals/{id}/evaluations", "listEvaluations", "List a goal's evaluations"), func(ctx context.Context, in *ByID) (store.Page[*domain.Evaluation], error) {
		state, err := goals.state(ctx, in.ID)
		return all(state.Evaluations, err)
	})
}

// inProject registers a command on a goal that must be the project's.
func inProject(goals subjects[GoalState], verb, id, summary string, command func(*decide.Turn, string) error) {
	route(goals.Server, operation(http.MethodPost, "/projects/{project}/goals/{id}/"+verb, id, summary), func(ctx context.Context, in *struct {
		InProject
		ByID
	}) (GoalState, error) {
		return goals.command(ctx, in.ID, func(t *decide.Turn) error {
			if t.State.Run.Project != in.Project {
				return domain.Problemf(domain.CodeNotFound, "the project %s has no goal %q", in.Project, in.ID).Then("See what it has with: agentos goal list --project %s", in.Project)
			}
			return command(t, callerOf(ctx).name)
		})
	})
}

func (s *Server) createGoal(ctx context.Context, project string, request intake.GoalRequest) (GoalState, error) {
	runID, err := s.file(ctx, request.Attachments, func() (domain.Filing, error) {
		mandate, err := s.Intake.Goal(ctx, project, request)
		return domain.Filing{Project: project, Mandate: mandate, Goal: true, Agent: domain.Builder, Start: request.Approve}, err
	})
	if err != nil {
		return GoalState{}, err
	}
	return s.goalState(ctx, runID, "")
}

func (s *Server) listGoals(ctx context.Context, in *struct {
	ByStatus
	Search
}) (store.Page[ListedGoal], error) {
	filter := in.filter()
	filter.Query = in.Query
	goals, err := s.Store.Goals(ctx, filter)
	page := store.Page[ListedGoal]{Items: make([]ListedGoal, len(goals.Items)), Next: goals.Next}
	for i := 0; err == nil && i < len(goals.Items); i++ {
		var balance store.Balance
		balance, err = s.Store.Balance(ctx, store.RunScope(goals.Items[i].RunID))
		page.Items[i] = ListedGoal{Goal: goals.Items[i], Spend: balance.Spent.Cost}
	}
	return page, err
}

func (s *Server) goalState(ctx context.Context, runID, id string) (GoalState, error) {
	standing, state, err := s.standing(ctx, runID, id)
	if err != nil {
		return GoalState{}, err
	}
	return GoalState{state.Goal.GoalIdentity, standing}, nil
}
