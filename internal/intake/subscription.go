package intake

import (
	"strings"

	"agentos/internal/backend"
	"agentos/internal/domain"
	"agentos/internal/provider"
)

// subscribe is provide for a route that pays with a subscription. Its secret is read when an attempt starts.
func (in *Intake) subscribe(route domain.Route, all []provider.Provider, brought Local) (domain.Route, error) {
	subscriber, can := in.Backends[route.Backend].(backend.Subscriber)
	if !can {
		return route, invalid("the backend %s cannot sign in with a subscription", route.Backend).Then("Use claude-code or codex, or take subscription out of the agent.")
	}
	p, _ := provider.Named(all, subscriber.Subscribes())
	if !p.Lists(route.Model) {
		return route, domain.Problemf(domain.CodeUnknownModel, "%q is no priced model of %s", route.Model, p.Name).Then("Use one of %s.", strings.Join(p.Models.Names(), ", "))
	}
	terms := provider.Subscriptions[p.Name]
	var err error
	p.BaseURL, err = in.environment(brought).address(terms.URLVariable, terms.BaseURL)
	p.Account = domain.SubscriptionAccount + route.Subscription
	return p.Serve(route, subscriber.Speaks()), err
}
