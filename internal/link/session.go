package link

import (
	"context"
	"encoding/binary"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// session adds to yamux what it lacks: a full close. A yamux stream can only be
// half-closed, so its peer never learns that nobody reads any more. Here the
// first stream carries the ids of the streams on which either end has hung up.
type session struct {
	mux     *yamux.Session
	hangUps *yamux.Stream

	opening sync.Mutex // makes ids reach the guest in rising order

	mu      sync.Mutex // guards the fields below
	streams map[uint32]*stream
	newest  uint32
	early   map[uint32]bool // hang-ups that overtook their stream; nil on the host
}

func muxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	config.ConnectionWriteTimeout = time.Minute // a loaded machine is not a lost link
	config.StreamOpenTimeout = 0
	config.StreamCloseTimeout = 0 // it would cut a half-closed stream with a clean EOF
	return config
}

func newSession(mux *yamux.Session, hangUps *yamux.Stream) *session {
	return &session{mux: mux, hangUps: hangUps, streams: map[uint32]*stream{}}
}

// open starts a stream. release is called once both ends have finished with it.
func (s *session) open(release func()) (*stream, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	raw, err := s.mux.OpenStream()
	if err != nil {
		release()
		return nil, err
	}
	return s.track(raw, release), nil
}

func (s *session) track(raw *yamux.Stream, release func()) *stream {
	id := raw.StreamID()
	st := &stream{Stream: raw, session: s, finished: make(chan struct{}), release: release}
	st.peer, st.peerLeft = context.WithCancel(context.Background())

	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams[id], s.newest = st, id
	if s.early[id] {
		delete(s.early, id)
		st.peerLeft()
	}
	return st
}

func (s *session) hangUp(id uint32) {
	// A failure means that the session is over, which the peer learns anyway.
	_, _ = s.hangUps.Write(binary.BigEndian.AppendUint32(nil, id))
}

func (s *session) forget(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.streams, id)
}

// receiveHangUps returns when the session is over.
func (s *session) receiveHangUps() {
	var message [4]byte
	for {
		if _, err := io.ReadFull(s.hangUps, message[:]); err != nil {
			return
		}
		id := binary.BigEndian.Uint32(message[:])
		s.mu.Lock()
		if st := s.streams[id]; st != nil {
			st.peerLeft()
		} else if s.early != nil && id > s.newest {
			s.early[id] = true
		}
		s.mu.Unlock()
	}
}
