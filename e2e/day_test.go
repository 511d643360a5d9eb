package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/github/githubtest"
	"agentos/internal/scripted"
)

// dayModel drafts a goal, builds it with one question on the way, and triages a conversation.
func dayModel(r scripted.Request) scripted.Reply {
	const draft = `{"criteria":[{"statement":"The answer is right","command":"./check.sh"},{"statement":"It has a unit","command":"test -s unit.txt"}],
"risk":{"class":"low","reasons":["one file"]},"forecastUsd":1,"confidence":"high"}`
	const which = `{"question":"Which unit is the answer in?","severity":"moderate","evidence":"The spec names none, and the code uses both.",
"recommendation":"Metres.","alternatives":["Feet","Metres"],"dueIn":"8h","default":"Leave the unit out."}`
	_, unit, _ := strings.Cut(r.LastToolResult(), "The operator chose: ")
	steps := []scripted.Reply{scripted.Bash(fix), use("inbox_ask", which), scripted.Bash(fmt.Sprintf("echo %q >unit.txt", strings.TrimSpace(unit)))}
	switch {
	case strings.Contains(r.Prompt(), "Draft this goal"):
		steps = []scripted.Reply{use("plan_submit", draft)}
	case strings.Contains(r.Prompt(), "Charged twice"):
		steps = []scripted.Reply{use("helpdesk__tag", `{"conversation":"c-7","tag":"mina"}`), use("task_note", `{"text":"Assigned to Mina, who has billing."}`)}
	}
	return append(steps, scripted.Say("Done."))[min(r.Step(), len(steps))]
}

func TestAWholeDayFromASpecToAPullRequest(t *testing.T) {
	h := newHub(t, githubtest.Options{})
	w := h.withClaude().script(dayModel)
	w.agentos(0, "stop") // the next command starts a server that has the key
	push, phone := w.subscribed()
	desk := w.newDesk()
	h.project("poll: 1h", `mcp: {helpdesk: %s}
agents:
  customer-support: {model: haiku, mcp: [helpdesk], approvals: [helpdesk/tag]}
triggers:
  support: {agent: customer-support, secret: support-hook, title: "Triage {{conversation}}", prompt: Assign this conversation., fields: {conversation: payload.id, message: payload.text}}
`, desk.entry(""))
	tell := func(out output) string {
		t.Log(out) // with -v, this is the day as its operator reads it
		return out.String()
	}

	// Morning: a spec becomes a definition of done, and nothing else starts before that is approved.
	spec := filepath.Join(t.TempDir(), "answer.md")
	w.must(os.WriteFile(spec, []byte("# Give the right answer\n\nIt is 42, with its unit.\n"), 0o644))
	drafted := tell(w.agentos(0, "goal", "create", "--spec", spec, "--repo", "app", "--pr", "--budget", "5"))
	goal := get[api.GoalState](w, "/goals/"+h.onlyGoal())
	expectText(t, drafted, "The answer is right", "It has a unit", "pull request into main", "agentos goal approve "+goal.ID)
	expect(t, "status, and builders at work", fmt.Sprint(goal.Status, " ", goal.Attempts), "awaiting-approval 0")
	expect(t, "the push", w.pushed(push).Title, "Needs your approval: Give the right answer")
	tell(w.agentos(0, "goal", "approve", goal.ID, "--detach"))

	// Phone: a push leads to a question with choices, and one tap sends the agent on.
	asked := w.pushed(push)
	expect(t, "the push", asked.Title+": "+asked.Body, "Needs you: Give the right answer: Which unit is the answer in?")
	expectText(t, phone.do(http.MethodGet, asked.URL, "").text, "manifest.webmanifest")
	item := parse[domain.InboxItem](w, phone.do(http.MethodGet, api.Prefix+asked.URL, "").text)
	expect(t, "the choices", fmt.Sprint(item.Options), "[{1 Feet} {2 Metres}]")
	expectText(t, tell(w.agentos(0, "session", "list")), "waiting-inbox")

	// Webhook: meanwhile a conversation comes in, and is assigned by an agent that has only the help desk.
	card := w.started(w.hook("acme", "support").send(http.StatusAccepted, "1", `{"id":"c-7","text":"Charged twice"}`).ID)
	expectText(t, tell(w.agentos(0, "task", "show", card)), "Triage c-7", "Assigned to Mina")
	expect(t, "calls to the help desk", desk.ran(), `tag{"conversation":"c-7","tag":"mina"}`)

	item = parse[domain.InboxItem](w, phone.do(http.MethodPost, api.Prefix+asked.URL+"/reply", `{"answer":"2"}`, "Content-Type", "application/json").text)
	expect(t, "the stored choice", fmt.Sprint(item.Status, " ", item.Answer.Option), "answered 2")

	// Evening: the goal is proven, and its pull request waits. Routine work has woken nobody.
	expect(t, "the next push", w.pushed(push).Title, "Done: Give the right answer")
	goal = h.settled(goal.ID, domain.Completed, 0)
	expectText(t, tell(w.agentos(0, "goal", "list")), "completed", "#1 open")
	expectText(t, tell(w.agentos(0, "goal", "show", goal.ID)), "Completed and proven", goal.Pull.URL)
	tell(w.agentos(0, "inbox"))
	expect(t, "open questions", len(w.questions("open")), 0)
	expect(t, "the work", h.onRemote(goal, "answer.txt")+" "+h.onRemote(goal, "unit.txt"), "42 Metres")
	expectText(t, h.gh.Pulls()[0].Body, "The answer is right", "It has a unit", "**passed**")
	expect(t, "the day's spend", get[api.Budgets](w, "/settings/budgets").SpentToday, w.provider.Meter())
	w.expectClean(goal, "")

	detail := w.detail(goal)
	for _, c := range goal.Criteria {
		evidence := get[domain.Evidence](w, "/evidence/"+c.EvidenceIDs[0])
		from, output := evidence.Provenance, get[domain.Artifact](w, "/artifacts/"+evidence.ArtifactIDs[0])
		expect(t, "its method, input and validity", fmt.Sprint(from.Method, " ", from.Commit, " ", evidence.Validity), c.Evaluator.Command+" "+goal.Commit+" valid")
		expect(t, "it has its place, tools, times and output's hash", from.Target != "" && from.Toolchain != "" && from.EndedAt.After(from.StartedAt) && len(output.ContentHash) == 64, true)
		expect(t, "a check produced it", slices.ContainsFunc(detail.Attempts, func(a *domain.Attempt) bool { return a.ID == output.AttemptID && a.Kind == domain.KindCheck }), true)
	}
	builder := agentAttempts(w, goal)[1]
	expectText(t, tell(w.agentos(0, "session", "show", builder.ID)), "destroyed", fix, "inbox_ask")
}
