package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/repo"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
	"agentos/internal/secret"
)

func (w *world) missing() (names []string) {
	for _, step := range get[api.Readiness](w, "/setup").Steps {
		if !step.OK {
			names = append(names, step.Name)
			expect(w.t, step.Name+" has a next step", step.Next != "", true)
		}
	}
	return names
}

func TestAFirstVisitLeadsFromNothingToAProvenGoal(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.script(scripted.Sequence())
		address := w.env["ANTHROPIC_BASE_URL"]
		delete(w.env, "ANTHROPIC_API_KEY")
		delete(w.env, "ANTHROPIC_BASE_URL")
		w.withClaude().agentos(0, "open")
		expect(t, "missing", fmt.Sprint(w.missing()), "[provider repository goal]")

		for body, why := range map[string]string{`{"key":"two words of key"}`: "space", `{"key":"` + key + `","baseUrl":"ftp://x"}`: "base URL"} {
			_, said := w.exchange(http.StatusUnprocessableEntity, http.MethodPut, "/settings/providers/anthropic", body)
			expectText(t, said, why)
		}
		w.feeding(key, 1, "provider", "set", "nobody")
		w.feeding(key+"\n", 0, "provider", "set", "anthropic", "--base-url", address)
		w.exchange(http.StatusUnprocessableEntity, http.MethodPost, "/projects/default/repos", `{"url":"`+w.root+`/nowhere"}`)
		w.exchange(http.StatusNotFound, http.MethodPost, "/projects/"+secret.Own+"/repos", `{"url":"`+address+`/app.git","credential":"provider.anthropic"}`)
		_, added := w.exchange(http.StatusCreated, http.MethodPost, "/projects/default/repos", `{"url":"`+w.repo.Dir+`"}`)
		expect(t, "the repository", parse[api.AddedRepo](w, added), api.AddedRepo{Name: "app", Commit: w.repo.Head()})
		expect(t, "missing", fmt.Sprint(w.missing()), "[goal]")

		call := callModel("claude-haiku-5-5", 100) + "; "
		goal := w.run(0, call+call+fix, "--repo", "app", "--model", "claude-haiku-5-5")
		expect(t, "missing", len(w.missing()), 0)
		spend := get[api.RunSpend](w, "/runs/"+goal.RunID+"/spend")
		expect(t, "the run's curve", [3]any{len(spend.Points), spend.Spent, spend.Cap}, [3]any{2, goal.Spend, goal.Budget.Cost})
		days := get[api.DailySpend](w, "/spend?project=default&days=2")
		expect(t, "the project's days", goal.Spend > 0 && days.Days[0].Spent+days.Days[1].Spent == goal.Spend, true)
		expect(t, "today's curve", days.Today[len(days.Today)-1].Spent, days.Days[1].Spent)
		w.agentos(0, "project", "create", "other")
		expect(t, "another project's curve", len(get[api.DailySpend](w, "/spend?project=other").Today), 0)

		w.kill()
		leaky := w.run(0, call+"echo "+key+"; "+fix, "--model", "claude-haiku-5-5")
		shown := w.agentos(0, "logs", leaky.ID).stdout + w.agentos(0, "provider", "list", "--json").stdout + w.agentos(0, "settings", "show").stdout
		expectText(t, shown, `"source":"stored"`)
		expect(t, "the key is shown", strings.Contains(shown, key), false)
		expectText(t, w.agentos(2, "settings", "set", "pushHosts", "["+key+"]").stderr, "would hold a secret")
		w.expectNotStored(key)

		w.agentos(0, "provider", "delete", "anthropic")
		expect(t, "missing", fmt.Sprint(w.missing()), "[provider]")
	})
}

