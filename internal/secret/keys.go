// Package secret holds credentials. None of them reaches a sandbox, or the database unless it is encrypted.
package secret

import (
	"maps"
	"slices"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/redact"
)

// Keys holds the model providers' keys, in memory only. Each is tied to the base
// URL that it came with, and is never sent anywhere else.
type Keys struct {
	redactor *redact.Redactor
	// rotating lets a run whose key is unknown take its provider's latest. That suits a
	// server with one key of its own, and not one to which any shell may bring another.
	rotating bool

	mu     sync.Mutex
	byID   map[string]string
	latest map[string]string // ids, by base URL
}

// NewKeys returns an empty set, whose keys the redactor will learn.
func NewKeys(redactor *redact.Redactor, rotating bool) *Keys {
	return &Keys{redactor: redactor, rotating: rotating, byID: map[string]string{}, latest: map[string]string{}}
}

// Add learns a provider and its key, and returns the key's id. With no key, that is the id of the provider's latest, or "".
func (k *Keys) Add(baseURL, key string) (id string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if id = k.latest[baseURL]; key != "" {
		if id = domain.Hash(baseURL, key)[:12]; k.byID[id] == "" {
			k.redactor.Add(key)
			k.byID[id] = key
		}
	}
	k.latest[baseURL] = id
	return id
}

// Of returns the key that a route's calls are made with, or "".
func (k *Keys) Of(route domain.Route) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if key := k.byID[route.KeyID]; key != "" || !k.rotating {
		return key
	}
	return k.byID[k.latest[route.Provider]]
}

// Providers returns the base URL of every known provider.
func (k *Keys) Providers() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Keys(k.latest))
}

// Account returns the id of the key that Of gives for a route. That is the route's own, unless a newer key has replaced it.
func (k *Keys) Account(route domain.Route) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if latest := k.latest[route.Provider]; k.rotating && !route.Subscribed() && k.byID[route.KeyID] == "" && latest != "" {
		return latest
	}
	return route.KeyID
}

func (k *Keys) forget(baseURL, key string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for id, known := range k.byID {
		if known == key {
			if delete(k.byID, id); k.latest[baseURL] == id {
				k.latest[baseURL] = ""
			}
		}
	}
}
