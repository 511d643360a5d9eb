package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
	"agentos/internal/trigger"
)

// TaskState is a task with where its run stands.
type TaskState struct {
	domain.Task
	Spend       domain.Money      `json:"spendUsd"`
	Run         RunStanding       `json:"run"`
	Attachments []domain.Artifact `json:"attachments"`
	Cards       []*domain.Task    `json:"items,omitempty" doc:"For the task that holds a template's steps: their cards, in order."`
	Routine     *trigger.Routine  `json:"routine,omitempty" doc:"For a card with a schedule."`
}

func (s *Server) taskRoutes() {
	route(s, creation("/projects/{project}/tasks", "createTask", "Put a card on the board; one with an agent and no schedule runs now"), func(ctx context.Context, in *struct {
		InProject
		Body intake.TaskRequest
	}) (TaskState, error) {
		return s.fileTask(ctx, in.Body.Attachments, func() (domain.Filing, error) { return s.Intake.Task(ctx, in.Project, in.Body) })
	})
	list := operation(http.MethodGet, "/projects/{project}/tasks", "listTasks", "List a project's cards, newest first, and a template's in order")
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[store.Page[domain.Task]](), true, "")
	list.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}}
	huma.Register(s.api, list, s.listCards)
	tasks := subjects[TaskState]{s, "Task", s.Store.RunOfTask, s.taskState}
	tasks.register()
	board{tasks}.register()
	s.templateRoutes()
	s.uploadRoute()
	s.routineRoutes()
}

func (s *Server) fileTask(ctx context.Context, attachments []intake.Attach, intake func() (domain.Filing, error)) (TaskState, error) {
	runID, err := s.file(ctx, attachments, intake)
	if err != nil {
		return TaskState{}, err
	}
	return s.taskState(ctx, runID, "")
}

type encoded struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	Body        []byte
}

// listCards passes the stored documents on as they are. Decoding and encoding them would take longer than the query.
func (s *Server) listCards(ctx context.Context, in *struct {
	InProject
	Paged
	Search
	Status   string `query:"status" enum:"todo,doing,review,done"`
	Archived bool   `query:"archived" doc:"List the archive, and not the board. A search covers both without it."`
}) (*encoded, error) {
	page, err := s.Store.Cards(ctx, store.Filter{Project: in.Project, Status: in.Status, Query: in.Query, Cursor: in.Cursor, Limit: in.Limit}, in.Archived)
	if err == nil && len(page.Items) == 0 {
		_, err = s.Projects.Current(ctx, in.Project)
	}
	if err != nil {
		return nil, s.public(err)
	}
	body := bytes.NewBufferString(`{"items":[`)
	for i, card := range page.Items {
		if i > 0 {
			body.WriteByte(',')
		}
		body.Write(card)
	}
	next, _ := json.Marshal(page.Next) // it is text
	return &encoded{"application/json", append(append(append(body.Bytes(), `],"next":`...), next...), "}\n"...)}, nil
}

func (s *Server) taskState(ctx context.Context, runID, id string) (TaskState, error) {
	standing, state, err := s.standing(ctx, runID, id)
	if err != nil {
		return TaskState{}, err
	}
	task := cmp.Or(state.Task(id), state.Tasks[0])
	view := TaskState{Task: *task, Spend: standing.Spend, Run: standing}
	artifacts, err := store.List[domain.Artifact](ctx, s.Store, runID)
	view.Attachments = slices.DeleteFunc(artifacts, func(a domain.Artifact) bool {
		return a.Kind != domain.ArtifactFile || task.ParentID != "" && task.Attachments[a.Name].ArtifactID != a.ID && !madeOn(state, task, a.AttemptID)
	})
	switch {
	case err != nil:
	case task.ParentID != "":
		view.Spend, err = s.spendOn(ctx, state, task)
	case state.Chain():
		view.Cards = state.Cards()
	case task.Schedule != nil && state.Run.Ending == nil && !state.Run.Approved:
		view.Routine = &trigger.Routine{}
		*view.Routine, err = s.Routines.Describe(ctx, task.AsSource())
	}
	return view, err
}

// madeOn reports an attempt on a task, or on one below it.
func madeOn(state *domain.RunState, task *domain.Task, attemptID string) bool {
	a := state.Attempt(attemptID)
	return a != nil && state.Within(a.TaskID, task)
}

func (s *Server) spendOn(ctx context.Context, state *domain.RunState, task *domain.Task) (spend domain.Money, _ error) {
	for _, each := range state.Tasks {
		if !state.Within(each.ID, task) {
			continue
		}
		balance, err := s.Store.Balance(ctx, store.TaskScope(each.ID))
		if err != nil {
			return 0, err
		}
		spend += balance.Spent.Cost
	}
	return spend, nil
}
