package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

func (s *session) taskCommand() *cobra.Command {
	start := func(c *connection) any { return api.Brought{Local: c.local()} }
	return group("task", "Put cards on the board, and inspect and control them", append(s.subjectCommands("task"),
		s.createTaskCommand(), s.listTasksCommand(), s.editTaskCommand(),
		s.startingCommand("run", "Start a card now; a recurring one makes a card", start),
		s.cardCommand("done ID", "Mark a card done: pass its gate, or take its work as it stands", func(ctx context.Context, c *connection, args []string) (subject, error) {
			return c.tell(ctx, args[0], "done", start(c))
		}),
		s.cardCommand("send-back ID COMMENTS", "Have a card's agent go on, with your comments", func(ctx context.Context, c *connection, args []string) (subject, error) {
			return c.tell(ctx, args[0], "send-back", api.Comments{Words: api.Words{Text: args[1]}, Brought: api.Brought{Local: c.local()}})
		}),
		s.cardCommand("move ID COLUMN", "Move a card to todo, doing, review or done", func(ctx context.Context, c *connection, args []string) (subject, error) {
			if !slices.Contains([]string{"todo", "doing", "review", "done"}, args[1]) {
				return subject{}, domain.Problemf(domain.CodeInvalid, "there is no column %q", args[1]).Then("Give todo, doing, review or done.")
			}
			return c.change(ctx, args[0], api.CardChange{Status: domain.TaskStatus(args[1])})
		}),
		s.cardCommand("attach ID FILE", "Give a card a file, which its next attempt finds", func(ctx context.Context, c *connection, args []string) (subject, error) {
			attachments, err := c.upload(ctx, args[1:])
			if err != nil {
				return subject{}, err
			}
			return c.tell(ctx, args[0], "attachments", api.Attaching{Attachments: attachments})
		}),
		s.archiveCommand(), s.activityCommand(), s.routineCommand(domain.FromTask, "schedule", "Inspect, pause and resume the schedules of cards"),
	)...)
}

// cardCommand does something to a card, and shows it.
func (s *session) cardCommand(use, short string, do func(context.Context, *connection, []string) (subject, error)) *cobra.Command {
	return s.command(use, short, func(ctx context.Context, c *connection, args []string) error {
		if nounOf(args[0]) != "task" {
			return domain.Problemf(domain.CodeInvalid, "%q is not the id of a task", args[0]).Then("See them with: agentos task list")
		}
		card, err := do(ctx, c, args)
		if err != nil {
			return err
		}
		return s.show(card)
	})
}

func (c *connection) change(ctx context.Context, id string, change api.CardChange) (subject, error) {
	change.Local = c.local()
	return c.callSubject(ctx, http.MethodPatch, id, pathOf(id), change)
}

func (s *session) archiveCommand() *cobra.Command {
	var undo bool
	command := s.cardCommand("archive ID", "Take a card that is over off the board", func(ctx context.Context, c *connection, args []string) (subject, error) {
		return c.change(ctx, args[0], api.CardChange{Archived: new(!undo)})
	})
	command.Flags().BoolVar(&undo, "undo", false, "put it back")
	return command
}

func (s *session) editTaskCommand() *cobra.Command {
	var (
		edit     intake.TaskEdit
		readDone func() error
		readWhen func() (*domain.Schedule, error)
		none     bool
	)
	command := s.cardCommand("edit ID", "Change a card, or a task of a plan, that has not started", func(ctx context.Context, c *connection, args []string) (_ subject, err error) {
		if edit.Schedule, err = readWhen(); none {
			edit.Schedule = &domain.Schedule{}
		}
		if err = cmp.Or(err, readDone()); err != nil {
			return subject{}, err
		}
		return c.change(ctx, args[0], api.CardChange{TaskEdit: edit})
	})
	flags, text := command.Flags(), func(text string) (string, error) { return text, nil }
	flags.SortFlags = false
	flags.Var(optional[string]{&edit.Name, "TEXT", text}, "name", "its name")
	flags.Var(optional[string]{&edit.Description, "TEXT", text}, "description", "what is to be done")
	flags.Var(optional[string]{&edit.Agent, "NAME", text}, "agent", "its agent, or human for yourself")
	flags.VarPF(optional[bool]{&edit.Gate, "bool", strconv.ParseBool}, "gate", "", "only you can mark it done").NoOptDefVal = "true"
	readWhen = scheduleFlags(flags)
	flags.BoolVar(&none, "no-schedule", false, "take its schedule away")
	readDone = doneFlags(flags, &edit.Done, "these replace its criteria")
	limitFlags(flags, &edit.Limits, false)
	return command
}

func (s *session) listTasksCommand() *cobra.Command {
	var query func() url.Values
	var archived bool
	command := s.projectCommand("list", "List a project's cards, newest first", func(ctx context.Context, c *connection, slug string, _ []string) error {
		values := query()
		values.Set("archived", strconv.FormatBool(archived))
		page, err := client.Get[store.Page[domain.Task]](ctx, c.Client, client.Path("projects", slug, "tasks")+"?"+values.Encode())
		if err != nil {
			return err
		}
		heads := []string{"ID", "STATUS", "AGENT", "CREATED", "NAME"}
		return printPage(s, page, "No tasks. Start one with: agentos task create NAME --agent AGENT", heads, func(task domain.Task) []string {
			name := task.Name
			if task.ChainIndex > 0 {
				name = fmt.Sprintf("%d. %s", task.ChainIndex, name)
			}
			return []string{task.ID, standingOf(task), cmp.Or(task.Agent, "you"), when(task.CreatedAt), name}
		})
	})
	query = listFlags(command.Flags())
	command.Flags().BoolVar(&archived, "archived", false, "list the archive, and not the board; a search covers both")
	return command
}

// standingOf is a card's column, with what else sets it apart.
func standingOf(task domain.Task) string {
	var notes []string
	for note, holds := range map[string]bool{
		"unverified": task.Unverified, "archived": task.Archived, "gated": task.Gate && task.Agent != "" && task.Status != domain.TaskDone,
		"pull request " + pullInShort(task.Pull): task.Pull != nil,
		"scheduled":                              task.Schedule != nil && task.Status == domain.TaskTodo,
	} {
		if holds {
			notes = append(notes, note)
		}
	}
	if slices.Sort(notes); len(notes) == 0 {
		return string(task.Status)
	}
	return fmt.Sprintf("%s (%s)", task.Status, strings.Join(notes, ", "))
}

func (s *session) activityCommand() *cobra.Command {
	return s.command("activity ID", "Print what has happened on a card", func(ctx context.Context, c *connection, args []string) error {
		page, err := client.Get[store.Page[domain.Happening]](ctx, c.Client, client.Path("tasks", args[0], "activity"))
		if err != nil {
			return err
		}
		var entries []string
		for _, happening := range page.Items {
			entries = append(entries, strings.TrimSpace(when(happening.At)+"  "+happening.By)+"\n"+indent(happening.Text, "  "))
		}
		return s.print(page, strings.Join(entries, "\n"))
	})
}
