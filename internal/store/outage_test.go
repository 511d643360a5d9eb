package store_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func overCable(t *testing.T) (*store.Store, *storetest.Cable) {
	t.Parallel()
	config, cable := storetest.SQLite(t), storetest.NewCable(t, storetest.Postgres(t))
	config.URL = cable.URL
	return storetest.Open(t, config), cable
}

func TestAWriteSaysTrulyWhetherABrokenCommitWasStored(t *testing.T) {
	s, cable := overCable(t)
	run := running(t, s, capped(domain.Dollar))
	say := func(text string) error {
		return s.Say(t.Context(), domain.Message{RunID: run.Run.ID, Text: text, At: epoch})
	}

	cable.LoseAnswers.Store(true)
	must(t, say("arrived"))
	cable.LoseCommits.Store(true)
	if err := say("lost"); !store.Unavailable(err) {
		t.Errorf("a commit that never arrived: %v", err)
	}
	stored, err := store.List[domain.Message](t.Context(), s, run.Run.ID)
	if must(t, err); len(stored) != 1 || stored[0].Text != "arrived" || cable.Lost.Load() != 2 {
		t.Errorf("after %d breaks the thread is %+v", cable.Lost.Load(), stored)
	}
}

func TestOnlyTheDatabasesOwnTroubleIsWaitedOut(t *testing.T) {
	s, cable := overCable(t)
	run := running(t, s, capped(domain.Dollar))
	if _, err := s.RunState(t.Context(), "r-none"); store.Unavailable(err) || store.Unavailable(io.ErrUnexpectedEOF) {
		t.Errorf("another error passes for an outage: %v", err)
	}
	cable.Pull()
	failures := 0
	must(t, s.Await(t.Context(), "read", func() error {
		_, err := s.RunState(t.Context(), run.Run.ID)
		if failures++; failures == 3 {
			cable.Mend()
		}
		return err
	}))

	cable.Pull()
	s.GiveUp()
	if _, _, err := account(s, run, 0, epoch).Reserve(t.Context(), "m", budget.Amount{Cost: 1}); failures < 4 || !store.Unavailable(err) {
		t.Errorf("after %d tries, and then giving up: %v", failures, err)
	}
}

func TestACallSurvivesADeadlockAcrossMidnight(t *testing.T) {
	s, _ := overCable(t)
	ctx, tomorrow, limits, cent := t.Context(), epoch.Add(24*time.Hour), domain.Budget{Cost: domain.Dollar}, budget.Amount{Cost: domain.Cent}
	caller, other := running(t, s, capped(domain.Dollar)), running(t, s, capped(domain.Dollar))
	caller.Attempts[0].Route.Model = "m"
	must(t, s.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		opening, _, _, err := tx.Admit(ctx, account(s, caller, 0, epoch), limits, cent, 0)
		return errors.Join(err, tx.AddEntries(ctx, opening...))
	}))

	// The call frees yesterday's opening and then books today. A turn books today and then yesterday.
	reserved := make(chan error)
	err := s.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.Room(ctx, account(s, other, 0, tomorrow), limits)
		go func() {
			_, _, err := account(s, caller, 0, tomorrow).Reserve(ctx, "m", cent)
			reserved <- err
		}()
		for waits := false; err == nil && !waits; {
			err = s.Pools()["reads"].QueryRowContext(ctx, "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'").Scan(&waits)
		}
		if err == nil {
			_, err = tx.Room(ctx, account(s, other, 0, epoch), limits)
		}
		return err
	})
	if must(t, <-reserved); err != nil && !store.Unavailable(err) {
		t.Errorf("the turn would not be repeated after: %v", err)
	}
	for day, want := range map[time.Time]domain.Money{epoch: 0, tomorrow: domain.Cent} {
		if balance, err := s.Balance(ctx, store.DayScope(day)); err != nil || balance.Held.Cost != want {
			t.Errorf("%s holds %s, want %s: %v", day, balance.Held.Cost, want, err)
		}
	}
}

func TestADailyCapHoldsWhenTheClockGoesToAndFro(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		s, ctx := storetest.Open(t, config), t.Context()
		run, tomorrow, all := running(t, s, capped(10*domain.Dollar)), epoch.Add(24*time.Hour), budget.Amount{Cost: domain.Dollar}
		reserve := func(at time.Time) string {
			id, _, err := account(s, run, domain.Dollar, at).Reserve(ctx, "m", all)
			must(t, err)
			return id
		}
		_, err := account(s, run, domain.Dollar, tomorrow).Settle(ctx, reserve(epoch), domain.Charge{Cost: domain.Dollar})
		must(t, err)
		if next, back, again := reserve(tomorrow), reserve(epoch), reserve(tomorrow); next == "" || back != "" || again != "" {
			t.Errorf("on the next day %q, back on the first %q, and on the next again %q", next, back, again)
		}
	})
}
