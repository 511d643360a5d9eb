package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentos/internal/domain"
	"agentos/internal/schedule"
)

func TestSlotsAcrossBothClockChanges(t *testing.T) {
	for _, c := range []struct{ line, zone, after, want string }{
		{"0 9 * * 1#1", "Europe/Prague", "2030-01-08T00:00:00Z", "02-04 09:00+01 03-04 09:00+01 04-01 09:00+02"},
		{"0 0 L * *", "", "2032-01-31T12:00:00Z", "02-29 00:00Z 03-31 00:00Z 04-30 00:00Z"},
		{"0 9 1 * MON", "", "2030-01-27T00:00:00Z", "01-28 09:00Z 02-01 09:00Z 02-04 09:00Z"},
		{"30 2 * * *", "America/New_York", "2030-03-09T00:00:00Z", "03-09 02:30-05 03-10 03:30-04 03-11 02:30-04"},
		{"30 1 * * *", "America/New_York", "2030-11-02T00:00:00Z", "11-02 01:30-04 11-03 01:30-04 11-04 01:30-05"},
		{"0 */2 * * *", "Europe/Prague", "2030-10-26T21:00:00Z", "10-27 00:00+02 10-27 02:00+02 10-27 04:00+01"},
		{"0 * * * *", "America/New_York", "2030-11-03T04:30:00Z", "11-03 01:00-04 11-03 01:00-05 11-03 02:00-05"},
		{"@daily", "Asia/Kolkata", "2030-01-01T00:00:00Z", "01-02 00:00+05 01-03 00:00+05 01-04 00:00+05"},
	} {
		cron, err := schedule.Parse(c.line, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		after, _ := time.Parse(time.RFC3339, c.after)
		var got []string
		for _, slot := range cron.Upcoming(after, 3) {
			got = append(got, slot.Format("01-02 15:04Z07"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s in %s:\n got %s\nwant %s", c.line, c.zone, strings.Join(got, " "), c.want)
		}
	}
}

func TestWhatCanNeverFireIsRefusedWithItsCause(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for want, s := range map[string]domain.Schedule{
		"":                      {Cron: "0 0 29 2 *"},
		"no such day":           {Cron: "0 0 30 2 *"},
		"never comes due":       {Cron: "@manual"},
		"is not valid":          {Cron: "61 * * * *"},
		"5 fields":              {Cron: "0 0 9 * * 1"},
		"names a zone":          {Cron: "TZ=UTC 0 9 * * *"},
		`no time zone "Mars/X"`: {Cron: "0 9 * * *", Timezone: "Mars/X"},
		`no time zone "Local"`:  {Cron: "0 9 * * *", Timezone: "Local"},
		"has passed":            {RunAt: now.Add(-time.Hour)},
		"either a time or":      {RunAt: now, Cron: "@daily"},
		"missed slots":          {Cron: "@daily", Missed: "all"},
	} {
		if _, err := schedule.First(s, now); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: want %q, got %v", s, want, err)
		}
	}
}

// TestEachSlotOfAYearHasOneRecord looks at the clock as a server with outages would, and compares with a walk over the calendar.
func TestEachSlotOfAYearHasOneRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hour, minute := rapid.IntRange(0, 3).Draw(t, "hour"), rapid.SampledFrom([]int{0, 15, 30}).Draw(t, "minute")
		s := domain.Schedule{
			Cron:     fmt.Sprintf("%d %d * * *", minute, hour),
			Timezone: rapid.SampledFrom([]string{"UTC", "Europe/Prague", "America/New_York", "Australia/Lord_Howe", "America/Santiago"}).Draw(t, "zone"),
			Missed:   rapid.SampledFrom([]string{"", domain.MissedSkip}).Draw(t, "missed"),
		}
		cron, err := schedule.Parse(s.Cron, s.Timezone)
		zone, _ := schedule.Zone(s.Timezone)
		if err != nil {
			t.Fatal(err)
		}
		now := time.Date(2029, 12, 31, 12, 0, 0, 0, zone)
		days, next := map[string]int{}, cron.Next(now)
		for next.Year() == 2030 {
			late := rapid.SampledFrom([]time.Duration{0, time.Second, time.Second, 3 * time.Hour, 200 * time.Hour}).Draw(t, "outage")
			load := schedule.Load{Open: rapid.IntRange(0, 9).Draw(t, "busy") == 9}
			var slots, some []schedule.Slot
			for now = next.Add(late); !next.After(now); slots = append(slots, some...) {
				some, next = cron.Due(s, next, now, load, 3)
			}
			fired := slices.DeleteFunc(slices.Clone(slots), func(slot schedule.Slot) bool { return slot.Skipped != "" })
			if wanted := !load.Open && (s.Missed == "" || now.Sub(slots[len(slots)-1].At) <= 5*time.Minute); len(fired) > 1 || wanted != (len(fired) == 1) {
				t.Fatalf("%s late, and of %v these fired: %v", late, slots, fired)
			}
			for _, slot := range slots {
				days[slot.At.Format(time.DateOnly)]++
			}
		}
		for day := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC); day.Year() == 2030; day = day.AddDate(0, 0, 1) {
			if n := days[day.Format(time.DateOnly)]; n != 1 {
				t.Fatalf("%s has %d records", day.Format(time.DateOnly), n)
			}
		}
	})
}

func TestOverlapPolicies(t *testing.T) {
	cron, _ := schedule.Parse("@hourly", "")
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for policy, want := range map[string]string{"": "fires skips skips", domain.OverlapQueue: "fires fires skips", domain.OverlapAllow: "fires fires fires"} {
		var got []string
		for _, load := range []schedule.Load{{}, {Open: true}, {Open: true, Queued: true}} {
			slots, _ := cron.Due(domain.Schedule{Overlap: policy}, now, now, load, 9)
			got = append(got, map[bool]string{true: "fires", false: "skips"}[slots[0].Skipped == ""])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", policy, got, want)
		}
	}
}
