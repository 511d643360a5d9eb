package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Filter selects one page of a list, newest first. Empty fields select all.
type Filter struct {
	Project string
	Status  string
	Query   string // a part of the title or objective, in any case
	Cursor  string // the Next of the page before
	Limit   int
}

// Page is part of a list. Next is empty on the last page.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// Goals lists goals. Those of one status have a query of their own, as a condition that may be absent can use no index.
func (s *Store) Goals(ctx context.Context, f Filter) (Page[domain.Goal], error) {
	part := strings.ToLower(f.Query)
	if f.Status != "" {
		return page[domain.Goal](f, func(at int64, id string, most int32) ([]sqlgen.GoalsInStatusRow, error) {
			return s.reads.GoalsInStatus(ctx, sqlgen.GoalsInStatusParams{BeforeAt: at, BeforeID: id, Project: f.Project, Status: f.Status, Part: part, Most: most})
		})
	}
	return page[domain.Goal](f, func(at int64, id string, most int32) ([]sqlgen.ListGoalsRow, error) {
		return s.reads.ListGoals(ctx, sqlgen.ListGoalsParams{BeforeAt: at, BeforeID: id, Project: f.Project, Part: part, Most: most})
	})
}

// Runs lists runs.
func (s *Store) Runs(ctx context.Context, f Filter) (Page[domain.Run], error) {
	if f.Status != "" {
		return page[domain.Run](f, func(at int64, id string, most int32) ([]sqlgen.RunsInStatusRow, error) {
			return s.reads.RunsInStatus(ctx, sqlgen.RunsInStatusParams{BeforeAt: at, BeforeID: id, Project: f.Project, Status: f.Status, Most: most})
		})
	}
	return page[domain.Run](f, func(at int64, id string, most int32) ([]sqlgen.ListRunsRow, error) {
		return s.reads.ListRuns(ctx, sqlgen.ListRunsParams{BeforeAt: at, BeforeID: id, Project: f.Project, Most: most})
	})
}

// Inbox lists inbox items: the open ones, unless f names another status.
func (s *Store) Inbox(ctx context.Context, f Filter) (Page[domain.InboxItem], error) {
	status := cmp.Or(f.Status, string(domain.ItemOpen))
	return page[domain.InboxItem](f, func(at int64, id string, most int32) ([]sqlgen.ListInboxRow, error) {
		return s.reads.ListInbox(ctx, sqlgen.ListInboxParams{BeforeAt: at, BeforeID: id, Project: f.Project, Status: status, Most: most})
	})
}

// InboxItem returns one item.
func (s *Store) InboxItem(ctx context.Context, id string) (domain.InboxItem, error) {
	item, err := decode[domain.InboxItem](s.reads.GetInboxItem(ctx, id))
	return item, missing(err, "question", id, "inbox")
}

// listed is the shape of a row of every list query.
type listed = struct {
	ID        string
	CreatedAt int64
	Doc       string
}

func page[T any, Row ~listed](f Filter, query func(beforeAt int64, beforeID string, most int32) ([]Row, error)) (Page[T], error) {
	raw, err := rawPage(f, query)
	result := Page[T]{Items: make([]T, len(raw.Items)), Next: raw.Next}
	for i := 0; err == nil && i < len(raw.Items); i++ {
		err = json.Unmarshal(raw.Items[i], &result.Items[i])
	}
	return result, err
}

func rawPage[Row ~listed](f Filter, query func(beforeAt int64, beforeID string, most int32) ([]Row, error)) (Page[json.RawMessage], error) {
	beforeAt, beforeID := int64(math.MaxInt64), ""
	if f.Cursor != "" {
		at, id, _ := strings.Cut(f.Cursor, ".")
		parsed, err := strconv.ParseInt(at, 10, 64)
		if err != nil {
			return Page[json.RawMessage]{}, notACursor(f.Cursor)
		}
		beforeAt, beforeID = parsed, id
	}
	rows, err := query(beforeAt, beforeID, int32(f.Limit)+1)
	result := Page[json.RawMessage]{Items: make([]json.RawMessage, min(len(rows), f.Limit))}
	for i := range result.Items {
		result.Items[i] = json.RawMessage(listed(rows[i]).Doc)
	}
	if len(rows) > f.Limit {
		last := listed(rows[f.Limit-1])
		result.Next = fmt.Sprintf("%d.%s", last.CreatedAt, last.ID)
	}
	return result, err
}

func notACursor(cursor string) error {
	return domain.Problemf(domain.CodeInvalid, "%q is not a cursor", cursor).Then(`Pass the "next" of the page before, or none.`)
}
