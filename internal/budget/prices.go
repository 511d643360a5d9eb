package budget

import (
	"maps"
	"regexp"
	"slices"

	"agentos/internal/domain"
)

// Prices maps a model's name to its price. A model that it lacks cannot be called.
type Prices map[string]Price

// DefaultPrices returns the built-in list prices.
func DefaultPrices() Prices {
	const mill = domain.Dollar / 1000
	return Prices{
		"claude-fable-5-2":  {Input: 8000 * mill, Output: 40_000 * mill, CacheWrite: 10_000 * mill, CacheWriteHour: 16_000 * mill, CacheRead: 200 * mill},
		"claude-opus-5-6":   {Input: 4000 * mill, Output: 20_000 * mill, CacheWrite: 5000 * mill, CacheWriteHour: 8000 * mill, CacheRead: 200 * mill},
		"claude-sonnet-5-6": {Input: 2000 * mill, Output: 10_000 * mill, CacheWrite: 2500 * mill, CacheWriteHour: 4000 * mill, CacheRead: 100 * mill},
		"claude-haiku-5-5": {
			Input: 100 * mill, Output: 500 * mill, CacheWrite: 125 * mill, CacheWriteHour: 200 * mill, CacheRead: 10 * mill,
			LongContextAbove: 100_000,
			LongContext:      &Price{Input: 500 * mill, Output: 2500 * mill, CacheWrite: 625 * mill, CacheWriteHour: 1000 * mill, CacheRead: 50 * mill},
		},
		"gpt-6.1-sol": {
			Input: 2000 * mill, Output: 10_000 * mill, CacheWrite: 2500 * mill, CacheRead: 100 * mill, ContextWindow: 922_000,
			LongContextAbove: 272_000,
			LongContext:      &Price{Input: 4000 * mill, Output: 15_000 * mill, CacheWrite: 5000 * mill, CacheRead: 200 * mill},
		},
		"gpt-6.1-terra": {
			Input: 1000 * mill, Output: 5000 * mill, CacheWrite: 1250 * mill, CacheRead: 50 * mill, ContextWindow: 922_000,
			LongContextAbove: 272_000,
			LongContext:      &Price{Input: 2000 * mill, Output: 7500 * mill, CacheWrite: 2500 * mill, CacheRead: 100 * mill},
		},
		"grok-4.6": {
			Input: 2000 * mill, Output: 6000 * mill, CacheWrite: 2000 * mill, CacheRead: 500 * mill, ContextWindow: 500_000,
			Uncapped:         128_000, // xAI's cap leaves out reasoning and tool calls
			LongContextAbove: 199_999,
			LongContext:      &Price{Input: 4000 * mill, Output: 12_000 * mill, CacheWrite: 4000 * mill, CacheRead: 1000 * mill},
		},
	}
}

// With returns a copy of p in which each override replaces that model's whole price.
func (p Prices) With(overrides Prices) (Prices, error) {
	merged := Prices{}
	maps.Copy(merged, p)
	for _, model := range overrides.Names() {
		if err := overrides[model].validate(); err != nil {
			return nil, domain.Problemf(domain.CodeInvalid, "the price of %q is not valid: %v", model, err).
				Then("Under prices: in config.yml, give input and output in dollars per million tokens, or free: true.")
		}
		merged[model] = overrides[model]
	}
	return merged, nil
}

// Lookup returns a model's price. A dated snapshot with no entry of its own
// costs what its undated name does.
func (p Prices) Lookup(model string) (Price, bool) {
	price, ok := p[model]
	if !ok {
		price, ok = p[Undated(model)]
	}
	return price, ok
}

// Names returns the priced models in order.
func (p Prices) Names() []string { return slices.Sorted(maps.Keys(p)) }

var snapshotDate = regexp.MustCompile(`-20\d\d(\d{4}|-\d\d-\d\d)$`)

// Undated returns a model's name without a snapshot date such as -20251001 or -2025-10-01.
func Undated(model string) string { return snapshotDate.ReplaceAllString(model, "") }
