package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/provider"
)

// subscriptions says which agents sign in with one of the operator's, and so can read its token.
func subscriptions(it subject) string {
	routes := map[string]domain.Route{it.Agent: it.Route}
	for name, member := range it.Crew {
		routes[name] = cmp.Or(routes[name], member.Route)
	}
	var lines []string
	for _, agent := range slices.Sorted(maps.Keys(routes)) {
		if route := routes[agent]; route.Subscription != "" {
			s := provider.Subscriptions[route.ProviderName]
			lines = append(lines, fmt.Sprintf("%s uses your %s subscription at %s, and can read its token (%s)\nIts terms apply: %s", agent, s.Title, route.Provider, route.Subscription, s.Terms))
		}
	}
	return strings.Join(lines, "\n")
}
