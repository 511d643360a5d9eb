package schedule_test

import (
	"errors"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/schedule"
)

func FuzzALineThatIsTakenKeepsComingDue(f *testing.F) {
	for _, line := range []string{"0 9 * * 1#1", "30 2 * * *", "*/7 1-3 L * *", "0 0 29 2 *", "0 0 31 4 *", "@every 90m", "@every 0s", "@daily", "0 0 15W * ?", "0 0 * 2 MON#5"} {
		f.Add(line, uint8(1), uint32(1_800_000_000))
	}
	zones := []string{"", "Europe/Prague", "America/Santiago", "Australia/Lord_Howe", "Pacific/Apia"}
	f.Fuzz(func(t *testing.T, line string, zone uint8, start uint32) {
		c, err := schedule.Parse(line, zones[int(zone)%len(zones)])
		if err != nil {
			if !errors.As(err, new(*domain.Problem)) {
				t.Errorf("a private error: %v", err)
			}
			return
		}
		last := time.Unix(int64(start), 0)
		for _, slot := range c.Upcoming(last, 4) {
			if !slot.After(last) {
				t.Fatalf("%q comes at %s after %s", line, slot, last)
			}
			last = slot
		}
	})
}
