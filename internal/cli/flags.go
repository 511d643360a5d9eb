package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"agentos/internal/domain"
	"agentos/internal/intake"
)

// optional is a flag whose absence differs from any value.
type optional[T any] struct {
	value **T
	kind  string
	parse func(string) (T, error)
}

func (o optional[T]) Set(text string) error {
	parsed, err := o.parse(text)
	*o.value = &parsed
	return err
}

func (o optional[T]) String() string { return "" }

func (o optional[T]) Type() string { return o.kind }

func parseDollars(text string) (domain.Money, error) {
	return domain.ParseMoney(strings.TrimPrefix(text, "$"))
}

func parseDuration(text string) (d domain.Duration, err error) {
	err = d.UnmarshalText([]byte(text))
	return d, err
}

func parseCount[T int | int64](text string) (T, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return T(n), nil
}

// limitFlags adds the flags for a goal's limits. A new goal's have defaults to show.
func limitFlags(flags *pflag.FlagSet, l *intake.Limits, showDefaults bool) {
	add := func(value pflag.Value, name, usage string, standard any) {
		if showDefaults {
			usage += fmt.Sprintf(" (default %v)", standard)
		}
		flags.Var(value, name, usage)
	}
	standard := intake.DefaultBudget
	add(optional[domain.Money]{&l.Budget, "USD", parseDollars}, "budget", "the most that it may spend in all", standard.Cost.Dollars())
	add(optional[domain.Money]{&l.Contingency, "USD", parseDollars}, "contingency", "more that it may spend, once its budget is used up", "none")
	add(optional[domain.Duration]{&l.Timeout, "DURATION", parseDuration}, "timeout", "the longest that it may work in all", standard.Time)
	add(optional[int]{&l.MaxAttempts, "N", parseCount[int]}, "max-attempts", "how many attempts may fail", standard.Attempts)
	add(optional[int]{&l.StuckThreshold, "N", parseCount[int]}, "stuck-threshold", "how many attempts in a row may get no further", domain.DefaultStuckThreshold)
	add(optional[int64]{&l.MaxTokens, "N", parseCount[int64]}, "max-tokens", "the most tokens that it may use, cached ones included", "none")
	add(optional[domain.Duration]{&l.CheckTimeout, "DURATION", parseDuration}, "check-timeout", "the longest that one run of a check may take", standard.CheckTime)
	add(optional[domain.Duration]{&l.MaxCompute, "DURATION", parseDuration}, "max-compute", "the most time of all its sandboxes together", "none")
	add(optional[domain.Money]{&l.OutsideBudget, "USD", parseDollars}, "outside-budget", "the most of its budget that outside tools may take", "all")
}

// pairs is a repeated flag of the form NAME=VALUE.
type pairs func(name, value string)

func (p pairs) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found {
		return fmt.Errorf("%q has no = after its name", text)
	}
	p(name, value)
	return nil
}

func (pairs) String() string { return "" }

func (pairs) Type() string { return "NAME=VALUE" }

