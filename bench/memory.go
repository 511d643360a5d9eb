package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/memory"
	"agentos/internal/project"
	"agentos/internal/redact"
	"agentos/internal/store"
)

// recall times what an attempt waits for before its brief is written, with every entry in its own project.
// With AGENTOS_DATABASE_URL naming an empty database, it measures that in place of SQLite.
func recall(r *rig) {
	const entries, vocabulary = 100_000, 30_000
	db := must(store.Open(r.ctx, store.Config{URL: os.Getenv("AGENTOS_DATABASE_URL"), Path: r.path("memory.db"), Redactor: redact.New()}))
	defer db.Close()
	check(project.EnsureDefault(r.ctx, db, time.Now()))
	service := &memory.Service{Store: db, Now: time.Now}

	// Words are as unevenly common as in prose: the commonest is in most entries.
	random := rand.New(rand.NewPCG(1, 1))
	frequency := rand.NewZipf(random, 1.05, 1, vocabulary)
	prose := func(words int) string {
		var text strings.Builder
		for range words {
			fmt.Fprintf(&text, "word%d ", frequency.Uint64())
		}
		return text.String()
	}
	clearance := domain.Clearance{Project: domain.DefaultProject, Scopes: domain.Scopes, Repos: []string{"app"}, Ceiling: domain.Internal}
	brief := func(task func() string) time.Duration {
		return median(101, func() time.Duration {
			text := task()
			return timed(func() { must(service.Recall(r.ctx, clearance, text)) })
		})
	}
	floor := ms(brief(func() string { return prose(150) })) + ": an empty memory"

	for range entries / 10_000 {
		batch := make([]domain.Memory, 10_000)
		for i := range batch {
			batch[i] = service.Entry(domain.DefaultProject, domain.Knowledge{
				Text: prose(20), Kind: []domain.MemoryKind{domain.MemoryDecision, domain.MemoryFact}[min(i%100, 1)], Scope: domain.ScopeProject,
				Sensitivity: domain.Sensitivities[i%3], Confidence: domain.High,
			}, domain.Author{Kind: domain.ByOperator}, "bench")
		}
		check(db.Learn(r.ctx, time.Now(), func(ctx context.Context, l store.Learning) (string, error) { return "", l.PutMemories(ctx, batch...) }))
	}
	if found := must(service.Search(r.ctx, clearance, "word0")); len(found) == 0 {
		panic("the search finds nothing")
	}
	row("Memory for a task of 150 words, 100,000 entries, "+db.Kind(), brief(func() string { return prose(150) }), floor, "20 ms")
	row("  for a task of 4 words", brief(func() string { return prose(4) }), "", "20 ms")
	row("  for the one word that most entries have", brief(func() string { return "word0" }), "", "20 ms")
}
