package model

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
)

// NewClient returns the client that all doors share. It honours HTTPS_PROXY,
// HTTP_PROXY, NO_PROXY, SSL_CERT_FILE and SSL_CERT_DIR. It follows no redirect,
// which would carry the key to another host.
func NewClient() *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 15 * time.Second,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			DisableCompression:  true, // a compressor would hold events back
			MaxIdleConnsPerHost: 256,
			// A call on a connection that has silently died is charged as of unknown
			// outcome, so idle ones are dropped before servers commonly do.
			IdleConnTimeout: 45 * time.Second,
		},
	}
}

// post sends body to the provider, with the real key. After an error, sent tells
// whether the provider may have received it.
func (c *call) post(ctx context.Context, path, body string) (response *http.Response, sent bool, err error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		// The transport asks for another connection only if the last took no effect.
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	provider := c.door.config.Provider
	outbound, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(provider.BaseURL, "/")+path, strings.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	outbound.URL.RawQuery = c.inbound.URL.RawQuery
	outbound.Header = providerHeaders(c.inbound.Header, c.request.api, provider)
	response, err = c.door.config.Client.Do(outbound)
	return response, connected.Load(), err
}
