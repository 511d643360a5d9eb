// Package provider describes where models can be called: in which APIs, on which
// account, and at what prices.
//
// It is pure: no clock, database, network or goroutine.
package provider

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

// The providers that need only a key.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
	XAI       = "xai"
)

// Provider is one endpoint.
type Provider struct {
	Name string
	// BaseURL is as the API's own SDKs take it: without /v1 for Messages, and with it for the others.
	BaseURL string
	APIs    []domain.API
	// Account is the id of the key that pays, as in domain.Route.KeyID. It is empty while there is no key.
	Account string
	// Local says that the model runs on the operator's own machines.
	Local bool
	// Models are those that it is known to serve. A price holds the model's context size too.
	Models budget.Prices
	// Prices adds to Models those that a route may name, as one through a proxy would.
	Prices budget.Prices

	KeyVariable string // empty if it takes no key
	URLVariable string // replaces BaseURL where it is set
}

var stock = []struct {
	Provider
	family string // how the names of its models start
}{
	{Provider{Name: Anthropic, BaseURL: "https://api.anthropic.com", APIs: []domain.API{domain.Messages}, KeyVariable: "ANTHROPIC_API_KEY", URLVariable: "ANTHROPIC_BASE_URL"}, "claude-"},
	{Provider{Name: OpenAI, BaseURL: "https://api.openai.com/v1", APIs: []domain.API{domain.Responses, domain.Chat}, KeyVariable: "OPENAI_API_KEY", URLVariable: "OPENAI_BASE_URL"}, "gpt-"},
	{Provider{Name: XAI, BaseURL: "https://api.x.ai/v1", APIs: []domain.API{domain.Responses, domain.Chat}, KeyVariable: "XAI_API_KEY", URLVariable: "XAI_BASE_URL"}, "grok-"},
}

// Stock returns the providers that need only a key, each with its own models among prices.
func Stock(prices budget.Prices) (all []Provider) {
	for _, s := range stock {
		s.Prices, s.Models = prices, maps.Clone(prices)
		maps.DeleteFunc(s.Models, func(model string, _ budget.Price) bool { return !strings.HasPrefix(model, s.family) })
		all = append(all, s.Provider)
	}
	return all
}

// Variables returns the names of the stock providers' keys and addresses.
func Variables() (names []string) {
	for _, s := range stock {
		names = append(names, s.KeyVariable, s.URLVariable)
	}
	return append(names, Subscriptions[OpenAI].URLVariable)
}

// Named returns the provider with the name.
func Named(all []Provider, name string) (Provider, bool) {
	if at := slices.IndexFunc(all, func(p Provider) bool { return p.Name == name }); at >= 0 {
		return all[at], true
	}
	return Provider{}, false
}

// Configured tells a provider from config.yml from a stock one.
func (p Provider) Configured() bool { return p.URLVariable == "" }

// Lists reports whether the provider is known to serve a model.
func (p Provider) Lists(model string) bool {
	_, listed := p.Models.Lookup(model)
	return listed
}

// Moved reports a stock provider that has been given another address, as of a proxy.
func (p Provider) Moved() bool {
	own, isStock := Named(Stock(nil), p.Name)
	return isStock && own.BaseURL != p.BaseURL
}

// Common returns the first of a backend's APIs that the provider speaks too, or "".
func (p Provider) Common(spoken []domain.API) domain.API {
	for _, api := range spoken {
		if slices.Contains(p.APIs, api) {
			return api
		}
	}
	return ""
}

// Serve returns route with p as its provider, for a backend that speaks those APIs.
func (p Provider) Serve(route domain.Route, spoken []domain.API) domain.Route {
	route.ProviderName, route.Provider, route.KeyID, route.API = p.Name, p.BaseURL, p.Account, p.Common(spoken)
	return route
}

// For returns the provider at which a backend that speaks those APIs calls a model, or
// any model if that is empty. One that is known to serve the model comes before one that
// only has its price, and then one with a key before one without.
func For(all []Provider, spoken []domain.API, model string) (best Provider, found bool) {
	bestRank := -1
	for _, p := range all {
		if _, priced := p.Prices.Lookup(model); p.Common(spoken) == "" || !priced && model != "" {
			continue
		}
		rank := 0
		if p.Lists(model) {
			rank += 2
		}
		if p.Account != "" {
			rank++
		}
		if rank > bestRank {
			best, bestRank = p, rank
		}
	}
	return best, bestRank >= 0
}

// CleanURL checks a base URL, and removes the slash at its end.
func CleanURL(address string) (string, error) {
	address = strings.TrimRight(strings.TrimSpace(address), "/")
	if _, valid := domain.WebAddress(address); !valid || strings.ContainsAny(address, "?#") {
		return "", errors.New("is not an http or https URL without a password or query")
	}
	return address, nil
}

// NoKey is the problem of a provider for which the server has no key.
func (p Provider) NoKey() *domain.Problem {
	return domain.Problemf(domain.CodeNoKey, "there is no API key for %s", p.BaseURL).
		Then("Export %s for a server that commands start in the background. For any server, store the key with: agentos provider set %s", p.KeyVariable, p.Name)
}
