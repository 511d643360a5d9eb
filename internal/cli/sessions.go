package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (s *session) sessionCommand() *cobra.Command {
	var project, agent string
	var query func() url.Values
	list := s.command("list", "List the attempts of agents, newest first", func(ctx context.Context, c *connection, _ []string) error {
		values := query()
		values.Set("project", project)
		values.Set("agent", agent)
		page, err := client.Get[store.Page[domain.AgentSession]](ctx, c.Client, "/sessions?"+values.Encode())
		if err != nil {
			return err
		}
		return printPage(s, page, "No sessions.", []string{"ID", "AGENT", "PHASE", "COST", "CREATED", "WORK"}, func(it domain.AgentSession) []string {
			return []string{it.ID, it.Agent, it.Phase, costOf(it), when(it.CreatedAt), cmp.Or(it.Task, it.Title)}
		})
	})
	query = pageFlags(list.Flags())
	list.Flags().Lookup("status").Usage = "only those with this `STATUS`: queued, running or ended"
	list.Flags().StringVar(&agent, "agent", "", "only those of the agent with this `NAME`")
	list.Flags().StringVar(&project, "project", "", "only those of the project with this `SLUG` (default all)")

	show := s.command("show ID", "Show an agent's attempt, with its tool calls", func(ctx context.Context, c *connection, args []string) error {
		it, err := client.Get[api.SessionDetail](ctx, c.Client, client.Path("sessions", args[0]))
		if err != nil {
			return err
		}
		return s.print(it, describeSession(it))
	})
	return group("session", "Inspect the attempts of agents, across all goals and tasks", list, show)
}

// costOf is known only once a session has ended.
func costOf(it domain.AgentSession) string {
	if it.Live() {
		return "-"
	}
	return it.Cost.String()
}

func describeSession(it api.SessionDetail) string {
	subject := cmp.Or(it.GoalID, it.TaskID)
	rows := [][]string{
		{"work", fmt.Sprintf("%s (%s), attempt %d", cmp.Or(it.Task, it.Title), subject, it.Number)},
		{"agent", it.Agent},
		{"route", domain.Candidate{Backend: it.Route.Backend, Model: it.Route.Model, Target: it.Route.Target}.Name()},
		{"phase", it.Phase},
		{"cost", costOf(it.AgentSession)},
	}
	if it.End != nil {
		rows = append(rows, []string{"ended", domain.Headline(cmp.Or(it.End.Cause, string(it.End.Reason)), 200)})
	}
	lines := []string{table(rows...), ""}
	for _, call := range it.ToolCalls {
		if call.Type != domain.EventToolResult {
			lines = append(lines, when(call.At)+"  "+domain.Headline(call.Text, 120))
		}
	}
	return strings.Join(append(lines, "The whole log: agentos logs "+subject), "\n")
}
