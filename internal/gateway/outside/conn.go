package outside

import (
	"context"
	"errors"
	"sync"

	"agentos/internal/domain"
)

var errClosed = errors.New("the connection is closed")

// Conn is a connection to one server. It is safe for concurrent use, and replaces a session that has ended.
type Conn struct {
	name string
	open func(context.Context) (*session, error)

	life     context.Context // ends with Close, and takes every request with it
	end      context.CancelFunc
	sessions sync.WaitGroup

	turn    chan struct{} // held to read or replace current
	current *session
}

func newConn(name string, open func(context.Context) (*session, error)) *Conn {
	life, end := context.WithCancel(context.Background())
	return &Conn{name: name, open: open, life: life, end: end, turn: make(chan struct{}, 1)}
}

// Close ends the connection, and any call that is under way. It may be repeated.
func (c *Conn) Close() {
	c.end()
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.sessions.Wait()
}

// session returns a session that is not known to have ended.
func (c *Conn) session(ctx context.Context) (*session, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if c.life.Err() != nil {
		return nil, errClosed
	}
	if c.current == nil || c.current.retired.Err() != nil {
		opened, err := c.open(ctx)
		if err != nil {
			return nil, err
		}
		c.current = opened
		c.sessions.Go(func() { opened.attend(c.life) })
	}
	return c.current, nil
}

// use runs a request. If that reports its session as stale, which it may do only
// when a repeat is harmless, it is run once more in a new one.
func (c *Conn) use(ctx context.Context, request func(context.Context, *session) (stale bool, err error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	for repeated := false; ; repeated = true {
		s, err := c.session(ctx)
		if err != nil {
			return err
		}
		stale, err := request(ctx, s)
		if stale {
			s.retire()
		}
		if !stale || repeated {
			return err
		}
	}
}

// problem words a failure for the operator, unless it is worded already.
func (c *Conn) problem(action string, err error) *domain.Problem {
	if problem, ok := errors.AsType[*domain.Problem](err); ok {
		return problem
	}
	return domain.Problemf(domain.CodeUnreachable, "cannot %s the MCP server %s: %s", action, c.name, brief(err)).
		Then("Check that it works, and its entry under mcp in agentos.yml.")
}

// brief bounds an error's text, which may quote the server.
func brief(err error) string { return domain.Headline(err.Error(), 1000) }
