// Package secret holds credentials. None of them reaches the database or a sandbox.
package secret

import (
	"maps"
	"slices"
	"sync"

	"agentos/internal/redact"
)

// Keys holds the model providers' keys, in memory only. Each is tied to the base
// URL that it came with, and is never sent anywhere else.
type Keys struct {
	redactor *redact.Redactor

	mu    sync.Mutex
	byURL map[string]string
}

// NewKeys returns an empty set, whose keys the redactor will learn.
func NewKeys(redactor *redact.Redactor) *Keys {
	return &Keys{redactor: redactor, byURL: map[string]string{}}
}

// Set replaces a provider's key. An empty key only makes the provider known.
func (k *Keys) Set(baseURL, key string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if old, known := k.byURL[baseURL]; !known || key != "" && key != old {
		k.redactor.Add(key)
		k.byURL[baseURL] = key
	}
}

// Get returns a provider's key, or "".
func (k *Keys) Get(baseURL string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.byURL[baseURL]
}

// Providers returns the base URL of every known provider.
func (k *Keys) Providers() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Keys(k.byURL))
}
