package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Locked is a run that the transaction may change.
type Locked struct {
	State  *domain.RunState
	stored map[string]string // documents by id, so that only changed ones are written
}

// Lock reads a run and keeps other writers of it waiting until the transaction ends.
func (tx *Tx) Lock(ctx context.Context, runID string) (*Locked, error) {
	if _, err := tx.q.LockRun(ctx, runID); err != nil {
		return nil, missing(err, "run", runID, "goal list")
	}
	return load(ctx, tx.q, runID)
}

// RunState reads a whole run.
func (s *Store) RunState(ctx context.Context, runID string) (*domain.RunState, error) {
	run, err := load(ctx, s.reads, runID)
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

func load(ctx context.Context, q *sqlgen.Queries, runID string) (*Locked, error) {
	rows, err := q.RunDocuments(ctx, runID)
	if err == nil && len(rows) == 0 {
		err = sql.ErrNoRows
	}
	if err != nil {
		return nil, missing(err, "run", runID, "goal list")
	}
	s := &domain.RunState{}
	run := &Locked{State: s, stored: make(map[string]string, len(rows))}
	for _, row := range rows {
		var into any
		switch row.Kind {
		case "run":
			into = &s.Run
		case "goal":
			into = &s.Goal
		case "plan":
			if s.Plan.ID != "" { // the newest version comes last
				s.Earlier, s.Plan = append(s.Earlier, s.Plan), domain.Plan{}
			}
			into = &s.Plan
		case "task":
			into = grow(&s.Tasks)
		case "attempt":
			into = grow(&s.Attempts)
		case "evaluation":
			into = grow(&s.Evaluations)
		case "inbox":
			into = grow(&s.Inbox)
		}
		if err := json.Unmarshal([]byte(row.Doc), into); err != nil {
			return nil, fmt.Errorf("read %s %s: %w", row.Kind, row.ID, err)
		}
		run.stored[row.ID] = row.Doc
	}
	return run, nil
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
		if err != nil {
			return
		}
		var doc string
		// The run's row holds the timer too, so it is always written.
		if doc, err = tx.store.encode(entity); err == nil && (doc != run.stored[id] || id == r.ID) {
			err = write(doc)
		}
	}
	put(r.ID, r, func(doc string) error {
		return tx.q.PutRun(ctx, sqlgen.PutRunParams{
			ID: r.ID, Project: r.Project, Status: string(r.Status), CreatedAt: micros(r.CreatedAt), WakeAt: micros(wake),
			CapCost: int64(r.Budget.Cost), CapTokens: r.Budget.Tokens, Doc: doc,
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
	put(s.Plan.ID, s.Plan, func(doc string) error {
		return tx.q.PutPlan(ctx, sqlgen.PutPlanParams{ID: s.Plan.ID, RunID: r.ID, Version: int64(s.Plan.Version), Doc: doc})
	})
	for i, task := range s.Tasks {
		put(task.ID, task, func(doc string) error {
			return tx.q.PutTask(ctx, sqlgen.PutTaskParams{
				ID: task.ID, RunID: r.ID, Ordinal: int64(i), Project: r.Project, Status: string(task.Status), CreatedAt: micros(task.CreatedAt),
				Search: tx.store.searchable(task.Name, task.Description), Doc: doc,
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
				ID: a.ID, RunID: r.ID, Ordinal: int64(i), Status: string(a.Status), Priority: int64(r.Priority), CreatedAt: micros(a.CreatedAt),
				Node: a.Node, Fence: a.Fence, Halted: a.Halted, SeenAt: micros(now), Doc: doc,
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
	tx.topics = append(tx.topics, TopicWork)
	return err
}

func (s *Store) searchable(name, text string) string {
	return strings.ToLower(s.redactor.String(name + "\n" + text))
}

// micros stores the zero time as 0.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}
