package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/memory"
	"agentos/internal/store"
)

func (s *session) memoryCommands() []*cobra.Command {
	entries := group("memory", "Keep what later agents should know",
		s.memoryAddCommand(), s.memoryListCommand("list", "List the entries of the project, the user and the organization"),
		s.memoryListCommand("search WORDS", "List the entries that match best"), s.memoryRenewCommand(),
		s.command("show ID", "Show an entry, with its evidence", func(ctx context.Context, c *connection, args []string) error {
			return s.printEntry(client.Get[api.MemoryDetail](ctx, c.Client, client.Path("memory", args[0])))
		}),
		s.command("retire ID", "Stop telling agents an entry", func(ctx context.Context, c *connection, args []string) error {
			return s.printEntry(client.Post[api.MemoryDetail](ctx, c.Client, client.Path("memory", args[0], "retire"), nil))
		}),
		s.command("told ID", "Show what each attempt of a goal or a task was told", s.showTold))
	return []*cobra.Command{entries, s.proposalCommand(), s.postmortemCommand()}
}

// date is a flag's value: a day, or a time from now.
type date struct{ to *time.Time }

func (d date) String() string { return "" }
func (d date) Type() string   { return "date" }

func (d date) Set(text string) (err error) {
	if days, bad := strconv.Atoi(strings.TrimSuffix(text, "d")); bad == nil && strings.HasSuffix(text, "d") && days < 36_500 {
		*d.to = time.Now().AddDate(0, 0, days)
	} else if span, bad := time.ParseDuration(text); bad == nil {
		*d.to = time.Now().Add(span)
	} else if *d.to, err = time.ParseInLocation(time.DateOnly, text, time.Local); err != nil {
		return errors.New("give a date such as 2030-06-30, or a time from now such as 90d")
	}
	return nil
}

func renewalFlags(flags *pflag.FlagSet, sensitivity *domain.Sensitivity, confidence *domain.Level, review, expiry *time.Time) {
	flags.StringVar((*string)(sensitivity), "sensitivity", "", "`LEVEL`: public, internal or confidential")
	flags.StringVar((*string)(confidence), "confidence", "", "`LEVEL`: low, moderate or high")
	flags.Var(date{review}, "review", "list it as due from this `DATE`, such as 2030-06-30 or 90d (default 180d)")
	flags.Var(date{expiry}, "expires", "stop serving it at this `DATE`")
}

func (s *session) memoryAddCommand() *cobra.Command {
	var body api.NewMemory
	var decision bool
	var evidence []string
	command := s.projectCommand("add TEXT", "Add an entry, which agents are told from now on", func(ctx context.Context, c *connection, slug string, args []string) (err error) {
		if body.Text = args[0]; decision {
			body.Kind = domain.MemoryDecision
		}
		if strings.HasPrefix(body.Repo, ".") {
			if body.Repo, err = filepath.Abs(body.Repo); err != nil {
				return err
			}
		}
		for _, id := range evidence {
			runID, err := c.runOf(ctx, id)
			if err != nil {
				return err
			}
			body.Evidence = append(body.Evidence, domain.EvidenceLink{RunID: runID})
		}
		return s.printEntry(client.Post[api.MemoryDetail](ctx, c.Client, client.Path("projects", slug, "memory"), body))
	})
	flags := command.Flags()
	flags.StringVar((*string)(&body.Scope), "scope", "", "`SCOPE`: user, project or organization (default project)")
	flags.StringVar(&body.Subject, "subject", "", "what it is about, in a few `WORDS`; entries on one subject contradict each other")
	flags.StringVar(&body.Repo, "repo", "", "tell only agents that have this repository: a `NAME`, path or URL")
	flags.BoolVar(&decision, "decision", false, "it is settled: tell it whatever the task is about")
	flags.StringArrayVar(&body.Replace, "replace", nil, "retire this `ENTRY` in its favour")
	flags.StringArrayVar(&evidence, "evidence", nil, "link the goal or task with this `ID`")
	renewalFlags(flags, &body.Sensitivity, &body.Confidence, &body.ReviewAt, &body.ExpiresAt)
	return command
}

func (s *session) memoryRenewCommand() *cobra.Command {
	var body memory.Renewal
	command := s.command("renew ID", "Confirm that an entry still holds", func(ctx context.Context, c *connection, args []string) error {
		return s.printEntry(client.Post[api.MemoryDetail](ctx, c.Client, client.Path("memory", args[0], "renew"), body))
	})
	renewalFlags(command.Flags(), &body.Sensitivity, &body.Confidence, &body.ReviewAt, &body.ExpiresAt)
	return command
}

