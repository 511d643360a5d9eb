package budget

import "sort"

// Call bounds a model call that has not been made yet.
type Call struct {
	Price     Price
	Input     int64 // the most input tokens that the request can hold
	Output    int64 // its output cap
	MinOutput int64 // the lowest output cap that is worth a call
	HourCache bool  // whether it may write one-hour cache entries

	// Provider-side tools make the provider run the model again within the call.
	Reruns       int64 // the most runs after the first
	ResultTokens int64 // the most that a tool adds to the input of each rerun
	Searches     int64 // the most web searches
}

// Worst returns the most that the call can use. It assumes that the cache
// misses and that all input is written to it, since nothing promises a hit.
func (c Call) Worst() Amount {
	input, output := c.Tokens()
	var worst Amount
	// The real input may fall on either side of a long-context threshold.
	for _, rates := range []Price{c.Price.ratesFor(0), c.Price.ratesFor(input)} {
		dearest := max(rates.Input, rates.CacheWrite, rates.CacheRead)
		if c.HourCache {
			dearest = max(dearest, rates.CacheWriteHour)
		}
		var b bill
		b.add(input, dearest)
		b.add(output, rates.Output)
		b.add(c.Searches, rates.Search*million)
		worst = Amount{Cost: max(worst.Cost, b.total()), Tokens: input + output}
	}
	return worst
}

// Tokens returns the most input and output over all runs of the model. Each
// rerun reads all that came before it.
func (c Call) Tokens() (input, output int64) {
	for run := range c.Reruns + 1 {
		input += min(c.Input+run*(c.Output+c.ResultTokens), max(c.Input, c.Price.Window()))
	}
	return input, (c.Reruns + 1) * (c.Output + c.Price.Uncapped)
}

// WithOutput returns c with another output cap.
func (c Call) WithOutput(output int64) Call {
	c.Output = output
	return c
}

// Least returns c with the lowest output cap that it may be given.
func (c Call) Least() Call { return c.WithOutput(min(c.MinOutput, c.Output)) }

// Affordable returns the highest output cap, up to the one asked for, whose worst
// case is within limit. It reports false when not even the least one is.
func (c Call) Affordable(limit Amount) (int64, bool) {
	tooMuch := sort.Search(int(c.Output)+1, func(output int) bool {
		return !c.WithOutput(int64(output)).Worst().Within(limit)
	})
	output := int64(tooMuch) - 1
	return output, output >= c.Least().Output
}

// Verdict is what to do with a call.
type Verdict int

// The verdicts of Fit.
const (
	// Send: reserve the call with the output cap that Fit returned.
	Send Verdict = iota
	// Wait: the money is there, but other calls hold it.
	Wait
	// Refuse: it will not fit, however the other calls end.
	Refuse
)

// Fit decides how a call fits in room. A patient call waits while other calls
// stand between it and a higher output cap. An impatient one takes what is free,
// and waits only if that is below the useful minimum.
func (c Call) Fit(room Room, patient bool) (verdict Verdict, output int64) {
	best, ok := c.Affordable(room.Left)
	if !ok {
		return Refuse, 0
	}
	now, ok := c.Affordable(room.Free)
	if !ok || (patient && now < best) {
		return Wait, 0
	}
	return Send, now
}
