package api

import (
	"cmp"
	"context"
	"net/http"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// TokenRequest asks for a token: an operator's, unless it says otherwise.
type TokenRequest struct {
	Name      string          `json:"name,omitempty" pattern:"^[\\w .@-]{0,64}$" doc:"Shown beside what is done with it."`
	ExpiresIn domain.Duration `json:"expiresIn,omitempty" doc:"Default: never."`
	Worker    string          `json:"worker,omitempty" doc:"Makes it that worker's. It opens nothing but the link."`
	Metrics   bool            `json:"metrics,omitempty" doc:"Makes it open nothing but /metrics."`
}

// NewToken is the only place where a token's secret ever appears.
type NewToken struct {
	domain.Token
	Secret string `json:"token"`
}

func (s *Server) tokenRoutes() {
	route(s, creation("/tokens", "createToken", "Make a token"), func(ctx context.Context, in *struct{ Body TokenRequest }) (NewToken, error) {
		if err := s.checkWorker(in.Body); err != nil {
			return NewToken{}, err
		}
		token := NewToken{Token: domain.Token{ID: store.NewID("k"), CreatedAt: s.Now(), Worker: in.Body.Worker, Metrics: in.Body.Metrics}, Secret: store.NewSecret()}
		token.Name = cmp.Or(in.Body.Name, token.Worker, token.ID)
		if in.Body.ExpiresIn != 0 {
			token.ExpiresAt = token.CreatedAt.Add(in.Body.ExpiresIn.Std())
		}
		id, err := s.once(ctx, func() (string, error) { return token.ID, s.Store.AddToken(ctx, token.Token, token.Secret) })
		if err == nil && id != token.ID {
			err = domain.Problemf(domain.CodeConflict, "this request made the token %s before, whose secret is not kept", id).Then("Revoke it, and make another.")
		}
		_ = s.Workers.Refresh(ctx) // so that the very next request can name the worker
		return token, err
	})
	route(s, operation(http.MethodGet, "/tokens", "listTokens", "List the tokens"), func(ctx context.Context, _ *struct{}) (store.Page[domain.Token], error) {
		return all(s.Store.Tokens(ctx))
	})
	route(s, operation(http.MethodDelete, "/tokens/{id}", "revokeToken", "Revoke a token"), func(ctx context.Context, in *ByID) (Done, error) {
		_, err := s.once(ctx, func() (string, error) { return in.ID, s.Store.RevokeToken(ctx, in.ID, s.Now()) })
		_ = s.Workers.Refresh(ctx) // else the hub does it in a moment
		return Done{true}, err
	})
}
