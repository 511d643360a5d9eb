package domain

import (
	"time"
)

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

// SandboxTime is how long the attempt has had a sandbox.
func (a *Attempt) SandboxTime(now time.Time) time.Duration {
	if a.StartedAt.IsZero() || !a.Kind.NeedsSandbox() {
		return 0
	}
	return max(0, a.WorkedUntil(now).Sub(a.StartedAt))
}

// Computed is the time of all the run's sandboxes together.
func (s *RunState) Computed(now time.Time) (total time.Duration) {
	for _, a := range s.Attempts {
		total += a.SandboxTime(now)
	}
	return total
}
