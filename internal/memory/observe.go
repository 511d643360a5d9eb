package memory

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

const (
	// observer owns the entries that nobody has reviewed.
	observer = "AgentOS"
	// observedFor is how long an observation holds unless it is made again.
	observedFor = 90 * 24 * time.Hour
	samplesKept = 9
)

// Observation is something that the control plane saw for itself. Its text must hold nothing that an agent or a stranger wrote.
type Observation struct {
	Repo, Subject, Text string
	// Took, if it is set, is a duration whose usual value completes Text.
	Took     domain.Duration
	Evidence domain.EvidenceLink
}

// Observe keeps an observation in place of the last one on its subject. If someone else has an
// entry on that subject it keeps nothing, and returns the knowledge that would contradict theirs.
func (s *Service) Observe(ctx context.Context, l store.Learning, slug string, o Observation) (disputed *domain.Knowledge, _ error) {
	now := s.Now()
	k := domain.Knowledge{
		Text: o.Text, Subject: o.Subject, Kind: domain.MemoryFact, Scope: domain.ScopeProject, Repo: o.Repo, Sensitivity: domain.Internal,
		Confidence: domain.High, ExpiresAt: now.Add(observedFor), Evidence: []domain.EvidenceLink{o.Evidence},
	}
	others, err := l.OnSubject(ctx, o.Subject)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(m domain.Memory) bool { return !meets(m, slug, k) })
	var last domain.Memory
	if at := slices.IndexFunc(others, func(m domain.Memory) bool { return m.Source.Kind == domain.ByObserver }); at >= 0 {
		last, k.Sensitivity = others[at], others[at].Sensitivity
	}
	samples := last.Samples
	if o.Took > 0 {
		samples = append(samples[max(0, len(samples)+1-samplesKept):], o.Took)
		k.Text += usually(samples) + "."
	}
	if k.Text == last.Text {
		last.Samples, last.Evidence, last.ExpiresAt, last.ConfirmedAt = samples, k.Evidence, k.ExpiresAt, now
		return nil, l.PutMemories(ctx, last)
	}
	if slices.ContainsFunc(others, func(m domain.Memory) bool { return m.Source.Kind != domain.ByObserver && m.Served(now) }) {
		k.ExpiresAt = time.Time{}
		return &k, nil
	}
	m := s.Entry(slug, k, domain.Author{Kind: domain.ByObserver, Name: observer, RunID: o.Evidence.RunID, AttemptID: o.Evidence.AttemptID}, observer)
	var replaces []string
	if m.Samples = samples; last.ID != "" {
		replaces = []string{last.ID}
	}
	return nil, Put(ctx, l, slug, m, replaces)
}

// usually words the median coarsely, so that the entry changes only when the duration has.
func usually(samples []domain.Duration) string {
	switch median := slices.Sorted(slices.Values(samples))[len(samples)/2].Std(); {
	case median < 5*time.Second:
		return "a few seconds at most"
	case median < 55*time.Second:
		return fmt.Sprintf("about %.0f seconds", median.Round(10*time.Second).Seconds())
	default:
		return "about " + domain.Count(int(median.Round(time.Minute).Minutes()), "minute")
	}
}
