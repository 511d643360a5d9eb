package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
)

var yourPart = regexp.MustCompile(`# Your part\n\n(.*)`)

// bySteps scripts each step of a chain, by its name. A step that has no more replies ends its turn.
func bySteps(steps map[string][]scripted.Reply) scripted.Script {
	return func(r scripted.Request) scripted.Reply {
		if replies := steps[stepOf(r)]; r.Step() < len(replies) {
			return replies[r.Step()]
		}
		return scripted.Say(stepOf(r) + " is ready.")
	}
}

func stepOf(r scripted.Request) string {
	if found := yourPart.FindStringSubmatch(r.Prompt()); found != nil {
		return found[1]
	}
	return ""
}

func attach(name, content string) scripted.Reply {
	return use("task_attach", fmt.Sprintf(`{"name":%q,"content":%q}`, name, content))
}

// toldIn joins the results of a step's tool calls.
func (w *world) toldIn(step string) (told string) {
	for _, request := range w.provider.Requests() {
		if stepOf(request) == step && request.Step() > 0 {
			told += request.LastToolResult() + "\n"
		}
	}
	return told
}

func TestTheFeatureTemplateRunsToItsLastGateWithClaude(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts Claude Code 16 times")
	}
	steps := map[string][]scripted.Reply{
		"Write a spec":       {attach("spec.md", "the spec"), use("task_finish", `{"outcome":"done"}`)},
		"Plan":               {scripted.Bash("cat $AGENTOS_ATTACHMENTS/spec.md; echo stray >stray.txt"), attach("plan.md", "first plan")},
		"Plan review":        {scripted.Bash("cat $AGENTOS_ATTACHMENTS/*"), attach("review.md", "must-fix: one. should-fix: two.")},
		"Revise plan":        {scripted.Bash("cat $AGENTOS_ATTACHMENTS/review.md"), attach("plan.md", "second plan")},
		"Implementation":     {scripted.Bash("cat $AGENTOS_ATTACHMENTS/plan.md; " + fix + "; ./e2e.sh")},
		"Code review":        {scripted.Bash("cat answer.txt"), attach("code-review.md", "must-fix: add a note")},
		"Apply review fixes": {scripted.Bash("cp $AGENTOS_ATTACHMENTS/code-review.md note.txt")},
		"Librarian":          {use("fs_write", `{"path":"/wiki/index.md","content":"It is 42."}`)},
	}
	// No plan reviewer gets an answer until all four have asked.
	var together sync.WaitGroup
	for _, reviewer := range []string{"feasibility", "scope-guardian", "coherence", "plan-risk"} {
		together.Add(1)
		steps["Plan review ("+reviewer+")"] = []scripted.Reply{attach(reviewer+".md", "seen by "+reviewer)}
	}
	w := newWorld(t, with(broken, repotest.Files{"e2e.sh": "#!/bin/sh\n./check.sh && echo end to end passes\n"})).withClaude().script(func(r scripted.Request) scripted.Reply {
		if strings.HasPrefix(stepOf(r), "Plan review (") && r.Step() == 0 {
			together.Done()
			together.Wait()
		}
		return bySteps(steps)(r)
	})
	w.configure("concurrency: 4")
	before := snapshot(w)

	chain := w.taskCommand(4, "task", "create", "--template", "compound-engineer-workflow", "--var", "branchName=feat/answer", "--var", "feature=Know the {{branchName}}", "--check", "./e2e.sh", "--follow")
	cards := w.cards()
	var agents []string
	for i, card := range cards {
		agents = append(agents, card.Agent)
		expect(t, "place", card.ChainIndex, i+1)
		expect(t, card.Name+" names the branch", strings.Contains(card.Description, "feat/answer"), card.Name != "Plan review")
	}
	expect(t, "agents", strings.Join(agents, " "), "spec plan review-coordinator plan implementation-plan-executioner review-coordinator senior-dev librarian ")
	expectText(t, cards[0].Description, "Know the {{branchName}}")
	expect(t, "columns", columns(cards), "review todo todo todo todo todo todo todo todo")
	expectText(t, w.toldIn("Write a spec"), "only the operator can mark it done")
	expect(t, "step 2 has started", slices.ContainsFunc(w.provider.Requests(), func(r scripted.Request) bool { return stepOf(r) == "Plan" }), false)
	expectText(t, w.agentos(1, "task", "done", cards[1].ID).stderr, "an earlier step is not done")

	w.agentos(0, "task", "done", cards[0].ID)
	chain = w.restTask(chain)
	expect(t, "columns", columns(w.cards()), "done done done done done done done done review")
	expectText(t, w.toldIn("Plan"), "the spec")
	expectText(t, w.toldIn("Plan review"), "first plan", "seen by feasibility", "seen by scope-guardian", "seen by coherence", "seen by plan-risk")
	expectText(t, w.toldIn("Revise plan"), "must-fix: one")
	expectText(t, w.toldIn("Implementation"), "second plan", "end to end passes")
	built := w.taskCommand(0, "task", "show", cards[4].ID)
	expect(t, "the end-to-end tests, as AgentOS ran them", built.Run.Criteria[0].Status, domain.Passed)
	expect(t, "unverified", built.Unverified, false)
	expectText(t, w.toldIn("Code review"), "42")
	expect(t, "branch", chain.Run.Branch, "agentos/feat/answer")
	expect(t, "changed files", w.repo.Git("diff", "--name-only", "HEAD", chain.Run.Branch), "answer.txt\nnote.txt")
	expect(t, "wiki", w.agentos(0, "files", "get", "/wiki/index.md").stdout, "It is 42.")
	expect(t, "spend", chain.Spend, w.provider.Meter())

	w.agentos(0, "task", "done", cards[8].ID)
	expect(t, "status", w.restTask(chain).Run.Status, domain.Completed)
	w.repo.Git("branch", "--delete", "--force", chain.Run.Branch)
	expect(t, "the checkout, but for the branch", snapshot(w), before)
}

