package intake

import (
	"cmp"
	"context"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/provider"
	"agentos/internal/secret"
)

// storedKey returns the key that the operator stored for a provider, where it applies. It comes before the
// server's own variable, and after one that a command brings. A configured provider that has moved has none.
func (in *Intake) storedKey(p provider.Provider, brought Local) (secret.StoredKey, bool) {
	stored, found := in.Stored.Get(p.Name)
	if p.URLVariable == "" {
		return stored, found && stored.BaseURL == p.BaseURL
	}
	return stored, found && (!in.Automatic || strings.TrimSpace(brought[p.KeyVariable]) == "")
}

// StoreKey seals a provider's key for an address, by default the one that the provider has now.
func (in *Intake) StoreKey(ctx context.Context, name, baseURL, key string) error {
	all, err := in.Providers(nil)
	if err != nil {
		return err
	}
	p, known := provider.Named(all, name)
	if !known {
		return domain.Problemf(domain.CodeNotFound, "there is no provider %q", name).Then("See what there is with: agentos provider list")
	}
	if baseURL, err = provider.CleanURL(cmp.Or(baseURL, p.BaseURL)); err != nil {
		return invalid("the base URL %v", err).Then("Give one such as %s, or none.", p.BaseURL)
	}
	if p.URLVariable == "" && baseURL != p.BaseURL {
		return invalid("the address of %s is set in config.yml", name).Then("Change it there, and then set the key.")
	}
	return in.Stored.Set(ctx, name, secret.StoredKey{BaseURL: baseURL, Key: key})
}
