// Package catalog gives agentos.yml its meaning: it lays the file over the
// built-in entries, checks it, and resolves each agent to a profile.
package catalog

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/project/yamldoc"
)

// FileName is the name of a project's file.
const FileName = "agentos.yml"

// Catalog is one revision of a project, with the built-in entries that it does not replace. It is shared, so do not change it.
type Catalog struct {
	Slug, Name   string
	Revision     string // of the file's bytes
	Policy       domain.Policy
	DailyBudget  domain.Money // zero: only the organization's
	Agents       map[string]domain.Profile
	Repos        map[string]domain.RepoConfig
	Environments map[string]domain.Environment
	MCP          map[string]domain.MCPServer
	Skills       map[string]domain.Skill
	Capabilities []domain.Capability // the built-in ones, and the project's own
	// File is what the rest was resolved from.
	File File
	// Folder is where the file's relative paths start, or "" if it has none.
	Folder string
	// Notes say what the file asks for that has no effect.
	Notes []string
}

// Revision names a file's bytes.
func Revision(content []byte) string { return domain.Hash(string(content))[:16] }

// Slug returns the project that a file names. Mistakes elsewhere in it do not matter.
func Slug(content []byte) (string, error) {
	doc, err := yamldoc.Parse(FileName, content)
	if err != nil {
		return "", err
	}
	slug := doc.Scalar(path{"project"})
	if !ValidSlug(slug) {
		_, err = Load(content, "/") // it finds this fault, and the misspelt key that may be behind it
	}
	return slug, err
}

// Schema returns the file's JSON Schema.
func Schema() map[string]any { return yamldoc.Schema[File](FileName) }

type path = yamldoc.Path

// resolver checks a file while it builds the catalog, which is of no use if there are faults.
type resolver struct {
	*yamldoc.Doc
	file   *File
	folder string
	out    *Catalog
	known  map[string]bool // capabilities
	size   int             // of the profiles so far
	// operations holds the tools that each server allows.
	operations map[string]map[string]bool
}

// Load reads a file that lies in folder. The error is a Problem that lists every fault.
func Load(content []byte, folder string) (*Catalog, error) {
	doc, err := yamldoc.Parse(FileName, content)
	if err != nil {
		return nil, err
	}
	out := &Catalog{Revision: Revision(content), File: builtin()}
	doc.Decode(&out.File)
	r := &resolver{Doc: doc, file: &out.File, folder: folder, out: out, operations: map[string]map[string]bool{}}
	if out.Slug = r.file.Project; !ValidSlug(out.Slug) {
		r.Fault(path{"project"}, "%s", SlugRule)
	}
	out.Name, out.DailyBudget = cmp.Or(r.file.Name, out.Slug), r.file.DailyBudget
	r.capabilities()
	out.Repos = resolveAll(r, "repos", dottedName, r.file.Repos, r.repo)
	out.Environments = resolveAll(r, "environments", plainName, r.file.Environments, r.environment)
	out.MCP = resolveAll(r, "mcp", plainName, r.file.MCP, r.server)
	out.Skills = resolveAll(r, "skills", plainName, r.file.Skills, r.skill)
	out.Agents = resolveAll(r, "agents", plainName, r.file.Agents, r.agent)
	out.Policy = r.policy(path{"policy"}, r.file.Policy)
	r.routines()
	r.standingCriteria()
	if err := doc.Err(); err != nil {
		return nil, err
	}
	return out, nil
}

func resolveAll[In, Out any](r *resolver, section string, form *regexp.Regexp, entries map[string]In, resolve func(path, string, In) Out) map[string]Out {
	resolved := make(map[string]Out, len(entries))
	for name, entry := range sorted(entries) {
		r.name(path{section, name}, name, form)
		resolved[name] = resolve(path{section, name}, name, entry)
	}
	return resolved
}

func sorted[T any](entries map[string]T) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if !yield(name, entries[name]) {
				return
			}
		}
	}
}

// lookUp follows a reference.
func lookUp[T any](r *resolver, at path, kind, name string, entries map[string]T) (T, bool) {
	entry, found := entries[name]
	if !found {
		r.Unknown(at, kind, name, maps.Keys(entries))
	}
	return entry, found
}

func (r *resolver) note(text string) {
	if !slices.Contains(r.out.Notes, text) {
		r.out.Notes = append(r.out.Notes, text)
	}
}

func (r *resolver) capabilities() {
	r.out.Capabilities, r.known = slices.Clone(policy.Capabilities), map[string]bool{}
	for name, description := range sorted(r.file.Capabilities) {
		at := path{"capabilities", name}
		if r.name(at, name, dottedName); policy.Registered(name) {
			r.Fault(at, "this capability is built in; remove the entry")
		}
		r.out.Capabilities = append(r.out.Capabilities, domain.Capability{Name: name, Description: description})
	}
	for _, capability := range r.out.Capabilities {
		r.known[capability.Name] = true
	}
}

func (r *resolver) registered(at path, names []string) {
	for i, name := range names {
		lookUp(r, at.To(i), "capability", name, r.known)
	}
}
