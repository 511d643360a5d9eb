// Package assistant is an MCP server through which the operator's own assistant drafts
// goals and tasks and reads their state. Its only writes are the two in draft.go.
package assistant

import (
	"context"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
)

// Options tie the tools to one project on one server.
type Options struct {
	Version string
	Project string
	// Connect finds the server, for each call anew. It also returns the caller's settings that a draft takes along.
	Connect func(context.Context) (client.Client, intake.Local, error)
	// File files a goal as the command line does, and returns its bounds in words.
	File func(context.Context, intake.GoalRequest) (id, bounds string, err error)
}

const instructions = `AgentOS runs coding agents in sandboxes, within a budget, and proves their results with checks.
You can draft goals and tasks, and read how they stand. A draft does nothing until the operator approves it.
Approving, answering and resuming are the operator's decisions: give them the command, and do not run it for them.`

// NewServer returns the server with all of its tools.
func NewServer(o Options) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "agentos", Version: o.Version}, &mcp.ServerOptions{Instructions: instructions})
	o.addDrafting(server)
	o.addReading(server)
	return server
}

// add registers a tool that answers with blocks of text.
func add[In any](server *mcp.Server, tool *mcp.Tool, handle func(context.Context, In) ([]string, error)) {
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		blocks, err := handle(ctx, in)
		if problem, ok := errors.AsType[*domain.Problem](err); ok {
			err = errors.New(strings.TrimSpace(problem.Message + "\n" + problem.Next))
		}
		result := &mcp.CallToolResult{}
		for _, text := range blocks {
			result.Content = append(result.Content, &mcp.TextContent{Text: text})
		}
		return result, nil, err
	})
}
