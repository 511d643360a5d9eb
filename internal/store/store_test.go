package store_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

var epoch = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// running stores a goal whose agent and baseline attempts have started.
func running(t testing.TB, s *store.Store, m domain.Mandate) *domain.RunState {
	t.Helper()
	m.Criteria, m.Budget.Time = []domain.Criterion{{}}, domain.Duration(time.Hour)
	turn := &decide.Turn{Now: epoch, NewID: store.NewID}
	turn.OpenGoal(domain.DefaultProject, m, "builder", "op")
	must(t, turn.Approve("op"))
	turn.Advance()
	for _, a := range turn.State.Attempts {
		turn.Start(a, "node")
	}
	must(t, s.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		return tx.Save(ctx, &store.Locked{State: turn.State}, epoch, time.Time{})
	}))
	return turn.State
}

func change(t testing.TB, s *store.Store, runID string, edit func(*domain.RunState)) error {
	return s.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		run, err := tx.Lock(ctx, runID)
		if err != nil {
			return err
		}
		edit(run.State)
		return tx.Save(ctx, run, epoch, time.Time{})
	})
}

func TestARunReadsBackAsItWasWritten(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		s := storetest.Open(t, config)
		want := running(t, s, domain.Mandate{Title: "'); DROP TABLE runs; -- ü😀", Context: "a\x00b", Authority: domain.Authority{Policy: domain.Policy{Hosts: []string{}}}})
		got, err := storetest.Open(t, config).RunState(t.Context(), want.Run.ID)
		must(t, err)
		asJSON := func(state *domain.RunState) string { data, _ := json.Marshal(state); return string(data) }
		if diff := cmp.Diff(asJSON(want), asJSON(got)); diff != "" {
			t.Error(diff)
		}
		if got.Run.Authority.Policy.Hosts == nil || got.Run.Authority.Policy.Repos != nil {
			t.Errorf("an empty limit and no limit were confused: %#v", got.Run.Authority.Policy)
		}
		_, err = s.RunState(t.Context(), "r-none")
		if problem, ok := errors.AsType[*domain.Problem](err); !ok || problem.Code != domain.CodeNotFound {
			t.Errorf("a missing run: %v", err)
		}
	})
}

func TestWritersOfOneRunTakeTurnsAcrossNodes(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		nodes := []*store.Store{storetest.Open(t, config), storetest.Open(t, config)}
		runID := running(t, nodes[0], domain.Mandate{}).Run.ID
		var writers sync.WaitGroup
		for i := range 20 {
			writers.Go(func() {
				s := nodes[i%2]
				err := errors.Join(change(t, s, runID, func(state *domain.RunState) { state.Run.Priority++ }),
					s.Say(t.Context(), domain.Message{RunID: runID, Text: "hello", At: epoch}))
				if err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		state, err := nodes[1].RunState(t.Context(), runID)
		must(t, err)
		events, err := nodes[1].Events(t.Context(), runID, 0, 100)
		must(t, err)
		if state.Run.Priority != 20 || len(events) != 20 {
			t.Fatalf("%d updates and %d events of 20", state.Run.Priority, len(events))
		}
		previous := runID
		for i, event := range events {
			if event.Seq != int64(i+1) || event.Chain(previous) != event.Hash {
				t.Fatalf("the chain breaks at %+v", event)
			}
			previous = event.Hash
		}
	})
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		s := storetest.Open(t, config)
		runID := running(t, s, domain.Mandate{}).Run.ID
		refusal := errors.New("no")
		for _, result := range []error{refusal, nil} {
			err := s.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
				return errors.Join(tx.Append(ctx, runID, domain.Note{At: epoch}), result)
			})
			last, _, headErr := s.Head(t.Context(), runID)
			if must(t, headErr); !errors.Is(err, result) || (last == 1) != (result == nil) {
				t.Errorf("with the result %v: error %v, %d events", result, err, last)
			}
		}
	})
}

func TestALongEventBecomesAnArtifactAndBothAreRedacted(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		const secret = "made-up-secret-value"
		config.Redactor.Add(secret)
		s := storetest.Open(t, config)
		runID := running(t, s, domain.Mandate{}).Run.ID
		journal := s.NewJournal(nil)
		defer journal.Close()
		journal.Add(runID, domain.Note{At: epoch, Text: secret + strings.Repeat("x", domain.MaxEventPayload-100)})
		journal.Add(runID, domain.Note{At: epoch, Text: strings.Repeat("\x01", 4090) + secret + strings.Repeat("\x01", 1<<20) + "the end"})
		journal.Flush()

		events, err := s.Events(t.Context(), runID, 0, 10)
		must(t, err)
		if events[0].Overflow != "" || !strings.HasPrefix(events[0].Text, "[redacted]x") {
			t.Errorf("an event within the limit: %.40q, overflow %q", events[0].Text, events[0].Overflow)
		}
		inline, _ := json.Marshal(events[1].Payload)
		_, content, err := s.OpenArtifact(t.Context(), events[1].Overflow)
		must(t, err)
		defer content.Close()
		whole, err := io.ReadAll(content)
		must(t, err)
		if len(inline) > domain.MaxEventPayload || len(whole) < 1<<20 || !strings.HasSuffix(events[1].Text, "the end") || strings.Contains(string(inline)+string(whole), "made-") {
			t.Errorf("%d bytes inline and %d in all", len(inline), len(whole))
		}
	})
}

