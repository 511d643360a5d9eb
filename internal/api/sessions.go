package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// SessionDetail is a session with what its agent did.
type SessionDetail struct {
	domain.AgentSession
	ToolCalls []domain.Event `json:"toolCallLog" doc:"Its first tool calls and their results, oldest first."`
	Next      string         `json:"next" doc:"The cursor for the rest, among its run's events."`
}

const shownToolCalls = 200

func (s *Server) sessionRoutes() {
	route(s, operation(http.MethodGet, "/sessions", "listSessions", "List the attempts of agents, newest first"), s.listSessions)
	route(s, operation(http.MethodGet, "/sessions/{id}", "getAgentSession", "Show an agent's attempt, with its tool calls"), s.sessionDetail)

	live := operation(http.MethodGet, "/sessions/{id}/live", "followSession", "Stream an attempt's events until it has ended")
	live.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{eventStream: {}}}}
	huma.Register(s.api, live, func(ctx context.Context, in *struct {
		ByID
		LastEventID int64 `header:"Last-Event-ID" minimum:"0"`
	}) (*huma.StreamResponse, error) {
		a, err := s.Store.Session(ctx, in.ID)
		if err != nil {
			return nil, s.public(err)
		}
		return streaming(func(w http.ResponseWriter) {
			s.stream(ctx, w, store.EventQuery{RunID: a.RunID, AttemptID: a.ID, After: in.LastEventID})
		}), nil
	})
}

func (s *Server) listSessions(ctx context.Context, in *struct {
	Paged
	Project string `query:"project" pattern:"^[\\w-]*$"`
	Agent   string `query:"agent" pattern:"^[\\w-]*$"`
	Status  string `query:"status" enum:"queued,running,ended"`
}) (store.Page[domain.AgentSession], error) {
	attempts, err := s.Store.Sessions(ctx, in.Agent, store.Filter{Project: in.Project, Status: in.Status, Cursor: in.Cursor, Limit: in.Limit})
	page, states := store.Page[domain.AgentSession]{Items: []domain.AgentSession{}, Next: attempts.Next}, map[string]*domain.RunState{}
	for _, a := range attempts.Items {
		if states[a.RunID] == nil {
			if states[a.RunID], err = s.Store.RunState(ctx, a.RunID); err != nil {
				break
			}
		}
		page.Items = append(page.Items, states[a.RunID].Session(a.ID))
	}
	return page, err
}

func (s *Server) sessionDetail(ctx context.Context, in *ByID) (SessionDetail, error) {
	a, err := s.Store.Session(ctx, in.ID)
	if err != nil {
		return SessionDetail{}, err
	}
	state, err := s.Store.RunState(ctx, a.RunID)
	if err != nil {
		return SessionDetail{}, err
	}
	calls, err := s.Store.EventPage(ctx, store.EventQuery{
		RunID: a.RunID, AttemptID: a.ID, Limit: shownToolCalls, Types: []domain.EventType{domain.EventToolCall, domain.EventToolResult, domain.EventCall},
	})
	return SessionDetail{AgentSession: state.Session(a.ID), ToolCalls: calls.Items, Next: calls.Next}, err
}
