package domain

import (
	"time"
)

// Status is where a goal, and its run, stands.
type Status string

// The statuses of a goal and of a run. A run is paused, stopped, completed or
// cancelled only once no sandbox of it is alive and its work is on its branch.
const (
	Draft            Status = "draft"
	AwaitingApproval Status = "awaiting-approval"
	Active           Status = "active"
	Blocked          Status = "blocked" // waiting for an answer in the inbox
	Paused           Status = "paused"
	Stopped          Status = "stopped"
	Completed        Status = "completed"
	Cancelled        Status = "cancelled"
)

// Statuses lists every Status.
var Statuses = []Status{Draft, AwaitingApproval, Active, Blocked, Paused, Stopped, Completed, Cancelled}

// Final reports whether the operator can no longer go on from s. Only an open pull request sends a completed run back to work.
func (s Status) Final() bool { return s == Completed || s == Cancelled }

// StopReason is the rail that stopped a run.
type StopReason string

// The rails.
const (
	StopSpend  StopReason = "spend" // the cap on cost or on tokens
	StopTime   StopReason = "time"
	StopStuck  StopReason = "stuck" // out of attempts, or the same failure again and again
	StopPolicy StopReason = "policy"
	StopError  StopReason = "error" // something that only the operator can mend
)

// Goal is the operator's durable statement of an outcome. All but its identity
// follows its current run.
type Goal struct {
	GoalIdentity
	Standing
}

// GoalIdentity is what a goal has besides its run.
type GoalIdentity struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	PlanID  string `json:"planId"`
	Assessment
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Mandate is what the operator approves: the outcome, its proof and its bounds.
type Mandate struct {
	Title       string     `json:"title"`
	Objective   string     `json:"objective"`
	Context     string     `json:"context,omitempty"`
	Constraints []string   `json:"constraints,omitempty"`
	NonGoals    []string   `json:"nonGoals,omitempty"`
	Priority    int        `json:"priority"` // higher leaves the queue first
	Deadline    *time.Time `json:"deadline,omitempty"`
	// Criteria are the definition of done.
	Criteria []Criterion `json:"criteria"`
	Risk     Risk        `json:"risk"`
	Budget   Budget      `json:"budget"`
	// StepCriteria are a template's. They judge its checked steps, and not the whole.
	StepCriteria []Criterion `json:"stepCriteria,omitempty"`
	// Required are the project's standing criteria, which join whatever Criteria are stated or drafted.
	Required []Criterion `json:"required,omitempty"`
	// Postmortem is set on the run that reviews it.
	Postmortem string `json:"postmortemId,omitempty"`
	// Stated are the limits that a card names itself. The rest follow its agent until it starts.
	Stated Budget `json:"stated,omitzero"`
	// Branch names the result's branch below agentos/. Default: from the title.
	Branch  string  `json:"branchName,omitempty"`
	Sending Sending `json:"sending,omitzero"`
	Issue   *Issue  `json:"issue,omitempty"`
	Route   Route   `json:"route"`
	Routing Routing `json:"routing,omitzero"`
	// Crew are the other agents that may work on it, by name.
	Crew map[string]Member `json:"crew,omitempty"`
	// Forecast is what its planner expects it to cost.
	Forecast  Money     `json:"forecastUsd,omitempty"`
	Authority Authority `json:"authority"`
	Workspace Workspace `json:"workspace"`
}

// Authority is what a goal or a lone task says about what its agents may reach and change.
type Authority struct {
	// Hosts are granted to an agent that inherits from its goal.
	Hosts []string `json:"hosts,omitempty"`
	// Policy narrows what the agent would otherwise be granted.
	Policy Policy `json:"policy,omitzero"`
	// Protected adds globs to the paths that are protected by default.
	Protected []string `json:"protected,omitempty"`
	// AllowedTestChanges are protected paths whose change is approved in advance.
	AllowedTestChanges []string `json:"allowedTestChanges,omitempty"`
}
