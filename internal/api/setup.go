package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/project"
	"agentos/internal/store"
)

// Readiness is the way from a new server to a first goal.
type Readiness struct {
	Ready bool             `json:"ready" doc:"A goal can be filed: every step but the last is done."`
	Steps []intake.Finding `json:"steps" doc:"Named provider, harness, sandbox, repository and goal."`
}

// RepoRequest adds a repository to a project.
type RepoRequest struct {
	URL        string `json:"url" minLength:"1" doc:"A git URL, or an absolute path on the server's machine."`
	Name       string `json:"name,omitempty" doc:"Default: the last part of the URL."`
	Credential string `json:"credential,omitempty" doc:"A secret's name, never its value."`
}

// AddedRepo is a repository that could be read.
type AddedRepo struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
}

func (s *Server) setupRoutes() {
	route(s, operation(http.MethodGet, "/setup", "getSetup", "Show what is still missing for a first goal"), s.readiness)
	route(s, creation("/projects/{project}/repos", "addRepo", "Read a repository, and add it to a project"), func(ctx context.Context, in *struct {
		InProject
		Body RepoRequest
	}) (AddedRepo, error) {
		checkout, err := s.Intake.Mirror(ctx, in.Project, strings.TrimSpace(in.Body.URL), in.Body.Credential)
		if err != nil {
			return AddedRepo{}, err
		}
		added, entry := AddedRepo{cmp.Or(in.Body.Name, checkout.Repo.Name), checkout.Base}, project.Fields{"url": checkout.Repo.Source}
		if in.Body.Credential != "" {
			entry["credential"] = in.Body.Credential
		}
		_, err = s.changeProject(ctx, in.Project, func() (project.Outcome, error) {
			return s.Projects.Submit(ctx, in.Project, project.Form{Section: "repos", Name: added.Name, Value: entry, OnlyNew: true})
		})
		return added, err
	})
}

func (s *Server) readiness(ctx context.Context, in *struct {
	Project string `query:"project" pattern:"^[\\w-]+$" default:"default"`
}) (Readiness, error) {
	current, err := s.Projects.Current(ctx, in.Project)
	if err != nil {
		return Readiness{}, err
	}
	goals, err := s.Store.Goals(ctx, store.Filter{Project: in.Project, Limit: 1})
	repository := intake.Finding{Name: "repository", OK: true, Detail: strings.Join(namesOf(current.Repos), ", ")}
	if len(current.Repos) == 0 {
		repository = intake.Finding{Name: "repository", Detail: "the project has no repository", Next: "Add one by its URL, or by its path on the server's machine."}
	}
	goal := intake.Finding{Name: "goal", Detail: "the project has had no goal", Next: "Say what you want, and how to check it."}
	if len(goals.Items) > 0 {
		goal = intake.Finding{Name: "goal", OK: true, Detail: domain.Headline(goals.Items[0].Title, 72)}
	}
	steps := append(s.findings(ctx, "provider", "harness", "sandbox"), repository)
	return Readiness{Ready: !slices.ContainsFunc(steps, func(f intake.Finding) bool { return !f.OK }), Steps: append(steps, goal)}, err
}

// findings are the doctor's, of those names and in that order.
func (s *Server) findings(ctx context.Context, names ...string) (found []intake.Finding) {
	findings := s.Intake.Doctor(ctx, nil)
	for _, name := range names {
		if at := slices.IndexFunc(findings, func(f intake.Finding) bool { return f.Name == name }); at >= 0 {
			found = append(found, findings[at])
		}
	}
	return found
}
