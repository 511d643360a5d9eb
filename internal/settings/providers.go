package settings

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/provider"
)

// Endpoint is a model provider beyond the stock ones.
type Endpoint struct {
	URL  string       `yaml:"url" json:"url"`
	APIs []domain.API `yaml:"apis" json:"apis,omitempty"` // Chat Completions alone if empty
	// KeyVariable is the server's variable that holds the key. Empty means that none is needed.
	KeyVariable string        `yaml:"keyVariable" json:"keyVariable,omitempty"`
	Local       bool          `yaml:"local" json:"local,omitempty"`
	Models      budget.Prices `yaml:"models" json:"models"`
}

var (
	plainName    = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)
	variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,63}$`)
)

// Providers returns the stock providers and then the configured ones, all without their accounts.
func (s Settings) Providers() []provider.Provider {
	all := provider.Stock(s.Prices)
	for _, name := range slices.Sorted(maps.Keys(s.Endpoints)) {
		e := s.Endpoints[name]
		p := provider.Provider{Name: name, APIs: e.APIs, KeyVariable: e.KeyVariable, Local: e.Local, Models: e.Models, Prices: e.Models}
		p.BaseURL, _ = provider.CleanURL(e.URL) // Parse has checked it
		if len(p.APIs) == 0 {
			p.APIs = []domain.API{domain.Chat}
		}
		all = append(all, p)
	}
	return all
}

func (s Settings) checkProviders() error {
	for _, name := range slices.Sorted(maps.Keys(s.Endpoints)) {
		if err := s.Endpoints[name].check(name); err != nil {
			return fmt.Errorf("the provider %q: %w", name, err)
		}
	}
	return nil
}

func (e Endpoint) check(name string) error {
	if _, taken := provider.Named(provider.Stock(nil), name); taken || !plainName.MatchString(name) {
		return errors.New("its name must be lower-case letters, digits and dashes, and not that of a stock provider")
	}
	if _, err := provider.CleanURL(e.URL); err != nil {
		return fmt.Errorf("url %w", err)
	}
	for _, api := range e.APIs {
		if !slices.Contains(domain.APIs, api) {
			return fmt.Errorf("apis has %q, which is not one of %q", api, domain.APIs)
		}
	}
	switch {
	case slices.Contains(e.APIs, domain.Messages) && len(e.APIs) > 1:
		return errors.New("messages takes another base URL than the other APIs, so give it a provider of its own")
	case e.KeyVariable != "" && !variableName.MatchString(e.KeyVariable):
		return errors.New("keyVariable is the name of a variable, such as ACME_API_KEY, and never the key itself")
	case len(e.Models) == 0:
		return errors.New("it lists no models; give each a price, or free: true")
	}
	_, err := budget.Prices{}.With(e.Models)
	return err
}
