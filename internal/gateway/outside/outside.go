// Package outside connects to MCP servers on agents' behalf, with credentials that they never see.
package outside

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/keyed"
	"agentos/internal/secret"
)

// The bounds on a server. A caller's context can shorten the times.
const (
	maxAnswer      = 8 << 20 // bytes of one message, and of the whole list of tools
	maxTools       = 2000
	maxPages       = 200
	connectTimeout = time.Minute
	listTimeout    = time.Minute
	callTimeout    = 10 * time.Minute
)

// ErrUnknownOutcome marks the failure of a call that the server may have carried out.
var ErrUnknownOutcome = errors.New("the call may or may not have run")

// Dialer opens connections. A process needs only one.
type Dialer struct {
	// Relay is nil unless there are other nodes.
	Relay *Relay

	vault *secret.Vault
	// anywhere carries what is encrypted or has no credential, and nearby the rest.
	anywhere, nearby http.RoundTripper

	grants  keyed.Mutex // by grantKey; held to read, refresh or replace a grant
	signIns sync.Map    // grantKey → the *signIn that waits for its code
}

// NewDialer returns a dialer that takes its credentials from a vault.
func NewDialer(vault *secret.Vault) *Dialer {
	return &Dialer{vault: vault, anywhere: newTransport(), nearby: newNearbyTransport()}
}

// Stdio starts a server that has a Command, again each time that it has died.
// Closing the stream must end the server, and unblock reads and writes. ctx ends
// when the start is given up or the server is no longer needed.
type Stdio func(ctx context.Context) (io.ReadWriteCloser, error)

// Connect opens a connection, which the caller must close. ctx bounds only the
// connecting. stdio is needed only if the server has no URL. Errors are *domain.Problem.
func (d *Dialer) Connect(ctx context.Context, project string, server domain.MCPServer, stdio Stdio) (*Conn, error) {
	open := func(ctx context.Context) (*session, error) { return d.openHTTP(ctx, project, server) }
	if server.URL == "" {
		if stdio == nil {
			return nil, domain.Problemf(domain.CodeInvalid, "the MCP server %s is a command, which starts only with an attempt", server.Name).
				Then("Grant it to an agent, and give that agent a task.")
		}
		open = func(ctx context.Context) (*session, error) { return openStdio(ctx, stdio) }
	}
	c := newConn(server.Name, open)
	if _, err := c.session(ctx); err != nil {
		c.Close()
		return nil, c.problem("connect to", err)
	}
	return c, nil
}
