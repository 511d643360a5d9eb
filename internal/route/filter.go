package route

import (
	"fmt"
	"slices"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/provider"
)

// shortPause is a stated wait that is not worth leaving a route for.
const shortPause = time.Minute

// candidate is one of a request's routes on one target.
type candidate struct {
	domain.Candidate
	route   domain.Route
	target  Target
	price   budget.Price
	local   bool // its model runs on the operator's machines
	account string
	opening budget.Amount

	trouble  *domain.AccountTrouble
	full     string // which account or target has no room, if any
	nodeFull bool
}

func (c *candidate) ready() bool { return c.trouble == nil && c.full == "" && !c.nodeFull }

// candidates pairs each route with each target that could run it.
func (w World) candidates(r Request) (all []*candidate) {
	for _, route := range r.Routes {
		for _, target := range w.Targets {
			if route.Hosted && target.Hosts == route.Backend || !route.Hosted && target.Hosts == "" {
				all = append(all, w.candidate(r, route, target))
			}
		}
	}
	return all
}

func (w World) candidate(r Request, route domain.Route, target Target) *candidate {
	served, _ := provider.Named(w.Providers, route.ProviderName)
	route.Target = target.Name
	c := &candidate{route: route, target: target, local: served.Local || route.Backend == "", nodeFull: target.OnNode && w.NodeFull || target.Elsewhere}
	c.Candidate = domain.Candidate{Backend: route.Backend, Model: route.Model, Target: target.Name, Runner: target.Runner}
	c.price, _ = served.Prices.Lookup(route.Model)
	c.opening = opening(route, c.price, r.Tokens)
	// A shell line that names no model could call any. Where its provider is out of bounds, it runs without one.
	if route.Model == "" && slices.ContainsFunc(r.Limits, func(l domain.RouteLimit) bool { return w.forbidsProvider(l, c) != "" }) {
		c.route.Provider, c.route.KeyID = "", ""
	}
	if route.Model != "" || r.Calls {
		c.Provider, c.account = route.ProviderName, c.route.KeyID
	}
	var pause time.Duration
	if trouble, known := w.Troubles[c.account]; known && trouble.Until.After(w.Now) {
		c.trouble, pause = &trouble, trouble.Until.Sub(w.Now)
	}
	// With n places taken, the first is free after about an nth of an attempt.
	queue := 0.0
	switch most := w.Config.Accounts[route.ProviderName].Concurrency; {
	case w.Standstill != "":
		c.full = w.Standstill
	case target.Away:
		c.full, queue = target.Name+" is away", 1
	case c.account != "" && most > 0 && w.OnAccount[c.account] >= most:
		c.full, queue = fmt.Sprintf("the %s account is at its limit of %s at a time", route.ProviderName, domain.Count(most, "attempt")), 1/float64(most)
	case target.Capacity > 0 && w.OnTarget[target.Name] >= target.Capacity:
		c.full, queue = target.Name+" is full", 1/float64(target.Capacity)
	case c.nodeFull:
		queue = 0.5
	}
	if route.Model != "" {
		c.Estimate = w.estimate(c, r.Role, queue, pause)
	}
	return c
}

// bar returns why a candidate may not be taken, or "".
func (w World) bar(r Request, c *candidate) string {
	for _, limit := range r.Limits {
		if why := w.outside(limit, c); why != "" {
			return "the " + limit.Level + "'s policy " + why
		}
	}
	for _, need := range r.Needs {
		if slices.Contains(c.target.Lacks, need) {
			return c.target.Name + " lacks " + need
		}
		if slices.Contains(w.Config.listed(c.route).Lacks, need) {
			return c.Model + " lacks " + need
		}
	}
	switch {
	case r.Bound && c.Runner != r.Runner:
		return "the goal is bound to " + r.Runner + " runners"
	// A service that brings its own harness takes only work that names it alone or asks for the cloud, and never an overflow.
	case c.target.Hosts != "" && r.Runner != domain.RunnerCloud && len(r.Routes) > 1:
		return "it is only for work that asks for the cloud"
	case r.Target != "" && !c.target.Is(r.Target):
		return "the target must be " + r.Target
	}
	return ""
}

func (w World) outside(limit domain.RouteLimit, c *candidate) string {
	switch {
	case c.Model != "" && limit.Models != nil && !slices.Contains(limit.Models, c.Model) && !slices.Contains(limit.Models, "*"):
		return "does not allow model " + c.Model
	case limit.Policy == domain.LocalOnly && c.Runner != domain.RunnerLocal:
		return "is local-only, and " + c.Target + " is in the cloud"
	case limit.Policy == domain.PrivacyFirst && c.target.Hosts != "":
		return "is privacy-first, and " + c.Target + " keeps the source at a provider"
	case limit.Regions != nil && !slices.Contains(limit.Regions, c.target.Region):
		return misplaced(limit, c.Target, c.target.Region)
	case c.Model != "":
		return w.forbidsProvider(limit, c)
	}
	return ""
}

func (w World) forbidsProvider(limit domain.RouteLimit, c *candidate) string {
	name := "the provider " + c.route.ProviderName
	switch region := w.Config.Accounts[c.route.ProviderName].Region; {
	case limit.Policy == domain.LocalOnly && !c.local:
		return "is local-only, and " + name + " is not local"
	case limit.Regions != nil && !slices.Contains(limit.Regions, region):
		return misplaced(limit, name, region)
	}
	return ""
}

func misplaced(limit domain.RouteLimit, name, region string) string {
	where := "has no region"
	if region != "" {
		where = "is in " + region
	}
	return fmt.Sprintf("keeps data in the regions %q, and %s %s", limit.Regions, name, where)
}
