package engine_test

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/gateway/model"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

// executor runs an attempt as the test says, and recovers one with nothing.
type executor func(context.Context, attempt.Job) domain.Outcome

func (e executor) Run(ctx context.Context, job attempt.Job) domain.Outcome { return e(ctx, job) }

func (executor) Recover(_ context.Context, job attempt.Job) domain.Outcome {
	return domain.Outcome{End: *job.Attempt.End}
}

func finished(summary string) domain.Outcome {
	return domain.Outcome{End: domain.End{Reason: domain.EndFinished}, Result: domain.Result{Summary: summary}}
}

type node struct {
	*engine.Engine
	t *testing.T
}

func newNode(t *testing.T, config store.Config, slots int, agent executor, changes ...func(*engine.Config)) node {
	wiring := engine.Config{
		Offer: offer{}, Doors: &model.Troubles{},
		Store: storetest.Open(t, config), Redactor: config.Redactor, Node: store.NewID("n"), LeaseTime: time.Minute,
		Executors: map[domain.AttemptKind]attempt.Executor{domain.KindAgent: agent},
		Slots:     func() int { return slots }, Now: time.Now,
	}
	for _, change := range changes {
		change(&wiring)
	}
	e := engine.New(wiring)
	var running sync.WaitGroup
	running.Go(func() { e.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return node{e, t}
}

func (n node) file() string {
	state, err := n.Create(n.t.Context(), func(t *decide.Turn) error {
		t.OpenTask(domain.DefaultProject, domain.Mandate{Budget: domain.Budget{Time: domain.Duration(time.Hour), Attempts: 1}}, "a", "op")
		return t.Approve("op")
	})
	if err != nil {
		n.t.Fatal(err)
	}
	return state.Run.ID
}

func (n node) rest(runID string) *domain.RunState {
	for {
		changed := n.Store.Next(runID)
		var state *domain.RunState
		if err := n.Store.Await(n.t.Context(), "read the run", func() (err error) {
			state, err = n.Store.RunState(n.t.Context(), runID)
			return err
		}); err != nil {
			n.t.Fatal(err)
		}
		if state.Run.Status != domain.Active {
			return state
		}
		<-changed
	}
}

func onPostgres(t *testing.T) store.Config {
	t.Parallel()
	config := storetest.SQLite(t)
	config.URL = storetest.Postgres(t)
	return config
}

func TestEveryAttemptRunsOnceAndWithinTheSlots(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		var ran sync.Map
		gate := make(chan struct{})
		agent := func() executor {
			var busy atomic.Int64
			return func(_ context.Context, job attempt.Job) domain.Outcome {
				defer busy.Add(-1)
				if _, twice := ran.LoadOrStore(job.Attempt.RunID, true); twice || busy.Add(1) > 3 {
					t.Errorf("run twice: %v; %d at once", twice, busy.Load())
				}
				<-gate
				return finished("")
			}
		}
		nodes := []node{newNode(t, config, 3, agent())}
		if config.URL != "" {
			nodes = append(nodes, newNode(t, config, 3, agent()))
		}
		var runs []string
		for range 30 {
			runs = append(runs, nodes[0].file())
		}
		close(gate)
		for _, runID := range runs {
			if status := nodes[0].rest(runID).Run.Status; status != domain.Completed {
				t.Errorf("a run is %s", status)
			}
		}
	})
}

func TestASilentNodeIsFencedOffAndItsLateResultRefused(t *testing.T) {
	config := onPostgres(t)
	started, wake, refusal := make(chan struct{}), make(chan struct{}), make(chan error)
	slow := newNode(t, config, 1, func(_ context.Context, job attempt.Job) domain.Outcome {
		if job.Attempt.Number > 1 {
			return finished("in time")
		}
		close(started)
		<-wake
		refusal <- job.Keep(finished("late"))
		return finished("late")
	})
	runID := slow.file()
	<-started
	// To a node that expects renewals far more often, the first is silent.
	state := newNode(t, config, 1, func(context.Context, attempt.Job) domain.Outcome { return finished("in time") }, leasing(300*time.Millisecond)).rest(runID)
	close(wake)
	if err := <-refusal; !errors.Is(err, decide.ErrFenced) {
		t.Errorf("the late result: %v", err)
	}
	if first := state.Attempts[0]; first.End.Reason != domain.EndInterrupted || state.Latest(domain.KindAgent).Summary != "in time" {
		t.Errorf("the first attempt ended %+v", first.End)
	}
}

func TestACancelOnOneNodeEndsTheAttemptOnAnother(t *testing.T) {
	config, started := onPostgres(t), make(chan struct{})
	desk := newNode(t, config, 0, nil)
	newNode(t, config, 1, func(ctx context.Context, job attempt.Job) domain.Outcome {
		close(started)
		<-ctx.Done()
		return domain.Outcome{End: attempt.EndOf(ctx, job, ctx.Err())}
	})
	runID := desk.file()
	<-started
	if _, err := desk.Do(t.Context(), runID, func(t *decide.Turn) error { return t.Cancel("op") }); err != nil {
		t.Fatal(err)
	}
	if state := desk.rest(runID); state.Run.Status != domain.Cancelled || state.Attempts[0].End.Reason != domain.EndHalted {
		t.Errorf("the run is %s, and its attempt ended %+v", state.Run.Status, state.Attempts[0].End)
	}
}

func TestAFaultInOneAttemptStopsOnlyItsRun(t *testing.T) {
	var calls atomic.Int64
	n := newNode(t, storetest.SQLite(t), 1, func(context.Context, attempt.Job) domain.Outcome {
		if calls.Add(1) == 1 {
			panic("a fault")
		}
		return finished("")
	})
	if ending := n.rest(n.file()).Run.Ending; ending.StopReason != domain.StopError {
		t.Errorf("the first run: %+v", ending)
	}
	if status := n.rest(n.file()).Run.Status; status != domain.Completed {
		t.Errorf("the second run is %s", status)
	}
}
