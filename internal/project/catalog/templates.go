package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// maxSteps is the limit of any plan.
const maxSteps = 500

// placeholder also matches what it must leave alone: one after a $, as in a workflow file, or after a backslash.
var placeholder = regexp.MustCompile(`([$\\]?)\{\{\s*([A-Za-z_][\w.]*)\s*\}\}`)

// Fill puts values in the place of each {{name}}. A value is never read for placeholders itself.
func Fill(text string, values map[string]string) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		parts := placeholder.FindStringSubmatch(found)
		if value, known := values[parts[2]]; known && parts[1] == "" {
			return value
		}
		return strings.TrimPrefix(found, `\`)
	})
}

// placeholders refuses one that nothing would fill.
func (r *resolver) placeholders(at path, text string, known map[string]bool, remedy string) {
	for _, parts := range placeholder.FindAllStringSubmatch(text, -1) {
		if parts[1] == "" && !known[parts[2]] {
			r.Fault(at, `nothing fills {{%s}}; %s, or write \{{%[1]s}} to keep it as text`, domain.Headline(parts[2], 60), remedy)
			return
		}
	}
}

// StepsOf returns a template's steps, with those of the templates that it names in their place.
func (c *Catalog) StepsOf(template Template) (steps []Step) {
	for _, step := range template.Steps {
		if step.Template == "" {
			steps = append(steps, step)
		}
		steps = append(steps, c.File.Templates[step.Template].Steps...)
	}
	return steps
}

// RepoOf names the repository that a template gives its steps by default, or is empty.
func (c *Catalog) RepoOf(template Template) string {
	for name := range c.Repos {
		if len(c.Repos) == 1 {
			return cmp.Or(template.Repo, name)
		}
	}
	return template.Repo
}

// Borrows reports whether an agent takes a template's repository: it inherits, and has no list of its own.
func (c *Catalog) Borrows(agent string) bool {
	return c.Agents[agent].Inherits && c.File.Agents[agent].Repos == nil
}

// WantsRepo reports whether any of a template's steps would take its repository.
func (c *Catalog) WantsRepo(template Template) bool {
	return slices.ContainsFunc(c.StepsOf(template), func(step Step) bool { return step.Repo != "" && c.Borrows(step.Agent) })
}

func (r *resolver) template(at path, name string, template Template) {
	r.name(at, name, plainName)
	variables, count := setOf(template.Variables), 0
	for i, variable := range template.Variables {
		if !variableName.MatchString(variable) {
			r.Fault(at.To("variables", i), "must be a name such as branchName")
		}
	}
	if template.Repo != "" {
		lookUp(r, at.To("repo"), "repository", template.Repo, r.file.Repos)
	}
	r.criteria(at.To("criteria"), template.Criteria, "a variable is never part of a command")
	for i, step := range template.Steps {
		if count += max(1, len(r.file.Templates[step.Template].Steps)) + len(step.SpawnPolicy.Start); count > maxSteps {
			r.Fault(at.To("steps"), "is over the limit of %d tasks", maxSteps)
			return
		}
		if step.Template != "" {
			r.included(at.To("steps", i), step, variables)
		} else {
			r.step(at.To("steps", i), step, variables, r.Has(at.To("steps")))
		}
	}
	if count == 0 {
		r.Fault(at.To("steps"), "lists no step")
	} else if len(template.Criteria) > 0 && !slices.ContainsFunc(r.out.StepsOf(template), func(step Step) bool { return step.Checked && step.Agent != domain.Human }) {
		r.Fault(at.To("criteria"), "apply to no step; give an agent's step checked: true")
	}
}

func (r *resolver) included(at path, step Step, variables map[string]bool) {
	other, _ := lookUp(r, at.To("template"), "template", step.Template, r.file.Templates)
	if step.Name+step.Agent+step.Prompt+step.Repo != "" || step.ApprovalGate || step.Parallel {
		r.Fault(at, "a step that names a template takes no other key")
	}
	if slices.ContainsFunc(other.Steps[:min(len(other.Steps), maxSteps)], func(s Step) bool { return s.Template != "" }) {
		r.Fault(at.To("template"), "that template names another in turn; list both here")
	}
	for _, variable := range other.Variables {
		if !variables[variable] {
			r.Fault(at.To("template"), "that template needs %s; add it to this one's variables", variable)
			return
		}
	}
}

// step checks one step. own is false for a built-in one, which does without the specialists that a project takes from its agent.
func (r *resolver) step(at path, step Step, variables map[string]bool, own bool) {
	if step.Name == "" || step.Agent == "" {
		r.Fault(at, "needs a name and an agent, or a template")
		return
	}
	if own {
		r.placeholders(at.To("name"), step.Name, variables, "add it to the variables")
		r.placeholders(at.To("prompt"), step.Prompt, variables, "add it to the variables")
	}
	if step.Agent != domain.Human {
		lookUp(r, at.To("agent"), "agent", step.Agent, r.file.Agents)
	}
	collaborators := r.file.Agents[step.Agent].Collaboration
	for i, name := range step.SpawnPolicy.Only {
		if !slices.Contains(collaborators, name) {
			r.Fault(at.To("spawnPolicy", "only", i), "is not under the collaboration of %s; a step can only narrow that list", step.Agent)
		}
	}
	seen := map[string]bool{}
	for i, name := range step.SpawnPolicy.Start {
		where := at.To("spawnPolicy", "start", i)
		if _, found := lookUp(r, where, "agent", name, r.file.Agents); found && !r.repeats(where, seen, name) && own && !r.out.Collaborates(step.Agent, name) {
			r.Fault(where, "is no collaborator of %s; add it to that agent's collaboration", step.Agent)
		}
	}
}

// Collaborates reports whether an agent may hand work to another, by its name or by a capability.
func (c *Catalog) Collaborates(agent, other string) bool {
	return slices.ContainsFunc(c.Agents[agent].Collaboration, func(wanted string) bool {
		return wanted == other || slices.Contains(c.Agents[other].Capabilities, wanted)
	})
}
