package route

import (
	"cmp"
	"math"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

// Kind is what outcomes are counted by.
type Kind struct {
	Backend, Model string
	Role           domain.Role
}

// Record sums up the recent attempts of a Kind. Cost and Time are of those that succeeded or failed, without their sandboxes' price.
type Record struct {
	Succeeded, Failed, Troubled int
	Cost                        domain.Money
	Time                        time.Duration
}

const (
	// priorWeight is how many attempts a configured estimate counts for.
	priorWeight = 5
	// worstFactor is how much longer and dearer than expected an attempt is reckoned to be at worst.
	worstFactor = 3
	// judgingShare is the part of a builder's cost and time that planning or reviewing is reckoned to take.
	judgingShare = 1.0 / 3

	defaultReliability = 0.98
	defaultTime        = 5 * time.Minute
	defaultMinuteValue = 0.01

	// A harness's own instructions have at least harnessTokens, and no call is made for less than leastOutput.
	harnessTokens = 4000
	leastOutput   = 1024
)

// typicalCost is the price of twenty calls on a conversation of 30,000 tokens.
func typicalCost(price budget.Price) domain.Money {
	return 20 * price.Cost(budget.Metered{Usage: domain.Usage{CacheWriteTokens: 3000, CacheReadTokens: 30_000, OutputTokens: 750}})
}

// qualityByPrice stands in until the operator or the outcomes say better: 0.5 for a free model, and 0.9 from $40 a million output tokens.
func qualityByPrice(price budget.Price) float64 {
	return 0.5 + 0.4*min(1, math.Log1p(price.Output.Dollars())/math.Log1p(40))
}

// estimate corrects a route's configured figures by its record. queue is in attempts of its own length, and pause is a wait besides.
func (w World) estimate(c *candidate, role domain.Role, queue float64, pause time.Duration) domain.Estimate {
	listed, seen := w.Config.listed(c.route), w.Observed[Kind{c.route.Backend, c.route.Model, role}]
	judged, share := float64(seen.Succeeded+seen.Failed), 1.0
	if role != domain.RoleBuild {
		share = judgingShare
	}
	blend := func(prior, sum, count float64) float64 { return (prior*priorWeight + sum) / (priorWeight + count) }
	quality := blend(cmp.Or(listed.Quality, qualityByPrice(c.price)), float64(seen.Succeeded), judged)
	reliability := blend(cmp.Or(listed.Reliability, defaultReliability), judged, judged+float64(seen.Troubled))
	length := time.Duration(blend(share*float64(cmp.Or(listed.Time.Std(), defaultTime)), float64(seen.Time), judged)).Round(time.Second)
	cost := domain.FromDollars(blend(share*cmp.Or(listed.Cost, typicalCost(c.price).Dollars()), seen.Cost.Dollars(), judged))
	cost += domain.Compute{PerHour: c.target.PerHour}.CostOf(length)
	wait := max(time.Duration(queue*float64(length)), pause).Round(time.Second)
	minuteValue := *cmp.Or(w.Config.MinuteValue, new(defaultMinuteValue))
	return domain.Estimate{
		Quality: math.Round(quality*1000) / 1000, Reliability: math.Round(reliability*1000) / 1000,
		Cost: cost, Worst: worstFactor * cost, Time: domain.Duration(length), Queue: domain.Duration(wait),
		PerSuccess: domain.FromDollars((cost.Dollars() + minuteValue*(length+wait).Minutes()) / (quality * reliability)),
		Observed:   seen.Succeeded + seen.Failed + seen.Troubled,
	}
}

// opening returns the least that a route's first model call could have to hold.
func opening(r domain.Route, price budget.Price, briefTokens int64) budget.Amount {
	switch {
	case r.Model == "":
		return budget.Amount{}
	case r.Command != "":
		return budget.Call{Price: price, Input: 1, Output: 1}.Worst()
	}
	return budget.Call{Price: price, Input: harnessTokens + briefTokens, Output: leastOutput}.Worst()
}

// floor is the quality from which a route counts as capable. Nothing checks a judgement, so that needs more.
func floor(role domain.Role, risk domain.Level) float64 {
	switch {
	case risk.AtLeast(domain.High):
		return 0.8
	case risk.AtLeast(domain.Moderate) || role != domain.RoleBuild:
		return 0.7
	}
	return 0.4
}

// With returns the record with one more attempt.
func (r Record) With(fate domain.Fate, cost domain.Money, length time.Duration) Record {
	switch fate {
	case domain.FateSucceeded:
		r.Succeeded++
	case domain.FateFailed:
		r.Failed++
	case domain.FateTrouble:
		r.Troubled++
		return r
	default:
		return r
	}
	r.Cost, r.Time = r.Cost+cost, r.Time+length
	return r
}
