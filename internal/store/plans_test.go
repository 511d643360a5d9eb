package store

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentos/internal/redact"
)

// few are the tables that do not grow with the work done, and the indexes that leave out what is over.
var few = regexp.MustCompile(`\b(projects|tokens|invitations|devices|notices|sources|workers|memory_lock|rests|open_pulls|troubles|secrets|holds|holds_in_force|shared_files|attempts_live|postmortems_due)\b`)

// sweeps may read a whole table: they run for upkeep, for metrics or for a report on all.
var sweeps = []string{"DeleteOldRequests", "DeleteOldFires", "FileHashes", "CountRuns", "Costs", "LooseBlobs", "AllSharedCommits", "UnsettledRuns"}

func TestNoQueryReadsAllOfATableThatGrows(t *testing.T) {
	s, err := Open(t.Context(), Config{Path: filepath.Join(t.TempDir(), "db"), Redactor: redact.New()})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	scans := func(query string) (found []string) {
		query = regexp.MustCompile(`[@$]\w+`).ReplaceAllString(query, "abs(1)")
		rows, err := s.writer.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+query)
		if err != nil {
			t.Fatal(query, err)
		}
		defer rows.Close()
		for rows.Next() {
			var step string
			if err := rows.Scan(new(int), new(int), new(int), &step); err != nil {
				t.Fatal(err)
			}
			if words := strings.Fields(step); words[0] == "SCAN" && words[1] != "CONSTANT" && !strings.Contains(query, ") "+words[1]) {
				aliased := regexp.MustCompile(`\w+ ` + regexp.QuoteMeta(words[1]) + `\b`).FindString(query[strings.Index(query, "FROM")+1:])
				if !few.MatchString(step + " " + aliased) {
					found = append(found, step)
				}
			}
		}
		if err := rows.Err(); err != nil {
			t.Fatal(err)
		}
		return found
	}
	if len(scans("SELECT 1 FROM events e WHERE e.hash = $1")) != 1 {
		t.Fatal("a scan goes unnoticed")
	}
	files, _ := filepath.Glob("queries/*.sql")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, named := range strings.Split(string(content), "-- name: ")[1:] {
			head, query, _ := strings.Cut(named, "\n")
			query, _, _ = strings.Cut(regexp.MustCompile(`--.*`).ReplaceAllString(query, ""), ";")
			if name, found := strings.Fields(head)[0], scans(query); len(found) > 0 && !slices.Contains(sweeps, name) {
				t.Errorf("%s needs an index, or a place among the sweeps: %q", name, found)
			}
		}
	}
}
