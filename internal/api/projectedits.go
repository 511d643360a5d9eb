package api

import (
	"context"
	"net/http"

	"agentos/internal/domain"
	"agentos/internal/project"
	"agentos/internal/store"
)

// SkillRequest asks for a skill. It has a body or a filePath.
type SkillRequest struct {
	Slug        string           `json:"slug" pattern:"^[\\w-]+$"`
	Name        string           `json:"name,omitempty"`
	Kind        domain.SkillKind `json:"kind,omitempty" enum:"prompt,file"`
	Description string           `json:"description,omitempty" doc:"When to use it."`
	Body        string           `json:"body,omitempty"`
	FilePath    string           `json:"filePath,omitempty" doc:"A path among the project's files."`
}

func (r SkillRequest) fields() project.Fields {
	fields := project.Fields{}
	for key, value := range map[string]string{"name": r.Name, "kind": string(r.Kind), "description": r.Description, "body": r.Body, "filePath": r.FilePath} {
		if value != "" {
			fields[key] = value
		}
	}
	return fields
}

func (s *Server) agentEditRoutes() {
	const path = "/projects/{project}/agents/{name}"
	type putInput struct {
		Named
		OnlyNew bool           `query:"onlyNew" doc:"Refuse if the agent exists."`
		Body    project.Fields `doc:"The keys of an agent in agentos.yml."`
	}
	type patchInput struct {
		Named
		Body project.Fields `doc:"Keys of an agent in agentos.yml. Each replaces the one in the file, and null removes it."`
	}
	route(s, operation(http.MethodPut, path, "putAgent", "Write an agent's whole entry"), func(ctx context.Context, in *putInput) (project.Outcome, error) {
		return s.changeProject(ctx, in.Project, func() (project.Outcome, error) {
			return s.Projects.PutAgent(ctx, in.Project, in.Name, in.Body, in.OnlyNew)
		})
	})
	route(s, operation(http.MethodPatch, path, "patchAgent", "Change some keys of an agent"), func(ctx context.Context, in *patchInput) (project.Outcome, error) {
		return s.changeProject(ctx, in.Project, func() (project.Outcome, error) { return s.Projects.PatchAgent(ctx, in.Project, in.Name, in.Body) })
	})
	route(s, operation(http.MethodDelete, path, "deleteAgent", "Delete an agent, or reset a built-in one"), func(ctx context.Context, in *Named) (project.Outcome, error) {
		return s.changeProject(ctx, in.Project, func() (project.Outcome, error) { return s.Projects.DeleteAgent(ctx, in.Project, in.Name) })
	})
	route(s, operation(http.MethodGet, path+"/profiles", "listProfiles", "List an agent's profiles, oldest first"), func(ctx context.Context, in *Named) (store.Page[domain.Profile], error) {
		return all(s.Projects.History(ctx, in.Project, in.Name))
	})
}

func (s *Server) skillRoutes() {
	const path = "/projects/{project}/skills"
	listOfProject(s, operation(http.MethodGet, path, "listSkills", "List a project's skills"), func(c *project.Catalog) (skills []domain.Skill) {
		for _, slug := range namesOf(c.Skills) {
			skills = append(skills, c.Skills[slug])
		}
		return skills
	})
	type createInput struct {
		InProject
		Body SkillRequest
	}
	route(s, creation(path, "createSkill", "Create a skill"), func(ctx context.Context, in *createInput) (project.Outcome, error) {
		return s.changeProject(ctx, in.Project, func() (project.Outcome, error) {
			return s.Projects.CreateSkill(ctx, in.Project, in.Body.Slug, in.Body.fields())
		})
	})
	route(s, operation(http.MethodDelete, path+"/{name}", "deleteSkill", "Delete a skill, or reset a built-in one"), func(ctx context.Context, in *Named) (project.Outcome, error) {
		return s.changeProject(ctx, in.Project, func() (project.Outcome, error) { return s.Projects.DeleteSkill(ctx, in.Project, in.Name) })
	})
}
