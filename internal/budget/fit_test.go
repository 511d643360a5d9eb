package budget_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

func randomCall(r *rand.Rand) budget.Call {
	rates := func() budget.Price {
		rate := func() domain.Money { return domain.Money(1 + r.Int64N(int64(50*dollar))) }
		return budget.Price{Input: rate(), Output: rate(), CacheWrite: rate(), CacheWriteHour: rate(), CacheRead: rate()}
	}
	call := budget.Call{Price: rates(), Input: r.Int64N(3000), Output: r.Int64N(300), MinOutput: r.Int64N(100), HourCache: r.IntN(2) == 0}
	call.Price.Search, call.Price.ContextWindow = 7, 4000
	if r.IntN(2) == 0 {
		long := rates()
		call.Price.LongContext, call.Price.LongContextAbove = &long, 1+r.Int64N(3000)
	}
	if r.IntN(3) == 0 {
		call.Reruns, call.ResultTokens, call.Searches = r.Int64N(4), r.Int64N(2000), r.Int64N(3)
	}
	return call
}

// randomOutcome plays out one way in which a provider could run the call, often an extreme one.
func randomOutcome(r *rand.Rand, call budget.Call) budget.Metered {
	upTo := func(n int64) int64 { return []int64{0, n, n, r.Int64N(n + 1)}[r.IntN(4)] }
	m := budget.Metered{Searches: upTo(call.Searches)}
	context := upTo(call.Input)
	for range upTo(call.Reruns) + 1 {
		read := upTo(context)
		written := upTo(context - read)
		m.CacheReadTokens += read
		m.CacheWriteTokens += written
		m.InputTokens += context - read - written
		output := upTo(call.Output)
		m.OutputTokens += output
		context = min(context+output+upTo(call.ResultTokens), call.Price.Window())
	}
	if call.HourCache {
		m.HourWriteTokens = upTo(m.CacheWriteTokens)
	}
	return m
}

func exactCost(p budget.Price, m budget.Metered) *big.Rat {
	sum := big.NewRat(m.Searches*int64(p.Search), 1)
	if p.LongContext != nil && m.InputTokens+m.CacheReadTokens+m.CacheWriteTokens > p.LongContextAbove {
		p = *p.LongContext
	}
	add := func(tokens int64, rate domain.Money) { sum.Add(sum, big.NewRat(tokens*int64(rate), 1e6)) }
	add(m.InputTokens, p.Input)
	add(m.OutputTokens, p.Output)
	add(m.CacheReadTokens, p.CacheRead)
	add(m.CacheWriteTokens-m.HourWriteTokens, p.CacheWrite)
	add(m.HourWriteTokens, p.CacheWriteHour)
	return sum
}

func TestNoOutcomeExceedsTheWorstCase(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		call := randomCall(r)
		used := randomOutcome(r, call)
		cost, exact := call.Price.Cost(used), exactCost(call.Price, used)
		if big.NewRat(int64(cost), 1).Cmp(exact) < 0 || big.NewRat(int64(cost)-1, 1).Cmp(exact) >= 0 {
			t.Fatalf("cost %d is not %s rounded up", cost, exact.FloatString(6))
		}
		if got := (budget.Amount{Cost: cost, Tokens: used.Tokens()}); !got.Within(call.Worst()) {
			t.Fatalf("%+v used %+v, over its worst case %+v", call, got, call.Worst())
		}
	}
}

func TestFitAgreesWithTryingEveryCap(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	seen := map[budget.Verdict]int{}
	for range 2000 {
		call, patient := randomCall(r), r.IntN(2) == 0
		worst := call.Worst()
		some := func(scale float64) budget.Amount {
			return budget.Amount{Cost: domain.Money(r.Float64() * scale * float64(worst.Cost)), Tokens: int64(r.Float64() * scale * float64(worst.Tokens))}
		}
		room := budget.Room{Left: some(3)}
		room.Free = room.Left.Sub(some(float64(r.IntN(2))))

		highest := func(limit budget.Amount) int64 {
			for output := call.Output; output >= min(call.MinOutput, call.Output); output-- {
				if call.WithOutput(output).Worst().Within(limit) {
					return output
				}
			}
			return -1
		}
		want, wantOutput := budget.Send, highest(room.Free)
		if best := highest(room.Left); best < 0 {
			want, wantOutput = budget.Refuse, 0
		} else if wantOutput < 0 || patient && wantOutput < best {
			want, wantOutput = budget.Wait, 0
		}
		if got, output := call.Fit(room, patient); got != want || output != wantOutput {
			t.Fatalf("%+v in %+v: got %v %d, want %v %d", call, room, got, output, want, wantOutput)
		}
		seen[want]++
	}
	if len(seen) != 3 {
		t.Errorf("the cases covered only %v", seen)
	}
}

func TestNear(t *testing.T) {
	const none = budget.Unlimited
	amount := func(cost domain.Money, tokens int64) budget.Amount { return budget.Amount{Cost: cost, Tokens: tokens} }
	for name, c := range map[string]struct {
		left, limit, next budget.Amount
		want              bool
	}{
		"plenty":                {amount(3*dollar, none), amount(10*dollar, none), amount(dollar, 9), false},
		"a fifth of the money":  {amount(2*dollar, none), amount(10*dollar, none), amount(1, 9), true},
		"a fifth of the tokens": {amount(none, 200), amount(none, 1000), amount(1, 9), true},
		"a large next call":     {amount(4*dollar, none), amount(10*dollar, none), amount(3*dollar, 9), true},
		"only an outer cap":     {amount(50*dollar, none), amount(none, none), amount(dollar, 9), false},
	} {
		if got := (budget.Room{Left: c.left, Cap: c.limit}).Near(c.next); got != c.want {
			t.Errorf("%s: Near = %v", name, got)
		}
	}
}
