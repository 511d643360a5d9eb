package app

import "agentos/internal/route"

// described returns the places as routing sees them.
func (p *places) described() (targets []route.Target) {
	for _, place := range p.all() {
		targets = append(targets, route.Target{
			Name: place.Name, Runner: place.Runner, Region: place.Region, Labels: place.Labels,
			PerHour: place.PerHour, Capacity: place.Capacity, OnNode: place.OnNode, Away: place.Away,
		})
	}
	return targets
}
