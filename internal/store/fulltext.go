package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"agentos/internal/domain"
	"agentos/internal/words"
)

// fullText is all that the two databases' searches differ in. Words become terms before either sees them, so both match alike.
type fullText struct {
	index string // of memories.terms
	// matches follows the columns of a query for the newest $2 entries that fit $1. Among those, the best has the lowest rank.
	seq, rank, matches string
	or                 string
}

var (
	fts5 = fullText{
		index: `
			CREATE VIRTUAL TABLE memory_index USING fts5(terms, content='memories', content_rowid='seq', tokenize='ascii');
			CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
			  INSERT INTO memory_index (rowid, terms) VALUES (new.seq, new.terms);
			END;
			CREATE TRIGGER memory_changed AFTER UPDATE ON memories WHEN old.terms <> new.terms BEGIN
			  INSERT INTO memory_index (memory_index, rowid, terms) VALUES ('delete', old.seq, old.terms);
			  INSERT INTO memory_index (rowid, terms) VALUES (new.seq, new.terms);
			END;`,
		seq: "rowid", rank: "bm25(memory_index)",
		matches: `FROM memory_index WHERE memory_index MATCH $1 ORDER BY rowid DESC LIMIT $2`,
		or:      " OR ",
	}
	tsvector = fullText{
		index: `
			ALTER TABLE memories ADD COLUMN vector tsvector GENERATED ALWAYS AS (to_tsvector('simple', terms)) STORED;
			CREATE INDEX memory_index ON memories USING gin (vector) WITH (fastupdate = off);`,
		seq: "seq", rank: "-ts_rank(vector, CAST($1 AS tsquery), 1)",
		matches: `FROM memories WHERE vector @@ CAST($1 AS tsquery) ORDER BY seq + 0 DESC LIMIT $2`,
		or:      " | ",
	}
)

// withFullText has the migration that makes memories make their index too.
func withFullText(dialect goose.Dialect) []goose.ProviderOption {
	const version, file = 2, "0002_memory.sql"
	up := func(ctx context.Context, tx *sql.Tx) error {
		tables, err := migrations.ReadFile("migrations/" + file)
		if err == nil {
			_, err = tx.ExecContext(ctx, string(tables)+fullTextOf(dialect == goose.DialectPostgres).index)
		}
		return err
	}
	return []goose.ProviderOption{goose.WithExcludeNames([]string{file}), goose.WithGoMigrations(goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil))}
}

func fullTextOf(postgres bool) fullText {
	if postgres {
		return tsvector
	}
	return fts5
}

// token is a short name for its parts, which every tokenizer takes as one word.
func token(parts ...string) string {
	h := fnv.New64a()
	_, _ = h.Write([]byte(strings.Join(parts, "\x00"))) // a hash cannot fail
	return "w0" + strconv.FormatUint(h.Sum64(), 36)
}

// termsOf ties each word to a project, so that one project's entries neither slow another's searches nor crowd them out.
func termsOf(project string, stems []string) []string {
	terms := make([]string, len(stems))
	for i, stem := range stems {
		terms[i] = token(project, stem)
	}
	return terms
}

const (
	// maxWords of a query are looked up, and the rarest maxTerms of those that any entry has are searched for.
	maxWords, maxTerms = 128, 24
	// maxRanked bounds the entries that one search ranks, and with that its time.
	maxRanked = 500
)

// SearchMemory returns the entries in use that share words with a text, best first. They are a project's and the shared
// ones; with a clearance, only those that it covers and that have not expired.
func (s *Store) SearchMemory(ctx context.Context, project string, within *domain.Clearance, text string, now time.Time, most int) ([]domain.Memory, error) {
	stems := words.Stems(text, maxWords)
	terms, common, err := s.rarest(ctx, slices.Concat(termsOf(project, stems), termsOf("", stems)))
	if err != nil || len(terms) == 0 {
		return []domain.Memory{}, err
	}
	search, audiences := fullTextOf(s.peers != nil), ""
	if within != nil {
		audiences = audiencesOf(*within)
	}
	if common { // one such word tells its entries little apart, and to weigh it takes a pass over them all
		search.rank = "0"
	}
	rows, err := s.reader.QueryContext(ctx, `
		SELECT doc FROM memories JOIN (
		  SELECT hit.seq, hit.place FROM (SELECT `+search.seq+` AS seq, `+search.rank+` AS place `+search.matches+`) hit JOIN memories m ON m.seq = hit.seq
		  WHERE m.project IN ($3, '') AND (CAST($4 AS text) = '' OR CAST($4 AS text) LIKE '%,' || m.audience || ',%' AND (m.expires_at = 0 OR m.expires_at > $5))
		  ORDER BY hit.place, hit.seq DESC LIMIT $6
		) best ON memories.seq = best.seq ORDER BY best.place, best.seq DESC`,
		strings.Join(terms, search.or), maxRanked, project, audiences, micros(now), most)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var docs []string
	for rows.Next() {
		var doc string
		if err := rows.Scan(&doc); err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	return decodeAll[domain.Memory](docs, rows.Err())
}

// rarest keeps the terms that say most. A common one would add little to a rank, and most of the time.
// If even the rarest is common, it is the only one.
func (s *Store) rarest(ctx context.Context, terms []string) (_ []string, common bool, _ error) {
	if len(terms) == 0 {
		return nil, false, nil
	}
	// The list is written out, as sqlc's are not portable. A term is only letters and digits.
	rows, err := s.reader.QueryContext(ctx, fmt.Sprintf("SELECT term, entries FROM memory_terms WHERE entries > 0 AND term IN ('%s')", strings.Join(terms, "','")))
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	entries := map[string]int{}
	for rows.Next() {
		var term string
		var count int
		if err := rows.Scan(&term, &count); err != nil {
			return nil, false, err
		}
		entries[term] = count
	}
	terms = slices.SortedFunc(maps.Keys(entries), func(a, b string) int { return cmp.Or(entries[a]-entries[b], strings.Compare(a, b)) })
	ranked := 0
	for i, term := range terms {
		if ranked += entries[term]; i == maxTerms || i > 0 && ranked > maxRanked {
			terms = terms[:i]
			break
		}
	}
	return terms, len(terms) > 0 && entries[terms[0]] > maxRanked, rows.Err()
}
