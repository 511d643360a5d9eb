package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/learn"
	"agentos/internal/postmortem"
	"agentos/internal/store"
)

func (s *session) proposalCommand() *cobra.Command {
	var query func() url.Values
	list := s.projectCommand("list", "List the proposals that wait for you", func(ctx context.Context, c *connection, slug string, _ []string) error {
		page, err := client.Get[store.Page[domain.Lesson]](ctx, c.Client, client.Path("projects", slug, "proposals")+"?"+query().Encode())
		if err != nil {
			return err
		}
		return printPage(s, page, "There are none.", []string{"ID", "TO", "FROM", "CHANGE"}, func(l domain.Lesson) []string {
			return []string{l.ID, l.Target, l.Source.Name, domain.Headline(gist(l.Teaching), 100)}
		})
	})
	query = pageFlags(list.Flags())
	show := s.command("show ID", "Show a proposal's diff, and what it would widen or contradict", func(ctx context.Context, c *connection, args []string) error {
		return s.printProposal(client.Get[learn.LessonDetail](ctx, c.Client, client.Path("proposals", args[0])))
	})
	var on string
	try := s.command("try ID", "Try a proposal on a recorded run, with no model", func(ctx context.Context, c *connection, args []string) (err error) {
		var body api.TrialRequest
		if on != "" {
			if body.RunID, err = c.runOf(ctx, on); err != nil {
				return err
			}
		}
		return s.printProposal(client.Post[learn.LessonDetail](ctx, c.Client, client.Path("proposals", args[0], "try"), body))
	})
	try.Flags().StringVar(&on, "on", "", "the goal or task with this `ID` (default: the one that it comes from)")
	return group("proposal", "Review what agents and postmortems propose to learn", list, show, try, s.proposeCommand(), s.reviseCommand(),
		s.consentCommand("accept", "Apply a proposal"), s.consentCommand("reject", "Reject a proposal"), s.consentCommand("revert", "Take an accepted proposal back"))
}

func (s *session) consentCommand(verb, short string) *cobra.Command {
	var body learn.Consent
	command := s.command(verb+" ID", short, func(ctx context.Context, c *connection, args []string) error {
		return s.printProposal(client.Post[learn.LessonDetail](ctx, c.Client, client.Path("proposals", args[0], verb), body))
	})
	flags := command.Flags()
	if flags.StringVar(&body.Note, "note", "", "record this `REASON`"); verb != "reject" {
		flags.StringVar(&body.Approve, "approve", "", "agree to the widening that show gave this `SEAL` for")
	}
	if verb == "accept" {
		flags.StringArrayVar(&body.Replace, "replace", nil, "retire this `ENTRY` in its favour")
		flags.BoolVar(&body.KeepBoth, "keep-both", false, "keep the entries that it may contradict")
	}
	return command
}

func (s *session) proposeCommand() *cobra.Command {
	body := domain.Teaching{Edit: &domain.Amendment{}}
	command := s.projectCommand("create KEY [VALUE]", "Propose a change to one key of agentos.yml, to try it first", func(ctx context.Context, c *connection, slug string, args []string) error {
		body.Edit.Path, body.Edit.Value = strings.Split(args[0], "."), domain.LooseValue(strings.Join(args[1:], ""))
		return s.printProposal(client.Post[learn.LessonDetail](ctx, c.Client, client.Path("projects", slug, "proposals"), body))
	})
	command.Example = `  agentos proposal create criteria.lint "make lint"
  agentos proposal create policy.deny network.open --append`
	command.Flags().BoolVar(&body.Edit.Append, "append", false, "add the value to a list, or as a paragraph to a text")
	command.Flags().StringVar(&body.Reason, "reason", "", "say `WHY`")
	return command
}

