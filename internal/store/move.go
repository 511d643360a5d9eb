package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"agentos/internal/domain"
)

// table is one as PostgreSQL's catalog describes it, so that no list of them has to be kept. Generated columns are left out.
type table struct {
	Name           string
	Columns, Types []string
	Parents        []string // that its foreign keys lead to
}

const tablesQuery = `SELECT c.relname::text,
  ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
  ARRAY(SELECT atttypid::regtype::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
  ARRAY(SELECT p.relname::text FROM pg_constraint k JOIN pg_class p ON p.oid = k.confrelid WHERE k.conrelid = c.oid AND p.oid <> c.oid)
FROM pg_class c WHERE c.relkind = 'r' AND c.relnamespace = current_schema()::regnamespace AND c.relname = ANY($1) ORDER BY 1`

// CopyTo copies every table of a SQLite store into a PostgreSQL one that is empty, in one transaction. It returns the number of rows.
func (s *Store) CopyTo(ctx context.Context, to *Store) (copied int64, _ error) {
	err := to.whileEmpty(ctx, func(tx pgx.Tx, tables []table) error {
		for _, t := range tables {
			rows, err := s.copyTable(ctx, tx, t)
			if copied += rows; err != nil {
				return fmt.Errorf("copy the table %s: %w", t.Name, err)
			}
		}
		return nil
	})
	return copied, err
}

// RequireEmpty refuses a PostgreSQL store that CopyTo would.
func (s *Store) RequireEmpty(ctx context.Context) error {
	return s.whileEmpty(ctx, func(pgx.Tx, []table) error { return nil })
}

func (s *Store) whileEmpty(ctx context.Context, fill func(pgx.Tx, []table) error) error {
	known, err := layouts()
	if err != nil {
		return err
	}
	names := make([]string, len(known))
	for i, t := range known {
		names[i] = t.name
	}
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driver any) error {
		return pgx.BeginFunc(ctx, driver.(*stdlib.Conn).Conn(), func(tx pgx.Tx) error {
			tables, err := emptyTables(ctx, tx, names)
			if err != nil {
				return err
			}
			return fill(tx, tables)
		})
	})
}

// emptyTables locks the tables, and returns them with each after its parents.
func emptyTables(ctx context.Context, tx pgx.Tx, names []string) (ordered []table, _ error) {
	rows, _ := tx.Query(ctx, tablesQuery, names) // its error comes with the rows
	left, err := pgx.CollectRows(rows, pgx.RowToStructByPos[table])
	if err != nil {
		return nil, err
	}
	if len(left) != len(names) {
		return nil, fmt.Errorf("PostgreSQL has %d of the %d tables", len(left), len(names))
	}
	for len(left) > 0 {
		next := slices.IndexFunc(left, func(t table) bool {
			return !slices.ContainsFunc(left, func(other table) bool { return slices.Contains(t.Parents, other.Name) })
		})
		if next < 0 {
			return nil, fmt.Errorf("the foreign keys of %s form a circle", left[0].Name)
		}
		name, used := pgx.Identifier{left[next].Name}.Sanitize(), false
		if _, err := tx.Exec(ctx, "LOCK TABLE "+name); err != nil {
			return nil, err
		}
		if err := tx.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM "+name+")").Scan(&used); err != nil {
			return nil, err
		}
		if used {
			return nil, domain.Problemf(domain.CodeConflict, "the PostgreSQL database is in use: its table %s has rows", left[next].Name).
				Then("Give AGENTOS_DATABASE_URL one that no server has started on. Nothing was changed.")
		}
		ordered, left = append(ordered, left[next]), slices.Delete(left, next, next+1)
	}
	return ordered, nil
}

func (s *Store) copyTable(ctx context.Context, tx pgx.Tx, t table) (int64, error) {
	rows, err := readTable(ctx, s.reader, t.Name, t.Columns)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	return tx.CopyFrom(ctx, pgx.Identifier{t.Name}, t.Columns, pgx.CopyFromFunc(func() ([]any, error) {
		values, err := rows.next()
		for i, value := range values {
			// SQLite keeps a boolean as a number.
			if number, is := value.(int64); is && t.Types[i] == "boolean" {
				values[i] = number != 0
			}
		}
		return values, err
	}))
}
