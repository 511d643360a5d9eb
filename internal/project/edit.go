package project

import (
	"context"
	"maps"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
	"agentos/internal/store"
)

// Fields are the keys of an entry in the file, with values as JSON decodes them. A nil value removes its key.
type Fields = map[string]any

// draft is a project's file while it is edited. After a failure it takes no more edits.
type draft struct {
	before  *Catalog
	doc     *yamldoc.Doc // before any edit
	content []byte
	err     error
}

func (d *draft) has(section, name string) bool { return d.doc.Has(yamldoc.Path{section, name}) }

func (d *draft) set(value any, keys ...string) {
	if d.err == nil {
		d.content, d.err = yamldoc.Set(catalog.FileName, d.content, keys, value)
	}
}

// setFields writes the keys of an entry one by one, so that the lines of the others stay as they are.
func (d *draft) setFields(section, name string, known []string, fields Fields) {
	for key := range fields {
		if !slices.Contains(known, key) {
			d.err = domain.Problemf(domain.CodeInvalid, "there is no key %s%s", yamldoc.Quote(key), yamldoc.Hint(key, slices.Values(known))).
				Then("To see every key, run: agentos schema")
		}
	}
	for _, key := range known {
		if value, given := fields[key]; given && (value != nil || d.doc.Has(yamldoc.Path{section, name, key})) {
			d.set(value, section, name, key)
		}
	}
}

// replace makes fields the whole of an entry.
func (d *draft) replace(section, name string, known []string, fields Fields) {
	if !d.has(section, name) {
		d.set(Fields{}, section, name)
	}
	whole := Fields{}
	for _, key := range known {
		whole[key] = nil
	}
	maps.Copy(whole, fields)
	d.setFields(section, name, known, whole)
}

func (s *Service) edit(ctx context.Context, slug string, edit func(*draft) error) (Outcome, error) {
	return s.draft(ctx, slug, false, edit)
}

func (s *Service) draft(ctx context.Context, slug string, dryRun bool, edit func(*draft) error) (Outcome, error) {
	return s.change(ctx, slug, dryRun, func(file store.ProjectFile) (store.ProjectFile, error) {
		d, err := s.edited(ctx, slug, file, edit)
		if err == nil {
			file.Content = d.content
		}
		return file, err
	})
}

// edited makes an edit in memory. It fails with store.ErrStale if file is no longer the project's.
func (s *Service) edited(ctx context.Context, slug string, file store.ProjectFile, edit func(*draft) error) (*draft, error) {
	before, err := s.Current(ctx, slug)
	if err != nil {
		return nil, err
	}
	if before.Revision != catalog.Revision(file.Content) {
		return nil, store.ErrStale
	}
	doc, err := yamldoc.Parse(catalog.FileName, file.Content)
	if err != nil {
		return nil, err
	}
	d := &draft{before: before, doc: doc, content: file.Content}
	if err := edit(d); err != nil {
		return nil, err
	}
	return d, d.err
}

func exists(kind, name, next string) error {
	return domain.Problemf(domain.CodeConflict, "the %s %q exists already", kind, name).Then("%s", next)
}

// PutAgent makes fields the whole of an agent's entry. With onlyNew it refuses an agent that exists.
func (s *Service) PutAgent(ctx context.Context, slug, name string, fields Fields, onlyNew bool) (Outcome, error) {
	return s.edit(ctx, slug, func(d *draft) error {
		if _, found := d.before.Agents[name]; found && onlyNew {
			return exists("agent", name, "Change it with: agentos agent update "+name)
		}
		d.replace("agents", name, yamldoc.Keys[catalog.Agent](), fields)
		return nil
	})
}

// PatchAgent replaces just the given keys of an agent, which may be a built-in one.
func (s *Service) PatchAgent(ctx context.Context, slug, name string, fields Fields) (Outcome, error) {
	return s.edit(ctx, slug, func(d *draft) error {
		if _, found := d.before.Agents[name]; !found {
			return unknown("agent", name, d.before.Agents)
		}
		d.setFields("agents", name, yamldoc.Keys[catalog.Agent](), fields)
		return nil
	})
}

// DeleteAgent removes an agent's entry, which returns a built-in agent to its defaults.
func (s *Service) DeleteAgent(ctx context.Context, slug, name string) (Outcome, error) {
	return s.edit(ctx, slug, func(d *draft) error { return remove(d, "agent", name, d.before.Agents) })
}

// Approve lets an agent call a tool, given as server/tool, without asking. It is safe to repeat.
func (s *Service) Approve(ctx context.Context, slug, agent, tool string) error {
	_, err := s.edit(store.WithoutRequest(ctx), slug, func(d *draft) error {
		profile, found := d.before.Agents[agent]
		if !found {
			return unknown("agent", agent, d.before.Agents)
		}
		if !slices.Contains(profile.Approvals, tool) {
			var approvals []any
			for _, approval := range profile.Approvals {
				approvals = append(approvals, approval)
			}
			d.set(append(approvals, tool), "agents", agent, "approvals")
		}
		return nil
	})
	return err
}

// CreateSkill adds a skill's entry.
func (s *Service) CreateSkill(ctx context.Context, slug, name string, fields Fields) (Outcome, error) {
	return s.edit(ctx, slug, func(d *draft) error {
		if d.has("skills", name) {
			return exists("skill", name, "Change it in "+catalog.FileName+", or choose another name.")
		}
		d.replace("skills", name, yamldoc.Keys[catalog.Skill](), fields)
		return nil
	})
}

// DeleteSkill removes a skill's entry, which returns a built-in skill to its defaults.
func (s *Service) DeleteSkill(ctx context.Context, slug, name string) (Outcome, error) {
	return s.edit(ctx, slug, func(d *draft) error { return remove(d, "skill", name, d.before.Skills) })
}

func remove[T any](d *draft, kind, name string, known map[string]T) error {
	if _, found := known[name]; !found {
		return unknown(kind, name, known)
	}
	if !d.has(kind+"s", name) {
		return domain.Problemf(domain.CodeConflict, "the %s %q is built in, and the project has not changed it", kind, name).Then("Leave it: it has no effect until it is used.")
	}
	d.set(nil, kind+"s", name)
	return nil
}
