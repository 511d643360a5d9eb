package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (s *session) connectionCommands() []*cobra.Command {
	var again bool
	var port uint16
	connect := s.outsideCommand("connect NAME", "Try an MCP server, sign in if it needs that, and list its tools", func(ctx context.Context, c *connection, path string) error {
		server, err := client.Get[domain.MCPServer](ctx, c.Client, path)
		if err != nil {
			return err
		}
		if server.URL == "" {
			return s.print(store.Page[api.OutsideTool]{Items: []api.OutsideTool{}},
				server.Name+" is a command. It starts with an attempt, in a sandbox of its own, so there is nothing to connect to now.")
		}
		if !again || server.OAuth == nil {
			err := s.listTools(ctx, c, path, server.Name)
			if !domain.HasCode(err, domain.CodeNoKey) || server.OAuth == nil {
				return err
			}
		}
		if err := s.signIn(ctx, c, path, port); err != nil {
			return err
		}
		return s.listTools(ctx, c, path, server.Name)
	})
	connect.Flags().BoolVar(&again, "again", false, "sign in even if the last sign-in still works")
	connect.Flags().Uint16Var(&port, "port", 0, "take the redirect at http://127.0.0.1:`PORT`"+callbackPath+" (default any free one)")

	disconnect := s.outsideCommand("disconnect NAME", "Forget the sign-in to an MCP server", func(ctx context.Context, c *connection, path string) error {
		done, err := client.Call[api.Done](ctx, c.Client, http.MethodDelete, path+"/sign-in", nil)
		if err != nil {
			return err
		}
		if server, err := client.Get[domain.MCPServer](ctx, c.Client, path); err == nil && server.OAuth == nil {
			return domain.Problemf(domain.CodeConflict, "the MCP server %s has no sign-in, so agents can still use it", server.Name).
				Then("Take it out of agentos.yml, and run: agentos push")
		}
		return s.print(done, "No sign-in is kept under that name now. To end one at its provider too, revoke AgentOS in your account there.")
	})
	return []*cobra.Command{connect, disconnect, s.assistantCommand()}
}

// outsideCommand returns a command about one MCP server, whose route it hands to do.
func (s *session) outsideCommand(use, short string, do func(ctx context.Context, c *connection, path string) error) *cobra.Command {
	return s.projectCommand(use, short, func(ctx context.Context, c *connection, slug string, args []string) error {
		return do(ctx, c, client.Path("projects", slug, "mcp", args[0]))
	})
}

func (s *session) listTools(ctx context.Context, c *connection, path, name string) error {
	tools, err := client.Get[store.Page[api.OutsideTool]](ctx, c.Client, path+"/tools")
	if err != nil {
		return err
	}
	rows := [][]string{{"TOOL", "THE SERVER SAYS", "DESCRIPTION"}}
	for _, tool := range tools.Items {
		rows = append(rows, []string{tool.Name, hints(tool.Annotations), domain.Headline(strings.Join(strings.Fields(tool.Description), " "), 70)})
	}
	return s.print(tools, fmt.Sprintf("Connected to %s, which has %s.\n\n%s", name, domain.Count(len(tools.Items), "tool"), table(rows...)))
}

// hints words what a tool's annotations state. It does not fill in their defaults.
func hints(said *mcp.ToolAnnotations) string {
	if said == nil {
		return "nothing"
	}
	words := []string{"writes"}
	switch {
	case said.ReadOnlyHint:
		words[0] = "read-only"
	case said.DestructiveHint == nil:
	case *said.DestructiveHint:
		words[0] = "destructive"
	default:
		words[0] = "only adds"
	}
	if said.IdempotentHint && !said.ReadOnlyHint {
		words = append(words, "idempotent")
	}
	if said.OpenWorldHint != nil && *said.OpenWorldHint {
		words = append(words, "open world")
	}
	return strings.Join(words, ", ")
}
