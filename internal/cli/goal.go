package cli

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (s *session) goalCommand() *cobra.Command {
	create := s.filingCommand("create", "File a goal, to be approved later", false, func(_ context.Context, goal api.GoalState) error { return s.show(goal) })
	var resume api.Resume
	resumeCommand := s.startingCommand("resume", "Continue a stopped or paused goal, with new limits if you give any", func(c *connection) any {
		resume.Local = c.local()
		return resume
	})
	limitFlags(resumeCommand.Flags(), &resume.Limits, false)
	return group("goal", "File, inspect and control goals",
		create, s.listGoalsCommand(), s.showGoalCommand(),
		s.startingCommand("approve", "Start a goal that awaits approval", func(*connection) any { return nil }),
		resumeCommand,
		s.endingCommand("pause", "End a goal's attempts, and keep their work for a resume"),
		s.endingCommand("cancel", "End a goal for good; its work stays on its branch"),
	)
}

// startingCommand sets a goal to work, and follows it as run does.
func (s *session) startingCommand(verb, short string, body func(*connection) any) *cobra.Command {
	var detach bool
	command := s.command(verb+" ID", short, func(ctx context.Context, c *connection, args []string) error {
		before, err := getGoal(ctx, c, args[0])
		if err != nil {
			return err
		}
		goal, err := client.Post[api.GoalState](ctx, c.Client, client.Path("goals", args[0], verb), body(c))
		if err != nil {
			return err
		}
		goal.LastEvent = before.LastEvent
		return s.carryOn(ctx, goal, detach)
	})
	command.Flags().BoolVar(&detach, "detach", false, "return as soon as it has started")
	return command
}

func (s *session) endingCommand(verb, short string) *cobra.Command {
	return s.command(verb+" ID", short, func(ctx context.Context, c *connection, args []string) error {
		goal, err := client.Post[api.GoalState](ctx, c.Client, client.Path("goals", args[0], verb), nil)
		if err != nil {
			return err
		}
		return s.show(goal)
	})
}

func (s *session) listGoalsCommand() *cobra.Command {
	var status, project, search, cursor string
	var limit int
	command := s.command("list", "List goals, newest first", func(ctx context.Context, c *connection, _ []string) error {
		query := url.Values{"status": {status}, "project": {project}, "q": {search}, "cursor": {cursor}, "limit": {strconv.Itoa(limit)}}
		page, err := client.Get[store.Page[api.ListedGoal]](ctx, c.Client, "/goals?"+query.Encode())
		if err != nil {
			return err
		}
		if len(page.Items) == 0 {
			return s.print(page, `No goals. Start one with: agentos run "GOAL" --check CMD`)
		}
		rows := [][]string{{"ID", "STATUS", "SPENT", "CREATED", "TITLE"}}
		for _, goal := range page.Items {
			state := string(goal.Status)
			if goal.StopReason != "" {
				state += " (" + string(goal.StopReason) + ")"
			}
			rows = append(rows, []string{goal.ID, state, goal.Spend.String(), when(goal.CreatedAt), goal.Title})
		}
		text := table(rows...)
		if page.Next != "" {
			text += "\n\nThere are more. Add: --cursor " + page.Next
		}
		return s.print(page, text)
	})
	flags := command.Flags()
	flags.StringVar(&status, "status", "", "only goals with this `STATUS`")
	flags.StringVar(&project, "project", "", "only goals of the project with this `SLUG`")
	flags.StringVarP(&search, "search", "q", "", "only goals whose text holds this `TEXT`")
	flags.StringVar(&cursor, "cursor", "", "go on from the page that printed this `CURSOR`")
	flags.IntVar(&limit, "limit", 50, "list at most `N`")
	return command
}

func (s *session) showGoalCommand() *cobra.Command {
	return s.command("show ID", "Show a goal with its bounds, evidence and cost", func(ctx context.Context, c *connection, args []string) error {
		goal, err := getGoal(ctx, c, args[0])
		if err != nil {
			return err
		}
		if !s.json {
			run, err := client.Get[api.RunDetail](ctx, c.Client, client.Path("runs", goal.RunID))
			if err != nil {
				return err
			}
			paint := painterFor(s.stdout)
			fmt.Fprint(s.stdout, header(paint, goal.Goal), evidenceList(paint, run.Evidence))
		}
		return s.show(goal)
	})
}

func evidenceList(paint painter, all []domain.Evidence) string {
	text := ""
	for _, evidence := range all {
		if evidence.Validity != domain.Valid {
			continue
		}
		text += "  " + plain(domain.Headline(evidence.Claim, 200))
		for _, id := range evidence.ArtifactIDs {
			text += "  " + paint.in(faint, id)
		}
		text += "\n"
	}
	if text == "" {
		return ""
	}
	return "\n" + paint.in(bold, "Evidence") + "  " + paint.in(faint, "see a log with: agentos artifact ID") + "\n" + text
}
