package domain

import (
	"cmp"
	"slices"
	"time"
)

// RoutingPolicy says how an attempt's route is chosen.
type RoutingPolicy string

// The policies. LocalOnly and PrivacyFirst also restrict, and so hold whichever level states them.
const (
	Explicit        RoutingPolicy = "explicit"         // the backend and model as named, or the defaults
	CheapestCapable RoutingPolicy = "cheapest-capable" // the least expected cost of a success
	Strongest       RoutingPolicy = "strongest"        // the best chance of one
	LocalOnly       RoutingPolicy = "local-only"       // sandbox and model are both on the operator's machines
	PrivacyFirst    RoutingPolicy = "privacy-first"    // a local model where there is one, and never a hosted sandbox
)

// RoutingPolicies lists every RoutingPolicy.
var RoutingPolicies = []RoutingPolicy{Explicit, CheapestCapable, Strongest, LocalOnly, PrivacyFirst}

// The two sides that a target can be on.
const (
	RunnerLocal = "local" // this machine or a worker
	RunnerCloud = "cloud" // a cluster or a hosted service
)

// Routing is the part of a mandate that bounds its attempts' routes.
type Routing struct {
	// Runner, Backend, Model and Target are as the goal states them. They bind.
	Runner  string `json:"runner,omitempty"`
	Backend string `json:"backend,omitempty"`
	Model   string `json:"model,omitempty"`
	Target  string `json:"target,omitempty"`
	// Limits are those of the levels above as they were when it was filed, so that loosening them later widens nothing.
	Limits []RouteLimit `json:"limits,omitempty"`
	// Agents has an entry for each agent that has any choice or preference.
	Agents map[string]Leeway `json:"agents,omitempty"`
}

// RouteLimit is what one level's policy says about routes.
type RouteLimit struct {
	Level   string        `json:"level"`
	Policy  RoutingPolicy `json:"policy,omitempty"`
	Regions []string      `json:"regions,omitzero"`
	Models  []string      `json:"models,omitzero"`
}

// RouteLimit returns what the policy of a level says about routes. It reports false if that is nothing.
func (p Policy) RouteLimit(level string) (RouteLimit, bool) {
	return RouteLimit{level, p.Routing, p.Regions, p.Models}, p.Routing != "" || p.Regions != nil || p.Models != nil
}

// Leeway is what one agent's attempts are routed by.
type Leeway struct {
	Policy RoutingPolicy `json:"policy,omitempty"` // empty: Explicit
	Limit  RoutingPolicy `json:"limit,omitempty"`  // the agent's own policy, which a goal's does not lift
	Runner string        `json:"runner,omitempty"` // the side that it prefers
	Target string        `json:"target,omitempty"`
	// Needs are the capabilities that a route must not lack.
	Needs []string `json:"needs,omitempty"`
	// Routes are those that it may take, on any target that suits them. With none it has its one route in the mandate.
	Routes []Route `json:"routes,omitempty"`
}

// RoutesOf returns the routes that an agent's attempts may take.
func (m *Mandate) RoutesOf(agent string) []Route {
	if routes := m.Routing.Agents[agent].Routes; len(routes) > 0 {
		return routes
	}
	return []Route{cmp.Or(m.Crew[agent].Route, m.Route)}
}

// Estimate is what one attempt on a route is expected to come to.
type Estimate struct {
	Quality     float64  `json:"quality" doc:"The chance that the work is good."`
	Reliability float64  `json:"reliability" doc:"The chance that the provider gives no trouble."`
	Cost        Money    `json:"costUsd"`
	Worst       Money    `json:"worstUsd"`
	Time        Duration `json:"time"`
	Queue       Duration `json:"queue,omitempty" doc:"The wait before it could start."`
	PerSuccess  Money    `json:"perSuccessUsd" doc:"Cost, time and queue together, over the chance of success. Lower is better."`
	Observed    int      `json:"observed" doc:"How many earlier attempts have corrected the figures."`
}

// Candidate is a route that was considered.
type Candidate struct {
	Backend  string   `json:"backend"`
	Model    string   `json:"model,omitempty"`
	Provider string   `json:"provider,omitempty"`
	Target   string   `json:"target"`
	Runner   string   `json:"runner"`
	Estimate Estimate `json:"estimate,omitzero"`
	Chosen   bool     `json:"chosen,omitempty"`
	Reason   string   `json:"reason,omitempty" doc:"Why it was passed over."`
}

// Name is how a candidate is told from the others.
func (c Candidate) Name() string {
	if c.Model == "" {
		return cmp.Or(c.Backend, "a sandbox") + " on " + c.Target
	}
	return c.Backend + " with " + c.Model + " on " + c.Target
}

