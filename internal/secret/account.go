package secret

import "agentos/internal/domain"

// Account returns the id of the key that Of gives for a route. That is the route's own, unless a newer key has replaced it.
func (k *Keys) Account(route domain.Route) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if latest := k.latest[route.Provider]; k.rotating && !route.Subscribed() && k.byID[route.KeyID] == "" && latest != "" {
		return latest
	}
	return route.KeyID
}
