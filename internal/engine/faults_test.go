package engine_test

import (
	"context"
	"database/sql/driver"
	"sync/atomic"
	"testing"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

// clock is a machine's. Setting it moves only the time of day.
type clock struct{ set, passed atomic.Int64 }

func (c *clock) drive(config *engine.Config) {
	began := time.Now()
	config.Uptime = func() time.Duration { return time.Since(began) + time.Duration(c.passed.Load()) }
	config.Now = func() time.Time { return began.Add(config.Uptime() + time.Duration(c.set.Load())).Round(0) }
}

func leasing(lease time.Duration) func(*engine.Config) {
	return func(config *engine.Config) { config.LeaseTime = lease }
}

func (n node) turn(runID string) *domain.RunState {
	state, err := n.Do(n.t.Context(), runID, func(*decide.Turn) error { return nil })
	if err != nil {
		n.t.Fatal(err)
	}
	return state
}

func TestAJumpOfTheClockIsNoTimeAtWork(t *testing.T) {
	t.Parallel()
	for _, jump := range []time.Duration{9 * time.Hour, -9 * time.Hour} {
		var c clock
		n := newNode(t, storetest.SQLite(t), 1, untilHalted, c.drive, func(config *engine.Config) { config.Offer = offer{perHour: domain.Dollar} })
		runID := n.file()
		c.set.Store(int64(jump))
		c.passed.Store(int64(50 * time.Minute))
		if run := n.turn(runID).Run; run.Ending != nil {
			t.Errorf("by %s: 50 minutes into its hour, it ends: %s", jump, run.Ending.Cause)
		}
		c.passed.Store(int64(61 * time.Minute))
		n.turn(runID)
		state := n.rest(runID)
		if cost := state.Attempts[0].Cost; state.Run.Ending.StopReason != domain.StopTime || cost < 80*domain.Cent || cost > 105*domain.Cent {
			t.Errorf("by %s: after its hour at $1, it has cost %s and ends: %+v", jump, cost, state.Run.Ending)
		}
	}
}

func TestTheTimeLimitComesByItselfAfterTheClockIsSetBack(t *testing.T) {
	t.Parallel()
	var c clock
	n := newNode(t, storetest.SQLite(t), 1, untilHalted, c.drive, leasing(60*time.Millisecond))
	runID := n.file()
	c.set.Store(int64(-365 * 24 * time.Hour))
	c.passed.Store(int64(2 * time.Hour))
	if ending := n.rest(runID).Run.Ending; ending.StopReason != domain.StopTime {
		t.Errorf("it ends: %+v", ending)
	}
}

// renewals returns once the one live attempt's lease has been renewed so often.
func (n node) renewals(count int) {
	for last := (time.Time{}); count > 0; time.Sleep(5 * time.Millisecond) { // a renewal signals nothing
		leases, err := n.Store.Leases(n.t.Context())
		if err != nil && !store.Unavailable(err) {
			n.t.Fatal(err)
		}
		if len(leases) == 1 && !leases[0].SeenAt.Equal(last) {
			last, count = leases[0].SeenAt, count-1
		}
	}
}

func TestNeitherAClockNorAnOutageTakesALeaseFromANodeThatLives(t *testing.T) {
	const lease = 1200 * time.Millisecond
	config := onPostgres(t)
	// Each has its own cable, so that the idle node can be back first.
	cables, release := []*storetest.Cable{storetest.NewCable(t, config.URL), storetest.NewCable(t, config.URL)}, make(chan struct{})
	var c clock
	config.URL = cables[0].URL
	busy := newNode(t, config, 1, func(ctx context.Context, job attempt.Job) domain.Outcome {
		select {
		case <-release:
			return finished("")
		case <-ctx.Done():
			return untilHalted(ctx, job)
		}
	}, leasing(lease/4))
	config.URL = cables[1].URL
	idle := newNode(t, config, 0, nil, c.drive, leasing(lease))
	runID := busy.file()

	c.set.Store(int64(10 * time.Minute))
	idle.renewals(8)
	cables[0].Pull()
	cables[1].Pull()
	c.passed.Store(int64(10 * time.Minute))
	cables[1].Mend()
	idle.renewals(1)
	idle.Store.Wake(store.TopicWork)
	cables[0].Mend()
	idle.renewals(8)

	close(release)
	if state := idle.rest(runID); state.Run.Status != domain.Completed || len(state.Attempts) != 1 || state.Attempts[0].Fence != 1 {
		t.Errorf("the run is %s after %d attempts, and the first has the fence %d", state.Run.Status, len(state.Attempts), state.Attempts[0].Fence)
	}
}

func TestAQueryThatAlwaysFailsStartsOnlySoManyAttempts(t *testing.T) {
	t.Parallel()
	n := newNode(t, storetest.SQLite(t), 1, func(ctx context.Context, job attempt.Job) domain.Outcome {
		return domain.Outcome{End: attempt.EndOf(ctx, job, driver.ErrBadConn)}
	})
	if state := n.rest(n.file()); state.Run.Ending.StopReason != domain.StopError || len(state.Attempts) != 12 {
		t.Errorf("with one allowed to fail, it makes %d attempts and ends: %+v", len(state.Attempts), state.Run.Ending)
	}
}
