package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/scripted"
	"agentos/internal/store/storetest"
)

// overCable gives the world a PostgreSQL database behind a cable.
func (w *world) overCable() *storetest.Cable {
	cable := storetest.NewCable(w.t, storetest.Postgres(w.t))
	w.env["AGENTOS_DATABASE_URL"] = cable.URL
	return cable
}

// restAfterBreaks is rest for a server that may still have broken connections to find.
func (w *world) restAfterBreaks(goal api.GoalState) api.GoalState {
	w.t.Helper()
	w.eventually("the goal rests", func() bool { return w.command("logs", goal.ID, "--follow").Run() == nil })
	w.agentos(0, "stop")
	return w.rest(goal)
}

func TestAGoalWhoseEveryCommitLosesItsAnswerDoesNothingTwice(t *testing.T) {
	w, marker := newWorld(t, broken).script(talkative), newMarker()
	cable := w.overCable()
	w.run(0, ordinaryWork(marker)) // it builds the layers, which makes events of its own
	kinds := func(goal api.GoalState) string {
		var all []string
		for _, event := range w.expectChain(goal) {
			if event.Type != domain.EventMemory { // what the first goal taught may come too late for the second
				all = append(all, string(event.Type))
			}
		}
		slices.Sort(all)
		return strings.Join(all, " ")
	}
	undisturbed := w.run(0, ordinaryWork(marker))

	cable.LoseAnswers.Store(true)
	goal := w.run(0, ordinaryWork(marker))
	expect(t, "answers were lost", cable.Lost.Load() > 10, true)
	w.expectDoneOnce(goal, marker)
	expect(t, "its events", kinds(goal), kinds(undisturbed))
	expect(t, "the ledger", get[api.Budgets](w, "/settings/budgets").SpentToday, w.provider.Meter())
}

func TestDroppedConnectionsAtAnyStepLoseAndDoubleNothing(t *testing.T) {
	w, marker := newWorld(t, broken).script(talkative), newMarker()
	cable := w.overCable()
	for step := range stepsUpTo(w.run(0, ordinaryWork(marker)).LastEvent, 13) {
		goal := w.run(0, ordinaryWork(marker), "--detach", "--max-attempts", "1")
		w.await(goal, func(e domain.Event) bool { return e.Seq >= step })
		if step%2 == 0 {
			cable.Dismiss(t)
		} else {
			cable.Pull()
			cable.Mend()
		}
		w.expectDoneOnce(w.restAfterBreaks(goal), marker)
	}
	expect(t, "the ledger", get[api.Budgets](w, "/settings/budgets").SpentToday, w.provider.Meter())
}

func TestReadsThatFailAllAlongLoseAndDoubleNothing(t *testing.T) {
	w, marker := newWorld(t, broken).script(talkative), newMarker()
	cable := w.overCable()
	for range stepsUpTo(25, 12) {
		goal := w.run(0, ordinaryWork(marker), "--detach", "--max-attempts", "1")
		cable.LoseReads.Store(20)
		w.eventually("the goal rests", func() bool {
			return w.query("pgx", cable.Direct, "SELECT count(*) FROM runs WHERE status = 'active'") == "0"
		})
		cable.LoseReads.Store(0)
		w.expectDoneOnce(w.rest(goal), marker)
	}
	expect(t, "reads were lost", cable.Lost.Load() > 0, true)
	expect(t, "the ledger", get[api.Budgets](w, "/settings/budgets").SpentToday, w.provider.Meter())
}

func TestAnAgentWorksOnThroughAnOutageLongerThanItsLease(t *testing.T) {
	const lease = 2 * time.Second
	w, marker, asked, answer := newWorld(t, broken), newMarker(), make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(asked); <-answer })
	w.script(func(r scripted.Request) scripted.Reply {
		hold()
		return talkative(r)
	})
	cable := w.overCable()
	w.serve("--lease", lease.String())
	call := callModel(sonnet, 2000)
	goal := w.run(0, fmt.Sprintf("sleep %s & %s && %s && %s", marker, call, call, fix), "--detach", "--max-attempts", "1")
	<-asked

	cable.Pull()
	close(answer)
	refusal := w.request(http.MethodGet, api.Prefix+"/goals", w.server().Token, "")
	expect(t, "a request meanwhile", refusal.status, http.StatusServiceUnavailable)
	expectText(t, refusal.body, "database does not answer")
	time.Sleep(lease + time.Second)
	expect(t, "calls that left without a reservation", len(w.provider.Requests()), 1)
	cable.Mend()

	goal = w.restAfterBreaks(goal)
	w.expectDoneOnce(goal, marker)
	expect(t, "its attempts", len(agentAttempts(w, goal)), 1)
	expect(t, "its spend, with no estimate", goal.Spend, w.provider.Meter())
}
