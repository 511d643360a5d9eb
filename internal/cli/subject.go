package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// subject is a goal or a task. Most commands treat them alike, as both are runs.
type subject struct {
	id      string
	project string
	api.RunStanding
	task  *api.TaskState // nil for a goal
	whole any            // what --json prints
}

func nounOf(id string) string {
	if strings.HasPrefix(id, "t-") {
		return "task"
	}
	return "goal"
}

// command is the one that does verb to the subject.
func (s subject) command(verb string) string {
	return "agentos " + nounOf(s.id) + " " + verb + " " + s.id
}

func ofGoal(goal api.GoalState, err error) (subject, error) {
	return subject{id: goal.ID, project: goal.Project, RunStanding: goal.RunStanding, whole: goal}, err
}

func ofTask(task api.TaskState, err error) (subject, error) {
	return subject{id: task.ID, project: task.Project, RunStanding: task.Run, task: &task, whole: task}, err
}

func pathOf(id string, more ...string) string {
	return client.Path(append([]string{nounOf(id) + "s", id}, more...)...)
}

func (c *connection) subject(ctx context.Context, id string) (subject, error) {
	return c.callSubject(ctx, http.MethodGet, id, pathOf(id), nil)
}

func (c *connection) tell(ctx context.Context, id, verb string, body any) (subject, error) {
	return c.callSubject(ctx, http.MethodPost, id, pathOf(id, verb), body)
}

func (c *connection) callSubject(ctx context.Context, method, id, path string, body any) (subject, error) {
	if nounOf(id) == "task" {
		return ofTask(client.Call[api.TaskState](ctx, c.Client, method, path, body))
	}
	return ofGoal(client.Call[api.GoalState](ctx, c.Client, method, path, body))
}

// subjectCommands are those that goals and tasks have in common.
func (s *session) subjectCommands(noun string) []*cobra.Command {
	var resume api.Resume
	resumeCommand := s.startingCommand("resume", "Continue a stopped or paused "+noun+", with new limits if you give any", func(c *connection) any {
		resume.Local = c.local()
		return resume
	})
	limitFlags(resumeCommand.Flags(), &resume.Limits, false)
	return []*cobra.Command{
		s.command("show ID", "Show a "+noun+" with its bounds, thread, evidence and cost", s.showInFull),
		s.startingCommand("approve", "Start a "+noun+" that awaits approval", func(*connection) any { return nil }),
		resumeCommand,
		s.endingCommand("pause", "End a "+noun+"'s attempts, and keep their work for a resume"),
		s.endingCommand("cancel", "End a "+noun+" for good; its work stays on its branch"),
		s.command("message ID TEXT", "Write on a "+noun+"'s thread, which its agent can read and every later attempt is given", func(ctx context.Context, c *connection, args []string) error {
			done, err := client.Post[api.Done](ctx, c.Client, pathOf(args[0], "messages"), api.Words{Text: args[1]})
			if err != nil {
				return err
			}
			return s.print(done, "It is on the thread.")
		}),
	}
}

// startingCommand sets a subject to work, and follows it as run does.
func (s *session) startingCommand(verb, short string, body func(*connection) any) *cobra.Command {
	var detach bool
	command := s.command(verb+" ID", short, func(ctx context.Context, c *connection, args []string) error {
		before, err := c.subject(ctx, args[0])
		if err != nil {
			return err
		}
		started, err := c.tell(ctx, args[0], verb, body(c))
		if err != nil {
			return err
		}
		return s.carryOn(ctx, started, before.LastEvent, detach)
	})
	detachFlag(command.Flags(), &detach)
	return command
}

func (s *session) endingCommand(verb, short string) *cobra.Command {
	return s.command(verb+" ID", short, func(ctx context.Context, c *connection, args []string) error {
		ended, err := c.tell(ctx, args[0], verb, nil)
		if err != nil {
			return err
		}
		return s.show(ended)
	})
}

func (s *session) showInFull(ctx context.Context, c *connection, args []string) error {
	it, err := c.subject(ctx, args[0])
	if err != nil {
		return err
	}
	if s.json {
		return s.show(it)
	}
	run, err := client.Get[api.RunDetail](ctx, c.Client, client.Path("runs", it.RunID))
	if err != nil {
		return err
	}
	thread, err := client.Get[store.Page[domain.Message]](ctx, c.Client, pathOf(it.id, "messages"))
	if err != nil {
		return err
	}
	paint := painterFor(s.stdout)
	var messages, attachments, evidence []string
	for _, m := range thread.Items {
		messages = append(messages, paint.in(faint, when(m.At)+"  "+plain(m.From))+"\n"+indent(plain(m.Text), "  "))
	}
	if it.task != nil {
		run.Artifacts = it.task.Attachments
	}
	for _, a := range run.Artifacts {
		if a.Kind == domain.ArtifactFile {
			attachments = append(attachments, plain(a.Name)+"  "+paint.in(faint, a.ID))
		}
	}
	// A check is repeated to find a flaky one, and its runs share a line.
	var claims []string
	outputs := map[string][]string{}
	for _, e := range run.Evidence {
		if e.Validity != domain.Valid {
			continue
		}
		if !slices.Contains(claims, e.Claim) {
			claims = append(claims, e.Claim)
		}
		outputs[e.Claim] = append(outputs[e.Claim], e.ArtifactIDs...)
	}
	for _, claim := range claims {
		evidence = append(evidence, plain(domain.Headline(claim, 200))+"  "+paint.in(faint, strings.Join(outputs[claim], " ")))
	}
	const hint = "  get one with: agentos artifact ID"
	fmt.Fprint(s.stdout, header(paint, it), section(paint, "Thread", "", messages), section(paint, "Attachments", hint, attachments), section(paint, "Evidence", hint, evidence))
	return s.show(it)
}

func section(paint painter, title, hint string, entries []string) string {
	if len(entries) == 0 {
		return ""
	}
	return "\n" + paint.in(bold, title) + paint.in(faint, hint) + "\n" + indent(strings.Join(entries, "\n"), "  ") + "\n"
}
