package outside

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/secret"
	"agentos/internal/store/storetest"
)

const project = domain.DefaultProject

func newDialer(t *testing.T) *Dialer {
	vault, err := secret.OpenVault(secret.Disk(t.TempDir()), storetest.Open(t, storetest.SQLite(t)), redact.New())
	must(t, err)
	return NewDialer(vault)
}

// fixture is an MCP server whose tool echo returns its arguments as they arrived.
type fixture struct {
	*mcp.Server
	url   string
	calls atomic.Int32 // that arrived, whatever became of them
	// once, if set, takes the next tools/call in the server's place.
	once atomic.Pointer[http.HandlerFunc]
}

func newTools() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "fixture"}, &mcp.ServerOptions{PageSize: 2})
	server.AddTool(&mcp.Tool{Name: "echo", InputSchema: anyObject}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return says(string(request.Params.Arguments)), nil
	})
	return server
}

var anyObject = map[string]any{"type": "object"}

func says(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// newFixture serves the newest protocol if it is stateless, and otherwise the one with sessions.
func newFixture(t *testing.T, stateless bool, admit func(http.ResponseWriter, *http.Request) bool) *fixture {
	f := &fixture{Server: newTools()}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.Server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
	f.url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if admit != nil && !admit(w, r) {
			return
		}
		if gjson.GetBytes(body, "method").Str == methodCall {
			f.calls.Add(1)
			if instead := f.once.Swap(nil); instead != nil {
				(*instead)(w, r)
				return
			}
		}
		handler.ServeHTTP(w, r)
	})
	return f
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func connect(t *testing.T, d *Dialer, server domain.MCPServer, stdio Stdio) *Conn {
	t.Helper()
	conn, err := d.Connect(t.Context(), project, server, stdio)
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func (f *fixture) connect(t *testing.T) *Conn {
	return connect(t, NewDialer(nil), domain.MCPServer{Name: "desk", URL: f.url}, nil)
}

func expectAnswer(t *testing.T, conn *Conn, tool, arguments, want string) {
	t.Helper()
	result, err := conn.Call(t.Context(), tool, []byte(arguments))
	if err != nil {
		t.Errorf("%s: %v", tool, err)
	} else if got := result.Content[0].(*mcp.TextContent).Text; got != want {
		t.Errorf("%s: got %s, want %s", tool, got, want)
	}
}

// expectProblem demands a failure that is certain, with the text in its cause or next step.
func expectProblem(t *testing.T, err error, text string) {
	t.Helper()
	problem, ok := errors.AsType[*domain.Problem](err)
	if !ok || errors.Is(err, ErrUnknownOutcome) || problem.Next == "" || !strings.Contains(problem.Message+"\n"+problem.Next, text) {
		t.Errorf("want a problem with %q, got %#v", text, err)
	}
}

func expectUnknown(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrUnknownOutcome) {
		t.Errorf("want an unknown outcome, got %v", err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }
