package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/attempt"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/store"
)

func (s *session) logsCommand() *cobra.Command {
	var follow bool
	command := s.command("logs ID", "Print a goal's events", func(ctx context.Context, c *connection, args []string) error {
		goal, err := getGoal(ctx, c, args[0])
		if err != nil {
			return err
		}
		if follow {
			goal.LastEvent = 0
			_, err = s.untilRest(ctx, goal, func(event domain.Event) { _ = s.print(event, logLine(event)) })
			return err
		}
		all := store.Page[domain.Event]{Items: []domain.Event{}}
		err = c.Follow(ctx, goal.RunID, 0, func(event domain.Event) bool {
			if s.json {
				all.Items = append(all.Items, event)
			} else {
				_ = s.print(nil, logLine(event)) // a closed pipe ends the process
			}
			return event.Seq < goal.LastEvent
		})
		if err != nil || !s.json {
			return err
		}
		return s.printJSON(all)
	})
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the goal rests; with --json, one event to a line")
	return command
}

func logLine(event domain.Event) string {
	text := event.Text
	if event.Overflow != "" {
		text += "\nThe whole of it: agentos artifact " + event.Overflow
	}
	prefix := fmt.Sprintf("%s  %-16s  ", event.At.Local().Format("15:04:05"), event.Type)
	return prefix + strings.TrimLeft(indent(text, strings.Repeat(" ", len(prefix))), " ")
}

func (s *session) diffCommand() *cobra.Command {
	return s.command("diff ID", "Print the patch from a goal's base to its latest work", func(ctx context.Context, c *connection, args []string) error {
		return s.download(func(w io.Writer) error { return c.Download(ctx, client.Path("goals", args[0], "diff"), w) })
	})
}

func (s *session) artifactCommand() *cobra.Command {
	return s.command("artifact ID", "Print an artifact, such as a check's whole log", func(ctx context.Context, c *connection, args []string) error {
		return s.download(func(w io.Writer) error { return c.Download(ctx, client.Path("artifacts", args[0], "content"), w) })
	})
}

func (s *session) checkoutCommand() *cobra.Command {
	return s.command("checkout ID", "Bring a goal's branch into the repository here, without switching to it", func(ctx context.Context, c *connection, args []string) error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		here, err := repo.FindCheckout(ctx, dir)
		if err != nil {
			return err
		}
		goal, err := getGoal(ctx, c, args[0])
		if err != nil {
			return err
		}
		bundle, err := os.CreateTemp("", "agentos-*.bundle")
		if err != nil {
			return err
		}
		defer os.Remove(bundle.Name())
		if err := errors.Join(c.Download(ctx, client.Path("goals", goal.ID, "bundle"), bundle), bundle.Close()); err != nil {
			return err
		}
		branch := cmp.Or(goal.Branch, attempt.BranchName(goal.Title, goal.ID))
		if err := here.FetchBundle(ctx, bundle.Name(), goal.Commit, branch); err != nil {
			return err
		}
		return s.print(map[string]string{"branch": branch, "commit": goal.Commit}, fmt.Sprintf("The work is on the branch %s.\nLook at it with: git switch %[1]s", branch))
	})
}
