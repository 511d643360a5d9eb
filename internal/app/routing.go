package app

import (
	"cmp"

	"agentos/internal/backend/managed"
	"agentos/internal/route"
)

// described returns the places as routing sees them, and Claude Managed Agents if the operator has opted in.
func (p *places) described() (targets []route.Target) {
	for _, place := range p.all() {
		targets = append(targets, route.Target{
			Name: place.Name, Runner: place.Runner, Region: place.Region, Labels: place.Labels,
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
