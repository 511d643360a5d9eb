package store_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestPagesInEitherDirectionAgreeWithAFilteredList(t *testing.T) {
	kinds := []domain.EventType{domain.EventOutput, domain.EventMessage, domain.EventToolCall, domain.EventToolResult, domain.EventCall, domain.EventCharge, domain.EventRefused, domain.EventCheck}
	storetest.OnBoth(t, func(outer *testing.T, config store.Config) {
		s, ctx := storetest.Open(outer, config), outer.Context()
		runID, notes := running(outer, s, capped(1)).Run.ID, make([]domain.Note, 50)
		for i := range notes {
			notes[i] = domain.Note{Type: kinds[i%len(kinds)], AttemptID: fmt.Sprint("a", i%3), At: epoch.Add(time.Duration(i/20) * time.Second)}
		}
		must(outer, s.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.Append(ctx, runID, notes...) }))
		rapid.Check(outer, func(t *rapid.T) {
			q := store.EventQuery{
				RunID: runID, Limit: rapid.IntRange(3, 51).Draw(t, "limit"), AttemptID: rapid.SampledFrom([]string{"", "a0", "a9"}).Draw(t, "attempt"),
				Types: rapid.SliceOfN(rapid.SampledFrom(kinds), 0, 3).Draw(t, "types"),
			}
			var want, milestones, forwards, backwards, activity []int64
			for i, note := range notes {
				ofType := len(q.Types) == 0 || slices.Contains(q.Types, note.Type)
				if ofType && (q.AttemptID == "" || q.AttemptID == note.AttemptID) {
					want = append(want, int64(i+1))
				}
				if ofType && note.Type.Milestone() {
					milestones = slices.Insert(milestones, 0, int64(i+1))
				}
			}
			read := func(q store.EventQuery) (seqs []int64, next, previous int64) {
				page, err := s.EventPage(ctx, q)
				must(outer, err)
				for _, event := range page.Items {
					seqs = append(seqs, event.Seq)
				}
				next, _ = strconv.ParseInt(page.Next, 10, 64)
				previous, _ = strconv.ParseInt(page.Previous, 10, 64)
				return seqs, next, previous
			}
			for more, seqs := true, []int64(nil); more; more = q.After > 0 {
				seqs, q.After, _ = read(q)
				forwards = append(forwards, seqs...)
			}
			for q.Before = math.MaxInt64; q.Before > 0; {
				var seqs []int64
				seqs, _, q.Before = read(q)
				backwards = append(seqs, backwards...)
			}
			for more, f := true, (store.Filter{Project: domain.DefaultProject, Limit: q.Limit}); more; more = f.Cursor != "" {
				page, err := s.Activity(ctx, f, q.Types)
				must(outer, err)
				for _, item := range page.Items {
					activity = append(activity, item.Seq)
				}
				f.Cursor = page.Next
			}
			if !slices.Equal(forwards, want) || !slices.Equal(backwards, want) || !slices.Equal(activity, milestones) {
				t.Fatalf("forwards %v and backwards %v, want %v; activity %v, want %v", forwards, backwards, want, activity, milestones)
			}
		})
		if page, err := s.Activity(ctx, store.Filter{Project: "other", Limit: 1}, nil); err != nil || len(page.Items) > 0 {
			outer.Errorf("another project's activity: %v, %v", page, err)
		}
	})
}

func TestAWatchThatIsNotReadStaysSmallAndSaysSo(t *testing.T) {
	s := storetest.Open(t, storetest.SQLite(t))
	watch := s.Watch(func(topic string) bool { return topic != "unwanted" })
	defer watch.Close()
	must(t, s.Signal(t.Context(), "wanted", "unwanted"))
	<-watch.Ready()
	if topics, lost := watch.Take(); len(topics) != 1 || !topics["wanted"] || lost {
		t.Errorf("took %v, %t", topics, lost)
	}
	var many []string
	for i := range 5000 {
		many = append(many, fmt.Sprint(i))
	}
	must(t, s.Signal(t.Context(), many...))
	if topics, lost := watch.Take(); len(topics) > 1024 || !lost {
		t.Errorf("took %d topics, %t", len(topics), lost)
	}
}

func TestASpendCurveThinsOutAndEndsExactly(t *testing.T) {
	s := storetest.Open(t, storetest.SQLite(t))
	run := running(t, s, capped(domain.Dollar))
	const calls = 500
	for i := range calls {
		a := account(s, run, domain.Dollar, epoch.Add(time.Duration(i)*time.Second))
		id, _, err := a.Reserve(t.Context(), "m", budget.Amount{Cost: 5})
		must(t, err)
		_, err = a.Settle(t.Context(), id, domain.Charge{Cost: 2})
		must(t, err)
	}
	points, err := s.RunSpend(t.Context(), run.Run.ID)
	must(t, err)
	day, err := s.SpendSince(t.Context(), "", epoch)
	if must(t, err); len(points) < 120 || len(points) > 240 || points[len(points)-1].Spent != 2*calls || !slices.Equal(day, points) {
		t.Fatalf("the run has %v, and the day %v", points, day)
	}
	for _, point := range points {
		if want := 2 * domain.Money(point.At.Sub(epoch)/time.Second+1); point.Spent != want {
			t.Errorf("%v, want %d", point, want)
		}
	}
}

func TestCodesAndDevicesExpire(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		s, ctx := storetest.Open(t, config), t.Context()
		must(t, s.Invite(ctx, epoch, epoch.Add(time.Minute), "EARLY", "LATE"))
		expect := func(what string, want bool) func(store.Device, bool, error) {
			return func(_ store.Device, got bool, err error) {
				if got != want || err != nil {
					t.Errorf("%s: %t, %v", what, got, err)
				}
			}
		}
		expect("a code in time", true)(s.Admit(ctx, "EARLY", "phone", "cookie", epoch.Add(59*time.Second)))
		expect("a code too late", false)(s.Admit(ctx, "LATE", "phone", "other", epoch.Add(time.Minute)))
		expect("after 29 days", true)(s.Recognize(ctx, "cookie", epoch.AddDate(0, 0, 29)))
		expect("after 29 more", true)(s.Recognize(ctx, "cookie", epoch.AddDate(0, 0, 58)))
		expect("after 31 unused", false)(s.Recognize(ctx, "cookie", epoch.AddDate(0, 0, 89)))
	})
}
