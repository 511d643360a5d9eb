package domain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Plan is one version of a run's graph of tasks. The first holds only the run's own.
type Plan struct {
	ID           string   `json:"id"`
	RunID        string   `json:"runId"`
	Version      int      `json:"version"`
	RiskClass    Level    `json:"riskClass"`
	TaskIDs      []string `json:"taskIds"`
	CriticalPath []string `json:"criticalPath"`
	Approved     bool     `json:"approved"`
	// Signature is equal for plans of the same tasks.
	Signature string `json:"signature,omitempty"`
	Assessment
}

// Proposal is a planner's answer.
type Proposal struct {
	Criteria []Assertion    `json:"criteria,omitempty" jsonschema:"in a draft only: the definition of done"`
	Hosts    []string       `json:"hosts,omitempty" jsonschema:"in a draft only: hosts that the work must reach, besides its package registries"`
	Risk     Risk           `json:"risk,omitzero" jsonschema:"you can raise the goal's class, and never lower it"`
	Forecast float64        `json:"forecastUsd,omitempty" jsonschema:"what you expect the whole goal to cost"`
	Tasks    []ProposedTask `json:"tasks,omitempty" jsonschema:"all the work that is left. A draft of a small goal needs none"`
	Assessment
}

// ProposedTask is a task as a planner states it.
type ProposedTask struct {
	Key             string   `json:"key" jsonschema:"a short name, for dependsOn. The key of an unfinished task of the last plan takes over its work"`
	Name            string   `json:"name"`
	Description     string   `json:"description" jsonschema:"all that its builder needs to know, besides the goal"`
	DependsOn       []string `json:"dependsOn,omitempty" jsonschema:"keys of the tasks whose work it starts from"`
	ExpectedOutputs []string `json:"expectedOutputs,omitempty" jsonschema:"the files or results that it leaves"`
	Budget          float64  `json:"budgetUsd,omitempty" jsonschema:"its share of the budget. Using it up leads to a new plan, so be generous. Default: no share of its own"`
	Agent           string   `json:"agent,omitempty" jsonschema:"default: builder. Use operator for what only a person can do"`
	Rivals          int      `json:"rivals,omitempty" jsonschema:"2 or 3 to have that many builders compete, where the approach is in doubt"`
}

// Review is a reviewer's answer.
type Review struct {
	Verdict  string   `json:"verdict" jsonschema:"approve, reject or unsure"`
	Summary  string   `json:"summary" jsonschema:"what you examined, and what you found"`
	MustFix  []string `json:"mustFix,omitempty" jsonschema:"with reject: each fault, with its file and line"`
	Criteria []Grade  `json:"criteria,omitempty" jsonschema:"one for each criterion that has a rubric"`
	Assessment
}

// The verdicts of a review.
const (
	ReviewApproves = "approve"
	ReviewRejects  = "reject"
	ReviewIsUnsure = "unsure"
)

// Grade is a reviewer's verdict on one rubric.
type Grade struct {
	ID       string `json:"id"`
	Met      bool   `json:"met"`
	Evidence string `json:"evidence" jsonschema:"what you saw that shows it"`
}

// Acceptance is an agent's answer to a handoff.
type Acceptance struct {
	Accept bool   `json:"accept" jsonschema:"whether you take the task, within the grants and budget that task_get shows"`
	Reason string `json:"reason"`
}

// Outline describes the present plan, for people and for agents. One that is yet to be approved is given whole.
func (s *RunState) Outline() string {
	var b strings.Builder
	shown := func(text string) string {
		if s.Plan.Approved {
			return Headline(text, 400)
		}
		return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ")
	}
	for _, id := range s.Plan.TaskIDs {
		t := s.Task(id)
		if t.ParentID == "" {
			continue
		}
		facts := []string{cmp.Or(t.Agent, "the operator"), cmp.Or(string(t.Closed), "open")}
		for _, before := range t.DependsOn {
			facts = append(facts, "after "+s.Task(before).Key)
		}
		if reach := s.Run.Crew[t.Agent].Reach; len(reach) > 0 {
			facts[0] += " with " + strings.Join(reach, " and ")
		}
		if t.Rivals > 1 {
			facts = append(facts, Count(t.Rivals, "rival"))
		}
		if t.Slice > 0 {
			facts = append(facts, t.Slice.String())
		}
		fmt.Fprintf(&b, "- %s: %s (%s)\n  %s\n", t.Key, t.Name, strings.Join(facts, ", "), shown(t.Description))
	}
	for _, a := range s.Plan.Assumptions {
		fmt.Fprintf(&b, "It assumes: %s\n", shown(a.Statement))
	}
	for _, u := range s.Plan.Uncertainties {
		fmt.Fprintf(&b, "Unknown, of %s impact: %s\n", u.Impact, shown(u.Unknown))
	}
	for _, gap := range s.Plan.InformationGaps {
		fmt.Fprintf(&b, "Missing: %s\n", shown(gap))
	}
	return strings.TrimSpace(b.String())
}

// Progress is the run's log of what has been tried and what came of it, oldest first. It only
// ever grows. If it is over limit bytes, the oldest entries are left out.
func (s *RunState) Progress(limit int) string {
	ended := slices.DeleteFunc(slices.Clone(s.Attempts), (*Attempt).Live)
	slices.SortStableFunc(ended, func(a, b *Attempt) int { return a.EndedAt.Compare(b.EndedAt) })
	var lines []string
	for _, a := range slices.Backward(ended) {
		line := s.progressOf(a)
		if limit -= len(line); limit < 0 {
			lines = append(lines, "(earlier entries are left out)")
			break
		}
		if line != "" {
			lines = append(lines, "- "+line)
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

func (s *RunState) progressOf(a *Attempt) string {
	name := s.Task(a.TaskID).Name
	evaluation := last(s.Evaluations, func(e *Evaluation) bool { return e.AttemptID == a.ID })
	switch {
	case evaluation != nil && a.Kind == KindCheck:
		return fmt.Sprintf("%s: the checks of %s: %s", name, Short(evaluation.Digest), evaluation.Status)
	case a.Kind == KindMerge && (!s.Chain() || a.End.Reason != EndFinished):
		return fmt.Sprintf("%s: the merge of its work: %s", name, cmp.Or(a.End.Cause, string(a.End.Reason)))
	case a.Kind != KindAgent:
		return ""
	}
	line := fmt.Sprintf("%s: attempt %d by %s: %s", name, a.Number, a.Agent, Headline(cmp.Or(a.End.Cause, string(a.End.Reason)), 200))
	if a.Summary != "" && a.Route.Command == "" {
		line += ". It said: " + Headline(strings.Join(strings.Fields(a.Summary), " "), 400)
	}
	return line
}
