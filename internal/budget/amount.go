// Package budget is the arithmetic of spending: what a model call costs, the
// most that it could cost, and whether that fits in what is left.
//
// It is pure: no clock, database, network or goroutine.
package budget

import (
	"errors"
	"fmt"
	"math"

	"agentos/internal/domain"
)

// Unlimited is the cap of a dimension that has none. It leaves room to add and
// subtract without overflow.
const Unlimited = math.MaxInt64 / 4

// ErrRevoked is a ledger's answer to an attempt that was cancelled or has ended.
var ErrRevoked = errors.New("the attempt may no longer spend")

// Amount is a quantity in both dimensions that a budget caps.
type Amount struct {
	Cost   domain.Money
	Tokens int64
}

// Add returns a + b.
func (a Amount) Add(b Amount) Amount { return Amount{a.Cost + b.Cost, a.Tokens + b.Tokens} }

// Sub returns a - b, which may be negative.
func (a Amount) Sub(b Amount) Amount { return Amount{a.Cost - b.Cost, a.Tokens - b.Tokens} }

// Min returns the lesser of a and b in each dimension.
func (a Amount) Min(b Amount) Amount { return Amount{min(a.Cost, b.Cost), min(a.Tokens, b.Tokens)} }

// Within reports whether a exceeds limit in neither dimension.
func (a Amount) Within(limit Amount) bool { return a.Cost <= limit.Cost && a.Tokens <= limit.Tokens }

// Room is what all the budgets around an attempt leave it.
type Room struct {
	Free Amount // the least cap - spent - reserved
	Left Amount // the least cap - spent
	Cap  Amount // the run's cap, or the task's share of it
}

// Near reports whether it is time to wrap up: a fifth of the cap is left at
// most, or less than twice what the next call must reserve.
func (r Room) Near(next Amount) bool {
	return near(int64(r.Left.Cost), int64(r.Cap.Cost), int64(next.Cost)) ||
		near(r.Left.Tokens, r.Cap.Tokens, next.Tokens)
}

// Lack says in words how an amount passes what is left, in the dimension in which it does.
func (r Room) Lack(needed Amount) string {
	if needed.Cost <= r.Left.Cost {
		return fmt.Sprintf("%d tokens, with %d left", needed.Tokens, max(0, r.Left.Tokens))
	}
	return fmt.Sprintf("%s, with %s left", needed.Cost, max(0, r.Left.Cost))
}

func near(left, limit, next int64) bool {
	return left/2 < next || (limit < Unlimited && left <= limit/5)
}
