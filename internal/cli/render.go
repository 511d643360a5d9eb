package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentos/internal/api"
	"agentos/internal/domain"
)

// The functions here return text that is safe for a terminal: whatever came from
// the server passes through plain before any style is added.

func mark(paint painter, verdict domain.Verdict) string {
	switch verdict {
	case domain.Passed:
		return paint.in(green, "✓")
	case domain.Failed:
		return paint.in(red, "✗")
	case domain.Inconclusive, domain.Waived:
		return paint.in(yellow, "?")
	default:
		return paint.in(faint, "·")
	}
}

type fields struct {
	strings.Builder
	paint painter
}

func (f *fields) add(name, value string) {
	if value != "" {
		fmt.Fprintf(f, "  %s %s\n", f.paint.in(faint, fmt.Sprintf("%-8s", name)), strings.TrimSpace(indent(plain(value), strings.Repeat(" ", 11))))
	}
}

// header shows what a goal or a task may do and reach.
func header(paint painter, it subject) string {
	f := &fields{paint: paint}
	fmt.Fprintf(f, "%s  %s\n", paint.in(bold, plain(it.Title)), paint.in(faint, it.id))
	if it.project != domain.DefaultProject {
		f.add("project", it.project)
	}
	if it.task != nil && it.task.Role == domain.RoleOperator {
		return f.String()
	}
	if it.Agent != "" {
		f.add("agent", routeLine(it.Mandate, it.Agent))
	}
	f.add("sign-in", subscriptions(it))
	f.add("limits", it.Budget.String())
	if it.Forecast > it.Budget.Cost {
		f.add("forecast", it.Forecast.String()+", which is over the cap")
	} else if it.Forecast > 0 {
		f.add("forecast", it.Forecast.String())
	}
	if it.Risk.Class != domain.Low {
		f.add("risk", string(it.Risk.Class)+": "+strings.Join(it.Risk.Reasons, "; "))
	}
	for _, c := range it.Workspace.Checkouts {
		place := fmt.Sprintf("%s at %s", c.Repo.Source, domain.Short(c.Base))
		if !c.Write {
			place += ", to read"
		}
		if f.add("repo", place); c.Remote != nil {
			f.add("push", c.Remote.Terms())
		}
		if c.Setup.Custom {
			f.add("setup", c.Setup.Command)
		} else if len(c.Setup.Ecosystems) > 0 {
			f.add("setup", "detected for "+strings.Join(c.Setup.Ecosystems, ", ")+":\n"+c.Setup.Command)
		}
		f.add("services", strings.Join(slices.Sorted(maps.Keys(c.Services)), ", "))
	}
	reach := func(kind domain.GrantKind) string { return strings.Join(it.Manifest.Resources(kind), ", ") }
	if it.Agent == "" {
		return f.String() // each step has grants of its own
	}
	if it.task != nil && len(it.Workspace.Checkouts) == 0 {
		f.add("repo", "none: its agent has none in "+projectFile)
	}
	f.add("network", cmp.Or(reach(domain.GrantHost), "none"))
	if searches := it.Manifest.WebSearches(); searches > 0 {
		f.add("search", "the web, at the provider, up to "+domain.Count(searches, "time")+" in each model call")
	}
	f.add("forwards", reach(domain.GrantForward))
	f.add("tools", reach(domain.GrantTool))
	if secrets := reach(domain.GrantSecret); secrets != "" {
		f.add("secrets", secrets+": the agent can read these")
	}
	return f.String()
}

// show prints where a goal or a task stands, and what to do next.
func (s *session) show(it subject) error { return s.showWith(it, strings.Join(nextSteps(it), "\n")) }

func (s *session) showWith(it subject, next string) error {
	if s.json {
		return s.printJSON(it.whole)
	}
	_, err := fmt.Fprint(s.stdout, summary(painterFor(s.stdout), it, next))
	return err
}

// termsOf is what a criterion's line leaves out. That line names a check by its command, and so lacks any words for it.
func termsOf(c domain.Criterion) []string {
	if c.Evaluator.Type == domain.EvaluatorCommand && !strings.Contains(c.Statement, "`"+c.Evaluator.Command+"`") {
		return append([]string{c.Statement}, c.Terms()...)
	}
	return c.Terms()
}

