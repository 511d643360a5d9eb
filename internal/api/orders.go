package api

import (
	"cmp"
	"context"
	"net/http"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/intake"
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
