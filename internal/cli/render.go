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
	"agentos/internal/workspace"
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

// header shows what a goal may do and reach.
func header(paint painter, goal domain.Goal) string {
	w, route := goal.Workspace, goal.Route
	f := &fields{paint: paint}
	fmt.Fprintf(f, "%s  %s\n", paint.in(bold, plain(goal.Title)), paint.in(faint, goal.ID))
	f.add("repo", fmt.Sprintf("%s at %s", w.Repo.Source, domain.Short(w.Base)))
	f.add("agent", fmt.Sprintf("%s with %s, in %s", route.Backend, cmp.Or(route.Model, "any priced model that has a key"), route.Target))
	f.add("limits", goal.Budget.String())
	if w.Setup.Custom {
		f.add("setup", w.Setup.Command)
	} else if len(w.Setup.Ecosystems) > 0 {
		f.add("setup", "detected for "+strings.Join(w.Setup.Ecosystems, ", ")+":\n"+w.Setup.Command)
	}
	f.add("services", strings.Join(slices.Sorted(maps.Keys(w.Services)), ", "))
	f.add("network", cmp.Or(strings.Join(workspace.Hosts(goal.Mandate), ", "), "none"))
	return f.String()
}

// show prints where a goal stands, and what to do next.
func (s *session) show(goal api.GoalState) error {
	return s.showWith(goal, strings.Join(nextSteps(goal), "\n"))
}

func (s *session) showWith(goal api.GoalState, next string) error {
	if s.json {
		return s.printJSON(goal)
	}
	_, err := fmt.Fprint(s.stdout, summary(painterFor(s.stdout), goal, next))
	return err
}

func summary(paint painter, goal api.GoalState, next string) string {
	f := &fields{paint: paint}
	fmt.Fprintf(f, "\n%s  %s  %s\n", headline(paint, goal.Goal), plain(goal.Title), paint.in(faint, goal.ID))
	if ending := goal.Ending; ending != nil {
		f.add("why", ending.Cause)
		f.add("output", domain.Clip(strings.TrimSpace(ending.Output), 3000))
	}
	for _, criterion := range goal.Criteria {
		note := cmp.Or(criterion.Summary, "not judged yet")
		if criterion.Approval != nil {
			note = strings.TrimPrefix(criterion.Summary+"; accepted by "+criterion.Approval.By, "; ")
		}
		name := cmp.Or(criterion.Evaluator.Command, criterion.Statement)
		fmt.Fprintf(f, "  %s %s  %s\n", mark(paint, criterion.Status), plain(domain.Headline(name, 100)), paint.in(faint, plain(note)))
	}
	if goal.Route.Command == "" && goal.Question == nil {
		f.add("agent", domain.Clip(goal.Summary, 1200))
	}
	if goal.Commit != "" {
		f.add("branch", fmt.Sprintf("%s at %s", cmp.Or(goal.Branch, "none yet; the work is"), domain.Short(goal.Commit)))
	}
	f.add("spent", fmt.Sprintf("%s of %s, in %s and %s", goal.Spend, goal.Budget.Cost, domain.Count(goal.Attempts, "attempt"), goal.Elapsed.Std().Round(time.Second)))
	if goal.Question != nil {
		fmt.Fprintf(f, "\n%s\n", question(paint, *goal.Question))
	}
	if next != "" {
		fmt.Fprintf(f, "\n%s\n", plain(next))
	}
	return f.String()
}

func headline(paint painter, goal domain.Goal) string {
	judged := slices.ContainsFunc(goal.Criteria, func(c domain.Criterion) bool { return c.Approval != nil })
	switch {
	case goal.Status == domain.Completed && judged:
		return paint.in(green, "Completed on your judgement")
	case goal.Status == domain.Completed:
		return paint.in(green, "Completed and proven")
	case goal.Status == domain.Stopped:
		return paint.in(red, fmt.Sprintf("Stopped (%s)", goal.StopReason))
	case goal.Status == domain.Blocked:
		return paint.in(yellow, "Waiting for you")
	default:
		status := strings.ReplaceAll(string(goal.Status), "-", " ")
		return paint.in(bold, strings.ToUpper(status[:1])+status[1:])
	}
}

func nextSteps(goal api.GoalState) []string {
	var steps []string
	if goal.Commit != "" {
		steps = append(steps, "Read the change:  agentos diff "+goal.ID)
	}
	switch {
	case goal.Status == domain.AwaitingApproval:
		steps = append(steps, "Start it:  agentos goal approve "+goal.ID)
	case goal.Status == domain.Active:
		steps = append(steps, "Follow it:  agentos logs "+goal.ID+" -f")
	case goal.Commit != "" && goal.Branch == "":
		steps = append(steps, "Get its branch:   agentos checkout "+goal.ID)
	case goal.Status == domain.Completed && goal.Branch != "":
		steps = append(steps, "Take it:          git merge "+goal.Branch)
	}
	if goal.Question != nil {
		steps = append(steps, "Answer:           agentos inbox answer "+goal.Question.ID+" TEXT")
	}
	if goal.Ending != nil && goal.Ending.Remedy != "" {
		steps = append(steps, goal.Ending.Remedy)
	}
	return steps
}

// question shows all that it takes to decide.
func question(paint painter, item domain.InboxItem) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s\n", paint.in(bold, plain(item.Question.Question)), paint.in(faint, item.ID))
	for _, doubt := range item.Evidence {
		fmt.Fprintf(&b, "\n  %s\n", plain(doubt.Summary))
		if doubt.Detail != "" {
			// The bar marks what an agent may have written.
			fmt.Fprintf(&b, "%s\n", indent(plain(doubt.Detail), paint.in(faint, "  │ ")))
		}
		if doubt.ArtifactID != "" && strings.Contains(doubt.Detail, "bytes left out") {
			fmt.Fprintf(&b, "  The whole diff: agentos artifact %s\n", doubt.ArtifactID)
		}
	}
	fmt.Fprintf(&b, "\n  %s\n\n", plain(item.Recommendation))
	for i, option := range item.Options {
		fmt.Fprintf(&b, "  %d  %s %s\n", i+1, paint.in(bold, fmt.Sprintf("%-7s", plain(option.ID))), plain(option.Consequence))
	}
	fmt.Fprintf(&b, "  %s", paint.in(faint, fmt.Sprintf("With no answer by %s: %s.", when(item.DueAt), plain(item.Default))))
	return b.String()
}
