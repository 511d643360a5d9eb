package project_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/project"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

const acme = `project: acme # ours
mcp:
  crm: {url: "https://crm.example.com", tools: {purge: destructive}}
agents:
  sales:
    mcp: [crm] # for leads
`

// ok returns the value of a call that must succeed.
func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func refused(t *testing.T, err error, code domain.Code, part string) {
	t.Helper()
	if problem := (*domain.Problem)(nil); !errors.As(err, &problem) || problem.Code != code || !strings.Contains(problem.Message, part) {
		t.Errorf("want a problem %q with %q, got: %v", code, part, err)
	}
}

func push(t *testing.T, s *project.Service, text string, seen ...string) (project.Outcome, error) {
	return s.Push(t.Context(), "acme", project.Push{Content: []byte(text), Seen: seen})
}

func TestAnotherNodeSeesAChangeAtOnce(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		ctx, db := t.Context(), storetest.Open(t, config)
		here, there := project.NewService(db), project.NewService(storetest.Open(t, config))
		_, err := there.Current(ctx, "acme")
		refused(t, err, domain.CodeNotFound, "acme")
		first := ok(push(t, here, acme))
		before := ok(there.Current(ctx, "acme"))
		if !first.Created || before != ok(there.Current(ctx, "acme")) {
			t.Error("the project was not created, or is not cached")
		}
		signal := db.Next(store.TopicProjects)
		second := ok(push(t, here, strings.Replace(acme, "[crm]", "[]", 1), first.Revision))
		<-signal
		after := ok(there.Current(ctx, "acme"))
		if len(after.Agents["sales"].MCP) != 0 || len(ok(db.Profile(ctx, before.Agents["sales"].ID)).MCP) != 1 {
			t.Error("the grant was not revoked, or the earlier profile changed")
		}
		ok(push(t, here, acme, second.Revision))
		history := ok(there.History(ctx, "acme", "sales"))
		if len(history) != 3 || history[0].ID != history[2].ID || history[1].ID != after.Agents["sales"].ID || len(ok(there.History(ctx, "acme", "builder"))) != 1 {
			t.Errorf("history: %+v", history)
		}
	})
}

func TestAPushAppliesWholeOrNotAtAll(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		const secret = "made-up value 7731"
		config.Redactor.Add(secret)
		ctx, db := t.Context(), storetest.Open(t, config)
		s := project.NewService(db)
		seen := ok(push(t, s, acme)).Revision
		_, err := push(t, s, acme+"  other: {}\n")
		refused(t, err, domain.CodeConflict, "has not seen")
		for addition, want := range map[string]string{
			"  good: {}\n  bad: {mcp: [nope]}\n":                "nope",
			"    prompt: " + secret + "\n":                      "agentos.yml:7: this line holds a secret",
			"    prompt: made-up\n      value 7731\n":           "holds a secret",
			"    skills: [aos_" + strings.Repeat("A", 26) + "]": "holds a secret",
		} {
			_, err = push(t, s, acme+addition, seen)
			refused(t, err, domain.CodeInvalid, want)
		}
		_, err = push(t, s, "project: other\n", seen)
		refused(t, err, domain.CodeInvalid, `is for the project "other"`)
		dry := ok(s.Push(ctx, "acme", project.Push{Content: []byte("project: acme"), Force: true, DryRun: true}))
		if again := ok(push(t, s, acme)); again.Changed || !dry.Changed || len(dry.Changes) != 2 {
			t.Errorf("again: %+v, dry: %+v", again, dry)
		}
		if file := ok(db.ProjectFile(ctx, "acme")); file.Version != 1 || string(file.Content) != acme {
			t.Errorf("the file was changed: %+v", file)
		}
	})
}

func TestEditsFromSeveralNodesAllSurvive(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		ctx, db := t.Context(), storetest.Open(t, config)
		nodes := []*project.Service{project.NewService(db), project.NewService(storetest.Open(t, config))}
		ok(push(t, nodes[0], acme))
		const tools = 6
		var all sync.WaitGroup
		for i := range 2 * tools {
			all.Go(func() {
				if err := nodes[i%2].Approve(ctx, "acme", "sales", fmt.Sprintf("crm/t%d", i/2)); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		history := ok(nodes[1].History(ctx, "acme", "sales"))
		for i, profile := range history {
			if len(profile.Approvals) != i || len(history) != tools+1 {
				t.Errorf("profile %d of %d approves %v", i, len(history), profile.Approvals)
			}
		}
		if content := string(ok(db.ProjectFile(ctx, "acme")).Content); !strings.HasPrefix(content, acme) {
			t.Errorf("the file lost its layout:\n%s", content)
		}
		refused(t, nodes[0].Approve(ctx, "acme", "sales", "crm/purge"), domain.CodeInvalid, "destructive")
		refused(t, nodes[0].Approve(ctx, "acme", "builder", "crm/t1"), domain.CodeInvalid, "no granted MCP server")
		refused(t, nodes[0].Approve(ctx, "acme", "sale", "crm/t1"), domain.CodeNotFound, `did you mean "sales"`)
	})
}

func TestAnUpgradeIsAppliedToStoredFiles(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		ctx, db := t.Context(), storetest.Open(t, config)
		earlier := map[string]domain.Profile{"builder": {ID: "p-earlier", Agent: "builder", Prompt: "An earlier prompt."}}
		for slug, content := range map[string]string{"fine": "project: fine", "acme": "project: acme\nretired: true"} {
			if err := db.SaveProject(ctx, domain.Project{Slug: slug}, store.ProjectFile{Content: []byte(content)}, earlier, time.Now()); err != nil {
				t.Fatal(err)
			}
		}
		s := project.NewService(db)
		for _, profile := range ok(s.Current(ctx, "fine")).Agents {
			if stored := ok(db.Profile(ctx, profile.ID)); stored.Prompt != profile.Prompt {
				t.Errorf("stored: %+v", stored)
			}
		}
		if history := ok(project.NewService(db).History(ctx, "fine", "builder")); len(history) != 2 || history[0].ID != "p-earlier" {
			t.Errorf("history: %+v", history)
		}

		_, err := s.Current(ctx, "acme")
		refused(t, err, domain.CodeSettings, "retired")
		ok(push(t, s, acme, catalog.Revision(ok(db.ProjectFile(ctx, "acme")).Content)))
		if !slices.ContainsFunc(ok(s.Current(ctx, "acme")).Agents["sales"].MCP, func(a domain.ServerAccess) bool { return a.Server.Name == "crm" }) {
			t.Error("the mended file is not in force")
		}
	})
}

func BenchmarkCurrent(b *testing.B) {
	s := project.NewService(storetest.Open(b, storetest.SQLite(b)))
	for b.Loop() {
		ok(s.Current(b.Context(), domain.DefaultProject))
	}
}
