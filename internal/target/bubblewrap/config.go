// Package bubblewrap runs sandboxes on this machine, in Linux namespaces that
// bubblewrap sets up. Where it cannot isolate, it refuses; nothing ever runs outside
// a sandbox. docs/sandbox.md describes what a sandbox sees and how limits hold.
package bubblewrap

import "agentos/internal/target"

// Config configures a Target.
type Config struct {
	// Dir keeps the volumes. Sandboxes never see it, and need no way to reach it.
	Dir string
	// Guest is the path of a statically linked agentos-guest.
	Guest string
	// Program is bubblewrap. Default: bwrap on the PATH.
	Program string
	// NoOverlay copies layers into each new volume even where overlays work.
	NoOverlay bool
}

var _ target.Target = (*Target)(nil)
