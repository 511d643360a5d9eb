package rpc

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"agentos/internal/backend"
	"agentos/internal/domain"
)

// Peer is a running harness.
type Peer struct {
	session backend.Session
	conn    *jsonrpc2.Conn
	changed chan struct{} // open or steer has

	mu    sync.Mutex
	open  map[string]bool // the tool calls that are running
	steer func(message string) (method string, params Object)
}

// Call returns the harness's answer. All that the harness sent before it has been heard.
func (p *Peer) Call(ctx context.Context, method string, params Object) (gjson.Result, error) {
	var result json.RawMessage
	err := p.conn.Call(ctx, method, params, &result)
	return gjson.ParseBytes(result), err
}

// Notify sends what takes no answer.
func (p *Peer) Notify(ctx context.Context, method string) error {
	return p.conn.Notify(ctx, method, nil)
}

// SteerWith says which call gives the harness a message within its turn. From then on the session's
// messages go out while a tool runs, and ride on its result. At any other time one could start a new turn.
func (p *Peer) SteerWith(steer func(message string) (method string, params Object)) {
	p.change(func() { p.steer = steer })
}

// ToolStarted records a tool call.
func (p *Peer) ToolStarted(id, tool string, input gjson.Result) {
	p.change(func() { p.open[id] = true })
	p.session.NoteCall(id, tool, input)
}

// ToolEnded records a tool's result.
func (p *Peer) ToolEnded(id, output string, failed bool) {
	p.change(func() { delete(p.open, id) })
	p.session.Log.Note(domain.EventToolResult, output, domain.ToolResult{ID: id, Failed: failed})
}

func (p *Peer) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

func (p *Peer) steerWhileBusy(ctx context.Context) {
	for {
		p.mu.Lock()
		steer, messages := p.steer, p.session.Messages
		if steer == nil || len(p.open) == 0 {
			messages = nil
		}
		p.mu.Unlock()
		select {
		case message := <-messages:
			// One that comes too late is still on the thread, for the next attempt.
			method, params := steer(message)
			_, _ = p.conn.DispatchCall(ctx, method, params)
		case <-p.changed:
		case <-ctx.Done():
			return
		}
	}
}
