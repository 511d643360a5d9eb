package managed

import (
	"context"
	"errors"
	"strconv"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"agentos/internal/backend"
	"agentos/internal/budget"
	"agentos/internal/domain"
)

// The service checks a session's budget before each model request, so it can pass it by one request. The budget is
// therefore raised a step at a time, and each step is held in the ledger together with the worst request that could follow it.
const (
	largestStep  = domain.Dollar
	smallestStep = 5 * domain.Cent
	// maxOutput is the most that any model answers with, and freshInput what is allowed for tool results that no request has read yet.
	maxOutput  = 128_000
	freshInput = 100_000
	// hourPrice is that of a running session. One hour is held, for the time between two checks.
	hourPrice = 8 * domain.Cent
)

var errSpent = errors.New("the budget is spent")

// worst returns the most that a session can use from now on, if its budget is step above what it has spent.
func worst(price budget.Price, context int64, step domain.Money) budget.Amount {
	const thousand = 1000
	// tokensFor is how many tokens of the cheapest of some kinds the step could buy.
	tokensFor := func(kinds ...domain.Usage) (most int64) {
		for _, kind := range kinds {
			most = max(most, thousand*int64(step)/max(1, int64(price.Cost(budget.Metered{Usage: kind}))-1))
		}
		return most
	}
	// A conversation grows only by what is paid for as input or as output.
	grown := context + tokensFor(domain.Usage{InputTokens: thousand}, domain.Usage{OutputTokens: thousand}) + freshInput
	last := budget.Call{Price: price, Input: min(grown, price.Window()), Output: maxOutput}.Worst()
	return last.Add(budget.Amount{Cost: step + hourPrice, Tokens: tokensFor(domain.Usage{CacheReadTokens: thousand}, domain.Usage{InputTokens: thousand})})
}

// fund holds the largest step that fits, and returns the session's new budget. It waits while others hold the money.
func (r *run) fund(ctx context.Context, spent domain.Money) (anthropic.BetaManagedAgentsBudgetLimitParam, error) {
	var none anthropic.BetaManagedAgentsBudgetLimitParam
	for step := largestStep; ; {
		settled, needed := r.Purse.Settled(), worst(r.Price, r.context, step)
		held, room, err := r.Purse.Hold(context.WithoutCancel(ctx), needed)
		switch {
		case err != nil:
			return none, err
		case held:
			if !r.warned && !worst(r.Price, r.context, 2*largestStep).Within(room.Left) && spent > 0 {
				r.warned = true
				r.Log.Warn("the budget is nearly spent, as a session must leave room for one more request at its dearest")
			}
			cents := strconv.FormatInt(int64((spent+step)/domain.Cent), 10)
			return anthropic.BetaManagedAgentsBudgetLimitParam{MaxListCost: anthropic.BetaMonetaryAmountParam{Amount: cents, Currency: anthropic.BetaCurrencyUSD}}, nil
		case step > smallestStep:
			step = max(smallestStep, step/2)
		case !needed.Within(room.Left):
			r.Spent("the budget is spent: a managed session's next request could take " + room.Lack(needed))
			return none, errSpent
		default:
			select {
			case <-settled:
				step = largestStep
			case <-ctx.Done():
				return none, context.Cause(ctx)
			}
		}
	}
}

// chargeOf is all that a session has cost. Where the service gives no list cost, it follows from the tokens and the time.
func (s *service) chargeOf(usage anthropic.BetaManagedAgentsSessionUsage) domain.Charge {
	hourWrites := usage.CacheCreation.Ephemeral1hInputTokens
	charge := domain.Charge{Usage: domain.Usage{
		InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens, CacheReadTokens: usage.CacheReadInputTokens,
		CacheWriteTokens: usage.CacheCreation.Ephemeral5mInputTokens + hourWrites,
	}}
	if cents, err := strconv.ParseFloat(usage.ListCost.Amount, 64); err == nil && cents >= 0 {
		charge.Cost = domain.FromDollars(cents / 100)
		return charge
	}
	charge.Estimated = true
	charge.Cost = s.Price.Cost(budget.Metered{Usage: charge.Usage, HourWriteTokens: hourWrites}) + domain.FromDollars(hourPrice.Dollars()*usage.ActiveSeconds/3600)
	return charge
}

// raise books what a session that has reached its budget has spent, and lets it go on for another step.
func (r *run) raise(ctx context.Context) error {
	session, err := r.api.Sessions.Get(ctx, r.Remote.Session, anthropic.BetaSessionGetParams{})
	if err != nil {
		return err
	}
	charge, warned := r.chargeOf(session.Usage), r.warned
	if err := r.Purse.Book(context.WithoutCancel(ctx), charge); err != nil {
		return err
	}
	limit, err := r.fund(ctx, charge.Cost)
	if err != nil {
		return err
	}
	if _, err = r.api.Sessions.Update(ctx, r.Remote.Session, anthropic.BetaSessionUpdateParams{Budget: limit}); err == nil && r.warned != warned {
		err = r.say(ctx, backend.NearCap+" "+saveReminder)
	}
	return err
}
