package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
	"agentos/internal/words"
)

// TopicMemory is signalled when memory, a proposal or a postmortem changes.
const TopicMemory = "memory"

// Learned reads memory, proposals and postmortems.
type Learned struct{ q *sqlgen.Queries }

// Learned reads them as last committed.
func (s *Store) Learned() Learned { return Learned{s.reads} }

// Learning changes them. No other transaction does while it is held.
type Learning struct {
	Learned
	tx *Tx
}

// Learn waits for the right to change memory, proposals and postmortems. Lock any run first.
func (tx *Tx) Learn(ctx context.Context) (Learning, error) {
	return Learning{Learned{tx.q}, tx}, tx.q.LockMemory(ctx)
}

// Learn runs change in a transaction of its own. It returns the id of what it changed, for Tx.Once.
func (s *Store) Learn(ctx context.Context, now time.Time, change func(context.Context, Learning) (string, error)) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		learning, err := tx.Learn(ctx)
		if err != nil {
			return err
		}
		id, err := change(ctx, learning)
		if err != nil {
			return err
		}
		return tx.Once(ctx, id, now)
	})
}

func (l Learning) changed() {
	if !slices.Contains(l.tx.topics, TopicMemory) {
		l.tx.topics = append(l.tx.topics, TopicMemory)
	}
}

func audience(project string, scope domain.Scope, repo string, level domain.Sensitivity) string {
	return domain.Hash(project, string(scope), repo, string(level))[:16]
}

// audiencesOf lists all that a clearance covers, as ",a,b,".
func audiencesOf(c domain.Clearance) string {
	list := []string{"", "none"}
	for _, scope := range c.Scopes {
		project := ""
		if scope == domain.ScopeProject {
			project = c.Project
		}
		for _, repo := range append([]string{""}, c.Repos...) {
			for _, level := range domain.Sensitivities[:slices.Index(domain.Sensitivities, c.Ceiling)+1] {
				list = append(list, audience(project, scope, repo, level))
			}
		}
	}
	return strings.Join(list, ",") + ","
}

// PutMemories stores entries, and indexes those that are in use.
func (l Learning) PutMemories(ctx context.Context, entries ...domain.Memory) error {
	counts := map[string]int64{}
	for _, m := range entries {
		m, err := Redacted(l.tx.store, m)
		if err != nil {
			return err
		}
		before, err := l.q.GetMemoryTerms(ctx, m.ID)
		if err != nil {
			return err
		}
		var terms []string
		if m.Status == domain.MemoryActive {
			terms = termsOf(m.Project, words.Stems(m.Subject+" "+m.Text, -1))
		}
		for _, term := range terms {
			counts[term]++
		}
		for term := range strings.FieldsSeq(strings.Join(before, " ")) {
			counts[term]--
		}
		doc, err := l.tx.store.encode(m)
		if err != nil {
			return err
		}
		err = l.q.PutMemory(ctx, sqlgen.PutMemoryParams{
			ID: m.ID, Project: m.Project, Scope: string(m.Scope), Audience: audience(m.Project, m.Scope, m.Repo, m.Sensitivity), Kind: string(m.Kind),
			Subject: words.Plain(m.Subject), Status: string(m.Status), ExpiresAt: micros(m.ExpiresAt), DueAt: micros(m.ReviewAt),
			CreatedAt: micros(m.CreatedAt), Terms: strings.Join(terms, " "), Doc: doc,
		})
		if err != nil {
			return err
		}
	}
	for _, term := range slices.Sorted(maps.Keys(counts)) {
		if counts[term] != 0 {
			if err := l.q.CountTerm(ctx, term, counts[term]); err != nil {
				return err
			}
		}
	}
	l.changed()
	return nil
}

// Memory returns one entry.
func (l Learned) Memory(ctx context.Context, id string) (domain.Memory, error) {
	m, err := decode[domain.Memory](l.q.GetMemory(ctx, id))
	return m, missing(err, "entry", id, "memory list")
}

