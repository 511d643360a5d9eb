package api

import (
	"context"
	"net/http"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/store"
)

// NamedSecret is the input of a route about one secret.
type NamedSecret struct {
	InProject
	Name string `path:"name"`
}

// secretRoutes has no route that returns a value.
func (s *Server) secretRoutes() {
	const list, one = "/projects/{project}/secrets", "/projects/{project}/secrets/{name}"
	route(s, operation(http.MethodGet, list, "listSecrets", "List a project's secrets, without their values"), func(ctx context.Context, in *InProject) (store.Page[secret.Ref], error) {
		return all(s.Vault.List(ctx, in.Project))
	})
	set := operation(http.MethodPut, one, "setSecret", "Set or rotate a secret")
	set.Description = "Safe to repeat. An Idempotency-Key is ignored, since its record would be a hash of the value."
	route(s, set, func(ctx context.Context, in *struct {
		NamedSecret
		Body secret.Setting
	},
	) (secret.Ref, error) {
		if strings.HasPrefix(in.Name, secret.OAuthPrefix) {
			return secret.Ref{}, domain.Problemf(domain.CodeInvalid, "names that start with %q are kept for OAuth tokens", secret.OAuthPrefix).Then("Choose another name.")
		}
		return s.Vault.Set(ctx, in.Project, in.Name, in.Body)
	})
	route(s, operation(http.MethodDelete, one, "deleteSecret", "Delete a secret"), func(ctx context.Context, in *NamedSecret) (Done, error) {
		_, err := s.once(ctx, func() (string, error) { return in.Name, s.Vault.Delete(ctx, in.Project, in.Name) })
		return Done{true}, err
	})
}
