package api

import (
	"context"
	"io"
	"net/http"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// RunDetail is a run with all its parts.
type RunDetail struct {
	domain.Run
	Spend       domain.Money         `json:"spendUsd"`
	Held        domain.Money         `json:"heldUsd" doc:"Reserved for model calls in flight."`
	Plan        domain.Plan          `json:"plan"`
	Tasks       []*domain.Task       `json:"tasks"`
	Attempts    []*domain.Attempt    `json:"attempts"`
	Evaluations []*domain.Evaluation `json:"evaluations"`
	Decisions   []domain.Decision    `json:"decisions"`
	Artifacts   []domain.Artifact    `json:"artifacts"`
	Evidence    []domain.Evidence    `json:"evidence"`
	LastEvent   int64                `json:"lastEvent" doc:"Follow the run's events after this one to miss no change."`
}

// ListedRun is a run with what it has spent.
type ListedRun struct {
	domain.Run
	Spend domain.Money `json:"spendUsd"`
}

func (s *Server) runRoutes() {
	s.orderRoutes()
	route(s, operation(http.MethodGet, "/runs", "listRuns", "List runs, newest first"), func(ctx context.Context, in *ByStatus) (store.Page[ListedRun], error) {
		runs, err := s.Store.Runs(ctx, in.filter())
		page := store.Page[ListedRun]{Items: make([]ListedRun, len(runs.Items)), Next: runs.Next}
		for i := 0; err == nil && i < len(runs.Items); i++ {
			var balance store.Balance
			balance, err = s.Store.Balance(ctx, store.RunScope(runs.Items[i].ID))
			page.Items[i] = ListedRun{runs.Items[i], balance.Spent.Cost}
		}
		return page, err
	})
	route(s, operation(http.MethodGet, "/runs/{id}", "getRun", "Show a run with its attempts, decisions and evidence"), s.runDetail)
	route(s, operation(http.MethodGet, "/runs/{id}/ledger", "listLedger", "List a run's model calls, sandbox time and outside spend, newest first"), pageOfRun(s, (*store.Store).Ledger))
	route(s, operation(http.MethodGet, "/runs/{id}/calls", "listCalls", "List a run's calls to outside tools, newest first"), pageOfRun(s, (*store.Store).Calls))
	route(s, operation(http.MethodPost, "/runs/{id}/cancel", "cancelRun", "Cancel a run, with its goal or task"), func(ctx context.Context, in *ByID) (RunDetail, error) {
		if err := s.control(ctx, in.ID, func(t *decide.Turn) error { return t.Cancel(callerOf(ctx).name) }); err != nil {
			return RunDetail{}, err
		}
		return s.runDetail(ctx, in)
	})
	route(s, operation(http.MethodGet, "/evidence/{id}", "getEvidence", "Show a piece of evidence"), s.evidence)
	route(s, operation(http.MethodGet, "/artifacts/{id}", "getArtifact", "Describe an artifact"), func(ctx context.Context, in *ByID) (domain.Artifact, error) {
		return store.Get[domain.Artifact](ctx, s.Store, in.ID)
	})
	download(s, operation(http.MethodGet, "/artifacts/{id}/content", "getArtifactContent", "Get an artifact's content"), "application/octet-stream",
		func(ctx context.Context, in *ByID) (func(io.Writer) error, error) {
			if artifact, err := store.Get[domain.Artifact](ctx, s.Store, in.ID); err == nil && artifact.Kind == domain.ArtifactCheckpoint {
				return s.Transcript(artifact)
			}
			_, content, err := s.Store.OpenArtifact(ctx, in.ID)
			return func(w io.Writer) error {
				defer content.Close()
				_, err := io.Copy(w, content)
				return err
			}, err
		})
}

type pagedByID struct {
	ByID
	Paged
}

func pageOfRun[T any](s *Server, list func(*store.Store, context.Context, string, store.Filter) (store.Page[T], error)) func(context.Context, *pagedByID) (store.Page[T], error) {
	return func(ctx context.Context, in *pagedByID) (store.Page[T], error) {
		if _, _, err := s.Store.Head(ctx, in.ID); err != nil {
			return store.Page[T]{}, err
		}
		return list(s.Store, ctx, in.ID, store.Filter{Cursor: in.Cursor, Limit: in.Limit})
	}
}

func (s *Server) runDetail(ctx context.Context, in *ByID) (detail RunDetail, err error) {
	last, _, err := s.Store.Head(ctx, in.ID)
	if err != nil {
		return detail, err
	}
	state, err := s.Store.RunState(ctx, in.ID)
	if err != nil {
		return detail, err
	}
	balance, err := s.Store.Balance(ctx, store.RunScope(in.ID))
	detail = RunDetail{
		Run: state.Run, Spend: balance.Spent.Cost, Held: balance.Held.Cost, Plan: state.Plan, Tasks: state.Tasks, LastEvent: last,
		Attempts: append([]*domain.Attempt{}, state.Attempts...), Evaluations: append([]*domain.Evaluation{}, state.Evaluations...),
	}
	if err == nil {
		detail.Decisions, err = store.List[domain.Decision](ctx, s.Store, in.ID)
	}
	if err == nil {
		detail.Artifacts, err = store.List[domain.Artifact](ctx, s.Store, in.ID)
	}
	if err == nil {
		detail.Evidence, err = store.List[domain.Evidence](ctx, s.Store, in.ID)
	}
	for i, evidence := range detail.Evidence {
		detail.Evidence[i].Validity = evidence.ValidityIn(state.Run)
	}
	return detail, err
}

func (s *Server) evidence(ctx context.Context, in *ByID) (domain.Evidence, error) {
	evidence, err := store.Get[domain.Evidence](ctx, s.Store, in.ID)
	if err != nil {
		return evidence, err
	}
	state, err := s.Store.RunState(ctx, evidence.RunID)
	if err == nil {
		evidence.Validity = evidence.ValidityIn(state.Run)
	}
	return evidence, err
}