func summary(paint painter, it subject, next string) string {
	f := &fields{paint: paint}
	fmt.Fprintf(f, "\n%s  %s  %s\n", headline(paint, it), plain(it.Title), paint.in(faint, it.id))
	if it.task != nil {
		cardFields(f, it.task)
	}
	if ending := it.Ending; ending != nil {
		f.add("why", ending.Cause)
		f.add("output", domain.Clip(strings.TrimSpace(ending.Output), 7<<10))
	}
	for _, criterion := range it.Criteria {
		note := cmp.Or(criterion.Summary, "not judged yet")
		if w := criterion.Waiver; w != nil && criterion.Status != domain.Waived {
			note += fmt.Sprintf("; waived for this %s until %s", w.Scope, when(w.ExpiresAt))
		}
		if criterion.JudgedBy != "" {
			note += "; a model's judgement, by " + criterion.JudgedBy
		}
		if criterion.Approval != nil {
			note = strings.TrimPrefix(criterion.Summary+"; accepted by "+criterion.Approval.By, "; ")
		}
		fmt.Fprintf(f, "  %s %s %s  %s\n", mark(paint, criterion.Status), paint.in(faint, criterion.ID), nameOf(criterion, 100), paint.in(faint, plain(note)))
		// Nothing is approved unseen.
		if terms := termsOf(criterion); it.Status == domain.AwaitingApproval && len(terms) > 0 {
			fmt.Fprintf(f, "%s\n", indent(plain(strings.Join(terms, "\n")), "       "))
		}
	}
	if it.Status == domain.AwaitingApproval {
		f.add("plan", it.Outline)
	} else if it.task == nil || it.task.ChainID == "" {
		f.add("tasks", stepLines(it.Steps))
	}
	if it.Question == nil && (it.Route.Command == "" || it.task != nil && it.Status == domain.Completed) {
		f.add("it says", domain.Clip(it.Summary, 1200))
	}
	for _, change := range it.Changes {
		text := fmt.Sprintf("%s at %s", cmp.Or(change.Branch, "none yet; the work is"), domain.Short(change.Commit))
		if len(it.Workspace.Checkouts) > 1 {
			text += " in " + change.Repo
		}
		f.add("branch", text)
	}
	remoteFields(f, it.Standing)
	for _, name := range slices.Sorted(maps.Keys(it.Attached)) {
		f.add("attached", name+": agentos artifact "+it.Attached[name].ArtifactID)
	}
	if it.task == nil || it.task.Role != domain.RoleOperator && it.task.Schedule == nil || it.Attempts > 0 {
		f.add("spent", fmt.Sprintf("%s of %s, in %s and %s", it.Spend, it.Budget.Cost, domain.Count(it.Attempts, "attempt"), it.Elapsed.Std().Round(time.Second)))
	}
	if it.Question != nil {
		fmt.Fprintf(f, "\n%s\n", question(paint, *it.Question))
	}
	if next != "" {
		fmt.Fprintf(f, "\n%s\n", plain(next))
	}
	return f.String()
}

func cardFields(f *fields, task *api.TaskState) {
	if task.ChainID != "" {
		f.add("step", fmt.Sprintf("%d of the chain %s", task.ChainIndex, task.ChainID))
	}
	if task.Source != nil {
		f.add("from", task.Source.String())
	}
	if routine := task.Routine; routine != nil {
		f.add("runs", cmp.Or(slotLines(routine.Upcoming), routine.Paused))
	}
}

