package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"agentos/internal/domain"
)

func attemptEnded(e domain.Event) bool { return e.Type == domain.EventAttemptEnded }

func TestACallRepeatedWhileItRunsIsSentOnce(t *testing.T) {
	w, running, repeated := newWorld(t, broken), make(chan struct{}), make(chan struct{})
	front := w.newDesk()
	front.during = func(context.Context, string) {
		if front.ran() == `refund{"usd":5}` {
			close(running)
			<-repeated
		}
	}
	gate := newCounter(t, func(n int) bool {
		if <-running; n == 2 {
			close(repeated)
		}
		return true
	})
	// The first client gives up, as one with a timeout would, and so never learns the result.
	agent := fmt.Sprintf(`tool front__refund '{"usd":5}' & %s; kill $(cat /proc/$!/task/*/children); wait
		tool front__refund '{"usd":5}' & %[1]s; wait`, gate.call)
	w.declare("mcp: {front: %s}\nagents: {a: {mcp: [front], approvals: [front/refund], environment: {allowedHosts: [%q]}, command: %s}}\n",
		front.entry("tools: {refund: financial}"), gate.host, shellAgent(agent))
	expectText(t, w.task(0, "a").Run.Summary, "refund ran")
	expect(t, "calls", front.ran(), `refund{"usd":5}`)
}

func TestAnAnswerServesOnlyTheQuestionThatWasAsked(t *testing.T) {
	w := newWorld(t, broken)
	w.configure("sandbox: {wait: 200ms}\n")
	ask := func(table string) string {
		return "tool inbox_ask '" + strings.Replace(question("May I drop this table?", "1h"), "Both work.", table, 1) + "'"
	}
	w.declare("agents: {a: {command: %s}}\n", shellAgent(`if grep -q 'Attempt 2' $AGENTOS_PROMPT_FILE; then `+ask("customers")+"; else "+ask("scratch")+"; fi"))
	task := w.task(4, "a")
	w.await(runOf(task), attemptEnded)
	if task = w.answer(task, "Yes"); task.Run.Question == nil {
		t.Fatalf("the second question got the first one's answer: %s", task.Run.Summary)
	}
	expectText(t, w.agentos(0, "inbox").stdout, "customers")
}

func TestAnApprovedCallIsSentThoughItsAgentNeverAsksAgain(t *testing.T) {
	w := newWorld(t, broken)
	front := w.newDesk()
	w.configure("sandbox: {wait: 200ms}\n")
	w.declare("mcp: {front: %s}\nagents: {a: {mcp: [front], command: %s}, b: {mcp: [front], command: %s}}\n", front.entry("rate: 1"),
		shellAgent(`grep -q 'Attempt 2' $AGENTOS_PROMPT_FILE || tool front__reply '{"to":"a\u202eb"}'`), shellAgent("tool front__search {}"))
	task := w.task(4, "a")
	expectText(t, w.agentos(0, "inbox").stdout, `a\u202eb`)
	w.await(runOf(task), attemptEnded)
	w.task(0, "b") // takes the minute's one call
	w.answer(task, "approve")
	expect(t, "calls", strings.Count(front.ran(), "reply"), 1)
}

func TestAMisspeltToolStopsTheTask(t *testing.T) {
	w := newWorld(t, broken)
	front := w.newDesk()
	for spelling, status := range map[string]int{"purge": 0, "prge": 1} {
		w.declare("mcp: {front: %s}\nagents: {a: {mcp: [front], command: 'true'}}\n", front.entry("class: read, tools: {"+spelling+": destructive}"))
		expect(t, "the cause names it", strings.Contains(w.task(status, "a").Cause, spelling), status != 0)
	}
}

