//go:build !linux

package bubblewrap

import (
	"context"
	"runtime"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// Target refuses to start anything on this system, and so has no volumes.
type Target struct{}

// New never fails here; Probe and Start do.
func New(Config) (*Target, error) { return &Target{}, nil }

func unsupported() error {
	return domain.Problemf(domain.CodeNoIsolation, "bubblewrap sandboxes need Linux, and this is %s", runtime.GOOS).
		Then("Run the AgentOS server on Linux or in a Linux virtual machine.")
}

// Probe refuses.
func (*Target) Probe(context.Context) (target.Info, error) { return target.Info{}, unsupported() }

// Start refuses.
func (*Target) Start(context.Context, target.Spec) (target.Sandbox, error) { return nil, unsupported() }

// Seal refuses.
func (*Target) Seal(context.Context, string, string) error { return unsupported() }

// Has finds nothing.
func (*Target) Has(context.Context, string) (bool, error) { return false, nil }

// List finds nothing.
func (*Target) List(context.Context) ([]target.Volume, error) { return nil, nil }

// Remove has nothing to remove.
func (*Target) Remove(context.Context, string) error { return nil }
