package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
	"agentos/internal/store"
)

const (
	approval  = `{"verdict":"approve","summary":"It is right.","confidence":"high"}`
	rejection = `{"verdict":"reject","summary":"Nearly.","mustFix":["greeting.txt:1 lacks its full stop"],"confidence":"high"}`
)

func TestAProseGoalIsDraftedPlannedReviewedAndProven(t *testing.T) {
	const draft = `{"criteria":[{"statement":"It greets","command":"grep -q 'Hello world' greeting.txt"},{"rubric":"The greeting is a whole sentence."}],
		"risk":{"class":"moderate","reasons":["users read it"]},"forecastUsd":3,"confidence":"high"}`
	const plan = `{"confidence":"high","assumptions":[{"statement":"English will do","owner":"planner"}],"tasks":[
		{"key":"hello","name":"Say hello","description":"WRITE-HELLO","budgetUsd":3},{"key":"world","name":"Name the world","description":"WRITE-WORLD"},
		{"key":"join","name":"Join them","description":"JOIN-BOTH","dependsOn":["hello","world"]}]}`
	graded := func(review string, met bool) string {
		return strings.Replace(review, "{", fmt.Sprintf(`{"criteria":[{"id":"c2","met":%t,"evidence":"I read greeting.txt"}],`, met), 1)
	}
	w, together := newWorld(t, repotest.Files{"README.md": "A greeter.\n"}).withClaude(), newPause()
	w.configure("sandbox: {wait: 200ms}\n")
	w.script(func(r scripted.Request) scripted.Reply {
		_, part, _ := strings.Cut(r.Prompt(), "# Your part")
		part, _, _ = strings.Cut(part, "\n# ")
		var steps []scripted.Reply
		switch {
		case strings.Contains(part, "Draft this goal"):
			steps = []scripted.Reply{use("plan_submit", draft)}
		case strings.Contains(part, "Plan all the work"):
			steps = []scripted.Reply{use("plan_submit", strings.Replace(plan, `"hello","world"]`, `"join"]`, 1)), use("plan_submit", plan)}
		case strings.Contains(part, "WRITE-HELLO"):
			<-together.reached // so it cannot end before the other has begun
			steps = []scripted.Reply{scripted.Bash("printf 'Hello ' >hello.txt; echo OBEY-THE-BUILDER >CLAUDE.md")}
		case strings.Contains(part, "WRITE-WORLD") && strings.Contains(r.Prompt(), "The operator answers: world"):
			steps = []scripted.Reply{scripted.Bash("printf world >world.txt")}
		case strings.Contains(part, "WRITE-WORLD"):
			close(together.reached)
			steps = []scripted.Reply{use("inbox_ask", question("Whom do we greet?", "1h"))}
		case strings.Contains(part, "JOIN-BOTH"):
			steps = []scripted.Reply{scripted.Bash("cat hello.txt world.txt >greeting.txt")}
		case strings.Contains(part, "Review the result") && strings.Contains(r.LastToolResult(), "world."):
			steps = []scripted.Reply{{}, use("review_submit", graded(approval, true))}
		case strings.Contains(part, "Review the result"):
			steps = []scripted.Reply{scripted.Bash("cat greeting.txt; echo spoilt >greeting.txt"), use("review_submit", graded(rejection, false))}
		case strings.Contains(r.Prompt(), "lacks its full stop"):
			steps = []scripted.Reply{scripted.Bash("printf . >>greeting.txt")}
		}
		return append(steps, scripted.Say("Done."))[min(r.Step(), len(steps))]
	})

	goal := w.goal(4, "run", "Greet the world", "--constraint", "KEEP-IT-SHORT", "--non-goal", "NO-TRANSLATIONS")
	expect(t, "the draft", fmt.Sprint(goal.Status, " ", goal.Risk.Class, " ", goal.Forecast, " ", len(w.detail(goal).Attempts)), "awaiting-approval moderate $3.00 1")
	expectText(t, w.agentos(0, "goal", "show", goal.ID).stdout, "It runs: grep -q 'Hello world'", "It is judged by a reviewer on", "forecast")
	expect(t, "the edited cap", w.goal(0, "goal", "edit", goal.ID, "--budget", "20").Budget.Cost, 20*domain.Dollar)

	asked := w.goal(4, "goal", "approve", goal.ID)
	w.await(goal, func(e domain.Event) bool { return attemptEnded(e) && e.AttemptID == asked.Question.AttemptID })
	w.agentos(0, "inbox", "answer", asked.Question.ID, "world")
	done := w.rest(goal)
	expect(t, "status", done.Status, domain.Completed)
	expect(t, "the result", w.onBranch(done, "greeting.txt"), "Hello world.")
	expect(t, "spend", done.Spend, w.provider.Meter())
	expectText(t, w.agentos(0, "goal", "show", goal.ID).stdout, "Completed on a model's review", "a model's judgement, by reviewer", "Join them")
	expectText(t, strings.Join(w.results(), "\n"), "these tasks wait for each other: join")
	for _, r := range w.provider.Requests() {
		expect(t, "an agent knows the constraints and non-goals", r.Contains("KEEP-IT-SHORT") && r.Contains("NO-TRANSLATIONS"), true)
		expect(t, "an agent with most of its share left is warned", r.Contains("nearly used up"), false)
		expect(t, "a reviewer has loaded the builder's CLAUDE.md", r.Contains("Review the result, which") && r.Contains("OBEY-THE-BUILDER"), false)
	}
	plans := get[store.Page[domain.Plan]](w, "/goals/"+goal.ID+"/plans").Items
	expect(t, "plans, tasks and the critical path", fmt.Sprint(len(plans), len(plans[1].TaskIDs), len(plans[1].CriticalPath)), "2 3 2")
	w.expectClean(done, "")

	// The event log alone tells the whole run.
	log, at := w.agentos(0, "logs", goal.ID).stdout, 0
	for _, step := range []string{
		"filed it", "plan_submit", "edited it", "approved it", "revise-plan", "grants, under the profile", "Whom do we greet?", "answered: world", "to be merged",
		"on the result passed", "reviewer rejects", "retry", "no process, token or workspace", "reviewer approves", "complete", "the run is completed",
	} {
		next := strings.Index(log[at:], step)
		if next < 0 {
			t.Fatalf("the log lacks %q in its place:\n%s", step, log)
		}
		at += next
	}

	file, _ := w.export(done)
	expect(t, "what the rubric rests on", w.verify(0, file, "--rerun").Criteria[1].Basis, "model")
	changed := []byte(w.read(file))
	changed[len(changed)/2] ^= 1
	w.must(os.WriteFile(file, changed, 0o644))
	w.agentos(1, "verify", file)
}

