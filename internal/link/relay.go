package link

import (
	"errors"
	"io"
	"net"
	"strconv"
	"time"
)

// acceptRetry is the pause after an accept that failed for want of descriptors or memory.
const acceptRetry = 50 * time.Millisecond

// listen holds a loopback port in the sandbox until the host hangs up.
func (s *server) listen(st *stream, port int) error {
	ln, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return err
	}
	defer ln.Close()
	port = ln.Addr().(*net.TCPAddr).Port
	s.listeners.Store(strconv.Itoa(port), ln)
	defer s.listeners.Delete(strconv.Itoa(port))

	if err := writeDone(st, port); err != nil {
		return err
	}
	<-st.peer.Done()
	return nil
}

// accept turns st into the next connection to port.
func (s *server) accept(st *stream, port string) error {
	ln, ok := s.listeners.Load(port)
	if !ok {
		return net.ErrClosed
	}
	for {
		client, err := ln.(*net.TCPListener).AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return err
		}
		if err != nil {
			time.Sleep(acceptRetry)
			continue
		}
		defer client.Close()
		if err := writeDone(st, 0); err != nil {
			return err
		}
		relay(client, st)
		return nil
	}
}

// relay passes on half-closes, and returns once nothing more can be delivered.
func relay(client *net.TCPConn, st *stream) {
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_, _ = io.Copy(st, client)
		_ = st.CloseWrite()
	}()
	if _, err := io.Copy(client, st); err != nil {
		return
	}
	_ = client.CloseWrite()
	select {
	case <-sent:
	case <-st.peer.Done():
	}
}
