package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// EventQuery selects a page of a run's events: those that lead up to Before if that is set, and else those that follow After.
type EventQuery struct {
	RunID         string
	AttemptID     string             // empty: any
	Types         []domain.EventType // empty: any
	After, Before int64
	Limit         int
}

// EventPage is part of a run's log, oldest first.
type EventPage struct {
	Items    []domain.Event `json:"items"`
	Next     string         `json:"next" doc:"The cursor for later events. Empty if there are none yet."`
	Previous string         `json:"previous" doc:"The before for earlier events. Empty at the start."`
	Last     int64          `json:"last" doc:"The seq of the run's newest event."`
}

// EventPage reads in either direction. With a filter, the page on the side that the reader came from may be empty.
func (s *Store) EventPage(ctx context.Context, q EventQuery) (page EventPage, err error) {
	if page.Last, _, err = s.Head(ctx, q.RunID); err != nil {
		return page, err
	}
	backwards := q.Before > 0
	params := sqlgen.EventsAfterParams{RunID: q.RunID, Edge: q.After, AttemptID: q.AttemptID, Types: typeList(q.Types), Most: int32(q.Limit) + 1}
	if backwards {
		params.Edge = min(q.Before, page.Last+1)
	}
	milestones := len(q.Types) > 0 && !slices.ContainsFunc(q.Types, func(t domain.EventType) bool { return !t.Milestone() })
	switch {
	case backwards && milestones:
		page.Items, err = eventsOf(s.reads.MilestonesBefore(ctx, sqlgen.MilestonesBeforeParams(params)))
	case backwards:
		page.Items, err = eventsOf(s.reads.EventsBefore(ctx, sqlgen.EventsBeforeParams(params)))
	case milestones:
		page.Items, err = eventsOf(s.reads.MilestonesAfter(ctx, sqlgen.MilestonesAfterParams(params)))
	default:
		page.Items, err = eventsOf(s.reads.EventsAfter(ctx, params))
	}
	if err != nil || len(page.Items) == 0 {
		return page, err
	}
	later := len(page.Items) > q.Limit
	earlier := q.After > 0
	if page.Items = page.Items[:min(len(page.Items), q.Limit)]; backwards {
		slices.Reverse(page.Items)
		earlier, later = later, params.Edge <= page.Last
	}
	newest := page.Items[len(page.Items)-1].Seq
	if page.Last = max(page.Last, newest); later {
		page.Next = strconv.FormatInt(newest, 10)
	}
	if earlier {
		page.Previous = strconv.FormatInt(page.Items[0].Seq, 10)
	}
	return page, nil
}

func typeList(types []domain.EventType) string {
	if len(types) == 0 {
		return ""
	}
	var list strings.Builder
	for _, t := range types {
		list.WriteString("," + strings.ReplaceAll(strings.ToValidUTF8(string(t), ""), "\x00", ""))
	}
	return list.String() + ","
}
