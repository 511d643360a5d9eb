package intake

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/provider"
)

// noKey is sent to an endpoint that needs no key, and gives it an account like any other.
const noKey = "none"

// Providers returns all that the server can call, or could with a key. It learns the keys in an environment on the way.
func (in *Intake) Providers(brought Local) ([]provider.Provider, error) {
	env, all := in.environment(brought), in.Settings.Current().Providers()
	for i := range all {
		p := &all[i]
		address, err := env.address(p.URLVariable, p.BaseURL)
		if err != nil {
			return nil, err
		}
		key := env[p.KeyVariable]
		switch {
		case p.KeyVariable == "":
			key = noKey
		case p.URLVariable == "": // a client brings only the stock providers' variables
			key = os.Getenv(p.KeyVariable)
		}
		if stored, applies := in.storedKey(*p, brought); applies {
			address, key = stored.BaseURL, stored.Key
		}
		p.BaseURL, p.Account = address, in.Keys.Add(address, strings.TrimSpace(key))
	}
	return all, nil
}

// address returns the base URL in a variable, or the usual one if that is not set.
func (env Local) address(variable, usual string) (string, error) {
	address, err := provider.CleanURL(cmp.Or(strings.TrimSpace(env[variable]), usual))
	if err != nil {
		return "", domain.Problemf(domain.CodeSettings, "%s %v", variable, err).Then("Set it to one such as %s, or unset it.", usual)
	}
	return address, nil
}

// provide gives a route, whose backend and model are chosen, a provider that has a price for the model and a key.
func (in *Intake) provide(route domain.Route, brought Local) (domain.Route, error) {
	all, err := in.Providers(brought)
	if err != nil {
		return route, err
	}
	if route.Subscription != "" {
		return in.subscribe(route, all, brought)
	}
	spoken := in.Backends[route.Backend].Speaks()
	// A run stays with its provider while that serves the model, and leaves its address only for one that has a key.
	had, known := provider.Named(all, route.ProviderName)
	if known && had.Account == "" && route.Provider != "" && !route.Subscribed() {
		had.BaseURL, had.Account = route.Provider, route.KeyID
	}
	if known {
		all = append([]provider.Provider{had}, all...)
	}
	p, found := provider.For(all, spoken, route.Model)
	// At its own address, a stock provider has no model of another's.
	home, _ := provider.For(all, domain.APIs, route.Model)
	if !found || home.Lists(route.Model) && !p.Lists(route.Model) && !p.Moved() {
		return route, in.unserved(all, route)
	}
	if route = p.Serve(route, spoken); route.Model != "" && in.Keys.Of(route) == "" {
		return route, p.NoKey()
	}
	return route, nil
}

func (in *Intake) unserved(all []provider.Provider, route domain.Route) error {
	if p, found := provider.For(all, domain.APIs, route.Model); found {
		return domain.Problemf(domain.CodeUnknownModel, "the provider %s has %s in the API %q, which the backend %s does not speak", p.Name, route.Model, p.APIs, route.Backend).
			Then("Choose another backend: docs/backends.md lists what each speaks.")
	}
	var models []string
	for _, p := range all {
		if p.Common(in.Backends[route.Backend].Speaks()) != "" {
			models = append(models, p.Models.Names()...)
		}
	}
	slices.Sort(models)
	return domain.Problemf(domain.CodeUnknownModel, "the model %q has no price, so no budget could hold it", route.Model).
		Then("Use one of %s, or add it under prices or providers in %s.", strings.Join(slices.Compact(models), ", "), in.Home.Path("config.yml"))
}

// freeTokens pays for a thousand calls that each read 100,000 tokens.
const freeTokens = 100_000_000

// capTokens gives a token cap to a mandate that has none and whose model is free, since no cap in dollars would stop it.
func (in *Intake) capTokens(m *domain.Mandate) {
	routes := []domain.Route{m.Route}
	for _, member := range m.Crew {
		routes = append(routes, member.Route)
	}
	for _, leeway := range m.Routing.Agents {
		routes = append(routes, leeway.Routes...)
	}
	providers := in.Settings.Current().Providers()
	for _, route := range routes {
		p, _ := provider.Named(providers, route.ProviderName)
		if price, _ := p.Prices.Lookup(route.Model); price.Free {
			m.Budget.Tokens = cmp.Or(m.Budget.Tokens, freeTokens)
		}
	}
}

func namesNoBackend(route domain.Route) bool {
	return route.Backend+route.Command+route.Subscription == ""
}

// followModel gives a route that names no backend one that can call its model, if Claude Code cannot.
func (in *Intake) followModel(route domain.Route) domain.Route {
	p, _ := provider.For(in.Settings.Current().Providers(), domain.APIs, route.Model)
	if namesNoBackend(route) && p.Lists(route.Model) && !slices.Contains(p.APIs, domain.Messages) {
		route.Backend = cmp.Or(ownHarness[p.Name], anyModelHarness)
	}
	return route
}

// followKey gives a route that names neither backend nor model the harness of the first stock provider that has a key.
func (in *Intake) followKey(route domain.Route, brought Local) domain.Route {
	if !namesNoBackend(route) || route.Asked != "" {
		return route
	}
	all, _ := in.Providers(brought) // Route reports a wrong address
	if p, _ := provider.For(all, domain.APIs, ""); p.Name != provider.Anthropic && ownHarness[p.Name] != "" {
		route.Backend, route.Model = ownHarness[p.Name], ""
	}
	return route
}
