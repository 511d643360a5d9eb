package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/backend/acp"
	"agentos/internal/backend/codex"
	"agentos/internal/backend/harness"
	"agentos/internal/domain"
	"agentos/internal/scripted"
)

// at moves the world's provider from Anthropic's variables to those with another prefix.
func (w *world) at(prefix string) {
	address := w.env["ANTHROPIC_BASE_URL"] + "/v1"
	delete(w.env, "ANTHROPIC_BASE_URL")
	delete(w.env, "ANTHROPIC_API_KEY")
	w.env[prefix+"_BASE_URL"], w.env[prefix+"_API_KEY"] = address, key
}

// wrongThenRight mends the answer only if it has both the check's failure and its own first try in view.
func wrongThenRight(r scripted.Request) scripted.Reply {
	switch {
	case r.Step() > 0:
		return scripted.Say("Done.")
	case r.Contains("want 42, got 43") && r.Contains("a first guess"):
		return scripted.Bash(fix + "; env | grep -c made-up >keys.txt")
	}
	return scripted.Bash("echo 43 >answer.txt # a first guess")
}

func TestEachHarnessResumesAndProvesAGoalWithOneKey(t *testing.T) {
	for _, c := range []struct {
		release harness.Release
		prefix  string
	}{{codex.Release, "OPENAI"}, {acp.GrokRelease, "XAI"}} {
		t.Run(c.release.Backend, func(t *testing.T) {
			w := newWorld(t, broken).with(c.release).script(wrongThenRight)
			run := []string{"run", "Find the answer", "--check", fixedCheck}
			expectText(t, w.agentos(1, append(run, "--backend", c.release.Backend)...).stderr, "no API key", c.prefix+"_API_KEY")
			w.at(c.prefix)
			goal := w.goal(0, run...)
			expect(t, "the backend that the key chose", goal.Route.Backend, c.release.Backend)
			expect(t, "attempts, and keys in the sandbox", fmt.Sprint(goal.Attempts, " ", w.onBranch(goal, "keys.txt")), "2 0")
			expect(t, "spend", goal.Spend, w.provider.Meter())
			w.expectClean(goal, "")
		})
	}
}

func TestALocalModelIsFreeUnderATokenCap(t *testing.T) {
	w := newWorld(t, broken).with(acp.GrokRelease)
	w.provider = scripted.New("none", func(r scripted.Request) scripted.Reply {
		if r.Contains("Never stop") {
			return scripted.Bash(fmt.Sprint("echo ", r.Step()))
		}
		return wrongThenRight(r)
	})
	server := httptest.NewServer(w.provider)
	t.Cleanup(server.Close)
	w.configure(fmt.Sprintf("providers: {attic: {url: %s/v1, local: true, models: {small: {free: true, contextWindow: 128000}}}}", server.URL))
	flags := []string{"--check", fixedCheck, "--model", "small"}
	expectText(t, w.agentos(1, append([]string{"run", "Find the answer", "--backend", "codex"}, flags...)...).stderr, "attic", "does not speak")

	flags = append(flags, "--backend", "grok")
	goal := w.goal(0, append([]string{"run", "Find the answer"}, flags...)...)
	expect(t, "provider, spend and token cap", fmt.Sprint(goal.Route.ProviderName, " ", goal.Spend, " ", goal.Budget.Tokens), "attic $0.00 100000000")
	endless := w.goal(3, append([]string{"run", "Never stop", "--max-tokens", "150000"}, flags...)...)
	expectText(t, endless.Ending.Cause, "the budget is spent", "tokens")
}

