package cli

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/project"
)

func (s *session) agentEditCommands() []*cobra.Command {
	write := func(use, short, method, query string) *cobra.Command {
		var stated func() (project.Fields, error)
		command := s.projectCommand(use, short, func(ctx context.Context, c *connection, slug string, args []string) error {
			fields, err := stated()
			if err != nil {
				return err
			}
			if len(fields) == 0 && method == http.MethodPatch {
				return domain.Problemf(domain.CodeInvalid, "no flag says what to change").Then("See: agentos agent update --help")
			}
			return s.editProject(ctx, c, method, client.Path("projects", slug, "agents", args[0])+query, fields)
		})
		stated = agentFlags(command.Flags())
		return command
	}
	return []*cobra.Command{
		write("create NAME", "Add an agent to the project", http.MethodPut, "?onlyNew=true"),
		write("update NAME", "Change an agent; a flag replaces the whole key that it sets", http.MethodPatch, ""),
		s.projectCommand("delete NAME", "Delete an agent, or reset a built-in one", func(ctx context.Context, c *connection, slug string, args []string) error {
			return s.editProject(ctx, c, http.MethodDelete, client.Path("projects", slug, "agents", args[0]), nil)
		}),
	}
}

// editProject changes the server's file, and shows the result.
func (s *session) editProject(ctx context.Context, c *connection, method, path string, body any) error {
	outcome, err := client.Call[project.Outcome](ctx, c.Client, method, path, body)
	if err != nil {
		return err
	}
	text := describeOutcome(outcome)
	if here, _ := projectHere(); outcome.Changed && here == outcome.Project && here != domain.DefaultProject {
		text += " Bring the change into ./" + projectFile + " with: agentos pull"
	}
	return s.print(outcome, text)
}

// agentFlags adds the flags that state an agent. The function that it returns gives the keys that they set.
func agentFlags(flags *pflag.FlagSet) func() (project.Fields, error) {
	flags.SortFlags = false
	fields := project.Fields{}
	text := func(key, usage string) {
		flags.Func(key, usage, func(value string) error { fields[key] = value; return nil })
	}
	list := func(flag, key, usage string, item func(string) any) {
		flags.Func(flag, usage+`; repeats, and "" is none`, func(value string) error {
			items, _ := fields[key].([]any)
			if value != "" {
				items = append(items, item(value))
			}
			fields[key] = append([]any{}, items...)
			return nil
		})
	}
	name := func(value string) any { return value }

	text("title", "a `TITLE` to show")
	prompt := promptFlags(flags, "the role's prompt")
	text("model", "the `MODEL` that it calls")
	text("backend", "its harness, by `NAME`")
	text("command", "the shell line `CMD` that the command backend runs")
	text("subscription", "the secret, by `NAME`, with which its harness signs in to your subscription")
	text("target", "where its sandboxes run, by `NAME`")
	text("runner", "the `KIND` of target: cloud, local or inherit")
	text("environment", "its network and variables, by `NAME`")
	flags.Func("budget", "the most that one of its tasks may spend, in `USD`", func(value string) error {
		amount, err := parseDollars(value)
		fields["budget"] = amount
		return err
	})
	list("repo", "repos", "a repository, as `NAME[:git-write]`", qualified("id", "permissions", false))
	list("mcp", "mcp", "an MCP server, as `NAME[:TOOL,...]`", qualified("id", "tools", true))
	list("folder", "files", "a folder, as `PATH[:read,write,delete]`", qualified("path", "allow", true))
	list("skill", "skills", "a skill, by `NAME`", name)
	list("approval", "approvals", "a `SERVER/TOOL` that it may call without asking", name)
	list("collaborator", "collaboration", "an agent or capability, by `NAME`, that it may hand work to", name)
	list("capability", "capabilities", "a competence, by `NAME`", name)
	inbox := flags.Bool("inbox", true, "let it ask and message you; turn off with --inbox=false")
	searches := flags.Int("web-searches", 0, "let the provider search the web for it, at most `N` times in one model call; 0 is never")
	unset := flags.StringArray("unset", nil, "remove a `KEY` from its entry, which brings back the default; repeats")

	return func() (project.Fields, error) {
		for _, key := range *unset {
			fields[key] = nil
		}
		if flags.Changed("inbox") {
			fields["inbox"] = *inbox
		}
		if flags.Changed("web-searches") {
			if fields["webSearches"] = *searches; *searches == 0 {
				fields["webSearches"] = nil
			}
		}
		body, err := prompt()
		if body != nil {
			fields["prompt"] = *body
		}
		return fields, err
	}
}

// qualified reads NAME as it is, and NAME:DETAIL as an entry with two keys.
func qualified(nameKey, detailKey string, isList bool) func(string) any {
	return func(value string) any {
		name, detail, found := strings.Cut(value, ":")
		switch {
		case !found:
			return name
		case isList:
			return project.Fields{nameKey: name, detailKey: slices.AppendSeq([]string{}, strings.FieldsFuncSeq(detail, func(r rune) bool { return r == ',' || r == ' ' }))}
		}
		return project.Fields{nameKey: name, detailKey: detail}
	}
}

// promptFlags adds --prompt and --prompt-file. The function that it returns gives nil if neither was used.
func promptFlags(flags *pflag.FlagSet, what string) func() (*string, error) {
	text := flags.String("prompt", "", what+", as `TEXT`")
	file := flags.String("prompt-file", "", what+", from a `FILE`")
	return func() (*string, error) {
		switch given := flags.Changed("prompt"); {
		case given && *file != "":
			return nil, domain.Problemf(domain.CodeInvalid, "both --prompt and --prompt-file are given").Then("Give one.")
		case given:
			return text, nil
		case *file == "":
			return nil, nil
		}
		content, err := readText(*file, "--prompt-file")
		return &content, err
	}
}
