package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/memory"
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
