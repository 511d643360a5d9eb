package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/project"
	"agentos/internal/repo/repotest"
	"agentos/internal/store"
)

const savedOnWindows = "\uFEFF# Náš projekt\r\nproject: acme\r\nrepos:\r\n  app: {url: .}\r\n\r\nagents:\r\n  dev:   # the only one\r\n    repos: [app]\r\n"

func (w *world) projectFile() string { return w.read(filepath.Join(w.repo.Dir, "agentos.yml")) }

func (w *world) saveProjectFile(text string) {
	w.must(os.WriteFile(filepath.Join(w.repo.Dir, "agentos.yml"), []byte(text), 0o644))
}

func TestProjectPushAndPull(t *testing.T) {
	w := newWorld(t, broken)
	w.saveProjectFile(savedOnWindows)
	expectText(t, w.agentos(0, "push", "--dry-run").stdout, "added agent dev", "+ read repository app ("+w.repo.Dir+")", "would create")
	w.agentos(1, "project", "show")
	expectText(t, w.agentos(0, "push").stdout, "Created the project acme")
	expect(t, "a second push changed it", parse[project.Outcome](w, w.agentos(0, "push", "--json").stdout).Changed, false)
	w.must(os.Remove(filepath.Join(w.repo.Dir, "agentos.yml")))
	w.agentos(0, "pull", "--project", "acme")
	expect(t, "the pulled file", w.projectFile(), savedOnWindows)

	w.saveProjectFile(savedOnWindows + "    mdoel: x\r\n    mcp: [nope]\r\n")
	expectText(t, w.agentos(2, "push").stderr, "agentos.yml:9:", `did you mean "model"?`, "agentos.yml:10:")
	expectText(t, w.agentos(0, "pull").stdout, "keeps your edits")

	// Both sides change, and neither overwrites the other unasked, also after a restart.
	edited := savedOnWindows + "triggers: {hook: {agent: dev, secret: hook}}\r\n"
	w.saveProjectFile(edited)
	expectText(t, w.agentos(0, "agent", "update", "dev", "--repo", "app:git-write").stdout, "+ write repository app", "agentos pull")
	w.agentos(0, "stop")
	expectText(t, w.agentos(1, "push").stderr, "agentos pull", "--force")
	expectText(t, w.agentos(1, "pull").stderr, "not pushed", "--force")
	expect(t, "the local file", w.projectFile(), edited)
	expect(t, "the server's file", w.agentos(0, "pull", "--print").stdout, strings.Replace(savedOnWindows, "[app]", "[{id: app, permissions: git-write}]", 1))
	expectText(t, w.agentos(0, "push", "--force").stdout, "- write repository app")

	w.agentos(0, "agent", "update", "dev", "--title", "Dev")
	w.agentos(0, "pull")
	expectText(t, w.projectFile(), "dev:   # the only one\r\n", "    title: Dev\r\n")
	expect(t, "the checkout", w.repo.Git("status", "--porcelain"), "?? agentos.yml")
}

func TestProjectAFreshCloneCanPushOnTopOfItsCommit(t *testing.T) {
	w := newWorld(t, repotest.Files{"agentos.yml": "project: acme\nname: One\n"})
	w.agentos(0, "push")
	w.must(os.RemoveAll(w.home.Path("seen")))
	w.saveProjectFile("project: acme\nname: Two\n")
	w.agentos(0, "push")
	w.must(os.RemoveAll(w.home.Path("seen")))
	w.saveProjectFile("project: acme\nname: Three\n")
	w.agentos(1, "push")
	expectText(t, w.agentos(0, "project", "list").stdout, "Two", "default")
}

