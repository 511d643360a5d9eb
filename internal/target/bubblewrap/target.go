//go:build linux

package bubblewrap

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// Target implements target.Target. It is safe for concurrent use.
type Target struct {
	*store
	config Config
	etc    etcCache

	mu      sync.Mutex // guards what has been learnt about this machine
	program *program
	overlay *overlaySupport
}

// New only makes the state folder. Probe and Start find out whether isolation works.
func New(config Config) (*Target, error) {
	if config.Dir == "" || config.Guest == "" {
		return nil, errors.New("bubblewrap: Config.Dir and Config.Guest are required")
	}
	var err error
	if config.Guest, err = filepath.Abs(config.Guest); err != nil {
		return nil, err
	}
	store, err := newStore(config.Dir)
	if err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "cannot keep sandbox volumes in %s: %v", config.Dir, err).
			Then("Make that folder writable, or set AGENTOS_HOME to one that is.")
	}
	return &Target{store: store, config: config}, nil
}

// Start implements target.Target. It returns once the guest has spoken, so a
// sandbox that cannot be set up is an error here and not a lost link later.
func (t *Target) Start(ctx context.Context, spec target.Spec) (target.Sandbox, error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	program, err := t.findProgram(ctx)
	if err != nil {
		return nil, err
	}
	overlay := false
	if len(spec.Layers) > 0 {
		support, err := t.findOverlay(ctx, program)
		if err != nil {
			return nil, err
		}
		overlay = support.works
	}
	volume, err := t.acquire(ctx, spec.Volume, spec.Layers, overlay)
	if err != nil {
		return nil, err
	}
	box, err := t.startOn(ctx, program, volume, spec)
	if err != nil {
		volume.release()
		return nil, err
	}
	return box, nil
}

// startOn hands the volume to the sandbox, unless it fails.
func (t *Target) startOn(ctx context.Context, program *program, volume *volume, spec target.Spec) (*sandbox, error) {
	etc, err := t.etc.folder(t.store, spec.Toolchain.CABundle)
	if err != nil {
		return nil, err
	}
	layout, err := t.layOut(program, etc, volume, spec)
	if err != nil {
		return nil, err
	}
	return launch(ctx, layout, volume, spec.Limits)
}

// payloadID is the user and group that a root server's sandboxes run as. It needs no
// account, and lies in a range that neither distributions nor systemd hand out.
const payloadID = 60917

func isRoot() bool { return os.Geteuid() == 0 }
