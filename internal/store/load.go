package store

import (
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pressly/goose/v3"
)

// LoadDump makes a new SQLite database from what Snapshot.Dump wrote under a schema. Open then brings it up to date.
func LoadDump(ctx context.Context, path string, schema int64, from func(table string) (io.ReadCloser, error)) (err error) {
	db, err := sqliteWriter(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := migrate(ctx, goose.DialectSQLite3, db, schema); err != nil {
		return err
	}
	tables, err := layoutsIn(ctx, db)
	if err != nil {
		return err
	}
	// Without a log, a large database is written once and not twice. One that fails here is thrown away.
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = MEMORY; PRAGMA foreign_keys = 0; PRAGMA cache_size = -65536"); err != nil {
		return err
	}
	for _, t := range tables {
		if slices.Contains(notDumped, t.name) {
			continue
		}
		if err := loadTable(ctx, db, t, from); err != nil {
			return fmt.Errorf("load the table %s: %w", t.name, err)
		}
	}
	var orphans int
	if err := db.QueryRowContext(ctx, "SELECT count(*) FROM pragma_foreign_key_check").Scan(&orphans); err != nil || orphans == 0 {
		return err
	}
	return fmt.Errorf("%d rows belong to something that is missing", orphans)
}

func loadTable(ctx context.Context, db *sql.DB, t layout, from func(table string) (io.ReadCloser, error)) error {
	content, err := from(t.name)
	if err != nil {
		return err
	}
	defer content.Close()
	lines := json.NewDecoder(content)
	lines.UseNumber()
	var columns []string
	if err := lines.Decode(&columns); err != nil {
		return err
	}
	if !slices.Equal(columns, t.columns) {
		return fmt.Errorf("it has the columns %q, and not %q", columns, t.columns)
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to roll back
	insert, err := tx.PrepareContext(ctx, "INSERT INTO "+quoted(t.name)+" ("+quoted(t.columns...)+") VALUES (?"+strings.Repeat(", ?", len(t.columns)-1)+")")
	if err != nil {
		return err
	}
	defer insert.Close()
	for {
		var row []any
		err := lines.Decode(&row)
		if errors.Is(err, io.EOF) {
			return tx.Commit()
		}
		for i := 0; err == nil && i < len(row); i++ {
			row[i], err = undump(row[i])
		}
		if err == nil {
			// With a context that can end, the driver would start a goroutine for each row. The transaction ends with ctx.
			_, err = insert.ExecContext(context.WithoutCancel(ctx), row...)
		}
		if err != nil {
			return err
		}
	}
}

func undump(value any) (any, error) {
	switch value := value.(type) {
	case json.Number:
		return value.Int64()
	case map[string]any: // a binary
		encoded, _ := value["bytes"].(string)
		bytes, err := base64.StdEncoding.DecodeString(encoded)
		if value["text"] == true {
			return string(bytes), err
		}
		return bytes, err
	default:
		return value, nil
	}
}
