package intake

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/dustin/go-humanize"

	"agentos/internal/domain"
	"agentos/internal/target"
	"agentos/internal/toolchain"
)

// Finding is the state of one thing that goals need.
type Finding struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Next   string `json:"next,omitempty"` // the fix or, if OK, what would be better still
}

// Doctor checks all that a goal would need, and spends nothing.
func (in *Intake) Doctor(ctx context.Context, brought Local) []Finding {
	var findings []Finding
	report := func(name, detail string, err error) { findings = append(findings, finding(name, detail, err)) }
	env := in.environment(brought)

	current, err := in.Settings.Read()
	report("settings", fmt.Sprintf("%s a day; %d sandboxes at once, each with up to %s", domain.Money(current.DailyBudget),
		current.Concurrency, humanize.IBytes(uint64(current.Sandbox.Memory))), err)

	version, err := exec.CommandContext(ctx, "git", "--version").Output()
	if err != nil {
		err = domain.Problemf(domain.CodeRepository, "git is not installed").Then("Install it, for example with: sudo apt-get install git")
	}
	report("git", strings.TrimSpace(string(version)), err)

	if place, found := in.firstOpen(""); !found {
		report("sandbox", "", domain.Problemf(domain.CodeNoIsolation, "no target takes work now").Then("See why with: agentos target list"))
	} else if place.Elsewhere {
		report("sandbox", "the worker "+place.Name+", by way of another node", nil)
	} else {
		findings = append(findings, in.Try(ctx, place))
	}

	findings = append(findings, in.checkHarnesses(env["PATH"]))

	providers, err := in.Providers(brought)
	var ready []string
	for _, p := range providers {
		if p.Account != "" {
			ready = append(ready, p.Name+" at "+p.BaseURL)
		}
	}
	if err == nil && len(ready) == 0 {
		err = providers[0].NoKey().Then("Export ANTHROPIC_API_KEY, OPENAI_API_KEY or XAI_API_KEY, or store a key with: agentos provider set anthropic")
	}
	report("provider", strings.Join(ready, ", ")+"; no call was tried", err)

	tools, err := toolchain.Discover(env, string(in.Home))
	report("toolchains", describe(tools), err)
	return findings
}

// Try starts a sandbox on a target.
func (in *Intake) Try(ctx context.Context, place target.Place) Finding {
	info, err := place.Target.Probe(ctx)
	found := finding("sandbox", info.Version+", tried just now", err)
	if err == nil {
		found.Next = strings.Join(info.Notes, "\n")
	}
	return found
}

func finding(name, detail string, err error) Finding {
	found := Finding{Name: name, OK: err == nil, Detail: detail}
	if err != nil {
		found.Detail = err.Error()
	}
	if problem := (*domain.Problem)(nil); errors.As(err, &problem) {
		found.Next = problem.Next
	}
	return found
}

func describe(tools domain.Toolchain) string {
	return "sandboxes see " + strings.Join(append(toolchain.Programs(tools), "the rest of /usr"), ", ")
}
