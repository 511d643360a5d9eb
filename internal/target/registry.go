package target

import (
	"context"

	"agentos/internal/domain"
)

// Place is a target under its name, with what routing chooses it by.
type Place struct {
	Target Target
	Name   string
	Kind   string // bubblewrap, docker, kubernetes or worker
	Runner string // local or cloud
	Region string
	Labels []string
	// Missing are the programs that a worker has said it lacks.
	Missing []string
	// PerHour is the price of one sandbox.
	PerHour domain.Money
	// Capacity is how many attempts it takes at a time from all nodes together. Zero sets no limit.
	Capacity int
	// OnNode says that each of its sandboxes takes one of this node's slots.
	OnNode bool
	// Away marks one that takes no new work, though its volumes may still be reached.
	Away bool
	// Elsewhere marks one that only another node can use.
	Elsewhere bool
	// MemoryBytes, unless it is zero, is each sandbox's limit in place of the server's own.
	MemoryBytes int64
}

// Registry returns the places that there are now, the default one first. It is
// called for every dispatch, also inside transactions, so it answers from memory.
type Registry func() []Place

// Single is a registry of one local target.
func Single(name string, t Target) Registry {
	return func() []Place { return []Place{{Target: t, Name: name, Kind: name, Runner: "local", OnNode: true}} }
}

// Get returns the place with the name, or with no name the default one.
func (r Registry) Get(name string) (Place, error) {
	for _, place := range r() {
		if place.Name == name || name == "" {
			return place, nil
		}
	}
	return Place{}, domain.Problemf(domain.CodeSettings, "there is no target %q", name).Then("See those that there are with: agentos target list")
}

// Furnisher is a Target whose sandboxes do not see the server's machine.
type Furnisher interface {
	// Furnish returns the toolchain that w has there. It replaces w.Toolchain in every Spec
	// and environment, and its Digest is in the name of each setup layer. It is called
	// before each workspace is opened, and tells of anything slow through progress.
	Furnish(ctx context.Context, w domain.Workspace, progress func(string)) (domain.Toolchain, error)
}
