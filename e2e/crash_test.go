package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"iter"
	"os"
	"strings"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/scripted"
	"agentos/internal/store"
)

// expectChain demands a log with no gap, in which each event's hash covers all before it.
func (w *world) expectChain(goal api.GoalState) []domain.Event {
	w.t.Helper()
	events := parse[struct{ Items []domain.Event }](w, w.agentos(0, "logs", goal.ID, "--json").stdout).Items
	previous := goal.RunID
	for i, event := range events {
		if event.Seq != int64(i+1) || event.Hash != event.Chain(previous) {
			w.t.Fatalf("the chain breaks at event %d: %+v", i+1, event)
		}
		previous = event.Hash
	}
	return events
}

var everyStep = flag.Bool("every-step", false, "bring each fault about at every event of a goal, and not at a sample")

// stepsUpTo yields the numbers below last, but only one in so many without -every-step.
func stepsUpTo(last, stride int64) iter.Seq[int64] {
	if *everyStep {
		stride = 1
	} else if testing.Short() {
		stride = max(7, 2*stride)
	}
	return func(yield func(int64) bool) {
		for step := (stride + 1) / 2; step < last; step += stride {
			if !yield(step) {
				return
			}
		}
	}
}

// ordinaryWork leaves a process behind, calls the model once and mends the repository.
func ordinaryWork(marker string) string {
	return fmt.Sprintf("sleep %s & echo started; %s && %s", marker, callModel(sonnet, 2000), fix)
}

// expectDoneOnce demands a goal that completed on one branch, with each task's agent run to its end once and never beside another.
func (w *world) expectDoneOnce(goal api.GoalState, marker string) {
	t := w.t
	t.Helper()
	if goal.Status != domain.Completed {
		t.Fatalf("the goal is %s: %+v\n%s", goal.Status, goal.Ending, w.agentos(0, "logs", goal.ID).stdout)
	}
	expect(t, "the work", w.onBranch(goal, "answer.txt"), "42")
	expect(t, "branches", w.repo.Git("branch", "--list", "agentos/*"+goal.ID[2:8]+"*"), goal.Branch)
	finished, ended := map[string]int{}, map[string]time.Time{}
	for _, a := range agentAttempts(w, goal) {
		if a.End.Reason == domain.EndFinished {
			finished[a.TaskID]++
		}
		expect(t, "an agent started beside a live one", a.StartedAt.Before(ended[a.TaskID]), false)
		ended[a.TaskID] = a.EndedAt
	}
	for task, times := range finished {
		expect(t, "agents that ran to their end on "+task, times, 1)
	}
	expect(t, "some agent ran to its end", len(finished) > 0, true)
	w.expectClean(goal, marker)
	w.expectChain(goal)
}

func TestAKillAtAnyStepLosesAndDoublesNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.script(talkative)
		marker := newMarker()
		for step := range stepsUpTo(w.run(0, ordinaryWork(marker)).LastEvent, 1) {
			goal := w.run(0, ordinaryWork(marker), "--detach")
			w.await(goal, func(e domain.Event) bool { return e.Seq >= step })
			w.kill()

			goal = w.rest(goal)
			w.expectDoneOnce(goal, marker)
			expect(t, fmt.Sprint("commits after a kill at event ", step), w.repo.Git("rev-list", "--count", "HEAD.."+goal.Branch), "1")
		}
		if booked, billed := get[api.Budgets](w, "/settings/budgets").SpentToday, w.provider.Meter(); booked < billed {
			t.Errorf("the ledger has %s, and the provider billed %s", booked, billed)
		}
	})
}

func TestAKillWhileAGoalIsPlannedMergedOrReviewedLosesAndDoublesNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.crew(map[string]string{
			"planner": `tool plan_submit '{"confidence":"high","tasks":[{"key":"a","name":"Note","description":"x","agent":"front"},{"key":"b","name":"Mend","description":"y","agent":"back"}]}'`,
			"front":   "echo noted >notes.txt", "back": fix, "reviewer": "tool review_submit '" + approval + "'",
		})
		for step := range stepsUpTo(w.run(0, "false", "--risk", "moderate").LastEvent, 23) {
			goal := w.run(0, "false", "--risk", "moderate", "--detach")
			w.await(goal, func(e domain.Event) bool { return e.Seq >= step })
			w.kill()

			goal = w.rest(goal)
			w.expectDoneOnce(goal, "")
			expect(t, "the other task's work", w.onBranch(goal, "notes.txt"), "noted")
			expect(t, fmt.Sprint("plans after a kill at event ", step), len(get[store.Page[domain.Plan]](w, "/goals/"+goal.ID+"/plans").Items), 2)
		}
	})
}

