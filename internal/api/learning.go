package api

import (
	"cmp"
	"context"
	"net/http"

	"agentos/internal/domain"
	"agentos/internal/learn"
	"agentos/internal/postmortem"
	"agentos/internal/store"
)

// TrialRequest is the body of a trial.
type TrialRequest struct {
	RunID string `json:"runId,omitempty" pattern:"^[\\w-]*$" doc:"Default: the run that the proposal comes from."`
}

func (s *Server) proposalRoutes() {
	view := func(ctx context.Context, id string) (learn.LessonDetail, error) { return s.Lessons.Detail(ctx, id) }
	route(s, operation(http.MethodGet, "/projects/{project}/proposals", "listProposals", "List a project's learning proposals"), func(ctx context.Context, in *struct {
		InProject
		Paged
		Status string `query:"status" enum:"pending,accepted,rejected,reverted" doc:"Default: pending."`
	}) (store.Page[domain.Lesson], error) {
		filter, err := s.listed(ctx, in.InProject, in.Paged, in.Status)
		page, listErr := s.Store.Learned().Lessons(ctx, filter)
		return page, cmp.Or(err, listErr)
	})
	route(s, operation(http.MethodPost, "/projects/{project}/proposals", "createProposal", "Propose a change, to try it before it applies"), func(ctx context.Context, in *struct {
		InProject
		Body domain.Teaching
	}) (learn.LessonDetail, error) {
		return changed(ctx, s, view, func(by string) (string, error) {
			lesson, err := s.Lessons.Propose(ctx, in.Project, in.Body, domain.Author{Kind: domain.ByOperator, Name: by})
			return lesson.ID, err
		})
	})
	route(s, operation(http.MethodGet, "/proposals/{id}", "getProposal", "Show a proposal with its diff, and what it would widen or contradict"), func(ctx context.Context, in *ByID) (learn.LessonDetail, error) {
		return view(ctx, in.ID)
	})
	route(s, operation(http.MethodPut, "/proposals/{id}", "reviseProposal", "Make a new version of a proposal"), func(ctx context.Context, in *struct {
		ByID
		Body domain.Teaching
	}) (learn.LessonDetail, error) {
		return changed(ctx, s, view, func(by string) (string, error) { return in.ID, s.Lessons.Revise(ctx, in.ID, in.Body, by) })
	})
	route(s, operation(http.MethodPost, "/proposals/{id}/try", "tryProposal", "Try a proposal on a recorded run"), func(ctx context.Context, in *struct {
		ByID
		Body *TrialRequest
	}) (learn.LessonDetail, error) {
		return changed(ctx, s, view, func(by string) (string, error) {
			return in.ID, s.Postmortems.Try(ctx, in.ID, cmp.Or(in.Body, &TrialRequest{}).RunID, by)
		})
	})
	decision := func(verb, summary string, do func(*learn.Service, context.Context, string, learn.Consent, string) error) {
		route(s, operation(http.MethodPost, "/proposals/{id}/"+verb, verb+"Proposal", summary), func(ctx context.Context, in *struct {
			ByID
			Body *learn.Consent
		}) (learn.LessonDetail, error) {
			return changed(ctx, s, view, func(by string) (string, error) {
				return in.ID, do(s.Lessons, ctx, in.ID, *cmp.Or(in.Body, &learn.Consent{}), by)
			})
		})
	}
	decision("accept", "Apply a proposal", (*learn.Service).Accept)
	decision("reject", "Reject a proposal", (*learn.Service).Reject)
	decision("revert", "Take an accepted proposal back", (*learn.Service).Revert)
}

func (s *Server) postmortemRoutes() {
	view := func(ctx context.Context, id string) (domain.Postmortem, error) {
		return s.Store.Learned().Postmortem(ctx, id)
	}
	route(s, operation(http.MethodGet, "/projects/{project}/postmortems", "listPostmortems", "List a project's postmortems"), func(ctx context.Context, in *struct {
		InProject
		Paged
	}) (store.Page[domain.Postmortem], error) {
		filter, err := s.listed(ctx, in.InProject, in.Paged, "")
		page, listErr := s.Store.Learned().Postmortems(ctx, filter)
		return page, cmp.Or(err, listErr)
	})
	route(s, operation(http.MethodGet, "/postmortems/{id}", "getPostmortem", "Show a postmortem"), func(ctx context.Context, in *ByID) (domain.Postmortem, error) { return view(ctx, in.ID) })
	route(s, operation(http.MethodPost, "/runs/{id}/postmortems", "requestPostmortem", "Ask for a postmortem, or mark a completed result wrong"), func(ctx context.Context, in *struct {
		ByID
		Body *postmortem.Inquiry
	}) (domain.Postmortem, error) {
		return changed(ctx, s, view, func(by string) (string, error) {
			return s.Postmortems.Ask(ctx, in.ID, *cmp.Or(in.Body, &postmortem.Inquiry{}), by)
		})
	})
}
