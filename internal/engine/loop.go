package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// stopPatience is how long stopping waits for a database that does not answer.
const stopPatience = 20 * time.Second

// Run schedules until ctx ends. It then interrupts this node's attempts, and
// returns once their work is saved; they go on after the next start.
func (e *Engine) Run(ctx context.Context) {
	heartbeat := time.NewTicker(e.heartbeat())
	defer heartbeat.Stop()
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { e.watch(ctx) })
	watching.Go(func() { e.watchDisk(ctx) })
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		changed := e.Store.Next(store.TopicWork)
		due, err := e.fireTimers(ctx)
		if err = errors.Join(err, e.tend(ctx)); err != nil && ctx.Err() == nil {
			slog.Error("cannot schedule", "error", err)
			changed, due = nil, time.Second
		}
		if store.Unavailable(err) {
			e.silent = silences{}
		}
		timer.Reset(due)
		select {
		case <-ctx.Done():
		case <-changed:
		case <-timer.C:
		case <-heartbeat.C:
			if err := e.followClock(ctx); err != nil {
				slog.Error("cannot record a jump of the clock", "error", err)
			}
			e.renew(ctx)
		}
	}
	e.stop(heartbeat)
}

func (e *Engine) heartbeat() time.Duration { return e.LeaseTime / 6 }

// fireTimers gives a turn to each run whose time has come, and returns how long it is until the next one's.
func (e *Engine) fireTimers(ctx context.Context) (time.Duration, error) {
	timers, err := e.Store.Timers(ctx)
	for _, timer := range timers {
		if wait := timer.At.Sub(e.Now()); wait > 0 {
			return wait, err
		}
		_, turnErr := e.turn(ctx, timer.RunID, func(*turn) error { return nil })
		err = errors.Join(err, turnErr)
	}
	return time.Hour, err
}

// tend starts what is queued, ends what was halted elsewhere, and recovers what a dead node left.
func (e *Engine) tend(ctx context.Context) error {
	leases, err := e.Store.Leases(ctx)
	if err != nil {
		return err
	}
	e.silent.look(leases, e.Node, e.Uptime(), 2*e.heartbeat())
	queue, err := e.newQueue(ctx, leases)
	for _, l := range leases {
		e.mu.Lock()
		held := e.held[l.AttemptID] != nil
		e.mu.Unlock()
		var turnErr error
		switch {
		case held && l.Halted:
			e.end(l.AttemptID, attempt.ErrHalted)
		case held:
		case l.Queued:
			turnErr = queue.offer(ctx, l)
		case l.Node == e.Node || e.silent.of[l.AttemptID].lasted >= e.LeaseTime:
			turnErr = e.reclaim(ctx, l)
		}
		err = errors.Join(err, turnErr)
	}
	return err
}

var errMoved = errors.New("the attempt has moved on")

func (e *Engine) reclaim(ctx context.Context, dead store.Lease) error {
	_, err := e.turn(ctx, dead.RunID, func(t *turn) error {
		a := t.State.Attempt(dead.AttemptID)
		if a.Status != domain.Running || a.Fence != dead.Fence {
			return errMoved
		}
		t.Reclaim(a, e.Node, dead.SeenAt)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.takeLocked(t, &lease{attempt: *a, recovering: true})
		return nil
	})
	if errors.Is(err, errMoved) {
		return nil
	}
	return err
}

// renew extends this node's leases, and ends the attempts that another node has taken over.
func (e *Engine) renew(ctx context.Context) {
	fences := map[string]int64{}
	e.mu.Lock()
	for id, l := range e.held {
		if l.committed {
			fences[id] = l.attempt.Fence
		}
	}
	e.mu.Unlock()
	lost, err := e.Store.Renew(ctx, fences, e.Now())
	if err != nil {
		slog.Error("cannot renew the leases", "error", err)
	}
	for _, id := range lost {
		e.end(id, attempt.ErrInterrupted)
	}
}

func (e *Engine) stop(heartbeat *time.Ticker) {
	e.mu.Lock()
	e.stopping = true
	for _, l := range e.held {
		l.end(attempt.ErrInterrupted)
	}
	e.mu.Unlock()
	time.AfterFunc(stopPatience, e.Store.GiveUp)
	saved := make(chan struct{})
	go func() {
		e.working.Wait()
		e.journal.Close()
		close(saved)
	}()
	for {
		select {
		case <-saved:
			return
		case <-heartbeat.C:
			e.renew(context.Background())
		}
	}
}
