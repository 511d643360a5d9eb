package worker

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/hashicorp/yamux"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// serving is a worker's end of one link.
type serving struct {
	*Worker
	sandboxes sync.Map // from the id of the stream that started it to a live one
}

// serve answers the server's calls, and returns once the link has ended and no sandbox is left.
func (w *Worker) serve(mux *yamux.Session) {
	ctx, cancel := context.WithCancel(context.Background())
	var calls sync.WaitGroup
	defer calls.Wait()
	defer cancel()
	s := &serving{Worker: w}
	for {
		stream, err := mux.AcceptStream()
		if err != nil {
			return
		}
		calls.Go(func() {
			defer hangUp(stream)
			if r, err := receive[request](stream); err == nil {
				s.answer(ctx, stream, r)
			}
		})
	}
}

func (s *serving) answer(ctx context.Context, stream *yamux.Stream, r request) {
	// A reply that cannot be sent has nobody waiting for it.
	tell := func(answer reply) { _ = send(stream, answer) }
	switch r.Op {
	case opAttach:
		s.attach(stream, r.Sandbox)
		return
	case opProgram:
		tell(shelf(s.Programs).take(stream, r))
		return
	default:
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = stream.Read(make([]byte, 1)) // the server says no more until it hangs up
		cancel()
	}()
	var answer reply
	var err error
	switch r.Op {
	case opStart:
		answer, err = s.run(ctx, stream.StreamID(), r.Spec, tell)
	case opExceeded:
		if box, running := s.sandboxes.Load(r.Sandbox); running {
			answer = reply{Exists: true, Exceeded: box.(live).Exceeded()}
		}
	case opProbe:
		answer.Info, err = s.Target.Probe(ctx)
	case opFurnish:
		answer.Toolchain, err = s.furnish(ctx, r.Workspace, func(step string) { tell(reply{Progress: step}) })
	case opSeal:
		err = s.Target.Seal(ctx, r.Name, r.Layer)
	case opHas:
		answer.Exists, err = s.Target.Has(ctx, r.Name)
	case opList:
		answer.Volumes, err = s.Target.List(ctx)
	case opRemove:
		err = s.Target.Remove(ctx, r.Name)
	default:
		err = fmt.Errorf("there is no operation %q", r.Op)
	}
	tell(answer.with(err))
}

func (s *serving) furnish(ctx context.Context, w domain.Workspace, progress func(string)) (_ domain.Toolchain, err error) {
	w.Toolchain, err = s.Toolchain()
	if furnisher, apart := s.Target.(target.Furnisher); apart && err == nil {
		return furnisher.Furnish(ctx, w, progress)
	}
	return w.Toolchain, err
}

// live is a sandbox, with the way to end the call that runs it.
type live struct {
	target.Sandbox
	end context.CancelFunc
}

// run keeps a sandbox until it ends or ctx does.
func (s *serving) run(ctx context.Context, id uint32, spec target.Spec, tell func(reply)) (_ reply, err error) {
	// Which of this machine's files a sandbox sees is not for the server to say.
	own, err := s.Toolchain()
	if err != nil {
		return reply{}, err
	}
	if _, apart := s.Target.(target.Furnisher); apart {
		spec.Toolchain.CABundle = own.CABundle
	} else {
		spec.Toolchain = own
	}
	for inside, hash := range spec.Programs {
		if spec.Programs[inside], err = shelf(s.Programs).path(hash); err != nil {
			return reply{}, err
		}
	}
	box, err := s.Target.Start(ctx, spec)
	if err != nil {
		return reply{}, err
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	s.sandboxes.Store(id, live{box, end})
	defer s.sandboxes.Delete(id)
	tell(reply{})
	<-ctx.Done()
	err = box.Close()
	return reply{Exceeded: box.Exceeded()}, err
}

func (s *serving) attach(stream *yamux.Stream, id uint32) {
	found, running := s.sandboxes.Load(id)
	if !running {
		return
	}
	box := found.(live)
	go func() {
		defer box.end()
		_, _ = io.Copy(box, stream) // either way, it is over
	}()
	defer box.end()
	_, _ = io.Copy(stream, box)
}
