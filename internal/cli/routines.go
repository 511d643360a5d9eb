package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/trigger"
)

func (s *session) routineCommands() []*cobra.Command {
	triggers := s.routineCommand(domain.FromTrigger, "trigger", "Inspect and control the webhooks that start work")
	triggers.AddCommand(s.rotateCommand(),
		s.command("replay FIRE", "Put a delivery through its trigger again", func(ctx context.Context, c *connection, args []string) error {
			return s.printFire(client.Post[domain.Fire](ctx, c.Client, client.Path("fires", args[0], "replay"), nil))
		}),
		s.command("payload FIRE", "Print what was delivered", func(ctx context.Context, c *connection, args []string) error {
			fire, err := client.Get[api.FireDetail](ctx, c.Client, client.Path("fires", args[0]))
			if err != nil {
				return err
			}
			return s.print(fire, cmp.Or(string(fire.Payload), "No payload was kept."))
		}))
	automations := s.routineCommand(domain.FromAutomation, "automation", "Inspect and control the work that starts by the clock")
	automations.AddCommand(s.previewCommand(), s.projectCommand("run NAME", "Fire an automation now", func(ctx context.Context, c *connection, slug string, args []string) error {
		return s.printFire(client.Post[domain.Fire](ctx, c.Client, sourcePath(slug, domain.FromAutomation, args[0], "run"), nil))
	}))
	return []*cobra.Command{s.templateCommand(), triggers, automations}
}

func sourcePath(slug string, kind domain.SourceKind, more ...string) string {
	return client.Path(append([]string{"projects", slug, api.Collections[kind]}, more...)...)
}

// routineCommand holds what triggers, automations and scheduled cards have in common.
func (s *session) routineCommand(kind domain.SourceKind, name, short string) *cobra.Command {
	list := s.projectCommand("list", "List the project's "+name+"s", func(ctx context.Context, c *connection, slug string, _ []string) error {
		page, err := client.Get[store.Page[trigger.Routine]](ctx, c.Client, sourcePath(slug, kind))
		if err != nil {
			return err
		}
		return printPage(s, page, "There are none. docs/routines.md shows how to add one.", []string{"NAME", "STARTS", "STATE", "WHEN"}, func(r trigger.Routine) []string {
			return []string{r.Name, startsOf(r), stateOf(r), whenOf(r)}
		})
	})
	shown := func(use, short string, call func(context.Context, client.Client, string) (trigger.Routine, error)) *cobra.Command {
		return s.projectCommand(use+" NAME", short, func(ctx context.Context, c *connection, slug string, args []string) error {
			routine, err := call(ctx, c.Client, sourcePath(slug, kind, args[0]))
			if err != nil {
				return err
			}
			return s.print(routine, describeRoutine(routine))
		})
	}
	told := func(verb, short string) *cobra.Command {
		return shown(verb, short, func(ctx context.Context, c client.Client, path string) (trigger.Routine, error) {
			return client.Post[trigger.Routine](ctx, c, path+"/"+verb, nil)
		})
	}
	var query func() url.Values
	fires := s.projectCommand("fires NAME", "List its recent fires, with what came of each", func(ctx context.Context, c *connection, slug string, args []string) error {
		page, err := client.Get[store.Page[domain.Fire]](ctx, c.Client, sourcePath(slug, kind, args[0], "fires")+"?"+query().Encode())
		if err != nil {
			return err
		}
		return printPage(s, page, "It has not fired.", []string{"ID", "AT", "STATUS", "WORK", "REASON"}, func(fire domain.Fire) []string {
			return []string{fire.ID, when(fire.CreatedAt), string(fire.Status), fire.SubjectID, domain.Headline(fire.Reason, 300)}
		})
	})
	query = pageFlags(fires.Flags())
	return group(name, short, list, shown("show", "Show where it stands", client.Get[trigger.Routine]), fires,
		told("pause", "Start no more of its work until it is resumed"), told("resume", "Let it go on from now"))
}

func startsOf(r trigger.Routine) string {
	switch {
	case r.Template != "":
		return "template " + r.Template
	case r.Goal != "":
		return "goal " + r.Goal
	}
	return "agent " + cmp.Or(r.Agent, domain.Human)
}

func stateOf(r trigger.Routine) string {
	switch {
	case r.Paused != "":
		return "paused"
	case r.Hook != nil && r.Hook.Secret != "" && !r.Hook.SecretSet:
		return "no secret"
	case r.Active+r.Queued > 0:
		return fmt.Sprintf("%d at work, %d queued", r.Active, r.Queued)
	}
	return "ready"
}

const slotLayout = "Mon 2006-01-02 15:04 -07:00"

func whenOf(r trigger.Routine) string {
	switch {
	case r.Hook != nil && r.Hook.Issues != "":
		return r.Hook.Issues
	case r.Hook != nil:
		return "POST " + r.Hook.URL
	case len(r.Upcoming) > 0:
		return r.Upcoming[0].Format(slotLayout)
	}
	return ""
}