func TestListsPageAndSearchAlikeOnBoth(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		s := storetest.Open(t, config)
		for _, title := range []string{"100% Über", "100 über", "a_b", "axb", "wow!", "six", "seven"} {
			running(t, s, domain.Mandate{Title: title})
			card := decide.Turn{NewID: store.NewID, Now: epoch}
			card.OpenTask(domain.DefaultProject, domain.Mandate{Title: title}, "a", "op")
			card.Advance()
			must(t, s.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
				return tx.Save(ctx, &store.Locked{State: card.State}, epoch, time.Time{})
			}))
		}
		for query, want := range map[string]int{"": 7, "ÜBER": 2, "0%": 1, "_": 1, "!": 1, "none": 0} {
			seen := map[string]bool{}
			for filter := (store.Filter{Query: query, Limit: 2, Project: domain.DefaultProject}); ; {
				page, err := s.Goals(t.Context(), filter)
				must(t, err)
				for _, goal := range page.Items {
					seen[goal.ID] = true
				}
				if filter.Cursor = page.Next; page.Next == "" {
					break
				}
			}
			tasks, err := s.Cards(t.Context(), store.Filter{Query: query, Limit: 50, Project: domain.DefaultProject, Status: "todo"}, false)
			if must(t, err); len(seen) != want || len(tasks.Items) != want {
				t.Errorf("%q: %d goals and %d tasks, want %d", query, len(seen), len(tasks.Items), want)
			}
		}
	})
}

func TestNodesOnPostgresHearEachOtherAlsoAfterADroppedConnection(t *testing.T) {
	config := storetest.SQLite(t)
	config.URL = storetest.Postgres(t)
	writer, listener := storetest.Open(t, config), storetest.Open(t, config)
	runID := running(t, writer, domain.Mandate{}).Run.ID
	for sent := int64(1); sent <= 2; sent++ {
		changed := listener.Next(runID)
		must(t, writer.Say(t.Context(), domain.Message{RunID: runID, Text: "hello", At: epoch}))
		<-changed
		storetest.Exec(t, config.URL, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'")
	}
}

// sqlc checks only the PostgreSQL side, and SQLite takes these without a word and gets them wrong.
func TestNoQueryUsesWhatSQLiteMisreads(t *testing.T) {
	misread := regexp.MustCompile(`(?i)sqlc\.slice|serial\b|AS jsonb|\btimestamp|text PRIMARY KEY`)
	if !misread.MatchString("id bigserial") {
		t.Fatal("the pattern finds nothing")
	}
	files, err := filepath.Glob("*/*.sql")
	if must(t, err); len(files) == 0 {
		t.Fatal("no SQL was found")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if must(t, err); misread.Match(text) {
			t.Errorf("%s uses %s", file, misread.Find(text))
		}
	}
}

func TestCallLimitsHoldUnderContention(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		s := storetest.Open(t, config)
		runs := []*domain.RunState{running(t, s, domain.Mandate{}), running(t, s, domain.Mandate{})}
		record := func(run *domain.RunState, id string, at time.Time) error {
			call := domain.SentCall{Call: domain.Call{ID: id, Server: "s", Tool: "t"}, RunID: run.Run.ID, SentAt: at}
			return s.RecordCall(t.Context(), "p", *run.Attempts[0], call, store.CallLimits{Server: domain.ToolRule{Rate: 5}})
		}
		results := make([]error, 20)
		var callers sync.WaitGroup
		for i := range results {
			callers.Go(func() { results[i] = record(runs[i%2], fmt.Sprint("c", i), epoch) })
		}
		callers.Wait()
		passed := 0
		for _, err := range results {
			if err == nil {
				passed++
			} else if !strings.Contains(err.Error(), "limited to 5 calls a minute") {
				t.Error(err)
			}
		}
		later := epoch.Add(time.Minute)
		if first, again := record(runs[0], "x", later), record(runs[0], "x", later); passed != 5 || first != nil || !errors.Is(again, store.ErrSentBefore) {
			t.Errorf("%d of 20 passed; a minute later: %v, and again: %v", passed, first, again)
		}
	})
}