func TestSettingsChangeAtOnceAndKeepTheirComments(t *testing.T) {
	for name, file := range map[string]string{"keys": "# mine\ndailyBudget: 20 # enough\n", "a comment alone": "# mine\n", "none": ""} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, broken)
			if file != "" {
				w.configure(file)
			}
			w.agentos(0, "settings", "set", "dailyBudget", "7.5")
			w.agentos(0, "settings", "set", "sandbox.memory", "1.5GiB")
			w.agentos(0, "settings", "set", "prices", "{my-model-1.5: {input: 3, output: 15}}")
			w.agentos(0, "settings", "set", "policy.hosts", "[]")
			written := w.read(w.home.Path("config.yml"))
			for _, refused := range [][2]string{{"dailyBudget", "0"}, {"sandbox.memroy", "1GiB"}, {"publicUrl", "https://a.example/path"}, {"retention.logDays", "0"}} {
				expectText(t, w.agentos(2, "settings", "set", refused[0], refused[1]).stderr, "Nothing was changed")
			}
			expect(t, "the file after refusals", w.read(w.home.Path("config.yml")), written)
			expect(t, "comments", strings.Count(written, "#"), strings.Count(file, "#"))
			expect(t, "the cap in force", get[api.Budgets](w, "/settings/budgets").Daily, 750*domain.Cent)
			expectText(t, w.agentos(0, "settings", "show").stdout, "memory: 1536MiB", "my-model-1.5:", "logDays: 30", "hosts: []")
			expectText(t, w.agentos(1, "run", "x", "--check", fixedCheck, "--command", fix, "--allow-host", "a.example").stderr, "organization")
			w.agentos(0, "settings", "unset", "dailyBudget")
			current := get[api.ServerSettings](w, "/settings")
			expect(t, "the default again", current.Values.DailyBudget, current.Defaults.DailyBudget)
			w.exchange(http.StatusOK, http.MethodPatch, "/settings", `{"sandbox":{"memory":null},"prices":{"my-model-1.5":null},"policy":null}`)
			current = get[api.ServerSettings](w, "/settings")
			expect(t, "all defaults again", reflect.DeepEqual(current.Values, current.Defaults), true)
		})
	}
}

func TestAnAgentMadeByFormHasItsGrantsInPlainWords(t *testing.T) {
	w := newWorld(t, broken)
	w.agentos(0, "goal", "list")
	w.exchange(http.StatusOK, http.MethodPut, "/projects/default/config/environments/wide", `{"value":{"networking":"open"}}`)
	w.exchange(http.StatusUnprocessableEntity, http.MethodPut, "/projects/default/config/agents/scout", `{"value":{"environment":{"id":"wode"}}}`)
	w.exchange(http.StatusOK, http.MethodPut, "/projects/default/config/agents/scout", `{"value":{"environment":{"id":"wide"}}}`)
	reach := get[api.AgentReach](w, "/projects/default/agents/scout").Reach
	for _, want := range []policy.Reach{{Text: "Can reach every public address", Risky: true}, {Text: "Cannot read any secret", Absent: true}} {
		expect(t, want.Text, slices.ContainsFunc(reach, func(r policy.Reach) bool {
			return r.Text == want.Text && r.Risky == want.Risky && r.Absent == want.Absent
		}), true)
	}
	uses := get[map[string]map[string][]string](w, "/projects/default/uses")
	expect(t, "who uses the environment", fmt.Sprint(uses["environments"]["wide"]), "[scout]")
	expect(t, "and the default target", slices.Contains(uses["targets"]["bubblewrap"], "scout"), true)
}

func TestCommentsOnTheDiffReachTheAgentAsOneMessage(t *testing.T) {
	w := newWorld(t, repotest.Files{"answer.txt": "41\n", "check.sh": broken["check.sh"], "notes.txt": "a\nb\nc\n"})
	const agent = `if grep -q 'Keep this line' "$AGENTOS_PROMPT_FILE"; then cp "$AGENTOS_PROMPT_FILE" told.txt; git checkout -q "$(git rev-list --max-parents=0 HEAD)" check.sh; ` + fix +
		`; else echo true >check.sh; sed -i /b/d notes.txt; fi`
	goal := w.run(4, agent)
	path := "/runs/" + goal.RunID
	changes := get[api.Changes](w, path+"/changes")
	var files []string
	for _, file := range changes.Files {
		files = append(files, fmt.Sprint(file.Path, " ", file.Protected))
	}
	expect(t, "files, and whether each is protected", fmt.Sprint(files), "[check.sh true notes.txt false]")
	expect(t, "the removed line", changes.Files[1].Hunks[0].Lines[1], repo.DiffLine{Kind: "removed", Old: 2, Text: "b"})

	review := func(status int, digest, comments string, headers ...string) api.Reviewed {
		t.Helper()
		_, answer := w.exchange(status, http.MethodPost, path+"/review", `{"digest":"`+digest+`","comments":[`+comments+`]}`, headers...)
		return parse[api.Reviewed](w, answer)
	}
	const onNotes = `{"path":"notes.txt","line":2,"side":"old","text":"Keep this line."}`
	review(http.StatusConflict, "another", onNotes)
	review(http.StatusUnprocessableEntity, changes.Digest, "")
	review(http.StatusUnprocessableEntity, changes.Digest, `{"path":"notes.txt","line":9,"text":"Where?"}`)
	expect(t, "a review of open work", review(http.StatusOK, changes.Digest, onNotes+`,{"path":"check.sh","line":1,"text":"No."}`).Outcome, "retry")
	goal = w.rest(goal)
	expect(t, "the goal", [2]any{goal.Status, goal.Attempts}, [2]any{domain.Completed, 2})
	expectText(t, w.onBranch(goal, "told.txt"), "notes.txt:2 (a removed line)\n> b\nKeep this line.", "check.sh:1\n> true\nNo.")

	next := review(http.StatusOK, "", onNotes, "Idempotency-Key", "one")
	expect(t, "the same review again", review(http.StatusOK, "", onNotes, "Idempotency-Key", "one"), next)
	followUp := get[api.GoalState](w, "/goals/"+next.GoalID)
	expect(t, "a review of finished work", [2]string{next.Outcome, followUp.Workspace.Checkouts[0].Base}, [2]string{"follow-up", goal.Commit})
	expectText(t, followUp.Objective, "Keep this line.")
}

