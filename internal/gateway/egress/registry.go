package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"
)

// Registry is a private package registry, whose credential the door adds on the way.
type Registry struct {
	Host Rule // names one host
	// Authorization returns the header's value. It is asked for each request, so a rotation works at once.
	Authorization func(context.Context) (string, error)
}

// registry returns the one that a route leads to, or nil.
func (d *Door) registry(way route) *Registry {
	for i, registry := range d.config.Registries {
		if !registry.Host.wildcard && registry.Host.matches(way.to) {
			return &d.config.Registries[i]
		}
	}
	return nil
}

// authorize adds a registry's credential to a request that only reads: nobody publishes with it.
// Without TLS the credential goes to no public address, and through no proxy.
func (d *Door) authorize(ctx context.Context, r *http.Request, way route) error {
	registry := d.registry(way)
	exposed := r.URL.Scheme != "https" && (way.proxy != nil || slices.ContainsFunc(way.addrs, func(a netip.Addr) bool { return classify(a) == public }))
	if registry == nil || exposed || r.Method != http.MethodGet && r.Method != http.MethodHead {
		return nil
	}
	value, err := registry.Authorization(ctx)
	if err != nil {
		return refusal("its credential is not to be had: " + err.Error())
	}
	r.Host = way.to.String()
	if way.to.port == 443 || way.to.port == 80 {
		r.Host = way.to.host
	}
	r.Header.Set("Authorization", value)
	return nil
}

// intercept serves a tunnel to a registry by ending its TLS here, and passes each request on over TLS of its own.
func (d *Door) intercept(ctx context.Context, w http.ResponseWriter, way route) error {
	certificate, err := d.authority.issue(way.to.host)
	if err != nil {
		return err
	}
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = client.SetDeadline(time.Now()); client.Close() })()
	if _, err := io.WriteString(client, established); err != nil {
		return nil // the client has left, and there is nobody to tell
	}
	listener := &oneConn{next: make(chan net.Conn, 1), addr: client.LocalAddr()}
	listener.next <- tls.Server(bufferedConn{client, buffered.Reader}, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
	server := &http.Server{
		ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				close(listener.next)
			}
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.Scheme = "https"
			d.report(w, way.to, d.forward(ctx, w, r, way))
		}),
	}
	_ = server.Serve(listener) // it ends with the connection
	return nil
}

type bufferedConn struct {
	net.Conn
	from *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.from.Read(p) }

// oneConn hands over one connection, and fails once next is closed.
type oneConn struct {
	next chan net.Conn
	addr net.Addr
}

func (l *oneConn) Accept() (net.Conn, error) {
	if conn, open := <-l.next; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *oneConn) Close() error { return nil }

func (l *oneConn) Addr() net.Addr { return l.addr }
