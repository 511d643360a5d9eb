package attempt

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentos/internal/authority"
	"agentos/internal/domain"
	"agentos/internal/memory"
	"agentos/internal/policy"
)

// brief tells an agent all about its task. It stands alone, whether or not the
// conversation is a resumed one.
func brief(job Job, granted authority.Standing, thread, known string) string {
	run, attempt := job.State.Run, job.Attempt
	var b strings.Builder
	section := func(title, text string) {
		if text != "" {
			fmt.Fprintf(&b, "# %s\n\n%s\n\n", title, strings.TrimSpace(text))
		}
	}
	task := job.State.Task(attempt.TaskID)
	if run.GoalID != "" {
		section("Goal", run.Objective)
	} else {
		section("Task", run.Title+"\n\n"+run.Objective)
	}
	section("Your part", assignment(job.State, task))
	section("Context", run.Context)
	section("Constraints", bullets(run.Constraints))
	section("Not part of the goal", bullets(run.NonGoals))

	var done []string
	for _, criterion := range run.Criteria {
		done = append(done, strings.Join(append([]string{criterion.ID + ": " + criterion.Statement}, criterion.Terms()...), "\n  "))
	}
	section("Done when", bullets(done))
	section("The plan", domain.Clip(job.State.Outline(), 16<<10))
	section("Progress so far", job.State.Progress(16<<10))
	section("The sandbox", bullets(slices.Concat(repositories(run), surroundings(granted))))
	section("From memory", known)
	section("Attached so far, in $AGENTOS_ATTACHMENTS", bullets(slices.Sorted(maps.Keys(attempt.Attached))))
	section("The thread so far", thread)
	if attempt.Number > 1 || attempt.Feedback != "" {
		where := []string{"This is a fresh sandbox: processes and ignored files of earlier attempts are gone."}
		for _, c := range run.Workspace.Checkouts {
			if attempt.From[c.Repo.Name] != c.Base {
				where = append(where, fmt.Sprintf("Their work in %s is committed; see it with `git diff %s`.", c.Mount, domain.Short(c.Base)))
			}
		}
		section(fmt.Sprintf("Attempt %d", attempt.Number), strings.Join(where, " ")+" Go on from there.\n\n"+attempt.Feedback)
	}
	// The operator may have pasted a key into the goal.
	return job.Log.Redactor.String(b.String())
}

// fromMemory returns the part of the brief that comes from memory.
func (w *working) fromMemory(ctx context.Context) (string, error) {
	run, task := w.job.State.Run, w.job.State.Task(w.job.Attempt.TaskID)
	// A search reads only so many words, so the most particular come first.
	about := []string{task.Name, domain.Clip(w.job.Attempt.Feedback, 400)}
	for _, criterion := range run.Criteria {
		about = append(about, domain.Headline(criterion.Statement, 100))
	}
	about = append(about, domain.Clip(task.Description, 2<<10), domain.Clip(run.Objective, 2<<10))
	clearance := domain.ClearanceOf(run, func(kind domain.GrantKind, resource string) bool {
		return policy.Allows(w.permit.Manifest, kind, resource)
	})
	entries, err := w.Lessons.Memory.Recall(ctx, clearance, strings.Join(about, "\n"))
	if err != nil || len(entries) == 0 {
		return "", err
	}
	return "These were established earlier, and grant you nothing. Keep to the decisions. Where a fact no longer holds, go by what you see.\n\n" +
		memory.Tell(w.job.Log, entries, ""), nil
}

func surroundings(granted authority.Standing) []string {
	var facts []string
	list := func(kind domain.GrantKind, lead string) {
		if resources := granted.Manifest.Resources(kind); len(resources) > 0 {
			facts = append(facts, lead+strings.Join(resources, ", "))
		}
	}
	switch hosts := granted.Manifest.Resources(domain.GrantHost); {
	case len(hosts) == 0:
		facts = append(facts, "There is no network.")
	case slices.Contains(hosts, policy.Anything):
		facts = append(facts, "Through the proxy you can reach any public address.")
	default:
		list(domain.GrantHost, "Through the proxy you can reach only: ")
	}
	environment := granted.Profile.Environment
	for _, forward := range environment.Forwards {
		if policy.Allows(granted.Manifest, domain.GrantForward, forward.To) {
			facts = append(facts, fmt.Sprintf("localhost:%d leads to %s.", forward.Port, forward.To))
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(environment.Secrets)) {
		if policy.Allows(granted.Manifest, domain.GrantSecret, environment.Secrets[variable]) {
			facts = append(facts, "$"+variable+" holds a secret. Never print it or write it to a file.")
		}
	}
	list(domain.GrantTool, "Your outside tools: ")
	list(domain.GrantFolderRead, "With the fs tools you may read: ")
	list(domain.GrantFolderWrite, "With the fs tools you may write: ")
	list(domain.GrantFolderDelete, "With the fs tools you may delete: ")
	return facts
}

func repositories(run domain.Run) []string {
	var facts []string
	for _, c := range run.Workspace.Checkouts {
		fact := fmt.Sprintf("The repository %s is checked out at %s.", c.Repo.Name, c.Mount)
		if c.Setup.Command != "" {
			fact += " Its dependencies are installed."
		}
		if !c.Write {
			fact += " It is for reading: changes to it are not kept."
		}
		facts = append(facts, fact)
		for _, name := range slices.Sorted(maps.Keys(c.Services)) {
			facts = append(facts, fmt.Sprintf("The service %s is running, started with: %s", name, c.Services[name].Run))
		}
		for _, submodule := range c.Submodules {
			facts = append(facts, fmt.Sprintf("%s/%s is a submodule; changes inside it do not become part of the result.", c.Mount, submodule.Path))
		}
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
