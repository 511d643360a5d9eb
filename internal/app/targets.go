package app

import (
	"cmp"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"

	"agentos/internal/backend/managed"
	"agentos/internal/domain"
	"agentos/internal/route"
	"agentos/internal/settings"
	"agentos/internal/target"
	"agentos/internal/target/worker"
)

// places keeps a server's targets in step with its settings.
type places struct {
	machine
	config  *settings.File
	own     target.Place
	workers *worker.Hub

	mu      sync.Mutex
	entries map[string]settings.Target // that added was made from
	added   []target.Place
}

func newPlaces(m machine, config *settings.File, workers *worker.Hub) (*places, error) {
	own, err := m.ownTarget()
	return &places{machine: m, config: config, own: own, workers: workers}, err
}

// all is a target.Registry.
func (p *places) all() []target.Place {
	entries := p.config.Current().Targets
	all := p.configured(entries)
	taken := func(name string) bool {
		return slices.ContainsFunc(all, func(other target.Place) bool { return other.Name == name })
	}
	if !taken(p.own.Name) {
		all = append([]target.Place{p.own}, all...)
	}
	firstWorker := len(all)
	for _, place := range p.workers.Places() {
		if !taken(place.Name) {
			all = append(all, place)
		}
	}
	// A worker chooses its labels, and may not draw the work that names another target.
	for i := firstWorker; i < len(all); i++ {
		if slices.ContainsFunc(all[i].Labels, taken) {
			all[i].Labels = slices.DeleteFunc(slices.Clone(all[i].Labels), taken)
		}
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

// described returns the places as routing sees them, and Claude Managed Agents if the operator has opted in.
func (p *places) described() (targets []route.Target) {
	for _, place := range p.all() {
		targets = append(targets, route.Target{
			Name: place.Name, Runner: place.Runner, Region: place.Region, Labels: place.Labels, Missing: place.Missing, OwnTools: place.Kind == "bubblewrap",
			PerHour: place.PerHour, Capacity: place.Capacity, OnNode: place.OnNode, Away: place.Away, Elsewhere: place.Elsewhere,
		})
	}
	if current := p.config.Current(); current.Routing.ManagedAgents {
		service, entry := managed.Target, current.Targets[managed.Name]
		service.Region, service.Capacity, service.Away = entry.Region, cmp.Or(entry.Capacity, service.Capacity), entry.Disabled
		targets = append(targets, service)
	}
	return targets
}
