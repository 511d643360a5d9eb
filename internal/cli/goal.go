package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (s *session) goalCommand() *cobra.Command {
	create := s.filingCommand("create", "File a goal, to be approved later", false, func(ctx context.Context, goal subject) (err error) {
		if goal.Status == domain.Draft {
			if goal, err = s.follow(ctx, goal, 0); err != nil {
				return err
			}
			s.notice("\n%s", header(painterFor(s.stderr), goal))
		}
		if goal.Status != domain.AwaitingApproval {
			return cmp.Or(s.show(goal), statusOf(goal))
		}
		return s.show(goal)
	})
	own := []*cobra.Command{
		create, s.listGoalsCommand(), s.editCommand(), s.waiveCommand(), s.followUpCommand(),
		s.endingCommand("stop", "Stop a goal, and keep its work for a resume"),
		s.endingCommand("complete", "Accept a result that waits for your judgement"),
	}
	return group("goal", "File, inspect and control goals", slices.Concat(s.subjectCommands("goal"), own, s.orderCommands())...)
}

func (s *session) listGoalsCommand() *cobra.Command {
	var project string
	var query func() url.Values
	command := s.command("list", "List goals, newest first", func(ctx context.Context, c *connection, _ []string) error {
		values := query()
		values.Set("project", project)
		page, err := client.Get[store.Page[api.ListedGoal]](ctx, c.Client, "/goals?"+values.Encode())
		if err != nil {
			return err
		}
		heads := []string{"ID", "PROJECT", "STATUS", "SPENT", "CREATED", "TITLE"}
		return printPage(s, page, `No goals. Start one with: agentos run "GOAL" --check CMD`, heads, func(goal api.ListedGoal) []string {
			state := string(goal.Status)
			if goal.StopReason != "" {
				state += " (" + string(goal.StopReason) + ")"
			}
			if goal.Pull != nil {
				state += fmt.Sprintf(", #%d %s", goal.Pull.Number, pullInShort(goal.Pull))
			}
			return []string{goal.ID, goal.Project, state, goal.Spend.String(), when(goal.CreatedAt), goal.Title}
		})
	})
	query = listFlags(command.Flags())
	command.Flags().StringVar(&project, "project", "", "only goals of the project with this `SLUG` (default all)")
	return command
}
