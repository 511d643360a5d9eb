package link

import (
	"context"
	"fmt"
	"net"
	"strconv"
)

// Listen returns the connections made to 127.0.0.1:port in the sandbox. Port 0
// picks a free one, which Addr reports. ctx bounds only the call. The connections
// have a CloseWrite method, and outlive the listener.
func (l *Link) Listen(ctx context.Context, port int) (net.Listener, error) {
	call, err := l.call(ctx, l.operations, kindListen, strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	bound, err := call.keep()
	if err != nil {
		return nil, fmt.Errorf("listen on port %d in the sandbox: %w", port, err)
	}
	ln := &listener{call: call, port: bound}
	ln.open, ln.shut = context.WithCancelCause(context.Background())
	return ln, nil
}

// keep waits for the guest's consent, after which the stream outlives the call's ctx.
func (c *call) keep() (int, error) {
	number, err := c.receive(nil)
	if err == nil && !c.detach() {
		err = context.Cause(c.ctx)
	}
	if err != nil {
		c.close()
	}
	return number, err
}

// listener asks the guest for one connection at a time, so those that the host
// has no room for wait in the sandbox's own backlog.
type listener struct {
	call *call
	port int
	open context.Context
	shut context.CancelCauseFunc
}

func (ln *listener) Accept() (net.Conn, error) {
	link := ln.call.link
	call, err := link.call(ln.open, link.connections, kindAccept, strconv.Itoa(ln.port))
	if err == nil {
		_, err = call.keep()
	}
	switch {
	case err == nil:
		return &conn{stream: call.stream, addr: ln.Addr()}, nil
	case ln.open.Err() != nil:
		return nil, net.ErrClosed
	default:
		return nil, err
	}
}

// Close returns once the port is free again.
func (ln *listener) Close() error {
	ln.shut(net.ErrClosed)
	ln.call.abort()
	return nil
}

func (ln *listener) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: ln.port}
}

// conn reports the listener's address for both ends; the guest is not asked for one.
type conn struct {
	*stream
	addr net.Addr
}

func (c *conn) LocalAddr() net.Addr  { return c.addr }
func (c *conn) RemoteAddr() net.Addr { return c.addr }
