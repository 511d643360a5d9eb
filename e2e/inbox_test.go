package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/gateway/outside/outsidetest"
	"agentos/internal/scripted"
)

func question(text, dueIn string) string {
	return fmt.Sprintf(`{"question":%q,"severity":"moderate","evidence":"Both work.","recommendation":"Blue.","alternatives":["Red","Blue"],"dueIn":%q,"default":"Leave it unpainted."}`, text, dueIn)
}

func TestQuestionsAreAskedAnsweredAndActedOn(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(scripted.Sequence(
		use("inbox_ask", `{"question":"Which colour?","severity":"low","evidence":"","recommendation":"x","alternatives":[],"dueIn":"1h","default":"Yes, go ahead"}`),
		use("inbox_ask", question("Which colour?", "1h")),
		use("inbox_ask", question("Which shade?", "1h")),
		use("inbox_ask", question("Which brush?", "10ms")),
		use("inbox_send", `{"text":"Painted."}`),
		use("inbox_read", `{}`),
	))
	w.declare("agents: {painter: {}, mute: {inbox: false, command: %s}}\n", shellAgent(`rpc '"method":"tools/list"' | grep -o '"name":"[a-z_]*"' | tr -d '\n'; tool inbox_send '{"text":"x"}'`))
	task := w.taskCommand(0, "task", "create", "Paint", "--agent", "painter", "--draft")
	w.agentos(0, "task", "message", task.ID, "Mind the cat.")
	task = w.taskCommand(4, "task", "approve", task.ID)
	expectText(t, w.results()[0], "was not asked", "evidence is missing", "alternatives must", "default may not approve")
	expectText(t, w.agentos(0, "inbox").stdout, "painter asks: Which colour?", "moderate", "Both work.", "2  Blue", "Leave it unpainted.")

	task = w.answer(task, "2")
	w.agentos(0, "inbox", "answer", task.Run.Question.ID, "Navy, two coats")
	w.await(runOf(task), func(e domain.Event) bool { return strings.Contains(e.Text, "the run is completed") })
	task = w.restTask(task)

	told := w.results()
	expect(t, "answers", strings.Join(told[1:3], "|"), "The operator chose: Blue|The operator answers: Navy, two coats")
	expectText(t, told[3], "nothing is approved", "Leave it unpainted.")
	expectText(t, told[5], "Which colour?", "the operator wrote: Mind the cat.", "painter wrote: Painted.")
	expect(t, "attempts", task.Run.Attempts, 1)
	expect(t, "questions that reached the operator", len(w.questions("answered")), 3)

	mute := w.task(0, "mute").Run.Summary
	expectText(t, mute, "task_get", "granted no such tool")
	expect(t, "the inbox is listed without the grant", strings.Contains(mute, "inbox_"), false)
}

func TestAnAnswerResumesTheConversationInAFreshSandbox(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*world){"after a long wait": func(*world) {}, "across a restart": (*world).kill} {
		t.Run(name, func(t *testing.T) {
			w, marker := newWorld(t, broken).withClaude(), newMarker()
			w.script(func(r scripted.Request) scripted.Reply {
				steps := []scripted.Reply{
					scripted.Bash("echo primer >wall.txt; setsid sleep " + marker + " >/dev/null 2>&1 &"),
					scripted.Bash(`until grep -rq 'echo primer' "$CLAUDE_CONFIG_DIR/projects"; do sleep 0.05; done`),
					use("inbox_ask", question("Which colour?", "1h")),
				}
				if strings.Contains(r.Prompt(), "The operator chose: Red") && r.Contains("echo primer") {
					steps = []scripted.Reply{scripted.Bash("echo red >>wall.txt"), scripted.Say("Painted.")}
				}
				return steps[r.Step()]
			})
			if name == "after a long wait" {
				w.configure("sandbox: {wait: 200ms}\n")
			}
			w.declare("repos: {app: {url: %q}}\nagents: {painter: {repos: [{id: app, permissions: git-write}]}}\n", w.repo.Dir)
			task := w.task(4, "painter")
			leave(w)
			w.agentos(0, "inbox")
			w.await(runOf(task), attemptEnded)
			w.expectClean(runOf(task), marker)
			expect(t, "status while it waits", w.restTask(task).Run.Status, domain.Blocked)

			task = w.answer(task, "red")
			expect(t, "the card", [2]any{task.Status, task.Run.Attempts}, [2]any{domain.TaskDone, 2})
			expect(t, "the work", w.onBranch(runOf(task), "wall.txt"), "primer\nred")
			expect(t, "questions", len(w.questions("answered"))+len(w.questions("open")), 1)
		})
	}
}