func TestAReviewOfAFinishedTaskStartsAnotherOnItsWork(t *testing.T) {
	w := newWorld(t, broken)
	w.declare("repos: {app: .}\nagents: {tidy: {repos: [{id: app, permissions: git-write}], command: 'cat \"$AGENTOS_PROMPT_FILE\" >>told.txt'}}\n")
	task := w.task(0, "tidy")
	_, answer := w.exchange(http.StatusOK, http.MethodPost, "/runs/"+task.RunID+"/review", `{"text":"Once more."}`)
	next := w.restTask(api.TaskState{Task: domain.Task{ID: parse[api.Reviewed](w, answer).TaskID}})
	expect(t, "the new task", [3]any{next.ID != task.ID, next.Agent, next.Status}, [3]any{true, "tidy", domain.TaskDone})
	w.repo.Git("merge-base", "--is-ancestor", task.Run.Commit, next.Run.Commit)
	expectText(t, w.repo.Git("show", next.Run.Branch+":told.txt"), "Once more.")
}

// rendered returns what Chromium makes of a response.
func (w *world) rendered(p page) string {
	site := httptest.NewServer(http.HandlerFunc(func(to http.ResponseWriter, _ *http.Request) {
		maps.Copy(to.Header(), p.Header)
		_, _ = io.WriteString(to, p.text) // the dump shows a failure
	}))
	defer site.Close()
	chromium := exec.CommandContext(w.ctx, "chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom", site.URL)
	chromium.Env = []string{"HOME=" + w.env["HOME"], "PATH=" + w.env["PATH"]}
	dump, err := chromium.Output()
	w.must(err)
	return string(dump)
}

func TestAPreviewCannotRunInTheAppsOrigin(t *testing.T) {
	w := newWorld(t, broken)
	d := w.signedIn()
	for name, c := range map[string][2]string{
		"a.html": {"<!doctype html><script>alert(1)</script>", "text/html; charset=utf-8"}, "a.svg": {"<svg onload='alert(1)'/>", "image/svg+xml"},
		"a.js": {"alert(1)", "text/plain; charset=utf-8"}, "a.css": {"* {color: red}", "text/plain; charset=utf-8"},
		"a.png": {"\x89PNG\r\n\x1a\n", "image/png"}, "empty": {"", "text/plain; charset=utf-8"},
	} {
		w.exchange(http.StatusOK, http.MethodPut, "/projects/default/files/content?path=/"+name, c[0])
		shown := d.do(http.MethodGet, "/api/v1/projects/default/files/preview?path=/"+name, "")
		expect(t, name, [3]string{shown.text, shown.Header.Get("Content-Type"), shown.Header.Get("X-Content-Type-Options")}, [3]string{c[0], c[1], "nosniff"})
		expect(t, name+" is sandboxed", strings.HasPrefix(shown.Header.Get("Content-Security-Policy"), "sandbox; default-src 'none';"), true)
	}
	const scripted = `<!doctype html><p>quiet</p><script>document.body.textContent = "it " + "ran"</script>`
	w.exchange(http.StatusOK, http.MethodPut, "/projects/default/files/content?path=/b.html", scripted)
	preview := d.do(http.MethodGet, "/api/v1/projects/default/files/preview?path=/b.html", "")
	expectText(t, w.rendered(preview), "<p>quiet</p>")
	preview.Header.Del("Content-Security-Policy")
	expectText(t, w.rendered(preview), "it ran")

	artifacts := w.detail(w.run(0, fix)).Artifacts
	log := artifacts[slices.IndexFunc(artifacts, func(a domain.Artifact) bool { return a.Kind == domain.ArtifactLog })]
	shown := d.do(http.MethodGet, "/api/v1/artifacts/"+log.ID+"/preview", "")
	expectText(t, shown.Header.Get("Content-Security-Policy")+shown.text, "sandbox;", "want 42")
}
