package cli

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
)

// orderCommands let the operator choose a goal's next action.
func (s *session) orderCommands() []*cobra.Command {
	var order api.NextAction
	var detach bool
	command := func(use, short string, action domain.Action, argument *string) *cobra.Command {
		command := s.command(use, short, func(ctx context.Context, c *connection, args []string) error {
			it, err := c.subject(ctx, args[0])
			if err != nil {
				return err
			}
			if order.Local = c.local(); argument != nil {
				*argument = args[1]
			}
			if _, err := client.Post[api.RunDetail](ctx, c.Client, client.Path("runs", it.RunID, string(action)), order); err != nil {
				return err
			}
			started, err := c.subject(ctx, args[0])
			if err != nil {
				return err
			}
			return s.carryOn(ctx, started, it.LastEvent, detach)
		})
		detachFlag(command.Flags(), &detach)
		return command
	}
	retry := command("retry ID TEXT", "Have the work tried again, with your instructions", domain.Retry, &order.Text)
	fork := command("fork ID", "Have rivals go on from the work so far, and keep the best result", domain.Fork, nil)
	handoff := command("handoff ID AGENT", "Offer the work to another agent, which must accept it", domain.Handoff, &order.Agent)
	fork.Flags().IntVar(&order.Rivals, "rivals", 2, "how many compete: 2 or 3")
	for _, each := range []*cobra.Command{retry, fork, handoff} {
		if each.Flags().StringVar(&order.Task, "task", "", "the `ID` of one of the plan's tasks (default the whole goal)"); each != retry {
			each.Flags().StringVar(&order.Text, "note", "", "`TEXT` for the agents that go on")
		}
	}
	return []*cobra.Command{
		retry, fork, handoff,
		command("replan ID TEXT", "Have what is left planned again, with your instructions", domain.RevisePlan, &order.Text),
		command("escalate ID TEXT", "Hold the work until a question in the inbox is answered", domain.Escalate, &order.Text),
	}
}

func (s *session) editCommand() *cobra.Command {
	var edit intake.Edit
	var hosts []string
	var readDone func() error
	command := s.command("edit ID", "Change a goal before you approve it", func(ctx context.Context, c *connection, args []string) error {
		if err := readDone(); err != nil {
			return err
		}
		if hosts != nil {
			edit.AllowHosts = new(slices.DeleteFunc(hosts, func(host string) bool { return host == "" }))
		}
		goal, err := c.callSubject(ctx, http.MethodPatch, args[0], pathOf(args[0]), edit)
		if err != nil {
			return err
		}
		s.notice("%s", strings.TrimSpace(header(painterFor(s.stderr), goal)))
		return s.show(goal)
	})
	text := func(text string) (string, error) { return text, nil }
	command.Flags().Var(optional[string]{&edit.Objective, "TEXT", text}, "objective", "the outcome, in prose")
	command.Flags().Var(optional[string]{&edit.Title, "TEXT", text}, "title", "its title")
	readDone = doneFlags(command.Flags(), &edit.Done, "they replace its criteria")
	limitFlags(command.Flags(), &edit.Limits, false)
	command.Flags().StringVar((*string)(&edit.Risk), "risk", "", "its `CLASS`: low, moderate, high or critical")
	command.Flags().StringArrayVar(&hosts, "allow-host", nil, "replace its hosts with each `HOST[:PORT]`; \"\" for none")
	return command
}

func (s *session) followUpCommand() *cobra.Command {
	var request intake.FollowUp
	var detach bool
	var readDone func() error
	command := s.command("follow-up ID GOAL", "Start a new goal on a completed one's work, within the same bounds", func(ctx context.Context, c *connection, args []string) error {
		if err := readDone(); err != nil {
			return err
		}
		request.Objective, request.Local = args[1], c.local()
		goal, err := c.tell(ctx, args[0], "follow-up", request)
		if err != nil {
			return err
		}
		s.notice("%s", header(painterFor(s.stderr), goal))
		return s.carryOn(ctx, goal, 0, detach)
	})
	readDone = doneFlags(command.Flags(), &request.Done, "with none, it has the same criteria")
	limitFlags(command.Flags(), &request.Limits, false)
	detachFlag(command.Flags(), &detach)
	return command
}
