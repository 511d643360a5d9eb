package secret

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// Own stands in for a project, for the secrets of the server itself. No project can have it as its slug, so none can be granted them.
const Own = "_server"

// ProviderPrefix starts the names of the stored keys.
const ProviderPrefix = "provider."

// StoredKey is a provider's key, sealed together with the only address that it may be sent to.
type StoredKey struct {
	BaseURL   string    `json:"baseUrl"`
	Key       string    `json:"key"`
	UpdatedAt time.Time `json:"-"`
}

// ProviderKeys are the keys that the operator has stored, by the name of their provider.
type ProviderKeys struct {
	Vault *Vault
	Keys  *Keys

	mu     sync.Mutex
	stale  <-chan struct{}
	stored map[string]StoredKey
}

// Get returns a provider's key as any node last set it. A nil set has none.
func (p *ProviderKeys) Get(name string) (StoredKey, bool) {
	if p == nil {
		return StoredKey{}, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.stale:
		p.load()
	default:
		if p.stale == nil {
			p.load()
		}
	}
	key, found := p.stored[name]
	return key, found
}

func (p *ProviderKeys) load() {
	ctx, stale := context.Background(), p.Vault.store.Next(store.TopicSettings)
	refs, err := p.Vault.List(ctx, Own)
	if err != nil {
		slog.Error("cannot list the providers' keys", "error", err)
		return
	}
	stored := map[string]StoredKey{}
	for _, ref := range refs {
		name, isKey := strings.CutPrefix(ref.Name, ProviderPrefix)
		if !isKey {
			continue
		}
		key := StoredKey{UpdatedAt: ref.UpdatedAt}
		sealed, err := p.Vault.Value(ctx, Own, ref.Name)
		if err != nil || json.Unmarshal([]byte(sealed), &key) != nil {
			slog.Warn("cannot read a provider's key; set it again", "provider", name, "error", err)
			continue
		}
		p.Vault.redactor.Add(key.Key)
		stored[name] = key
	}
	for name, before := range p.stored {
		if now, kept := stored[name]; !kept || now.BaseURL != before.BaseURL {
			p.Keys.forget(before.BaseURL, before.Key)
		}
	}
	p.stale, p.stored = stale, stored
}

// Set stores or replaces a key. No error repeats it.
func (p *ProviderKeys) Set(ctx context.Context, name string, key StoredKey) error {
	key.Key = strings.TrimSpace(key.Key)
	if err := checkValue(key.Key); err != nil {
		return err
	}
	if strings.ContainsFunc(key.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return domain.Problemf(domain.CodeInvalid, "the key holds a space, or a character that no key has").Then("Copy it again, with nothing around it.")
	}
	p.Vault.redactor.Add(key.Key)
	sealed, err := json.Marshal(key)
	if err == nil {
		err = p.Vault.Put(ctx, Own, ProviderPrefix+name, string(sealed))
	}
	if err != nil {
		return err
	}
	return p.Vault.store.Signal(ctx, store.TopicSettings)
}

// Delete forgets a key, also for the runs that were paying with it.
func (p *ProviderKeys) Delete(ctx context.Context, name string) error {
	if _, found := p.Get(name); !found {
		return domain.Problemf(domain.CodeNotFound, "no key is stored for %q", name).Then("See where each key comes from with: agentos provider list")
	}
	if err := p.Vault.Delete(ctx, Own, ProviderPrefix+name); err != nil {
		return err
	}
	return p.Vault.store.Signal(ctx, store.TopicSettings)
}
