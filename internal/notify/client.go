package notify

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"agentos/internal/gateway/egress"
)

const pushTimeout = 10 * time.Second

// NewClient returns a client that a subscription cannot turn against the server's own network. It follows no
// redirect, and reaches public addresses only, unless ownHosts names the host. Through the operator's proxy, names are the proxy's to judge.
func NewClient(ownHosts func() []string) *http.Client {
	transport := func(dialer *net.Dialer) *http.Transport {
		return &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10}
	}
	return &http.Client{
		Timeout:       pushTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     guard{ownHosts, transport(&net.Dialer{}), transport(&net.Dialer{Control: onlyPublic})},
	}
}

type guard struct {
	ownHosts         func() []string
	anywhere, public *http.Transport
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	host := request.URL.Hostname()
	if slices.Contains(g.ownHosts(), host) {
		return g.anywhere.RoundTrip(request)
	}
	if addr, err := netip.ParseAddr(host); err == nil && !egress.Public(addr) {
		return nil, notPublic(host)
	}
	if proxy, _ := g.anywhere.Proxy(request); proxy != nil { // a faulty one fails either way
		return g.anywhere.RoundTrip(request)
	}
	return g.public.RoundTrip(request)
}

func onlyPublic(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !egress.Public(to.Addr()) {
		return notPublic(address)
	}
	return nil
}

func notPublic(address string) error {
	return refusal{fmt.Errorf("its push service is at %s, which is not a public address; if it is yours, list its host under pushHosts in config.yml", address)}
}
