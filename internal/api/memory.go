package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/learn"
	"agentos/internal/memory"
	"agentos/internal/postmortem"
	"agentos/internal/store"
)

// NewMemory is the body of an entry of the operator's own.
type NewMemory struct {
	domain.Knowledge
	Replace []string `json:"replace,omitempty" doc:"Entries to retire in its favour."`
}

// MemoryDetail is an entry with those that it may contradict.
type MemoryDetail struct {
	domain.Memory
	Conflicts []domain.Memory `json:"conflicts"`
}

// RunMemory is what a run was told, and what was learned from it.
type RunMemory struct {
	Told        []memory.Retrieval  `json:"told"`
	Postmortems []domain.Postmortem `json:"postmortems"`
}

// TrialRequest is the body of a trial.
type TrialRequest struct {
	RunID string `json:"runId,omitempty" pattern:"^[\\w-]*$" doc:"Default: the run that the proposal comes from."`
}

// changed carries out a mutation once, and answers with what it changed.
func changed[View any](ctx context.Context, s *Server, view func(context.Context, string) (View, error), change func(by string) (string, error)) (View, error) {
	id, err := s.once(ctx, func() (string, error) { return change(callerOf(ctx).name) })
	if err != nil {
		return *new(View), err
	}
	return view(ctx, id)
}

// listed refuses a list of a project that does not exist, which would otherwise be empty.
func (s *Server) listed(ctx context.Context, in InProject, paged Paged, status string) (store.Filter, error) {
	_, err := s.Store.Project(ctx, in.Project)
	return store.Filter{Project: in.Project, Status: status, Cursor: paged.Cursor, Limit: paged.Limit}, err
}

func (s *Server) memoryRoutes() {
	route(s, operation(http.MethodGet, "/projects/{project}/memory", "listMemory", "List or search a project's memory, with the user's and the organization's"), s.listMemory)
	route(s, operation(http.MethodPost, "/projects/{project}/memory", "addMemory", "Add an entry, which is served at once"), func(ctx context.Context, in *struct {
		InProject
		Body NewMemory
	}) (MemoryDetail, error) {
		view := func(ctx context.Context, id string) (MemoryDetail, error) { return s.memoryIn(ctx, in.Project, id) }
		return changed(ctx, s, view, func(by string) (string, error) {
			m, err := s.Lessons.Memory.Add(ctx, in.Project, in.Body.Knowledge, in.Body.Replace, by)
			return m.ID, err
		})
	})
	view := func(ctx context.Context, id string) (MemoryDetail, error) { return s.memoryIn(ctx, "", id) }
	route(s, operation(http.MethodGet, "/memory/{id}", "getMemory", "Show an entry"), func(ctx context.Context, in *ByID) (MemoryDetail, error) { return view(ctx, in.ID) })
	route(s, operation(http.MethodPost, "/memory/{id}/renew", "renewMemory", "Confirm an entry, and change its dates or sensitivity"), func(ctx context.Context, in *struct {
		ByID
		Body *memory.Renewal
	}) (MemoryDetail, error) {
		return changed(ctx, s, view, func(by string) (string, error) {
			return in.ID, s.Lessons.Memory.Renew(ctx, in.ID, *cmp.Or(in.Body, &memory.Renewal{}), by)
		})
	})
	route(s, operation(http.MethodPost, "/memory/{id}/retire", "retireMemory", "Stop serving an entry"), func(ctx context.Context, in *ByID) (MemoryDetail, error) {
		return changed(ctx, s, view, func(string) (string, error) { return in.ID, s.Lessons.Memory.Retire(ctx, in.ID) })
	})
	route(s, operation(http.MethodGet, "/runs/{id}/memory", "getRunMemory", "Show what each attempt of a run was told, and the run's postmortems"), func(ctx context.Context, in *ByID) (out RunMemory, err error) {
		if out.Told, err = s.Lessons.Memory.Told(ctx, in.ID); err == nil {
			out.Postmortems, err = s.Store.Learned().PostmortemsOf(ctx, in.ID)
		}
		return out, err
	})
	s.proposalRoutes()
	s.postmortemRoutes()
}

func (s *Server) listMemory(ctx context.Context, in *struct {
	InProject
	Paged
	Query  string       `query:"q" maxLength:"2000" doc:"Gives the best matches among the entries in use, on one page."`
	Scope  domain.Scope `query:"scope" enum:"user,project,organization"`
	Status string       `query:"status" enum:"active,due,retired" doc:"Default: active. Due are those whose review date has come."`
}) (store.Page[domain.Memory], error) {
	filter, err := s.listed(ctx, in.InProject, in.Paged, in.Status)
	if err != nil {
		return store.Page[domain.Memory]{}, err
	}
	if in.Query != "" {
		found, err := s.Store.SearchMemory(ctx, in.Project, nil, in.Query, s.Now(), in.Limit)
		return all(slices.DeleteFunc(found, func(m domain.Memory) bool { return in.Scope != "" && m.Scope != in.Scope }), err)
	}
	var dueBy time.Time
	if in.Status == "due" {
		filter.Status, dueBy = "", s.Now()
	}
	return s.Store.Learned().Memories(ctx, filter, in.Scope, dueBy)
}

// memoryIn compares an entry with its own project's, or a shared one with those of slug.
func (s *Server) memoryIn(ctx context.Context, slug, id string) (MemoryDetail, error) {
	m, err := s.Store.Learned().Memory(ctx, id)
	detail := MemoryDetail{m, []domain.Memory{}}
	if err != nil || !m.Served(s.Now()) {
		return detail, err
	}
	detail.Conflicts, err = s.Lessons.Memory.Rivals(ctx, cmp.Or(m.Project, slug), m.Knowledge)
	detail.Conflicts = slices.DeleteFunc(detail.Conflicts, func(other domain.Memory) bool { return other.ID == id })
	return detail, err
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
