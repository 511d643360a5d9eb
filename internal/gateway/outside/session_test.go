package outside

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/domain"
)

// piped returns a server on stdio, whose tool misbehave does what it likes with the pipe. starts counts its lives.
func piped(t *testing.T, misbehave func(pipe net.Conn)) (conn *Conn, starts *atomic.Int32) {
	starts = &atomic.Int32{}
	return connect(t, NewDialer(nil), domain.MCPServer{Name: "local", Command: "serve"}, func(ctx context.Context) (io.ReadWriteCloser, error) {
		starts.Add(1)
		ours, theirs := net.Pipe()
		server := newTools()
		server.AddTool(&mcp.Tool{Name: "misbehave", InputSchema: anyObject}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			misbehave(theirs)
			<-ctx.Done()
			return says("too late"), nil
		})
		return ours, errOf(server.Connect(ctx, &mcp.IOTransport{Reader: theirs, Writer: theirs}, nil))
	}), starts
}

func TestStdioServerThatBreaksIsStartedAgain(t *testing.T) {
	t.Parallel()
	for name, misbehave := range map[string]func(net.Conn){
		"exits":         func(pipe net.Conn) { _ = pipe.Close() },
		"prints text":   func(pipe net.Conn) { fmt.Fprintln(pipe, "Segmentation fault") },
		"prints no RPC": func(pipe net.Conn) { fmt.Fprintln(pipe, `{"jsonrpc":"2.0"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			conn, starts := piped(t, misbehave)
			expectProblem(t, errOf(conn.Call(t.Context(), "absent", nil)), "refused the call")
			expectUnknown(t, errOf(conn.Call(t.Context(), "misbehave", nil)))
			var callers sync.WaitGroup
			for range 4 {
				callers.Go(func() { expectAnswer(t, conn, "echo", `{"n":9007199254740993}`, `{"n":9007199254740993}`) })
			}
			if callers.Wait(); starts.Load() != 2 {
				t.Errorf("it started %d times", starts.Load())
			}
		})
	}
}

func TestSilenceIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, starts := piped(t, func(net.Conn) {})
		began := time.Now()
		expectUnknown(t, errOf(conn.Call(t.Context(), "misbehave", nil)))
		if took := time.Since(began); took != callTimeout {
			t.Errorf("the call took %s", took)
		}
		if expectAnswer(t, conn, "echo", "{}", "{}"); starts.Load() != 1 {
			t.Error("a slow call cost the server its state")
		}

		neverReads := func(context.Context) (io.ReadWriteCloser, error) { ours, _ := net.Pipe(); return ours, nil }
		expectProblem(t, errOf(NewDialer(nil).Connect(t.Context(), project, domain.MCPServer{Name: "deaf"}, neverReads)), "cannot connect to the MCP server deaf")
	})
}
