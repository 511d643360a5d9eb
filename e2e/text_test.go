package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// unruly starts like an option, clears a screen, writes to a clipboard, turns text around and forges a line.
const unruly = "--unruly $(touch pwned) \x1b[2J\x1b]52;c;aGk=\a\rover\u009b\u202e\u2028\x00\nforged line"

var acting = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x{7f}-\x{9f}\x{2028}-\x{202e}]`)

func expectOnlyText(t *testing.T, where, text string) {
	t.Helper()
	if found := acting.FindString(text); found != "" || !strings.Contains(text, "unruly") {
		t.Errorf("%s must show the text, and no %q: %q", where, found, text)
	}
}

// expectShownAsText runs each command with and without --json.
func (w *world) expectShownAsText(commands ...string) {
	w.t.Helper()
	for _, command := range commands {
		for _, args := range [][]string{strings.Fields(command), strings.Fields(command + " --json")} {
			shown := w.start(args...)().String()
			if expectOnlyText(w.t, command, shown); strings.Contains(shown, "\nforged") {
				w.t.Errorf("%s starts a line with another's text:\n%s", command, shown)
			}
		}
	}
}

func unrulyJSON() string {
	encoded, _ := json.Marshal(unruly)
	return string(encoded)
}

func TestAnAgentsTextStaysText(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		service, _ := w.subscribed()
		calls := strings.ReplaceAll(`
[ -e answer.txt ] && grep -q 42 answer.txt && exit
tool task_attach '{"name":TEXT,"content":"x"}' | grep -q 'not a file name' && tool task_attach '{"name":"--unruly","content":TEXT}' &&
tool task_note '{"text":TEXT}' && tool memory_propose '{"text":TEXT}' | grep -q 'must be plain text' &&
tool memory_propose '{"text":"--unruly\nforged line"}' && tool task_finish '{"summary":TEXT}' || exit
said=$(printf '%s\033[2J\a\rover\302\233\342\200\256\nforged line' --unruly)
printf '%s\n' "$said"; touch -- "$said"; `+fix+`; git add -A; git commit -qm "$said"
tool inbox_ask '{"question":TEXT,"severity":"high","evidence":TEXT,"recommendation":TEXT,"alternatives":[TEXT],"dueIn":"1h","default":TEXT}'`, "TEXT", unrulyJSON())
		w.crew(map[string]string{
			"planner": strings.ReplaceAll(`tool plan_submit '{"confidence":"high","tasks":[{"key":"a","name":TEXT,"description":"x"}]}' | grep -q 'a name of one line' &&
tool plan_submit '{"confidence":"high","tasks":[{"key":"a","name":"--unruly $(touch pwned)","description":TEXT}]}'`, "TEXT", unrulyJSON()),
			"reviewer": "tool review_submit '" + strings.ReplaceAll(`{"verdict":"approve","confidence":"high","summary":TEXT}`, "TEXT", unrulyJSON()) + "'",
		})
		started := w.agentos(4, "run", "--check", fixedCheck, "--risk", "moderate", "--command", parse[string](w, shellAgent(calls)), "--", strings.ReplaceAll(unruly, "\x00", ""))
		expectOnlyText(t, "run", started.String())
		goal := get[store.Page[api.GoalState]](w, "/goals").Items[0]
		push := w.pushed(service)
		expectOnlyText(t, "the push", push.Title+push.Body)
		w.expectShownAsText("inbox", "goal show "+goal.ID, "inbox answer "+w.questions("open")[0].ID+" 1")

		goal = w.rest(goal)
		expect(t, "status", goal.Status, domain.Completed)
		expect(t, "branch", goal.Branch, "agentos/unruly-touch-pwned-2j-52-c-agk-over-"+goal.ID[2:8])
		expectOnlyText(t, "git log", w.repo.Git("log", "--format=%B", goal.Branch))
		expect(t, "a command ran", strings.Contains(w.repo.Git("ls-tree", goal.Branch), "pwned"), false)
		proof, _ := w.export(goal)
		proposal := w.proposals("acme")[0].ID
		expectOnlyText(t, "proposal list", w.agentos(0, "proposal", "list").stdout)
		w.agentos(0, "proposal", "accept", proposal)
		w.expectShownAsText("goal list", "goal show "+goal.ID, "logs "+goal.ID, "routes show "+goal.ID, "verify "+proof,
			"proposal show "+proposal, "memory list", "postmortem request --facts-only "+goal.ID)
		for _, download := range [][]string{{"diff", goal.ID}, {"artifact", goal.Attached["--unruly"].ArtifactID}} {
			expectOnlyText(t, download[0], w.agentos(0, append(download, "--json")...).stdout)
		}
		expect(t, "the log holds a control character", acting.MatchString(w.read(w.home.Path("server.log"))), false)
	})
}

func TestASendersTextStaysText(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.declare(`agents: {echo: {command: 'cat $AGENTOS_PROMPT_FILE'}}
triggers: {in: {secret: hook, agent: echo, prompt: Sort it., title: "{{text}}", key: payload.text, fields: {text: payload.text}}}`)
		h := w.hook("acme", "in")
		const header = "unruly \u009b2J\u202e\xff"
		fire := h.send(http.StatusAccepted, header, fmt.Sprintf(`{"text":%s}`, strings.ReplaceAll(unrulyJSON(), `\u2028`, "\u2028")), "X-GitHub-Event", header)
		card := w.started(fire.ID)
		expect(t, "name", get[api.TaskState](w, "/tasks/"+card).Name, "unruly-touch-pwned-2J-52-c-aGk-over-forged-line")
		w.expectShownAsText("task list", "task show "+card, "logs "+card)
		expectOnlyText(t, "the fire", w.agentos(0, "trigger", "fires", "in", "--json").stdout)
		expectOnlyText(t, "the payload", w.agentos(0, "trigger", "payload", fire.ID, "--json").stdout)
		for _, path := range []string{"%00/in", "acme/%1b[2J%00", "%ff/in"} {
			hook{world: w, url: w.server().URL + "/hooks/" + path}.send(http.StatusUnprocessableEntity, "1", "{}")
		}
		w.exchange(http.StatusUnprocessableEntity, http.MethodGet, "/goals?q=%00", "")
	})
}
