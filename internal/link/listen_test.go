//go:build linux

package link_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"

	"agentos/internal/link"
)

func listen(t *testing.T, m machine) net.Listener {
	t.Helper()
	listener, err := m.Listen(t.Context(), 0)
	must(t, err)
	return listener
}

func dial(t *testing.T, listener net.Listener) *net.TCPConn {
	t.Helper()
	conn, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func serve(t *testing.T, handler http.HandlerFunc) net.Listener {
	listener := listen(t, connect(t))
	server := &http.Server{Handler: handler}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() { _ = server.Close(); serving.Wait() })
	return listener
}

func TestHTTPKeepsAliveAndNoticesAHangUp(t *testing.T) {
	noticed := make(chan struct{})
	client := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path)
		if r.URL.Path == "/wait" {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			close(noticed)
		}
	}))
	replies := bufio.NewReader(client)
	for _, path := range []string{"/one", "/two", "/wait"} {
		fmt.Fprintf(client, "GET %s HTTP/1.1\r\nHost: a\r\n\r\n", path)
		response, err := http.ReadResponse(replies, nil) //nolint:bodyclose // closing would wait for the last body's end
		must(t, err)
		if body, err := io.ReadAll(io.LimitReader(response.Body, int64(len(path)))); string(body) != path {
			t.Fatalf("got %q, error %v", body, err)
		}
	}
	must(t, client.Close())
	<-noticed
}

func TestTunnelWithHalfClose(t *testing.T) {
	client := dial(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		n, _ := io.Copy(io.Discard, buffered)
		fmt.Fprint(conn, n)
	}))
	fmt.Fprint(client, "CONNECT a:1 HTTP/1.1\r\nHost: a:1\r\n\r\n")
	_, err := io.CopyN(client, endless{}, 1000000)
	must(t, err, client.CloseWrite())
	if reply, err := io.ReadAll(client); string(reply) != "1000000" {
		t.Errorf("got %q, error %v", reply, err)
	}
}

func TestConnectionsCloseLikeTCP(t *testing.T) {
	m := connect(t)
	listener := listen(t, m)
	pair := func() (*net.TCPConn, net.Conn) {
		client := dial(t, listener)
		conn, err := listener.Accept()
		must(t, err)
		return client, conn
	}

	client, conn := pair()
	must(t, conn.(interface{ CloseWrite() error }).CloseWrite())
	_, err := io.ReadAll(client)
	fmt.Fprint(client, "late")
	must(t, err, client.Close())
	if late, err := io.ReadAll(conn); string(late) != "late" || err != nil {
		t.Errorf("after the host's half-close: %q, error %v", late, err)
	}

	// Each of these copies ends only if the writer learns that its reader has gone.
	client, conn = pair()
	must(t, client.Close())
	_, _ = io.Copy(conn, endless{})
	client, conn = pair()
	must(t, conn.Close())
	_, _ = io.Copy(client, endless{})

	_, conn = pair()
	must(t, m.Err(), m.process.Kill())
	if _, err := io.ReadAll(conn); !errors.Is(err, link.ErrLost) {
		t.Errorf("reading over a lost link: %v", err)
	}
	if _, err := listener.Accept(); !errors.Is(err, link.ErrLost) {
		t.Errorf("accepting over a lost link: %v", err)
	}
}

func TestConnectionsPastTheCapWait(t *testing.T) {
	m := connect(t)
	listener := listen(t, m)
	accepted := make(chan net.Conn, 1)
	accept := func() {
		dial(t, listener)
		go func() {
			conn, _ := listener.Accept()
			accepted <- conn
		}()
	}
	var last net.Conn
	for range 256 {
		accept()
		last = <-accepted
	}
	accept()
	if code, err := m.Run(t.Context(), shell("true")); code != 0 || err != nil || len(accepted) > 0 {
		t.Fatalf("at the cap: exit code %d, error %v, %d more accepted", code, err, len(accepted))
	}
	must(t, last.Close())
	if <-accepted == nil {
		t.Error("the waiting connection was not accepted")
	}
}

func TestClosingAListenerFreesItsPort(t *testing.T) {
	m := connect(t)
	listener := listen(t, m)
	port := listener.Addr().(*net.TCPAddr).Port
	if _, err := m.Listen(t.Context(), port); err == nil {
		t.Error("listened on a port twice")
	}
	stopped := make(chan error)
	go func() {
		_, err := listener.Accept()
		stopped <- err
	}()
	must(t, listener.Close())
	if err := <-stopped; !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept: %v", err)
	}
	_, err := m.Listen(t.Context(), port)
	must(t, err)
}
