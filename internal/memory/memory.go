// Package memory keeps what later attempts should know, and chooses what each is told.
package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agentos/internal/domain"
	"agentos/internal/project"
	"agentos/internal/store"
	"agentos/internal/words"
)

const (
	// MaxText bounds an entry.
	MaxText = 2000
	// ReviewAfter is when an entry that names no date needs a look.
	ReviewAfter = 180 * 24 * time.Hour
)

// Service is the memory of all projects.
type Service struct {
	Store    *store.Store
	Projects *project.Service
	Now      func() time.Time
}

func invalid(format string, args ...any) *domain.Problem {
	return domain.Problemf(domain.CodeInvalid, format, args...)
}

// hidden reports a character that a reviewer would not see, and a model would.
func hidden(r rune) bool {
	return r != '\n' && r != '\t' && r != '\u200d' && r != '\u200c' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r))
}

// Vet gives knowledge its defaults, and refuses what could not be an entry of the project's.
func (s *Service) Vet(ctx context.Context, slug string, k domain.Knowledge) (domain.Knowledge, error) {
	current, err := s.Projects.Current(ctx, slug)
	if err != nil {
		return k, err
	}
	k.Text, k.Subject = s.Store.Redact(strings.TrimSpace(strings.ReplaceAll(k.Text, "\r\n", "\n"))), s.Store.Redact(strings.TrimSpace(k.Subject))
	k.Kind, k.Scope = cmp.Or(k.Kind, domain.MemoryFact), cmp.Or(k.Scope, domain.ScopeProject)
	k.Sensitivity, k.Confidence = cmp.Or(k.Sensitivity, domain.Internal), cmp.Or(k.Confidence, domain.High)
	for name, repo := range current.Repos {
		if repo.URL == k.Repo {
			k.Repo = name
		}
	}
	_, declared := current.Repos[k.Repo]
	switch all := k.Text + k.Subject + k.Repo; {
	case k.Text == "" || len(k.Text) > MaxText:
		return k, invalid("an entry needs some text, and at most 2,000 bytes of it").Then("Give one fact to an entry. Longer text belongs in the project's files.")
	case !utf8.ValidString(all) || strings.ContainsFunc(all, hidden):
		return k, invalid("an entry must be plain text, with no control or invisible characters").Then("Type it anew.")
	case len(k.Subject) > 200 || strings.Contains(k.Subject, "\n"):
		return k, invalid("a subject is one line of up to 200 bytes").Then("Give one such as package manager.")
	case !slices.Contains(domain.Scopes, k.Scope):
		return k, invalid("there is no scope %q", k.Scope).Then("Give user, project or organization.")
	case !slices.Contains(domain.Levels[:3], k.Confidence):
		return k, invalid("%q is no confidence", k.Confidence).Then("Give low, moderate or high.")
	case k.Repo != "" && k.Scope != domain.ScopeProject:
		return k, invalid("only a project's entry can be about one repository").Then("Leave the repository out, or the scope.")
	case k.Repo != "" && !declared && !strings.HasPrefix(k.Repo, "/") && !strings.Contains(k.Repo, ":"):
		return k, invalid("the project %s has no repository %q", slug, k.Repo).Then("Give one of its names, an absolute path or a URL.")
	case !k.ExpiresAt.IsZero() && !k.ExpiresAt.After(s.Now()):
		return k, invalid("the entry would have expired already").Then("Give a later date.")
	case len(k.Evidence) > 20:
		return k, invalid("an entry may have 20 links to evidence").Then("Keep the best.")
	}
	for _, link := range k.Evidence {
		if _, _, err := s.Store.Head(ctx, link.RunID); err != nil {
			return k, err
		}
	}
	return k, nil
}

// Entry makes an entry of knowledge that has been vetted.
func (s *Service) Entry(slug string, k domain.Knowledge, source domain.Author, owner string) domain.Memory {
	now := s.Now()
	m := domain.Memory{ID: store.NewID("k"), Knowledge: k, Source: source, Owner: owner, Status: domain.MemoryActive, CreatedAt: now, ConfirmedAt: now}
	if k.Scope == domain.ScopeProject {
		m.Project = slug
	}
	if k.ReviewAt.IsZero() && k.ExpiresAt.IsZero() {
		m.ReviewAt = now.Add(ReviewAfter)
	}
	return m
}

// Add stores the operator's own entry in place of those that it replaces.
func (s *Service) Add(ctx context.Context, slug string, k domain.Knowledge, replaces []string, by string) (m domain.Memory, err error) {
	if k, err = s.Vet(ctx, slug, k); err != nil {
		return m, err
	}
	m = s.Entry(slug, k, domain.Author{Kind: domain.ByOperator, Name: by}, by)
	return m, s.Store.Learn(ctx, s.Now(), func(ctx context.Context, l store.Learning) (string, error) {
		return m.ID, Put(ctx, l, slug, m, replaces)
	})
}

