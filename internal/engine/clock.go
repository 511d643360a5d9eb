package engine

import (
	"context"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// The clock can be set, and runs on while a laptop sleeps. So how long an attempt has worked, and how
// long another node has been silent, are measured by Config.Uptime.

// leastJump is more than a clock drifts.
const leastJump = 2 * time.Second

// jump returns how far the clock has moved apart from the time that the attempt has worked.
func (l *lease) jump(now time.Time, uptime time.Duration) time.Duration {
	return (now.Sub(l.attempt.StartedAt) - (uptime - l.began)).Round(time.Millisecond)
}

// noteJumps comes first in a turn, so that nothing is decided on time that never passed.
func (e *Engine) noteJumps(t *turn) {
	if t.State == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, a := range t.State.Attempts {
		if l := e.held[a.ID]; l != nil && !l.recovering && a.Status == domain.Running && a.Fence == l.attempt.Fence && a.EndedAt.IsZero() {
			if jump := l.jump(t.Now, t.uptime); (jump - a.ClockJump.Std()).Abs() > leastJump {
				t.NoteJump(a, jump)
			}
		}
	}
}

// followClock gives a turn to the runs under which the clock has jumped, as their timers are wrong.
func (e *Engine) followClock(ctx context.Context) (err error) {
	jumped := map[*lease]time.Duration{}
	e.mu.Lock()
	now, uptime := e.Now(), e.Uptime()
	for _, l := range e.held {
		if jump := l.jump(now, uptime); l.committed && !l.recovering && (jump-l.followed).Abs() > leastJump {
			jumped[l] = jump
		}
	}
	e.mu.Unlock()
	for l, jump := range jumped {
		_, turnErr := e.turn(ctx, l.attempt.RunID, func(*turn) error { return nil })
		if err = errors.Join(err, turnErr); turnErr == nil {
			l.followed = jump
		}
	}
	return err
}

// silences is how long the loop has seen other nodes' leases go unrenewed. It counts only time in which
// the database answered: after an outage every lease is old, and yet its node may be at work.
type silences struct {
	looked time.Duration // the uptime at the last look
	of     map[string]silence
}

type silence struct {
	seenAt time.Time
	lasted time.Duration
}

// look takes in the leases as they are now. Of the time since the last look, it counts at most gap.
func (s *silences) look(leases []store.Lease, self string, uptime, gap time.Duration) {
	next, passed := make(map[string]silence, len(s.of)), min(uptime-s.looked, gap)
	for _, l := range leases {
		switch before, known := s.of[l.AttemptID]; {
		case l.Queued || l.Node == self:
		case known && before.seenAt.Equal(l.SeenAt):
			next[l.AttemptID] = silence{l.SeenAt, before.lasted + passed}
		default:
			next[l.AttemptID] = silence{seenAt: l.SeenAt}
		}
	}
	s.looked, s.of = uptime, next
}
