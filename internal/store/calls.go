package store

import (
	"context"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// ErrSentBefore says that a call with the same id has been recorded.
var ErrSentBefore = errors.New("the call was sent before")

// CallLimits bound the calls to a server as a whole and to one of its tools. Zero sets no bound.
type CallLimits struct {
	Server, Tool domain.ToolRule
}

// WithinLimits returns a *domain.Problem if one more such call would pass a limit.
func (s *Store) WithinLimits(ctx context.Context, project string, call domain.SentCall, limits CallLimits) error {
	return withinLimits(ctx, s.reads, project, call, limits, 1)
}

func withinLimits(ctx context.Context, q *sqlgen.Queries, project string, call domain.SentCall, limits CallLimits, more int64) error {
	inRun, err := q.CountRunCalls(ctx, sqlgen.CountRunCallsParams{RunID: call.RunID, Server: call.Server, Tool: call.Tool})
	if err != nil {
		return err
	}
	recent, err := q.CountRecentCalls(ctx, sqlgen.CountRecentCallsParams{
		Project: project, Server: call.Server, Tool: call.Tool, Since: micros(call.SentAt.Add(-time.Minute)),
	})
	if err != nil {
		return err
	}
	for _, bound := range []struct {
		name, per, next string
		made            int64
		most            int
	}{
		{call.Name(), "in one run", "Go on without it.", inRun.OfTool, limits.Tool.Calls},
		{call.Server, "in one run", "Go on without it.", inRun.OfServer, limits.Server.Calls},
		{call.Name(), "a minute", "Wait, and call it again.", recent.OfTool, limits.Tool.Rate},
		{call.Server, "a minute", "Wait, and call it again.", recent.OfServer, limits.Server.Rate},
	} {
		if bound.most > 0 && bound.made+more > int64(bound.most) {
			return domain.Problemf(domain.CodeConflict, "%s is limited to %s %s", bound.name, domain.Count(bound.most, "call"), bound.per).Then("%s", bound.next)
		}
	}
	return nil
}

// RecordCall must succeed before a call is sent. It fails if the attempt has lost
// its authority, if the call was sent before, or if it would pass a limit.
func (s *Store) RecordCall(ctx context.Context, project string, by domain.Attempt, call domain.SentCall, limits CallLimits) error {
	return s.recordCall(ctx, Account{Project: project, Attempt: by}, call, limits, 0)
}

// RecordCall is Store.RecordCall for a call that has a price, which it books. most, unless zero, caps the run's outside spend.
func (a Account) RecordCall(ctx context.Context, call domain.SentCall, limits CallLimits, most domain.Money) error {
	return a.Store.recordCall(ctx, a, call, limits, most)
}

func (s *Store) recordCall(ctx context.Context, account Account, call domain.SentCall, limits CallLimits, most domain.Money) error {
	project, by := account.Project, account.Attempt
	doc, err := s.encode(call)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		run, err := tx.q.LockRun(ctx, call.RunID)
		if err != nil {
			return err
		}
		if err := authorized(ctx, tx.q, by); err != nil {
			return err
		}
		// Runs share a server's rate, so they count one at a time.
		if err := tx.lock(ctx, "calls:"+project+":"+call.Server); err != nil {
			return err
		}
		added, err := tx.q.AddCall(ctx, sqlgen.AddCallParams{
			ID: call.ID, RunID: call.RunID, Project: project, Server: call.Server, Tool: call.Tool,
			Mutating: call.Class != domain.ReadOnly, SentAt: micros(call.SentAt), Doc: doc,
		})
		if err == nil && added == 0 {
			err = ErrSentBefore
		}
		if err == nil {
			err = withinLimits(ctx, tx.q, project, call, limits, 0)
		}
		if err != nil || call.Cost == 0 {
			return err
		}
		return tx.payForCall(ctx, account, run, call, most)
	})
}

// RecordResult stores what came of a call.
func (s *Store) RecordResult(ctx context.Context, call domain.SentCall) error {
	doc, err := s.encode(call)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if call.Status == domain.CallFailed && call.Cost > 0 {
			if err := tx.refundCall(ctx, call); err != nil {
				return err
			}
		}
		return tx.q.UpdateCall(ctx, call.ID, doc)
	})
}

// MutatingCalls returns a run's calls that may have changed something, oldest first.
func (s *Store) MutatingCalls(ctx context.Context, runID string) ([]domain.SentCall, error) {
	return decodeAll[domain.SentCall](s.reads.MutatingCalls(ctx, runID))
}

// Calls lists a run's calls to outside tools.
func (s *Store) Calls(ctx context.Context, runID string, f Filter) (Page[domain.SentCall], error) {
	return page[domain.SentCall](f, func(at int64, id string, most int32) ([]sqlgen.ListCallsRow, error) {
		return s.reads.ListCalls(ctx, sqlgen.ListCallsParams{RunID: runID, BeforeAt: at, BeforeID: id, Most: most})
	})
}
