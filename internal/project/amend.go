package project

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
	"agentos/internal/store"
)

// Revised is a project's file before and after a change that has not been stored.
type Revised struct {
	Before, After *Catalog
	Old, New      []byte

	version int64
}

// ValueAt returns what a file means at a path, with the built-in entries and without shorthands, or nil.
func ValueAt(file catalog.File, path []string) any {
	value := yamldoc.Long(file)
	for _, key := range path {
		switch held := value.(type) {
		case Fields:
			value = held[key]
		case []any:
			at, err := strconv.Atoi(key)
			if value = nil; err == nil && at >= 0 && at < len(held) {
				value = held[at]
			}
		default:
			return nil
		}
	}
	return value
}

// Amend works out what an amendment would make of a project as it stands.
func (s *Service) Amend(ctx context.Context, slug string, a domain.Amendment) (Revised, error) {
	if len(a.Path) == 0 || len(a.Path) > 8 || slices.Contains(a.Path, "") {
		return Revised{}, domain.Problemf(domain.CodeInvalid, "a change needs the path of one key").Then("Give one such as agents.builder.prompt.")
	}
	return s.revise(ctx, slug, func(d *draft) error {
		section, err := sectionOf(d.before.File, a.Path[0])
		if err != nil {
			return err
		}
		value := a.Value
		if a.Append {
			if value, err = appended(ValueAt(d.before.File, a.Path), a); err != nil {
				return err
			}
		}
		// A form is a whole entry, or a whole section that has none.
		form, depth := Form{Section: a.Path[0]}, 1
		if section.Kind() == reflect.Map && len(a.Path) > 1 {
			form.Name, depth = a.Path[1], 2
		}
		if form.Value, err = with(ValueAt(d.before.File, a.Path[:depth]), a.Path[depth:], value); err != nil {
			return err
		}
		return d.submit(form)
	})
}

// Restore is Amend for the whole file.
func (s *Service) Restore(ctx context.Context, slug string, content []byte) (Revised, error) {
	return s.revise(ctx, slug, func(d *draft) error {
		d.content = content
		return nil
	})
}

func (s *Service) revise(ctx context.Context, slug string, edit func(*draft) error) (r Revised, err error) {
	file, err := s.store.ProjectFile(ctx, slug)
	if err != nil {
		return r, err
	}
	d, err := s.edited(ctx, slug, file, edit)
	if errors.Is(err, store.ErrStale) {
		return s.revise(ctx, slug, edit)
	} else if err != nil {
		return r, err
	}
	r = Revised{Before: d.before, Old: file.Content, New: d.content, version: file.Version}
	file.Content = d.content
	r.After, err = s.check(slug, file)
	return r, err
}

// Changed reports whether the file would differ.
func (r Revised) Changed() bool { return !bytes.Equal(r.Old, r.New) }

// Save stores a revised file together with what also writes. It fails with store.ErrStale if the project has changed since.
func (s *Service) Save(ctx context.Context, r Revised, also func(context.Context, *store.Tx) error) error {
	project, err := s.store.Project(ctx, r.After.Slug)
	if err != nil {
		return err
	}
	project.Name = r.After.Name
	file := store.ProjectFile{Version: r.version, Folder: r.After.Folder, Content: r.New}
	return s.store.SaveProject(store.WithoutRequest(ctx), project, file, r.After.Agents, s.now(), also)
}

func appended(to any, a domain.Amendment) (any, error) {
	addition, isText := a.Value.(string)
	switch held := to.(type) {
	case string:
		if isText {
			return strings.TrimRight(held, "\n") + "\n\n" + addition, nil
		}
	case []any:
		if a.Value != nil {
			return append(held, a.Value), nil
		}
	case nil:
		if isText && strings.HasSuffix(strings.ToLower(a.Key()), "prompt") {
			return addition, nil
		}
		return []any{a.Value}, nil
	}
	return nil, domain.Problemf(domain.CodeInvalid, "that cannot be appended to %s", a.Key()).Then("Append an item to a list, or a paragraph to a text.")
}

// with returns a tree with value at a path. It may change the tree.
func with(tree any, path []string, value any) (_ any, err error) {
	if len(path) == 0 {
		return value, nil
	}
	switch held := tree.(type) {
	case nil:
		return with(Fields{}, path, value)
	case Fields:
		if held[path[0]], err = with(held[path[0]], path[1:], value); held[path[0]] == nil {
			delete(held, path[0])
		}
		return held, err
	case []any:
		if at, bad := strconv.Atoi(path[0]); bad == nil && at >= 0 && at < len(held) {
			held[at], err = with(held[at], path[1:], value)
			return slices.DeleteFunc(held, func(item any) bool { return item == nil }), err
		}
	}
	return nil, domain.Problemf(domain.CodeInvalid, "there is nothing at %s", yamldoc.Quote(path[0])).Then("An item of a list goes by its number, from 0. See the file with: agentos pull")
}