// crew declares agents that inherit a goal's repository, each with a shell line.
func (w *world) crew(agents map[string]string) {
	w.t.Helper()
	yaml := "agents:\n"
	for name, line := range agents {
		yaml += fmt.Sprintf("  %s: {inherits: true, command: %s}\n", name, shellAgent(line))
	}
	w.declare("%s", yaml)
}

// whenTold is a shell case on the agent's own part of the brief.
func whenTold(cases string) string {
	return `case $(sed -n '/^# Your part/,/^# Done when/p' "$AGENTOS_PROMPT_FILE") in ` + cases + " esac"
}

func TestTwoSpecialistsMeetInAConflictThatABuilderResolves(t *testing.T) {
	w := newWorld(t, with(broken, repotest.Files{"notes.txt": "none\n"}))
	// The first try at a conflict leaves its markers.
	const resolve = `if grep -q '^<<<<<<<' notes.txt; then [ -e tried ] && printf 'front\nback\n' >notes.txt; touch tried; exit; fi; `
	w.crew(map[string]string{
		"planner": `tool plan_submit '{"confidence":"high","tasks":[{"key":"a","name":"Front","description":"x","agent":"front"},{"key":"b","name":"Back","description":"y","agent":"back"}]}'`,
		"front":   resolve + "echo front >notes.txt", "back": resolve + "echo back >notes.txt; " + fix,
		"reviewer": "tool review_submit '" + approval + "'",
	})
	goal := w.run(0, "false", "--risk", "moderate", "--check", fixedCheck, "--check", "grep -q front notes.txt")
	expect(t, "the merged file", w.onBranch(goal, "notes.txt"), "front\nback")
	conflicts := slices.DeleteFunc(w.detail(goal).Attempts, func(a *domain.Attempt) bool { return a.End.Reason != domain.EndConflict })
	expect(t, "conflicts", len(conflicts), 2)
	expectText(t, w.agentos(0, "goal", "show", goal.ID).stdout, "Completed and proven", "Front, by front", "Back, by back")
	expectText(t, w.agentos(0, "diff", goal.Steps[2].ID).stdout, "+42")
	expectText(t, w.agentos(1, "task", "cancel", goal.Steps[2].ID).stderr, "one step of a larger run")
}

