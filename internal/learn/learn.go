// Package learn keeps the queue of learning proposals. Agents and postmortems only
// propose; nothing in the queue has any effect until the operator accepts it.
package learn

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/memory"
	"agentos/internal/project"
	"agentos/internal/store"
	"agentos/internal/words"
)

// Anyone but the operator may add so many proposals from one run, and while a project has so many waiting.
const (
	maxOfRun   = 25
	maxPending = 200
	maxEdit    = 32 << 10
)

// Service is the queue of all projects.
type Service struct {
	Store    *store.Store
	Projects *project.Service
	Memory   *memory.Service
	Now      func() time.Time
}

func invalid(format string, args ...any) *domain.Problem {
	return domain.Problemf(domain.CodeInvalid, format, args...)
}

func conflict(format string, args ...any) *domain.Problem {
	return domain.Problemf(domain.CodeConflict, format, args...)
}

// Vet gives a teaching its defaults, and refuses one that could not be applied to the project as it stands.
func (s *Service) Vet(ctx context.Context, slug string, t domain.Teaching) (domain.Teaching, error) {
	t.Reason = domain.Clip(strings.TrimSpace(t.Reason), memory.MaxText)
	if (t.Memory == nil) == (t.Edit == nil) {
		return t, invalid("a proposal is either an entry of memory or an edit of agentos.yml").Then("Give one of the two.")
	}
	if t.Memory != nil {
		k, err := s.Memory.Vet(ctx, slug, *t.Memory)
		t.Memory = &k
		return t, err
	}
	if text, _ := json.Marshal(t.Edit); len(text) > maxEdit || !memory.Visible(t.Edit) {
		return t, invalid("an edit is up to 32 KiB of plain text, with no control or invisible characters").Then("Make a larger change in agentos.yml, and push it.")
	}
	revised, err := s.Projects.Amend(ctx, slug, *t.Edit)
	if err == nil && !revised.Changed() {
		err = conflict("%s is that already", t.Edit.Key()).Then("There is nothing to propose.")
	}
	return t, err
}

// Propose puts a teaching in the queue.
func (s *Service) Propose(ctx context.Context, slug string, t domain.Teaching, source domain.Author) (lesson domain.Lesson, err error) {
	if t, err = s.Vet(ctx, slug, t); err != nil {
		return lesson, err
	}
	err = s.Store.Learn(ctx, s.Now(), func(ctx context.Context, l store.Learning) (string, error) {
		lesson, err = s.Enter(ctx, l, slug, t, source)
		return lesson.ID, err
	})
	return lesson, err
}

// ErrFull is the refusal of a proposal that nobody would get round to reading.
var ErrFull = domain.Problemf(domain.CodeTooMany, "enough proposals are waiting for the operator").Then("Go on without this one.")

// Enter is Propose for a teaching that has been vetted. If the same was proposed
// before it returns that proposal, so that a rejection is not asked about again.
func (s *Service) Enter(ctx context.Context, l store.Learning, slug string, t domain.Teaching, source domain.Author) (domain.Lesson, error) {
	fingerprint, own := fingerprintOf(t, source), source.Kind == domain.ByOperator
	twin, err := l.LessonLike(ctx, slug, fingerprint)
	if twin != nil && (!own || twin.Status == domain.LessonPending) {
		return *twin, nil
	}
	pending, ofRun, countErr := l.CountLessons(ctx, slug, source.RunID)
	if err = errors.Join(err, countErr); err != nil {
		return domain.Lesson{}, err
	}
	// A stream of webhooks can fill only half of the queue, and an agent only part of its run's share.
	limit, share := int64(maxPending), int64(maxOfRun)
	if source.Outside {
		limit /= 2
	}
	if source.Kind == domain.ByAgent {
		share = 10
	}
	if !own && (pending >= limit || ofRun >= share) {
		return domain.Lesson{}, ErrFull
	}
	now := s.Now()
	lesson := domain.Lesson{
		ID: store.NewID("l"), Project: slug, Target: t.Target(), Status: domain.LessonPending, Teaching: t, Version: 1, Source: source,
		History: []domain.LessonStep{{Action: "proposed", By: source.Name, At: now}}, CreatedAt: now,
	}
	return lesson, l.PutLesson(ctx, lesson, fingerprint, nil)
}

