package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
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

// plainSwitches has help show a switch as --json, and not as --json[=true|false]. A usage template
// would do, but with text/template in use the linker keeps every method, which adds 13 MB.
func plainSwitches(root *cobra.Command) {
	usage := root.UsageFunc()
	root.SetUsageFunc(func(c *cobra.Command) error {
		c.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "bool" {
				flag.Value = struct{ pflag.Value }{flag.Value} // which hides its IsBoolFlag
			}
		})
		return usage(c)
	})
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