func TestAlwaysIsNotOfferedWherePolicyForbidsIt(t *testing.T) {
	w := newWorld(t, broken)
	front := w.newDesk()
	w.declare("policy: {deny: [tool.standing]}\nmcp: {front: %s}\nagents: {a: {mcp: [front], command: %s}}\n", front.entry(""), shellAgent("tool front__reply {}"))
	task := w.task(4, "a")
	expectText(t, w.agentos(2, "inbox", "answer", task.Run.Question.ID, "always").stderr, "approve, deny")
	w.answer(task, "approve")
	expect(t, "calls", front.ran(), "reply{}")
}

func TestAResumedTaskTakesItsAgentAsItIsNow(t *testing.T) {
	w := newWorld(t, broken).script(nil)
	w.declare("agents: {a: {model: claude-opus-5-6, command: 'exit 1'}}\n")
	task := w.task(3, "a")
	w.declare("agents: {a: {model: claude-haiku-5-5, command: 'true'}}\n")
	w.agentos(0, "task", "resume", task.ID)
	expect(t, "models", strings.Join(w.restTask(task).Run.Manifest.Resources(domain.GrantModel), " "), "claude-haiku-5-5")
}

func TestAServersOwnSandboxGoesWithItsGrant(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	server := "sleep " + marker + ` </dev/null >/dev/null & exec python3 -u -c '
import json, sys
results = {"initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}, "tools/list": {"tools": []}}
for request in map(json.loads, sys.stdin):
    answer = {"result": results[request["method"]]} if request["method"] in results else {"error": {"code": -32601, "message": "no"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}))
'`
	const agent = "command: 'echo started; grep -q \"Attempt 2\" $AGENTOS_PROMPT_FILE || sleep 600'"
	w.declare("mcp: {s: {command: %q, environment: {allowedHosts: [api.acme.test]}}}\nagents: {a: {mcp: [s], %s}}\n", server, agent)
	task := w.taskCommand(0, "task", "create", "Do the job", "--agent", "a")
	w.await(runOf(task), printed("started"))
	expect(t, "the server's processes", len(processesWith(marker)), 1)
	w.declare("agents: {a: {%s}}\n", agent)
	w.expectClean(runOf(w.restTask(task)), marker)
}

func TestOutsideSpendIsBookedAndCapped(t *testing.T) {
	w := newWorld(t, broken)
	front := w.newDesk()
	const entry = "mcp: {front: %s}\nagents: {a: {mcp: [front], command: %s}}\n"
	w.declare(entry, front.entry("class: read, cost: 0.40"), shellAgent("for i in 1 2 3 4; do tool front__search {}; done; true"))
	for _, c := range []struct {
		flag, says string
		calls      int
	}{{"--outside-budget=1", "$0.20 is left of the cap on outside spend", 2}, {"--budget=1.30", "$0.10 is left of the budget", 3}, {"--budget=2", "", 4}} {
		before := strings.Count(front.ran(), "search")
		task := w.task(0, "a", c.flag)
		expect(t, "calls", strings.Count(front.ran(), "search")-before, c.calls)
		expect(t, "spend", task.Run.Spend, domain.Money(c.calls)*40*domain.Cent)
		expectText(t, task.Run.Summary, c.says)
	}
	expectText(t, w.agentos(0, "costs").stdout, "outside tools $3.60")
}

func TestAPriceComesBackOnlyIfTheCallCertainlyDidNotRun(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		front := w.newDesk()
		front.faults = map[string]error{
			"tag":    &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no such ticket"},
			"search": &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "it broke half way"},
		}
		w.declare("mcp: {front: %s}\nagents: {a: {mcp: [front], command: %s}}\n", front.entry("class: read, cost: 0.40"),
			shellAgent("for name in tag tag tag search search search; do tool front__$name {}; done; true"))
		task := w.task(0, "a", "--outside-budget=1")
		expect(t, "calls", front.ran(), "tag{} tag{} tag{} search{} search{}")
		expect(t, "spend", task.Run.Spend, 80*domain.Cent)
		expectText(t, task.Run.Summary, "The call did not run", "front did not answer", "$0.20 is left of the cap on outside spend")
		expectText(t, w.agentos(0, "costs").stdout, "outside tools $0.80")
	})
}
