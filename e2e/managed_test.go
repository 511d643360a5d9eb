package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"agentos/internal/api"
	"agentos/internal/backend/managed/managedtest"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
)

const saveWork = "sh /workspace/.agentos/hosted/save.sh"

var firstCommand = regexp.MustCompile("Before anything else, run: `(.*)`")

// obedient is a remote model that sets its sandbox up as it is told, and then takes the steps in the checkout.
func obedient(steps ...managedtest.Step) managedtest.Script {
	return func(turn managedtest.Turn) managedtest.Step {
		switch done := len(turn.Results); {
		case done == 0:
			return managedtest.Step{Bash: firstCommand.FindStringSubmatch(turn.Messages[0])[1]}
		case done <= len(steps):
			step := steps[done-1]
			if step.Bash != "" {
				step.Bash = "cd /workspace/*/ && " + step.Bash
			}
			return step
		case done == len(steps)+1 && strings.Contains(turn.Messages[len(turn.Messages)-1], "repeat your last message"):
			return managedtest.Step{Bash: saveWork}
		}
		return managedtest.Step{Say: strings.Join(turn.Results, "")}
	}
}

// inTheCloud opts in, and puts the fake service at the address of the world's provider.
func (w *world) inTheCloud(script managedtest.Script) *managedtest.Service {
	if w.provider == nil {
		w.script(scripted.Sequence())
	}
	service := managedtest.New(w.t, key, script, w.provider)
	w.env["ANTHROPIC_BASE_URL"] = service.URL
	w.configure("routing: {managedAgents: true}\n")
	return service
}

func (w *world) runManaged(status int, flags ...string) api.GoalState {
	w.t.Helper()
	return w.goal(status, append([]string{"run", "Find the answer", "--check", fixedCheck, "--backend", "managed", "--model", "sonnet"}, flags...)...)
}

func TestAPlannerIsRoutedToTheCloudAndABuilderIsForcedLocal(t *testing.T) {
	const plan = `{"confidence":"high","tasks":[{"key":"fix","name":"Fix it","description":"Write 42."}]}`
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		switch {
		case r.Step() > 0:
			return scripted.Say("Done.")
		case strings.Contains(r.Prompt(), "Plan all the work"):
			return use("plan_submit", plan)
		case strings.Contains(r.Prompt(), "You review this result"):
			return use("review_submit", approval)
		}
		return scripted.Bash(fix)
	})
	cloud := w.inTheCloud(obedient(managedtest.Step{Tool: "plan_submit", Input: plan}))
	w.declare("agents: {planner: {runner: cloud}, builder: {runner: local}}\n")
	story := func(flags ...string) string {
		goal := w.goal(0, append([]string{"run", "Find the answer", "--check", fixedCheck, "--risk", "moderate", "--model", "sonnet"}, flags...)...)
		var told []string
		for _, a := range agentAttempts(w, goal) {
			told = append(told, fmt.Sprintf("%s: %s on %s, as %s", a.Agent, a.Route.Backend, a.Route.Target, a.Routing.Reason))
		}
		w.expectClean(goal, "")
		return strings.Join(told, "\n")
	}

	expectText(t, story(), "planner: managed on managed, as the agent prefers cloud runners",
		"builder: claude-code on bubblewrap, as the agent prefers local runners", "reviewer: claude-code on bubblewrap")
	expect(t, "the day's spend", get[api.Budgets](w, "/settings/budgets").SpentToday, cloud.Billed()+w.provider.Meter())
	expectText(t, story("--runner", "local"), "planner: claude-code on bubblewrap, as the goal is bound to local runners")
	w.configure("")
	expectText(t, story(), "planner: claude-code on bubblewrap, as the agent prefers cloud runners, and none can take it")
	expect(t, "sessions, and what is left of them", fmt.Sprint(len(cloud.Bodies("POST /v1/sessions")), cloud.Left()), "1 []")
	expectText(t, w.agentos(1, "run", "Go", "--check", fixedCheck, "--backend", "managed").stderr, "Claude Managed Agents is off", "managedAgents: true")
	expectText(t, w.agentos(1, "run", "Go", "--check", fixedCheck, "--runner", "cloud").stderr, "the goal is bound to cloud runners")
}

