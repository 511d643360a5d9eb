package outside

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/domain"
	"agentos/internal/gateway/outside/outsidetest"
)

func referenceStdio(t *testing.T) Stdio {
	program := filepath.Join(outsidetest.Reference(t), outsidetest.ReferenceBin)
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		server := exec.CommandContext(ctx, "node", program, "stdio")
		server.Env = []string{}
		stdin, inErr := server.StdinPipe()
		stdout, outErr := server.StdoutPipe()
		return struct {
			io.Reader
			io.Writer
			io.Closer
		}{stdout, stdin, closer(func() { _ = server.Process.Kill(); _ = server.Wait() })}, errors.Join(inErr, outErr, server.Start())
	}
}

func TestReferenceServer(t *testing.T) {
	t.Parallel()
	for transport, url := range map[string]func(testing.TB) string{
		"stdio": func(testing.TB) string { return "" }, "http": outsidetest.ReferenceHTTP, "sse": outsidetest.ReferenceSSE,
	} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			connecting, connected := context.WithCancel(t.Context())
			conn, err := NewDialer(nil).Connect(connecting, "acme", domain.MCPServer{Name: "everything", URL: url(t)}, referenceStdio(t))
			connected()
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			tools, err := conn.Tools(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			// The server lists the last three only to a client that offers what they need.
			for name, want := range map[string]bool{"echo": true, "get-roots-list": false, "trigger-sampling-request": false, "trigger-elicitation-request": false} {
				if got := slices.ContainsFunc(tools, func(tool *mcp.Tool) bool { return tool.Name == name }); got != want {
					t.Errorf("%s is listed: %t", name, got)
				}
			}
			result, err := conn.Call(t.Context(), "echo", json.RawMessage(`{"message":"žluť <&>"}`))
			if err != nil || result.Content[0].(*mcp.TextContent).Text != "Echo: žluť <&>" {
				t.Errorf("echo: %v, %v", result, err)
			}
			if result, err := conn.Call(t.Context(), "get-sum", json.RawMessage(`{"a":"one"}`)); err != nil || !result.IsError {
				t.Errorf("bad arguments: %v, %v", result, err)
			}
		})
	}
}
