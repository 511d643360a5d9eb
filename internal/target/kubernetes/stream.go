package kubernetes

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/coder/websocket"

	"agentos/internal/link"
	"agentos/internal/target/container"
)

// stream is channel 0 of a WebSocket to a Pod: a forwarded port, or a container's
// input. Each message starts with the number of its channel.
type stream struct {
	conn    *websocket.Conn
	message io.Reader // what is left of the last one
}

func (e *engine) openStream(ctx context.Context, p pod, subresource string) (*stream, error) {
	//nolint:bodyclose // the library closes it
	conn, response, err := websocket.Dial(ctx, e.URL+e.pods()+"/"+p.Metadata.Name+"/"+subresource,
		&websocket.DialOptions{HTTPClient: e.Client, Subprotocols: []string{"v4.channel.k8s.io"}})
	if err != nil && response != nil && response.StatusCode >= http.StatusBadRequest {
		err = container.ReadRefusal(response)
	}
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1) // messages are streamed
	return &stream{conn: conn}, nil
}

func (s *stream) Read(p []byte) (int, error) {
	for {
		if s.message != nil {
			n, err := s.message.Read(p)
			if !errors.Is(err, io.EOF) {
				return n, err
			}
			if s.message = nil; n > 0 {
				return n, nil
			}
		}
		_, message, err := s.conn.Reader(context.Background())
		if err != nil {
			return 0, err
		}
		var channel [1]byte
		if n, _ := io.ReadFull(message, channel[:]); n == 1 && channel[0] == 0 {
			s.message = message
		} else {
			_, _ = io.Copy(io.Discard, message) // a failure shows at the next message
		}
	}
}

func (s *stream) Write(p []byte) (int, error) {
	if err := s.conn.Write(context.Background(), websocket.MessageBinary, append([]byte{0}, p...)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *stream) Close() error { return s.conn.CloseNow() }

// dialKeeper returns a connection that has passed link.AwaitKeeper.
func (e *engine) dialKeeper(ctx context.Context, p pod) (io.ReadWriteCloser, error) {
	s, err := e.openStream(ctx, p, fmt.Sprint("portforward?ports=", keeperPort))
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = s.Close() })
	defer stop()
	var port [2]byte // with which a forwarded channel begins
	if _, err = io.ReadFull(s, port[:]); err == nil {
		err = link.AwaitKeeper(ctx, s)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// load sends the kit to a Pod's first container, and returns when that has exited.
func (e *engine) load(ctx context.Context, p pod, kit container.Kit) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	s, err := e.openStream(ctx, p, "attach?stdin=true&stderr=true&container="+loaderName)
	if err != nil {
		return err
	}
	defer s.Close()
	context.AfterFunc(ctx, func() { _ = s.Close() })
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_, _ = io.Copy(io.Discard, s)
	}()
	buffered := bufio.NewWriterSize(s, 64<<10)
	if err := cmp.Or(kit.Archive(buffered), buffered.Flush()); err != nil {
		return fmt.Errorf("send the guest and the harness: %w", err)
	}
	<-exited
	return context.Cause(ctx)
}