func TestManagedWorkComesBackOverACutStreamAndIsCheckedHere(t *testing.T) {
	w := newWorld(t, repotest.Files{"old.txt": "an old secret\n"})
	w.repo.Git("rm", "--quiet", "old.txt")
	w.repo.Write(broken)
	w.repo.Write(repotest.Files{"CLAUDE.md": "Answer in few words.\n", "gone.txt": "x\n"})
	w.repo.Git("add", "--all")
	w.repo.Git("commit", "--quiet", "--message", "Start")
	cloud := w.inTheCloud(func(turn managedtest.Turn) managedtest.Step {
		// The first attempt gets it wrong, and says that it is right.
		if !strings.Contains(turn.Messages[0], "want 42, got 43") {
			return obedient(managedtest.Step{Bash: `echo 43 >answer.txt; rm gone.txt; printf '\0\1' >data.bin; git add -A; git commit -qm mine`})(turn)
		}
		return obedient(
			managedtest.Step{Bash: "echo commits: $(git rev-list --count HEAD), was: $(cat answer.txt)"},
			managedtest.Step{Tool: "task_note", Input: `{"text":"Noted from afar."}`},
			managedtest.Step{Bash: fix},
		)(turn)
	})
	cloud.StreamLength = 2

	goal := w.runManaged(0, "--allow-host", "api.example.com", "--allow-host", "db.example.com:5432")
	expect(t, "attempts", goal.Attempts, 2)
	expect(t, "the work", w.repo.Git("diff", "--name-status", "HEAD", goal.Branch), "M\tanswer.txt\nA\tdata.bin\nD\tgone.txt")
	expect(t, "where it was checked", get[domain.Evidence](w, "/evidence/"+goal.Criteria[0].EvidenceIDs[0]).Provenance.Target, "bubblewrap")
	expectText(t, goal.Summary, "commits: 2, was: 43", "The work is saved.")
	expect(t, "streams were cut", len(cloud.Bodies("GET /v1/sessions/{id}/events/stream")) > 4, true)
	calls := map[string]int{}
	for _, event := range w.expectChain(goal) {
		if event.Type == domain.EventToolCall || event.Type == domain.EventThread {
			calls[event.AttemptID+event.Text]++
			expect(t, "times that it was seen: "+event.Text, calls[event.AttemptID+event.Text], 1)
		}
	}
	expect(t, "calls and notes", len(calls), 3+5+1)

	expect(t, "networking", gjson.Get(cloud.Bodies("POST /v1/environments")[0], "config.networking|@pretty:{\"sortKeys\":true}|@ugly").Raw,
		`{"allow_mcp_servers":false,"allow_package_managers":false,"allowed_hosts":["api.example.com"],"type":"limited"}`)
	agent := gjson.Parse(cloud.Bodies("POST /v1/agents")[0])
	expectText(t, agent.Get("system").Str, "Answer in few words.")
	expect(t, "the service's tools that are off", agent.Get(`tools.#(type=="agent_toolset_20260401").configs.#(enabled==false)#.name`).Raw, `["web_fetch","web_search"]`)
	expect(t, "a builder cannot submit a review", agent.Get(`tools.#(name=="review_submit")`).Exists(), false)
	expect(t, "the key is in a body", strings.Contains(strings.Join(cloud.Bodies(""), ""), key), false)
	expect(t, "spend, and what is left at the provider", fmt.Sprint(goal.Spend, cloud.Left()), fmt.Sprint(cloud.Billed(), []string{}))
	w.expectClean(goal, "")
}