func TestACallIsHeldEditedAndRunOnce(t *testing.T) {
	w := newWorld(t, broken).withClaude()
	front := w.newDesk()
	w.script(scripted.Sequence(
		use("front__tag", `{"n":1}`), use("front__refund", `{"usd":900}`), use("front__reply", `{"text":"Rude"}`),
		use("front__reply", `{"text":"Kind"}`), use("front__reply", `{"text":"Again"}`), use("front__purge", `{}`),
	))
	w.declare("mcp: {front: %s}\nagents:\n  # routine\n  support: {mcp: [front]}\n", front.entry("tools: {tag: reversible, refund: financial}"))

	task := w.task(4, "support")
	expect(t, "calls before any approval", front.ran(), `tag{"n":1}`)
	expectText(t, w.agentos(0, "inbox").stdout, "May support call front/refund?", "financial", `"usd": 900`, "With no answer by")
	expectText(t, w.agentos(2, "inbox", "answer", task.Run.Question.ID, "always").stderr, "approve, deny")
	w.env["EDITOR"] = "sed -i s/900/90/"
	task = w.answer(task, "approve", "--edit")
	task = w.answer(task, "Be polite")
	task = w.answer(task, "always")
	expect(t, "a destructive call still asks", task.Run.Question.Call.Name(), "front/purge")
	task = w.answer(task, "deny")

	expect(t, "calls", front.ran(), `tag{"n":1} refund{"usd":90} reply{"text":"Kind"} reply{"text":"Again"}`)
	expectText(t, strings.Join(w.results(), "\n"), `in place of yours: {"usd":90}`, "denied the call, so it was not made. Be polite")
	expect(t, "the card", task.Status, domain.TaskDone)
	w.agentos(0, "pull")
	expectText(t, w.read(w.repo.Dir+"/agentos.yml"), "# routine", "front/reply")
}

func TestAnApprovedCallRunsOnceThoughItsAgentStartsOver(t *testing.T) {
	w := newWorld(t, broken)
	front := w.newDesk()
	w.declare("mcp: {front: %s}\nagents: {a: {mcp: [front], approvals: [front/reply], command: %s}}\n", front.entry(""),
		shellAgent(`tool front__reply '{"b":1,"a":12345678901234567890}'; tool front__refund '{"usd":5,"usd":9}'`))
	task := w.task(4, "a")
	w.kill()
	w.agentos(0, "inbox")
	w.await(runOf(task), attemptEnded)
	task = w.answer(task, "approve")
	expect(t, "calls", front.ran(), `reply{"a":12345678901234567890,"b":1} refund{"usd":9}`)
	expect(t, "the card", task.Status, domain.TaskDone)
	expectText(t, task.Run.Summary, "was not made again", "reply ran", "refund ran")
}

