package project_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/project"
	"agentos/internal/project/catalog"
	"agentos/internal/project/yamldoc"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

const commented = `# The top.
project: acme
repos:
  app: https://git.example/app.git # short
  lib: {url: "https://git.example/lib.git", credential: git-token}
environments:
  support:
    allowedHosts:
      - a.example # first
      - b.example # second
agents:
  # Sells.
  sales:
    budget: 2 # dollars
    repos:
      - app # to read
      - lib
    environment: support
  reviewer: {model: claude-opus-5-5}
templates:
  - id: one
    steps: [{name: A, agent: sales}]
  - id: two
    steps: [{name: B, agent: human}]
automations:
  weekly: {cron: "0 9 * * 1", template: one}
`

type forms struct {
	*testing.T
	*project.Service
	db *store.Store
}

func newForms(t *testing.T) forms {
	db := storetest.Open(t, storetest.SQLite(t))
	f := forms{t, project.NewService(db), db}
	ok(push(t, f.Service, commented))
	return f
}

func (f forms) file() string { return string(ok(f.db.ProjectFile(f.Context(), "acme")).Content) }

func (f forms) entry(section, name string) project.SectionEntry {
	items := ok(f.Section(f.Context(), "acme", section)).Items
	return items[slices.IndexFunc(items, func(e project.SectionEntry) bool { return e.Name == name })]
}

// change sends an entry back with a part of its JSON replaced.
func (f forms) change(section, name, old, replacement string) {
	f.Helper()
	text := string(ok(json.Marshal(f.entry(section, name).Value)))
	if !strings.Contains(text, old) {
		f.Fatalf("there is no %s in %s", old, text)
	}
	var value, back any
	ok(0, json.Unmarshal([]byte(strings.Replace(text, old, replacement, 1)), &value))
	ok(f.Submit(f.Context(), "acme", project.Form{Section: section, Name: name, Value: value}))
	if back = f.entry(section, name).Value; fmt.Sprint(back) != fmt.Sprint(value) {
		f.Errorf("wrote %v, and read %v", value, back)
	}
}

func TestAFormThatIsSentBackAsItCameChangesNothing(t *testing.T) {
	f := newForms(t)
	for _, key := range yamldoc.Keys[catalog.File]()[1:] {
		section := ok(f.Section(t.Context(), "acme", key))
		if section.Value != nil {
			ok(f.Submit(t.Context(), "acme", project.Form{Section: key, Value: section.Value}))
		}
		for _, entry := range section.Items {
			ok(f.Submit(t.Context(), "acme", project.Form{Section: key, Name: entry.Name, Value: entry.Value}))
		}
		if f.file() != commented {
			t.Fatalf("after %s:\n%s", key, f.file())
		}
	}
}

func TestAFormRewritesOnlyWhatItChanges(t *testing.T) {
	f := newForms(t)
	f.change("repos", "app", `{`, `{"setup":"",`)
	f.change("repos", "lib", `"credential":"git-token",`, ``)
	f.change("environments", "support", `"b.example"`, `"b.example","c.example"`)
	f.change("agents", "sales", `{"id":"lib"}`, `{"id":"lib","permissions":"git-write"}`)
	f.change("agents", "sales", `"cost":2`, `"cost":2.5,"time":"1h"`)
	f.change("agents", "builder", `{`, `{"model":"claude-opus-5-5",`)
	f.change("templates", "two", `"B"`, `"C"`)
	ok(f.Submit(t.Context(), "acme", project.Form{Section: "policy", Value: project.Fields{"secrets": []any{}}}))
	ok(f.Submit(t.Context(), "acme", project.Form{Section: "dailyBudget", Value: 12.5}))
	ok(f.Submit(t.Context(), "acme", project.Form{Section: "agents", Name: "reviewer"}))
	file := f.file()
	for _, part := range []string{"# The top.", "# short", "a.example # first", "b.example # second", "# Sells.", "# dollars", "- app # to read", "environment: support", "secrets: []", "dailyBudget: 12.5"} {
		if !strings.Contains(file, part) {
			t.Errorf("there is no %q in:\n%s", part, file)
		}
	}
	if strings.Contains(file, "prompt") || strings.Contains(file, "reviewer") {
		t.Errorf("what is built in was written:\n%s", file)
	}
	for _, c := range []struct{ section, name, want string }{
		{"agents", "builder", "true true []"}, {"agents", "reviewer", "true false"}, {"repos", "lib", "false true [sales]"},
		{"templates", "one", "false true [sales]"}, {"templates", "two", "false true []"}, {"automations", "weekly", "false true [sales]"},
	} {
		if e := f.entry(c.section, c.name); !strings.HasPrefix(fmt.Sprint(e.BuiltIn, e.Written, e.UsedBy), strings.TrimSuffix(c.want, "[]")) || c.name == "two" && len(e.UsedBy) > 0 {
			t.Errorf("%s is built in, written and used: %v %v %v, want %s", c.name, e.BuiltIn, e.Written, e.UsedBy, c.want)
		}
	}
}

func TestAFaultyFormChangesNothing(t *testing.T) {
	f := newForms(t)
	entry := project.Fields{"url": "https://git.example/new.git"}
	for _, c := range []struct {
		form project.Form
		code domain.Code
		part string
	}{
		{project.Form{Section: "repo", Name: "new", Value: entry}, domain.CodeNotFound, `"repos"`},
		{project.Form{Section: "project", Value: "other"}, domain.CodeNotFound, "no section"},
		{project.Form{Section: "repos", Value: project.Fields{}}, domain.CodeInvalid, "one entry at a time"},
		{project.Form{Section: "policy", Name: "hosts", Value: entry}, domain.CodeNotFound, "no entries"},
		{project.Form{Section: "repos", Name: "app", Value: entry, OnlyNew: true}, domain.CodeConflict, "exists"},
		{project.Form{Section: "repos", Name: "new", Value: entry, Revision: "old"}, domain.CodeConflict, "has changed"},
		{project.Form{Section: "repos", Name: "new", Value: project.Fields{"urll": "x"}}, domain.CodeInvalid, "urll"},
		{project.Form{Section: "repos", Name: "app"}, domain.CodeInvalid, "sales"},
		{project.Form{Section: "repos", Name: "none"}, domain.CodeNotFound, "no entry"},
		{project.Form{Section: "agents", Name: "builder"}, domain.CodeConflict, "built in"},
	} {
		_, err := f.Submit(t.Context(), "acme", c.form)
		refused(t, err, c.code, c.part)
	}
	tried := ok(f.Submit(t.Context(), "acme", project.Form{Section: "repos", Name: "new", Value: entry, DryRun: true, Revision: catalog.Revision([]byte(commented))}))
	if !tried.Changed || f.file() != commented {
		t.Errorf("a dry run gives %+v, and leaves:\n%s", tried, f.file())
	}
}
