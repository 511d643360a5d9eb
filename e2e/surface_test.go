package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// Scripts depend on the names below, so none of them may go.
func TestTheNamesThatScriptsUseAreThere(t *testing.T) {
	w := newWorld(t, broken)
	for command, flags := range map[string]string{
		"run":   "check budget timeout repo setup protect allow-host backend model command target max-attempts project pr detach",
		"serve": "listen", "stop": "", "demo": "", "doctor": "", "open": "", "version": "", "completion bash": "", "token create": "worker", "login": "",
		"goal create": "spec attach project", "goal list": "project", "goal show": "", "goal approve": "", "goal pause": "", "goal resume": "", "goal cancel": "",
		"logs": "follow", "diff": "", "checkout": "", "task create": "agent gate template var project", "task list": "project", "task show": "", "task done": "",
		"inbox list": "", "inbox answer": "", "push": "", "pull": "project", "project create": "", "agent create": "project", "agent update": "project",
		"skill create": "project", "secret set": "project", "proof": "output", "verify": "", "memory add": "project", "worker": "name", "mcp": "",
		"backup": "", "restore": "",
	} {
		help := w.agentos(0, append([]string{"help"}, strings.Fields(command)...)...).stdout
		expectText(t, help, "  agentos "+command)
		for flag := range strings.FieldsSeq(flags + " json") {
			expectText(t, help, "--"+flag+" ")
		}
	}

	out := w.agentos(0, "run", "Find the answer", "--check", fixedCheck, "--json", "--command", "env | cut -d= -f1 >names.txt; "+fix).stdout
	keys := slices.Collect(maps.Keys(parse[map[string]any](w, out)))
	for key := range strings.FieldsSeq("id runId status stopReason branch commit spendUsd attempts criteria") {
		expect(t, "a goal has "+key, slices.Contains(keys, key), true)
	}
	expectText(t, w.onBranch(parse[api.GoalState](w, out), "names.txt"), "AGENTOS_PROMPT_FILE", "AGENTOS_MCP_URL", "AGENTOS_TOKEN", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")

	parameter, served := regexp.MustCompile(`\{\w+\}`), map[string]bool{}
	for path, methods := range get[struct{ Paths map[string]map[string]any }](w, "/openapi.json").Paths {
		for method := range methods {
			served[method+parameter.ReplaceAllString(strings.TrimPrefix(path, api.Prefix), "_")] = true
		}
	}
	for route := range strings.FieldsSeq(`
post/projects get/projects/_ put/projects/_/yaml get/projects/_/yaml get/projects/_/agents put/projects/_/agents/_ get/projects/_/skills post/projects/_/skills
get/projects/_/files get/projects/_/files/content put/projects/_/files/content delete/projects/_/files/content get/projects/_/triggers get/projects/_/automations
post/projects/_/tasks patch/projects/_/tasks/_ post/projects/_/tasks/_/run post/projects/_/templates/_/instantiate
post/projects/_/goals post/projects/_/goals/_/approve-dod post/projects/_/goals/_/pause
get/inbox post/inbox/_/reply post/inbox/_/decide get/sessions get/sessions/_ get/sessions/_/live
post/goals get/goals/_ patch/goals/_ post/goals/_/approve post/goals/_/pause post/goals/_/resume post/goals/_/cancel
get/goals/_/plans post/goals/_/plans/_/approve get/goals/_/evaluations get/artifacts/_ get/evidence/_
get/runs get/runs/_ get/runs/_/events post/runs/_/retry post/runs/_/fork post/runs/_/handoff post/runs/_/escalate post/runs/_/cancel
get/agents post/agents post/agents/_/profiles get/capabilities
get/settings/backends get/settings/execution-targets get/settings/policies get/settings/budgets`) {
		expect(t, "the API has "+route, served[route], true)
	}
}

func TestAgentsGoalsAndSettingsByTheirOtherRoutes(t *testing.T) {
	w := newWorld(t, broken)
	w.configure("policy: {deny: [tool.destructive]}\n")
	w.declare("policy: {hosts: []}\n")
	post := func(status int, path, body string) string {
		t.Helper()
		answer := w.request(http.MethodPost, api.Prefix+path, w.server().Token, body, "Content-Type", "application/json")
		expect(t, "POST "+path+" "+answer.body, answer.status, status)
		return answer.body
	}
	const scribe = `{"name":"scribe","profile":{"command":"echo one"}}`
	first := parse[api.AgentReach](w, post(http.StatusCreated, "/agents?project=acme", scribe))
	post(http.StatusConflict, "/agents?project=acme", scribe)
	post(http.StatusNotFound, "/agents/scribe/profiles", `{"command":"true"}`)
	second := parse[api.AgentReach](w, post(http.StatusCreated, "/agents/scribe/profiles?project=acme", `{"command":"echo two"}`))
	expect(t, "a new profile", second.ID != first.ID && second.Command == "echo two", true)
	for project, has := range map[string]bool{"acme": true, "default": false} {
		agents := get[store.Page[api.AgentReach]](w, "/agents?project="+project).Items
		expect(t, project+" has it", slices.ContainsFunc(agents, func(a api.AgentReach) bool { return a.Name == "scribe" }), has)
	}

	policies := get[api.Policies](w, "/settings/policies?project=acme")
	expect(t, "policies", fmt.Sprint(policies.Organization.Deny, policies.Project.Hosts != nil), "[tool.destructive] true")
	backends := get[store.Page[intake.BackendState]](w, "/settings/backends").Items
	codex := backends[slices.IndexFunc(backends, func(b intake.BackendState) bool { return b.Name == "codex" })]
	expect(t, "a harness that is missing", codex.Install, "agentos harness install codex")

	goal := w.goal(0, "goal", "create", "Find it", "--check", fixedCheck, "--command", "cp $AGENTOS_PROMPT_FILE brief.txt; echo begun; sleep "+newMarker())
	w.agentos(2, "goal", "edit", goal.ID, "--objective", " ")
	expect(t, "its title follows", w.goal(0, "goal", "edit", goal.ID, "--objective", "Find the ANSWER").Title, "Find the ANSWER")
	post(http.StatusNotFound, "/projects/default/goals/"+goal.ID+"/approve-dod", "")
	post(http.StatusOK, "/projects/acme/goals/"+goal.ID+"/approve-dod", "")
	w.await(goal, printed("begun"))
	goal = parse[api.GoalState](w, post(http.StatusOK, "/projects/acme/goals/"+goal.ID+"/pause", ""))
	expect(t, "status", goal.Status, domain.Paused)
	expectText(t, w.onBranch(goal, "brief.txt"), "Find the ANSWER")
}

func TestSessionsAreListedAcrossRunsAndFollowedOneByOne(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.declare("agents: {asker: {command: %s}, failer: {command: 'exit 1'}}", shellAgent(`tool task_attach '{"name":"a","content":"x"}'; tool inbox_ask '`+question("Which colour?", "1h")+`'`))
		phases := func(query string) (all []string) {
			for _, session := range get[store.Page[domain.AgentSession]](w, "/sessions?"+query).Items {
				all = append(all, session.Agent+" "+session.Phase)
			}
			return all
		}
		goal := w.run(0, "echo elsewhere; "+fix, "--project", "default")
		w.task(3, "failer")
		task := w.task(4, "asker")
		expect(t, "all", fmt.Sprint(phases("")), "[asker waiting-inbox failer failed builder destroyed]")
		expect(t, "filtered", fmt.Sprint(phases("project=default"), phases("agent=failer"), phases("status=running")), "[builder destroyed] [failer failed] [asker waiting-inbox]")
		next := get[store.Page[domain.AgentSession]](w, "/sessions?limit=2").Next
		expect(t, "the second page", fmt.Sprint(phases("cursor="+next)), "[builder destroyed]")

		asker, live := task.Run.Question.AttemptID, make(chan string)
		go func() {
			live <- w.request(http.MethodGet, api.Prefix+"/sessions/"+asker+"/live", w.server().Token, "").body
		}()
		w.answer(task, "2")
		expectText(t, <-live, "The operator chose: Blue", string(domain.EventAttemptEnded))
		expectText(t, get[api.SessionDetail](w, "/sessions/"+asker).ToolCalls[0].Text, "task_attach")

		attempts := w.detail(goal).Attempts
		streamed := w.request(http.MethodGet, api.Prefix+"/sessions/"+attempts[0].ID+"/live", w.server().Token, "").body
		expect(t, "its own events, and a check's", [2]bool{strings.Contains(streamed, "elsewhere"), strings.Contains(streamed, `"attemptId":"`+attempts[1].ID)}, [2]bool{true, false})
		expectText(t, w.agentos(1, "session", "show", attempts[1].ID).stderr, "agentos session list")
	})
}

func TestEveryTestThatTheReadmeNamesExists(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	// A name is `TestX` in this package, `decide.TestX` in internal/decide, or `inbox.spec.ts: its first words` in web/tests.
	named := regexp.MustCompile("`(?:([\\w/]+)\\.)?(Test\\w+)`|`(\\w+\\.spec\\.ts): ([^`]+)`").FindAllStringSubmatch(string(readme), -1)
	if len(named) < 34 {
		t.Errorf("it names %d tests, which is fewer than it has requirements", len(named))
	}
	for _, name := range named {
		files, declaration := "*_test.go", "\nfunc "+name[2]+"("
		if name[1] != "" {
			files = filepath.Join("../internal", name[1], files)
		} else if name[3] != "" {
			files, declaration = filepath.Join("../web/tests", name[3]), `test("`+name[4]
		}
		paths, _ := filepath.Glob(files) // the pattern is sound
		if !slices.ContainsFunc(paths, func(path string) bool {
			source, _ := os.ReadFile(path) // one that cannot be read declares nothing
			return strings.Contains(string(source), declaration)
		}) {
			t.Errorf("%s is not in %s", name[0], files)
		}
	}
}
