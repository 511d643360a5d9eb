// Package rpc drives a harness that speaks JSON-RPC, a message to a line, on its stdio.
package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"agentos/internal/backend"
	"agentos/internal/link"
)

// Object is the parameters or the result of a call.
type Object = map[string]any

// Process is a harness and both sides of the talk with it.
type Process struct {
	Title string
	Args  []string
	Env   []string // on top of the session's
	Dir   string   // the checkout if empty
	// Grace is how long it gets to finish its files, once its input is closed.
	Grace time.Duration
	// Hear takes the harness's notifications and requests, one at a time and in order. It answers
	// a request with a result, or refuses it with nil. It must not wait for a call.
	Hear func(peer *Peer, method string, params gjson.Result) Object
	// Drive makes the calls. Its ctx ends when the harness exits. Its error is the harness's failure.
	Drive func(ctx context.Context, peer *Peer) (backend.Result, error)
}

var errDone = errors.New("the harness has answered")

// Run implements the rest of backend.Backend's Run. Neither Hear nor Drive runs after it returns.
func Run(ctx context.Context, s backend.Session, p Process) (backend.Result, error) {
	stdin, toHarness := io.Pipe()
	fromHarness, stdout := io.Pipe()
	talking, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(talking, func() { _ = toHarness.Close() }) // which also ends a write that the harness does not read
	peer, ready := &Peer{session: s, open: map[string]bool{}, changed: make(chan struct{}, 1)}, make(chan struct{})
	peer.conn = jsonrpc2.NewConn(context.WithoutCancel(ctx), jsonrpc2.NewPlainObjectStream(stdio{fromHarness, toHarness}),
		jsonrpc2.HandlerWithError(func(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
			<-ready
			var params gjson.Result
			if request.Params != nil {
				params = gjson.ParseBytes(*request.Params)
			}
			if result := p.Hear(peer, request.Method, params); result != nil || request.Notif {
				return result, nil
			}
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "nobody is at the keyboard"}
		}), jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	close(ready)

	running, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	var (
		code   int
		runErr error
		work   sync.WaitGroup
	)
	stderr := s.Log.Capture(4 << 10)
	work.Go(func() {
		lines := &backend.JSONLines{Line: func(line []byte) { _, _ = stdout.Write(line) }} // nobody reads once the talk is over
		code, runErr = s.Sandbox.Run(running, link.Command{Args: p.Args, Env: slices.Concat(s.Env, p.Env), Dir: cmp.Or(p.Dir, s.Dir), Stdin: stdin, Stdout: lines, Stderr: stderr})
		_, _ = stdout.Close(), stdin.Close()
		<-peer.conn.DisconnectNotify()
		hangUp()
	})
	work.Go(func() { peer.steerWhileBusy(talking) })

	result, err := p.Drive(talking, peer)
	hangUp()
	refusal, refused := errors.AsType[*jsonrpc2.Error](err)
	if err != nil && !refused {
		p.Grace = time.Second // it is probably exiting, and its status says why
	}
	defer time.AfterFunc(p.Grace, func() { kill(errDone) }).Stop()
	work.Wait()

	said := strings.TrimSpace(string(stderr.Bytes()))
	switch {
	case err == nil:
	case runErr != nil && !errors.Is(runErr, errDone):
		return result, runErr
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case refused:
		result.Failure, result.Output = p.Title+" gave up", refusal.Message
		if refusal.Data != nil {
			result.Output += "\n" + string(*refusal.Data)
		}
	case runErr == nil:
		result.Failure, result.Output = fmt.Sprintf("%s exited with status %d and no result", p.Title, code), said
	default:
		result.Failure, result.Output = fmt.Sprintf("%s broke off: %v", p.Title, err), said
	}
	return result, nil
}

type stdio struct {
	*io.PipeReader
	*io.PipeWriter
}

func (s stdio) Close() error { return errors.Join(s.PipeReader.Close(), s.PipeWriter.Close()) }

// Refused reports whether an error is the harness's answer to a call.
func Refused(err error) bool { return errors.As(err, new(*jsonrpc2.Error)) }
