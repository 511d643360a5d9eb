package api

import (
	"context"
	"net/http"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// Reply is the body of an answer to an inbox item.
type Reply struct {
	Answer string `json:"answer" maxLength:"65536" doc:"An option's id or number. Any other text goes to the agent as instructions."`
}

func (s *Server) inboxRoutes() {
	route(s, operation(http.MethodGet, "/inbox", "listInbox", "List the decisions that wait for the operator"), func(ctx context.Context, in *struct {
		Paged
		Project string `query:"project" pattern:"^[\\w-]*$"`
		Status  string `query:"status" enum:"open,answered,closed" default:"open"`
	}) (store.Page[domain.InboxItem], error) {
		return s.Store.Inbox(ctx, store.Filter{Project: in.Project, Status: in.Status, Cursor: in.Cursor, Limit: in.Limit})
	})
	route(s, operation(http.MethodGet, "/inbox/{id}", "getInboxItem", "Show an inbox item"), func(ctx context.Context, in *ByID) (domain.InboxItem, error) {
		return s.Store.InboxItem(ctx, in.ID)
	})
	route(s, operation(http.MethodPost, "/inbox/{id}/decide", "decideInboxItem", "Answer an inbox item, and return its goal"), func(ctx context.Context, in *struct {
		ByID
		Body Reply
	}) (GoalState, error) {
		item, err := s.Store.InboxItem(ctx, in.ID)
		if err != nil {
			return GoalState{}, err
		}
		return s.control(ctx, item.RunID, func(t *decide.Turn) error { return t.Answer(in.ID, in.Body.Answer, callerOf(ctx).name) })
	})
}