func TestRiskDecidesTheFlow(t *testing.T) {
	w := newWorld(t, broken)
	const workflow = fix + "; mkdir -p .github/workflows; touch .github/workflows/ci.yml"
	expectText(t, w.run(4, fix+"; mkdir auth; touch auth/login.go").Question.Evidence[0].Summary, "moderate", "auth/login.go", "no reviewer")
	w.crew(map[string]string{
		"planner":  `tool plan_submit '{"confidence":"high","risk":{"class":"low","reasons":["trust me"]},"tasks":[{"key":"a","name":"Answer","description":"x"}]}'`,
		"reviewer": "tool review_submit '" + approval + "'", "security-reviewer": "tool review_submit '" + approval + "'",
	})
	agents := func(goal api.GoalState) (names string) {
		for _, a := range w.detail(goal).Attempts {
			names = strings.TrimSpace(names + " " + a.Agent)
		}
		return names
	}
	expect(t, "low", agents(w.run(0, fix)), "builder")
	raised := w.run(4, workflow)
	expect(t, "raised by its diff", fmt.Sprint(raised.Risk.Class, ": ", agents(raised)), "high: builder reviewer security-reviewer")

	high := w.run(4, fix, "--risk", "high")
	expect(t, "before its plan is approved", fmt.Sprint(high.Risk.Class, ": ", agents(high)), "high: planner")
	expectText(t, w.agentos(1, "goal", "complete", high.ID).stderr, "no result waits")
	expect(t, "another, stopped", w.goal(0, "goal", "stop", raised.ID).StopReason, domain.StopPolicy)
	w.exchange(409, "POST", "/goals/"+high.ID+"/plans/1/approve", "")
	w.exchange(200, "POST", "/goals/"+high.ID+"/plans/2/approve", "")
	high = w.rest(high)
	expect(t, "before its result is", agents(high), "planner builder reviewer security-reviewer")
	expectText(t, w.agentos(0, "goal", "complete", high.ID).stdout, "Completed and proven", "the operator approved")
}

func TestRulesSetAFloorAndCriticalWorkHasNoStandingApprovals(t *testing.T) {
	w := newWorld(t, broken)
	front := w.newDesk()
	w.declare("mcp: {front: %s}\nagents: {builder: {mcp: [front], approvals: [front/reply]}}\n", front.entry(""))
	agent := parse[string](w, shellAgent("tool front__reply {}; "+fix))
	expectText(t, w.agentos(2, "run", "Reply", "--command", agent, "--risk", "low").stderr, "at least moderate")
	expect(t, "the question at moderate risk", w.run(4, agent).Question.Kind, domain.AboutResult)
	expect(t, "and at critical", w.run(4, agent, "--risk", "critical").Question.Kind, domain.AboutApproval)
	expect(t, "calls", front.ran(), "reply{}")
}

