// Package target is the seam between the control plane and the places where
// sandboxes run. A target starts agentos-guest in isolation, with no network,
// and hands back its stdio. All else is written once, above the link.
package target

import (
	"context"
	"io"
	"time"

	"agentos/internal/domain"
)

// Paths inside every sandbox.
const (
	// Root is where the sandbox's volume appears. Nothing else outlives the sandbox.
	Root = "/workspace"
	// Home is the payload's home folder. It exists when the sandbox starts.
	Home = Root + "/.home"
)

// Target runs sandboxes and keeps their volumes.
//
// A volume is named, writable storage that outlives its sandboxes and a crash of
// the server. Sealing turns it into a layer: read-only content that later volumes
// start from. Volumes and layers share one namespace of names made from
// [a-z0-9_-].
type Target interface {
	// Probe starts a sandbox to prove that isolation works here. If it does not,
	// the error is a *domain.Problem that names the fix.
	Probe(ctx context.Context) (Info, error)
	// Start runs the guest. ctx bounds only the start; the sandbox lives until it
	// is closed or this process dies. A volume serves one sandbox at a time.
	Start(ctx context.Context, spec Spec) (Sandbox, error)
	// Seal makes a layer of an unused volume that has no layers of its own. It is
	// atomic. If the layer exists already, that one stays and the volume is removed.
	Seal(ctx context.Context, volume, layer string) error
	// Has reports whether the volume or layer exists.
	Has(ctx context.Context, name string) (bool, error)
	// List returns all volumes and layers.
	List(ctx context.Context) ([]Volume, error)
	// Remove deletes a volume or layer; a missing one is no error. It refuses a
	// volume with a live sandbox, and a layer that a volume rests on.
	Remove(ctx context.Context, name string) error
}

// Info describes a working target.
type Info struct {
	Version string
	Overlay bool     // false: layers are copied into each volume
	Notes   []string // what is weaker or slower here than it could be, each with its fix
}

// Spec describes one sandbox.
type Spec struct {
	// Volume is created if it is missing.
	Volume string
	// Layers are what a new volume starts with, lowest first; a file in a higher
	// layer wins and folders merge. An existing volume keeps the ones it was made with.
	Layers    []string
	Toolchain domain.Toolchain
	// Programs maps a path in the sandbox, under /opt/agentos, to a host file.
	Programs map[string]string
	Limits   Limits
}

// Limits bound a sandbox. Zero means unbounded.
type Limits struct {
	MemoryBytes int64
	Processes   int
	DiskBytes   int64 // what the sandbox adds to its volume
}

// Sandbox is a running guest. Reads and writes are its stdio.
type Sandbox interface {
	io.ReadWriter
	// Close kills every process in the sandbox and returns once none is left. The
	// volume stays. Close may be called again, and concurrently.
	Close() error
	// Exceeded names the limit that the sandbox ran into ("memory", "processes" or
	// "disk"), or is empty. A sandbox that has run into one is ended, so its link is
	// lost. It may be called after Close.
	Exceeded() string
}

// Volume is an entry in Target.List.
type Volume struct {
	Name     string
	Sealed   bool
	LastUsed time.Time // when a sandbox last started on it
}
