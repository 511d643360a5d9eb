package docs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
	"agentos/internal/settings"
)

// calls returns the arguments of each agentos command in a script, also behind another such as ssh.
func calls(script string) (found [][]string, _ error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		var words []string
		for _, word := range call.Args {
			text, _ := expand.Literal(&expand.Config{Env: expand.ListEnviron()}, word) // a substitution stays empty
			words = append(words, text)
		}
		at := len(words) - 1
		for at > 0 && words[at] != "agentos" {
			at--
		}
		behind := at > 0 && at < len(words)-1 && (words[at-1] == "--" || words[0] == "ssh" || strings.HasPrefix(words[at-1], "AGENTOS_") || slices.Equal(words[:2], []string{"docker", "exec"}))
		if at >= 0 && words[at] == "agentos" && (at == 0 || behind) {
			found = append(found, words[at+1:])
		}
	}
	return found, nil
}

// try says why the program would refuse these arguments. If they are only a mention, just the names of the command and its flags count.
func try(args []string, mention bool) error {
	command, rest, err := cli.Commands().Find(args)
	if err != nil {
		return err
	}
	command.InitDefaultHelpFlag()
	if !mention {
		if err := command.ParseFlags(rest); err != nil {
			return err
		}
		return command.ValidateArgs(command.Flags().Args())
	}
	if command.HasSubCommands() && command.Use == command.Name() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		return fmt.Errorf("%s has no command %s", command.CommandPath(), rest[0])
	}
	for _, arg := range rest {
		if name, isFlag := strings.CutPrefix(strings.Split(arg, "=")[0], "--"); isFlag && command.Flag(name) == nil {
			return fmt.Errorf("%s has no flag %s", command.CommandPath(), arg)
		}
	}
	return nil
}

func tryScript(script string) (tried int, _ error) {
	found, err := calls(script)
	for _, args := range found {
		if refusal := try(args, false); refusal != nil {
			err = errors.Join(err, fmt.Errorf("agentos %s: %w", strings.Join(args, " "), refusal))
		}
	}
	return len(found), err
}

func TestAWrongExampleIsCaught(t *testing.T) {
	for script, valid := range map[string]bool{
		`agentos run "Fix it" --budget 5`: true, `agentos run "Fix it" --bugdet 5`: false, `agentos run "Fix it" --budget lots`: false,
		`agentos run Fix it`: false, `agentos goal lsit`: false, `agentos gaol list`: false,
		`t=$(agentos token create)`: true, `t=$(agentos token craete)`: false, `docker exec agentos agentos doctr`: false,
	} {
		if tried, err := tryScript(script); tried != 1 || (err == nil) != valid {
			t.Errorf("%s: %d commands, %v", script, tried, err)
		}
	}
	for mention, valid := range map[string]bool{"goal resume --budget": true, "goal resume --detatch": false, "goal resmue": false} {
		if err := try(strings.Fields(mention), true); (err == nil) != valid {
			t.Errorf("%s: %v", mention, err)
		}
	}
}

func TestCommandsInTheManualExist(t *testing.T) {
	runsAgentos := regexp.MustCompile(`\bagentos [a-z]`)
	shortened := regexp.MustCompile(`^(goal|task|memory|postmortem|proposal|trigger|token|device|provider|settings|secret|agent) [a-z-]+( |$)`)
	for name, p := range manual(t) {
		for _, script := range slices.Concat(p.blocks["sh"], p.blocks[""]) {
			if _, err := tryScript(script); err != nil && runsAgentos.MatchString(script) {
				t.Errorf("%s: %v", name, err)
			}
		}
		for _, span := range p.spans {
			if args, whole := strings.CutPrefix(strings.Split(span, "|")[0], "agentos "); whole || shortened.MatchString(args) {
				if err := try(strings.Fields(args), true); err != nil {
					t.Errorf("%s: `%s`: %v", name, span, err)
				}
			}
		}
	}
}

// The next step of an error is often a command.
func TestCommandsThatMessagesNameExist(t *testing.T) {
	advice := regexp.MustCompile("(?:: |`)agentos ([a-z][a-z -]*)")
	for name, source := range read(t, "internal/**/*.go", "examples/*/agentos.yml", "web/src/**/*.tsx") {
		for _, match := range advice.FindAllSubmatch(source, -1) {
			if err := try(strings.Fields(string(match[1])), true); err != nil && !strings.HasSuffix(name, "_test.go") {
				t.Errorf("%s: agentos %s: %v", name, match[1], err)
			}
		}
	}
}

func TestEveryCommandAndFlagIsExplained(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Short == "" {
			t.Errorf("%s does not say what it does", command.CommandPath())
		}
		if command.HasParent() && command.Parent() == command.Root() && command.GroupID == "" && !command.Hidden {
			t.Errorf("%s has no topic in internal/cli/help.go", command.CommandPath())
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Usage == "" && !flag.Hidden {
				t.Errorf("%s --%s does not say what it does", command.CommandPath(), flag.Name)
			}
		})
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(cli.Commands())
}

// decodes says why a fragment of YAML does not have the keys and types of T.
func decodes[T any](fragment string) error {
	doc, err := yamldoc.Parse("the example", []byte(fragment))
	if err != nil {
		return err
	}
	doc.Decode(new(T))
	return doc.Err()
}

// loads accepts a part of config.yml, of agentos.yml, or a file of criteria.
func loads(fragment string) error {
	_, asSettings := settings.Parse([]byte(fragment), settings.Defaults(8<<30))
	project := fragment
	if !strings.Contains(fragment, "project:") {
		project = "project: acme\n" + fragment
	}
	asProject := decodes[catalog.File](project)
	asCriteria := decodes[struct {
		Criteria []domain.Assertion `json:"criteria"`
	}](fragment)
	if asSettings == nil || asProject == nil || asCriteria == nil {
		return nil
	}
	return errors.Join(asSettings, asProject)
}

func TestYAMLInTheManualLoads(t *testing.T) {
	for _, wrong := range []string{"sandbox: {memroy: 1GiB}", "agents: {dev: {mdoel: opus}}", "criteria: [{tpye: human}]"} {
		if loads(wrong) == nil {
			t.Fatalf("%s loads", wrong)
		}
	}
	for name, p := range manual(t) {
		for _, fragment := range p.blocks["yaml"] {
			if err := loads(fragment); err != nil && !strings.HasPrefix(fragment, "# prometheus.yml") {
				t.Errorf("%s: %v, in:\n%s", name, err, fragment)
			}
		}
	}
}
