package app

import (
	"cmp"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/settings"
	"agentos/internal/target"
)

// machine is what making a target needs to know of the process that it is for.
type machine struct {
	home home.Home
	node string
}

// places keeps a server's targets in step with its settings.
type places struct {
	machine
	config *settings.File
	own    target.Place

	mu      sync.Mutex
	entries map[string]settings.Target // that added was made from
	added   []target.Place
}

func newPlaces(m machine, config *settings.File) (*places, error) {
	own, err := m.ownTarget()
	return &places{machine: m, config: config, own: own}, err
}

// all is a target.Registry.
func (p *places) all() []target.Place {
	entries := p.config.Current().Targets
	all := p.configured(entries)
	if !slices.ContainsFunc(all, func(added target.Place) bool { return added.Name == p.own.Name }) {
		all = append([]target.Place{p.own}, all...)
	}
	for i := range all {
		place, entry := &all[i], entries[all[i].Name]
		place.Runner, place.Region, place.Labels = cmp.Or(entry.Runner, place.Runner), cmp.Or(entry.Region, place.Region), slices.Concat(place.Labels, entry.Labels)
		place.Capacity, place.PerHour = cmp.Or(entry.Capacity, place.Capacity), cmp.Or(domain.Money(entry.PricePerHour), place.PerHour)
		place.Away = place.Away || entry.Disabled
	}
	return all
}

// configured returns the targets that entries add. Each is made anew only when its own entry has changed.
func (p *places) configured(entries map[string]settings.Target) []target.Place {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reflect.DeepEqual(entries, p.entries) {
		return slices.Clone(p.added)
	}
	var added []target.Place
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name].Kind == "" {
			continue
		}
		if at := slices.IndexFunc(p.added, func(old target.Place) bool { return old.Name == name }); at >= 0 && reflect.DeepEqual(entries[name], p.entries[name]) {
			added = append(added, p.added[at])
		} else if place, err := p.addedTarget(name, entries[name]); err == nil {
			place.Name, place.Kind = name, entries[name].Kind
			added = append(added, place)
		} else {
			slog.Error("a target is left out", "target", name, "error", err)
		}
	}
	p.entries, p.added = entries, added
	return slices.Clone(added)
}
