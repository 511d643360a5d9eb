package domain

import (
	"cmp"
	"fmt"
)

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
