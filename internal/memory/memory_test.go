package memory_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/domain"
	"agentos/internal/memory"
	"agentos/internal/project"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fixture struct {
	*memory.Service
	t   *testing.T
	now time.Time
}

func onBoth(t *testing.T, test func(f *fixture)) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		config.Redactor.Add("made-up-secret-4Kq9x")
		f, db := &fixture{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}, storetest.Open(t, config)
		f.Service = &memory.Service{Store: db, Projects: project.NewService(db), Now: func() time.Time { return f.now }}
		test(f)
	})
}

func (f *fixture) add(k domain.Knowledge) domain.Memory {
	f.now = f.now.Add(time.Second)
	return ok(f.Add(f.t.Context(), domain.DefaultProject, k, nil, "me"))
}

func (f *fixture) put(entries ...domain.Memory) {
	ok(0, f.Store.Learn(f.t.Context(), f.now, func(ctx context.Context, l store.Learning) (string, error) { return "", l.PutMemories(ctx, entries...) }))
}

var everything = domain.Clearance{Project: domain.DefaultProject, Scopes: domain.Scopes, Repos: []string{"/app"}, Ceiling: domain.Confidential}

func texts(entries []domain.Memory) (all []string) {
	for _, m := range entries {
		all = append(all, m.Text)
	}
	return all
}

func TestRetrievalGivesExactlyWhatAClearanceCovers(t *testing.T) {
	onBoth(t, func(f *fixture) {
		rapid.Check(f.t, func(t *rapid.T) {
			ctx, word := f.t.Context(), store.NewID("")[1:]
			pick := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
			entries := make([]domain.Memory, 8)
			for i := range entries {
				k := domain.Knowledge{
					Text: word, Kind: domain.MemoryKind(pick("fact", "decision")), Scope: domain.Scope(pick("user", "project", "organization")),
					Repo: pick("", "a", "a,b", "%"), Sensitivity: domain.Sensitivity(pick("public", "internal", "confidential")),
					ExpiresAt: rapid.SampledFrom([]time.Time{{}, f.now, f.now.Add(time.Microsecond)}).Draw(t, "expiry"),
				}
				entries[i] = f.Entry(pick("one", "two"), k, domain.Author{}, "me")
				entries[i].Status = domain.MemoryStatus(pick("active", "active", "retired"))
			}
			f.put(entries...)
			c := domain.Clearance{
				Project: pick("one", "two"), Repos: []string{pick("a", "b", "a,b")}, Ceiling: domain.Sensitivity(pick("public", "internal", "confidential")),
				Scopes: rapid.SliceOfDistinct(rapid.SampledFrom(domain.Scopes), rapid.ID).Draw(t, "scopes"),
			}
			found, told := ok(f.Search(ctx, c, word)), ok(f.Recall(ctx, c, "something else"))
			for i, m := range entries {
				among := func(list []domain.Memory) bool {
					return slices.ContainsFunc(list, func(other domain.Memory) bool { return other.ID == m.ID })
				}
				if want := c.Covers(m) && m.Served(f.now); among(found) != want || among(told) != want {
					t.Errorf("%+v reads %+v: want %t, found %t, told %t", c, m, want, among(found), among(told))
				}
				entries[i].Status = domain.MemoryRetired
			}
			f.put(entries...)
		})
	})
}

func TestRetrievalIsRankedAndBounded(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx := f.t.Context()
		decision := f.add(domain.Knowledge{Text: "Write in British English.", Kind: domain.MemoryDecision})
		best := f.add(domain.Knowledge{Text: "Database migrations must be reversible."})
		second := f.add(domain.Knowledge{Text: "The database is PostgreSQL, hosted nearby."})
		foreign := f.add(domain.Knowledge{Text: "Žluťoučký kůň: 数据库很慢"})
		var crowd []domain.Memory
		for i := range 1200 {
			k := best.Knowledge
			k.Text = fmt.Sprintf("Service %d is common. %s", i, strings.Repeat("padding ", 100))
			crowd = append(crowd, f.Entry(domain.DefaultProject, k, domain.Author{}, "me"))
		}
		f.put(crowd...)

		told := texts(ok(f.Recall(ctx, everything, `Add a migration to the common databases" OR * NEAR( '); & | !`)))
		if want := []string{decision.Text, best.Text, second.Text}; !slices.Equal(told[:3], want) {
			f.t.Errorf("want %q first, got %q", want, told[:3])
		}
		if size := len(strings.Join(told, "")); size > 8<<10 || size < 4<<10 {
			f.t.Errorf("a brief holds %d bytes", size)
		}
		for query, want := range map[string]string{"ŽLUŤOUČKÝ": foreign.Text, "数据库": foreign.Text, "common": "Service 1199"} {
			if found := texts(ok(f.Search(ctx, everything, query))); len(found) == 0 || !strings.HasPrefix(found[0], want) {
				f.t.Errorf("%q finds %.40q", query, found)
			}
		}
		if found := ok(f.Search(ctx, everything, "the, of; unheard")); len(found) > 0 {
			f.t.Errorf("words that say nothing find %q", texts(found))
		}
	})
}