// OnSubject returns the entries in use, of any project, that have a subject.
func (l Learned) OnSubject(ctx context.Context, subject string) ([]domain.Memory, error) {
	if subject == "" {
		return nil, nil
	}
	return decodeAll[domain.Memory](l.q.MemoriesOnSubject(ctx, words.Plain(subject)))
}

// Latest returns the newest entries of a kind that a clearance covers, and that have not expired.
func (l Learned) Latest(ctx context.Context, c domain.Clearance, kind domain.MemoryKind, now time.Time, most int) ([]domain.Memory, error) {
	params := sqlgen.LatestMemoriesParams{Kind: string(kind), Audiences: audiencesOf(c), Now: micros(now), Most: int32(most)}
	shared, err := l.q.LatestMemories(ctx, params)
	params.Project = c.Project
	own, ownErr := l.q.LatestMemories(ctx, params)
	entries, err := decodeAll[domain.Memory](append(own, shared...), cmp.Or(err, ownErr))
	slices.SortStableFunc(entries, func(a, b domain.Memory) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return entries[:min(len(entries), most)], err
}

// Memories lists f.Project's entries and the shared ones. Unless dueBy is zero, it leaves out those whose review is later.
func (l Learned) Memories(ctx context.Context, f Filter, scope domain.Scope, dueBy time.Time) (Page[domain.Memory], error) {
	return page[domain.Memory](f, func(at int64, id string, most int32) ([]sqlgen.ListMemoriesRow, error) {
		return l.q.ListMemories(ctx, sqlgen.ListMemoriesParams{
			BeforeAt: at, BeforeID: id, Project: f.Project, Status: cmp.Or(f.Status, string(domain.MemoryActive)), Scope: string(scope), DueBy: micros(dueBy), Most: most,
		})
	})
}

// PutLesson stores a proposal. Only a new one takes the fingerprint. fileBefore is agentos.yml before the proposal changed it, if it has.
func (l Learning) PutLesson(ctx context.Context, lesson domain.Lesson, fingerprint string, fileBefore []byte) error {
	doc, err := l.tx.store.encode(lesson)
	if err != nil {
		return err
	}
	l.changed()
	return l.q.PutLesson(ctx, sqlgen.PutLessonParams{
		ID: lesson.ID, Project: lesson.Project, Status: string(lesson.Status), RunID: lesson.Source.RunID, Fingerprint: fingerprint,
		CreatedAt: micros(lesson.CreatedAt), FileBefore: append([]byte{}, fileBefore...), Doc: doc,
	})
}

// Lesson returns one proposal.
func (l Learned) Lesson(ctx context.Context, id string) (domain.Lesson, error) {
	lesson, err := decode[domain.Lesson](l.q.GetLesson(ctx, id))
	return lesson, missing(err, "proposal", id, "proposal list")
}

// FileBefore returns what PutLesson was last given for a proposal.
func (l Learned) FileBefore(ctx context.Context, id string) ([]byte, error) {
	return l.q.GetLessonFile(ctx, id)
}

// LessonLike returns a project's newest proposal with a fingerprint, or nil.
func (l Learned) LessonLike(ctx context.Context, project, fingerprint string) (*domain.Lesson, error) {
	found, err := decodeAll[domain.Lesson](l.q.LessonsLike(ctx, project, fingerprint))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// CountLessons counts a project's pending proposals, and all that come from a run.
func (l Learned) CountLessons(ctx context.Context, project, runID string) (pending, ofRun int64, err error) {
	row, err := l.q.CountLessons(ctx, project, runID)
	return row.Pending, row.OfRun, err
}

// Lessons lists f.Project's proposals: the pending ones, unless f names another status.
func (l Learned) Lessons(ctx context.Context, f Filter) (Page[domain.Lesson], error) {
	return page[domain.Lesson](f, func(at int64, id string, most int32) ([]sqlgen.ListLessonsRow, error) {
		return l.q.ListLessons(ctx, sqlgen.ListLessonsParams{Project: f.Project, Status: cmp.Or(f.Status, string(domain.LessonPending)), BeforeAt: at, BeforeID: id, Most: most})
	})
}