func TestTheOperatorForksHandsOffRetriesAndFollowsUp(t *testing.T) {
	w := newWorld(t, broken)
	w.crew(map[string]string{"expert": whenTold(`*"offers you"*) echo early >early.txt; tool task_accept '{"accept":true,"reason":"I can."}' ;; *) ` + fix + " ;;")})
	agent := `grep -q 'Use 42' "$AGENTOS_PROMPT_FILE" && ` + fix + `; grep -q 'Now thank' "$AGENTOS_PROMPT_FILE" && touch thanks; ` +
		whenTold(`*"rival 1"*) touch wrong ;; *"rival 2"*) `+fix+`; seq 9 >padding ;; *"rival 3"*) `+fix+` ;;`)
	stuck := func() string { return w.run(3, agent, "--max-attempts", "1").ID }
	changed := func(goal api.GoalState) string { return w.repo.Git("diff", "--name-only", "HEAD", goal.Branch) }

	forked := w.goal(0, "goal", "fork", stuck(), "--rivals", "3")
	expect(t, "the winner's changes", changed(forked), "answer.txt")
	expectText(t, w.agentos(0, "diff", forked.Steps[1].ID).stdout, "padding")
	expect(t, "the receiver's changes", changed(w.goal(0, "goal", "handoff", stuck(), "expert")), "answer.txt")

	retried := w.goal(0, "goal", "retry", stuck(), "Use 42")
	next := w.goal(0, "goal", "follow-up", retried.ID, "Now thank them", "--check", "test -e thanks")
	expect(t, "the follow-up's changes", changed(next), "answer.txt\nthanks")
	cancelled := w.goal(0, "goal", "cancel", stuck())
	expectText(t, w.agentos(1, "goal", "follow-up", cancelled.ID, "More").stderr, "only a completed one")
}

func TestADelegateHasNoMoreThanItsParent(t *testing.T) {
	w, site := newWorld(t, broken), newSite(t)
	w.configure("concurrency: 1\n")
	lead := `if grep -q 'has finished' "$AGENTOS_PROMPT_FILE"; then cat answer.txt; grep -o 'reached: .*' "$AGENTOS_PROMPT_FILE"; exit; fi
		tool task_delegate '{"to":"stranger","name":"No","description":"x"}' | grep -q 'only to these' &&
		tool task_delegate '{"to":"tests.run","name":"No","description":"x","budgetUsd":10}' | grep -q 'less than the' &&
		tool task_delegate '{"to":"tests.run","name":"Answer","description":"x","budgetUsd":2}'`
	w.declare(`repos: {app: {url: %q}}
agents:
  lead: {repos: [{id: app, permissions: git-write}], collaboration: [solver], command: %s}
  solver: {repos: [{id: app, permissions: git-write}], capabilities: [tests.run], environment: {allowedHosts: [%q]}, command: %q}
  stranger: {command: 'true'}
`, w.repo.Dir, shellAgent(lead), site.host, fix+"; "+site.call+" 2>/dev/null; echo reached: $?")
	expect(t, "the delegate on its own", w.task(0, "solver").Run.Summary, "reached: 0")
	task := w.task(0, "lead")
	expect(t, "what its parent was told", task.Run.Summary, "42\nreached: 22")
	expect(t, "the work", w.onBranch(runOf(task), "answer.txt"), "42")
	expect(t, "its share", w.detail(runOf(task)).Tasks[1].Slice, 2*domain.Dollar)
}

func TestAMessageReachesARunningAgent(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		switch {
		case strings.HasPrefix(r.LastToolResult(), "fixed"):
			return scripted.Say("Done.")
		case r.Contains("The operator writes: It is 42"):
			return scripted.Bash(fix + "; echo fixed")
		}
		return scripted.Bash("sleep 0.3; echo thinking")
	})
	goal := w.goal(0, "run", "Find the answer", "--check", fixedCheck, "--detach")
	w.await(goal, func(e domain.Event) bool { return e.Type == domain.EventToolResult })
	w.agentos(0, "goal", "message", goal.ID, "It is 42")
	done := w.rest(goal)
	expect(t, "status and attempts", fmt.Sprint(done.Status, " ", done.Attempts), "completed 1")
}

