package catalog

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"

	"agentos/internal/domain"
)

var update = flag.Bool("update", false, "rewrite docs/agentos.schema.json")

func read(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func load(t testing.TB, text string) *Catalog {
	t.Helper()
	c, err := Load([]byte(text), "/home/me/ops")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func same(t *testing.T, want, got any, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Error(diff)
	}
}

func TestEveryKeyReachesTheProfile(t *testing.T) {
	c := load(t, read(t, "testdata/full.yml"))
	got := c.Agents["sales"]
	same(t, domain.Profile{
		ID: got.ID, Project: "acme", Agent: "sales", Title: "Obchodník", Foundation: "Be brief.", Prompt: "Třiď zákazníky. مرحبا 🙂\n",
		Skills: []domain.Skill{{Slug: "report", Kind: domain.SkillFile, Description: "Draws the chart.", FilePath: "/skills/report.py"}},
		Model:  "sonnet", Target: "bubblewrap", Runner: "local", Capabilities: []string{"crm.triage"},
		Budget: domain.Budget{Cost: 50 * domain.Cent, Tokens: 100000, Time: domain.Duration(30 * time.Minute), Attempts: 2, CheckTime: domain.Duration(5 * time.Minute)},
		Repos: []domain.RepoAccess{
			{RepoConfig: domain.RepoConfig{Name: "docs", URL: "git@example.com:acme/docs.git", Credential: "deploy-key", Mount: "/workspace/ref/docs", RemoteConfig: domain.RemoteConfig{Push: true}}},
			{Write: true, RepoConfig: domain.RepoConfig{
				Name: "app", URL: "/home/me/app", DefaultBranch: "main", Mount: "/workspace/app", Setup: new(string), SetupInputs: []string{"proto/**"},
				Services: map[string]domain.Service{"db": {Run: "./db.sh"}}, Env: map[string]string{"VERSION": "1.10"},
			}},
		},
		Environment: domain.Environment{
			Name: "data", AllowedHosts: []string{"api.example.com"}, Variables: map[string]string{"MODE": "test"}, Secrets: map[string]string{"DB_PASSWORD": "db-password"},
			Forwards: []domain.Forward{{To: "db.internal:5432", Port: 5432}, {To: "mail.internal:25", Port: 2525}},
		},
		MCP: []domain.ServerAccess{
			{Server: domain.MCPServer{Name: "notes", Command: "npx notes-server", Setup: "npm install notes-server", Environment: domain.Environment{AllowedHosts: []string{"registry.npmjs.org"}}}},
			{Tools: []string{"search", "update"}, Server: domain.MCPServer{
				Name: "crm", URL: "https://crm.example.com/mcp", OAuth: &domain.OAuth{ClientID: "agentos", ClientSecret: "crm-client", Issuer: "https://login.example.com", Scopes: []string{"read"}},
				Operations: []string{"search", "update", "purge"}, Rule: domain.ToolRule{Class: domain.External, Rate: 60},
				Tools: map[string]domain.ToolRule{"search": {Class: domain.ReadOnly}, "purge": {Class: domain.Destructive, Calls: 1}},
			}},
		},
		Approvals: []string{"crm/update"}, Collaboration: []string{"reviewer", "code.review"}, Memory: domain.MemoryAccess{Read: []string{"project"}},
		Files: []domain.FolderAccess{{Path: "/wiki", Read: true}, {Path: "/leads", Write: true, Delete: true}},
	}, got, cmpopts.EquateEmpty())
	same(t, domain.Policy{
		Deny: []string{"network.open"}, Hosts: []string{"*.example.com", "db.internal:5432"}, Repos: []string{"app"}, Tools: []string{"crm/search", "notes"}, Folders: []string{"/wiki"},
	}, c.Policy)
	same(t, 40*domain.Dollar, c.DailyBudget)
}

func TestAListWithoutItemsGrantsNothing(t *testing.T) {
	c := load(t, "project: p\npolicy:\n  hosts:\n  # - example.com\nmcp: {s: {url: 'https://s.example'}}\nagents:\n  a: {mcp: [{id: s, tools: }]}\n  b: {mcp: [s], runner: '', budget: ''}\n")
	same(t, domain.Policy{Hosts: []string{}}, c.Policy)
	same(t, []string{}, c.Agents["a"].MCP[0].Tools)
	same(t, []string(nil), c.Agents["b"].MCP[0].Tools)
}

func TestAnEntryExtendsTheBuiltInOneOfItsName(t *testing.T) {
	plain := load(t, "project: acme")
	board := load(t, read(t, "testdata/board.yml"))
	dev := board.Agents["senior-dev"]
	same(t, plain.Agents["senior-dev"].Prompt, dev.Prompt)
	same(t, []any{"grok-4.6", true, true, 0}, []any{dev.Model, dev.Environment.Open, dev.Repos[0].Write, len(dev.MCP)})
	same(t, "Plan mode", board.Skills["plan-mode"].Name)
	same(t, "/plan: make an ordered plan.\n", board.Agents["planner"].Skills[0].Body)
	same(t, 9, len(board.File.Templates["compound-engineer-workflow"].Steps))
	same(t, 1, len(board.Notes))
	same(t, plain.Agents["builder"].ID, board.Agents["builder"].ID)
	same(t, plain, load(t, "project: acme")) // nothing of the other file stayed behind
}

func TestBuiltInAgentsHaveLeastPrivilege(t *testing.T) {
	const label = "<!-- Reconstructed from Danny Postma's AgentOS talk — not his verbatim prompt. -->\n"
	ownWork := []string{"planner", "builder", "reviewer", "correctness-reviewer", "security-reviewer", "test-reviewer", "postmortem"}
	tools := strings.Fields("advice_submit postmortem_submit task_get task_note task_attach task_finish task_delegate plan_submit review_submit inbox_send inbox_ask inbox_read fs_")
	manual := read(t, "../../../docs/project.md")
	for name, agent := range load(t, "project: p").Agents {
		if len(agent.Repos)+len(agent.MCP)+len(agent.Environment.AllowedHosts) > 0 || agent.Environment.Open || len(agent.Files) > 0 != (name == "librarian") {
			t.Errorf("%s has a grant: %v", name, grants(agent))
		}
		if agent.Inherits == slices.Contains([]string{"default", "customer-support", "linkedin-content"}, name) {
			t.Errorf("%s: inherits is %t", name, agent.Inherits)
		}
		if strings.HasPrefix(agent.Prompt, label) == slices.Contains(ownWork, name) || !strings.HasPrefix(agent.Foundation, label) {
			t.Errorf("%s is wrongly labelled", name)
		}
		for _, tool := range regexp.MustCompile(`\b[a-z]+_[a-z]*`).FindAllString(agent.Foundation+agent.Prompt, -1) {
			if !slices.Contains(tools, tool) {
				t.Errorf("%s is told of %s, which is no tool", name, tool)
			}
		}
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/project.md lacks %s", name)
		}
	}
}