func (s *session) memoryListCommand(use, short string) *cobra.Command {
	var scope string
	var query func() url.Values
	command := s.projectCommand(use, short, func(ctx context.Context, c *connection, slug string, args []string) error {
		values := query()
		values.Set("scope", scope)
		values.Set("q", strings.Join(args, ""))
		page, err := client.Get[store.Page[domain.Memory]](ctx, c.Client, client.Path("projects", slug, "memory")+"?"+values.Encode())
		if err != nil {
			return err
		}
		return printPage(s, page, "There are none. Add one with: agentos memory add TEXT", []string{"ID", "SCOPE", "FROM", "STATE", "TEXT"}, func(m domain.Memory) []string {
			return []string{m.ID, string(m.Scope), string(m.Source.Kind), freshness(m), domain.Headline(m.Text, 100)}
		})
	})
	query = pageFlags(command.Flags())
	command.Flags().StringVar(&scope, "scope", "", "only those of this `SCOPE`")
	return command
}

func freshness(m domain.Memory) string {
	switch now := time.Now(); {
	case m.Status != domain.MemoryActive:
		return string(m.Status)
	case !m.Served(now):
		return "expired"
	case !m.ReviewAt.IsZero() && m.ReviewAt.Before(now):
		return "due"
	}
	return "active"
}

func (s *session) printEntry(m api.MemoryDetail, err error) error {
	if err != nil {
		return err
	}
	rows := append([][]string{{"State", strings.TrimSuffix(freshness(m.Memory)+", replaced by "+m.ReplacedBy, ", replaced by ")}}, knowledgeRows(m.Knowledge)...)
	rows = append(rows, []string{"From", describeAuthor(m.Source)}, []string{"Owner", m.Owner}, []string{"Confirmed", when(m.ConfirmedAt)})
	text := fmt.Sprintf("%s\n\n%s\n\n%s", m.ID, indent(m.Text, "  "), table(rows...))
	return s.print(m, text+conflicting(m.Conflicts, "Both are served. Retire one with: agentos memory retire ID"))
}

func knowledgeRows(k domain.Knowledge) [][]string {
	rows := [][]string{{"Kind", fmt.Sprintf("%s, of %s confidence", k.Kind, k.Confidence)}, {"For", strings.TrimSuffix(fmt.Sprintf("the %s, %s, in %s", k.Scope, k.Sensitivity, k.Repo), ", in ")}}
	if k.Subject != "" {
		rows = append(rows, []string{"Subject", k.Subject})
	}
	if !k.ReviewAt.IsZero() {
		rows = append(rows, []string{"Review", when(k.ReviewAt)})
	}
	if !k.ExpiresAt.IsZero() {
		rows = append(rows, []string{"Expires", when(k.ExpiresAt)})
	}
	for _, link := range k.Evidence {
		rows = append(rows, []string{"Evidence", strings.Join(strings.Fields(link.RunID+" "+cmp.Or(link.EvidenceID, link.AttemptID)+" "+link.Claim), " ")})
	}
	return rows
}

func describeAuthor(a domain.Author) string {
	who := a.Name
	if !strings.HasSuffix(who, string(a.Kind)) { // as in "the operator"
		who += fmt.Sprintf(" (%s)", a.Kind)
	}
	text := strings.TrimSpace(who + " " + cmp.Or(a.PostmortemID, a.RunID))
	if a.Outside {
		text += ". Outside text started that run, and may have steered this"
	}
	return text
}

func conflicting(entries []domain.Memory, advice string) (text string) {
	for _, m := range entries {
		text += fmt.Sprintf("\n\nIt may contradict the %s %s:\n%s", m.Kind, m.ID, indent(m.Text, "  "))
	}
	if text != "" {
		text += "\n\n" + advice
	}
	return text
}

// runOf takes the id of a goal, a task or a run.
func (c *connection) runOf(ctx context.Context, id string) (string, error) {
	if strings.HasPrefix(id, "r-") {
		return id, nil
	}
	found, err := c.subject(ctx, id)
	return found.RunID, err
}

func (s *session) showTold(ctx context.Context, c *connection, args []string) error {
	runID, err := c.runOf(ctx, args[0])
	if err != nil {
		return err
	}
	run, err := client.Get[api.RunMemory](ctx, c.Client, client.Path("runs", runID, "memory"))
	if err != nil {
		return err
	}
	var lines []string
	for _, told := range run.Told {
		lines = append(lines, told.AttemptID+": "+told.Text)
		for _, m := range told.Entries {
			lines = append(lines, indent(m.ID+"  "+m.Text, "  "))
		}
	}
	return s.print(store.Page[memory.Retrieval]{Items: run.Told}, cmp.Or(strings.Join(lines, "\n"), "Its attempts were told nothing from memory."))
}
