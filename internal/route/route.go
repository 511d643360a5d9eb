// Package route chooses an attempt's backend, model and target. It first drops the
// candidates that may not or cannot be taken, then narrows the rest by what is
// preferred, and scores what is left. Every candidate leaves with its reason.
//
// It is pure: no clock, database, network or goroutine.
package route

import (
	"slices"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/provider"
)

// Target describes one place where sandboxes run.
type Target struct {
	Name    string       `json:"name"`
	Runner  string       `json:"runner" enum:"local,cloud"`
	Region  string       `json:"region,omitempty"`
	Labels  []string     `json:"labels,omitempty"`
	PerHour domain.Money `json:"pricePerHourUsd,omitempty" doc:"For one sandbox."`
	// Capacity is how many attempts it takes at a time from all nodes together. Zero sets no limit.
	Capacity int `json:"capacity,omitempty"`
	// OnNode says that each of its sandboxes takes one of the slots of the node that runs it.
	OnNode bool `json:"onNode,omitempty"`
	// Away marks one that is known and takes nothing now, such as a worker that is offline or draining.
	Away bool `json:"away,omitempty"`
	// Elsewhere marks one on which only another node can start an attempt.
	Elsewhere bool `json:"-"`
	// Hosts is set for a service that brings its own harness. It runs that backend alone, which runs nowhere else.
	Hosts string `json:"hosts,omitempty"`
	// Missing are the programs that it is known to lack. With OwnTools it has the toolchain of the run, and lacks what that does.
	Missing  []string `json:"missing,omitempty"`
	OwnTools bool     `json:"-"`
	// Lacks are the needs of a Request that it cannot meet.
	Lacks []string `json:"lacks,omitempty"`
}

// Is reports whether the target has the name, or has it as a label.
func (t Target) Is(name string) bool { return t.Name == name || slices.Contains(t.Labels, name) }

// NeedServices is the need of a workspace whose services run beside the agent. Other needs are capabilities.
const NeedServices = "services"

// World is all that there is to choose from, as it stands.
type World struct {
	Now       time.Time
	Config    Config
	Providers []provider.Provider
	Targets   []Target
	Observed  map[Kind]Record
	Troubles  map[string]domain.AccountTrouble // by account
	// OnAccount and OnTarget count the running attempts. They need be filled only if Limited.
	OnAccount, OnTarget map[string]int
	NodeFull            bool
	// Standstill, if set, is why this node can start nothing anywhere.
	Standstill string
}

// Limited reports whether any account or target has a limit of its own.
func (w World) Limited() bool {
	for _, terms := range w.Config.Accounts {
		if terms.Concurrency > 0 {
			return true
		}
	}
	return slices.ContainsFunc(w.Targets, func(t Target) bool { return t.Capacity > 0 })
}

// Request is one attempt that needs a route.
type Request struct {
	// Routes are those that its mandate allows. One with no backend asks for a sandbox alone.
	Routes []domain.Route
	Policy domain.RoutingPolicy
	Limits []domain.RouteLimit
	// Runner is the side that it prefers or, if Bound, must have. Target is a name or a label, and binds.
	Runner string
	Bound  bool
	Target string

	Role  domain.Role
	Risk  domain.Level
	Needs []string
	// Programs are those that its setup, services and checks call, and Missing those that the run's own toolchain lacks.
	Programs, Missing []string
	Tokens            int64 // in its brief
	Deadline          *time.Time
	Left              budget.Amount // in the tightest of its budgets

	Failed   []domain.Route // on which its task has failed
	Builders []string       // the models whose work it reviews
	Last     domain.Route   // of the attempt that it carries on from, if any
	// Calls says that a shell line is known to call models, so that its account's state bears on it.
	Calls bool
}

// Verdict is what is to be done with an attempt.
type Verdict int

// The verdicts.
const (
	Start     Verdict = iota
	Queue             // until the node has a free slot
	Wait              // for what Result.Wait says
	Forbidden         // no candidate is allowed; the choice's reason says why
)

// Result is the answer to a Request. Unless it is Forbidden, it has the best route.
type Result struct {
	Verdict Verdict
	Route   domain.Route
	Target  Target
	// Opening must be reserved before the route starts: the least that its first model call could hold.
	Opening budget.Amount
	// Account is the one among whose attempts it counts, if any.
	Account string
	Choice  domain.RouteChoice
	Wait    domain.Wait
}
