package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/store"
)

func (w *world) cards(flags ...string) []domain.Task {
	w.t.Helper()
	return parse[store.Page[domain.Task]](w, w.agentos(0, append([]string{"task", "list", "--json"}, flags...)...).stdout).Items
}

func columns(cards []domain.Task) string {
	var all []string
	for _, card := range cards {
		all = append(all, string(card.Status))
	}
	return strings.Join(all, " ")
}

// until returns once holds does, looking again at each change that the server streams.
func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.ctx, http.MethodGet, w.server().URL+api.Prefix+"/stream", nil)
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+w.server().Token)
	stream, err := http.DefaultClient.Do(request)
	w.must(err)
	defer stream.Body.Close()
	for news := make([]byte, 1<<20); !holds(); {
		if _, err := stream.Body.Read(news); err != nil {
			w.t.Fatalf("waiting until %s: %v", what, err)
		}
	}
}

func TestACardOfYourOwnMovesFreelyAndCanBeGivenToAnAgent(t *testing.T) {
	w := newWorld(t, broken)
	w.declare("repos: {app: .}\nagents: {reader: {repos: [app], command: 'cat answer.txt $AGENTOS_ATTACHMENTS/*'}}")
	file := filepath.Join(t.TempDir(), "my notes.txt")
	w.must(os.WriteFile(file, []byte("from the notes\n"), 0o644))
	card := w.taskCommand(0, "task", "create", "Žluťoučký 100% <b>", "--attach", file)
	expect(t, "column", card.Status, domain.TaskTodo)
	expectText(t, w.agentos(1, "task", "run", card.ID).stderr, "the card is yours")
	for _, column := range []domain.TaskStatus{domain.TaskDoing, domain.TaskDone, domain.TaskReview, domain.TaskTodo} {
		expect(t, "column", w.taskCommand(0, "task", "move", card.ID, string(column)).Status, column)
	}
	expectText(t, w.agentos(1, "task", "archive", card.ID).stderr, "not over")

	expect(t, "column", w.taskCommand(0, "task", "edit", card.ID, "--agent", "reader").Status, domain.TaskTodo)
	expectText(t, w.agentos(1, "task", "move", card.ID, "review").stderr, "follows its work")
	w.repo.Commit(map[string]string{"answer.txt": "committed since\n"})
	card = w.taskCommand(0, "task", "run", card.ID)
	expect(t, "unverified", card.Unverified, true)
	expectText(t, card.Run.Summary, "committed since", "from the notes")
	expectText(t, w.agentos(1, "task", "edit", card.ID, "--name", "Other").stderr, "has started")
	expectText(t, w.agentos(0, "task", "activity", card.ID).stdout, "Attempt 1 started", "from the notes")

	w.agentos(0, "task", "archive", card.ID)
	expect(t, "on the board", len(w.cards()), 0)
	expect(t, "in the archive", len(w.cards("--archived")), 1)
	expect(t, "found", len(w.cards("-q", "ŽLUŤ")), 1)
	expect(t, "found by a wildcard", len(w.cards("-q", "1_0")), 0)
}

func TestAGateHoldsAcrossARestartAndEachAnswerResumesOnce(t *testing.T) {
	w := newWorld(t, broken)
	w.declare("repos: {app: .}\nagents: {writer: {repos: [{id: app, permissions: git-write}], command: %s}}", shellAgent(
		fix+`; grep 'sent your work back' $AGENTOS_PROMPT_FILE >>heard.txt; tool task_finish '{"outcome":"done"}'; curl -s $AGENTOS_MCP_URL >/dev/null; echo "token $AGENTOS_TOKEN"`))
	card := w.taskCommand(4, "task", "create", "Find the answer", "--agent", "writer", "--gate", "--check", fixedCheck, "--follow")
	expect(t, "column", card.Status, domain.TaskReview)
	expect(t, "criterion", card.Run.Criteria[0].Status, domain.Passed)
	expect(t, "on its branch", w.onBranch(runOf(card), "answer.txt"), "42")
	expectText(t, w.agentos(0, "logs", card.ID).stdout, "only the operator can mark it done")

	w.kill()
	expect(t, "column", w.taskCommand(0, "task", "show", card.ID).Status, domain.TaskReview)
	expect(t, "questions", len(w.questions("open")), 1)
	w.agentos(0, "task", "send-back", card.ID, "Say it twice.")
	card = w.restTask(card)
	expect(t, "column", card.Status, domain.TaskReview)
	expectText(t, w.onBranch(runOf(card), "heard.txt"), "Say it twice.")

	w.exchange(http.StatusOK, http.MethodPatch, "/projects/acme/tasks/"+card.ID, `{"status":"done"}`)
	card = w.taskCommand(0, "task", "done", card.ID)
	expect(t, "column", card.Status, domain.TaskDone)
	expect(t, "unverified", card.Unverified, false)
	expect(t, "attempts", card.Run.Attempts, 2)
	expect(t, "questions in all", len(w.questions("answered"))+len(w.questions("open"))+len(w.questions("closed")), 2)
}