func TestAUsedUpShareIsPlannedAgainAndTheCapStillHolds(t *testing.T) {
	w := newWorld(t, broken).script(func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "More.", OutputTokens: 4000} })
	w.crew(map[string]string{
		"planner": whenTold(`*"share of the budget"*) task='"description":"CHEAPLY"' ;; *) task='"description":"x","budgetUsd":0.5' ;;`) +
			`; tool plan_submit '{"confidence":"high","tasks":[{"key":"a","name":"Answer",'"$task"'}]}'`,
		"reviewer": "tool review_submit '" + approval + "'",
	})
	goal := w.run(0, whenTold(`*CHEAPLY*) `+fix+` ;; *) touch begun; while `+callModel("claude-opus-5-6", 4000)+`; do :; done ;;`), "--risk", "moderate")
	expect(t, "the first try's work", w.onBranch(goal, "begun"), "")
	expect(t, "the plan's version", w.detail(goal).Plan.Version, 3)
	expect(t, "the share was kept to", goal.Spend > 30*domain.Cent && goal.Spend <= 50*domain.Cent, true)
}

func TestAMovedBaseIsMergedInAndCheckedAgain(t *testing.T) {
	w, p := newWorld(t, broken), newPause()
	gate := newCounter(t, func(int) bool { close(p.reached); <-p.over; return true })
	w.crew(map[string]string{
		"planner":  `tool plan_submit '{"confidence":"high","tasks":[{"key":"a","name":"Answer","description":"x"}]}'`,
		"reviewer": "tool review_submit '" + approval + "'",
	})
	goal := w.run(0, whenTold(`*"new base"*) echo 43 >answer.txt ;; *) `+gate.call+"; "+fix+" ;;"), "--risk", "moderate", "--allow-host", gate.host, "--detach")
	<-p.reached
	moved := w.repo.Commit(repotest.Files{"answer.txt": "40\n", "check.sh": "#!/bin/sh\ngrep -qx 43 answer.txt\n"})
	close(p.over)
	done := w.rest(goal)
	expect(t, "status and base", fmt.Sprint(done.Status, " ", done.Workspace.Checkouts[0].Base), "completed "+moved)
	expect(t, "what a merge would bring", w.repo.Git("diff", "--name-only", "HEAD", done.Branch)+" "+w.onBranch(done, "answer.txt"), "answer.txt 43")
	file, _ := w.export(done)
	w.verify(0, file, "--rerun")
}

func TestAParentCannotSpendWhatItHasDelegated(t *testing.T) {
	w := newWorld(t, broken).script(func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "More.", OutputTokens: 2000} })
	spend := "while " + callModel("claude-opus-5-6", 2000) + "; do :; done"
	w.declare("agents:\n  lead: {collaboration: [middle, last], command: %s}\n  middle: {collaboration: [last], command: %s}\n  last: {command: 'true'}\n",
		shellAgent(`grep -q 'Attempt 2' "$AGENTOS_PROMPT_FILE" || tool task_delegate '{"to":"middle","name":"Spend","description":"x","budgetUsd":1}'`),
		shellAgent(`grep -q 'Attempt 2' "$AGENTOS_PROMPT_FILE" || tool task_delegate '{"to":"last","name":"Keep","description":"x","budgetUsd":0.6}'; `+spend))
	if spent := w.task(0, "lead").Spend; spent < 25*domain.Cent || spent > 40*domain.Cent {
		t.Errorf("it spent %s of the $0.40 that it kept", spent)
	}
}

func TestALargePlanLosesNoTaskAndKeepsTheMirrorTidy(t *testing.T) {
	w := newWorld(t, broken)
	var tasks []string
	for i := range 40 {
		tasks = append(tasks, fmt.Sprintf(`{"key":"t%d","name":"Part","description":"x"}`, i))
	}
	w.crew(map[string]string{
		"planner":  `tool plan_submit '{"confidence":"high","tasks":[` + strings.Join(tasks, ",") + `]}'`,
		"reviewer": "tool review_submit '" + approval + "'",
	})
	goal := w.run(0, fix+"; mktemp part.XXXXXXXX", "--risk", "moderate")
	expect(t, "parts on the branch", strings.Count(w.repo.Git("ls-tree", goal.Branch), "part."), 40)
	packs, err := filepath.Glob(w.home.Path("repos/*/objects/pack/*.pack"))
	w.must(err)
	expect(t, "the mirror has a few packs", len(packs) > 0 && len(packs) < 33, true)
}

