package domain

import (
	"cmp"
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