func TestACardRunsAtItsTimeOnceAlsoAfterAnOutage(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.declare("agents: {stub: {command: 'true'}, doomed: {command: 'true'}}")
		create := func(agent, at string) api.TaskState {
			return w.taskCommand(0, "task", "create", "Later", "--agent", agent, "--at", at)
		}
		card, cancelled, orphan := create("stub", "1h"), create("stub", "1h"), create("doomed", "1h")
		expect(t, "column", card.Status, domain.TaskTodo)
		w.agentos(0, "task", "schedule", "pause", card.ID)
		w.agentos(0, "task", "schedule", "pause", orphan.ID)
		for _, each := range []api.TaskState{card, orphan} {
			w.exchange(http.StatusOK, http.MethodPatch, "/tasks/"+each.ID, fmt.Sprintf(`{"schedule":{"runAt":%q}}`, time.Now().Format(time.RFC3339)))
		}
		w.agentos(0, "task", "cancel", cancelled.ID)
		w.declare("agents: {stub: {command: 'true'}}")
		w.kill()
		w.agentos(0, "task", "schedule", "resume", card.ID)
		w.agentos(0, "task", "schedule", "resume", orphan.ID)

		w.until("both are settled", func() bool { return columns(w.cards()) == "review review done" })
		expect(t, "attempts", w.taskCommand(0, "task", "show", card.ID).Run.Attempts, 1)
		expectText(t, w.taskCommand(0, "task", "show", orphan.ID).Cause, `has no agent "doomed"`)
		expectText(t, w.agentos(0, "task", "schedule", "list").stdout, "There are none")
	})
}

func TestWhatCouldNeverRunIsRefusedWhenSaved(t *testing.T) {
	w := newWorld(t, broken)
	w.declare("agents: {stub: {command: 'true'}}")
	for want, flags := range map[string][]string{
		"no such day":                     {"A", "--agent", "stub", "--cron", "0 9 30 2 *"},
		`no time zone "Europe/Praha"`:     {"A", "--agent", "stub", "--cron", "0 9 * * *", "--timezone", "Europe/Praha"},
		"has passed":                      {"A", "--agent", "stub", "--at", "2020-01-01 09:00"},
		"needs an agent":                  {"A", "--check", "true"},
		"needs the variable branchName":   {"--template", "compound-engineer-workflow", "--var", "feature=x"},
		`"a..b; rm" cannot name a branch`: {"--template", "bug-fix", "--var", "bug=x", "--var", "branchName=a..b; rm"},
	} {
		expectText(t, w.agentos(2, append([]string{"task", "create"}, flags...)...).stderr, want)
	}
	expect(t, "cards", len(w.cards()), 0)
	for want, entry := range map[string]string{
		"automations.a.cron: the cron line":    `automations: {a: {cron: "0 9 31 4 *", agent: default}}`,
		"there is no time zone":                `automations: {a: {cron: "@daily", timezone: CEST+1, agent: default}}`,
		"needs the variable bug":               `automations: {a: {cron: "@daily", template: bug-fix, variables: {branchName: x}}}`,
		"nothing fills {{colour}}":             `templates: {t: {steps: [{name: Paint, agent: default, prompt: "In {{colour}}"}]}}`,
		"is no collaborator of default":        `templates: {t: {steps: [{name: Paint, agent: default, spawnPolicy: {start: [spec]}}]}}`,
		"labelled as data":                     `triggers: {t: {secret: s, agent: default, fields: {text: payload.text}, prompt: "Do {{text}}"}}`,
		"a payload is never part of a command": `goalTemplates: {g: {objective: Fix, criteria: ["test {{payload.path}}"]}}`,
		"triggers.t.filter: the expression":    `triggers: {t: {secret: s, agent: default, filter: "action = 1"}}`,
	} {
		w.saveProjectFile("project: acme\n" + entry)
		expectText(t, w.agentos(2, "push", "--force").stderr, want)
	}
	slots, err := client.Get[store.Page[time.Time]](w.ctx, w.client(), "/schedules/preview?timezone=Europe/Prague&cron=0+9+*+*+1%231")
	w.must(err)
	for _, slot := range slots.Items {
		expect(t, "a first Monday at nine", slot.Weekday() == time.Monday && slot.Day() <= 7 && slot.Hour() == 9, true)
	}
	expect(t, "slots", len(slots.Items), 5)
}
