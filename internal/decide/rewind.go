package decide

import (
	"time"

	"agentos/internal/domain"
)

// Rewind is for a run that is restored from a backup. It may have gone on after that was taken, and nothing records what it
// did or spent then. So it does no more until the operator says: work under way is paused, and questions stop timing out.
// node is the server that recovers its attempts, and restored says in words what happened. It reports whether it paused the run.
func (t *Turn) Rewind(taken time.Time, node, restored string) (paused bool) {
	s := t.State
	underWay := len(s.Live()) > 0 || s.Run.Status == domain.Active
	for _, a := range s.Live() {
		if a.Status == domain.Running {
			t.Reclaim(a, node, taken)
		}
	}
	for _, item := range s.Inbox {
		if item.Status == domain.ItemOpen {
			item.DueAt = t.Now.AddDate(1, 0, 0)
		}
	}
	if !underWay || s.Run.Ending != nil {
		return false
	}
	t.end(domain.Pause, "", domain.Ending{
		Status: domain.Paused,
		Cause:  "it was " + restored + ", and what it did and spent after that is not on record",
		Remedy: "Check its branch, and whatever it can change outside. " + resumeWith(s, ""),
	})
	return true
}
