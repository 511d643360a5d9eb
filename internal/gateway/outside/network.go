package outside

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"agentos/internal/domain"
)

const dialTimeout = 20 * time.Second

// newTransport honours HTTPS_PROXY, HTTP_PROXY, NO_PROXY, SSL_CERT_FILE and SSL_CERT_DIR.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout:    dialTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxResponseHeaderBytes: 1 << 20,
		MaxIdleConnsPerHost:    16,
		// A call on a connection that the server is just closing has an unknown
		// outcome, and Node and uvicorn close idle ones after five seconds.
		IdleConnTimeout: 4 * time.Second,
	}
}

// newNearbyTransport is for credentials over plain http. It checks the resolved
// address, and so uses no proxy, which would resolve the name out of sight.
func newNearbyTransport() *http.Transport {
	transport := newTransport()
	transport.Proxy = nil
	transport.DialContext = (&net.Dialer{Timeout: dialTimeout, Control: onlyNearby}).DialContext
	return transport
}

func onlyNearby(_, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if ip := to.Addr().Unmap(); err == nil && (ip.IsLoopback() || ip.IsPrivate()) {
		return nil
	}
	return domain.Problemf(domain.CodeInvalid, "a credential would go unencrypted to %s, which is not a loopback or private address", address).
		Then("Give the MCP server an https url in agentos.yml.")
}

// sendSecretly sends a request that carries a credential.
func (d *Dialer) sendSecretly(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return d.nearby.RoundTrip(request)
	}
	return d.anywhere.RoundTrip(request)
}

// oauthClient talks to the addresses that a server names for its sign-in. It follows no
// redirect, and a server on https cannot point it at plain http, such as a service on this machine.
func (d *Dialer) oauthClient(server domain.MCPServer) *http.Client {
	return &http.Client{
		Timeout:       oauthTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
			if own, err := addressOf(server); request.URL.Scheme != "https" && (err != nil || own.Scheme == "https") {
				return nil, errors.New("it is not an https address")
			}
			return d.sendSecretly(request)
		}),
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