func TestAHandoffFromClaudeCodeToCodexCompletesAGoal(t *testing.T) {
	w := newWorld(t, broken).withClaude().with(codex.Release).script(func(r scripted.Request) scripted.Reply {
		switch {
		case r.Step() > 0:
			return scripted.Say("Done.")
		case r.API == domain.Messages:
			return scripted.Bash("echo 42 >notes.txt")
		case strings.Contains(r.Prompt(), "offers you"):
			return scripted.Reply{Tool: "mcp__agentos__task_accept", Input: map[string]any{"accept": true, "reason": "I can."}}
		}
		return scripted.Bash("cp notes.txt answer.txt")
	})
	w.env["OPENAI_BASE_URL"], w.env["OPENAI_API_KEY"] = w.env["ANTHROPIC_BASE_URL"]+"/v1", key
	w.declare("agents: {expert: {model: gpt-6.1-terra, inherits: true}}\n")
	stuck := w.goal(3, "run", "Find the answer", "--check", fixedCheck, "--backend", "claude-code", "--max-attempts", "1")
	goal := w.goal(0, "goal", "handoff", stuck.ID, "expert")
	var backends []string
	for _, a := range w.detail(goal).Attempts {
		if a.Kind == domain.KindAgent {
			backends = append(backends, a.Route.Backend)
		}
	}
	expect(t, "who worked", fmt.Sprint(backends), "[claude-code codex codex]")
	expect(t, "the answer", w.onBranch(goal, "answer.txt"), "42")
	expect(t, "spend", goal.Spend, w.provider.Meter())
}

func TestAnotherBackendDoesNotTakeUpAConversation(t *testing.T) {
	w := newWorld(t, broken).with(acp.GrokRelease).with(codex.Release).script(scripted.Sequence(
		scripted.Bash("echo a first guess"), scripted.Reply{Status: http.StatusBadRequest}))
	w.at("OPENAI")
	const agents = "agents: {solver: {backend: %s, model: gpt-6.1-sol}}\n"
	w.declare(agents, "grok")
	task := w.task(3, "solver")
	w.declare(agents, "codex")
	expectText(t, w.agentos(0, "task", "resume", task.ID).stderr, "it was made by grok")
	requests := w.provider.Requests()
	expect(t, "Codex saw Grok's conversation", requests[len(requests)-1].Contains("echo a first guess"), false)
}

func TestATemplateFollowsTheKeyAndAResumeKeepsEachAgentsBounds(t *testing.T) {
	w := newWorld(t, broken).with(codex.Release).script(scripted.Sequence())
	w.at("OPENAI")
	w.declare(`agents: {first: {command: 'true', routing: local-only}, second: {prompt: Work.}}
templates: {t: {steps: [{name: A, agent: first}, {name: B, agent: second}]}}
`)
	chain := w.taskCommand(3, "task", "create", "--template", "t", "--budget", "0.01", "--follow")
	w.agentos(0, "task", "resume", chain.ID, "--budget", "2")
	expect(t, "status", w.restTask(chain).Run.Status, domain.Completed)
	attempts := agentAttempts(w, runOf(chain))
	expect(t, "the backend that the key chose", attempts[len(attempts)-1].Route.Backend, codex.Name)
	expect(t, "the bound on the finished step's agent", w.runs()[0].Routing.Agents["first"].Limit, domain.LocalOnly)
}

func TestATemplateUnderAPolicyNeedsNoKeyForTheDefaultModel(t *testing.T) {
	w := newWorld(t, broken).with(acp.GrokRelease)
	delete(w.env, "ANTHROPIC_API_KEY")
	server := httptest.NewServer(scripted.New("none", scripted.Sequence()))
	t.Cleanup(server.Close)
	w.configure(fmt.Sprintf("providers: {attic: {url: %s/v1, local: true, models: {small: {free: true, contextWindow: 128000}}}}", server.URL))
	const project = "agents: {a: {routing: %s}}\ntemplates: {t: {steps: [{name: A, agent: a}]}}\n"
	file := []string{"task", "create", "--template", "t", "--follow"}
	w.declare(project, domain.Explicit)
	expectText(t, w.agentos(1, file...).stderr, "for the agent a", "no API key")
	w.declare(project, domain.LocalOnly)
	expect(t, "the model", agentAttempts(w, runOf(w.taskCommand(0, file...)))[0].Route.Model, "small")
}

func TestTheRolesBesideASubscriberFollowTheKey(t *testing.T) {
	w := newWorld(t, broken).with(codex.Release).script(nil)
	w.at("OPENAI")
	w.keepSecret("mine", "made-up-subscription-token")
	w.declare("agents: {builder: {backend: codex, subscription: mine}}\n")
	reviewer := parse[api.DryRun](w, w.agentos(0, "run", "Find the answer", "--check", fixedCheck, "--dry-run", "--json").stdout).Crew["reviewer"].Route
	expect(t, "the reviewer's backend, and whether it has the subscription", fmt.Sprint(reviewer.Backend, " ", reviewer.Subscribed()), "codex false")
}
