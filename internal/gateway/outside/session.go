package outside

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	methodCall = "tools/call"
	// lastWithHandshake is the newest protocol version that starts with initialize.
	lastWithHandshake = "2025-11-25"
	// writeGrace is how long a write may go on after its request was given up.
	writeGrace = time.Second
)

// session is one MCP session, from its handshake on.
type session struct {
	*mcp.ClientSession
	// A retired session takes no new requests, and closes when those under way are done.
	retired context.Context
	retire  context.CancelFunc
	// kill ends the server's process, if it has one.
	kill func()
}

// handshake starts a session. An empty version means the newest that both sides have.
func handshake(ctx context.Context, transport mcp.Transport, version string, kill func()) (*session, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "agentos", Version: "1"}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},                  // the default offers roots
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}, // it would send a call again
	})
	connected, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return nil, err
	}
	retired, retire := context.WithCancel(context.Background())
	return &session{ClientSession: connected, retired: retired, retire: retire, kill: kill}, nil
}

// attend returns when the session is over: it died, it was retired, or life ended.
func (s *session) attend(life context.Context) {
	defer s.kill()
	defer s.retire()
	defer context.AfterFunc(life, func() { s.kill(); s.retire() })()
	context.AfterFunc(s.retired, func() { _ = s.Close() }) // nobody is left to tell
	_ = s.Wait()                                           // the requests that it broke have the cause
}

// openStdio tries the older handshake first, because a server that predates
// discovery may exit on it, or never answer.
func openStdio(ctx context.Context, start Stdio) (*session, error) {
	s, err := startStdio(ctx, start, lastWithHandshake)
	if refusal(err) != nil {
		return startStdio(ctx, start, "")
	}
	return s, err
}

func startStdio(ctx context.Context, start Stdio, version string) (*session, error) {
	needed, dismiss := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, dismiss)()
	stream, err := start(needed) // not under connectTimeout, as it may run a setup
	if err != nil {
		dismiss()
		return nil, err
	}
	kill := closer(sync.OnceFunc(func() { _ = stream.Close(); dismiss() }))
	pipe := struct {
		io.ReadWriter
		io.Closer
	}{stream, kill}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	s, err := handshake(ctx, watched{&mcp.IOTransport{Reader: pipe, Writer: pipe, MaxLineLength: maxAnswer}, kill}, version, kill)
	if err != nil {
		kill()
	}
	return s, err
}

type closer func()

func (c closer) Close() error { c(); return nil }

// watched is a transport whose answers all come on one stream. kill is set if requests go on one too.
type watched struct {
	mcp.Transport
	kill func()
}

func (w watched) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := w.Transport.Connect(ctx)
	return watchedConnection{connection, w.kill}, err
}

type watchedConnection struct {
	mcp.Connection
	kill func()
}

// Read flattens its error: the SDK reports garbage as a JSON-RPC error, which would pass for a refusal.
func (c watchedConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it closed the connection")
	case err != nil:
		return nil, fmt.Errorf("its answer is unreadable: %s", err.Error())
	}
	return message, nil
}

// Write notes the delivery of a call on a pipe, and ends a server that has stopped reading.
func (c watchedConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	if c.kill == nil || ctx.Err() != nil {
		return c.Connection.Write(ctx, message)
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == methodCall {
		deliveryOf(ctx).mayHaveRun.Store(true)
	}
	written := make(chan struct{})
	defer close(written)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-written:
		case <-time.After(writeGrace):
			c.kill()
		}
	})()
	return c.Connection.Write(ctx, message)
}
