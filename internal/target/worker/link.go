package worker

import (
	"context"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/hashicorp/yamux"

	"agentos/internal/keyed"
	"agentos/internal/target"
)

// link is the server's end of one connection to a worker.
type link struct {
	id, tokenID string
	mux         *yamux.Session
	sending     keyed.Mutex // by a program's hash
	losing      sync.Once

	mu        sync.Mutex
	said      hello
	lost      bool
	attending map[*func(error)]bool
}

func (l *link) attend(end func(error)) (leave func(), linked bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost {
		return nil, false
	}
	if l.attending[&end] = true; l.said.Leaving {
		end(target.ErrLeaving)
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.attending, &end)
	}, true
}

func (l *link) attended() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.attending) > 0
}

// hear takes what the worker now says of itself.
func (l *link) hear(said hello) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.said = said; said.Leaving {
		for end := range l.attending {
			(*end)(target.ErrLeaving)
		}
	}
}

func (l *link) state() (said hello, lost bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.said, l.lost
}

// lose ends the link, and returns once all who attend it have been told.
func (l *link) lose() {
	l.losing.Do(func() {
		l.mu.Lock()
		l.lost = true
		attending := maps.Clone(l.attending)
		l.mu.Unlock()
		for end := range attending {
			(*end)(target.ErrUnlinked)
		}
		_ = l.mux.Close()
	})
}

// broken is for a stream that failed for no fault of this side's. A worker that breaks the protocol loses its link too.
func (l *link) broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	l.lose()
	return fmt.Errorf("%w: %s", target.ErrUnlinked, fmt.Sprint(err))
}

// exchange is one call's stream.
type exchange struct {
	*yamux.Stream
	link *link
	// keep reports whether ctx has not hung the stream up, and sees that it no longer will.
	keep func() bool
}

func (l *link) open(ctx context.Context, r request) (*exchange, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	stream, err := l.mux.OpenStream()
	if err != nil {
		return nil, l.broken(ctx, err)
	}
	x := &exchange{stream, l, context.AfterFunc(ctx, func() { hangUp(stream) })}
	if err := send(stream, r); err != nil {
		x.end()
		return nil, l.broken(ctx, err)
	}
	return x, nil
}

func (x *exchange) end() {
	x.keep()
	hangUp(x.Stream)
}

func (x *exchange) reply(ctx context.Context) (reply, error) {
	answer, err := receive[reply](x)
	if err != nil {
		return answer, x.link.broken(ctx, err)
	}
	return answer, answer.err()
}

// call makes a request that has one answer. progress may be nil.
func (l *link) call(ctx context.Context, r request, progress func(string)) (reply, error) {
	x, err := l.open(ctx, r)
	if err != nil {
		return reply{}, err
	}
	defer x.end()
	for {
		answer, err := x.reply(ctx)
		if err != nil || answer.Progress == "" || progress == nil {
			return answer, err
		}
		progress(answer.Progress)
	}
}

// sandbox is one that runs on the worker.
type sandbox struct {
	link           *link
	control, stdio *yamux.Stream
	ended          chan struct{} // closed once no process is left, or the link is lost
	exceeded       string        // final once ended is closed
}

func (l *link) start(ctx context.Context, spec target.Spec) (target.Sandbox, error) {
	control, err := l.open(ctx, request{Op: opStart, Spec: spec})
	if err != nil {
		return nil, err
	}
	s := &sandbox{link: l, control: control.Stream, ended: make(chan struct{})}
	// A cancelled start is waited out, so that the volume is free when this returns.
	control.keep()
	keep := context.AfterFunc(ctx, func() { _ = control.Close() })
	_, err = control.reply(context.WithoutCancel(ctx))
	if kept := keep(); err != nil {
		if control.end(); !kept {
			err = context.Cause(ctx)
		}
		return nil, err
	}
	go func() {
		defer close(s.ended)
		last, _ := control.reply(context.Background()) // without one, the link is lost
		s.exceeded = last.Exceeded
		control.end()
	}()
	stdio, err := l.open(ctx, request{Op: opAttach, Sandbox: control.StreamID()})
	if err == nil && !stdio.keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = control.Close()
		<-s.ended
		return nil, err
	}
	s.stdio = stdio.Stream
	return s, nil
}

// Read fails only once the sandbox has ended, so that the reason is known by then.
func (s *sandbox) Read(p []byte) (int, error) {
	n, err := s.stdio.Read(p)
	if err != nil {
		_ = s.Close()
		err = io.EOF
	}
	return n, err
}

func (s *sandbox) Write(p []byte) (int, error) {
	n, err := s.stdio.Write(p)
	if err != nil {
		_ = s.Close()
	}
	return n, err
}

func (s *sandbox) Close() error {
	_ = s.control.Close()
	<-s.ended
	hangUp(s.stdio)
	return nil
}

func (s *sandbox) Exceeded() string {
	select {
	case <-s.ended:
	default:
		if now, err := s.link.call(context.Background(), request{Op: opExceeded, Sandbox: s.control.StreamID()}, nil); err == nil && now.Exists {
			return target.KnownLimit(now.Exceeded)
		}
		<-s.ended
	}
	return target.KnownLimit(s.exceeded)
}
