package store

import (
	"context"
	"database/sql"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Sessions lists the attempts of one agent or, with no name, of all.
func (s *Store) Sessions(ctx context.Context, agent string, f Filter) (Page[domain.Attempt], error) {
	return page[domain.Attempt](f, func(at int64, id string, most int32) ([]sqlgen.ListSessionsRow, error) {
		return s.reads.ListSessions(ctx, sqlgen.ListSessionsParams{BeforeAt: at, BeforeID: id, Agent: agent, Status: f.Status, Project: f.Project, Most: most})
	})
}

// Session returns an agent's attempt.
func (s *Store) Session(ctx context.Context, id string) (domain.Attempt, error) {
	a, err := decode[domain.Attempt](s.reads.GetAttempt(ctx, id))
	if err == nil && a.Kind != domain.KindAgent {
		err = sql.ErrNoRows
	}
	return a, missing(err, "session", id, "session list")
}
