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
	for _, topic := range append(root.Groups(), &cobra.Group{Title: "More:"}) {
		var links []string
		for _, command := range root.Commands() {
			if command.GroupID == topic.ID && command.IsAvailableCommand() {
				links = append(links, link("`"+command.Name()+"`", command.CommandPath()))
				describeCommand(&body, command, "##")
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

// describeCommand writes a command and those below it.
func describeCommand(out *strings.Builder, command *cobra.Command, level string) {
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
	out.WriteString(describeFlags(command))
	if command.Example != "" {
		fmt.Fprintf(out, "\n```sh\n%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n")[1:])
	}
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			describeCommand(out, child, level+"#")
		}
	}
}

// describeFlags refers to run's long table where a command has nearly the same.
func describeFlags(command *cobra.Command) string {
	run, _, _ := command.Root().Find([]string{"run"}) // the first page of the manual has it
	own := flagRows(command)
	var lacking []string
	ofRun := flagRows(run)
	for _, row := range ofRun {
		if !slices.ContainsFunc(own, func(other []string) bool { return slices.Equal(row, other) }) {
			lacking = append(lacking, row[0])
		}
	}
	if len(lacking) == 1 && len(own) == len(ofRun)-1 {
		return "\nIt takes the flags of " + link("`agentos run`", run.CommandPath()) + ", but for " + lacking[0] + ".\n"
	}
	return table([]string{"Flag", "Meaning"}, own)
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
