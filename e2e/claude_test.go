package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
)

var goRepo = repotest.Files{
	"go.mod":      "module example.com/sum\n\ngo 1.22\n",
	"sum.go":      "package sum\n\nfunc Sum(a, b int) int { return a - b }\n",
	"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif got := Sum(2, 3); got != 5 {\n\t\tt.Fatalf(\"Sum(2, 3) = %d\", got)\n\t}\n}\n",
}

func TestClaudeFixesAFailingGoTest(t *testing.T) {
	w := newWorld(t, goRepo).withClaude().withGo().script(scripted.Sequence(
		scripted.Bash("sed -i 's/a - b/a + b/' sum.go && go test ./..."),
		scripted.Say("Sum subtracted."),
	))
	w.repo.Write(repotest.Files{"notes.txt": "mine\n"})
	before := snapshot(w)

	out := w.agentos(0, "run", "Fix the failing test", "--check", "go test ./...", "--budget", "5")

	expectText(t, out.stderr, "Started a server", "detected for go", "proxy.golang.org", "Uncommitted changes are left out (1 path): notes.txt", "Bash sed -i")
	expectText(t, out.stdout, "Completed and proven", "passed: 1 test", "Sum subtracted.", "git merge agentos/fix-the-failing-test-")
	listed := parse[struct{ Items []api.GoalState }](w, w.agentos(0, "goal", "list", "--json").stdout)
	goal := w.goal(0, "goal", "show", listed.Items[0].ID)
	expect(t, "status", goal.Status, domain.Completed)
	expect(t, "attempts", goal.Attempts, 1)
	expect(t, "criterion", goal.Criteria[0].Status, domain.Passed)
	expect(t, "spend", goal.Spend, w.provider.Meter())
	expectText(t, w.onBranch(goal, "sum.go"), "a + b")
	expect(t, "changed files", w.repo.Git("diff", "--name-only", "HEAD", goal.Branch), "sum.go")
	expectText(t, w.agentos(0, "diff", goal.ID).stdout, "+func Sum(a, b int) int { return a + b }")
	expectText(t, w.provider.Requests()[1].LastToolResult(), "ok", "example.com/sum")

	w.repo.Git("branch", "--delete", "--force", goal.Branch)
	expect(t, "the checkout, but for the branch", snapshot(w), before)

	proof := get[domain.Evidence](w, "/evidence/"+goal.Criteria[0].EvidenceIDs[0])
	expect(t, "the evidence's commit", proof.Digest, goal.Commit)
	expect(t, "its method", proof.Provenance.Method, "go test ./...")
	expectText(t, w.agentos(0, "artifact", proof.ArtifactIDs[0]).stdout, "--- PASS: TestSum")
	w.expectClean(goal, "")
}

// snapshot is all of the checkout that AgentOS promises to leave alone.
func snapshot(w *world) string {
	return strings.Join([]string{
		w.repo.Git("for-each-ref"), w.read(w.repo.Dir + "/.git/HEAD"), w.read(w.repo.Dir + "/.git/config"), domain.Hash(w.read(w.repo.Dir + "/.git/index")),
		w.repo.Git("status", "--porcelain", "--ignored"), w.repo.Git("diff"),
	}, "\n")
}

func TestClaudeRetriesWithTheFailureInHand(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		switch {
		case r.Step() > 0:
			return scripted.Say("All tests pass.")
		case strings.Contains(r.Prompt(), "want 42, got 43"):
			return scripted.Bash(fix + "; test ! -e /tmp/leftover && echo clean")
		default:
			return scripted.Bash("echo 43 >answer.txt; echo kept >first.txt; touch /tmp/leftover")
		}
	})
	goal := w.goal(0, "run", "Find the answer", "--check", fixedCheck, "--model", "sonnet")

	expect(t, "attempts", goal.Attempts, 2)
	expect(t, "the answer", w.onBranch(goal, "answer.txt"), "42")
	expect(t, "the first attempt's work", w.onBranch(goal, "first.txt"), "kept")
	requests := w.provider.Requests()
	last := requests[len(requests)-1]
	expect(t, "model", last.Model, "claude-sonnet-5-6")
	expect(t, "the conversation was resumed", last.Contains("echo 43 >answer.txt"), true)
	expectText(t, last.LastToolResult(), "clean")

	detail := w.detail(goal)
	stale := slices.DeleteFunc(detail.Evidence, func(e domain.Evidence) bool { return e.Validity != domain.Stale })
	expect(t, "evidence on the rejected result, now stale", len(stale), 1)
	expect(t, "a retry was decided", slices.ContainsFunc(detail.Decisions, func(d domain.Decision) bool { return d.Action == domain.Retry }), true)
}