func TestFilesAsPeopleSaveThemMeanTheSame(t *testing.T) {
	clean := read(t, "testdata/full.yml")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	anchors := "x-cheap: &cheap {model: sonnet, runner: cloud}\nx-here: &here {target: bubblewrap, model: opus}\n" +
		strings.NewReplacer("    model: sonnet\n    target: bubblewrap\n", "    <<: [*cheap, *here]\n", "repos: [app]", "repos: [&app app]", "{id: app,", "{id: *app,").Replace(clean)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + clean, "UTF-16": utf16, "anchors": anchors, "markers": "---\n" + clean + "---\n",
	} {
		t.Run(name, func(t *testing.T) {
			same(t, load(t, clean), load(t, text), cmpopts.IgnoreFields(Catalog{}, "Revision"))
			if slug, err := Slug([]byte(text)); slug != "acme" || err != nil {
				t.Errorf("got %q, %v", slug, err)
			}
		})
	}
}

func TestCompareShowsGrantsGainedAndLost(t *testing.T) {
	text := read(t, "testdata/full.yml")
	edited := strings.NewReplacer("url: ../app", "url: /srv/other", "approvals: [crm/update]", "approvals: []", "  repos: [app]\n", "").Replace(text)
	same(t, []Change{
		{Kind: "project", Name: "acme", Action: "changed", Keys: []string{"policy"}, Gained: []string{"policy allows any repository"}, Lost: []string{"policy allows repository app"}},
		{
			Kind: "agent", Name: "sales", Action: "changed", Keys: []string{"approvals", "repos"},
			Gained: []string{"read repository app (/srv/other)", "write repository app (/srv/other)"},
			Lost:   []string{"read repository app (/home/me/app)", "write repository app (/home/me/app)", "without asking, call crm/update"},
		},
		{Kind: "repo", Name: "app", Action: "changed", Keys: []string{"url"}},
	}, Compare(load(t, text), load(t, edited)))
	same(t, []Change{}, Compare(load(t, text), load(t, "# a comment\n"+text)))
}

func TestThePublishedSchemaIsCurrentAndAcceptsTheExamples(t *testing.T) {
	const published = "../../../docs/agentos.schema.json"
	generated := append(must(json.MarshalIndent(Schema(), "", "  ")), '\n')
	if *update {
		same(t, nil, os.WriteFile(published, generated, 0o644))
	}
	if read(t, published) != string(generated) {
		t.Fatal("the schema is stale; run: go test ./internal/project/catalog -update")
	}
	schema := must(jsonschema.NewCompiler().Compile(published))
	validate := func(text string) error {
		var value any
		same(t, nil, yaml.Unmarshal([]byte(text), &value))
		return schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(value))))))
	}
	examples := []string{string(Starter("null", true)), string(Starter("2024", false))}
	for _, name := range must(filepath.Glob("testdata/*.yml")) {
		examples = append(examples, read(t, name))
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "../../../docs/project.md"), -1) {
		examples = append(examples, block[1])
	}
	for _, text := range examples {
		load(t, text)
		same(t, nil, validate(text))
	}
	for _, text := range []string{"name: x", "{project: p, agents: {a: {mdoel: x}}}", "{project: p, mcp: {s: {class: safe}}}"} {
		if validate(text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range must(filepath.Glob("testdata/*.yml")) {
		f.Add([]byte(read(f, name)))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if c, err := Load(content, "/ops"); err == nil {
			same(t, []Change{}, Compare(c, must(Load(content, "/ops"))))
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for _, agents := range []int{0, 1000, 10000} {
		var text strings.Builder
		text.WriteString("project: p\nrepos: {app: /app}\nagents:\n")
		for i := range agents {
			fmt.Fprintf(&text, "  a%d: {repos: [app], collaboration: [a0], prompt: %s}\n", i, strings.Repeat("word ", 60))
		}
		b.Run(fmt.Sprint(agents), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				load(b, text.String())
			}
		})
	}
}
