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
	defer client.Close()
	abort := func() {
		// Closing a stream of the link only ends our side of it.
		_ = client.SetDeadline(time.Now())
		client.Close()
		remote.Close()
	}
	defer context.AfterFunc(ctx, abort)()

	early, _ := buffered.Peek(buffered.Reader.Buffered()) // sent before our answer
	var sending sync.WaitGroup
	sending.Go(func() { pipe(remote, io.MultiReader(bytes.NewReader(early), client), abort) })
	pipe(client, io.MultiReader(strings.NewReader("HTTP/1.1 200 Connection established\r\n\r\n"), remote), abort)
	defer time.AfterFunc(halfClosedTimeout, abort).Stop()
	sending.Wait()
	return nil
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
