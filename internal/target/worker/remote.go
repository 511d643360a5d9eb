package worker

import (
	"context"
	"runtime"
	"time"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// remote is a worker as a target, over whichever link this node has to it.
type remote struct {
	hub  *Hub
	name string
}

var (
	_ target.Distant   = remote{}
	_ target.Furnisher = remote{}
)

func (r remote) call(ctx context.Context, ask request, progress func(string)) (reply, error) {
	l := r.hub.linkTo(r.name)
	if l == nil {
		return reply{}, target.ErrUnlinked
	}
	return l.call(ctx, ask, progress)
}

func (r remote) Probe(ctx context.Context) (target.Info, error) {
	answer, err := r.call(ctx, request{Op: opProbe}, nil)
	return answer.Info, err
}

func (r remote) Furnish(ctx context.Context, w domain.Workspace, progress func(string)) (domain.Toolchain, error) {
	answer, err := r.call(ctx, request{Op: opFurnish, Workspace: w}, func(step string) { progress(domain.Headline(step, 200)) })
	return answer.Toolchain, err
}

func (r remote) Start(ctx context.Context, spec target.Spec) (target.Sandbox, error) {
	l := r.hub.linkTo(r.name)
	if l == nil {
		return nil, target.ErrUnlinked
	}
	if said, _ := l.state(); len(spec.Programs) > 0 && said.Offer.Arch != runtime.GOARCH {
		return nil, domain.Problemf(domain.CodeNoHarness, "the server's harness is for %s, and the worker %s is %s", runtime.GOARCH, r.name, said.Offer.Arch).
			Then("Use a worker with the server's kind of processor.")
	}
	hashes := map[string]string{}
	for inside, file := range spec.Programs {
		var err error
		if hashes[inside], err = l.provide(ctx, &r.hub.programs, file); err != nil {
			return nil, err
		}
	}
	spec.Programs = hashes
	return l.start(ctx, spec)
}

func (r remote) Seal(ctx context.Context, volume, layer string) error {
	_, err := r.call(ctx, request{Op: opSeal, Name: volume, Layer: layer}, nil)
	return err
}

func (r remote) Has(ctx context.Context, name string) (bool, error) {
	answer, err := r.call(ctx, request{Op: opHas, Name: name}, nil)
	return answer.Exists, err
}

func (r remote) List(ctx context.Context) ([]target.Volume, error) {
	answer, err := r.call(ctx, request{Op: opList}, nil)
	for _, volume := range answer.Volumes {
		if err := target.CheckNames(volume.Name); err != nil {
			return nil, err
		}
	}
	return answer.Volumes, err
}

func (r remote) Remove(ctx context.Context, name string) error {
	_, err := r.call(ctx, request{Op: opRemove, Name: name}, nil)
	return err
}

func (r remote) Attend(end func(error)) (leave func(), linked bool) {
	if l := r.hub.linkTo(r.name); l != nil {
		return l.attend(end)
	}
	return nil, false
}

func (r remote) Await(ctx context.Context) error {
	for {
		changed, settled, err := r.hub.whereabouts(r.name)
		if settled {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		case <-time.After(r.hub.beat()):
		}
	}
}
