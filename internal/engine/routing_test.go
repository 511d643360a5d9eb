package engine_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/budget"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/gateway/model"
	"agentos/internal/provider"
	"agentos/internal/route"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

// offer has one local target and the stock providers.
type offer struct {
	config         route.Config
	daily, perHour domain.Money
}

func (o offer) World() route.World {
	targets := []route.Target{{Name: "here", Runner: domain.RunnerLocal, OnNode: true, PerHour: o.perHour}}
	return route.World{Config: o.config, Providers: provider.Stock(budget.DefaultPrices()), Targets: targets}
}

func (o offer) Levels(context.Context, string) (engine.Levels, bool) {
	return engine.Levels{Daily: o.daily}, true
}

func (offer) Load(context.Context, string) error { return nil }

func (offer) Account(r domain.Route) string { return r.KeyID }

var opus = domain.Route{Backend: "claude-code", Model: "claude-opus-5-6", ProviderName: provider.Anthropic, KeyID: "key1"}

// routed is a node whose clock the test can move on.
type routed struct {
	node
	clock clock
	fewer atomic.Int64 // slots than 50
}

func newRouted(t *testing.T, config store.Config, o offer, agent executor) *routed {
	n := &routed{}
	wiring := engine.Config{
		Store: storetest.Open(t, config), Redactor: config.Redactor, Node: store.NewID("n"), LeaseTime: time.Hour, Offer: o, Doors: &model.Troubles{},
		Executors: map[domain.AttemptKind]attempt.Executor{domain.KindAgent: agent},
		Slots:     func() int { return 50 - int(n.fewer.Load()) },
	}
	n.clock.drive(&wiring)
	e := engine.New(wiring)
	var running sync.WaitGroup
	running.Go(func() { e.Run(t.Context()) })
	t.Cleanup(running.Wait)
	n.node = node{e, t}
	return n
}

func (n *routed) fileOn(r domain.Route, limits domain.Budget) *domain.RunState {
	state, err := n.Create(n.t.Context(), func(t *decide.Turn) error {
		t.OpenTask(domain.DefaultProject, domain.Mandate{Route: r, Budget: domain.Budget{Time: domain.Duration(time.Hour), Attempts: 1}.With(limits)}, "a", "op")
		return t.Approve("op")
	})
	n.must(err)
	return state
}

// pass moves the clock on, and gives the run the turn that its timer would.
func (n *routed) pass(d time.Duration, runID string) {
	n.clock.passed.Add(int64(d))
	_, err := n.Do(n.t.Context(), runID, func(*decide.Turn) error { return nil })
	n.must(err)
}

func (n *routed) balance(runID string) store.Balance {
	balance, err := n.Store.Balance(n.t.Context(), store.RunScope(runID))
	n.must(err)
	return balance
}

func (n *routed) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func untilHalted(ctx context.Context, job attempt.Job) domain.Outcome {
	<-ctx.Done()
	return domain.Outcome{End: attempt.EndOf(ctx, job, ctx.Err())}
}

func TestNoRouteStartsWithoutItsReservation(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		var n *routed
		var started atomic.Int64
		gate := make(chan struct{})
		n = newRouted(t, config, offer{daily: 6 * domain.Cent}, func(ctx context.Context, job attempt.Job) domain.Outcome {
			started.Add(1)
			if balance, _ := n.Store.Balance(ctx, store.RunScope(job.Attempt.RunID)); balance.Held.Cost == 0 || balance.Held.Cost != job.Attempt.Reserved {
				t.Errorf("an attempt started with %s held, and %s on record", balance.Held.Cost, job.Attempt.Reserved)
			}
			<-gate
			return finished("")
		})
		poor := n.fileOn(opus, domain.Budget{Cost: domain.Cent})
		if a := poor.Attempts[0]; poor.Run.Ending == nil || poor.Run.Ending.StopReason != domain.StopSpend || !a.StartedAt.IsZero() {
			t.Fatalf("a run that cannot reserve: %+v, %+v", poor.Run.Ending, a)
		}
		// The day has room for one reservation at a time.
		first, second := n.fileOn(opus, domain.Budget{Cost: domain.Dollar}), n.fileOn(opus, domain.Budget{Cost: domain.Dollar})
		if first.Attempts[0].Status != domain.Running || second.Attempts[0].Status != domain.Queued || second.Attempts[0].Wait == nil {
			t.Errorf("the first is %s, and the second %s", first.Attempts[0].Status, second.Attempts[0].Status)
		}
		close(gate)
		for _, run := range []*domain.RunState{first, second} {
			if status, left := n.rest(run.Run.ID).Run.Status, n.balance(run.Run.ID); status != domain.Completed || left != (store.Balance{}) {
				t.Errorf("a run is %s, with the balance %+v", status, left)
			}
		}
		if started.Load() != 2 {
			t.Errorf("%d attempts started", started.Load())
		}
	})
}

func TestAWaitForHeldMoneyOutlastsAFullNode(t *testing.T) {
	gate := make(chan struct{})
	n := newRouted(t, storetest.SQLite(t), offer{daily: 6 * domain.Cent}, func(context.Context, attempt.Job) domain.Outcome {
		<-gate
		return finished("")
	})
	n.fileOn(opus, domain.Budget{})
	second := n.fileOn(opus, domain.Budget{})
	if second.Attempts[0].Wait == nil {
		t.Errorf("the second is %s, and does not wait for money", second.Attempts[0].Status)
	}
	// Its timer comes while no slot is free, so that turn decides nothing.
	n.fewer.Store(49)
	n.pass(time.Minute, second.Run.ID)
	close(gate)
	if status := n.rest(second.Run.ID).Run.Status; status != domain.Completed {
		t.Errorf("the second is %s", status)
	}
}

