package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Snapshot is the database as it was at one moment, while writers go on. Close it soon: until then SQLite's log only grows.
type Snapshot struct {
	tx *sql.Tx
	q  *sqlgen.Queries
	// Schema is the number of the last migration, and Runs how many there are.
	Schema, Runs int64
}

// Snapshot begins one.
func (s *Store) Snapshot(ctx context.Context) (*Snapshot, error) {
	tx, err := s.reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{tx: tx, q: s.reads.WithTx(tx)}
	// The first read fixes the moment.
	if err := tx.QueryRowContext(ctx, "SELECT max(version_id), (SELECT count(*) FROM runs) FROM goose_db_version").Scan(&snapshot.Schema, &snapshot.Runs); err != nil {
		snapshot.Close()
		return nil, err
	}
	return snapshot, nil
}

// Close ends it. It is safe to repeat.
func (s *Snapshot) Close() { _ = s.tx.Rollback() } // it has written nothing

// notDumped are the tables about content that a backup has in another form, or leaves out.
var notDumped = []string{"shared_files", "shared_commits", "loose_blobs"}

// Dump writes each table as lines of JSON: the names of its columns, and then a list of values for each row.
// It comes out the same from both databases. LoadDump reads it.
func (s *Snapshot) Dump(ctx context.Context, into func(table string, write func(io.Writer) error) error) error {
	tables, err := layouts()
	if err != nil {
		return err
	}
	for _, t := range tables {
		if slices.Contains(notDumped, t.name) {
			continue
		}
		if err := into(t.name, func(w io.Writer) error { return s.dump(ctx, t, w) }); err != nil {
			return fmt.Errorf("dump the table %s: %w", t.name, err)
		}
	}
	return nil
}

// binary is a value that a JSON string cannot hold.
type binary struct {
	Bytes []byte `json:"bytes"`
	Text  bool   `json:"text,omitempty"` // it is text, though not valid UTF-8
}

func (s *Snapshot) dump(ctx context.Context, t layout, w io.Writer) error {
	rows, err := readTable(ctx, s.tx, t.name, t.columns)
	if err != nil {
		return err
	}
	defer rows.Close()
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	if err := lines.Encode(t.columns); err != nil {
		return err
	}
	for {
		values, err := rows.next()
		if values == nil {
			return err
		}
		for i, value := range values {
			switch value := value.(type) {
			case []byte:
				values[i] = binary{Bytes: value}
			case string:
				if !utf8.ValidString(value) {
					values[i] = binary{Bytes: []byte(value), Text: true}
				}
			case bool:
				if values[i] = 0; value {
					values[i] = 1
				}
			}
		}
		if err := lines.Encode(values); err != nil {
			return err
		}
	}
}

// InterimBlobs returns the checkpoints of attempts at work, which those attempts remove as they make new ones.
func (s *Snapshot) InterimBlobs(ctx context.Context) (hashes []string, _ error) {
	attempts, err := decodeAll[domain.Attempt](s.q.UnsavedAttempts(ctx))
	for _, a := range attempts {
		for _, c := range slices.Backward(a.Interim) {
			if c.Sealed != nil {
				hashes = append(hashes, c.Sealed.ContentHash)
			}
		}
	}
	return hashes, err
}

// Blobs returns those of all artifacts and files, each once.
func (s *Snapshot) Blobs(ctx context.Context) ([]string, error) {
	used, err := usedBlobs(ctx, s.q, func(domain.Artifact) bool { return true })
	return slices.Sorted(maps.Keys(used)), err
}

// UsedBlobs returns the blobs of all files, and of the artifacts that count.
func (s *Store) UsedBlobs(ctx context.Context, counts func(domain.Artifact) bool) (map[string]bool, error) {
	return usedBlobs(ctx, s.reads, counts)
}

func usedBlobs(ctx context.Context, q *sqlgen.Queries, counts func(domain.Artifact) bool) (map[string]bool, error) {
	used := map[string]bool{}
	for after := ""; ; {
		artifacts, err := decodeAll[domain.Artifact](q.AllArtifacts(ctx, after, 500))
		if err != nil {
			return nil, err
		}
		if len(artifacts) == 0 {
			break
		}
		for _, a := range artifacts {
			if after = a.ID; strings.HasPrefix(a.URI, "blob:") && counts(a) {
				used[a.ContentHash] = true
			}
		}
	}
	hashes, err := q.FileHashes(ctx)
	for _, hash := range hashes {
		used[hash] = true
	}
	delete(used, "") // a folder's
	return used, err
}

// SharedCommits returns a cluster's commits by mirror, oldest first.
func (s *Store) SharedCommits(ctx context.Context) (map[string][]string, error) {
	rows, err := s.reads.AllSharedCommits(ctx)
	commits := map[string][]string{}
	for _, row := range rows {
		commits[row.Mirror] = append(commits[row.Mirror], row.ID)
	}
	return commits, err
}

// SharedFileNames lists a cluster's files.
func (s *Store) SharedFileNames(ctx context.Context) ([]string, error) {
	return s.reads.SharedFileNames(ctx)
}

// UnsettledRuns returns the runs that are under way, ask something, can be resumed or have an open pull request.
func (s *Store) UnsettledRuns(ctx context.Context) ([]string, error) {
	return s.reads.UnsettledRuns(ctx)
}