// goalFlags adds the flags that state a goal.
func goalFlags(flags *pflag.FlagSet, r *intake.GoalRequest, spec *string) (readDone func() error) {
	flags.SortFlags = false
	r.Env, r.Services = map[string]string{}, map[string]domain.Service{}
	readDone = doneFlags(flags, &r.Done, "with none, a planner drafts the criteria")
	limitFlags(flags, &r.Limits, true)
	flags.StringVar(spec, "spec", "", "read the goal from a `FILE`, or - for standard input")
	flags.StringVar(&r.Repo, "repo", ".", "the repository's `PATH`, URL or name in the project")
	flags.BoolVar(&r.NoRepo, "no-repo", false, "work on no repository: the result is what the agent attaches")
	flags.StringVar(&r.Ref, "ref", "", "the `COMMIT` to start from (default HEAD)")
	sendingFlags(flags, &r.Sending)
	flags.Var(optional[string]{&r.Setup, "CMD", func(line string) (string, error) { return line, nil }}, "setup", `install dependencies with this, not the detected setup; "" for none`)
	flags.StringVar(&r.Image, "image", "", "on Docker or Kubernetes, run in this `IMAGE`")
	flags.StringArrayVar(&r.SetupInputs, "setup-input", nil, "run setup again when a file matching this `GLOB` changes; repeats")
	flags.Var(pairs(func(name, line string) {
		r.Services[name] = domain.Service{Run: line, Ready: r.Services[name].Ready}
	}), "service", "a named command, such as a database, to run beside the agent and the checks; repeats")
	flags.Var(pairs(func(name, line string) {
		r.Services[name] = domain.Service{Run: r.Services[name].Run, Ready: line}
	}), "ready", "a command that succeeds once the named service is ready")
	flags.Var(pairs(func(name, value string) { r.Env[name] = value }), "env", "a variable for the agent and the checks, never a secret; repeats")
	flags.StringArrayVar(&r.AllowHosts, "allow-host", nil, "a `HOST[:PORT]` that sandboxes may reach; repeats")
	flags.StringArrayVar(&r.Protect, "protect", nil, "treat paths matching this `GLOB` as tests; repeats")
	flags.StringArrayVar(&r.AllowTestChanges, "allow-test-changes", nil, "accept changes to tests matching this `GLOB` without asking; repeats")
	flags.StringVar(&r.Backend, "backend", "", "the agent's harness, by `NAME`: claude-code, codex, grok, opencode, acp, command or managed")
	flags.StringVar(&r.Model, "model", "", "a priced `MODEL`, or opus (default), sonnet, haiku or fable")
	flags.StringVar(&r.Command, "command", "", "the shell line `CMD` that the command or acp backend runs as the agent")
	flags.StringVar(&r.Target, "target", "", "where sandboxes run: a target or worker, by `NAME` or label (default any)")
	routingFlags(flags, r)
	flags.StringVar(&r.Project, "project", "", "the project's `SLUG` (default the one in ./agentos.yml)")
	flags.IntVar(&r.Priority, "priority", 0, "a goal with a higher `N` leaves the queue first")
	flags.StringVar((*string)(&r.Risk), "risk", "", "raise its `CLASS` of risk to moderate, high or critical")
	flags.StringArrayVar(&r.Constraints, "constraint", nil, "`TEXT` that every agent and review must respect; repeats")
	flags.StringArrayVar(&r.NonGoals, "non-goal", nil, "`TEXT` that is not part of the goal; repeats")
	flags.Var(optional[time.Time]{&r.Deadline, "TIME", parseDeadline}, "deadline", "when it must be done: in a duration such as 8h, or at a time such as 2030-01-31T18:00:00+01:00")
	return readDone
}

func parseDeadline(text string) (time.Time, error) {
	if in, err := parseDuration(text); err == nil {
		return time.Now().Add(in.Std()), nil
	}
	return time.Parse(time.RFC3339, text)
}

// doneFlags adds the flags that state a definition of done. The function that it returns reads the file that they name.
func doneFlags(flags *pflag.FlagSet, done *intake.Done, without string) func() error {
	flags.StringArrayVar(&done.Checks, "check", nil, "a shell line `CMD` that must pass; repeats")
	file := flags.String("criteria", "", "read criteria of any type from a YAML `FILE`; "+without)
	return func() (err error) {
		if *file != "" {
			done.Criteria, err = readCriteria(*file)
		}
		return err
	}
}

func detachFlag(flags *pflag.FlagSet, detach *bool) {
	flags.BoolVar(detach, "detach", false, "return as soon as it has started")
}

// projectFlag adds --project. The function that it returns gives its value: the
// flag, or else the project of ./agentos.yml, or else the default one.
func projectFlag(flags *pflag.FlagSet) func() (string, error) {
	slug := flags.String("project", "", "the project's `SLUG` (default the one in ./agentos.yml)")
	return func() (string, error) {
		if *slug != "" {
			return *slug, nil
		}
		return projectHere()
	}
}