func TestEntriesArePlainTextWithoutSecrets(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx := f.t.Context()
		if m := f.add(domain.Knowledge{Text: "The token is made-up-secret-4Kq9x."}); strings.Contains(m.Text, "4Kq9x") || m.ReviewAt.IsZero() || len(ok(f.Search(ctx, everything, "4Kq9x"))) > 0 {
			f.t.Errorf("stored %+v", m)
		}
		for _, bad := range []domain.Knowledge{
			{Text: " "}, {Text: strings.Repeat("x", memory.MaxText+1)}, {Text: "a\x00b"}, {Text: "seen\U000E0041unseen"}, {Text: "x", Scope: "world"},
			{Text: "x", Repo: "unknown"}, {Text: "x", Repo: "/app", Scope: domain.ScopeUser}, {Text: "x", ExpiresAt: f.now}, {Text: "x", Evidence: []domain.EvidenceLink{{RunID: "r-none"}}},
		} {
			if _, err := f.Add(ctx, domain.DefaultProject, bad, nil, "me"); err == nil {
				f.t.Errorf("took %+v", bad)
			}
		}
	})
}

func TestAnEntryComesDueExpiresAndCanBeRenewed(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx := f.t.Context()
		m := f.add(domain.Knowledge{Text: "Staging is down.", ReviewAt: f.now.Add(time.Hour), ExpiresAt: f.now.Add(2 * time.Hour)})
		stands := func(want string) {
			f.t.Helper()
			due := ok(f.Store.Learned().Memories(ctx, store.Filter{Project: domain.DefaultProject, Limit: 5}, "", f.now))
			if got := fmt.Sprintf("%d due, %d served", len(due.Items), len(ok(f.Search(ctx, everything, "staging")))); got != want {
				f.t.Errorf("want %s, got %s", want, got)
			}
		}
		stands("0 due, 1 served")
		f.now = m.ReviewAt
		stands("1 due, 1 served")
		f.now = m.ExpiresAt
		stands("1 due, 0 served")
		ok(0, f.Renew(ctx, m.ID, memory.Renewal{}, "you"))
		stands("0 due, 1 served")
	})
}

func TestContradictionsAreFoundBySubjectOrWording(t *testing.T) {
	onBoth(t, func(f *fixture) {
		tabs := f.add(domain.Knowledge{Text: "Indent the Go files with tabs."})
		manager := f.add(domain.Knowledge{Text: "Use pnpm.", Subject: "Package manager", Repo: "/app"})
		for want, k := range map[string]domain.Knowledge{
			tabs.Text: {Text: "Indent Go files with spaces."}, manager.Text: {Text: "Yarn it is.", Subject: "package  manager"},
			"": {Text: "Go is fast.", Subject: "package manager", Repo: "/other"},
		} {
			if got := strings.Join(texts(ok(f.Rivals(f.t.Context(), domain.DefaultProject, ok(f.Vet(f.t.Context(), domain.DefaultProject, k))))), "|"); got != want {
				f.t.Errorf("%q: want %q, got %q", k.Text, want, got)
			}
		}
	})
}

func TestAnObservedDurationFollowsItsMedian(t *testing.T) {
	onBoth(t, func(f *fixture) {
		for i, want := range []string{"30 seconds", "10 minutes", "30 seconds", "30 seconds"} {
			took := []time.Duration{31 * time.Second, 10 * time.Minute, 29 * time.Second, 32 * time.Second}[i]
			ok(0, f.Store.Learn(f.t.Context(), f.now, func(ctx context.Context, l store.Learning) (string, error) {
				_, err := f.Observe(ctx, l, domain.DefaultProject, memory.Observation{Repo: "/app", Subject: "tests", Text: "Tests take ", Took: domain.Duration(took)})
				return "", err
			}))
			if got := texts(ok(f.Search(f.t.Context(), everything, "tests"))); !slices.Equal(got, []string{"Tests take about " + want + "."}) {
				f.t.Errorf("after %s: %q", took, got)
			}
		}
	})
}