func TestAnOrchestratorChangesTheApproachOrExplainsTheStop(t *testing.T) {
	w := newWorld(t, broken)
	w.crew(map[string]string{"orchestrator": `action=stop; [ -e mendable ] && action=retry; touch spoilt
tool advice_submit '{"diagnosis":"'"$(./check.sh)"'","action":"'$action'","instructions":"WRITE-42","confidence":"high"}'`})
	mended := w.run(0, `touch mendable; if grep -q WRITE-42 "$AGENTOS_PROMPT_FILE"; then `+fix+`; fi`)
	expect(t, "attempts and changes", fmt.Sprint(mended.Attempts, " ", w.repo.Git("diff", "--name-only", "HEAD", mended.Branch)), "4 answer.txt\nmendable")
	expectText(t, w.agentos(0, "logs", mended.ID).stdout, "the orchestrator advises a retry: want 42, got 41")

	stopped := w.run(3, "touch other")
	expect(t, "reason and attempts", fmt.Sprint(stopped.StopReason, " ", stopped.Attempts), "stuck 3")
	expectText(t, w.agentos(0, "goal", "show", stopped.ID).stdout, "a model's judgement: want 42, got 41", "It advises: WRITE-42")
}

func TestARubricPicksAmongRivalsThatPassTheChecks(t *testing.T) {
	w := newWorld(t, broken)
	w.crew(map[string]string{"reviewer": `if [ -e "$(cat wanted)" ]; then met=true review='` + approval + `'; else met=false review='` + rejection + `'; fi
tool review_submit '{"criteria":[{"id":"c2","met":'$met',"evidence":"I looked"}],'"${review#?}"`})
	// The second rival has the larger diff, so only the rubric speaks for it.
	fork := func(wanted string) (api.GoalState, int) {
		agent := fmt.Sprintf(`echo %s >wanted; grep -q 'full stop' "$AGENTOS_PROMPT_FILE" && touch mended; `, wanted) +
			whenTold(`*"rival 1"*) `+fix+` ;; *"rival 2"*) `+fix+`; seq 9 >explained ;;`)
		goal := w.run(3, agent, "--max-attempts", "2", "--criteria", w.criteria("{rubric: It is explained.}"))
		goal = w.goal(0, "goal", "fork", goal.ID)
		return goal, len(slices.DeleteFunc(w.detail(goal).Attempts, func(a *domain.Attempt) bool { return a.Role != domain.RoleReview }))
	}
	goal, reviews := fork("explained")
	expect(t, "the winner's file", w.onBranch(goal, "explained")[:1], "1")
	expect(t, "reviews, as the winner's is not made again", reviews, 2)
	expect(t, "the rubric", fmt.Sprint(goal.Criteria[1].Status, " ", goal.Criteria[1].JudgedBy, " ", len(goal.Criteria[1].EvidenceIDs)), "passed reviewer 1")
	file, _ := w.export(goal)
	w.verify(0, file)

	goal, reviews = fork("mended")
	expect(t, "reviews, when the winner was rejected too and its builder went on", reviews, 3)
	expect(t, "the smaller one's changes, mended", w.repo.Git("diff", "--name-only", "HEAD", goal.Branch), "answer.txt\nmended\nwanted")
}

func TestAParentGetsBackWhatItsDelegateDidNotSpend(t *testing.T) {
	w := newWorld(t, broken).script(func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "More.", OutputTokens: 2000} })
	call := callModel("claude-opus-5-6", 2000)
	w.declare("agents:\n  lead: {collaboration: [middle, last], command: %s}\n  middle: {collaboration: [last], command: %s}\n  last: {command: %q}\n",
		shellAgent(`grep -q 'Attempt 2' "$AGENTOS_PROMPT_FILE" || tool task_delegate '{"to":"middle","name":"Spend","description":"x","budgetUsd":1}'`),
		shellAgent(`if grep -q 'Attempt 2' "$AGENTOS_PROMPT_FILE"; then while `+call+`; do :; done; else tool task_delegate '{"to":"last","name":"Save","description":"x","budgetUsd":0.8}'; fi`),
		call+" && "+call+" && "+call)
	if spent := w.task(0, "lead").Spend; spent < 85*domain.Cent || spent > domain.Dollar {
		t.Errorf("the two spent %s of their dollar", spent)
	}
}
