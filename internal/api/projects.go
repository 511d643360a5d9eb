package api

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/project"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
)

// ProjectRequest asks for a project with only the built-in entries.
type ProjectRequest struct {
	Slug string `json:"slug"`
	Name string `json:"name,omitempty" doc:"Default: the slug."`
}

// ProjectDetail is a project with the names of all that it has, built-in entries included.
type ProjectDetail struct {
	domain.Project
	Revision     string        `json:"revision" doc:"Names the bytes of its file."`
	Policy       domain.Policy `json:"policy"`
	DailyBudget  domain.Money  `json:"dailyBudgetUsd,omitempty"`
	Agents       []string      `json:"agents"`
	Repos        []string      `json:"repos"`
	Environments []string      `json:"environments"`
	MCP          []string      `json:"mcp"`
	Skills       []string      `json:"skills"`
	Templates    []string      `json:"templates"`
	Triggers     []string      `json:"triggers"`
	Automations  []string      `json:"automations"`
	Notes        []string      `json:"notes,omitempty" doc:"What its file asks for that has no effect."`
}

type pushInput struct {
	InProject
	Folder  string   `query:"folder" doc:"The absolute path at which the file's relative paths start."`
	Seen    []string `query:"seen" doc:"Revisions that the sender knows. The push replaces no other."`
	Force   bool     `query:"force" doc:"Replace any revision."`
	DryRun  bool     `query:"dryRun" doc:"Only say what would change."`
	RawBody []byte   `contentType:"application/yaml"`
}

func (s *Server) projectRoutes() {
	route(s, creation("/projects", "createProject", "Create a project"), func(ctx context.Context, in *struct{ Body ProjectRequest }) (ProjectDetail, error) {
		if _, err := s.changeProject(ctx, in.Body.Slug, func() (project.Outcome, error) { return s.Projects.Create(ctx, in.Body.Slug, in.Body.Name) }); err != nil {
			return ProjectDetail{}, err
		}
		return s.projectDetail(ctx, &InProject{in.Body.Slug})
	})
	route(s, operation(http.MethodGet, "/projects", "listProjects", "List the projects"), func(ctx context.Context, _ *struct{}) (store.Page[domain.Project], error) {
		return all(s.Store.Projects(ctx))
	})
	route(s, operation(http.MethodGet, "/projects/{project}", "getProject", "Show a project"), s.projectDetail)

	route(s, operation(http.MethodPut, "/projects/{project}/yaml", "pushProject", "Replace a project's agentos.yml, or create the project"),
		func(ctx context.Context, in *pushInput) (project.Outcome, error) {
			return s.changeProject(ctx, in.Project, func() (project.Outcome, error) {
				return s.Projects.Push(ctx, in.Project, project.Push{Content: in.RawBody, Folder: in.Folder, Seen: in.Seen, Force: in.Force, DryRun: in.DryRun})
			})
		})
	download(s, operation(http.MethodGet, "/projects/{project}/yaml", "pullProject", "Get a project's agentos.yml, byte for byte"), "application/yaml",
		func(ctx context.Context, in *InProject) (func(io.Writer) error, error) {
			file, err := s.Store.ProjectFile(ctx, in.Project)
			return func(w io.Writer) error {
				_, err := w.Write(file.Content)
				return err
			}, err
		})
	route(s, operation(http.MethodGet, "/agentos.schema.json", "getProjectSchema", "Get the JSON Schema of agentos.yml"), func(context.Context, *struct{}) (map[string]any, error) {
		return catalog.Schema(), nil
	})

	route(s, operation(http.MethodGet, "/capabilities", "listCapabilities", "List the built-in capabilities"), func(context.Context, *struct{}) (store.Page[domain.Capability], error) {
		return all(policy.Capabilities, nil)
	})
	listOfProject(s, operation(http.MethodGet, "/projects/{project}/capabilities", "listProjectCapabilities", "List the built-in capabilities, and a project's own"),
		func(c *project.Catalog) []domain.Capability { return c.Capabilities })
	s.agentEditRoutes()
	s.skillRoutes()
}

func listOfProject[T any](s *Server, op huma.Operation, items func(*project.Catalog) []T) {
	route(s, op, func(ctx context.Context, in *InProject) (store.Page[T], error) {
		current, err := s.Projects.Current(ctx, in.Project)
		if err != nil {
			return store.Page[T]{}, err
		}
		return all(items(current), nil)
	})
}

// changeProject makes a change once. A repeated request is answered as one that changed nothing.
func (s *Server) changeProject(ctx context.Context, slug string, change func() (project.Outcome, error)) (project.Outcome, error) {
	var outcome *project.Outcome
	_, err := s.once(ctx, func() (string, error) {
		made, err := change()
		if err == nil {
			outcome = &made
		}
		return slug, err
	})
	if err != nil {
		return project.Outcome{}, err
	}
	if outcome != nil {
		return *outcome, nil
	}
	file, err := s.Store.ProjectFile(ctx, slug)
	return project.Outcome{Project: slug, Revision: catalog.Revision(file.Content), Changes: []catalog.Change{}}, err
}

func (s *Server) projectDetail(ctx context.Context, in *InProject) (ProjectDetail, error) {
	c, err := s.Projects.Current(ctx, in.Project)
	if err != nil {
		return ProjectDetail{}, err
	}
	stored, err := s.Store.Project(ctx, in.Project)
	return ProjectDetail{
		Project: stored, Revision: c.Revision, Policy: c.Policy, DailyBudget: c.DailyBudget, Notes: c.Notes,
		Agents: namesOf(c.Agents), Repos: namesOf(c.Repos), Environments: namesOf(c.Environments), MCP: namesOf(c.MCP), Skills: namesOf(c.Skills),
		Templates: namesOf(c.File.Templates), Triggers: namesOf(c.File.Triggers), Automations: namesOf(c.File.Automations),
	}, err
}

func namesOf[T any](entries map[string]T) []string {
	return append([]string{}, slices.Sorted(maps.Keys(entries))...)
}
