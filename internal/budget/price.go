package budget

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"

	"agentos/internal/domain"
)

const (
	million = 1_000_000
	// maxRate catches a price that was written in the wrong unit.
	maxRate              = 10_000 * domain.Dollar
	defaultSearch        = domain.Cent
	defaultContextWindow = million
)

// Price is what a model costs, per million tokens unless a field says otherwise.
// A field left at zero takes a cautious default; it never means free.
type Price struct {
	Input  domain.Money `json:"input" yaml:"input"`
	Output domain.Money `json:"output" yaml:"output"`
	// CacheWrite is for a five-minute entry. The default is 1.25 times Input.
	CacheWrite domain.Money `json:"cacheWrite,omitempty" yaml:"cacheWrite"`
	// CacheWriteHour is for a one-hour entry. The default is twice Input, and at least CacheWrite.
	CacheWriteHour domain.Money `json:"cacheWriteHour,omitempty" yaml:"cacheWriteHour"`
	// CacheRead defaults to Input.
	CacheRead domain.Money `json:"cacheRead,omitempty" yaml:"cacheRead"`
	// Search is the fee for one provider-side web search. The default is a cent.
	Search domain.Money `json:"search,omitempty" yaml:"search"`
	// LongContext, if set, gives the token prices of a whole call whose input
	// exceeds LongContextAbove tokens.
	LongContext      *Price `json:"longContext,omitempty" yaml:"longContext"`
	LongContextAbove int64  `json:"longContextAbove,omitempty" yaml:"longContextAbove"`
	// ContextWindow is the most input that the model takes. The default is a million tokens.
	ContextWindow int64 `json:"contextWindow,omitempty" yaml:"contextWindow"`
	// Uncapped is the allowance, in tokens, for output that a request's cap does not bound,
	// as with a model that reasons beyond it.
	Uncapped int64 `json:"uncapped,omitempty" yaml:"uncapped"`
	// Free marks a model that costs nothing, such as a local one.
	Free bool `json:"free,omitempty" yaml:"free"`
}

// Metered is everything that a provider bills one call for.
type Metered struct {
	domain.Usage
	HourWriteTokens int64 // the part of CacheWriteTokens that is kept for an hour
	Searches        int64
}

// Cost returns the price of m, rounded up to a micro-dollar.
func (p Price) Cost(m Metered) domain.Money {
	rates := p.ratesFor(m.Tokens() - m.OutputTokens)
	var b bill
	b.add(m.InputTokens, rates.Input)
	b.add(m.OutputTokens, rates.Output)
	b.add(m.CacheWriteTokens-m.HourWriteTokens, rates.CacheWrite)
	b.add(m.HourWriteTokens, rates.CacheWriteHour)
	b.add(m.CacheReadTokens, rates.CacheRead)
	b.add(m.Searches, rates.Search*million)
	return b.total()
}

// Window returns the most input tokens that the model takes.
func (p Price) Window() int64 { return cmp.Or(p.ContextWindow, defaultContextWindow) }

// ratesFor returns the prices, defaults filled in, of a call with that much input.
func (p Price) ratesFor(input int64) Price {
	if p.Free {
		return Price{}
	}
	search := cmp.Or(p.Search, defaultSearch)
	if p.LongContext != nil && input > p.LongContextAbove {
		p = *p.LongContext
	}
	p.Search = search
	p.CacheWrite = cmp.Or(p.CacheWrite, (p.Input*5+3)/4)
	p.CacheWriteHour = cmp.Or(p.CacheWriteHour, max(2*p.Input, p.CacheWrite))
	p.CacheRead = cmp.Or(p.CacheRead, p.Input)
	return p
}

func (p Price) validate() error {
	for _, rate := range []domain.Money{p.Input, p.Output, p.CacheWrite, p.CacheWriteHour, p.CacheRead, p.Search} {
		if rate < 0 || rate > maxRate {
			return fmt.Errorf("%s is not between $0 and %s", rate, maxRate)
		}
	}
	switch {
	case min(p.ContextWindow, p.Uncapped) < 0 || max(p.ContextWindow, p.Uncapped) > 1000*million:
		return errors.New("contextWindow or uncapped is not between 0 and a billion tokens")
	case p.Free && p != Price{Free: true, ContextWindow: p.ContextWindow, Uncapped: p.Uncapped}:
		return errors.New("it is marked free and has prices too")
	case !p.Free && (p.Input == 0 || p.Output == 0):
		return errors.New("input or output is missing")
	case p.LongContextAbove < 0 || (p.LongContext != nil) != (p.LongContextAbove > 0):
		return errors.New("longContext and a positive longContextAbove go together")
	case p.LongContext == nil:
		return nil
	}
	long := *p.LongContext
	if long.Free || long.Search != 0 || long.LongContext != nil || long.ContextWindow != 0 || long.Uncapped != 0 {
		return errors.New("longContext takes token prices only")
	}
	if err := long.validate(); err != nil {
		return fmt.Errorf("in longContext, %w", err)
	}
	return nil
}

// UnmarshalJSON refuses unknown keys, so that a misspelt price is noticed.
func (p *Price) UnmarshalJSON(data []byte) error {
	type plain Price
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*plain)(p))
}

// UnmarshalYAML reads the same keys as JSON, with amounts in dollars.
func (p *Price) UnmarshalYAML(decode func(any) error) error {
	var fields map[string]any
	if err := decode(&fields); err != nil {
		return err
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return p.UnmarshalJSON(data)
}

// MarshalYAML writes what UnmarshalYAML reads.
func (p Price) MarshalYAML() (any, error) {
	data, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	err = json.Unmarshal(data, &fields)
	return fields, err
}

// bill sums quantities times per-million rates in 128 bits, so that it is exact
// and rounds once.
type bill struct{ high, low uint64 }

func (b *bill) add(quantity int64, rate domain.Money) {
	high, low := bits.Mul64(uint64(max(quantity, 0)), uint64(max(rate, 0)))
	var carry uint64
	b.low, carry = bits.Add64(b.low, low, 0)
	b.high += high + carry
}

func (b bill) total() domain.Money {
	b.add(million-1, 1)
	if b.high >= million {
		return Unlimited
	}
	total, _ := bits.Div64(b.high, b.low, million)
	return domain.Money(min(total, Unlimited))
}
