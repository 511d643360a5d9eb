package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// Reply is the body of an answer to an inbox item.
type Reply struct {
	Answer    string          `json:"answer" doc:"An option's id or number. Any other text goes to the agent as instructions."`
	Arguments json.RawMessage `json:"arguments,omitempty" doc:"With an approval: a JSON object that replaces the held call's arguments."`
	Local     intake.Local    `json:"local,omitempty" doc:"With an answer about a provider account: as for a goal, to bring a new key."`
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
	route(s, operation(http.MethodPost, "/inbox/{id}/decide", "decideInboxItem", "Answer an inbox item"), s.answer)
	route(s, operation(http.MethodPost, "/inbox/{id}/reply", "replyToInboxItem", "The same as decide"), s.answer)
}

func (s *Server) answer(ctx context.Context, in *struct {
	ByID
	Body Reply
}) (domain.InboxItem, error) {
	item, err := s.Store.InboxItem(ctx, in.ID)
	if err != nil {
		return item, err
	}
	if item.Kind == domain.AboutAccount {
		return s.answerOnAccount(ctx, item, in.Body)
	}
	arguments := in.Body.Arguments
	if !bytes.Equal(s.Redactor.Bytes(arguments), arguments) {
		return item, domain.Problemf(domain.CodeInvalid, "the arguments hold a secret, which cannot be stored with the call").Then("Leave it out.")
	}
	answer := func(t *decide.Turn) error { return t.Answer(in.ID, in.Body.Answer, arguments, callerOf(ctx).name) }
	if item.Kind == domain.AboutApproval && item.Status == domain.ItemOpen {
		err = s.letStand(ctx, item, answer)
	}
	if err == nil {
		err = s.control(ctx, item.RunID, answer)
	}
	if err != nil {
		return item, err
	}
	return s.Store.InboxItem(ctx, in.ID)
}

// letStand stores the standing approval of an answer that gives one. That comes before
// the answer, so that the agent's next call finds it, and so the answer is tried on a copy first.
func (s *Server) letStand(ctx context.Context, item domain.InboxItem, answer engine.Command) error {
	state, err := s.Store.RunState(ctx, item.RunID)
	if err == nil {
		err = answer(&decide.Turn{State: state, Now: s.Now(), NewID: store.NewID})
	}
	if err != nil || !state.Item(item.ID).Chose(domain.OptionAlways) {
		return err
	}
	return s.Projects.Approve(store.WithoutRequest(ctx), state.Run.Project, item.Agent, item.Call.Name())
}