func describeRoutine(r trigger.Routine) string {
	f := &fields{}
	fmt.Fprintln(f, r.Name)
	f.add("starts", fmt.Sprintf("%s, with up to %s", startsOf(r), r.Budget))
	f.add("state", strings.TrimSuffix(stateOf(r)+": "+cmp.Or(r.Paused, r.Held), ": "))
	if when := r.Schedule; when != nil && when.Cron != "" {
		f.add("cron", when.Cron+" in "+cmp.Or(when.Timezone, "UTC"))
	}
	f.add("next", slotLines(r.Upcoming))
	if hook := r.Hook; hook != nil {
		secret := hook.Secret
		if !hook.SecretSet {
			secret += ", which is not set. Make it with: " + r.Command("rotate")
		} else if !hook.PreviousUntil.IsZero() {
			secret += "; the one before holds until " + when(hook.PreviousUntil)
		}
		if f.add("fired by", hook.Issues); hook.Secret != "" {
			f.add("address", "POST "+hook.URL)
			f.add("signed", hook.Scheme)
			f.add("secret", secret)
		}
		f.add("limits", fmt.Sprintf("%d at a time, %d a minute, and %d or %s a day", hook.Concurrency, hook.Rate, hook.Daily, hook.DailyBudget))
	}
	if r.Last != nil {
		f.add("last", when(r.Last.CreatedAt)+": "+fireLine(*r.Last))
	}
	return strings.TrimRight(f.String(), "\n")
}

func slotLines(slots []time.Time) string {
	var lines []string
	for _, slot := range slots {
		lines = append(lines, slot.Format(slotLayout))
	}
	return strings.Join(lines, "\n")
}

func fireLine(fire domain.Fire) string {
	return strings.Join(strings.Fields(fmt.Sprint(fire.ID, " ", fire.Status, " ", fire.SubjectID, " ", fire.Reason)), " ")
}

func (s *session) printFire(fire domain.Fire, err error) error {
	if err != nil {
		return err
	}
	if err = s.print(fire, fireLine(fire)); fire.Status == domain.FireFailed {
		return exit(exitError)
	}
	return err
}

func (s *session) rotateCommand() *cobra.Command {
	var rotation api.Rotation
	var given bool
	command := s.projectCommand("rotate NAME", "Give a trigger a new secret, or its first, and print it", func(ctx context.Context, c *connection, slug string, args []string) error {
		if given {
			value, err := io.ReadAll(io.LimitReader(os.Stdin, 64<<10))
			if rotation.Value = strings.TrimSpace(string(value)); err != nil || rotation.Value == "" {
				return domain.Problemf(domain.CodeInvalid, "standard input has no secret").Then("Pipe it in, or leave --stdin out to have one made.")
			}
		}
		rotated, err := client.Post[api.Rotated](ctx, c.Client, sourcePath(slug, domain.FromTrigger, args[0], "rotate"), rotation)
		if err != nil {
			return err
		}
		s.notice("%s\n", describeRoutine(rotated.Routine))
		return s.print(rotated, rotated.Value)
	})
	command.Flags().BoolVar(&rotation.Now, "now", false, "end the old secret at once, as when it has leaked")
	command.Flags().BoolVar(&given, "stdin", false, "read a secret that the sender has made from standard input")
	return command
}

func (s *session) previewCommand() *cobra.Command {
	var timezone string
	var limit int
	command := s.command("preview LINE", "Print the next slots of a cron line", func(ctx context.Context, c *connection, args []string) error {
		query := url.Values{"cron": {args[0]}, "timezone": {timezone}, "limit": {strconv.Itoa(limit)}}
		page, err := client.Get[store.Page[time.Time]](ctx, c.Client, "/schedules/preview?"+query.Encode())
		if err != nil {
			return err
		}
		return s.print(page, slotLines(page.Items))
	})
	command.Flags().StringVar(&timezone, "timezone", "", "its `ZONE` (default UTC)")
	command.Flags().IntVar(&limit, "limit", 5, "print `N`")
	return command
}

func (s *session) templateCommand() *cobra.Command {
	list := s.projectCommand("list", "List the project's templates", func(ctx context.Context, c *connection, slug string, _ []string) error {
		page, err := client.Get[store.Page[api.Template]](ctx, c.Client, client.Path("projects", slug, "templates"))
		if err != nil {
			return err
		}
		return printPage(s, page, "There are none.", []string{"NAME", "STEPS", "CAP", "VARIABLES"}, func(t api.Template) []string {
			return []string{t.ID, strconv.Itoa(len(t.Steps)), t.Budget.String(), strings.Join(t.Variables, ", ")}
		})
	})
	show := s.projectCommand("show NAME", "Show a template's steps", func(ctx context.Context, c *connection, slug string, args []string) error {
		t, err := client.Get[api.Template](ctx, c.Client, client.Path("projects", slug, "templates", args[0]))
		if err != nil {
			return err
		}
		rows, start := [][]string{}, "agentos task create --template "+t.ID
		for i, step := range t.Steps {
			var notes []string
			if step.Parallel {
				notes = append(notes, "beside the step before")
			}
			if len(step.Specialists) > 0 {
				notes = append(notes, "after "+strings.Join(step.Specialists, ", "))
			}
			if step.Gate {
				notes = append(notes, "waits for you")
			}
			rows = append(rows, []string{fmt.Sprintf("  %d. %s", i+1, step.Name), step.Agent, strings.Join(notes, "; ")})
		}
		for _, variable := range t.Variables {
			start += " --var " + variable + "=..."
		}
		return s.print(t, fmt.Sprintf("%s\n\n%s\n\nStart it: %s", strings.TrimSpace(t.ID+"\n"+t.Description), table(rows...), start))
	})
	return group("template", "Inspect the templates that make chains of cards", list, show)
}
