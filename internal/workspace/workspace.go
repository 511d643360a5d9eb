// Package workspace gives an attempt a sandbox with one commit checked out, its
// dependencies installed and its services running, and brings an agent's work
// back. It is written once, above the link, for every target.
//
// A volume rests on two cached layers for each repository: what setup made, and above it a checkout.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/keyed"
	"agentos/internal/repo"
	"agentos/internal/target"
	"agentos/internal/timeline"
)

// Private is the control plane's own folder in a volume.
const Private = target.Root + "/.agentos"

// Attached is the folder that holds what the run's agents have attached so far.
const Attached = Private + "/attached"

const (
	// stateFile says "unready" in a checkout layer, and is emptied once a volume is
	// at its commit. A crash before that leaves nothing that could pass for work.
	stateFile = Private + "/state"
	unready   = "unready"
)

// Manager makes workspaces on any of the targets.
type Manager struct {
	Targets target.Registry
	Mirrors *repo.Mirrors
	// Spent reports whether a volume is that of an attempt which has ended and left nothing unsaved.
	Spent func(ctx context.Context, volume string) (bool, error)
	// Dir remembers which files each setup read.
	Dir    string
	Limits func() target.Limits
	// Never lists the addresses that no sandbox may reach: the control plane and the providers.
	Never func() []string

	sealing   func(target, layer string) // may be nil
	building  keyed.Mutex                // by target and layer
	setups    sync.Map                   // target, layer family, run and commit → the *sharedSetup of those who ask for it now
	checkouts sync.Map                   // target, mirror and base → the commit of the checkout layer that serves it
}

// Request describes one workspace.
type Request struct {
	Target string // empty for the default one
	Volume string
	RunID  string
	domain.Workspace
	Commits domain.Commits
	Aside   []domain.Aside
	Access  Access
	// Programs are host files to mount, by their path in the sandbox.
	Programs map[string]string
	// Lenient lets an agent in although setup or a service fails at its own
	// commit, so that it can mend what it broke.
	Lenient bool
	Log     *timeline.Log

	on     target.Target
	limits target.Limits
}

// place finds a request's target, and the toolchain that the workspace has there.
func (m *Manager) place(ctx context.Context, r *Request) error {
	place, err := m.Targets.Get(r.Target)
	r.Target, r.on, r.limits = place.Name, place.Target, m.Limits()
	r.limits.MemoryBytes = cmp.Or(place.MemoryBytes, r.limits.MemoryBytes)
	if furnisher, apart := r.on.(target.Furnisher); apart {
		r.Toolchain, err = furnisher.Furnish(ctx, r.Workspace, func(step string) { r.Log.Phase("%s", step) })
	}
	return err
}

// key names a layer among those of all targets.
func (r Request) key(layer string) string { return r.Target + "/" + layer }

// Failure is a step of making a workspace that ran and failed.
type Failure struct {
	Cause  string
	Output string
	Remedy string
}

func (f *Failure) Error() string { return f.Cause }

// Dir returns the folder in which a workspace's agents start and its checks run.
func Dir(w domain.Workspace) string {
	if len(w.Checkouts) == 0 {
		return target.Root
	}
	return w.Checkouts[0].Mount
}

// Open makes a new volume and starts a sandbox on it. Whether or not it succeeds,
// the caller must Discard the volume.
func (m *Manager) Open(ctx context.Context, r Request) (_ *Sandbox, err error) {
	if err := m.place(ctx, &r); err != nil {
		return nil, err
	}
	var setups, checkouts []string
	layerAt := domain.Commits{}
	for _, c := range r.Checkouts {
		setup, err := m.setupLayers(ctx, r, c, r.Commits[c.Repo.Name])
		if r.forgives(err) {
			setup, err = m.setupLayers(ctx, r, c, c.Base)
		}
		if err != nil {
			return nil, err
		}
		at, err := m.checkoutLayer(ctx, r, c)
		if err != nil {
			return nil, fmt.Errorf("check out %s: %w", c.Repo.Name, err)
		}
		setups, checkouts, layerAt[c.Repo.Name] = append(setups, setup...), append(checkouts, checkoutName(c, at)), at
	}
	s, err := m.start(ctx, r, append(setups, checkouts...), r.limits)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	for _, c := range r.Checkouts {
		if err := m.advance(ctx, s, c, layerAt[c.Repo.Name], r.Commits[c.Repo.Name]); err != nil {
			return nil, fmt.Errorf("check out %s: %w", c.Repo.Name, err)
		}
		if err := m.restore(ctx, s, c); err != nil {
			r.Log.Warn("the last agent's stashes and branches could not be put back: %v", err)
		}
	}
	if len(checkouts) > 0 {
		if err := s.WriteFile(ctx, stateFile, 0o644, strings.NewReader("")); err != nil {
			return nil, err
		}
	}
	if err := m.connect(ctx, s); err != nil {
		return nil, err
	}
	if err := s.startServices(ctx); err != nil && !r.forgives(err) {
		return nil, err
	}
	return s, nil
}

// forgives reports a failure that a lenient request goes on despite.
func (r Request) forgives(err error) bool {
	var failure *Failure
	if !r.Lenient || maps.Equal(r.Commits, r.Bases()) || !errors.As(err, &failure) {
		return false
	}
	r.Log.Warn("%s; the agent starts all the same", failure.Cause)
	return true
}

// Discard removes a volume, and makes sure that it is gone.
func (m *Manager) Discard(ctx context.Context, targetName, volume string) error {
	place, err := m.Targets.Get(targetName)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := place.Target.Remove(ctx, volume); err != nil {
		return err
	}
	left, err := place.Target.Has(ctx, volume)
	if left {
		return fmt.Errorf("the volume %s is still there", volume)
	}
	return err
}
