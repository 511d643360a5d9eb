package store_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func account(s *store.Store, run *domain.RunState, daily domain.Money, now time.Time) store.Account {
	return store.Account{
		Store: s, Project: run.Run.Project, Attempt: *run.Attempts[0],
		Slice: func() domain.Money { return 0 }, Daily: func() domain.Money { return daily }, Now: func() time.Time { return now },
	}
}

func capped(cost domain.Money) domain.Mandate {
	return domain.Mandate{Budget: domain.Budget{Cost: cost}}
}

func TestTheLedgerAgreesWithANaiveModel(t *testing.T) {
	storetest.OnBoth(t, func(outer *testing.T, config store.Config) {
		s, day := storetest.Open(outer, config), epoch
		rapid.Check(outer, func(t *rapid.T) {
			day = day.AddDate(0, 0, 1)
			money := func(name string) domain.Money { return domain.Money(rapid.IntRange(1, 100).Draw(t, name)) }
			daily, projectDaily, caps := money("daily")*2, money("project")*2, [2]domain.Money{}
			var accounts [2]store.Account
			for i := range accounts {
				runCap := money("cap")
				accounts[i] = account(s, running(outer, s, capped(runCap)), daily, day)
				slice := money("slice") * 2
				accounts[i].Slice, accounts[i].ProjectDaily = func() domain.Money { return slice }, projectDaily
				caps[i] = min(runCap, slice)
			}
			type call struct {
				id      string
				run     int
				counts  domain.Money // what is held, or once it is settled what it cost
				settled bool
			}
			var calls []*call
			used := func(run int) (own, all domain.Money) {
				for _, c := range calls {
					if all += c.counts; c.run == run {
						own += c.counts
					}
				}
				return own, all
			}
			for range 12 {
				if len(calls) > 0 && rapid.Bool().Draw(t, "settle") {
					c := calls[rapid.IntRange(0, len(calls)-1).Draw(t, "call")]
					cost := min(c.counts, money("cost")-1)
					_, err := accounts[c.run].Settle(t.Context(), c.id, domain.Charge{Cost: cost})
					if must(outer, err); !c.settled {
						c.counts, c.settled = cost, true
					}
					continue
				}
				run, worst := rapid.IntRange(0, 1).Draw(t, "run"), money("worst")/2+1
				own, all := used(run)
				free := min(caps[run]-own, daily-all, projectDaily-all)
				id, room, err := accounts[run].Reserve(t.Context(), "m", budget.Amount{Cost: worst})
				if must(outer, err); id != "" {
					calls, free = append(calls, &call{id: id, run: run, counts: worst}), free-worst
				}
				if free < 0 || id == "" && worst <= free || room.Free.Cost != free {
					t.Fatalf("reserving %d gave %q and %d free, want %d", worst, id, room.Free.Cost, free)
				}
			}
			balance, err := s.Balance(t.Context(), store.DayScope(day))
			if _, all := used(0); err != nil || balance.Spent.Cost+balance.Held.Cost != all {
				t.Fatalf("the day has %+v, want %d in all: %v", balance, all, err)
			}
		})
	})
}

func TestRacingNodesNeverReserveOverACap(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		nodes := []*store.Store{storetest.Open(t, config), storetest.Open(t, config)}
		var granted atomic.Int64
		var callers sync.WaitGroup
		for range 4 {
			run := running(t, nodes[0], capped(100))
			for i := range 8 {
				callers.Go(func() {
					for a := account(nodes[i%2], run, 250, epoch); ; granted.Add(1) {
						id, _, err := a.Reserve(t.Context(), "m", budget.Amount{Cost: 10})
						if err != nil {
							t.Error(err)
						}
						if id == "" {
							return
						}
					}
				})
			}
		}
		callers.Wait()
		if granted.Load() != 25 {
			t.Errorf("%d reservations of 10 were granted under a daily cap of 250", granted.Load())
		}
	})
}

func TestAnAttemptThatEndsCanSpendNoMoreAndHoldsNothing(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		s := storetest.Open(t, config)
		for name, end := range map[string]func(*domain.Attempt){
			"halted": func(a *domain.Attempt) { a.Halted = true },
			"fenced": func(a *domain.Attempt) { a.Fence++ },
			"ended":  func(a *domain.Attempt) { a.Status = domain.Ended },
		} {
			run := running(t, s, capped(100))
			a := account(s, run, 1000, epoch)
			id, _, err := a.Reserve(t.Context(), "m", budget.Amount{Cost: 30, Tokens: 7})
			must(t, errors.Join(err, change(t, s, run.Run.ID, func(state *domain.RunState) { end(state.Attempts[0]) })))
			if _, _, err := a.Reserve(t.Context(), "m", budget.Amount{Cost: 1}); !errors.Is(err, budget.ErrRevoked) {
				t.Errorf("%s: a further reservation gave %v", name, err)
			}
			// The call's own settlement comes too late for one that has ended.
			_, err = a.Settle(t.Context(), id, domain.Charge{Cost: 4})
			must(t, err)
			want := store.Balance{Spent: budget.Amount{Cost: 4}}
			if name == "ended" {
				want.Spent = budget.Amount{Cost: 30, Tokens: 7}
			}
			if got, err := s.Balance(t.Context(), store.RunScope(run.Run.ID)); err != nil || got != want {
				t.Errorf("%s: the balance is %+v, want %+v: %v", name, got, want, err)
			}
		}
	})
}
