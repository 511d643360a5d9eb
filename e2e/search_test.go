package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
	"agentos/internal/scripted"
)

// searchBound is the use bound with which a request offers the provider's web search, or 0.
func searchBound(r scripted.Request) int64 {
	return gjson.GetBytes(r.Body, `tools.#(type=="web_search_20250305").max_uses`).Int()
}

func TestClaudeSearchesTheWebOnlyByGrant(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		switch {
		case searchBound(r) > 0:
			return scripted.Reply{Text: "The answer is 42.", Searches: searchBound(r)}
		case r.Step() == 0 && gjson.GetBytes(r.Body, `tools.#(name=="WebSearch")`).Exists():
			return scripted.Reply{Tool: "WebSearch", Input: map[string]string{"query": "the answer"}}
		}
		return scripted.Say("Done.")
	})
	w.declare("policy: {webSearches: 2}\nagents:\n  a: {model: sonnet}\n")
	without := w.task(0, "a")
	expect(t, "calls without the grant", len(w.provider.Requests()), 1)

	expectText(t, w.agentos(0, "agent", "update", "a", "--web-searches", "3", "--project", "acme").stdout, "search the web, 3 times in each model call")
	expectText(t, strings.Join(strings.Fields(w.agentos(0, "agent", "show", "a").stdout), " "), "web searches per call 2 granted by the agent, narrowed by the project")
	with := w.task(0, "a")
	requests := w.provider.Requests()
	if len(requests) != 4 {
		t.Fatalf("%d calls, want one without the grant and three with it", len(requests))
	}
	expect(t, "the bound that the provider got", searchBound(requests[2]), 2)
	expectText(t, requests[3].LastToolResult(), "The answer is 42.")
	expect(t, "spend", without.Run.Spend+with.Run.Spend, w.provider.Meter())
	expect(t, "it includes two searches", with.Run.Spend > 2*domain.Cent, true)
}

func TestRevokingWebSearchRefusesTheNextOne(t *testing.T) {
	const project = "agents:\n  a: {%scommand: %s}\n"
	w := newWorld(t, broken).script(func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "Found.", Searches: 1} })
	offering := func(tool string) string {
		return strings.Replace(callModel("claude-haiku-5-5", 100), `"messages"`, `"tools":[{"type":"`+tool+`"}],"messages"`, 1)
	}
	agent := shellAgent(offering("web_fetch_20250910") + " && exit 1; if " + offering("web_search_20250305") + "; then echo searched; sleep 9999; fi")
	w.declare(project, "webSearches: 1, ", agent)
	task := w.taskCommand(0, "task", "create", "Look it up", "--agent", "a")
	w.await(runOf(task), printed("searched"))

	w.declare(project, "", agent)
	w.await(runOf(task), func(e domain.Event) bool { return strings.Contains(e.Text, `"web_search_20250305" is not granted`) })
	task = w.restTask(task)
	expect(t, "how the first attempt ended", w.detail(runOf(task)).Attempts[0].End.Reason, domain.EndRevoked)
	expect(t, "calls that reached the provider", len(w.provider.Requests()), 1)
	expect(t, "spend", task.Run.Spend, w.provider.Meter())
	expect(t, "whole cents of it", task.Run.Spend/domain.Cent, 1)
}
