package store_test

import (
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/store/storetest"
)

// BenchmarkJournal stores and reads back the worst mix: each commit has one event for each of 50 among 200 runs.
func BenchmarkJournal(b *testing.B) {
	s := storetest.Open(b, storetest.SQLite(b))
	journal, runs := s.NewJournal(nil), make([]string, 200)
	defer journal.Close()
	for i := range runs {
		runs[i] = running(b, s, domain.Mandate{Objective: strings.Repeat("Words. ", 400)}).Run.ID
	}
	const perCommit = 50
	for n := 0; b.Loop(); n++ {
		journal.Add(runs[n%len(runs)], domain.Note{Type: domain.EventOutput, AttemptID: "a-k3m7x2qab4zt", At: epoch, Text: "ok  example/part 0.012s"})
		if n%perCommit < perCommit-1 {
			continue
		}
		journal.Flush()
		for i := n + 1 - perCommit; i <= n; i++ {
			if events, err := s.Events(b.Context(), runs[i%len(runs)], int64(i/len(runs)), 256); len(events) != 1 {
				b.Fatal(events, err)
			}
		}
	}
}