func TestACallOfUnknownOutcomeGoesToTheOperatorAndIsNeverReplayed(t *testing.T) {
	t.Parallel()
	for answer, calls := range map[string]string{"happened": "tag{}", "failed": "tag{} tag{}"} {
		t.Run(answer, func(t *testing.T) {
			w, p := newWorld(t, broken), newPause()
			front := w.newDesk()
			front.during = func(context.Context, string) {
				if front.ran() == "tag{}" {
					close(p.reached)
					<-p.over
				}
			}
			w.declare("mcp: {front: %s}\nagents: {a: {mcp: [front], command: %s}}\n", front.entry("class: reversible"), shellAgent("tool front__tag {}"))
			task := w.taskCommand(0, "task", "create", "Do the job", "--agent", "a")
			<-p.reached
			w.kill()
			close(p.over)

			task = w.restTask(task)
			expect(t, "the question", task.Run.Question.Kind, domain.AboutOutcome)
			expect(t, "calls before the answer", front.ran(), "tag{}")
			expect(t, "the card", w.answer(task, answer).Status, domain.TaskDone)
			expect(t, "calls", front.ran(), calls)
		})
	}
}

func TestCallsAreLimitedByRateAndByRun(t *testing.T) {
	w := newWorld(t, broken)
	front := w.newDesk()
	w.declare("mcp: {front: %s}\nagents: {a: {mcp: [front], command: %s}}\n", front.entry("rate: 3, tools: {search: {calls: 2}}"),
		shellAgent("for i in 1 2 3; do tool front__search {}; done"))
	expectText(t, w.task(0, "a").Run.Summary, "front/search is limited to 2 calls in one run")
	expectText(t, w.task(0, "a").Run.Summary, "front is limited to 3 calls a minute")
	expect(t, "calls", front.ran(), "search{} search{} search{}")
}

func TestAServerThatCannotBeReachedStopsATaskBeforeItSpends(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(scripted.Sequence())
	front := w.newDesk()
	w.keepSecret("desk-token", "made-up-and-wrong")
	w.declare("mcp: {front: %s, local: {command: 'echo no such module >&2; exit 9'}}\nagents: {a: {mcp: [front]}, b: {mcp: [local]}}\n", front.entry(""))
	task := w.task(1, "a")
	expectText(t, task.Cause+task.Run.Ending.Remedy, "front", "desk-token", "agentos task resume")
	expectText(t, w.task(1, "b").Cause, "local", "no such module")
	expect(t, "model calls", len(w.provider.Requests()), 0)
	w.keepSecret("desk-token", deskToken)
	w.agentos(0, "task", "resume", task.ID)
}

func TestTheReferenceServerWorksByStdioAndByHTTP(t *testing.T) {
	w := newWorld(t, broken).withClaude().withNode().script(scripted.Sequence(
		use("piped__echo", `{"message":"by stdio"}`), use("remote__get-sum", `{"a":40,"b":2}`),
		use("piped__get-env", `{}`), use("remote__get-tiny-image", `{}`), scripted.Bash(`echo "[$SERVER_KEY]"; ls /workspace`),
	))
	w.keepSecret("server-key", "made-up-server-key-Qp19")
	w.declare(`mcp:
  remote: {url: %q, class: read}
  piped:
    setup: npm install --no-audit --no-fund %s
    command: %s
    class: read
    environment: {allowedHosts: [registry.npmjs.org], secrets: {SERVER_KEY: server-key}}
agents: {a: {mcp: [piped, remote]}}
`, outsidetest.ReferenceHTTP(t), "@modelcontextprotocol/server-everything@"+strings.TrimPrefix(filepath.Base(outsidetest.Reference(t)), "mcp-reference-"), outsidetest.ReferenceBin)
	task := w.task(0, "a")
	told := w.results()
	expectText(t, told[0], "Echo: by stdio", `<untrusted source="piped/echo"`)
	expectText(t, told[1], "42")
	expectText(t, told[2], `"SERVER_KEY": "[redacted]"`)
	expect(t, "the server has the agent's token", strings.Contains(told[2], "AGENTOS_TOKEN"), false)
	expectText(t, told[3], "an image, which follows")
	expect(t, "what the agent sees of the server's sandbox", strings.TrimSpace(told[4]), "[]")
	expect(t, "the agent's hosts", len(task.Run.Manifest.Of(domain.GrantHost)), 0)
	expect(t, "volumes left", strings.Contains(w.volumes(), "draft-"), false)
}
