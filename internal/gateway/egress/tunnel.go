package egress

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// halfClosedTimeout ends a tunnel whose destination has finished, if the sandbox does not.
const halfClosedTimeout = 30 * time.Second

const established = "HTTP/1.1 200 Connection established\r\n\r\n"

// tunnel serves a CONNECT request until both sides have finished or ctx ends.
func (d *Door) tunnel(ctx context.Context, w http.ResponseWriter, r route) error {
	remote, err := d.connect(ctx, r)
	if err != nil {
		return err
	}
	defer remote.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered()) // sent before our answer
	join(ctx, client, remote, early, established)
	return nil
}

// Relay carries a connection from the sandbox to host:port, under the door's rules. It closes the connection.
func (d *Door) Relay(ctx context.Context, client net.Conn, hostPort string) error {
	defer client.Close()
	to, ok := parseEndpoint(hostPort, "")
	if !ok {
		return refusedHost
	}
	if err := d.connections.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.connections.Release(1)
	way, err := d.plan(ctx, "https", to)
	if err != nil {
		return err
	}
	remote, err := d.connect(ctx, way)
	if err != nil {
		return err
	}
	defer remote.Close()
	join(ctx, client, remote, nil, "")
	return nil
}

// join copies both ways, after giving the remote early and the client greeting.
func join(ctx context.Context, client, remote net.Conn, early []byte, greeting string) {
	defer client.Close()
	abort := func() {
		// Closing a stream of the link only ends our side of it.
		_ = client.SetDeadline(time.Now())
		client.Close()
		remote.Close()
	}
	defer context.AfterFunc(ctx, abort)()

	var sending sync.WaitGroup
	sending.Go(func() { pipe(remote, io.MultiReader(bytes.NewReader(early), client), abort) })
	pipe(client, io.MultiReader(strings.NewReader(greeting), remote), abort)
	defer time.AfterFunc(halfClosedTimeout, abort).Stop()
	sending.Wait()
}

// pipe copies one direction of a tunnel, and then passes on its end.
func pipe(to net.Conn, from io.Reader, abort func()) {
	if _, err := io.Copy(to, from); err != nil {
		abort()
	} else if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	} else {
		to.Close()
	}
}