func (s *session) reviseCommand() *cobra.Command {
	var with domain.Knowledge
	command := s.command("revise ID [VALUE]", "Make a new version of a proposal, with another text or value", func(ctx context.Context, c *connection, args []string) error {
		lesson, err := client.Get[learn.LessonDetail](ctx, c.Client, client.Path("proposals", args[0]))
		if err != nil {
			return err
		}
		if value, k := strings.Join(args[1:], ""), lesson.Memory; k != nil {
			k.Text, k.Sensitivity, k.Confidence = cmp.Or(value, k.Text), cmp.Or(with.Sensitivity, k.Sensitivity), cmp.Or(with.Confidence, k.Confidence)
			k.ReviewAt, k.ExpiresAt = cmp.Or(with.ReviewAt, k.ReviewAt), cmp.Or(with.ExpiresAt, k.ExpiresAt)
		} else if value != "" {
			lesson.Edit.Value = domain.LooseValue(value)
		}
		return s.printProposal(client.Call[learn.LessonDetail](ctx, c.Client, http.MethodPut, client.Path("proposals", args[0]), lesson.Teaching))
	})
	renewalFlags(command.Flags(), &with.Sensitivity, &with.Confidence, &with.ReviewAt, &with.ExpiresAt)
	return command
}

func gist(t domain.Teaching) string {
	if t.Memory != nil {
		return t.Memory.Text
	}
	return strings.TrimSuffix(t.Edit.Key()+": "+t.Reason, ": ")
}

func (s *session) printProposal(l learn.LessonDetail, err error) error {
	if err != nil {
		return err
	}
	rows := [][]string{{"From", describeAuthor(l.Source)}}
	if l.Reason != "" {
		rows = append(rows, []string{"Reason", strings.Join(strings.Fields(l.Reason), " ")})
	}
	if l.Memory != nil {
		rows = append(rows, knowledgeRows(*l.Memory)...)
	}
	diff := cmp.Or(l.Effect.Diff, gist(l.Teaching))
	if l.Applied != nil {
		diff = l.Applied.Diff
	}
	text := fmt.Sprintf("%s, version %d, to %s: %s\n\n%s\n\n%s", l.ID, l.Version, l.Target, l.Status, indent(diff, "  "), table(rows...))
	if l.Trial != nil {
		text += strings.TrimRight(fmt.Sprintf("\n\nTried on %s: %s\n%s", l.Trial.RunID, l.Trial.Summary, indent(l.Trial.Detail, "  ")), " \n")
	}
	text += conflicting(l.Effect.Conflicts, "Accept it with --replace ENTRY or --keep-both.")
	switch pending := l.Status == domain.LessonPending; {
	case pending && l.Effect.Obstacle != "":
		text += "\n\nIt cannot be applied now: " + l.Effect.Obstacle
	case pending && l.Effect.Seal != "":
		text += fmt.Sprintf("\n\nIt needs your explicit approval, as:\n- %s\n\nTo agree: agentos proposal accept %s --approve %s", strings.Join(l.Effect.Widens, "\n- "), l.ID, l.Effect.Seal)
	case pending:
		text += "\n\nNext: agentos proposal try|accept|reject " + l.ID
	case l.Edit != nil && l.Applied != nil:
		text += "\n\nagentos.yml has changed on the server. Get it with: agentos pull --project " + l.Project
	}
	return s.print(l, text)
}

func (s *session) postmortemCommand() *cobra.Command {
	var query func() url.Values
	list := s.projectCommand("list", "List the project's postmortems", func(ctx context.Context, c *connection, slug string, _ []string) error {
		page, err := client.Get[store.Page[domain.Postmortem]](ctx, c.Client, client.Path("projects", slug, "postmortems")+"?"+query().Encode())
		if err != nil {
			return err
		}
		return printPage(s, page, "There are none.", []string{"ID", "AT", "ON", "REVIEW", "WORK"}, func(p domain.Postmortem) []string {
			var kinds []string
			for _, occasion := range p.Occasions {
				kinds = append(kinds, string(occasion.Kind))
			}
			return []string{p.ID, when(p.CreatedAt), strings.Join(kinds, ","), string(p.Inquest.Status), p.SubjectID + " " + domain.Headline(p.Title, 60)}
		})
	})
	query = pageFlags(list.Flags())
	_ = list.Flags().MarkHidden("status") // a postmortem has none
	show := s.command("show ID", "Show a postmortem", func(ctx context.Context, c *connection, args []string) error {
		return s.printPostmortem(client.Get[domain.Postmortem](ctx, c.Client, client.Path("postmortems", args[0])))
	})
	return group("postmortem", "Look back on work that went badly", list, show,
		s.inquiryCommand("request ID [NOTE]", "Have a reviewer find out why a goal or a task went as it did", false),
		s.inquiryCommand("wrong ID NOTE", "Mark a completed result wrong, and have a reviewer find out why it passed", true))
}

