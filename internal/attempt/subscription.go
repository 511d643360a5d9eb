package attempt

import (
	"context"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/provider"
	"agentos/internal/redact"
)

// subscription returns the token that the attempt's harness signs in with, or "" if its route has none.
// Reading it teaches it to the redactor.
func (w *working) subscription(ctx context.Context) (string, error) {
	route := w.job.Attempt.Route
	if route.Subscription == "" {
		return "", nil
	}
	token, err := w.Permits.Vault.Value(ctx, w.job.State.Run.Project, route.Subscription)
	if token = strings.TrimSpace(token); err == nil && (len(token) < redact.MinLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' })) {
		err = domain.Problemf(domain.CodeNoKey, "the secret %s is not a subscription's token", route.Subscription).
			Then("Set it to %s.", provider.Subscriptions[route.ProviderName].Token)
	}
	return token, err
}
