package route

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/provider"
)

// Config is the routing section of the server's settings. Amounts are in dollars.
type Config struct {
	// Routes are what a policy chooses among. With none, it is every priced model that has a key and a harness.
	Routes []Listed `yaml:"routes" json:"routes,omitempty"`
	// Accounts are by the provider's name.
	Accounts map[string]AccountTerms `yaml:"accounts" json:"accounts,omitempty"`
	// MinuteValue is what a minute of working or queueing weighs in a score. The default is a cent.
	MinuteValue *float64 `yaml:"minuteValue" json:"minuteValue,omitempty"`
	// ManagedAgents lets agents that ask for the cloud run on Claude Managed Agents.
	ManagedAgents bool `yaml:"managedAgents" json:"managedAgents,omitempty"`
}

// Listed is a backend and a model, with what one attempt at building is expected to come to.
// An estimate that is left out follows from the model's price.
type Listed struct {
	Backend     string          `yaml:"backend" json:"backend,omitempty"`
	Model       string          `yaml:"model" json:"model"`
	Provider    string          `yaml:"provider" json:"provider,omitempty"`
	Quality     float64         `yaml:"quality" json:"quality,omitempty"`
	Reliability float64         `yaml:"reliability" json:"reliability,omitempty"`
	Cost        float64         `yaml:"cost" json:"cost,omitempty"`
	Time        domain.Duration `yaml:"time" json:"time,omitempty"`
	// Lacks are capabilities of tasks and agents that it must not be given.
	Lacks []string `yaml:"lacks" json:"lacks,omitempty"`
}

// At reports whether the route could be taken at a provider.
func (l Listed) At(p provider.Provider) bool {
	_, priced := p.Prices.Lookup(l.Model)
	return priced && (l.Provider == "" || l.Provider == p.Name)
}

// AccountTerms bound each account at a provider.
type AccountTerms struct {
	Concurrency int    `yaml:"concurrency" json:"concurrency,omitempty"` // attempts at a time; zero sets no limit
	Region      string `yaml:"region" json:"region,omitempty"`           // where the provider handles the data
}

const maxDollars = 10_000

// Validate refuses names that none of the providers knows, and figures that could not be meant.
func (c Config) Validate(providers []provider.Provider) error {
	within := func(value, most float64) bool { return value >= 0 && value <= most } // false for NaN
	if len(c.Routes) > maxCandidates {
		return fmt.Errorf("routing.routes has more than %d entries", maxCandidates)
	}
	for i, r := range c.Routes {
		switch {
		case r.Model == "":
			return fmt.Errorf("routing.routes: entry %d names no model", i+1)
		case !slices.ContainsFunc(providers, r.At):
			return fmt.Errorf("routing.routes: %q has no price at %s; give its whole name, as under prices or providers", r.Model, cmp.Or(r.Provider, "any provider"))
		case !within(r.Quality, 1) || !within(r.Reliability, 1):
			return fmt.Errorf("routing.routes: the quality and reliability of %s are chances, from 0 to 1", r.Model)
		case !within(r.Cost, maxDollars) || r.Time < 0:
			return fmt.Errorf("routing.routes: the cost of %s must be from 0 to %d dollars, and its time not below zero", r.Model, maxDollars)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Accounts)) {
		if _, known := provider.Named(providers, name); !known || c.Accounts[name].Concurrency < 0 {
			return fmt.Errorf("routing.accounts: %q is no provider's name, or its concurrency is below zero", name)
		}
	}
	if c.MinuteValue != nil && !within(*c.MinuteValue, maxDollars) {
		return errors.New("routing.minuteValue is an amount of dollars, such as 0.01")
	}
	return nil
}

// listed returns the entry that has a route's estimates. One that names its backend comes before one that does not.
func (c Config) listed(r domain.Route) (entry Listed) {
	for _, l := range c.Routes {
		if l.Model != r.Model || l.Provider != "" && l.Provider != r.ProviderName {
			continue
		}
		if l.Backend == r.Backend {
			return l
		}
		if entry.Model == "" {
			entry = l
		}
	}
	return entry
}
