package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// topics sort the top-level commands in the help and in the reference.
var topics = []struct{ title, commands string }{
	{"Start", "demo doctor run open"},
	{"Work", "goal task template inbox logs session diff checkout artifact proof verify"},
	{"Project", "init push pull schema project agent skill secret files connect disconnect trigger automation"},
	{"Learning and costs", "memory proposal postmortem costs routes"},
	{"Server", "serve stop settings provider harness target worker token device login logout prune backup restore hold move"},
	{"Other", "mcp completion version help"},
}

// arrange gives each command its topic. One that has none is listed last.
func arrange(root *cobra.Command) {
	const switchValues = "[=true|false]" // pflag prints this after every switch
	cobra.AddTemplateFunc("plainSwitches", strings.NewReplacer(switchValues, strings.Repeat(" ", len(switchValues))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | plainSwitches"))
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, topic := range topics {
		root.AddGroup(&cobra.Group{ID: topic.title, Title: topic.title + ":"})
		for _, command := range root.Commands() {
			if slices.Contains(strings.Fields(topic.commands), command.Name()) {
				command.GroupID = topic.title
			}
		}
	}
}

// knownCommand refuses what is left when no command of a group matches, and suggests the nearest.
func knownCommand(group *cobra.Command, args []string) error {
	err := cobra.NoArgs(group, args)
	if err == nil {
		return nil
	}
	if near := group.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("%w; did you mean %q?", err, near[0])
	}
	return err
}

// Commands returns the tree of commands, to be described and not run.
func Commands() *cobra.Command { return (&session{stdout: io.Discard, stderr: io.Discard}).root() }
