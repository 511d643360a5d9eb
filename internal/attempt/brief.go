package attempt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/workspace"
)

// brief tells an agent all about its task. It stands alone, whether or not the
// conversation is a resumed one.
func brief(job Job) string {
	run, attempt := job.State.Run, job.Attempt
	var b strings.Builder
	section := func(title, text string) {
		if text != "" {
			fmt.Fprintf(&b, "# %s\n\n%s\n\n", title, strings.TrimSpace(text))
		}
	}
	section("Goal", job.State.Task(attempt.TaskID).Intent)
	section("Context", run.Context)
	section("Constraints", bullets(run.Constraints))
	section("Not part of the goal", bullets(run.NonGoals))

	var done []string
	for _, criterion := range run.Criteria {
		done = append(done, criterion.Statement)
	}
	section("Done when", bullets(done))
	section("The sandbox", bullets(surroundings(run)))
	if attempt.Number > 1 {
		where := "This is a fresh sandbox: processes and ignored files of earlier attempts are gone."
		if attempt.From != run.Workspace.Base {
			where += fmt.Sprintf(" Their work is committed; see it with `git diff %s`. Go on from there.", domain.Short(run.Workspace.Base))
		}
		section(fmt.Sprintf("Attempt %d", attempt.Number), where+"\n\n"+attempt.Feedback)
	}
	// The operator may have pasted a key into the goal.
	return job.Log.Redactor.String(b.String())
}

func surroundings(run domain.Run) []string {
	w := run.Workspace
	facts := []string{fmt.Sprintf("The checkout is %s.", workspace.Dir(w))}
	if w.Setup.Command != "" {
		facts = append(facts, "Its dependencies are installed.")
	}
	if hosts := workspace.Hosts(run.Mandate); len(hosts) > 0 {
		facts = append(facts, "Through the proxy you can reach only: "+strings.Join(hosts, ", "))
	} else {
		facts = append(facts, "There is no network.")
	}
	for _, name := range slices.Sorted(maps.Keys(w.Services)) {
		facts = append(facts, fmt.Sprintf("The service %s is running, started with: %s", name, w.Services[name].Run))
	}
	for _, submodule := range w.Submodules {
		facts = append(facts, fmt.Sprintf("%s is a submodule; changes inside it do not become part of the result.", submodule.Path))
	}
	if paths := run.Authority.Protected; len(paths) > 0 {
		facts = append(facts, "Leave these paths as they are: "+strings.Join(paths, ", "))
	}
	if paths := run.Authority.AllowedTestChanges; len(paths) > 0 {
		facts = append(facts, "The operator expects these tests to change: "+strings.Join(paths, ", "))
	}
	return facts
}

func bullets(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "- " + strings.Join(items, "\n- ")
}