// RouteChoice is how an attempt came by its route.
type RouteChoice struct {
	Policy     RoutingPolicy `json:"policy"`
	Reason     string        `json:"reason"`
	Candidates []Candidate   `json:"candidates" doc:"The chosen one first."`
}

// The events of routing.
const (
	// EventRoute says that an attempt was given one of several routes. Its Data is a RouteChoice.
	EventRoute EventType = "attempt.route"
	// EventWait says why a queued attempt does not start. Its Data is a Wait.
	EventWait EventType = "attempt.wait"
)

// Wait is why a queued attempt cannot start, other than for a free sandbox.
type Wait struct {
	Cause   string    `json:"cause"`
	Until   time.Time `json:"until,omitzero"`    // when it is looked at again at the latest
	Account string    `json:"account,omitempty"` // that is in trouble
	ItemID  string    `json:"itemId,omitempty"`  // the inbox item about that account
}

// Compute is what an attempt's sandbox costs. Each minute is paid ahead, and what is not used comes back at the end.
type Compute struct {
	PerHour Money `json:"perHourUsd"`
	Minutes int64 `json:"minutes"` // paid for so far
}

// CostOf returns the price of a length of time, rounded up to a micro-dollar.
func (c Compute) CostOf(d time.Duration) Money {
	const hour = int64(time.Hour / time.Millisecond)
	whole, part := d.Milliseconds()/hour, d.Milliseconds()%hour
	return c.PerHour*Money(whole) + Money((int64(c.PerHour)*part+hour-1)/hour)
}

// Paid is what has been booked ahead.
func (c Compute) Paid() Money { return c.CostOf(time.Duration(c.Minutes) * time.Minute) }

// Remote names what an attempt on a hosted route has made at its provider.
type Remote struct {
	Source      string `json:"source,omitempty"` // the upload
	Environment string `json:"environment,omitempty"`
	Agent       string `json:"agent,omitempty"`
	Session     string `json:"session,omitempty"`
}

// Fate is what came of an attempt, as routing and the cost reports count it.
type Fate string

// The fates. All but FateOpen are final.
const (
	FateOpen      Fate = "open" // it finished, and its work has yet to prove good or bad
	FateSucceeded Fate = "succeeded"
	FateFailed    Fate = "failed"
	FateTrouble   Fate = "trouble" // its provider's
	FateNeutral   Fate = "neutral" // it was cut short, or was no agent's
)

// AboutAccount is a question about a provider account. It belongs to no run's state, as any number of runs may wait for it.
const AboutAccount QuestionKind = "account"

// AccountTrouble is the trouble for which an account is closed to new attempts until Until.
type AccountTrouble struct {
	Trouble
	Provider string `json:"provider"` // its name
	URL      string `json:"url"`
	// Guessed says that Until is ours, as the provider stated no reset.
	Guessed bool   `json:"guessed,omitempty"`
	ItemID  string `json:"itemId,omitempty"` // set if only the operator can mend it
}

// Cause says what is wrong.
func (t AccountTrouble) Cause() string {
	return t.Provider + " " + map[TroubleKind]string{
		TroubleRate: "has limited the account's rate", TroubleQuota: "says that the account's quota is used up",
		TroubleOutage: "is failing or out of reach", TroubleCredential: "rejected the API key",
	}[t.Kind]
}

// AwaitedItem returns the inbox item about an account, if all that is live in the run waits for one.
func (s *RunState) AwaitedItem() string {
	live := s.Live()
	if len(live) == 0 || slices.ContainsFunc(live, func(a *Attempt) bool { return a.Wait == nil || a.Wait.ItemID == "" }) {
		return ""
	}
	return live[0].Wait.ItemID
}

// SandboxTime is how long the attempt has had a sandbox.
func (a *Attempt) SandboxTime(now time.Time) time.Duration {
	if a.StartedAt.IsZero() || !a.Kind.NeedsSandbox() {
		return 0
	}
	return max(0, cmp.Or(a.EndedAt, now).Sub(a.StartedAt))
}

// Computed is the time of all the run's sandboxes together.
func (s *RunState) Computed(now time.Time) (total time.Duration) {
	for _, a := range s.Attempts {
		total += a.SandboxTime(now)
	}
	return total
}

// Proven reports a goal that is completed on checks alone, with no waiver and nobody's judgement.
func (s *RunState) Proven() bool {
	return s.Goal != nil && s.Run.Status == Completed &&
		!slices.ContainsFunc(s.Run.Criteria, func(c Criterion) bool { return c.Status != Passed || c.Approval != nil || c.JudgedBy != "" })
}
