package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

const (
	dialTimeout = 30 * time.Second
	// nextAddressDelay is how long an address has before the next is tried beside
	// it, so that a network with broken IPv6 still works.
	nextAddressDelay = 300 * time.Millisecond
	maxProxyAnswer   = 64 << 10
)

// connect returns a connection to the route's destination.
func (d *Door) connect(ctx context.Context, r route) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if r.proxy != nil {
		return d.connectByProxy(ctx, r)
	}

	type result struct {
		conn net.Conn
		err  error
	}
	results := make(chan result)
	for i, addr := range r.addrs {
		go func() {
			select {
			case <-time.After(time.Duration(i) * nextAddressDelay):
				conn, err := d.config.Dial(ctx, "tcp", netip.AddrPortFrom(addr.Unmap(), r.to.port).String())
				results <- result{conn, err}
			case <-ctx.Done():
				results <- result{err: ctx.Err()}
			}
		}()
	}
	var winner net.Conn
	var firstErr error
	for range r.addrs {
		switch result := <-results; {
		case result.err != nil:
			firstErr = cmp.Or(firstErr, result.err)
		case winner == nil:
			winner = result.conn
			cancel()
		default:
			result.conn.Close()
		}
	}
	if winner == nil {
		return nil, firstErr
	}
	return winner, nil
}

// connectByProxy asks the operator's proxy for a tunnel. It passes the name, which
// such proxies filter by. Its errors do not name the proxy, for the sandbox sees them.
func (d *Door) connectByProxy(ctx context.Context, r route) (net.Conn, error) {
	defaultPort, ok := map[string]string{"http": "80", "https": "443"}[r.proxy.Scheme]
	if !ok {
		return nil, errors.New("the operator's proxy is neither HTTP nor HTTPS")
	}
	conn, err := d.config.Dial(ctx, "tcp", net.JoinHostPort(r.proxy.Hostname(), cmp.Or(r.proxy.Port(), defaultPort)))
	if err != nil {
		return nil, errProxy
	}
	if r.proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: r.proxy.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := requestTunnel(conn, r.to, r.proxy.User); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

var errProxy = errors.New("the operator's proxy did not answer")

func requestTunnel(conn net.Conn, to endpoint, user *url.Userinfo) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.String()}, Host: to.String(), Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if request.Write(conn) != nil {
		return errProxy
	}
	answer := bufio.NewReader(byteByByte{io.LimitReader(conn, maxProxyAnswer)})
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return errProxy
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the operator's proxy answered %d", response.StatusCode)
	}
	return nil
}

// byteByByte keeps a buffered reader from taking the first bytes of the tunnel.
type byteByByte struct{ io.Reader }

func (b byteByByte) Read(buffer []byte) (int, error) {
	return b.Reader.Read(buffer[:min(len(buffer), 1)])
}
