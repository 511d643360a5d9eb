package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"agentos/internal/domain"
	"agentos/internal/memory"
	"agentos/internal/project"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
)

// Effect is what the next step would do as things stand: the acceptance of a pending proposal, or the revert of an accepted one.
type Effect struct {
	Diff      string          `json:"diff,omitempty"`
	Widens    []string        `json:"widens,omitempty" doc:"How it may grant more, or check or gate less."`
	Seal      string          `json:"seal,omitempty" doc:"Set if it widens. Send it back as approve, to agree to just this diff."`
	Conflicts []domain.Memory `json:"conflicts,omitempty" doc:"Entries that it may contradict."`
	Obstacle  string          `json:"obstacle,omitempty" doc:"Why it cannot be applied now."`

	revised project.Revised
}

// LessonDetail is a proposal with the effect of its next step.
type LessonDetail struct {
	domain.Lesson
	Effect Effect `json:"effect"`
}

// Detail returns a proposal as the operator is to review it.
func (s *Service) Detail(ctx context.Context, id string) (d LessonDetail, err error) {
	if d.Lesson, err = s.Store.Learned().Lesson(ctx, id); err != nil {
		return d, err
	}
	d.Effect, err = s.effect(ctx, d.Lesson)
	if problem, public := errors.AsType[*domain.Problem](err); public {
		d.Effect.Obstacle, err = problem.Message, nil
	}
	return d, err
}

func (s *Service) effect(ctx context.Context, lesson domain.Lesson) (e Effect, err error) {
	switch pending := lesson.Status == domain.LessonPending; {
	case !pending && lesson.Status != domain.LessonAccepted:
		return e, nil
	case lesson.Memory != nil && pending:
		e.Diff = signed("+", lesson.Memory.Text)
		e.Conflicts, err = s.Memory.Rivals(ctx, lesson.Project, *lesson.Memory)
		return e, err
	case lesson.Memory != nil:
		return Effect{Diff: signed("-", lesson.Memory.Text)}, nil
	case pending:
		e.revised, err = s.Projects.Amend(ctx, lesson.Project, *lesson.Edit)
	default:
		e.revised, err = s.undo(ctx, lesson)
	}
	if err != nil {
		return e, err
	}
	e.Diff = udiff.Unified("a/"+catalog.FileName, "b/"+catalog.FileName, string(e.revised.Old), string(e.revised.New))
	if e.Widens = catalog.Widenings(e.revised.Before, e.revised.After); len(e.Widens) > 0 {
		e.Seal = domain.Hash(append([]string{lesson.ID, e.Diff}, e.Widens...)...)[:12]
	}
	return e, nil
}

func signed(sign, text string) string {
	return sign + strings.ReplaceAll(text, "\n", "\n"+sign) + "\n"
}

// undo gives the file back byte for byte if nothing else has changed it, and else takes back only what the proposal did.
func (s *Service) undo(ctx context.Context, lesson domain.Lesson) (project.Revised, error) {
	current, err := s.Projects.Current(ctx, lesson.Project)
	if err != nil {
		return project.Revised{}, err
	}
	applied, path := lesson.Applied, lesson.Edit.Path
	if current.Revision == applied.Revision {
		content, err := s.Store.Learned().FileBefore(ctx, lesson.ID)
		if err != nil {
			return project.Revised{}, err
		}
		return s.Projects.Restore(ctx, lesson.Project, content)
	}
	back, found := applied.Was, true
	if now := project.ValueAt(current.File, path); !reflect.DeepEqual(now, applied.Is) {
		back, found = without(now, lesson)
	}
	if !found {
		return project.Revised{}, conflict("%s has been changed again since", lesson.Edit.Key()).Then("Change it in agentos.yml, and push it.")
	}
	if reflect.DeepEqual(back, project.ValueAt(catalog.BuiltIn(), path)) {
		back = nil
	}
	return s.Projects.Amend(ctx, lesson.Project, domain.Amendment{Path: path, Value: back})
}

// without takes what a proposal appended out of a value that has changed since.
func without(value any, lesson domain.Lesson) (_ any, found bool) {
	if !lesson.Edit.Append {
		return nil, false
	}
	if added, isList := lesson.Applied.Is.([]any); isList {
		items, _ := value.([]any)
		at := slices.IndexFunc(items, func(item any) bool { return reflect.DeepEqual(item, added[len(added)-1]) })
		if at < 0 {
			return nil, false
		}
		return slices.Delete(items, at, at+1), true
	}
	text, _ := value.(string)
	before, after, found := strings.Cut("\n\n"+text, fmt.Sprint("\n\n", lesson.Edit.Value))
	return strings.TrimLeft(before+after, "\n"), found
}

// Consent is the operator's word on a proposal.
type Consent struct {
	Version  int      `json:"version,omitempty" doc:"Refuse if the proposal is no longer this version."`
	Approve  string   `json:"approve,omitempty" doc:"The effect's seal. Needed if it widens."`
	Replace  []string `json:"replace,omitempty" doc:"Entries to retire in its favour."`
	KeepBoth bool     `json:"keepBoth,omitempty" doc:"Keep the other entries that it may contradict."`
	Note     string   `json:"note,omitempty"`
}

