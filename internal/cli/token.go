package cli

import (
	"context"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (s *session) tokenCommand() *cobra.Command {
	var request api.TokenRequest
	create := s.command("create", "Print a new token, by default with all of the operator's rights", func(ctx context.Context, c *connection, _ []string) error {
		token, err := client.Post[api.NewToken](ctx, c.Client, "/tokens", request)
		if err != nil {
			return err
		}
		return s.print(token, token.Secret)
	})
	create.Flags().StringVar(&request.Name, "name", "", "a `NAME` to know it by")
	create.Flags().StringVar(&request.Worker, "worker", "", "make it the token of the worker with this `NAME`, good for nothing else")
	create.Flags().BoolVar(&request.Metrics, "metrics", false, "make it good for /metrics alone")
	create.Flags().DurationVar((*time.Duration)(&request.ExpiresIn), "expires-in", 0, "its lifetime, such as 720h (default for ever)")

	list := s.command("list", "List the tokens, without their secrets", func(ctx context.Context, c *connection, _ []string) error {
		tokens, err := client.Get[store.Page[domain.Token]](ctx, c.Client, "/tokens")
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "NAME", "FOR", "CREATED", "EXPIRES"}}
		for _, token := range tokens.Items {
			expires := "never"
			if !token.ExpiresAt.IsZero() {
				expires = when(token.ExpiresAt)
			}
			use := "operator"
			if token.Worker != "" {
				use = "worker " + token.Worker
			} else if token.Metrics {
				use = "metrics"
			}
			rows = append(rows, []string{token.ID, token.Name, use, when(token.CreatedAt), expires})
		}
		return s.print(tokens, table(rows...))
	})
	revoke := s.command("revoke ID", "End a token", func(ctx context.Context, c *connection, args []string) error {
		done, err := client.Call[api.Done](ctx, c.Client, http.MethodDelete, client.Path("tokens", args[0]), nil)
		if err != nil {
			return err
		}
		return s.print(done, "The token is revoked.")
	})
	return group("token", "Manage tokens for the API", create, list, revoke)
}
