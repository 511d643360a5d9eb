package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"
)

// layout describes a table that holds state. Neither a backup, a move nor retention keeps a list of them.
type layout struct {
	name    string
	columns []string // but for generated ones
	ofRun   bool     // its run_id is a foreign key
}

// seeded are the tables that migrations fill.
var seeded = []string{"goose_db_version", "home_format", "memory_lock"}

// layouts reads them from an empty SQLite database, so they are the same on PostgreSQL, whatever else is in its schema.
// Full-text indexes are left out: each database makes its own from the rows.
var layouts = sync.OnceValues(func() ([]layout, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if err := migrate(context.Background(), goose.DialectSQLite3, limit(db, 1), latest); err != nil {
		return nil, err
	}
	return layoutsIn(context.Background(), db)
})

func layoutsIn(ctx context.Context, sqlite *sql.DB) (tables []layout, _ error) {
	rows, err := sqlite.QueryContext(ctx, `SELECT t.name, (SELECT group_concat(c.name, ' ') FROM pragma_table_info(t.name) c),
		  EXISTS (SELECT 1 FROM pragma_foreign_key_list(t.name) k WHERE k."table" = 'runs' AND k."from" = 'run_id')
		FROM pragma_table_list t WHERE t.type = 'table' AND substr(t.name, 1, 7) <> 'sqlite_' ORDER BY t.name`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var t layout
		var columns string
		if err := rows.Scan(&t.name, &columns, &t.ofRun); err != nil {
			return nil, err
		}
		if t.columns = strings.Fields(columns); !slices.Contains(seeded, t.name) {
			tables = append(tables, t)
		}
	}
	return tables, rows.Err()
}

// quoted is a list of the schema's names, for a statement.
func quoted(names ...string) string { return `"` + strings.Join(names, `", "`) + `"` }

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// tableRows reads a table without knowing its types.
type tableRows struct {
	*sql.Rows
	values, places []any
}

func readTable(ctx context.Context, db querier, name string, columns []string) (tableRows, error) {
	rows, err := db.QueryContext(ctx, "SELECT "+quoted(columns...)+" FROM "+quoted(name)) //nolint:rowserrcheck // next checks it
	t := tableRows{rows, make([]any, len(columns)), make([]any, len(columns))}
	for i := range t.values {
		t.places[i] = &t.values[i]
	}
	return t, err
}

// next returns nil after the last row. Its result is valid until the next call.
func (t tableRows) next() ([]any, error) {
	if !t.Next() {
		return nil, t.Err()
	}
	if err := t.Scan(t.places...); err != nil {
		return nil, err
	}
	for i, value := range t.values {
		// SQLite's driver gives an empty blob as a nil slice, which would be stored as NULL.
		if bytes, is := value.([]byte); is && bytes == nil {
			t.values[i] = []byte{}
		}
	}
	return t.values, nil
}
