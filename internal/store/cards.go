package store

import (
	"context"
	"encoding/json"
	"strings"

	"agentos/internal/store/sqlgen"
)

// Cards lists the cards of f.Project as they are stored, which is as domain.Task encodes.
// A search covers the board and the archive alike, unless archived is set.
func (s *Store) Cards(ctx context.Context, f Filter, archived bool) (Page[json.RawMessage], error) {
	// An index serves each of the three; one query for all would scan.
	switch {
	case f.Query != "":
		return rawPage(f, func(at int64, id string, most int32) ([]sqlgen.SearchCardsRow, error) {
			return s.reads.SearchCards(ctx, sqlgen.SearchCardsParams{
				Project: f.Project, Archived: archived, Status: f.Status, Part: strings.ToLower(f.Query), BeforeAt: at, BeforeID: id, Most: most,
			})
		})
	case f.Status != "":
		return rawPage(f, func(at int64, id string, most int32) ([]sqlgen.ListColumnRow, error) {
			return s.reads.ListColumn(ctx, sqlgen.ListColumnParams{Project: f.Project, Archived: archived, Status: f.Status, BeforeAt: at, BeforeID: id, Most: most})
		})
	}
	return rawPage(f, func(at int64, id string, most int32) ([]sqlgen.ListCardsRow, error) {
		return s.reads.ListCards(ctx, sqlgen.ListCardsParams{Project: f.Project, Archived: archived, BeforeAt: at, BeforeID: id, Most: most})
	})
}
