package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Locked is a run that the transaction may change.
type Locked struct {
	State  *domain.RunState
	stored map[string]decodedDoc // documents by id, so that only changed ones are written
}

// Lock reads a run and keeps other writers of it waiting until the transaction ends.
func (tx *Tx) Lock(ctx context.Context, runID string) (*Locked, error) {
	if _, err := tx.q.LockRun(ctx, runID); err != nil {
		return nil, missing(err, "run", runID, "goal list")
	}
	return tx.store.load(ctx, tx.q, runID)
}

// RunState reads a whole run.
func (s *Store) RunState(ctx context.Context, runID string) (*domain.RunState, error) {
	run, err := s.load(ctx, s.reads, runID)
	if err != nil {
		return nil, err
	}
	return run.State, nil
}

// RunOfGoal returns the id of a goal's current run.
func (s *Store) RunOfGoal(ctx context.Context, goalID string) (string, error) {
	runID, err := s.reads.RunOfGoal(ctx, goalID)
	return runID, missing(err, "goal", goalID, "goal list")
}

// RunOfTask returns the id of a task's run.
func (s *Store) RunOfTask(ctx context.Context, taskID string) (string, error) {
	runID, err := s.reads.RunOfTask(ctx, taskID)
	return runID, missing(err, "task", taskID, "task list")
}