func fingerprintOf(t domain.Teaching, source domain.Author) string {
	switch k := t.Memory; {
	case k != nil && source.Kind == domain.ByObserver: // its numbers may change from run to run
		return domain.Hash(k.Repo, k.Subject)
	case k != nil:
		return domain.Hash(string(k.Scope), k.Repo, words.Plain(k.Text))
	}
	text, _ := json.Marshal(t.Edit) // it is plain data
	return domain.Hash(string(text))
}

// Revise makes a new version of a proposal that is waiting.
func (s *Service) Revise(ctx context.Context, id string, t domain.Teaching, by string) error {
	seen, err := s.lesson(ctx, id, domain.LessonPending)
	if err == nil {
		t, err = s.Vet(ctx, seen.Project, t)
	}
	if err != nil {
		return err
	}
	return s.step(ctx, seen, domain.LessonStep{Action: "revised", By: by}, func(lesson *domain.Lesson) {
		lesson.Earlier = append(lesson.Earlier, lesson.Teaching)
		lesson.Teaching, lesson.Target, lesson.Version, lesson.Trial = t, t.Target(), lesson.Version+1, nil
	})
}

// Reject closes a proposal that is waiting.
func (s *Service) Reject(ctx context.Context, id string, consent Consent, by string) error {
	seen, err := s.lesson(ctx, id, domain.LessonPending)
	if err != nil {
		return err
	}
	return s.step(ctx, seen, domain.LessonStep{Action: "rejected", By: by, Note: consent.Note}, func(lesson *domain.Lesson) { lesson.Status = domain.LessonRejected })
}

// Tried records a trial of a proposal as it was seen.
func (s *Service) Tried(ctx context.Context, seen domain.Lesson, trial domain.LessonTrial, by string) error {
	return s.step(ctx, seen, domain.LessonStep{Action: "tried", By: by, Note: trial.Summary}, func(lesson *domain.Lesson) { lesson.Trial = &trial })
}

// Pending returns a proposal that is waiting.
func (s *Service) Pending(ctx context.Context, id string) (domain.Lesson, error) {
	return s.lesson(ctx, id, domain.LessonPending)
}

func (s *Service) lesson(ctx context.Context, id string, status domain.LessonStatus) (domain.Lesson, error) {
	lesson, err := s.Store.Learned().Lesson(ctx, id)
	if err == nil && lesson.Status != status {
		err = conflict("the proposal is %s, not %s", lesson.Status, status).Then("See it with: agentos proposal show %s", id)
	}
	return lesson, err
}

func (s *Service) step(ctx context.Context, seen domain.Lesson, step domain.LessonStep, change func(*domain.Lesson)) error {
	return s.Store.Learn(ctx, s.Now(), func(ctx context.Context, l store.Learning) (string, error) {
		return seen.ID, s.record(ctx, l, seen, step, nil, change)
	})
}

// record changes a proposal, unless another has since it was seen.
func (s *Service) record(ctx context.Context, l store.Learning, seen domain.Lesson, step domain.LessonStep, fileBefore []byte, change func(*domain.Lesson)) error {
	lesson, err := l.Lesson(ctx, seen.ID)
	if err != nil {
		return err
	}
	if lesson.Version != seen.Version || lesson.Status != seen.Status {
		return conflict("the proposal has changed meanwhile").Then("See it again with: agentos proposal show %s", seen.ID)
	}
	change(&lesson)
	step.At, step.Note = s.Now(), domain.Clip(step.Note, memory.MaxText)
	lesson.History = append(lesson.History, step)
	return l.PutLesson(ctx, lesson, "", fileBefore)
}
