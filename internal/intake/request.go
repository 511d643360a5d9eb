package intake

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"agentos/internal/domain"
	"agentos/internal/protect"
)

// GoalRequest is a goal as the operator states it.
type GoalRequest struct {
	Objective   string     `json:"objective" doc:"The outcome, in prose."`
	Title       string     `json:"title,omitempty" doc:"Default: the objective's first line."`
	Context     string     `json:"context,omitempty"`
	Constraints []string   `json:"constraints,omitempty"`
	NonGoals    []string   `json:"nonGoals,omitempty"`
	Priority    int        `json:"priority,omitempty" doc:"Higher leaves the queue first."`
	Deadline    *time.Time `json:"deadline,omitempty"`
	Project     string     `json:"project,omitempty"`
	Approve     bool       `json:"approve,omitempty" doc:"Start at once."`

	Attachments []Attach `json:"attachments,omitempty"`

	Repo   string `json:"repo,omitempty" doc:"The name of one of the project's repositories, an absolute path on the server's machine, or a URL."`
	NoRepo bool   `json:"noRepo,omitempty" doc:"The result is what its agents attach, such as a report."`
	Ref    string `json:"ref,omitempty" doc:"The commit to start from. Default: HEAD."`
	domain.Sending
	Done
	Risk domain.Level `json:"risk,omitempty" enum:"low,moderate,high,critical" doc:"No lower than the rules put it."`
	Limits

	Backend string `json:"backend,omitempty" doc:"claude-code, codex, grok, opencode, acp, command or managed. Default: command if there is one, else the one that suits the model or the key."`
	Model   string `json:"model,omitempty"`
	Command string `json:"command,omitempty"`
	Target  string `json:"target,omitempty" doc:"A target's name or label."`
	Runner  string `json:"runner,omitempty" doc:"cloud or local, which binds all its agents. Default: auto, which leaves each its preference."`

	Setup            *string                   `json:"setup,omitempty" doc:"Replaces the detected setup. Empty: none."`
	Image            string                    `json:"image,omitempty" doc:"The image of its sandboxes on Docker and Kubernetes."`
	SetupInputs      []string                  `json:"setupInputs,omitempty"`
	Services         map[string]domain.Service `json:"services,omitempty"`
	Env              map[string]string         `json:"env,omitempty" doc:"Plain variables for builders and checks. Not for secrets."`
	AllowHosts       []string                  `json:"allowHosts,omitempty"`
	Protect          []string                  `json:"protect,omitempty"`
	AllowTestChanges []string                  `json:"allowTestChanges,omitempty"`

	Policy domain.Policy `json:"policy,omitzero" doc:"Narrows what its agents are granted."`

	Local Local `json:"local,omitempty" doc:"The caller's toolchain and provider variables. Only a server that was started automatically uses them."`
}

// Limits are a goal's hard limits. One that is left out keeps its default, or its current value.
type Limits struct {
	Budget         *domain.Money    `json:"budgetUsd,omitempty" doc:"Default: 10."`
	Contingency    *domain.Money    `json:"contingencyUsd,omitempty" doc:"Added to the budget, once, when that is used up."`
	MaxTokens      *int64           `json:"maxTokens,omitempty"`
	Timeout        *domain.Duration `json:"timeout,omitempty" doc:"Default: 2h."`
	MaxAttempts    *int             `json:"maxAttempts,omitempty" doc:"Default: 5."`
	StuckThreshold *int             `json:"stuckThreshold,omitempty" doc:"How many attempts in a row may get no further. Default: 19."`
	CheckTimeout   *domain.Duration `json:"checkTimeout,omitempty" doc:"Default: 30m."`
	MaxCompute     *domain.Duration `json:"maxCompute,omitempty" doc:"The time of all its sandboxes together."`
	OutsideBudget  *domain.Money    `json:"outsideBudgetUsd,omitempty" doc:"The part of the budget that outside tools may take."`
}

// DefaultBudget holds the limits of a goal that names none.
var DefaultBudget = domain.Budget{
	Cost: domain.DefaultCap, Time: domain.Duration(2 * time.Hour), Attempts: 5, CheckTime: domain.Duration(30 * time.Minute),
}

// Stated returns the limits that l names, and zero for the rest.
func (l Limits) Stated() (b domain.Budget, err error) {
	const year = domain.Duration(365 * 24 * time.Hour)
	err = cmp.Or(
		limit(&b.Cost, l.Budget, 1_000_000*domain.Dollar, "the budget", "--budget 5"),
		limit(&b.Contingency, l.Contingency, 1_000_000*domain.Dollar, "the contingency", "--contingency 2"),
		limit(&b.Tokens, l.MaxTokens, 1e15, "the token cap", "--max-tokens 2000000"),
		limit(&b.Time, l.Timeout, year, "the time limit", "--timeout 2h"),
		limit(&b.Attempts, l.MaxAttempts, 1000, "the number of attempts", "--max-attempts 5"),
		limit(&b.StuckThreshold, l.StuckThreshold, 1000, "the stuck threshold", "--stuck-threshold 19"),
		limit(&b.CheckTime, l.CheckTimeout, year, "a check's time limit", "--check-timeout 30m"),
		limit(&b.Compute, l.MaxCompute, year, "the compute time", "--max-compute 90m"),
		limit(&b.Outside, l.OutsideBudget, 1_000_000*domain.Dollar, "the outside budget", "--outside-budget 2"),
	)
	return b, err
}

