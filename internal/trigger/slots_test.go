package trigger

import (
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/project"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

// TestTwoNodesGiveEachSlotOfAYearOneRecord has both look at once, after outages that span both clock changes.
func TestTwoNodesGiveEachSlotOfAYearOneRecord(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		ctx, db, now := t.Context(), storetest.Open(t, config), time.Date(2029, 12, 31, 12, 0, 0, 0, time.UTC)
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Error(err)
			}
		}
		node := func() *Service {
			return &Service{Store: db, Projects: project.NewService(db), Now: func() time.Time { return now }}
		}
		nodes, id := []*Service{node(), node()}, domain.SourceID{Project: "p", Kind: domain.FromAutomation, Name: "night"}
		push := func(automations string) {
			_, err := nodes[0].Projects.Push(ctx, "p", project.Push{Content: []byte("project: p\n" + automations), Force: true})
			must(err)
			must(nodes[0].Sync(ctx, "p"))
		}
		look := func(days int) {
			now = now.AddDate(0, 0, days)
			var looking sync.WaitGroup
			for _, s := range nodes {
				looking.Go(func() {
					for range 2 { // a pass records only so many slots
						_, err := s.pass(ctx)
						must(err)
					}
				})
			}
			looking.Wait()
		}
		push(`automations: {night: {cron: "30 2 * * *", timezone: Europe/Prague, agent: default, overlap: allow}}`)
		outages := []int{1, 1, 100, 0, 1, 260, 1, 1}
		for _, days := range outages {
			look(days)
		}
		push("")
		look(30)

		fires, err := db.Fires(ctx, id, store.Filter{Limit: 500})
		must(err)
		days, queued := map[string]bool{}, 0
		for _, fire := range fires.Items {
			if days[fire.Slot.Format(time.DateOnly)] = true; fire.Status == domain.FireQueued {
				queued++
			} else if fire.Status != domain.FireSkipped || fire.Reason == "" {
				t.Errorf("a slot is %s, for the reason %q", fire.Status, fire.Reason)
			}
		}
		if len(fires.Items) != 365 || len(days) != 365 || queued != len(outages)-1 {
			t.Errorf("%d records of %d days, of which %d fired", len(fires.Items), len(days), queued)
		}

		must(db.ForgetFires(ctx, now))
		if fires, _ = db.Fires(ctx, id, store.Filter{Limit: 500}); len(fires.Items) != 104 {
			t.Errorf("%d are kept; want the latest hundred, and the four earlier ones that are queued", len(fires.Items))
		}
	})
}

func TestAClockThatIsSetBackNeitherRepeatsASlotNorSilencesASchedule(t *testing.T) {
	t.Parallel()
	ctx, db, start := t.Context(), storetest.Open(t, storetest.SQLite(t)), time.Date(2030, 1, 1, 0, 30, 0, 0, time.UTC)
	now, id := start, domain.SourceID{Project: "p", Kind: domain.FromAutomation, Name: "hourly"}
	s := &Service{Store: db, Projects: project.NewService(db), Now: func() time.Time { return now }}
	if _, err := s.Projects.Push(ctx, "p", project.Push{Content: []byte("project: p\nautomations: {hourly: {cron: '0 * * * *', agent: default}}"), Force: true}); err != nil {
		t.Fatal(err)
	}
	// The clock runs, is set back a little, is set two days ahead, and is put right.
	for _, step := range [][2]time.Duration{{0, 1}, {2, 3}, {0, 3}, {2, 3}, {48, 49}, {3, 4}} {
		now = start.Add(step[0] * time.Hour)
		err := s.syncAll(ctx)
		_, passErr := s.pass(ctx)
		source, readErr := db.Source(ctx, id)
		if want := start.Truncate(time.Hour).Add(step[1] * time.Hour); !source.DueAt.Equal(want) || errors.Join(err, passErr, readErr) != nil {
			t.Errorf("at %s the next slot is %s, want %s: %v", now, source.DueAt, want, errors.Join(err, passErr, readErr))
		}
	}
}