func TestClaudeGoesOnInTheSameConversationAfterAKill(t *testing.T) {
	marker, calling := newMarker(), make(chan struct{})
	w := newWorld(t, broken).withClaude().script(func(r scripted.Request) scripted.Reply {
		switch resumed := strings.Contains(r.Prompt(), "# Attempt 2"); {
		case !resumed && r.Step() == 0:
			return scripted.Bash("echo once >>log.txt; setsid sleep " + marker + " >/dev/null 2>&1 &")
		case !resumed && r.Step() == 1:
			// The harness writes its transcript a moment after the fact, so the second step gives it time.
			return scripted.Bash(`until grep -rq 'echo once' "$CLAUDE_CONFIG_DIR/projects"; do sleep 0.05; done`)
		case !resumed:
			close(calling)
			return scripted.Reply{Text: "Thinking", Hold: make(chan struct{})}
		case r.Step() == 0 && r.Contains("echo once"):
			return scripted.Bash(fix)
		default:
			return scripted.Say("Done.")
		}
	})
	follower := w.start("run", "Find the answer", "--check", fixedCheck, "--json")
	<-calling
	w.kill()

	// The follower itself restarts the server.
	out := follower()
	expect(t, "exit status", out.status, 0)
	goal := parse[api.GoalState](w, out.stdout)
	expect(t, "attempts", goal.Attempts, 2)
	expect(t, "the first attempt's work", w.onBranch(goal, "log.txt"), "once")
	expect(t, "times that attempt 1 was shown", strings.Count(out.stderr, "Attempt 1\n"), 1)
	w.expectClean(goal, marker)
	expectText(t, w.agentos(0, "logs", goal.ID).stdout, "an estimate")
}

// twoPart does half of its work and waits. An attempt that finds the half finishes.
func twoPart(marker string) string {
	return "if test -e half.txt; then " + fix + "; else echo half >half.txt; echo working; sleep " + marker + "; fi"
}

func TestStopSavesRunningWorkAndTheNextStartGoesOn(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	goal := w.run(0, twoPart(marker), "--detach", "--max-attempts", "1")
	w.await(goal, printed("working"))
	expectText(t, w.agentos(0, "stop").stdout, "has stopped")
	expect(t, "processes left", len(processesWith(marker)), 0)
	expectText(t, w.agentos(0, "stop").stdout, "No server")

	goal = w.rest(goal)
	expect(t, "status", goal.Status, domain.Completed)
	expect(t, "the work from before", w.onBranch(goal, "half.txt"), "half")
}

func TestCtrlCOnlyDetaches(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	run := w.command("run", "Find the answer", "--check", fixedCheck, "--command", twoPart(marker))
	stderr, err := run.StderrPipe()
	w.must(err)
	w.must(run.Start())
	var said string
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
		if strings.Contains(lines.Text(), "the agent is working") {
			w.must(run.Process.Signal(os.Interrupt))
		}
	}
	_ = run.Wait()
	goal := get[struct{ Items []api.GoalState }](w, "/goals").Items[0]
	expect(t, "exit status", run.ProcessState.ExitCode(), 130)
	expectText(t, said, "agentos logs "+goal.ID+" -f", "agentos goal cancel "+goal.ID)
	w.await(goal, printed("working"))

	paused := w.goal(0, "goal", "pause", goal.ID)
	expect(t, "status", paused.Status, domain.Paused)
	w.expectClean(paused, marker)
	expect(t, "status", w.goal(0, "goal", "resume", goal.ID).Status, domain.Completed)
}

func TestSilenceAndFloodsEndAnAttempt(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	w.configure("sandbox: {idle: 2s, output: 4MiB, memory: 256MiB}\n")
	silent := w.run(0, twoPart(marker))
	expect(t, "how the silent one ended", w.detail(silent).Attempts[0].End.Reason, domain.EndIdle)
	w.expectClean(silent, marker)
	expect(t, "attempts of one that is slow but talks", w.run(0, "for i in $(seq 12); do echo .; sleep 0.25; done; "+fix).Attempts, 1)

	flood := w.run(3, "yes", "--max-attempts", "1")
	expectText(t, flood.Ending.Cause, "limit on output")
	if flood.LastEvent > 500 {
		t.Errorf("a flood made %d events", flood.LastEvent)
	}
	w.configure("sandbox: {memory: 256MiB}\n")
	expectText(t, w.run(3, "head -c 2G /dev/zero | tail >/dev/null", "--max-attempts", "1").Ending.Cause, "limit on memory")
}

func TestWorkBeyondTheSlotsQueuesByPriority(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	w.configure("concurrency: 1\n")
	first := w.run(0, twoPart(marker), "--detach")
	w.await(first, printed("working"))
	low, high := w.run(0, fix, "--detach"), w.run(0, fix, "--detach", "--priority", "5")
	expect(t, "the second goal's attempt", w.detail(low).Attempts[0].Status, domain.Queued)

	w.goal(0, "goal", "cancel", first.ID)
	low, high = w.rest(low), w.rest(high)
	expect(t, "statuses", [2]domain.Status{low.Status, high.Status}, [2]domain.Status{domain.Completed, domain.Completed})
	expect(t, "the urgent one started first", w.detail(high).Attempts[0].StartedAt.Before(w.detail(low).Attempts[0].StartedAt), true)
}
