package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/project"
	"agentos/internal/store"
)

// ListedGoal is a goal with what it has spent.
type ListedGoal struct {
	domain.Goal
	Spend  domain.Money `json:"spendUsd"`
	Tokens int64        `json:"tokens"`
}

// GoalState is a goal with where its run stands.
type GoalState struct {
	ListedGoal
	Elapsed   domain.Duration   `json:"elapsed" doc:"The time that counts against its limit."`
	Summary   string            `json:"summary,omitempty" doc:"The agent's last words. They are not evidence."`
	Question  *domain.InboxItem `json:"question,omitempty" doc:"What it waits for, when it is blocked."`
	LastEvent int64             `json:"lastEvent" doc:"Follow the run's events after this one to miss no change."`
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

type listGoals struct {
	ByStatus
	Query string `query:"q" pattern:"^[^\\x00]*$" doc:"A part of the title or objective."`
}

func (s *Server) goalRoutes() {
	create := operation(http.MethodPost, "/goals", "createGoal", "File a goal")
	create.DefaultStatus = http.StatusCreated
	route(s, create, func(ctx context.Context, in *struct{ Body intake.GoalRequest }) (GoalState, error) {
		return s.createGoal(ctx, in.Body)
	})
	create.Path, create.OperationID, create.Summary = Prefix+"/projects/{project}/goals", "createProjectGoal", "File a goal in a project"
	route(s, create, func(ctx context.Context, in *struct {
		Project string `path:"project"`
		Body    intake.GoalRequest
	}) (GoalState, error) {
		in.Body.Project = in.Project
		return s.createGoal(ctx, in.Body)
	})
	route(s, operation(http.MethodGet, "/goals", "listGoals", "List goals, newest first"), s.listGoals)
	route(s, operation(http.MethodGet, "/goals/{id}", "getGoal", "Show a goal"), func(ctx context.Context, in *ByID) (GoalState, error) {
		runID, err := s.Store.RunOfGoal(ctx, in.ID)
		if err != nil {
			return GoalState{}, err
		}
		return s.goalState(ctx, runID)
	})
	route(s, operation(http.MethodGet, "/goals/{id}/plans", "listPlans", "List a goal's plans"), func(ctx context.Context, in *ByID) (store.Page[domain.Plan], error) {
		state, err := s.runOfGoal(ctx, in.ID)
		return all([]domain.Plan{state.Plan}, err)
	})
	route(s, operation(http.MethodGet, "/goals/{id}/evaluations", "listEvaluations", "List a goal's evaluations"), func(ctx context.Context, in *ByID) (store.Page[*domain.Evaluation], error) {
		state, err := s.runOfGoal(ctx, in.ID)
		return all(state.Evaluations, err)
	})
	download(s, operation(http.MethodGet, "/goals/{id}/diff", "getDiff", "Get the patch from the base to the latest work"), "text/plain; charset=utf-8", s.diff)
	download(s, operation(http.MethodGet, "/goals/{id}/bundle", "getBundle", "Get the latest work as a git bundle"), "application/octet-stream", s.bundle)
}

func (s *Server) createGoal(ctx context.Context, request intake.GoalRequest) (GoalState, error) {
	runID, err := s.once(ctx, func() (string, error) {
		mandate, err := s.Intake.Mandate(ctx, request)
		if err != nil {
			return "", err
		}
		owner, err := s.Store.Project(ctx, cmp.Or(request.Project, domain.DefaultProject))
		if err != nil {
			return "", err
		}
		if mandate, err = store.Redacted(s.Store, mandate); err != nil {
			return "", err
		}
		by := callerOf(ctx).name
		state, err := s.Engine.Create(ctx, func(t *decide.Turn) error {
			t.Open(owner.Slug, mandate, project.Builder(owner.Slug), by)
			if request.Approve {
				return t.Approve(by)
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		return state.Run.ID, nil
	})
	if err != nil {
		return GoalState{}, err
	}
	return s.goalState(ctx, runID)
}

func (s *Server) listGoals(ctx context.Context, in *listGoals) (store.Page[ListedGoal], error) {
	filter := in.filter()
	filter.Query = in.Query
	goals, err := s.Store.Goals(ctx, filter)
	page := store.Page[ListedGoal]{Items: make([]ListedGoal, len(goals.Items)), Next: goals.Next}
	for i := 0; err == nil && i < len(goals.Items); i++ {
		page.Items[i], err = s.withSpend(ctx, goals.Items[i])
	}
	return page, err
}

func (s *Server) withSpend(ctx context.Context, goal domain.Goal) (ListedGoal, error) {
	balance, err := s.Store.Balance(ctx, store.RunScope(goal.RunID))
	return ListedGoal{Goal: goal, Spend: balance.Spent.Cost, Tokens: balance.Spent.Tokens}, err
}

func (s *Server) goalState(ctx context.Context, runID string) (view GoalState, err error) {
	if view.LastEvent, _, err = s.Store.Head(ctx, runID); err != nil {
		return view, err
	}
	state, err := s.Store.RunState(ctx, runID)
	if err != nil {
		return view, err
	}
	view.Elapsed, view.Question = domain.Duration(state.Elapsed(s.Now()).Round(time.Millisecond)), state.OpenQuestion()
	if latest := state.Latest(domain.KindAgent); latest != nil {
		view.Summary = latest.Summary
	}
	view.ListedGoal, err = s.withSpend(ctx, *state.Goal)
	return view, err
}

// runOfGoal returns a zero state with its error.
func (s *Server) runOfGoal(ctx context.Context, goalID string) (domain.RunState, error) {
	runID, err := s.Store.RunOfGoal(ctx, goalID)
	if err != nil {
		return domain.RunState{}, err
	}
	state, err := s.Store.RunState(ctx, runID)
	if err != nil {
		return domain.RunState{}, err
	}
	return *state, nil
}

func (s *Server) diff(ctx context.Context, in *ByID) (func(io.Writer) error, error) {
	state, err := s.runOfGoal(ctx, in.ID)
	return func(w io.Writer) error {
		run, redacted := state.Run, s.Redactor.Writer(w)
		defer redacted.Close()
		return s.Intake.Mirrors.Get(run.Workspace.Repo.ID).Diff(ctx, run.Workspace.Base, run.Commit, redacted)
	}, err
}

func (s *Server) bundle(ctx context.Context, in *ByID) (func(io.Writer) error, error) {
	state, err := s.runOfGoal(ctx, in.ID)
	run := state.Run
	if err == nil && run.Commit == run.Workspace.Base {
		err = domain.Problemf(domain.CodeConflict, "the goal has changed nothing so far").Then("See where it stands with: agentos goal show %s", in.ID)
	}
	return func(w io.Writer) error {
		return s.Intake.Mirrors.Get(run.Workspace.Repo.ID).Bundle(ctx, run.Workspace.Base, run.Commit, w)
	}, err
}
