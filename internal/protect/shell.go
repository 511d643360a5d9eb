package protect

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"agentos/internal/domain"
)

// unknown stands for the part of a word that only running the shell would reveal.
const unknown = "\x00"

// parseCheck accepts bash's syntax, because sh is bash on some machines.
func parseCheck(line string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "the check %q is not valid shell: %v", line, err).
			Then("Correct it so that it runs under sh -c.")
	}
	return file, nil
}

// words returns the arguments of a call without their quotes.
func words(call *syntax.CallExpr) []string {
	args := make([]string, len(call.Args))
	for i, word := range call.Args {
		args[i] = literal(word.Parts)
	}
	return args
}

func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.NewReplacer(`\\`, `\`, `\`, "").Replace(part.Value))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts))
		default:
			text.WriteString(unknown)
		}
	}
	return text.String()
}

// wrappers run the command that follows their own options. Each has the options that take a value.
var wrappers = map[string][]string{
	"env": {"-u", "-C", "-S"}, "exec": nil, "command": nil, "time": {"-f", "-o"}, "nice": {"-n"}, "nohup": nil,
	"timeout": {"-k", "-s"}, "xvfb-run": {"-n", "-s"}, "cross-env": nil, "npx": {"-p", "--package"}, "bunx": nil,
	"c8": {"-r", "--reporter"}, "nyc": {"-r", "--reporter"},
	"uv run":     {"--with", "--extra", "--group", "--python", "-p", "--package", "--project"},
	"poetry run": nil, "pipenv run": nil, "pdm run": nil, "bundle exec": nil, "pnpm exec": nil, "npm exec": nil, "yarn exec": nil,
}

// unwrap returns the command that a wrapper runs, and false if args do not start with one.
func unwrap(args []string) ([]string, bool) {
	for length := 1; length <= min(2, len(args)); length++ {
		name := strings.Join(append([]string{path.Base(args[0])}, args[1:length]...), " ")
		valued, ok := wrappers[name]
		if !ok {
			continue
		}
		rest := skipOptions(args[length:], valued...)
		for len(rest) > 0 && strings.Contains(rest[0], "=") {
			rest = rest[1:]
		}
		if name == "timeout" && len(rest) > 0 {
			rest = rest[1:]
		}
		return rest, true
	}
	return nil, false
}

// skipOptions returns args from the first operand on. valued are the options that take a value.
func skipOptions(args []string, valued ...string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if slices.Contains(valued, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// optionValues returns the values of the named options, given as "-o value" or "-o=value".
func optionValues(args []string, names ...string) []string {
	var values []string
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !slices.Contains(names, name) {
			continue
		}
		if joined {
			values = append(values, value)
		} else if i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}
