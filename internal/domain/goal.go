package domain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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

// Budget holds a run's hard limits.
type Budget struct {
	Cost   Money `json:"costUsd"`
	Tokens int64 `json:"tokens,omitempty"` // zero: no cap
	// Contingency is added to Cost, once, when that is used up.
	Contingency Money `json:"contingencyUsd,omitempty"`
	// Time counts only while an attempt runs, not in a queue or waiting for the operator.
	Time     Duration `json:"time"`
	Attempts int      `json:"attempts"` // that fail; one that is cut short does not count
	// StuckThreshold is how many attempts in a row may get no further, however their failures vary. Zero: DefaultStuckThreshold.
	StuckThreshold int `json:"stuckThreshold,omitempty"`
	// CheckTime bounds one run of one check.
	CheckTime Duration `json:"checkTime"`
	// Compute caps the time of all its sandboxes together, and Outside the part of Cost that outside tools may take. Zero: no cap.
	Compute Duration `json:"compute,omitempty"`
	Outside Money    `json:"outsideUsd,omitempty"`
}

// DefaultCap is the cost of a budget that names none.
const DefaultCap = 10 * Dollar

// DefaultStuckThreshold is that of a budget that names none.
const DefaultStuckThreshold = 19

// With returns b with every limit that other sets.
func (b Budget) With(other Budget) Budget {
	return Budget{
		Cost: cmp.Or(other.Cost, b.Cost), Tokens: cmp.Or(other.Tokens, b.Tokens),
		Time: cmp.Or(other.Time, b.Time), Attempts: cmp.Or(other.Attempts, b.Attempts),
		CheckTime: cmp.Or(other.CheckTime, b.CheckTime), Contingency: cmp.Or(other.Contingency, b.Contingency),
		StuckThreshold: cmp.Or(other.StuckThreshold, b.StuckThreshold), Compute: cmp.Or(other.Compute, b.Compute), Outside: cmp.Or(other.Outside, b.Outside),
	}
}

func (b Budget) String() string {
	text := fmt.Sprintf("%s, %s, %s", b.Cost, b.Time, Count(b.Attempts, "attempt"))
	if b.Contingency > 0 {
		text += fmt.Sprintf(", and %s more if it needs it", b.Contingency)
	}
	if b.Tokens > 0 {
		text += fmt.Sprintf(", %d tokens", b.Tokens)
	}
	if b.Compute > 0 {
		text += fmt.Sprintf(", %s of compute", b.Compute)
	}
	if b.Outside > 0 {
		text += fmt.Sprintf(", at most %s on outside tools", b.Outside)
	}
	return text
}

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

// Has reports whether an agent of the crew can take the goal's repository.
func (m *Mandate) Has(agent string) bool { return m.Crew[agent].Inherits }

// Builds reports whether an agent with these capabilities may be given a goal's tasks.
func Builds(capabilities []string) bool {
	return len(capabilities) == 0 || slices.Contains(capabilities, "code.write")
}

// Roles are the agents with a part of their own in a goal.
var Roles = []string{Builder, Planner, Reviewer, Specialist, Orchestrator}

// Builders lists the agents that a goal's tasks can be given to.
func (m *Mandate) Builders() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Crew)), func(name string) bool {
		return !m.Has(name) || slices.Contains(Roles, name) || !Builds(m.Crew[name].Capabilities)
	})
	return append([]string{Builder}, others...)
}

// Route says which harness runs which model, and where.
type Route struct {
	Policy  string `json:"policy"` // how the rest was chosen
	Backend string `json:"backend"`
	Model   string `json:"model,omitempty"`
	Asked   string `json:"asked,omitempty"` // the model as the agent's profile had it: an alias, or nothing
	Target  string `json:"target"`
	Command string `json:"command,omitempty"` // the command backend's shell line
	Harness string `json:"harness,omitempty"` // the harness's program on the server's machine
	// Provider is the base URL of the model API. A key is only ever sent to the URL that it came with.
	Provider string `json:"provider,omitempty"`
	// ProviderName is what the settings call it, and API is how the harness speaks to it.
	ProviderName string `json:"providerName,omitempty"`
	API          API    `json:"api,omitempty"`
	// Subscription names the secret with which the harness signs in, in place of a key. Its value enters the sandbox.
	Subscription string `json:"subscription,omitempty"`
	// Hosted says that the harness and its sandbox are the provider's.
	Hosted bool `json:"hosted,omitempty"`
	// KeyID tells the key that pays for the run from the provider's others. It reveals nothing of it.
	KeyID string `json:"keyId,omitempty"`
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
