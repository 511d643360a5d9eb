package cli

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"agentos/internal/assistant"
	"agentos/internal/client"
	"agentos/internal/intake"
)

func (s *session) assistantCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "mcp", Short: "Let your own assistant draft goals and tasks and read their state, over MCP on stdio", Args: arguments,
		Example: "  claude mcp add agentos -- agentos mcp",
	}
	project := projectFlag(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		slug, err := project()
		if err != nil {
			return err
		}
		// Each call has a session of its own, so that it finds a server that has restarted.
		return assistant.NewServer(assistant.Options{
			Version: Version(), Project: slug,
			Connect: func(ctx context.Context) (client.Client, intake.Local, error) {
				c, err := (&session{stderr: s.stderr}).connect(ctx)
				if err != nil {
					return client.Client{}, nil, err
				}
				return c.Client, c.local(), nil
			},
			File: func(ctx context.Context, request intake.GoalRequest) (id, bounds string, err error) {
				var said strings.Builder
				goal, err := (&session{stderr: &said}).file(ctx, request)
				if err != nil {
					return "", "", err
				}
				return goal.id, said.String(), nil
			},
		}).Run(command.Context(), &mcp.StdioTransport{})
	}
	return command
}