func (s *session) inquiryCommand(use, short string, wrong bool) *cobra.Command {
	body, detach := postmortem.Inquiry{Wrong: wrong}, false
	command := s.command(use, short, func(ctx context.Context, c *connection, args []string) error {
		runID, err := c.runOf(ctx, args[0])
		if err != nil {
			return err
		}
		body.Note = strings.Join(args[1:], "")
		p, err := client.Post[domain.Postmortem](ctx, c.Client, client.Path("runs", runID, "postmortems"), body)
		if err == nil && p.Inquest.Underway() && !detach {
			s.notice("A reviewer is at work. Ctrl-C leaves it working; see it later with: agentos postmortem show %s", p.ID)
		}
		for err == nil && p.Inquest.Underway() && !detach {
			time.Sleep(250 * time.Millisecond)
			p, err = client.Get[domain.Postmortem](ctx, c.Client, client.Path("postmortems", p.ID))
		}
		return s.printPostmortem(p, err)
	})
	command.Flags().StringArrayVar(&body.Checks, "check", nil, "propose this `COMMAND` as a criterion of every later goal on the repository")
	command.Flags().BoolVar(&body.FactsOnly, "facts-only", false, "start no reviewer, and spend nothing")
	command.Flags().BoolVar(&detach, "detach", false, "do not wait for the reviewer")
	return command
}

func lines[T any](title string, items []T, line func(T) string) (text string) {
	for _, item := range items {
		text += "\n" + indent(line(item), "  ")
	}
	if text == "" {
		return ""
	}
	return "\n\n" + title + text
}

func (s *session) printPostmortem(p domain.Postmortem, err error) error {
	if err != nil {
		return err
	}
	same := func(text string) string { return text }
	text := fmt.Sprintf("%s, on %s: %s", p.ID, p.SubjectID, p.Title) +
		lines("Why", p.Occasions, func(o domain.Occasion) string { return string(o.Kind) + ": " + o.Text }) +
		lines("Expected", p.Expected, same) + lines("Actual", []string{strings.TrimSpace(p.Actual + "\n" + p.Output)}, same) +
		lines("Timeline", p.Timeline, func(m domain.Moment) string { return m.At.Local().Format(time.TimeOnly) + "  " + m.Text }) +
		lines(fmt.Sprintf("It spent %s of %s, and %s of %s", p.Spending.Spent, p.Spending.Cap, p.Spending.Took, p.Spending.TimeLimit), p.Attempts, domain.AttemptCost.String) +
		lines("Recovery", p.Recovery, func(r domain.Recovery) string {
			return fmt.Sprintf("%s, which %s: %s", r.Action, map[bool]string{true: "helped", false: "did not help"}[r.Helped], r.Reason)
		}) +
		lines("Gaps in the evidence", p.Gaps, same) +
		lines(fmt.Sprintf("Causes, in a model's judgement, for %s", p.Inquest.Spent), p.Causes, func(f domain.Factor) string { return f.Kind + ": " + f.Text }) +
		lines("Evidence that it thinks was missed", p.Missed, same) +
		lines("Proposals", p.ProposalIDs, func(id string) string { return "agentos proposal show " + id })
	switch review := p.Inquest; {
	case review.Note != "":
		text += "\n\n" + review.Note
	case review.Underway():
		text += "\n\nA reviewer is at work."
	case review.Status == domain.InquestNone:
		text += "\n\nFor its causes: agentos postmortem request " + p.SubjectID
	}
	return s.print(p, text)
}
