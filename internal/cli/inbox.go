package cli

import (
	"context"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (s *session) inboxCommand() *cobra.Command {
	var project string
	list := func(ctx context.Context, c *connection, _ []string) error {
		items, err := allPages[domain.InboxItem](ctx, c, "/inbox", url.Values{"project": {project}})
		if err != nil {
			return err
		}
		if s.json || len(items.Items) == 0 {
			return s.print(items, "Nothing needs you.")
		}
		paint := painterFor(s.stdout)
		for _, item := range items.Items {
			fmt.Fprintf(s.stdout, "%s  %s\n%s\n\n", plain(item.Title), paint.in(faint, item.GoalID), question(paint, item))
		}
		return s.print(nil, "Answer with: agentos inbox answer ID TEXT")
	}
	inbox := s.command("inbox", "Show and answer the decisions that wait for you", list)
	inbox.PersistentFlags().StringVar(&project, "project", "", "only those of the project with this `SLUG`")
	inbox.AddCommand(
		s.command("list", "Show the open questions", list),
		s.command("answer ID TEXT", "Answer with an option, or with instructions for the agent", func(ctx context.Context, c *connection, args []string) error {
			goal, err := answerItem(ctx, c, args[0], args[1])
			if err != nil {
				return err
			}
			return s.show(goal)
		}),
	)
	return inbox
}

func allPages[T any](ctx context.Context, c *connection, path string, query url.Values) (store.Page[T], error) {
	all := store.Page[T]{Items: []T{}}
	for {
		page, err := client.Get[store.Page[T]](ctx, c.Client, path+"?"+query.Encode())
		if all.Items = append(all.Items, page.Items...); err != nil || page.Next == "" {
			return all, err
		}
		query.Set("cursor", page.Next)
	}
}
