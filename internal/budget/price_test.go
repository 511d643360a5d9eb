package budget_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

const dollar = domain.Dollar

func TestCost(t *testing.T) {
	bare := budget.Price{Input: 4 * dollar, Output: 20 * dollar}
	haiku := budget.DefaultPrices()["claude-haiku-5-5"]
	for name, c := range map[string]struct {
		price budget.Price
		used  budget.Metered
		want  domain.Money
	}{
		"input and output":            {bare, budget.Metered{Usage: domain.Usage{InputTokens: 1000, OutputTokens: 100}}, 6000},
		"a fraction rounds up":        {haiku, budget.Metered{Usage: domain.Usage{CacheReadTokens: 1}}, 1},
		"forgotten cache read price":  {bare, budget.Metered{Usage: domain.Usage{CacheReadTokens: 1000}}, 4000},
		"forgotten cache write price": {bare, budget.Metered{Usage: domain.Usage{CacheWriteTokens: 1100}, HourWriteTokens: 100}, 5800},
		"searches":                    {bare, budget.Metered{Searches: 3}, 3 * domain.Cent},
		"at the long-context line":    {haiku, budget.Metered{Usage: domain.Usage{InputTokens: 100_000, OutputTokens: 10}}, 10_005},
		"cached input crosses it":     {haiku, budget.Metered{Usage: domain.Usage{InputTokens: 100_000, CacheReadTokens: 100}}, 50_005},
		"free":                        {budget.Price{Free: true}, budget.Metered{Usage: domain.Usage{InputTokens: 1000}, Searches: 1}, 0},
		"too much to count":           {bare, budget.Metered{Usage: domain.Usage{OutputTokens: 1 << 62}}, budget.Unlimited},
	} {
		if got := c.price.Cost(c.used); got != c.want {
			t.Errorf("%s: cost %d, want %d", name, got, c.want)
		}
	}
}

func TestPricesAreWrittenInDollars(t *testing.T) {
	want := budget.Prices{"m": {
		Input: 3 * dollar, Output: 15 * dollar, CacheRead: 30 * domain.Cent,
		LongContextAbove: 2_000_000, LongContext: &budget.Price{Input: 6 * dollar, Output: 2250 * domain.Cent},
	}}
	const text = `{"m": {"input": 3, "output": 15, "cacheRead": 0.3, "longContextAbove": 2000000, "longContext": {"input": 6, "output": 22.5}}}`
	for name, format := range map[string]struct {
		marshal   func(any) ([]byte, error)
		unmarshal func([]byte, any) error
	}{"json": {json.Marshal, json.Unmarshal}, "yaml": {yaml.Marshal, yaml.Unmarshal}} {
		written, err := format.marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		for _, data := range []string{text, string(written)} {
			var got budget.Prices
			if err := format.unmarshal([]byte(data), &got); err != nil || !cmp.Equal(got, want) {
				t.Errorf("%s: read %s as %v, %v", name, data, got, err)
			}
		}
		err = format.unmarshal([]byte(`{"m": {"input": 3, "output": 15, "cache_write": 9}}`), new(budget.Prices))
		if err == nil || !strings.Contains(err.Error(), "cache_write") {
			t.Errorf("%s: a misspelt key gave %v", name, err)
		}
	}
}

func TestOverrides(t *testing.T) {
	defaults := budget.DefaultPrices()
	if _, err := (budget.Prices{}).With(defaults); err != nil {
		t.Fatalf("the defaults are not valid: %v", err)
	}
	good := budget.Price{Input: dollar, Output: dollar}
	prices, err := defaults.With(budget.Prices{"claude-opus-5-6": good, "local": {Free: true}})
	if err != nil || prices["claude-opus-5-6"] != good || len(prices) != len(defaults)+1 || defaults["claude-opus-5-6"] == good {
		t.Fatalf("got %v, %v", prices, err)
	}

	for name, bad := range map[string]budget.Price{
		"empty":             {},
		"no input":          {Output: dollar},
		"negative":          {Input: dollar, Output: dollar, CacheRead: -1},
		"wrong unit":        {Input: 3_000_000 * dollar, Output: dollar},
		"free and priced":   {Free: true, Input: dollar},
		"negative window":   {Input: dollar, Output: dollar, ContextWindow: -1},
		"no threshold":      {Input: dollar, Output: dollar, LongContext: &good},
		"free long context": {Input: dollar, Output: dollar, LongContextAbove: 1, LongContext: &budget.Price{Free: true}},
		"half long context": {Input: dollar, Output: dollar, LongContextAbove: 1, LongContext: &budget.Price{Input: dollar}},
	} {
		_, err := defaults.With(budget.Prices{"mine": bad})
		if p, ok := errors.AsType[*domain.Problem](err); !ok || !strings.Contains(p.Message, `"mine"`) || p.Next == "" {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLookup(t *testing.T) {
	for model, want := range map[string]bool{
		"claude-opus-5-6": true, "claude-opus-5-6-20261201": true,
		"claude-opus-5-6-fast": false, "claude-opus-5": false, "": false,
	} {
		if _, got := budget.DefaultPrices().Lookup(model); got != want {
			t.Errorf("Lookup(%q) = %v", model, got)
		}
	}
}
