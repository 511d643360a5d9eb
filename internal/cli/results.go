package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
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
	command := s.command("logs ID", "Print the events of a goal or a task", func(ctx context.Context, c *connection, args []string) error {
		it, err := c.subject(ctx, args[0])
		if err != nil {
			return err
		}
		if follow {
			_, err = s.untilRest(ctx, it, 0, func(event domain.Event) { _ = s.print(event, logLine(event)) })
			return err
		}
		all := store.Page[domain.Event]{Items: []domain.Event{}}
		err = c.Follow(ctx, it.RunID, 0, func(event domain.Event) bool {
			if s.json {
				all.Items = append(all.Items, event)
			} else {
				_ = s.print(nil, logLine(event)) // a closed pipe ends the process
			}
			return event.Seq < it.LastEvent
		})
		if err != nil || !s.json {
			return err
		}
		return s.printJSON(all)
	})
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on until it rests; with --json, one event to a line")
	return command
}

func logLine(event domain.Event) string {
	text := event.Text
	if event.Pruned {
		text = "(removed by retention)"
	}
	if event.Overflow != "" {
		text += "\nThe whole of it: agentos artifact " + event.Overflow
	}
	prefix := fmt.Sprintf("%s  %-16s  ", event.At.Local().Format("15:04:05"), event.Type)
	return prefix + strings.TrimLeft(indent(text, strings.Repeat(" ", len(prefix))), " ")
}

func (s *session) diffCommand() *cobra.Command {
	return s.command("diff ID", "Print the patch from the base of a goal or a task to its latest work", func(ctx context.Context, c *connection, args []string) error {
		return s.download(func(w io.Writer) error { return c.Download(ctx, pathOf(args[0], "diff"), w) })
	})
}

func (s *session) artifactCommand() *cobra.Command {
	return s.command("artifact ID", "Print an artifact, such as a check's whole log", func(ctx context.Context, c *connection, args []string) error {
		return s.download(func(w io.Writer) error { return c.Download(ctx, client.Path("artifacts", args[0], "content"), w) })
	})
}

func (s *session) checkoutCommand() *cobra.Command {
	var name string
	command := s.command("checkout ID", "Bring the branch of a goal or a task into the repository here, without switching to it", func(ctx context.Context, c *connection, args []string) error {
		here, err := repo.FindCheckout(ctx, ".")
		if err != nil {
			return err
		}
		it, err := c.subject(ctx, args[0])
		if err != nil {
			return err
		}
		bundle, err := os.CreateTemp("", "agentos-*.bundle")
		if err != nil {
			return err
		}
		defer os.Remove(bundle.Name())
		if err := errors.Join(c.Download(ctx, pathOf(it.id, "bundle")+"?repo="+url.QueryEscape(name), bundle), bundle.Close()); err != nil {
			return err
		}
		var change domain.RepoChange
		for _, each := range slices.Backward(it.Changes) {
			if name == "" || each.Repo == name {
				change = each
			}
		}
		names := []string{change.Branch}
		if change.Branch == "" {
			names = attempt.BranchNames(it.Mandate, it.id)
		}
		for _, change.Branch = range names {
			if err = here.FetchBundle(ctx, bundle.Name(), change.Commit, change.Branch); err == nil {
				break
			}
		}
		if err != nil {
			return err
		}
		return s.print(change, fmt.Sprintf("The work is on the branch %s.\nLook at it with: git switch %[1]s", change.Branch))
	})
	command.Flags().StringVar(&name, "repo", "", "the `NAME` of the repository, if it changed several (default the first)")
	return command
}