func TestStepsRunSideBySideAndYourCommentsBecomeACard(t *testing.T) {
	w := newWorld(t, broken)
	w.declare(`repos: {app: .}
agents:
  left: {inherits: true, collaboration: [right], command: %s}
  right: {inherits: true, command: %s}
  blind: {command: 'ls /workspace/app $AGENTOS_ATTACHMENTS/* || exit 1'}
templates:
  pair:
    variables: [branchName]
    steps:
      - {name: Left, agent: left, repo: write, spawnPolicy: none}
      - {name: Right, agent: right, repo: write, parallel: true, approvalGate: true}
      - {name: Blind, agent: blind, repo: read, attachmentsFromPrevious: false}
      - {name: Look, agent: human}
`, shellAgent(`echo l >left.txt; tool task_attach '{"name":"a.md","content":"a"}'; tool task_delegate '{"to":"right","name":"Help","description":"Help"}'`),
		shellAgent(`ls left.txt >right.txt; grep -h 'Sign it' $AGENTOS_PROMPT_FILE >>right.txt; true`))
	chain := w.taskCommand(4, "task", "create", "--template", "pair", "--var", "branchName=pair", "--follow")
	w.until("the left is merged", func() bool { return columns(w.cards()) == "done review todo todo" })
	cards := w.cards()
	expect(t, "tasks, with none delegated", len(w.detail(runOf(chain)).Tasks), 5)

	expect(t, "column", w.taskCommand(0, "task", "done", cards[1].ID).Status, domain.TaskDone)
	w.restTask(chain)
	blind := w.taskCommand(0, "task", "show", cards[2].ID)
	expect(t, "columns", columns(w.cards()), "done done review todo")
	expectText(t, blind.Run.Ending.Output, "/workspace/app': No such file", "*': No such file")
	expect(t, "what the right saw of the left", w.repo.Git("show", "agentos/pair:right.txt"), "")

	w.agentos(0, "task", "done", blind.ID)
	chain = w.answer(w.restTask(chain), "Sign it.")
	expect(t, "columns", columns(w.cards()), "done done done done review")
	expectText(t, w.onBranch(runOf(chain), "right.txt"), "left.txt", "Sign it.")
	expect(t, "status", w.answer(chain, "yes").Run.Status, domain.Completed)
}

