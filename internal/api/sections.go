package api

import (
	"context"
	"net/http"

	"agentos/internal/domain"
	"agentos/internal/project"
)

// InSection is the input of a route about one top-level key of agentos.yml.
type InSection struct {
	InProject
	Section string `path:"section" pattern:"^\\w+$" doc:"Such as policy, repos, mcp or triggers."`
}

// Submission is part of the input of a change by form.
type Submission struct {
	InSection
	Revision string `query:"revision" doc:"Refuse if the file is no longer this revision."`
	DryRun   bool   `query:"dryRun" doc:"Only say what would change."`
}

// EntrySubmission is that of a change to one entry.
type EntrySubmission struct {
	Submission
	Name string `path:"name" pattern:"^[\\w.-]+$"`
}

// Filled is the body of a change by form.
type Filled struct {
	Value any `json:"value" doc:"The whole of it. Only what differs is written, and a key that is left out returns to its default."`
}

func (s *Server) sectionRoutes() {
	const section, entry = "/projects/{project}/config/{section}", "/projects/{project}/config/{section}/{name}"
	submit := func(ctx context.Context, in Submission, form project.Form) (project.Outcome, error) {
		form.Section, form.Revision, form.DryRun = in.Section, in.Revision, in.DryRun
		return s.changeProject(ctx, in.Project, func() (project.Outcome, error) { return s.Projects.Submit(ctx, in.Project, form) })
	}
	route(s, operation(http.MethodGet, section, "getSection", "Read a section of agentos.yml, with its built-in entries"), func(ctx context.Context, in *InSection) (project.Section, error) {
		return s.Projects.Section(ctx, in.Project, in.Section)
	})
	route(s, operation(http.MethodPut, section, "putSection", "Write a section that has no entries"), func(ctx context.Context, in *struct {
		Submission
		Body Filled
	}) (project.Outcome, error) {
		return submit(ctx, in.Submission, project.Form{Value: in.Body.Value})
	})
	route(s, operation(http.MethodDelete, section, "deleteSection", "Return a section that has no entries to its default"), func(ctx context.Context, in *Submission) (project.Outcome, error) {
		return submit(ctx, *in, project.Form{})
	})
	route(s, operation(http.MethodPut, entry, "putEntry", "Add or change an entry of a section"), func(ctx context.Context, in *struct {
		EntrySubmission
		OnlyNew bool `query:"onlyNew" doc:"Refuse if the entry exists."`
		Body    Filled
	}) (project.Outcome, error) {
		if in.Body.Value == nil {
			return project.Outcome{}, domain.Problemf(domain.CodeInvalid, "the entry has no value").Then("To remove it, use DELETE.")
		}
		return submit(ctx, in.Submission, project.Form{Name: in.Name, Value: in.Body.Value, OnlyNew: in.OnlyNew})
	})
	route(s, operation(http.MethodDelete, entry, "deleteEntry", "Delete an entry, or reset a built-in one"), func(ctx context.Context, in *EntrySubmission) (project.Outcome, error) {
		return submit(ctx, in.Submission, project.Form{Name: in.Name})
	})
	route(s, operation(http.MethodGet, "/projects/{project}/uses", "listUses", "List the agents that use each repository, secret, skill and so on"), func(ctx context.Context, in *InProject) (project.Uses, error) {
		current, err := s.Projects.Current(ctx, in.Project)
		if err != nil {
			return nil, err
		}
		uses := project.UsesOf(current)
		// An agent that names no model or target uses the default.
		for _, name := range namesOf(current.Agents) {
			profile := current.Agents[name]
			if model := s.Intake.RouteOf(profile).Model; model != profile.Model && model != "" {
				uses["models"][model] = append(uses["models"][model], name)
			}
			if profile.Target == "" {
				uses["targets"][s.Intake.DefaultTarget()] = append(uses["targets"][s.Intake.DefaultTarget()], name)
			}
		}
		return uses, nil
	})
}