func limit[T ~int | ~int64](into, stated *T, most T, name, example string) error {
	if stated == nil {
		return nil
	}
	if *stated <= 0 || *stated > most {
		return invalid("%s must be above zero and at most %v, not %v", name, most, *stated).Then("Give one such as %s.", example)
	}
	*into = *stated
	return nil
}

func invalid(format string, args ...any) *domain.Problem {
	return domain.Problemf(domain.CodeInvalid, format, args...)
}

// MaxObjective bounds the text of a goal.
const MaxObjective = 1 << 20

// maxLine is below what Linux allows one argument of a program.
const maxLine = 64 << 10

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	serviceName  = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)
)

// Validate refuses what is wrong with a request on its face.
func (r GoalRequest) Validate() error {
	if _, err := r.Stated(); err != nil {
		return err
	}
	switch {
	case strings.TrimSpace(r.Objective) == "":
		return invalid("the goal is empty").Then(`Say what should be done, as in: agentos run "Fix the failing test"`)
	case len(r.Objective)+len(r.Context) > MaxObjective:
		return domain.Problemf(domain.CodeTooLarge, "the goal's text is over the limit of 1 MiB").Then("Commit it to the repository, and name the file in the goal.")
	case strings.ContainsRune(r.Objective+r.Title+r.Repo+r.Ref+r.Project, 0):
		return invalid("the goal holds a NUL byte, so it is not plain text").Then("Save it as UTF-8 text.")
	case r.Repo == "" && !r.NoRepo:
		return invalid("the goal names no repository").Then("Give its path or URL, or say that it needs none with --no-repo.")
	case r.Risk != "" && !slices.Contains(domain.Levels, r.Risk):
		return invalid("%q is not a class of risk", r.Risk).Then("Give low, moderate, high or critical.")
	case !slices.Contains([]string{"", "auto", domain.RunnerCloud, domain.RunnerLocal}, r.Runner):
		return invalid("%q is not a kind of runner", r.Runner).Then("Give cloud, local or auto.")
	case r.NoRepo && (r.Repo+r.Ref+r.Image != "" || r.Setup != nil || len(r.Services)+len(r.Env) > 0):
		return invalid("a goal with no repository takes no repo, ref, setup, service or env").Then("Leave those out, or --no-repo.")
	case slices.ContainsFunc(r.Checks, func(check string) bool { return strings.TrimSpace(check) == "" }):
		return invalid("a check is empty, and so could never fail").Then(`Give a shell line such as --check "go test ./...".`)
	}
	if _, err := r.stated(); err != nil {
		return err
	}
	lines := []string{r.Command}
	if r.Setup != nil {
		lines = append(lines, *r.Setup)
	}
	for name, service := range r.Services {
		if !serviceName.MatchString(name) || strings.TrimSpace(service.Run) == "" {
			return invalid("the service %q needs a plain name and a command", name).Then("Give it as --service 'db=./scripts/postgres.sh'.")
		}
		lines = append(lines, service.Run, service.Ready)
	}
	for name, value := range r.Env {
		if !variableName.MatchString(name) || strings.ContainsRune(value, 0) || len(value) > maxLine {
			return invalid("%q is not a variable's name, or its value is not text of up to 64 KiB", name).Then("Give it as --env NAME=value.")
		}
	}
	return cmp.Or(
		domain.CheckImage(r.Image),
		each(lines, validateLine),
		each(slices.Concat(r.Protect, r.AllowTestChanges), protect.ValidateGlob),
		each(r.SetupInputs, validateInput),
		each(r.AllowHosts, validateHost),
	)
}

func validateLine(line string) error {
	if len(line) > maxLine || strings.ContainsRune(line, 0) {
		return invalid("a command is over the limit of 64 KiB, or holds a NUL byte").Then("Put it in a script in the repository.")
	}
	if line == "" {
		return nil
	}
	_, err := protect.Programs(line)
	return err
}

func validateInput(glob string) error {
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return invalid("%q is not a glob", glob).Then("Give one such as 'proto/**'.")
	}
	return nil
}

func each(items []string, check func(string) error) error {
	for _, item := range items {
		if err := check(item); err != nil {
			return err
		}
	}
	return nil
}
