// Package schedule works out the slots of a cron line, and what becomes of each. It reads no clock.
package schedule

import (
	"cmp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that a schedule means the same on every machine

	cron "github.com/netresearch/go-cron"

	"agentos/internal/domain"
)

// parser reads a line as classic cron does, and knows "first Monday" and "last day" besides.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.AlignEvery |
	cron.DowNth | cron.DowLast | cron.DomL | cron.DomW | cron.DowOrDom | cron.StepWildcard).WithMaxSearchYears(41) // the longest wait for a fifth Monday in February

// Cron is a line in its zone.
type Cron struct {
	line cron.Schedule
	zone *time.Location
}

func invalid(format string, args ...any) *domain.Problem {
	return domain.Problemf(domain.CodeInvalid, format, args...)
}

// Zone returns an IANA zone, or UTC for no name.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, invalid("there is no time zone %q", domain.Headline(name, 60)).Then("Write one such as Europe/Prague.")
	}
	return zone, nil
}

// Parse refuses a line that is malformed, or that names a day which never comes.
func Parse(line, timezone string) (c Cron, err error) {
	const next = `Write minute, hour, day, month and weekday, as in "0 9 * * 1#1" for the first Monday at nine.`
	if c.zone, err = Zone(timezone); err != nil {
		return c, err
	}
	shown := domain.Headline(line, 60)
	if strings.Contains(line, "TZ=") {
		return c, invalid("the cron line %q names a zone", shown).Then("Give the zone as its timezone.")
	}
	if c.line, err = parser.Parse(line); err != nil {
		return c, invalid("the cron line %q is not valid: %s", shown, domain.Headline(err.Error(), 200)).Then(next)
	}
	if c.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return c, invalid("the cron line %q never comes due, as there is no such day", shown).Then("For the last day of a month, write L.")
	}
	return c, nil
}

// Next returns the first slot after a time. A time of day that the clocks skip comes an hour later,
// and one that they repeat comes once, unless the line runs in every hour.
func (c Cron) Next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	spec, byFields := c.line.(*cron.SpecSchedule)
	slot := c.line.Next(after.In(c.zone))
	for byFields && spec.Hour&everyHour != everyHour && !slot.IsZero() && repeated(slot) {
		slot = c.line.Next(slot)
	}
	return slot
}

// repeated reports whether the clocks have shown this time once already.
func repeated(t time.Time) bool {
	changed, _ := t.ZoneBounds()
	_, before := changed.Add(-time.Second).Zone()
	_, since := t.Zone()
	return !changed.IsZero() && t.Sub(changed) < time.Duration(before-since)*time.Second
}

// Upcoming returns the next n slots after a time, in the line's zone.
func (c Cron) Upcoming(after time.Time, n int) []time.Time {
	slots := make([]time.Time, n)
	for i := range slots {
		after = c.Next(after)
		slots[i] = after
	}
	return slots
}

// First checks a schedule that is being saved, and returns when it first comes due.
func First(s domain.Schedule, now time.Time) (time.Time, error) {
	switch {
	case s.RunAt.IsZero() == (s.Cron == ""):
		return now, invalid("a schedule needs either a time or a cron line").Then("Give one of them.")
	case !slices.Contains([]string{"", "once", domain.MissedSkip}, s.Missed):
		return now, invalid("%q is no policy for missed slots", s.Missed).Then("Give once or skip.")
	case !slices.Contains([]string{"", "skip", domain.OverlapQueue, domain.OverlapAllow}, s.Overlap):
		return now, invalid("%q is no policy for overlapping slots", s.Overlap).Then("Give skip, queue or allow.")
	case s.Cron == "" && now.Sub(s.RunAt) > grace:
		return now, invalid("the time %s has passed", s.RunAt.Format(time.RFC3339)).Then("Give a later one, or none to run it now.")
	case s.Cron == "":
		return s.RunAt, nil
	}
	c, err := Parse(s.Cron, s.Timezone)
	if err != nil {
		return now, err
	}
	return c.Next(now), nil
}

// grace is how late a slot may be noticed, and still be on time.
const grace = 5 * time.Minute

// Slot is one that has come due. It fires unless it has a reason to be skipped.
type Slot struct {
	At      time.Time
	Skipped string
}

// Load says what a schedule's earlier firings are doing.
type Load struct {
	Open   bool // one is at work, or waits for the operator
	Queued bool // one has yet to start
}

// Due settles up to most of the slots from next to now, and returns the slot that follows them.
// However many were missed, at most one fires.
func (c Cron) Due(s domain.Schedule, next, now time.Time, load Load, most int) (slots []Slot, following time.Time) {
	for following = next; !following.After(now) && len(slots) < most; {
		slot := Slot{At: following.In(c.zone)}
		switch following = c.Next(slot.At); {
		case !following.After(now):
			slot.Skipped = "it was missed, and a later slot is due"
		case s.Missed == domain.MissedSkip && now.Sub(slot.At) > grace:
			slot.Skipped = "it was missed, and missed slots are skipped"
		case s.Overlap != domain.OverlapAllow && load.Queued:
			slot.Skipped = "an earlier firing still waits to start"
		case cmp.Or(s.Overlap, "skip") == "skip" && load.Open:
			slot.Skipped = "the last firing is still at work, or waits for you"
		}
		slots = append(slots, slot)
	}
	return slots, following
}
