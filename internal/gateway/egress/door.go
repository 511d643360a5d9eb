// Package egress is the door through which a sandbox reaches allowed hosts: an
// HTTP and CONNECT proxy that checks each destination by name and by address.
package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/sync/semaphore"

	"agentos/internal/gateway/inflight"
)

// maxConnections keeps one sandbox from using up the server's file descriptors.
// Further requests wait.
const maxConnections = 512

// Config describes one sandbox's door.
type Config struct {
	Allow []Rule
	Open  bool // also allow every public address, on any port
	// Never lists the control plane and the model providers, as URLs or host:port.
	// If an entry cannot be read, everything is refused.
	Never []string
	// Registries get their credential added. Each must be allowed too.
	Registries []Registry
	// Refused, if set, hears of each refusal, possibly concurrently. It must not wait for Close.
	Refused func(hostPort, reason string)

	// Dial is given a checked IP address, or the upstream proxy. The default is the network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Resolve looks up a name. The default is the system's resolver.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Proxy returns the upstream proxy for a destination, or nil for none. The
	// default follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
	Proxy func(destination *url.URL) (*url.URL, error)
}

// Door is the proxy of one sandbox.
type Door struct {
	config      Config
	never       []endpoint
	neverErr    error
	protected   lookups
	authority   authority
	ownAddrs    func() []netip.Addr
	transport   *http.Transport
	connections *semaphore.Weighted
	inFlight    inflight.Requests
}

// routeKey finds the checked route in a forwarded request's context.
type routeKey struct{}

// New returns an open door.
func New(config Config) *Door {
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	if config.Resolve == nil {
		config.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if config.Proxy == nil {
		config.Proxy = httpproxy.FromEnvironment().ProxyFunc()
	}
	d := &Door{config: config, ownAddrs: sync.OnceValue(interfaceAddrs), connections: semaphore.NewWeighted(maxConnections)}
	d.never, d.neverErr = parseNever(config.Never)
	d.transport = &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return r.Context().Value(routeKey{}).(route).proxy, nil },
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			r := ctx.Value(routeKey{}).(route)
			if r.proxy != nil {
				return config.Dial(ctx, network, address)
			}
			return d.connect(ctx, r)
		},
		DisableCompression:  true,
		TLSHandshakeTimeout: dialTimeout,
		MaxIdleConns:        32,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     30 * time.Second,
	}
	return d
}

// Close refuses new requests, ends tunnels and transfers, and returns when they are gone.
func (d *Door) Close() {
	d.inFlight.Close()
	d.transport.CloseIdleConnections()
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, leave, ok := d.inFlight.Enter(w, r)
	if !ok {
		http.Error(w, "AgentOS: this sandbox's network is closed", http.StatusServiceUnavailable)
		return
	}
	defer leave()
	scheme, to, ok := destination(r)
	if !ok {
		http.Error(w, "AgentOS: this is a proxy; send CONNECT host:port, or a request with a full http:// or https:// URL", http.StatusBadRequest)
		return
	}

	d.report(w, to, d.serve(ctx, w, r, scheme, to))
}

// report answers a request that failed.
func (d *Door) report(w http.ResponseWriter, to endpoint, err error) {
	if reason, refused := errors.AsType[refusal](err); refused {
		if d.config.Refused != nil {
			d.config.Refused(to.String(), string(reason))
		}
		http.Error(w, fmt.Sprintf("AgentOS refused %s: %s", to, reason), http.StatusForbidden)
	} else if err != nil {
		http.Error(w, fmt.Sprintf("AgentOS could not reach %s: %s", to, err), http.StatusBadGateway)
	}
}

// destination returns where a request asks to go. A tunnel counts as https.
func destination(r *http.Request) (scheme string, to endpoint, ok bool) {
	switch {
	case r.Method == http.MethodConnect:
		to, ok = parseEndpoint(r.URL.Host, "")
		return "https", to, ok
	case r.URL.Scheme == "http":
		to, ok = parseEndpoint(r.URL.Host, "80")
	case r.URL.Scheme == "https":
		to, ok = parseEndpoint(r.URL.Host, "443")
	}
	return r.URL.Scheme, to, ok
}

func (d *Door) serve(ctx context.Context, w http.ResponseWriter, r *http.Request, scheme string, to endpoint) error {
	if err := d.connections.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.connections.Release(1)
	way, err := d.plan(ctx, scheme, to)
	if err != nil {
		return err
	}
	switch {
	case r.Method != http.MethodConnect:
		return d.forward(ctx, w, r, way)
	case d.registry(way) != nil:
		return d.intercept(ctx, w, way)
	default:
		return d.tunnel(ctx, w, way)
	}
}

// forward passes on a plain request. A redirect goes back to the client, whose
// next request is checked like any other.
func (d *Door) forward(ctx context.Context, w http.ResponseWriter, r *http.Request, way route) (err error) {
	if err := d.authorize(ctx, r, way); err != nil {
		return err
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Host = way.to.String()
			request.Out.URL.RawQuery = request.In.URL.RawQuery // which ReverseProxy would tidy
		},
		Transport:    d.transport,
		ErrorLog:     log.New(io.Discard, "", 0), // a broken download is the sandbox's to report
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = cause },
	}
	proxy.ServeHTTP(w, r.WithContext(context.WithValue(ctx, routeKey{}, way)))
	if err != nil && way.proxy != nil {
		return errProxy
	}
	return err
}
