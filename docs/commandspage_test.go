package docs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func commandsPage(root *cobra.Command) string {
	var index [][]string
	var body strings.Builder
	flagsAt := map[string]string{}
	for _, topic := range append(root.Groups(), &cobra.Group{Title: "More:"}) {
		var links []string
		for _, command := range root.Commands() {
			if command.GroupID == topic.ID && command.IsAvailableCommand() {
				links = append(links, link("`"+command.Name()+"`", command.CommandPath()))
				describeCommand(&body, command, "##", flagsAt)
			}
		}
		if len(links) > 0 {
			index = append(index, []string{strings.TrimSuffix(topic.Title, ":"), strings.Join(links, ", ")})
		}
	}
	return "# Commands\n\nEvery command takes `--help` and `--json`. With `--json`, a list is `{\"items\": [...]}` and a failure `{\"error\": {\"code\", \"detail\", \"next\"}}`.\n" +
		"See also the [exit statuses](../goals.md) and the [variables](../configuration.md#variables).\n" +
		table([]string{"Topic", "Commands"}, index) + body.String()
}

// describeCommand writes a command and those below it. flagsAt remembers where each long table of flags stands, so that it stands once.
func describeCommand(out *strings.Builder, command *cobra.Command, level string, flagsAt map[string]string) {
	path := command.CommandPath()
	fmt.Fprintf(out, "\n%s %s\n\n%s.\n", level, path, prose(command.Short))
	if command.Name() == "completion" { // its help is the library's own
		out.WriteString("\n```sh\nagentos completion bash    # or zsh, fish or powershell\n```\n")
		return
	}
	if command.Long != "" {
		fmt.Fprintf(out, "\n%s\n", prose(command.Long))
	}
	if _, arguments, takes := strings.Cut(command.Use, " "); takes {
		fmt.Fprintf(out, "\nUsage: `%s %s`\n", path, arguments)
	}
	flags := flagRows(command)
	listing := table([]string{"Flag", "Meaning"}, flags)
	if first, seen := flagsAt[listing]; seen && len(flags) > 3 {
		fmt.Fprintf(out, "\nIt takes the flags of %s.\n", link("`"+first+"`", first))
	} else {
		flagsAt[listing] = path
		out.WriteString(listing)
	}
	if command.Example != "" {
		fmt.Fprintf(out, "\n```sh\n%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n")[1:])
	}
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			describeCommand(out, child, level+"#", flagsAt)
		}
	}
}

func flagRows(command *cobra.Command) (rows [][]string) {
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		rows = append(rows, []string{"`" + name + "`", prose(usage)})
	})
	return rows
}