func (s *Store) load(ctx context.Context, q *sqlgen.Queries, runID string) (*Locked, error) {
	rows, err := q.RunDocuments(ctx, runID)
	if err == nil && len(rows) == 0 {
		err = sql.ErrNoRows
	}
	if err != nil {
		return nil, missing(err, "run", runID, "goal list")
	}
	slices.SortFunc(rows, func(a, b sqlgen.RunDocumentsRow) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	state, known := &domain.RunState{}, s.decoded.of(runID)
	run := &Locked{State: state, stored: make(map[string]decodedDoc, len(rows))}
	for _, row := range rows {
		doc := decodedDoc{doc: row.Doc}
		if before := known[row.ID]; before.doc == row.Doc {
			doc = before
		}
		switch row.Kind {
		case "run":
			err = json.Unmarshal([]byte(row.Doc), &state.Run)
		case "goal":
			err = json.Unmarshal([]byte(row.Doc), &state.Goal)
		case "plan":
			if state.Plan.ID != "" { // the newest version comes last
				state.Earlier = append(state.Earlier, state.Plan)
			}
			err = shared(&doc, &state.Plan)
		case "task":
			err = shared(&doc, grow(&state.Tasks))
		case "attempt":
			err = shared(&doc, grow(&state.Attempts))
		case "evaluation":
			err = shared(&doc, grow(&state.Evaluations))
		case "inbox":
			err = shared(&doc, grow(&state.Inbox))
		}
		if err != nil {
			return nil, fmt.Errorf("read %s %s: %w", row.Kind, row.ID, err)
		}
		run.stored[row.ID] = doc
	}
	s.decoded.keep(runID, run.stored)
	return run, nil
}

// shared gives into a shallow copy of a document's value. So a turn must replace an entity's maps and slices, and never change them.
func shared[T any](doc *decodedDoc, into *T) error {
	if doc.value == nil {
		value := new(T)
		if err := json.Unmarshal([]byte(doc.doc), value); err != nil {
			return err
		}
		doc.value = value
	}
	*into = *doc.value.(*T)
	return nil
}

func grow[T any](list *[]*T) *T {
	item := new(T)
	*list = append(*list, item)
	return item
}

// Save writes what changed in a run; a new one is a Locked with only its State
// set. The run's timer is set to wake, unless that is zero. Attempts that have
// ended give up what they still hold in the ledger.
func (tx *Tx) Save(ctx context.Context, run *Locked, now, wake time.Time) error {
	s, r := run.State, run.State.Run
	var err error
	put := func(id string, entity any, write func(doc string) error) {
		if err != nil || reflect.DeepEqual(entity, run.stored[id].value) {
			return
		}
		var doc string
		// The run's row holds the timer too, so it is always written.
		if doc, err = tx.store.encode(entity); err == nil && (doc != run.stored[id].doc || id == r.ID) {
			err = write(doc)
		}
	}
	var source string
	if r.Source != nil {
		if source = sourceKey(r.Source.SourceID); r.Status != domain.Active {
			tx.topics = append(tx.topics, TopicFires)
		}
	}
	put(r.ID, r, func(doc string) error {
		return tx.q.PutRun(ctx, sqlgen.PutRunParams{
			ID: r.ID, Project: r.Project, Status: string(r.Status), CreatedAt: micros(r.CreatedAt), WakeAt: micros(wake),
			CapCost: int64(r.Budget.Cost), CapTokens: r.Budget.Tokens, Source: source, Doc: doc,
		})
	})
	if g := s.Goal; g != nil {
		put(g.ID, g, func(doc string) error {
			return tx.q.PutGoal(ctx, sqlgen.PutGoalParams{
				ID: g.ID, RunID: g.RunID, Project: g.Project, Status: string(g.Status), CreatedAt: micros(g.CreatedAt),
				Search: tx.store.searchable(g.Title, g.Objective), Doc: doc,
			})
		})
	}
	put(s.Plan.ID, &s.Plan, func(doc string) error {
		return tx.q.PutPlan(ctx, sqlgen.PutPlanParams{ID: s.Plan.ID, RunID: r.ID, Version: int64(s.Plan.Version), Doc: doc})
	})
	for i, task := range s.Tasks {
		put(task.ID, task, func(doc string) error {
			// Lists are newest first, and a template's steps are to stand in their order.
			return tx.q.PutTask(ctx, sqlgen.PutTaskParams{
				ID: task.ID, RunID: r.ID, Ordinal: int64(i), Project: r.Project, Status: string(task.Status), CreatedAt: micros(task.CreatedAt) - int64(task.ChainIndex),
				Card: task.Card(), Archived: task.Archived, Search: tx.store.searchable(task.Name, task.Description), Doc: doc,
			})
		})
	}
	for i, a := range s.Attempts {
		put(a.ID, a, func(doc string) error {
			if !a.Live() {
				if err := tx.settleAbandoned(ctx, a.ID, now); err != nil {
					return err
				}
			}
			return tx.q.PutAttempt(ctx, sqlgen.PutAttemptParams{
				ID: a.ID, RunID: r.ID, Project: r.Project, Ordinal: int64(i), Status: string(a.Status), Priority: int64(r.Priority), CreatedAt: micros(a.CreatedAt),
				Node: a.Node, Fence: a.Fence, Halted: a.Halted, SeenAt: micros(now), Doc: doc, Account: a.Account, Target: a.Route.Target, Agent: a.Agent,
			})
		})
	}
	for i, e := range s.Evaluations {
		if _, stored := run.stored[e.ID]; !stored {
			put(e.ID, e, func(doc string) error {
				return tx.q.PutEvaluation(ctx, sqlgen.PutEvaluationParams{ID: e.ID, RunID: r.ID, Ordinal: int64(i), Doc: doc})
			})
		}
	}
	for i, item := range s.Inbox {
		put(item.ID, item, func(doc string) error {
			return tx.q.PutInboxItem(ctx, sqlgen.PutInboxItemParams{
				ID: item.ID, RunID: r.ID, Ordinal: int64(i), Status: string(item.Status), CreatedAt: micros(item.CreatedAt), Doc: doc,
			})
		})
	}
	if err == nil {
		err = tx.keepPull(ctx, r)
	}
	if err == nil {
		err = tx.keepSchedule(ctx, run, now)
	}
	if err == nil {
		err = tx.requeueUnheard(ctx, s)
	}
	if len(s.Inbox) > 0 && s.Inbox[0].Kind == domain.AboutSource {
		tx.topics = append(tx.topics, TopicFires)
	}
	tx.topics = append(tx.topics, TopicWork, StatePrefix+r.ID)
	return err
}

func (s *Store) searchable(name, text string) string {
	return strings.ToLower(strings.ReplaceAll(s.redactor.String(name+"\n"+text), "\x00", " ")) // PostgreSQL refuses NUL
}

// micros stores the zero time as 0.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}