func stepLines(all []domain.Step) string {
	var lines []string
	for _, step := range all {
		if step.Origin == domain.Consulted && step.Status != domain.TaskDoing && step.Closed != domain.GivenUp {
			continue
		}
		state := string(step.Status)
		if step.Closed != "" && step.Closed != domain.Finished {
			state = string(step.Closed)
		}
		line := fmt.Sprintf("%s  %-7s  %s, by %s", step.ID, state, step.Name, cmp.Or(step.Agent, "you"))
		if step.Cause != "" {
			line += ": " + domain.Headline(step.Cause, 200)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func nameOf(c domain.Criterion, length int) string {
	if c.Evaluator.Type == domain.EvaluatorCommand {
		return plain(domain.Headline(c.Evaluator.Command, length))
	}
	return plain(domain.Headline(c.Statement, length))
}

func headline(paint painter, it subject) string {
	judged := slices.ContainsFunc(it.Criteria, func(c domain.Criterion) bool { return c.Approval != nil || c.Status == domain.Waived })
	switch {
	case it.task != nil && it.task.Card() && (it.task.ChainID != "" || it.task.Agent == "" || it.Status == domain.AwaitingApproval || it.task.Gate && len(it.Criteria) == 0 && it.Status == domain.Completed):
		column := standingOf(it.task.Task)
		return paint.in(bold, strings.ToUpper(column[:1])+column[1:])
	case it.Status == domain.Completed && len(it.Criteria) == 0:
		return paint.in(green, "Done, unverified")
	case it.Status == domain.Completed && judged:
		return paint.in(green, "Completed on your judgement")
	case it.Status == domain.Completed && slices.ContainsFunc(it.Criteria, func(c domain.Criterion) bool { return c.JudgedBy != "" }):
		return paint.in(green, "Completed on a model's review")
	case it.Status == domain.Completed:
		return paint.in(green, "Completed and proven")
	case it.Status == domain.Stopped:
		return paint.in(red, fmt.Sprintf("Stopped (%s)", it.StopReason))
	case it.Status == domain.Blocked:
		return paint.in(yellow, "Waiting for you")
	default:
		status := strings.ReplaceAll(string(it.Status), "-", " ")
		return paint.in(bold, strings.ToUpper(status[:1])+status[1:])
	}
}

func nextSteps(it subject) []string {
	var steps []string
	if it.Commit != "" {
		steps = append(steps, "Read the change:  agentos diff "+it.id)
	}
	switch {
	case it.Status == domain.AwaitingApproval && it.task != nil && it.task.Role == domain.RoleOperator:
		steps = append(steps, "Mark it done:        "+it.command("done"), "Give it to an agent: "+it.command("edit")+" --agent NAME")
	case it.Status == domain.AwaitingApproval && it.task != nil:
		steps = append(steps, "Run it now: "+it.command("run"))
	case it.Status == domain.AwaitingApproval:
		steps = append(steps, "Start it:  "+it.command("approve"), "Change it: "+it.command("edit")+" --help")
	case it.Status == domain.Active || it.Status == domain.Draft:
		steps = append(steps, "Follow it:  agentos logs "+it.id+" -f")
	case it.Pull != nil && it.Pull.State == domain.PullOpen:
		steps = append(steps, "Review it:        "+it.Pull.URL)
	case it.Pull != nil && it.Pull.State == domain.PullMerged:
	case it.Commit != "" && (it.Branch == "" || !it.Workspace.Checkouts[0].Repo.Local):
		steps = append(steps, "Get its branch:   agentos checkout "+it.id)
	case it.Status == domain.Completed && it.Branch != "":
		steps = append(steps, "Take it:          git merge "+it.Branch)
	}
	for _, step := range it.Steps {
		if step.Unmerged && step.Closed != domain.Dropped && it.Ending != nil {
			steps = append(steps, fmt.Sprintf("Unmerged work:    agentos checkout %s  (%s)", step.ID, step.Name))
		}
	}
	if it.Question != nil && it.Question.Kind == domain.AboutGate {
		steps = append(steps, "Approve it:       agentos task done "+it.Question.TaskID, "Send it back:     agentos task send-back "+it.Question.TaskID+" COMMENTS")
	} else if it.Question != nil {
		steps = append(steps, "Answer:           agentos inbox answer "+it.Question.ID+" TEXT")
	}
	if it.Ending != nil && it.Ending.Remedy != "" {
		steps = append(steps, it.Ending.Remedy)
	}
	return steps
}

// continued marks an agent's later lines as its own, so that none can pass for an option or for another question.
func continued(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(plain(text)), "\n", "\n  │ ")
}

// question shows all that it takes to decide.
func question(paint painter, item domain.InboxItem) string {
	var b strings.Builder
	asker := ""
	if item.Kind == domain.AboutTask {
		asker = item.Agent + " asks: "
	}
	fmt.Fprintf(&b, "%s  %s\n", paint.in(bold, continued(asker+item.Question.Question)), paint.in(faint, item.ID+", "+string(item.Severity)))
	for _, doubt := range item.Evidence {
		if doubt.Kind == domain.DoubtFile {
			doubt.Summary += "  (agentos artifact " + doubt.ArtifactID + ")"
		}
		fmt.Fprintf(&b, "\n  %s\n", plain(doubt.Summary))
		if doubt.Detail != "" {
			// The bar marks what an agent may have written.
			fmt.Fprintf(&b, "%s\n", indent(plain(doubt.Detail), paint.in(faint, "  │ ")))
		}
		if doubt.ArtifactID != "" && strings.Contains(doubt.Detail, "bytes left out") {
			fmt.Fprintf(&b, "  The whole diff: agentos artifact %s\n", doubt.ArtifactID)
		}
	}
	fmt.Fprintf(&b, "\n  %s\n\n", continued(item.Recommendation))
	for i, option := range item.Options {
		name := ""
		if item.Kind != domain.AboutTask {
			name = fmt.Sprintf("%-9s", plain(option.ID))
		}
		fmt.Fprintf(&b, "  %d  %s%s\n", i+1, paint.in(bold, name), strings.TrimSpace(indent(plain(option.Consequence), "       ")))
	}
	if item.Kind == domain.AboutApproval {
		fmt.Fprintf(&b, "  To change the arguments: agentos inbox answer %s approve --edit\n", item.ID)
	}
	fmt.Fprintf(&b, "  %s", paint.in(faint, fmt.Sprintf("With no answer by %s: %s", when(item.DueAt), continued(item.Default))))
	return b.String()
}
