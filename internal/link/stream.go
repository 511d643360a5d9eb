package link

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"
)

// stream is a net.Conn that closes the way TCP does: CloseWrite ends one
// direction, and after Close the peer still reads what was sent, but its writes fail.
type stream struct {
	*yamux.Stream
	session *session

	peer     context.Context // done once the peer has hung up
	peerLeft context.CancelFunc
	finished chan struct{} // closed once both ends are done with the stream
	release  func()

	reading  sync.Mutex // held by whoever reads the yamux stream
	writing  sync.Mutex // keeps the chunks of one Write together
	deadline sync.Mutex // orders Close against changes of the read deadline
	closed   atomic.Bool
}

func (s *stream) Read(p []byte) (int, error) {
	if s.closed.Load() {
		return 0, net.ErrClosed
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	n, err := s.Stream.Read(p)
	return n, s.explain(err)
}

func (s *stream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	return writeChunks(p, headerSize+maxPayload, func(chunk []byte) error {
		switch {
		case s.closed.Load():
			return net.ErrClosed
		case s.peer.Err() != nil:
			return syscall.EPIPE
		}
		_, err := s.Stream.Write(chunk)
		return s.explain(err)
	})
}

// explain matters most for io.EOF, which is also how yamux reports a dead session.
func (s *stream) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case s.closed.Load():
		return net.ErrClosed
	case errors.Is(err, yamux.ErrConnectionWriteTimeout):
		// The frame may still be sent, so nothing written after it can be trusted.
		_ = s.session.mux.Close()
		return ErrLost
	case s.session.mux.IsClosed():
		return ErrLost
	}
	return err
}

// CloseWrite lets the peer read io.EOF, and go on writing.
func (s *stream) CloseWrite() error { return s.Stream.Close() }

// Close does not wait for the peer; finished does.
func (s *stream) Close() error {
	s.deadline.Lock()
	defer s.deadline.Unlock()
	if !s.closed.Swap(true) {
		_ = s.Stream.SetReadDeadline(time.Unix(1, 0)) // wakes a blocked Read
		go s.finish()
	}
	return nil
}

func (s *stream) finish() {
	s.session.hangUp(s.StreamID())
	_ = s.CloseWrite()

	// Draining frees a peer that is blocked in a write, so that it sees the hang-up.
	s.reading.Lock()
	_ = s.Stream.SetReadDeadline(time.Time{})
	_, _ = io.Copy(io.Discard, s.Stream)
	s.reading.Unlock()

	s.session.forget(s.StreamID())
	s.release()
	close(s.finished)
}

func (s *stream) SetReadDeadline(t time.Time) error {
	s.deadline.Lock()
	defer s.deadline.Unlock()
	if s.closed.Load() {
		return net.ErrClosed
	}
	return s.Stream.SetReadDeadline(t)
}

func (s *stream) SetDeadline(t time.Time) error {
	return errors.Join(s.SetReadDeadline(t), s.SetWriteDeadline(t))
}
