// Package workspace gives an attempt a sandbox with one commit checked out, its
// dependencies installed and its services running, and brings an agent's work
// back. It is written once, above the link, for every target.
//
// A volume rests on two cached layers: what setup made, and above it a checkout.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"path"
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

const (
	ignoreFile = Private + "/ignore"
	// stateFile says "unready" in a checkout layer, and is emptied once a volume is
	// at its commit. A crash before that leaves nothing that could pass for work.
	stateFile = Private + "/state"
	unready   = "unready"
)

// Manager makes workspaces on one target.
type Manager struct {
	Target  target.Target
	Mirrors *repo.Mirrors
	// Dir remembers which files each setup read.
	Dir    string
	Limits func() target.Limits
	// Never lists the addresses that no sandbox may reach: the control plane and the providers.
	Never func() []string

	building  keyed.Mutex // by layer
	checkouts sync.Map    // mirror and base → the commit of the checkout layer that serves it
}

// Request describes one workspace.
type Request struct {
	Volume string
	Run    *domain.Run
	Commit string
	// Programs are host files to mount, by their path in the sandbox.
	Programs map[string]string
	// Lenient lets an agent in although setup or a service fails at its own
	// commit, so that it can mend what it broke.
	Lenient bool
	Log     *timeline.Log
}

// Failure is a step of making a workspace that ran and failed.
type Failure struct {
	Cause  string
	Output string
	Remedy string
}

func (f *Failure) Error() string { return f.Cause }

// Dir returns where a workspace's checkout is in a sandbox.
func Dir(w domain.Workspace) string { return path.Join(target.Root, w.Repo.Name) }

// Open makes a new volume and starts a sandbox on it. Whether or not it succeeds,
// the caller must Discard the volume.
func (m *Manager) Open(ctx context.Context, r Request) (_ *Sandbox, err error) {
	w := r.Run.Workspace
	lenient := func(err error) bool {
		var failure *Failure
		if !r.Lenient || r.Commit == w.Base || !errors.As(err, &failure) {
			return false
		}
		r.Log.Warn("%s; the agent starts all the same", failure.Cause)
		return true
	}
	layers, err := m.setupLayers(ctx, r, r.Commit)
	if lenient(err) {
		layers, err = m.setupLayers(ctx, r, w.Base)
	}
	if err != nil {
		return nil, err
	}
	at, err := m.checkoutLayer(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("check out the base: %w", err)
	}
	s, err := m.start(ctx, r, append(layers, checkoutName(w.Repo.ID, at)), m.Limits())
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := m.advance(ctx, s, at, r.Commit); err != nil {
		return nil, fmt.Errorf("check out %s: %w", domain.Short(r.Commit), err)
	}
	if err := s.WriteFile(ctx, stateFile, 0o644, strings.NewReader("")); err != nil {
		return nil, err
	}
	if err := m.openEgress(ctx, s); err != nil {
		return nil, err
	}
	if err := s.startServices(ctx); err != nil && !lenient(err) {
		return nil, err
	}
	return s, nil
}

// Discard removes a volume, and makes sure that it is gone.
func (m *Manager) Discard(ctx context.Context, volume string) error {
	ctx = context.WithoutCancel(ctx)
	if err := m.Target.Remove(ctx, volume); err != nil {
		return err
	}
	left, err := m.Target.Has(ctx, volume)
	if left {
		return fmt.Errorf("the volume %s is still there", volume)
	}
	return err
}