func TestAManagedSessionsOvershootStaysUnderTheCap(t *testing.T) {
	w := newWorld(t, broken)
	cloud := w.inTheCloud(func(turn managedtest.Turn) managedtest.Step {
		if len(turn.Results) < 2 {
			return obedient(managedtest.Step{Bash: "echo kept >first.txt; " + saveWork})(turn)
		}
		// Each request costs as much as the longest answer, and far more than the last step of the budget.
		return managedtest.Step{Bash: "true", Cost: 128 * domain.Cent}
	})
	poor := w.runManaged(3, "--budget", "1")
	expectText(t, poor.Ending.Cause, "a managed session's next request could take")
	expect(t, "requests with no money for one", len(cloud.Bodies("")), 0)

	goal := w.runManaged(3, "--budget", "6")
	expect(t, "reason", goal.StopReason, domain.StopSpend)
	expect(t, "the ledger against the provider's meter", goal.Spend, cloud.Billed())
	if billed := cloud.Billed(); billed > 6*domain.Dollar || billed < 4*domain.Dollar {
		t.Errorf("the provider billed %s under a cap of $6", billed)
	}
	expect(t, "the work so far", w.onBranch(goal, "first.txt"), "kept")
	expect(t, "what is left at the provider", len(cloud.Left()), 0)
	w.expectClean(goal, "")
}

func TestAManagedSessionIsRecalledAfterAKillAndACancel(t *testing.T) {
	w := newWorld(t, broken)
	var working atomic.Bool
	cloud := w.inTheCloud(func(turn managedtest.Turn) managedtest.Step {
		if working.Load() {
			return obedient(managedtest.Step{Bash: "cp first.txt answer.txt"})(turn)
		}
		return obedient(managedtest.Step{Bash: "echo 42 >first.txt; " + saveWork}, managedtest.Step{Bash: "sleep 9999"})(turn)
	})
	asleep := func(e domain.Event) bool { return e.Type == domain.EventToolCall && strings.Contains(e.Text, "sleep") }
	cancelled := w.runManaged(0, "--detach")
	w.await(cancelled, asleep)
	cancelled = w.goal(0, "goal", "cancel", cancelled.ID)
	expect(t, "the cancelled goal's work, and what is left", fmt.Sprint(w.onBranch(cancelled, "first.txt"), cloud.Left()), "42[]")

	goal := w.runManaged(0, "--detach")
	w.await(goal, asleep)
	w.kill()
	working.Store(true)
	goal = w.rest(goal)
	expect(t, "status", goal.Status, domain.Completed)
	expect(t, "spend, and what is left", fmt.Sprint(cancelled.Spend+goal.Spend, cloud.Left()), fmt.Sprint(cloud.Billed(), []string{}))
	w.expectClean(goal, "")
}

func TestTroubleAtTheManagedServiceSpendsNoAttempt(t *testing.T) {
	w := newWorld(t, broken)
	var failed atomic.Bool
	cloud := w.inTheCloud(func(turn managedtest.Turn) managedtest.Step {
		if !failed.Swap(true) {
			return managedtest.Step{Error: "model_overloaded_error", Say: "Overloaded"}
		}
		return obedient(managedtest.Step{Bash: fix})(turn)
	})
	w.env["ANTHROPIC_API_KEY"] = "sk-ant-made-up-and-wrong"
	goal := w.runManaged(4, "--max-attempts", "1")
	expectText(t, goal.Question.Question.Question, "rejected the API key")
	w.env["ANTHROPIC_API_KEY"] = key
	goal = w.goal(0, "goal", "resume", goal.ID)
	var causes []string
	for _, a := range agentAttempts(w, goal) {
		causes = append(causes, a.End.Cause)
	}
	expect(t, "the attempts' ends", strings.Join(causes, "; "), "anthropic rejected the API key; anthropic is failing or out of reach; ")
	expect(t, "spend, and what is left", fmt.Sprint(goal.Spend, cloud.Left()), fmt.Sprint(cloud.Billed(), []string{}))
}
