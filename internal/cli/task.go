package cli

import (
	"context"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

func (s *session) taskCommand() *cobra.Command {
	return group("task", "Give agents lone tasks, and inspect and control them", append(s.subjectCommands("task"), s.createTaskCommand(), s.listTasksCommand())...)
}

func (s *session) createTaskCommand() *cobra.Command {
	var (
		request intake.TaskRequest
		spec    string
		follow  bool
	)
	command := s.projectCommand("create NAME", "Give an agent a task, which runs now", func(ctx context.Context, c *connection, slug string, args []string) (err error) {
		if request.Agent == "" {
			return domain.Problemf(domain.CodeInvalid, "the task has no agent").Then("Name one with --agent. See them with: agentos agent list")
		}
		if request.Description, err = withSpec(request.Description, spec); err != nil {
			return err
		}
		request.Name, request.Local = args[0], c.local()
		task, err := ofTask(client.Post[api.TaskState](ctx, c.Client, client.Path("projects", slug, "tasks"), request))
		if err != nil {
			return err
		}
		fmt.Fprintln(s.stderr, header(painterFor(s.stderr), task))
		return s.carryOn(ctx, task, 0, !follow)
	})
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&request.Agent, "agent", "", "the agent's `NAME`")
	flags.StringVar(&request.Description, "description", "", "what is to be done, as `TEXT`")
	flags.StringVar(&spec, "spec", "", "read that from a `FILE`, or - for standard input")
	flags.BoolVarP(&follow, "follow", "f", false, "follow it, and exit as run does")
	flags.BoolVar(&request.Draft, "draft", false, "only file it, to be approved later")
	limitFlags(flags, &request.Limits, false)
	flags.IntVar(&request.Priority, "priority", 0, "a task with a higher `N` leaves the queue first")
	return command
}

func (s *session) listTasksCommand() *cobra.Command {
	var query func() url.Values
	command := s.projectCommand("list", "List a project's tasks, newest first", func(ctx context.Context, c *connection, slug string, _ []string) error {
		page, err := client.Get[store.Page[domain.Task]](ctx, c.Client, client.Path("projects", slug, "tasks")+"?"+query().Encode())
		if err != nil {
			return err
		}
		heads := []string{"ID", "STATUS", "AGENT", "CREATED", "NAME"}
		return printPage(s, page, "No tasks. Start one with: agentos task create NAME --agent AGENT", heads, func(task domain.Task) []string {
			state := string(task.Status)
			if task.Unverified {
				state += " (unverified)"
			}
			return []string{task.ID, state, task.Agent, when(task.CreatedAt), task.Name}
		})
	})
	query = listFlags(command.Flags())
	return command
}
