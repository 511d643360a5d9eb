package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
)

func (s *session) inboxCommand() *cobra.Command {
	var project string
	list := func(ctx context.Context, c *connection, _ []string) error {
		items, err := allPages[domain.InboxItem](ctx, c, "/inbox", url.Values{"project": {project}})
		if err != nil {
			return err
		}
		if s.json || len(items.Items) == 0 {
			return s.print(items, "Nothing needs you.")
		}
		paint := painterFor(s.stdout)
		for _, item := range items.Items {
			fmt.Fprintf(s.stdout, "%s  %s\n%s\n\n", plain(item.Title), paint.in(faint, cmp.Or(item.GoalID, item.TaskID)), question(paint, item))
		}
		return s.print(nil, "Answer with: agentos inbox answer ID TEXT")
	}
	inbox := s.command("inbox", "Show and answer the decisions that wait for you", list)
	inbox.PersistentFlags().StringVar(&project, "project", "", "only those of the project with this `SLUG`")
	inbox.AddCommand(s.command("list", "Show the open questions", list), s.answerCommand())
	return inbox
}

func (s *session) answerCommand() *cobra.Command {
	var arguments string
	var edit bool
	command := s.command("answer ID TEXT", "Answer with an option, or with words for the agent", func(ctx context.Context, c *connection, args []string) (err error) {
		path := client.Path("inbox", args[0])
		if edit {
			if arguments, err = s.editArguments(ctx, c, path); err != nil {
				return err
			}
		}
		if (edit || arguments != "") && !json.Valid([]byte(arguments)) {
			return domain.Problemf(domain.CodeInvalid, "the arguments are not JSON, so nothing was answered:\n%s", arguments).Then("Mend them, and answer again.")
		}
		item, err := client.Post[domain.InboxItem](ctx, c.Client, path+"/decide", api.Reply{Answer: args[1], Arguments: json.RawMessage(arguments), Local: c.local()})
		if err != nil {
			return err
		}
		it, err := c.subject(ctx, cmp.Or(item.GoalID, item.TaskID))
		if err != nil {
			return err
		}
		s.notice("Answered: %s", domain.Headline(item.Answer.Option+" "+item.Answer.Text, 200))
		return s.show(it)
	})
	command.Flags().StringVar(&arguments, "arguments", "", "with an approval: the `JSON` object to make the call with")
	command.Flags().BoolVar(&edit, "edit", false, "with an approval: change the call's arguments in $EDITOR first")
	command.MarkFlagsMutuallyExclusive("arguments", "edit")
	return command
}

func (s *session) editArguments(ctx context.Context, c *connection, itemPath string) (string, error) {
	item, err := client.Get[domain.InboxItem](ctx, c.Client, itemPath)
	if err != nil {
		return "", err
	}
	if item.Kind != domain.AboutApproval {
		return "", domain.Problemf(domain.CodeInvalid, "the question holds no call to edit").Then("Leave out --edit.")
	}
	file, err := os.CreateTemp("", "agentos-arguments-*.json")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(item.Evidence[0].Detail + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	editor := exec.CommandContext(ctx, "sh", "-c", cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")+` "$1"`, "sh", file.Name())
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, s.stderr, s.stderr
	if err := editor.Run(); err != nil {
		return "", domain.Problemf(domain.CodeInvalid, "the editor failed (%v), so nothing was answered", err).Then("Set EDITOR, or give --arguments.")
	}
	return readText(file.Name(), "the editor")
}
