package decide

import (
	"slices"

	"agentos/internal/domain"
)

// keptCheckpoints is how many of a running attempt's checkpoints stay on record.
const keptCheckpoints = 3

// Checkpoint records one that was taken while the agent works, and returns those that it displaces.
func (t *Turn) Checkpoint(attemptID string, fence int64, c domain.Checkpoint) (dropped []domain.Checkpoint, err error) {
	a, err := t.working(attemptID, fence)
	if err != nil {
		return nil, err
	}
	all := append(slices.Clone(a.Interim), c)
	surplus := max(0, len(all)-keptCheckpoints)
	a.Interim = all[surplus:]
	t.note(domain.EventCheckpoint, a.ID, c, "%s has a checkpoint, and works on", describe(a))
	return all[:surplus], nil
}
