package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/link"
)

const (
	serviceTimeout = 2 * time.Minute
	readyInterval  = 50 * time.Millisecond
)

// startServices starts each service in the order of their names, and waits until it is ready.
func (s *Sandbox) startServices(ctx context.Context) error {
	for _, c := range s.request.Checkouts {
		for _, name := range slices.Sorted(maps.Keys(c.Services)) {
			s.request.Log.Phase("starting the service %s", name)
			if err := s.startService(ctx, c.Mount, name, c.Services[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sandbox) startService(ctx context.Context, dir, name string, service domain.Service) error {
	starting, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	output, exited := s.request.Log.Capture(6<<10), make(chan struct{})
	s.background.Go(func() {
		defer close(exited)
		defer stop()
		// Exit status 0 is a daemon that has put itself in the background.
		if code, err := s.Shell(running, dir, service.Run, output); err == nil && code != 0 {
			fail(fmt.Errorf("it exited with status %d", code))
			s.request.Log.Warn("the service %s exited with status %d", name, code)
		}
	})
	err := s.awaitReady(starting, dir, service.Ready)
	if err == nil || ctx.Err() != nil || errors.Is(err, link.ErrLost) {
		return err
	}
	stop()
	<-exited
	return &Failure{
		Cause: fmt.Sprintf("the service %s did not start: %v", name, err), Output: string(output.Bytes()),
		Remedy: "A service runs as an ordinary user, and can write only to the checkout, $HOME and /tmp. Mend it, then file it again.",
	}
}

func (s *Sandbox) awaitReady(ctx context.Context, dir, ready string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, serviceTimeout, fmt.Errorf("`%s` still failed after %s", ready, domain.Duration(serviceTimeout)))
	defer cancel()
	for ready != "" {
		code, err := s.Shell(ctx, dir, ready, nil)
		switch {
		case err != nil || code == 0:
			return err
		case code == 127:
			return fmt.Errorf("`%s` names a program that is not installed", ready)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(readyInterval):
		}
	}
	return nil
}
