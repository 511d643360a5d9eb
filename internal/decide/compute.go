package decide

import (
	"fmt"
	"time"

	"agentos/internal/domain"
)

// payAhead is how long before a sandbox's paid time runs out that its next minute is due.
const payAhead = 5 * time.Second

// PaymentDue returns when a running attempt's next minute must be paid, or the zero time if it need not be.
func PaymentDue(a *domain.Attempt) time.Time {
	if a.Status != domain.Running || a.Halted || a.Compute.PerHour == 0 {
		return time.Time{}
	}
	return a.StartedAt.Add(time.Duration(a.Compute.Minutes)*time.Minute + a.ClockJump.Std() - payAhead)
}

// Evict halts an attempt whose next minute does not fit the budget. The one that follows it waits for room, or stops the run.
func (t *Turn) Evict(a *domain.Attempt) {
	a.Halted = true
	t.note(domain.EventWarning, a.ID, nil, "the budget has no room for another minute of %s", describe(a))
}

// outOfCompute stops a run whose sandboxes have used their time, or whose checks found no money for one.
func outOfCompute(s *domain.RunState, now time.Time) []domain.Decision {
	if most := s.Run.Budget.Compute; most > 0 && s.Computed(now) >= most.Std() {
		return one(stop(s, domain.StopSpend, fmt.Sprintf("its sandboxes used their %s of compute time", most), "", fmt.Sprintf("--max-compute %s", 2*most)))
	}
	for _, a := range s.Attempts[max(s.Run.ResumedAfter, s.Run.RaisedAfter):] {
		if a.Kind != domain.KindAgent && !a.Live() && a.End.Reason == domain.EndSpend {
			return one(outOfMoney(s, a.End))
		}
	}
	return nil
}
