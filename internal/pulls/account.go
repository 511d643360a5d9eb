package pulls

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// account writes a run up for GitHub. All text but its own is made inert, and stands in code, where Markdown and HTML mean nothing.
type account struct {
	*domain.RunState
	want   domain.Showing
	spend  domain.Money
	redact func(string) string
}

func (a account) inert(text string) string {
	return strings.ReplaceAll(domain.Inert(a.redact(text)), "<!--", "<!\u200b--")
}

var ticks = regexp.MustCompile("`{3,}")

func (a account) block(text string, limit int) string {
	text = ticks.ReplaceAllString(a.inert(domain.Clip(strings.TrimSpace(a.redact(text)), limit)), "``")
	return "```text\n" + text + "\n```"
}

func (a account) span(text string, limit int) string {
	return "` " + a.inert(strings.NewReplacer("`", "'", "\r", " ").Replace(domain.Headline(a.redact(text), limit))) + " `"
}

func (a account) title() string { return a.inert(domain.Headline(a.redact(a.Run.Title), 200)) }

// current reports whether the run's criteria speak of the commit that is shown.
func (a account) current() bool {
	return a.Chain() || a.Run.Commits[a.Run.Workspace.Proposing().Repo.Name] == a.want.Commit
}

func (a account) body() string {
	run := a.Run
	noun, id := a.Subject()
	parts := []string{"## Objective", a.block(cmp.Or(run.Objective, run.Title), 8<<10)}
	if issue := run.Issue; issue != nil {
		in := issue.Repo
		if in == run.Workspace.Proposing().Remote.GitHub {
			in = ""
		}
		parts = append(parts, fmt.Sprintf("Closes %s#%d.", in, issue.Number))
	}
	parts = append(parts, "## Criteria and evidence", a.criteria())
	if summary := a.summary(); summary != "" {
		parts = append(parts, "## The agent's account", "AgentOS has not checked this.", a.block(summary, 8<<10))
	}
	cost := fmt.Sprintf("%s of %s, in %s.", a.spend, run.Budget.Cost, domain.Count(a.AgentAttempts(), "attempt"))
	return strings.Join(append(parts, "## Cost", cost, fmt.Sprintf("Opened by AgentOS for the %s `%s`, which is %s.", noun, id, a.want.Status)), "\n\n")
}

var marks = map[domain.Verdict]string{domain.Passed: "✅", domain.Failed: "❌", domain.Pending: "⏳", domain.Inconclusive: "❔", domain.Waived: "➖"}

func (a account) criteria() string {
	if len(a.shownCriteria()) == 0 {
		return "No criterion has been tried on it, so AgentOS has checked nothing."
	}
	on := a.want.Commit
	if step := a.checkedStep(); step != nil {
		on = "the work of the step " + a.span(step.Name, 100)
	}
	lines := []string{fmt.Sprintf("AgentOS ran the checks itself, in a fresh sandbox, on %s.\n", on)}
	for _, c := range a.shownCriteria() {
		line := fmt.Sprintf("- %s **%s** %s", marks[c.Status], c.Status, a.span(c.Statement, 200))
		if c.Summary != "" {
			line += ": " + a.span(c.Summary, 300)
		}
		if c.JudgedBy != "" {
			line += " (a model's judgement)"
		}
		if c.Approval != nil {
			line += " (accepted by " + a.span(c.Approval.By, 60) + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// checkedStep returns the last of a template's steps that its criteria have been tried on, or nil.
func (a account) checkedStep() *domain.Task {
	if check := a.Latest(domain.KindCheck); check != nil && a.Chain() {
		return a.Task(check.TaskID)
	}
	return nil
}

// shownCriteria are as they stood on the commit that is shown, which later work may have left behind.
func (a account) shownCriteria() []domain.Criterion {
	if step := a.checkedStep(); step != nil {
		return a.CriteriaOf(step)
	}
	criteria, name := slices.Clone(a.Run.Criteria), a.Run.Workspace.Proposing().Repo.Name
	for i := 0; !a.current() && i < len(criteria); i++ {
		c := &criteria[i]
		c.Status, c.Summary, c.JudgedBy, c.Approval = domain.Pending, "", "", nil
		for _, e := range a.Evaluations {
			at := slices.IndexFunc(e.Results, func(r domain.CriterionResult) bool { return r.CriterionID == c.ID })
			if at >= 0 && a.Attempt(e.AttemptID).From[name] == a.want.Commit {
				c.Status, c.Summary, c.JudgedBy = e.Results[at].Status, e.Results[at].Summary, e.Results[at].JudgedBy
			}
		}
	}
	return criteria
}

// summary is the last builder's own words.
func (a account) summary() string {
	if last := a.LatestBuilder(); last != nil && (a.want.Commit == "" || a.current()) {
		return last.Summary
	}
	return ""
}

func (a account) status() (state, description string) {
	met := 0
	for _, c := range a.shownCriteria() {
		if c.Met() {
			met++
		}
	}
	description = fmt.Sprintf("%d of %d criteria met", met, len(a.shownCriteria()))
	if len(a.shownCriteria()) == 0 {
		description = "No criteria, so nothing was checked"
	}
	switch a.want.Status {
	case domain.Completed:
		return "success", description
	case domain.Active:
		return "pending", description + "; not complete yet"
	default:
		return "failure", description + "; the work is " + string(a.want.Status)
	}
}

func (a account) round() string {
	text := fmt.Sprintf("Round %d is done, and the branch is at %s.", a.want.Round, a.want.Commit)
	if last := a.LatestBuilder(); a.summary() != "" && slices.Index(a.Attempts, last) >= a.Run.Outward.Rounds[a.want.Round-1] {
		text += " The agent says:\n\n" + a.block(a.summary(), 8<<10)
	}
	return text
}

// outcome says how the run has ended. The cause of an error stays with the operator, as it may tell of the server.
func (a account) outcome(pull *domain.PullRequest) string {
	noun, id := a.Subject()
	text := fmt.Sprintf("AgentOS: the %s `%s` is %s", noun, id, a.want.Status)
	if ending := a.Run.Ending; ending != nil && ending.StopReason != domain.StopError && ending.StopReason != domain.StopPolicy {
		text += ": " + a.span(ending.Cause, 300)
	}
	text += fmt.Sprintf(". It cost %s.", a.spend)
	switch {
	case pull != nil:
		text += "\n\nThe work is in " + pull.URL
	case a.want.Status == domain.Completed && a.summary() != "":
		text += " The agent says:\n\n" + a.block(a.summary(), 32<<10)
	}
	return text
}
