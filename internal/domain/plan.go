package domain

import (
	"cmp"
	"fmt"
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

// Acceptance is an agent's answer to a handoff.
type Acceptance struct {
	Accept bool   `json:"accept" jsonschema:"whether you take the task, within the grants and budget that task_get shows"`
	Reason string `json:"reason"`
}

// Advice is an orchestrator's answer to work that keeps failing in one way.
type Advice struct {
	Diagnosis    string `json:"diagnosis" jsonschema:"why it keeps failing, and what you saw that shows it"`
	Action       Action `json:"action" jsonschema:"retry, fork, handoff, revise-plan or stop"`
	Instructions string `json:"instructions,omitempty" jsonschema:"what is to be different. With stop: what the operator should do"`
	Agent        string `json:"agent,omitempty" jsonschema:"with handoff: another of the builders"`
	Assessment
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
