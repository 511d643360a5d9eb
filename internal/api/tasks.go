package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// TaskState is a task with where its run stands.
type TaskState struct {
	domain.Task
	Spend       domain.Money      `json:"spendUsd"`
	Run         RunStanding       `json:"run"`
	Attachments []domain.Artifact `json:"attachments"`
}

func (s *Server) taskRoutes() {
	create := operation(http.MethodPost, "/projects/{project}/tasks", "createTask", "Give an agent a lone task, which runs now")
	create.DefaultStatus = http.StatusCreated
	route(s, create, func(ctx context.Context, in *struct {
		InProject
		Body intake.TaskRequest
	}) (TaskState, error) {
		runID, err := s.file(ctx, !in.Body.Draft, func() (domain.Mandate, error) { return s.Intake.Task(ctx, in.Project, in.Body) },
			func(t *decide.Turn, m domain.Mandate, by string) { t.OpenTask(in.Project, m, in.Body.Agent, by) })
		if err != nil {
			return TaskState{}, err
		}
		return s.taskState(ctx, runID, "")
	})
	route(s, operation(http.MethodGet, "/projects/{project}/tasks", "listTasks", "List a project's tasks, newest first"), func(ctx context.Context, in *struct {
		InProject
		Paged
		Search
		Status string `query:"status" enum:"todo,doing,review,done"`
	}) (store.Page[domain.Task], error) {
		page, err := s.Store.Tasks(ctx, store.Filter{Project: in.Project, Status: in.Status, Query: in.Query, Cursor: in.Cursor, Limit: in.Limit})
		if err == nil && len(page.Items) == 0 {
			_, err = s.Projects.Current(ctx, in.Project)
		}
		return page, err
	})
	subjects[TaskState]{s, "Task", s.Store.RunOfTask, s.taskState}.register()
}

func (s *Server) taskState(ctx context.Context, runID, id string) (TaskState, error) {
	standing, state, err := s.standing(ctx, runID, id)
	if err != nil {
		return TaskState{}, err
	}
	artifacts, err := store.List[domain.Artifact](ctx, s.Store, runID)
	attachments := slices.DeleteFunc(artifacts, func(a domain.Artifact) bool { return a.Kind != domain.ArtifactFile })
	return TaskState{Task: *cmp.Or(state.Task(id), state.Tasks[0]), Spend: standing.Spend, Run: standing, Attachments: attachments}, err
}
