package e2e

import (
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/trigger"
)

func TestAScheduleThatKeepsFailingPausesWithOneQuestion(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		const file = "agents: {stub: {command: %q}}\nautomations: {often: {cron: '@every 1s', agent: stub, pauseAfter: 2}}"
		state := func() trigger.Routine { return get[trigger.Routine](w, "/projects/acme/automations/often") }
		w.declare(file, "exit 3")
		w.until("it is paused", func() bool { return state().Paused != "" && state().Active == 0 })
		w.kill()
		expectText(t, w.agentos(1, "automation", "run", "often").stderr, "2 failures in a row", "agentos automation resume often")
		questions := w.questions("open")
		expect(t, "questions", len(questions), 1)
		expectText(t, questions[0].Evidence[0].Detail, "status 3")
		expect(t, "slots to come", len(state().Upcoming), 0)

		w.declare(file, "true")
		w.agentos(0, "inbox", "answer", questions[0].ID, "resume")
		w.until("it succeeds", func() bool { return len(w.cards("--status", "done", "-q", "often 2")) > 0 })
		expect(t, "questions", len(w.questions("open")), 0)
		expect(t, "slots to come", len(state().Upcoming), 5)
	})
}

func TestARecurringCardMakesCardsThatReadTheEarlierOnes(t *testing.T) {
	w := newWorld(t, broken)
	w.declare("agents: {counter: {command: %s}}", shellAgent(
		`n=$(($(cat $AGENTOS_ATTACHMENTS/earlier-1-count 2>/dev/null || echo 0) + 1)); tool task_attach "{\"name\":\"count\",\"content\":\"$n\"}" >/dev/null; echo "now $n, after: $(grep -c '^now' $AGENTOS_PROMPT_FILE)"`))
	card := w.taskCommand(0, "task", "create", "Count", "--agent", "counter", "--cron", "0 9 29 2 *", "--timezone", "Asia/Tokyo")
	expect(t, "the next slot", card.Routine.Upcoming[0].Format("01-02 15:04 -07"), "02-29 09:00 +09")
	var said []string
	for range 3 {
		w.agentos(0, "task", "run", card.ID, "--detach")
		fire := get[store.Page[domain.Fire]](w, "/projects/acme/recurring/"+card.ID+"/fires").Items[0]
		said = append(said, strings.TrimSpace(w.taskCommand(0, "task", "show", w.started(fire.ID)).Run.Summary))
	}
	expect(t, "summaries", strings.Join(said, "; "), "now 1, after: 0; now 2, after: 1; now 3, after: 2")
	expect(t, "columns", columns(w.cards()), "done done done todo")
	w.agentos(0, "task", "done", card.ID)
	expectText(t, w.agentos(0, "task", "schedule", "list").stdout, "There are none")
}
