package domain

import (
	"maps"
	"slices"
)

// Member is an agent of a run's crew.
type Member struct {
	Route        Route    `json:"route,omitzero"` // zero: the run's own
	Capabilities []string `json:"capabilities,omitempty"`
	Inherits     bool     `json:"inherits,omitempty"`
	// Risk is the floor for a goal that it builds on, and Reach what its own grants add to the goal's.
	Risk  Risk     `json:"risk,omitzero"`
	Reach []string `json:"reach,omitempty"`
}

// The agents that take a goal's roles, where its crew has them.
const (
	Builder      = "builder"
	Planner      = "planner"
	Reviewer     = "reviewer"
	Specialist   = "security-reviewer"
	Orchestrator = "orchestrator"
)

// Roles are the agents with a part of their own in a goal.
var Roles = []string{Builder, Planner, Reviewer, Specialist, Orchestrator}

// Has reports whether an agent of the crew can take the goal's repository.
func (m *Mandate) Has(agent string) bool { return m.Crew[agent].Inherits }

// Builds reports whether an agent with these capabilities may be given a goal's tasks.
func Builds(capabilities []string) bool {
	return len(capabilities) == 0 || slices.Contains(capabilities, "code.write")
}

// Builders lists the agents that a goal's tasks can be given to.
func (m *Mandate) Builders() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Crew)), func(name string) bool {
		return !m.Has(name) || slices.Contains(Roles, name) || !Builds(m.Crew[name].Capabilities)
	})
	return append([]string{Builder}, others...)
}
