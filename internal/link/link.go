package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

// ErrLost is wrapped by every error that comes from a link having ended: it was
// closed, or the guest died, fell silent or broke the protocol.
var ErrLost = errors.New("the link to the sandbox is lost")

var (
	errClosed       = errors.New("it was closed")
	errUnresponsive = errors.New("the guest does not answer properly")
)

// Each stream can hold 256 KiB of the host's memory, so their number is capped,
// and what exceeds a cap waits. The caps are separate so that a payload that
// hoards connections cannot keep the host from running a command.
const (
	maxOperations  = 256
	maxConnections = 256
)

// cancelGrace is how long a guest has to confirm a cancellation before its link is ended.
const cancelGrace = 5 * time.Second

// Link is the host's end. It is safe for concurrent use.
type Link struct {
	session     *session
	operations  chan struct{} // semaphores
	connections chan struct{}

	alive    context.Context // its cause wraps ErrLost
	end      context.CancelCauseFunc
	closed   chan struct{} // closed once stdio is
	closeErr error
}

// Connect waits for the guest's greeting. ctx bounds only that wait. The link owns
// stdio, whose Close must interrupt its reads and writes, and closes it when the
// link ends or Connect fails.
func Connect(ctx context.Context, stdio io.ReadWriteCloser) (*Link, error) {
	l := &Link{
		operations:  make(chan struct{}, maxOperations),
		connections: make(chan struct{}, maxConnections),
		closed:      make(chan struct{}),
	}
	l.alive, l.end = context.WithCancelCause(context.Background())
	context.AfterFunc(l.alive, func() {
		l.closeErr = stdio.Close()
		close(l.closed)
	})

	stop := context.AfterFunc(ctx, func() { l.fail(errClosed) })
	err := l.handshake(stdio)
	if stop() && err == nil {
		return l, nil
	}
	err = l.lost(ctx, err)
	<-l.closed
	return nil, err
}

func (l *Link) handshake(stdio io.ReadWriter) error {
	from := bufio.NewReader(stdio)
	greeting := make([]byte, len(magic)+1)
	if _, err := io.ReadFull(from, greeting); err != nil {
		return fmt.Errorf("the guest did not start: %w", err)
	}
	if string(greeting[:len(magic)]) != magic {
		return fmt.Errorf("%w: the greeting is %q", errProtocol, greeting)
	}
	if version := greeting[len(magic)]; version != Version {
		return fmt.Errorf("the guest speaks protocol %d and the server %d; install agentos and agentos-guest from the same release", version, Version)
	}

	mux, err := yamux.Client(&guard{Writer: stdio, from: from, fail: l.fail}, muxConfig())
	if err != nil {
		return err
	}
	// Not before stdio: while a closing yamux waits for its read of that, every reader of a stream spins.
	context.AfterFunc(l.alive, func() { <-l.closed; _ = mux.Close() })
	hangUps, err := mux.OpenStream()
	if err != nil {
		return err
	}
	l.session = newSession(mux, hangUps)
	go func() {
		l.session.receiveHangUps()
		l.fail(errUnresponsive)
	}()
	return nil
}

// Done is closed when the link has ended, for whatever reason.
func (l *Link) Done() <-chan struct{} { return l.alive.Done() }

// Err says why the link ended and wraps ErrLost. It is nil until then.
func (l *Link) Err() error { return context.Cause(l.alive) }

// Close ends the link and returns once its stdio is closed. It may be called again.
func (l *Link) Close() error {
	l.fail(errClosed)
	<-l.closed
	return l.closeErr
}

// fail ends the link. The first cause stays. It is quoted and not wrapped, so
// that a lost link never matches io.EOF.
func (l *Link) fail(cause error) {
	l.end(fmt.Errorf("%w: %s", ErrLost, fmt.Sprint(cause)))
}

// lost ends the link, and returns what the caller who owns ctx should be told.
func (l *Link) lost(ctx context.Context, cause error) error {
	l.fail(cause)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return l.Err()
}
