package e2e

import (
	"fmt"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/scripted"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

const sonnet = "claude-sonnet-5-6"

func talkative(scripted.Request) scripted.Reply {
	return scripted.Reply{Text: "More.", OutputTokens: 1500}
}

func onBothDatabases(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { test(t, newWorld(t, broken)) })
	t.Run("PostgreSQL", func(t *testing.T) {
		w := newWorld(t, broken)
		w.env["AGENTOS_DATABASE_URL"] = storetest.Postgres(t)
		test(t, w)
	})
}

func expectWall(t *testing.T, ledger, meter, limit domain.Money) {
	t.Helper()
	expect(t, "the ledger against the provider's meter", ledger, meter)
	if meter > limit || meter < limit*85/100 {
		t.Errorf("the provider billed %s under a cap of %s", meter, limit)
	}
}

func TestTwentyLoopsShareOneCap(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.script(talkative)
		goal := w.run(3, fmt.Sprintf("for i in $(seq 20); do while %s; do :; done & done; wait", callModel(sonnet, 4000)), "--budget", "1")
		expect(t, "reason", goal.StopReason, domain.StopSpend)
		expectWall(t, goal.Spend, w.provider.Meter(), domain.Dollar)
		w.expectClean(goal, "")

		var booked domain.Money
		for _, entry := range get[store.Page[store.Entry]](w, "/runs/"+goal.RunID+"/ledger?limit=500").Items {
			booked += entry.Cost
		}
		expect(t, "the sum of the entries", booked, goal.Spend)
	})
}

func TestTwentyGoalsShareTheDailyCap(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.script(talkative).configure("dailyBudget: 1.50\nconcurrency: 40\n")
		var goals []api.GoalState
		for range 20 {
			goals = append(goals, w.run(0, fmt.Sprintf("while %s; do :; done", callModel(sonnet, 4000)), "--detach"))
		}
		var spent domain.Money
		for _, goal := range goals {
			goal = w.rest(goal)
			spent += goal.Spend
			expect(t, "reason", goal.StopReason, domain.StopSpend)
			expectText(t, goal.Ending.Cause+goal.Ending.Remedy, "daily cap", "dailyBudget")
		}
		expectWall(t, spent, w.provider.Meter(), 150*domain.Cent)
		expect(t, "today's spend", get[api.Budgets](w, "/settings/budgets").SpentToday, spent)
	})
}

func TestOnlyPricedAndGrantedModelsPass(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	agent := fmt.Sprintf("! %s && ! %s && %s && %s", callModel("mystery-1", 10), callModel("claude-opus-5-6", 10), callModel(sonnet, 2000), fix)
	goal := w.run(0, agent, "--model", sonnet)
	expect(t, "calls that reached the provider", len(w.provider.Requests()), 1)
	expectText(t, w.agentos(0, "logs", goal.ID).stdout, "refused", "mystery-1")

	expectText(t, w.agentos(1, "run", "x", "--command", fix, "--model", "mystery-1").stderr, "has no price", "config.yml")
	w.configure("prices:\n  mystery-1: {input: 1, output: 2}\n")
	w.goal(0, "goal", "create", "x", "--command", fix, "--model", "mystery-1")
}

func TestATokenCapStopsAFreeModel(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	w.configure("prices:\n  " + sonnet + ": {free: true}\n")
	goal := w.run(3, fmt.Sprintf("while %s; do :; done", callModel(sonnet, 4000)), "--max-tokens", "20000")
	expect(t, "reason", goal.StopReason, domain.StopSpend)
	expect(t, "spend", goal.Spend, 0)
	if goal.Tokens > 20000 || goal.Tokens < 10000 {
		t.Errorf("used %d of 20000 tokens", goal.Tokens)
	}
}

func TestTheTimeLimitKeepsTheWork(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	goal := w.run(0, "test -e half.txt && exec sh -c '"+fix+"'; echo half >half.txt; echo working; sleep "+marker, "--detach")
	w.await(goal, printed("working"))
	goal = w.goal(3, "goal", "resume", goal.ID, "--timeout", "1ms")
	expect(t, "reason", goal.StopReason, domain.StopTime)
	expect(t, "the work so far", w.onBranch(goal, "half.txt"), "half")
	w.expectClean(goal, marker)

	expectText(t, w.agentos(1, "goal", "resume", goal.ID).stderr, "would stop again", "--timeout")
	expect(t, "status", w.goal(0, "goal", "resume", goal.ID, "--timeout", "1h").Status, domain.Completed)
	expect(t, "a limit that runs out by itself", w.run(3, "sleep "+marker, "--timeout", "1s").StopReason, domain.StopTime)
}

func TestRetriesAreBounded(t *testing.T) {
	w := newWorld(t, broken)
	same := w.run(3, "date +%N >noise.txt", "--max-attempts", "9")
	expect(t, "attempts with one failure", same.Attempts, 3)
	expect(t, "reason", same.StopReason, domain.StopStuck)
	expectText(t, same.Ending.Cause+same.Ending.Output, "in the same way", "want 42, got 41")

	varied := w.run(3, `echo "wrong$(tr -dc a-f </dev/urandom | head -c 4 | tr a-f u-z)$(cat answer.txt)" >answer.txt`, "--max-attempts", "4")
	expect(t, "attempts with different failures", varied.Attempts, 4)
	expectText(t, varied.Ending.Cause+varied.Ending.Remedy, "4 attempts failed", "agentos goal resume")
}