func TestClaudeStopsAtTheBudgetAndGoesOnWithMore(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		if !strings.Contains(r.Prompt(), "# Attempt 2") && !r.Contains("# Attempt 2") {
			reply := scripted.Bash("sleep 0.3; echo line >>progress.txt") // a message rides on a tool that takes a moment
			reply.OutputTokens = 3000
			return reply
		}
		if r.Step() == 0 {
			return scripted.Bash(fix)
		}
		return scripted.Say("Done.")
	})
	stopped := w.goal(3, "run", "Find the answer", "--check", fixedCheck, "--budget", "0.80")

	expect(t, "status", stopped.Status, domain.Stopped)
	expect(t, "reason", stopped.StopReason, domain.StopSpend)
	expect(t, "spend", stopped.Spend, w.provider.Meter())
	if stopped.Spend > 80*domain.Cent || stopped.Spend < 50*domain.Cent {
		t.Errorf("spent %s of $0.80", stopped.Spend)
	}
	expect(t, "the agent was warned", slices.ContainsFunc(w.provider.Requests(), func(r scripted.Request) bool { return r.Contains("nearly used up") }), true)
	progress := w.onBranch(stopped, "progress.txt")
	expectText(t, progress, "line\nline")
	expectText(t, stopped.Ending.Remedy, "agentos goal resume "+stopped.ID+" --budget")
	w.expectClean(stopped, "")

	done := w.goal(0, "goal", "resume", stopped.ID, "--budget", "5")
	expect(t, "branch", done.Branch, stopped.Branch)
	expect(t, "the earlier work", w.onBranch(done, "progress.txt"), progress)
	expect(t, "the answer", w.onBranch(done, "answer.txt"), "42")
	expect(t, "spend", done.Spend, w.provider.Meter())
	requests := w.provider.Requests()
	expect(t, "the conversation was resumed", requests[len(requests)-1].Contains("progress.txt"), true)
}

func TestClaudeIsCancelledInTheMiddleOfACall(t *testing.T) {
	marker, calling := newMarker(), make(chan struct{})
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		if r.Step() == 0 {
			return scripted.Bash("echo half >work.txt; setsid sleep " + marker + " >/dev/null 2>&1 &")
		}
		close(calling)
		return scripted.Reply{Text: "Thinking", Hold: make(chan struct{})}
	})
	follower := w.start("run", "Find the answer", "--check", fixedCheck, "--json")
	<-calling
	goal := get[struct{ Items []api.GoalState }](w, "/goals").Items[0]
	expect(t, "the agent's daemon is running", len(processesWith(marker)), 1)

	cancelled := w.goal(0, "goal", "cancel", goal.ID)
	expect(t, "status", cancelled.Status, domain.Cancelled)
	expect(t, "the work so far", w.onBranch(cancelled, "work.txt"), "half")
	w.expectClean(cancelled, marker)
	expect(t, "the follower's exit status", follower().status, 5)
	if meter := w.provider.Meter(); cancelled.Spend < meter || cancelled.Spend == 0 {
		t.Errorf("the ledger has %s, and the provider %s", cancelled.Spend, meter)
	}
	expectText(t, w.agentos(0, "logs", goal.ID).stdout, "an estimate", "no process, token or workspace of the attempt is left")

	again := w.goal(0, "goal", "cancel", goal.ID)
	expect(t, "events after a second cancel", again.LastEvent, cancelled.LastEvent)
	expect(t, "model calls", len(w.provider.Requests()), 2)
	expectText(t, w.agentos(1, "goal", "resume", goal.ID).stderr, "cancelled cannot be resumed")
}

func TestClaudeWithOnlyErrorsCompletesNothing(t *testing.T) {
	// The check passes as it is, so only the harness's failure stands in the way.
	w := newWorld(t, broken).withClaude().script(func(scripted.Request) scripted.Reply {
		return scripted.Reply{Status: http.StatusBadRequest, Text: "Your credit balance is too low"}
	})
	goal := w.goal(4, "run", "Find the answer", "--check", "true", "--max-attempts", "1")
	expect(t, "spend", goal.Spend, 0)
	expectText(t, goal.Question.Evidence[0].Detail, "credit balance")
}

func TestARejectedKeyBlocksAtOnceAndANewOneResumes(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(scripted.Sequence(scripted.Bash(fix)))
	w.env["ANTHROPIC_API_KEY"] = "sk-ant-made-up-and-wrong"
	goal := w.goal(4, "run", "Find the answer", "--check", fixedCheck)
	expectText(t, goal.Question.Question.Question+goal.Question.Recommendation, "rejected the API key", "ANTHROPIC_API_KEY")

	w.env["ANTHROPIC_API_KEY"] = key
	expect(t, "status", w.goal(0, "goal", "resume", goal.ID).Status, domain.Completed)
}

func TestTheDemoNeedsNoKey(t *testing.T) {
	w := newWorld(t, nil).withClaude()
	demo := *w
	demo.home = home.Home(w.home.Path("demo"))
	for range 2 {
		out := w.agentos(0, "demo")
		expectText(t, out.stderr, "model is scripted", "the checks rejected the result", "Attempt 2")
		expectText(t, out.stdout, "Completed and proven", "2 attempts")
		// Its last word is a link, which works after the command has ended.
		words := strings.Fields(out.stdout)
		link, viewer := words[len(words)-1], &device{w: &demo}
		_, screen, _ := strings.Cut(link, "&next=")
		expectText(t, link, demo.server().URL+"/signin#")
		expect(t, "the sign-in", viewer.signIn(codeIn(link)), http.StatusOK)
		expectText(t, viewer.do(http.MethodGet, api.Prefix+screen, "").text, `"status":"completed"`)
	}
	expectText(t, w.agentos(0, "goal", "list").stdout, "No goals")
	w.agentos(0, "stop")
	expect(t, "the demo's server runs on", demo.home.Owned(), false)
}
