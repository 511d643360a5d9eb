package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/timeline"
)

// One retrieval gives at most so many entries and bytes. Decisions take up to half of either.
const (
	maxEntries = 16
	maxBytes   = 8 << 10
)

// Recall chooses the entries for a brief: the newest decisions, then those that match the task best, then the newest facts.
// The last are for what a task does not know to ask about.
func (s *Service) Recall(ctx context.Context, c domain.Clearance, task string) ([]domain.Memory, error) {
	if len(c.Scopes) == 0 {
		return nil, nil
	}
	now, learned := s.Now(), s.Store.Learned()
	decisions, err := learned.Latest(ctx, c, domain.MemoryDecision, now, maxEntries)
	if err != nil {
		return nil, err
	}
	facts, err := learned.Latest(ctx, c, domain.MemoryFact, now, maxEntries)
	if err != nil {
		return nil, err
	}
	matches, err := s.Store.SearchMemory(ctx, c.Project, &c, task, now, maxEntries)
	// An observed fact about something else would only be noise.
	facts = slices.DeleteFunc(facts, func(m domain.Memory) bool { return m.Source.Kind == domain.ByObserver })
	return fit(distinct(fit(decisions, 2), matches, decisions, facts), 1), err
}

// Search returns the entries that match a query best.
func (s *Service) Search(ctx context.Context, c domain.Clearance, query string) ([]domain.Memory, error) {
	matches, err := s.Store.SearchMemory(ctx, c.Project, &c, query, s.Now(), maxEntries)
	return fit(matches, 1), err
}

// fit keeps, in order, the entries that fit in one of so many shares of a retrieval.
func fit(entries []domain.Memory, shares int) (kept []domain.Memory) {
	room := maxBytes / shares
	for _, m := range entries {
		if size := len(line(m)); size <= room && len(kept) < maxEntries/shares {
			kept, room = append(kept, m), room-size
		}
	}
	return kept
}

func line(m domain.Memory) string {
	about := fmt.Sprintf("%s, %s confidence", m.Scope, m.Confidence)
	switch {
	case m.Kind == domain.MemoryDecision:
		about = "the operator's decision"
	case m.Source.Kind == domain.ByObserver:
		about = "observed by AgentOS"
	}
	if m.Sensitivity == domain.Confidential {
		about += ", confidential: repeat it nowhere"
	}
	return fmt.Sprintf("- %s (%s; %s)\n", strings.ReplaceAll(m.Text, "\n", "\n  "), about, m.ConfirmedAt.Format(time.DateOnly))
}

// Tell puts entries in words for an agent, and logs that it is told them. query is empty for a brief.
func Tell(log *timeline.Log, entries []domain.Memory, query string) string {
	var text strings.Builder
	recall := domain.Recall{Search: query != "", EntryIDs: []string{}}
	for _, m := range entries {
		text.WriteString(line(m))
		recall.EntryIDs = append(recall.EntryIDs, m.ID)
	}
	count := domain.Count(len(entries), "entry")
	if recall.Search {
		log.Note(domain.EventMemory, fmt.Sprintf("a search of memory for %q found %s", domain.Headline(log.Redactor.String(query), 200), count), recall)
	} else if len(entries) > 0 {
		log.Note(domain.EventMemory, "its brief holds "+count+" of memory", recall)
	}
	return text.String()
}

// Retrieval is one time that an attempt was told entries.
type Retrieval struct {
	AttemptID string          `json:"attemptId"`
	At        time.Time       `json:"at"`
	Search    bool            `json:"search" doc:"The agent asked. Otherwise the entries stood in its brief."`
	Text      string          `json:"text"`
	Entries   []domain.Memory `json:"entries"`
}

// maxRetrievals bounds what Told reads of a run.
const maxRetrievals = 1000

// Told returns what a run's attempts were told, oldest first.
func (s *Service) Told(ctx context.Context, runID string) ([]Retrieval, error) {
	events, err := s.Store.EventPage(ctx, store.EventQuery{RunID: runID, Types: []domain.EventType{domain.EventMemory}, Limit: maxRetrievals})
	if err != nil {
		return nil, err
	}
	all, known := []Retrieval{}, map[string]domain.Memory{}
	for _, event := range events.Items {
		var recall domain.Recall
		if err := json.Unmarshal(event.Data, &recall); err != nil {
			return nil, err
		}
		retrieval := Retrieval{AttemptID: event.AttemptID, At: event.At, Search: recall.Search, Text: event.Text, Entries: []domain.Memory{}}
		for _, id := range recall.EntryIDs {
			if _, read := known[id]; !read {
				if known[id], err = s.Store.Learned().Memory(ctx, id); err != nil {
					return nil, err
				}
			}
			retrieval.Entries = append(retrieval.Entries, known[id])
		}
		all = append(all, retrieval)
	}
	return all, nil
}
