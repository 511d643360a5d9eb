package container

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/target"
)

const (
	// The engine's limits leave room for the guest, so that it lives to say which one was passed.
	memoryHeadroom  = 64 << 20
	processHeadroom = 64

	unboundedScratchBytes = 4 << 30
	// patience is how long a keeper has to answer, and an engine to clear up.
	patience = 20 * time.Second
)

// sandbox implements target.Sandbox.
type sandbox struct {
	io.ReadWriter // the link's stream
	guest         Guest
	keeper        *link.Keeper
	opened        link.Report
	release       func()

	mu       sync.Mutex // guards the fields below
	closed   bool
	closeErr error
	exceeded string
}

// open returns a container that has proved its isolation, and runs nothing yet.
func (t *Target) open(ctx context.Context, volume Volume, spec target.Spec) (*sandbox, error) {
	kit, err := newKit(t.config.Guest, spec)
	if err != nil {
		return nil, err
	}
	launch := Launch{Volume: volume, Image: spec.Toolchain.Image, Kit: kit, Limits: spec.Limits, ScratchBytes: cmp.Or(spec.Limits.MemoryBytes, unboundedScratchBytes)}
	if launch.Limits.MemoryBytes > 0 {
		launch.Limits.MemoryBytes += memoryHeadroom
	}
	if launch.Limits.Processes > 0 {
		launch.Limits.Processes += processHeadroom
	}
	s := &sandbox{release: func() {}}
	if s.guest, err = t.engine.Run(ctx, launch); err != nil {
		return nil, err
	}
	s.keeper, _ = link.ConnectKeeper(s.guest) // fails only for a wrong configuration of its own
	if s.opened, _, err = s.keeper.Ask(ctx, link.Order{Verb: link.VerbOpen, Nonce: volume.Nonce}, nil); err == nil && s.opened.Error != "" {
		err = domain.Problemf(domain.CodeNoIsolation, "the container is not a safe sandbox: %s", s.opened.Error).
			Then("Use Linux 5.14 or later and the runtime's default seccomp profile, and let nothing add root or capabilities to the container.")
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// begin fills the volume if it has not been, and opens the link.
func (t *Target) begin(ctx context.Context, s *sandbox, volume Volume, limits target.Limits) (err error) {
	if s.opened.Empty {
		if err := t.fill(ctx, s, volume); err != nil {
			return err
		}
	}
	s.ReadWriter, err = s.ask(ctx, link.Order{Verb: link.VerbLink, MemoryBytes: limits.MemoryBytes, Processes: limits.Processes, DiskBytes: limits.DiskBytes}, nil)
	return err
}

func (t *Target) fill(ctx context.Context, s *sandbox, volume Volume) error {
	var archives []io.Reader
	for i, layer := range volume.Layers {
		if slices.Contains(volume.Layers[i+1:], layer) {
			continue
		}
		archive, err := os.Open(t.layerPath(layer))
		if err != nil {
			return cmp.Or(t.useLayers(volume), err)
		}
		defer archive.Close()
		archives = append(archives, archive)
	}
	_, err := s.ask(ctx, link.Order{Verb: link.VerbFill, Nonce: volume.Nonce, Layers: len(archives)}, func(stream io.ReadWriter) error {
		// Sent beside the wait for the report, which comes early if the volume is full.
		go func() {
			if _, err := io.Copy(stream, io.MultiReader(archives...)); err != nil {
				s.keeper.Close()
			}
		}()
		return nil
	})
	return err
}

func (s *sandbox) ask(ctx context.Context, order link.Order, exchange func(io.ReadWriter) error) (io.ReadWriter, error) {
	report, stream, err := s.keeper.Ask(ctx, order, exchange)
	if err == nil && report.Error != "" {
		return nil, fmt.Errorf("the guest cannot %s its volume: %s", order.Verb, report.Error)
	}
	return stream, err
}

// Exceeded has memory and processes measured afresh, so that it explains a command that has just died.
func (s *sandbox) Exceeded() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed && s.exceeded == "" && !s.noteLocked(link.VerbCheck) {
		s.endLocked(true)
	}
	return s.exceeded
}

func (s *sandbox) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.endLocked(!s.noteLocked(link.VerbStop))
	}
	return s.closeErr
}

// noteLocked reports whether the keeper answered.
func (s *sandbox) noteLocked(verb link.Verb) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	report, stream, err := s.keeper.Ask(ctx, link.Order{Verb: verb}, nil)
	if err != nil {
		return false
	}
	_ = stream.Close()
	s.exceeded = cmp.Or(s.exceeded, target.KnownLimit(report.Exceeded))
	return true
}

func (s *sandbox) endLocked(lost bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	defer cancel()
	s.keeper.Close()
	_ = s.guest.Close()
	outOfMemory, err := s.guest.End(ctx, lost)
	if outOfMemory {
		s.exceeded = cmp.Or(s.exceeded, target.LimitMemory)
	}
	s.closed, s.closeErr = true, err
	s.release()
}
