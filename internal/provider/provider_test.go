package provider_test

import (
	"testing"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/provider"
)

func TestAModelGoesToTheProviderThatServesIt(t *testing.T) {
	prices := budget.DefaultPrices()
	prices["proxied"] = budget.Price{Free: true}
	own := budget.Prices{"small": {Free: true}}
	all := append(provider.Stock(prices), provider.Provider{Name: "attic", APIs: []domain.API{domain.Chat}, Account: "a", Models: own, Prices: own})
	all[2].Account = "x"
	for _, c := range []struct {
		spoken      []domain.API
		model, want string
	}{
		{domain.APIs, "gpt-6.1-sol-2026-09-29", provider.OpenAI}, // though it has no key
		{domain.APIs, "small", "attic"},
		{domain.APIs, "proxied", provider.XAI},
		{domain.APIs, "", provider.XAI},
		{[]domain.API{domain.Messages}, "proxied", provider.Anthropic},
		{[]domain.API{domain.Responses}, "small", ""},
		{domain.APIs, "unpriced", ""},
	} {
		if got, found := provider.For(all, c.spoken, c.model); got.Name != c.want || found != (c.want != "") {
			t.Errorf("%q in %v: got %q, want %q", c.model, c.spoken, got.Name, c.want)
		}
	}
}