func TestAnAccountsLimitHoldsAcrossNodes(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		var busy, most atomic.Int64
		full, gate := make(chan struct{}), make(chan struct{})
		agent := func(_ context.Context, job attempt.Job) domain.Outcome {
			if job.Attempt.Account != opus.KeyID {
				return finished("")
			}
			defer busy.Add(-1)
			if now := busy.Add(1); now > 2 {
				t.Errorf("%d attempts at once", now)
			} else if now == 2 && most.Swap(2) == 0 {
				close(full)
			}
			<-gate
			return finished("")
		}
		limited := offer{config: route.Config{Accounts: map[string]route.AccountTerms{provider.Anthropic: {Concurrency: 2}}}}
		nodes := []*routed{newRouted(t, config, limited, agent)}
		if config.URL != "" {
			nodes = append(nodes, newRouted(t, config, limited, agent))
		}
		runs := make([]string, 12)
		var filing sync.WaitGroup
		for i := range runs {
			filing.Go(func() { runs[i] = nodes[i%len(nodes)].fileOn(opus, domain.Budget{}).Run.ID })
		}
		filing.Wait()
		<-full
		other := opus
		other.KeyID = "key2"
		if status := nodes[0].rest(nodes[0].fileOn(other, domain.Budget{}).Run.ID).Run.Status; status != domain.Completed {
			t.Errorf("a run on another account is %s", status)
		}
		close(gate)
		for _, runID := range runs {
			if status := nodes[0].rest(runID).Run.Status; status != domain.Completed {
				t.Errorf("a run is %s", status)
			}
		}
	})
}

func TestNothingStartsOnAnAccountBeforeAWeeklyReset(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		n := newRouted(t, config, offer{}, func(context.Context, attempt.Job) domain.Outcome { return finished("") })
		reset := n.Now().Add(7 * 24 * time.Hour).Truncate(time.Second)
		n.must(n.Store.CloseAccount(t.Context(), domain.AccountTrouble{Trouble: domain.Trouble{Kind: domain.TroubleQuota, Account: opus.KeyID, Until: reset}}, nil))
		runID := n.fileOn(opus, domain.Budget{}).Run.ID
		if timers, err := n.Store.Timers(t.Context()); err != nil || len(timers) != 1 || !timers[0].At.Equal(reset) {
			t.Errorf("the timers: %v, %v", timers, err)
		}
		n.pass(reset.Sub(n.Now())-time.Minute, runID)
		if state, _ := n.Store.RunState(t.Context(), runID); state.Attempts[0].Status != domain.Queued {
			t.Errorf("a minute before the reset, the attempt is %s", state.Attempts[0].Status)
		}
		n.pass(time.Minute, runID)
		if state := n.rest(runID); state.Run.Status != domain.Completed || len(state.Attempts) != 1 {
			t.Errorf("after a week, with a time limit of an hour, the run is %s with %d attempts", state.Run.Status, len(state.Attempts))
		}
	})
}

func TestComputeIsPaidAheadAndNeverPassesTheCap(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		// A dollar a minute.
		n := newRouted(t, config, offer{perHour: 60 * domain.Dollar}, untilHalted)
		runID := n.fileOn(domain.Route{Backend: "command", Command: "true"}, domain.Budget{Cost: 250 * domain.Cent}).Run.ID
		for _, want := range []domain.Money{domain.Dollar, 2 * domain.Dollar} {
			if spent := n.balance(runID).Spent.Cost; spent != want {
				t.Fatalf("paid ahead: %s, want %s", spent, want)
			}
			n.pass(57500*time.Millisecond, runID)
		}
		state := n.rest(runID)
		first := state.Attempts[0]
		used := domain.Compute{PerHour: 60 * domain.Dollar}.CostOf(first.SandboxTime(first.EndedAt).Round(time.Millisecond))
		if spent := n.balance(runID).Spent.Cost; state.Run.Ending.StopReason != domain.StopSpend || spent != min(used, 2*domain.Dollar) || spent != first.Cost {
			t.Errorf("it ended with %+v, having spent %s for time worth %s", state.Run.Ending, spent, used)
		}
		entries, err := n.Store.Ledger(t.Context(), runID, store.Filter{Limit: 10})
		if n.must(err); len(entries.Items) != 1 || entries.Items[0].Kind != store.Compute || entries.Items[0].Cost != first.Cost || entries.Items[0].Time.Std() < 115*time.Second {
			t.Errorf("the ledger: %+v", entries.Items)
		}
		report, err := n.Store.Costs(t.Context(), "", time.Time{})
		if n.must(err); report.Total.Compute != first.Cost || len(report.Routes) != 1 || report.Routes[0].Target != "here" {
			t.Errorf("the report: %+v", report)
		}
	})
}

func TestComputeMinutesAreCappedEvenWhenFree(t *testing.T) {
	n := newRouted(t, storetest.SQLite(t), offer{}, untilHalted)
	runID := n.fileOn(domain.Route{Backend: "command", Command: "true"}, domain.Budget{Compute: domain.Duration(10 * time.Minute)}).Run.ID
	if timers, err := n.Store.Timers(t.Context()); err != nil || timers[0].At.After(n.Now().Add(10*time.Minute+time.Second)) {
		t.Errorf("the timers: %v, %v", timers, err)
	}
	n.pass(9*time.Minute, runID)
	if state, _ := n.Store.RunState(t.Context(), runID); state.Run.Ending != nil {
		t.Errorf("within the cap: %+v", state.Run.Ending)
	}
	n.pass(time.Minute, runID)
	if ending := n.rest(runID).Run.Ending; ending.StopReason != domain.StopSpend {
		t.Errorf("at the cap: %+v", ending)
	}
}