// Put stores an entry, and retires those of the project's that it replaces.
func Put(ctx context.Context, l store.Learning, slug string, m domain.Memory, replaces []string) error {
	entries := []domain.Memory{m}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(replaces))) {
		old, err := l.Memory(ctx, id)
		if err != nil {
			return err
		}
		if old.Status != domain.MemoryActive || old.Project != "" && old.Project != slug {
			return domain.Problemf(domain.CodeConflict, "the entry %s is retired, or is another project's", id).Then("See what is in use with: agentos memory list")
		}
		old.Status, old.ReplacedBy = domain.MemoryRetired, m.ID
		entries = append(entries, old)
	}
	return l.PutMemories(ctx, entries...)
}

// Renewal confirms an entry. What it leaves out stays as it is, but that the next review moves on.
type Renewal struct {
	Sensitivity domain.Sensitivity `json:"sensitivity,omitempty" enum:"public,internal,confidential"`
	Confidence  domain.Level       `json:"confidence,omitempty" enum:"low,moderate,high"`
	ReviewAt    time.Time          `json:"reviewAt,omitzero" doc:"Default: in 180 days."`
	ExpiresAt   time.Time          `json:"expiresAt,omitzero" doc:"Default: as it is, or never if it has passed."`
}

// Renew makes by the owner of an entry that still holds.
func (s *Service) Renew(ctx context.Context, id string, r Renewal, by string) error {
	now := s.Now()
	if !r.ExpiresAt.IsZero() && !r.ExpiresAt.After(now) {
		return invalid("the entry would have expired already").Then("Give a later date, or retire it.")
	}
	return s.change(ctx, id, func(m *domain.Memory) error {
		if m.Status != domain.MemoryActive {
			return domain.Problemf(domain.CodeConflict, "the entry %s is retired", id).Then("Add it anew with: agentos memory add")
		}
		if !m.Served(now) || !r.ExpiresAt.IsZero() {
			m.ExpiresAt = r.ExpiresAt
		}
		m.Sensitivity, m.Confidence = cmp.Or(r.Sensitivity, m.Sensitivity), cmp.Or(r.Confidence, m.Confidence)
		m.ReviewAt, m.ConfirmedAt, m.Owner = cmp.Or(r.ReviewAt, now.Add(ReviewAfter)), now, by
		return nil
	})
}

// Retire takes an entry out of use. It is safe to repeat.
func (s *Service) Retire(ctx context.Context, id string) error {
	return s.change(ctx, id, func(m *domain.Memory) error {
		m.Status = domain.MemoryRetired
		return nil
	})
}

func (s *Service) change(ctx context.Context, id string, change func(*domain.Memory) error) error {
	return s.Store.Learn(ctx, s.Now(), func(ctx context.Context, l store.Learning) (string, error) {
		m, err := l.Memory(ctx, id)
		if err == nil {
			err = change(&m)
		}
		if err != nil {
			return id, err
		}
		return id, l.PutMemories(ctx, m)
	})
}

// Rivals returns the served entries that knowledge may contradict or repeat: those that a
// reader in the project could be told beside it, and that have its subject or most of its words.
func (s *Service) Rivals(ctx context.Context, slug string, k domain.Knowledge) ([]domain.Memory, error) {
	now := s.Now()
	alike, err := s.Store.SearchMemory(ctx, slug, nil, k.Text, now, 20)
	if err != nil {
		return nil, err
	}
	same, err := s.Store.Learned().OnSubject(ctx, k.Subject)
	alike = slices.DeleteFunc(alike, func(m domain.Memory) bool { return m.Source.Kind == domain.ByObserver || !words.Alike(m.Text, k.Text) })
	return slices.DeleteFunc(distinct(same, alike), func(m domain.Memory) bool { return !m.Served(now) || !meets(m, slug, k) }), err
}

// meets reports whether some attempt could be told both.
func meets(m domain.Memory, slug string, k domain.Knowledge) bool {
	return (m.Project == "" || m.Project == slug || k.Scope != domain.ScopeProject) && (m.Repo == "" || k.Repo == "" || m.Repo == k.Repo)
}

func distinct(lists ...[]domain.Memory) []domain.Memory {
	all := []domain.Memory{}
	for _, m := range slices.Concat(lists...) {
		if !slices.ContainsFunc(all, func(other domain.Memory) bool { return other.ID == m.ID }) {
			all = append(all, m)
		}
	}
	return all
}

// Visible reports whether a reviewer would see all the text in an edit.
func Visible(edit *domain.Amendment) bool {
	return !strings.ContainsFunc(fmt.Sprint(edit.Path, edit.Value), hidden)
}