// Accept applies a proposal that is waiting.
func (s *Service) Accept(ctx context.Context, id string, consent Consent, by string) error {
	return s.move(ctx, id, domain.LessonPending, domain.LessonAccepted, consent, by)
}

// Revert takes an accepted proposal back. That can weaken too, and then needs the same approval.
func (s *Service) Revert(ctx context.Context, id string, consent Consent, by string) error {
	return s.move(ctx, id, domain.LessonAccepted, domain.LessonReverted, consent, by)
}

func (s *Service) move(ctx context.Context, id string, from, to domain.LessonStatus, consent Consent, by string) error {
	seen, err := s.lesson(ctx, id, from)
	if err != nil {
		return err
	}
	effect, err := s.effect(ctx, seen)
	if err = cmp.Or(err, consent.covers(seen, effect)); err != nil {
		return err
	}
	step := domain.LessonStep{Action: string(to), By: by, Note: consent.Note, Approved: effect.Widens}
	applied, fileBefore := seen.Applied, []byte(nil)
	record := func(ctx context.Context, l store.Learning) error {
		return s.record(ctx, l, seen, step, fileBefore, func(lesson *domain.Lesson) { lesson.Status, lesson.Applied = to, applied })
	}
	if seen.Memory != nil {
		return s.Store.Learn(ctx, s.Now(), func(ctx context.Context, l store.Learning) (_ string, err error) {
			if to == domain.LessonAccepted {
				applied, err = s.remember(ctx, l, seen, consent.Replace, by)
			} else {
				err = forget(ctx, l, *applied)
			}
			if err != nil {
				return id, err
			}
			return id, record(ctx, l)
		})
	}
	if r := effect.revised; to == domain.LessonAccepted {
		fileBefore, applied = r.Old, &domain.Applied{
			Diff: effect.Diff, Revision: r.After.Revision, Was: project.ValueAt(r.Before.File, seen.Edit.Path), Is: project.ValueAt(r.After.File, seen.Edit.Path),
		}
	}
	err = s.Projects.Save(ctx, effect.revised, func(_ context.Context, tx *store.Tx) error {
		ctx := context.WithoutCancel(ctx) // which has the request's key
		l, err := tx.Learn(ctx)
		if err != nil {
			return err
		}
		return cmp.Or(record(ctx, l), tx.Once(ctx, id, s.Now()))
	})
	if errors.Is(err, store.ErrStale) {
		return s.move(ctx, id, from, to, consent, by)
	}
	return err
}

// covers refuses a step that does more than the operator has agreed to.
func (c Consent) covers(lesson domain.Lesson, effect Effect) error {
	verb := "accept"
	if lesson.Status == domain.LessonAccepted {
		verb = "revert"
	}
	open := slices.DeleteFunc(slices.Clone(effect.Conflicts), func(m domain.Memory) bool { return c.KeepBoth || slices.Contains(c.Replace, m.ID) })
	switch {
	case c.Version != 0 && c.Version != lesson.Version:
		return conflict("the proposal is now version %d", lesson.Version).Then("See it again with: agentos proposal show %s", lesson.ID)
	case effect.Seal != "" && c.Approve != effect.Seal:
		return conflict("it needs your explicit approval, as:\n- %s", strings.Join(effect.Widens, "\n- ")).
			Then("Read its diff with `agentos proposal show %s`. To agree: agentos proposal %s %[1]s --approve %[3]s", lesson.ID, verb, effect.Seal)
	case len(open) > 0:
		return conflict("it may contradict the %s %s: %s", open[0].Kind, open[0].ID, domain.Headline(open[0].Text, 200)).
			Then("Reject it, or accept it with --replace %s or --keep-both.", open[0].ID)
	}
	return nil
}

func (s *Service) remember(ctx context.Context, l store.Learning, lesson domain.Lesson, replaces []string, by string) (*domain.Applied, error) {
	m := s.Memory.Entry(lesson.Project, *lesson.Memory, lesson.Source, by)
	applied := &domain.Applied{EntryID: m.ID, Replaced: replaces}
	for _, id := range replaces {
		old, err := l.Memory(ctx, id)
		if err != nil {
			return nil, err
		}
		applied.Diff += signed("-", old.Text)
	}
	applied.Diff += signed("+", m.Text)
	return applied, memory.Put(ctx, l, lesson.Project, m, replaces)
}

// forget retires a proposal's entry. What that replaced comes back, unless a third has replaced it in turn.
func forget(ctx context.Context, l store.Learning, applied domain.Applied) error {
	m, err := l.Memory(ctx, applied.EntryID)
	if err != nil || m.ReplacedBy != "" {
		return err
	}
	m.Status = domain.MemoryRetired
	entries := []domain.Memory{m}
	for _, id := range applied.Replaced {
		old, err := l.Memory(ctx, id)
		if err != nil {
			return err
		}
		old.Status, old.ReplacedBy = domain.MemoryActive, ""
		entries = append(entries, old)
	}
	return l.PutMemories(ctx, entries...)
}
