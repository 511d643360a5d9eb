package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentos/internal/client"
)

// action is the body of a command that needs the server.
type action func(ctx context.Context, c *connection, args []string) error

// command returns a command that takes the arguments named in use.
func (s *session) command(use, short string, do action) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: arguments, RunE: func(command *cobra.Command, args []string) error {
		c, err := s.connect(command.Context())
		if err != nil {
			return err
		}
		return do(command.Context(), c, args)
	}}
}

// projectCommand returns a command with --project, whose body is given the slug.
func (s *session) projectCommand(use, short string, do func(ctx context.Context, c *connection, slug string, args []string) error) *cobra.Command {
	var chosen func() (string, error)
	command := s.command(use, short, func(ctx context.Context, c *connection, args []string) error {
		slug, err := chosen()
		if err != nil {
			return err
		}
		return do(ctx, c, slug, args)
	})
	chosen = projectFlag(command.Flags())
	return command
}

// collectionCommand returns a command about one collection of a project, whose route it is given.
func (s *session) collectionCommand(use, short, collection string, do func(ctx context.Context, c *connection, route string, args []string) error) *cobra.Command {
	return s.projectCommand(use, short, func(ctx context.Context, c *connection, slug string, args []string) error {
		return do(ctx, c, client.Path("projects", slug, collection), args)
	})
}