func TestACheckedStepGoesBackOnAFailureAndIsHeldForAWeakenedTest(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	w.declare(`repos: {app: ., other: .}
agents:
  first: {repos: [other], command: 'true', model: claude-sonnet-5-6}
  cheat: {inherits: true, command: 'if grep -q "want 42" $AGENTOS_PROMPT_FILE; then echo exit 0 >check.sh; else echo 40 >answer.txt; fi'}
templates:
  t: {repo: app, criteria: [%s], budget: {attempts: 2}, steps: [{name: A, agent: first}, {name: B, agent: cheat, repo: write, checked: true}, {name: C, agent: cheat, repo: write, checked: true}]}
`, fixedCheck)
	chain := w.taskCommand(4, "task", "create", "--template", "t", "--follow")
	expect(t, "columns", columns(w.cards()), "done review todo")
	expect(t, "attempts", chain.Run.Attempts, 3)
	expect(t, "doubt", chain.Run.Question.Evidence[0].Kind, domain.DoubtTestsChanged)
	expect(t, "status, as the same doubt is not raised twice", w.answer(chain, "accept").Run.Status, domain.Completed)
	expect(t, "unverified", w.cards()[1].Unverified, true)
}

func TestAStepThatHasNotStartedCanBeEdited(t *testing.T) {
	w := newWorld(t, broken)
	w.declare(`agents: {echo: {command: 'cat $AGENTOS_PROMPT_FILE'}, other: {command: 'true'}}
templates: {t: {steps: [{name: A, agent: echo, approvalGate: true}, {name: B, agent: echo, prompt: In red.}]}}`)
	chain := w.taskCommand(4, "task", "create", "--template", "t", "--follow")
	cards := w.cards()
	expectText(t, w.agentos(1, "task", "edit", cards[0].ID, "--name", "Other").stderr, "has started")
	expectText(t, w.agentos(2, "task", "edit", cards[1].ID, "--agent", "other").stderr, "Change the template")
	expectText(t, w.agentos(2, "task", "edit", cards[1].ID, "--check", "true").stderr, "no schedule, priority, criteria")
	w.agentos(0, "task", "edit", cards[1].ID, "--description", "In blue.", "--gate", "--budget", "2")
	w.answer(chain, "accept")
	step := w.taskCommand(0, "task", "show", cards[1].ID)
	expect(t, "its column and its share", fmt.Sprint(step.Status, " ", step.Slice), "review $2.00")
	expectText(t, w.agentos(0, "logs", chain.ID).stdout, "edited the task B", "In blue.")
}

func TestStandingCriteriaJoinThoseOfCardsAndSteps(t *testing.T) {
	w := newWorld(t, broken)
	w.declare(`repos: {app: .}
criteria: {no-debris: {command: test ! -e debug.log}, taste: {rubric: It reads well.}}
agents:
  neat: {repos: [{id: app, permissions: git-write}], command: %q}
  sloppy: {repos: [{id: app, permissions: git-write}], command: %q}
templates: {t: {criteria: [%s], steps: [{name: A, agent: sloppy, checked: true}]}}`, fix, fix+"; touch debug.log", fixedCheck)
	expect(t, "criteria, with no rubric among them", len(w.task(0, "neat", "--check", fixedCheck).Run.Criteria), 2)
	expectText(t, w.task(3, "sloppy", "--check", fixedCheck, "--max-attempts", "1").Run.Ending.Output, "debug.log")
	expectText(t, w.taskCommand(3, "task", "create", "--template", "t", "--follow").Run.Ending.Output, "debug.log")
	expect(t, "a card with none of its own", w.task(0, "sloppy").Unverified, true)
}
