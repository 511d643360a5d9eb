package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Heading says which run something belongs to.
type Heading struct {
	RunID   string `json:"runId"`
	GoalID  string `json:"goalId,omitempty"`
	TaskID  string `json:"taskId"`
	Project string `json:"project"`
	Title   string `json:"title"`
}

// Activity is a milestone of some run.
type Activity struct {
	domain.Event
	Heading
}

// Activity lists the milestones of f.Project, or of all projects, newest first.
func (s *Store) Activity(ctx context.Context, f Filter, types []domain.EventType) (Page[Activity], error) {
	keys, err := s.newestMilestones(ctx, f, types)
	page, headings := Page[Activity]{Items: []Activity{}}, map[string]Heading{}
	for i := 0; err == nil && i < min(len(keys), f.Limit); i++ {
		key := keys[i]
		var events []domain.Event
		if events, err = s.Events(ctx, key.RunID, key.Seq-1, 1); len(events) == 0 {
			continue
		}
		if _, known := headings[key.RunID]; !known && err == nil {
			headings[key.RunID], err = s.heading(ctx, key.RunID)
		}
		page.Items = append(page.Items, Activity{events[0], headings[key.RunID]})
	}
	if len(keys) > f.Limit {
		last := keys[f.Limit-1]
		page.Next = fmt.Sprintf("%d.%d.%s", last.At, last.Seq, last.RunID)
	}
	return page, err
}

// newestMilestones merges the newest of each project and type, so that a rare one is found without passing all the others.
func (s *Store) newestMilestones(ctx context.Context, f Filter, types []domain.EventType) (keys []sqlgen.MilestonesOfKindRow, _ error) {
	kind := sqlgen.MilestonesOfKindParams{Project: f.Project, BeforeAt: math.MaxInt64, Most: int32(f.Limit) + 1}
	if f.Cursor != "" {
		if _, err := fmt.Sscanf(f.Cursor, "%d.%d.%s", &kind.BeforeAt, &kind.BeforeSeq, &kind.BeforeRun); err != nil {
			return nil, notACursor(f.Cursor)
		}
	}
	for {
		next, err := s.reads.NextKindOfMilestone(ctx, kind.Project, kind.Type)
		if err != nil || len(next) == 0 || f.Project != "" && next[0].Project != f.Project {
			return keys, err
		}
		if kind.Project, kind.Type = next[0].Project, next[0].Type; len(types) > 0 && !slices.Contains(types, domain.EventType(kind.Type)) {
			continue
		}
		more, err := s.reads.MilestonesOfKind(ctx, kind)
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
		slices.SortFunc(keys, func(a, b sqlgen.MilestonesOfKindRow) int {
			return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.RunID, a.RunID), cmp.Compare(b.Seq, a.Seq))
		})
		keys = keys[:min(len(keys), int(kind.Most))]
	}
}

func (s *Store) heading(ctx context.Context, runID string) (Heading, error) {
	row, err := s.reads.GetRunHeading(ctx, runID)
	run, err := decode[domain.Run](row.Doc, err)
	return Heading{RunID: runID, GoalID: run.GoalID, TaskID: row.TaskID, Project: run.Project, Title: run.Title}, err
}