func TestProjectByCommand(t *testing.T) {
	w := newWorld(t, repotest.Files{"role.md": "\uFEFFBe \x1b[2Jkind.\r\n"})
	w.agentos(2, "project", "create", "Not A Slug")
	w.agentos(0, "project", "create", "acme")
	w.agentos(1, "project", "create", "acme")
	w.agentos(0, "init", "--project", "acme")
	w.agentos(1, "init")
	w.agentos(0, "push")

	w.agentos(0, "skill", "create", "chart", "--path", "/skills/chart.py")
	w.agentos(0, "agent", "create", "writer", "--prompt-file", "role.md", "--skill", "chart", "--folder", "/drafts:read,write", "--budget", "0.5", "--inbox=false")
	expectText(t, w.agentos(1, "agent", "create", "builder").stderr, "agent update builder")
	expectText(t, w.agentos(2, "skill", "delete", "chart").stderr, "agents.writer.skills")
	w.agentos(0, "agent", "update", "writer", "--skill", "", "--unset", "budget")
	w.agentos(0, "skill", "delete", "chart")
	expect(t, "skills", len(parse[store.Page[domain.Skill]](w, w.agentos(0, "skill", "list", "--json").stdout).Items), 2)
	w.agentos(0, "agent", "delete", "writer")
	w.agentos(1, "agent", "delete", "writer")
	expectText(t, w.agentos(0, "agent", "delete", "senior-dev").stdout, "- write repository app")
	expectText(t, w.agentos(1, "agent", "delete", "senior-dev").stderr, "built in")

	profiles := get[store.Page[domain.Profile]](w, "/projects/acme/agents/writer/profiles").Items
	if len(profiles) != 2 {
		t.Fatalf("profiles: %+v", profiles)
	}
	expect(t, "the prompt", profiles[0].Prompt, "Be \x1b[2Jkind.\n")
	expect(t, "the first budget", profiles[0].Budget.Cost, 50*domain.Cent)
	expect(t, "the second budget", profiles[1].Budget.Cost, 0)
	expect(t, "the folder", profiles[1].Files[0], domain.FolderAccess{Path: "/drafts", Read: true, Write: true})
	expect(t, "the inbox", profiles[1].Inbox, false)
	expect(t, "repositories", len(parse[api.ProjectDetail](w, w.agentos(0, "project", "show", "acme", "--json").stdout).Repos), 1)
	expect(t, "the schema", w.agentos(0, "schema").stdout, w.read("../docs/agentos.schema.json"))
}

func TestProjectRoutes(t *testing.T) {
	w := newWorld(t, broken)
	w.agentos(0, "project", "list")
	send := func(status int, method, path, idempotencyKey, body string) string {
		t.Helper()
		request, err := http.NewRequestWithContext(w.ctx, method, w.server().URL+api.Prefix+path, strings.NewReader(body))
		w.must(err)
		request.Header = http.Header{"Authorization": {"Bearer " + w.server().Token}, "Idempotency-Key": {idempotencyKey}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		w.must(err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		w.must(err)
		if response.StatusCode != status {
			t.Errorf("%s %s: want %d, got %d: %.500s", method, path, status, response.StatusCode, answer)
		}
		return string(answer)
	}
	const agent = "/projects/acme/agents/a"
	send(201, "POST", "/projects", "create", `{"slug": "acme"}`)
	send(201, "POST", "/projects", "create", `{"slug": "acme"}`)
	send(200, "PUT", agent, "put", `{"model": "one", "title": "A"}`)
	send(200, "PUT", agent, "", `{"model": "two"}`)
	send(200, "PUT", agent, "put", `{"model": "one", "title": "A"}`)
	expect(t, "the file", send(200, "GET", "/projects/acme/yaml", "", ""), "project: acme\nagents:\n  a:\n    model: two\n")
	send(409, "PUT", agent, "put", `{"model": "three"}`)
	expectText(t, send(422, "PATCH", agent, "", `{"mdoel": "x"}`), "did you mean")
	send(404, "PATCH", "/projects/nope/agents/a", "", `{"model": "x"}`)
	send(200, "DELETE", agent, "delete", "")
	send(200, "DELETE", agent, "delete", "")

	largest := "project: big\ncapabilities: {crm.triage: Sort leads}\n#"
	largest += strings.Repeat("x", api.MaxBody-len(largest))
	send(413, "PUT", "/projects/big/yaml", "", largest+"x")
	send(200, "PUT", "/projects/big/yaml", "", largest)
	expect(t, "the largest file came back", send(200, "GET", "/projects/big/yaml", "", "") == largest, true)
	expectText(t, send(200, "GET", "/projects/big/capabilities", "", ""), "crm.triage", "code.read")
	expectText(t, send(200, "GET", "/capabilities", "", ""), "code.read")
	expectText(t, send(200, "GET", "/agentos.schema.json", "", ""), "allowedHosts")
}
