package api

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/project"
	"agentos/internal/store"
)

// Template is what it takes to choose a template and fill it in.
type Template struct {
	ID          string         `json:"id"`
	Name        string         `json:"name,omitempty"`
	Description string         `json:"description,omitempty"`
	Variables   []string       `json:"variables"`
	Budget      domain.Money   `json:"budgetUsd"`
	WantsRepo   bool           `json:"wantsRepo" doc:"Some of its steps take the repository that it is started on."`
	Repo        string         `json:"repo,omitempty" doc:"The default for that."`
	Steps       []TemplateStep `json:"steps"`
}

// TemplateStep is a step in short.
type TemplateStep struct {
	Name        string   `json:"name"`
	Agent       string   `json:"agent"`
	Prompt      string   `json:"prompt,omitempty"`
	Gate        bool     `json:"approvalGate,omitempty"`
	Parallel    bool     `json:"parallel,omitempty"`
	Specialists []string `json:"specialists,omitempty"`
}

func (s *Server) templateRoutes() {
	route(s, operation(http.MethodGet, "/projects/{project}/templates", "listTemplates", "List a project's templates"), func(ctx context.Context, in *InProject) (store.Page[Template], error) {
		catalog, err := s.Projects.Current(ctx, in.Project)
		if err != nil {
			return store.Page[Template]{}, err
		}
		var templates []Template
		for _, name := range slices.Sorted(maps.Keys(catalog.File.Templates)) {
			template, _ := templateOf(catalog, name) // it is there
			templates = append(templates, template)
		}
		return all(templates, nil)
	})
	route(s, operation(http.MethodGet, "/projects/{project}/templates/{name}", "getTemplate", "Show a template"), func(ctx context.Context, in *Named) (Template, error) {
		catalog, err := s.Projects.Current(ctx, in.Project)
		if err != nil {
			return Template{}, err
		}
		return templateOf(catalog, in.Name)
	})
	route(s, creation("/projects/{project}/templates/{name}/instantiate", "instantiateTemplate", "Put a template's steps on the board, and start the first"), func(ctx context.Context, in *struct {
		Named
		Body intake.ChainRequest
	}) (TaskState, error) {
		return s.fileTask(ctx, in.Body.Attachments, func() (domain.Filing, error) { return s.Intake.Chain(ctx, in.Project, in.Name, in.Body) })
	})

}

func templateOf(catalog *project.Catalog, name string) (Template, error) {
	template, err := intake.Template(catalog, name)
	view := Template{
		ID: name, Name: template.Name, Description: template.Description, Variables: append([]string{}, template.Variables...),
		Budget: intake.DefaultBudget.With(template.Budget.Limits()).Cost, WantsRepo: catalog.WantsRepo(template), Repo: catalog.RepoOf(template),
	}
	for _, step := range catalog.StepsOf(template) {
		view.Steps = append(view.Steps, TemplateStep{step.Name, step.Agent, step.Prompt, step.ApprovalGate || step.Agent == domain.Human, step.Parallel, step.SpawnPolicy.Start})
	}
	return view, err
}
