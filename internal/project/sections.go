package project

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
)

// Section is one top-level key of a project's file, with the built-in defaults laid under it.
type Section struct {
	Section  string         `json:"section"`
	Revision string         `json:"revision" doc:"Of the whole file."`
	Value    any            `json:"value,omitempty" doc:"Of a section that has no entries."`
	Items    []SectionEntry `json:"items"`
}

// SectionEntry is one named entry of a section.
type SectionEntry struct {
	Name    string   `json:"name"`
	Value   any      `json:"value" doc:"Without shorthands, and without the keys that are not set."`
	BuiltIn bool     `json:"builtIn"`
	Written bool     `json:"written" doc:"The file has it. Deleting a built-in entry that is written resets it."`
	UsedBy  []string `json:"usedBy" doc:"Agents."`
}

// Form changes a section, or one entry of it.
type Form struct {
	Section, Name string
	Value         any    // the whole, as Section gives it. Nil removes it
	Revision      string // unless it is empty, no other revision is changed
	OnlyNew       bool
	DryRun        bool
}

// sectionOf returns a section of a file by its key.
func sectionOf(file catalog.File, key string) (reflect.Value, error) {
	keys := yamldoc.Keys[catalog.File]()
	at := slices.Index(keys, key)
	if at < 0 || key == "project" {
		return reflect.Value{}, domain.Problemf(domain.CodeNotFound, "there is no section %s%s", yamldoc.Quote(key), yamldoc.Hint(key, slices.Values(keys[1:]))).
			Then("To see every key, run: agentos schema")
	}
	return reflect.ValueOf(file).Field(at), nil
}

// writtenIn parses a file, with its lists of entries as the mappings that they stand for.
func writtenIn(content []byte) (*yamldoc.Doc, error) {
	doc, err := yamldoc.Parse(catalog.FileName, content)
	if err == nil {
		doc.Decode(&catalog.File{})
	}
	return doc, err
}

// Section reads a section for a form.
func (s *Service) Section(ctx context.Context, slug, key string) (Section, error) {
	file, err := s.store.ProjectFile(ctx, slug)
	if err != nil {
		return Section{}, err
	}
	current, err := catalog.Load(file.Content, file.Folder)
	if err != nil {
		return Section{}, err
	}
	value, err := sectionOf(current.File, key)
	if err != nil {
		return Section{}, err
	}
	section := Section{Section: key, Revision: current.Revision, Items: []SectionEntry{}}
	if value.Kind() != reflect.Map {
		if !value.IsZero() || value.Kind() == reflect.Struct {
			section.Value = yamldoc.Long(value.Interface())
		}
		return section, nil
	}
	doc, err := writtenIn(file.Content)
	if err != nil {
		return section, err
	}
	builtIn, _ := sectionOf(catalog.BuiltIn(), key)
	entries, uses := yamldoc.Long(value.Interface()).(Fields), UsesOf(current)[key]
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		section.Items = append(section.Items, SectionEntry{
			Name: name, Value: entries[name], UsedBy: append([]string{}, uses[name]...),
			BuiltIn: builtIn.MapIndex(reflect.ValueOf(name)).IsValid(), Written: doc.Has(yamldoc.Path{key, name}),
		})
	}
	return section, nil
}

// Submit writes what a form has changed. All else in the file stays as it was written.
func (s *Service) Submit(ctx context.Context, slug string, form Form) (Outcome, error) {
	return s.draft(ctx, slug, form.DryRun, func(d *draft) error { return d.submit(form) })
}

func (d *draft) submit(form Form) error {
	section, err := sectionOf(d.before.File, form.Section)
	switch hasEntries := section.Kind() == reflect.Map; {
	case err != nil:
		return err
	case form.Revision != "" && form.Revision != d.before.Revision:
		return domain.Problemf(domain.CodeConflict, "the project has changed since the form was filled in").Then("Load it again, and redo the change.")
	case hasEntries && form.Name == "":
		return domain.Problemf(domain.CodeInvalid, "%s is changed one entry at a time", form.Section).Then("Name the entry.")
	case !hasEntries && form.Name != "":
		return domain.Problemf(domain.CodeNotFound, "%s has no entries", form.Section).Then("Leave the name out.")
	case hasEntries:
		return d.submitEntry(form, section)
	}
	d.update([]string{form.Section}, yamldoc.Long(section.Interface()), form.Value, yamldoc.KeysOf(section.Type()))
	return nil
}

func (d *draft) submitEntry(form Form, section reflect.Value) error {
	entries := yamldoc.Long(section.Interface()).(Fields)
	before, found := entries[form.Name]
	// An entry of a list has no key to be changed under, so the list becomes the mapping that it stands for.
	if _, listed := d.doc.Written(yamldoc.Path{form.Section}).([]any); listed && !reflect.DeepEqual(before, form.Value) {
		var err error
		if d.doc, err = writtenIn(d.content); err != nil {
			return err
		}
		d.set(d.doc.Written(yamldoc.Path{form.Section}), form.Section)
	}
	switch {
	case found && form.OnlyNew:
		return exists("entry", form.Name, "Change that one, or choose another name.")
	case form.Value == nil && !found:
		return domain.Problemf(domain.CodeNotFound, "%s has no entry %s%s", form.Section, yamldoc.Quote(form.Name), yamldoc.Hint(form.Name, maps.Keys(entries))).
			Then("See what there is with: agentos pull")
	case form.Value == nil && !d.has(form.Section, form.Name):
		return domain.Problemf(domain.CodeConflict, "%q is built in, and the project has not changed it", form.Name).Then("Leave it: it has no effect until it is used.")
	}
	if fields, isFields := form.Value.(Fields); isFields && !found && len(fields) > 0 {
		before = Fields{} // so that its keys are written in their usual order
	}
	d.update([]string{form.Section, form.Name}, before, form.Value, yamldoc.KeysOf(section.Type().Elem()))
	return nil
}

// update writes the least that turns the value before into the one after. Keys that it adds follow order.
func (d *draft) update(keys []string, before, after any, order []string) {
	var at yamldoc.Path
	for _, key := range keys {
		at = append(at, key)
	}
	written := d.doc.Written(at)
	_, spelledOut := written.(Fields)
	was, wasFields := before.(Fields)
	is, isFields := after.(Fields)
	switch {
	case after == nil:
		if d.doc.Has(at) {
			d.set(nil, keys...)
		}
	case reflect.DeepEqual(before, after):
	case wasFields && isFields && (spelledOut || written == nil):
		for _, key := range slices.Concat(order, slices.Sorted(maps.Keys(is)), slices.Sorted(maps.Keys(was))) {
			if !reflect.DeepEqual(was[key], is[key]) {
				d.update(append(slices.Clip(keys), key), was[key], is[key], nil)
				was[key] = is[key]
			}
		}
	default:
		d.set(asWritten(written, before, after), keys...)
	}
}

// asWritten gives the items of a list that have not changed the form that they have in the file, by which they keep their comments.
func asWritten(written, before, after any) any {
	have, _ := written.([]any)
	was, _ := before.([]any)
	is, isList := after.([]any)
	if !isList || len(have) != len(was) {
		return after
	}
	items := slices.Clone(is)
	for i, item := range items {
		if at := slices.IndexFunc(was, func(old any) bool { return reflect.DeepEqual(old, item) }); at >= 0 {
			items[i] = have[at]
		}
	}
	return items
}
