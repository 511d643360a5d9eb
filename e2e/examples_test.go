package e2e

import (
	"net/http"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/scripted"
)

// example pushes one of examples/, with its marked address replaced.
func (w *world) example(name string, replacements ...string) {
	w.t.Helper()
	w.saveProjectFile(strings.NewReplacer(replacements...).Replace(w.read("../examples/" + name + "/agentos.yml")))
	w.agentos(0, "push")
}

func TestTheSupportExampleTagsAConversation(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(scripted.Sequence(use("helpdesk__tag", `{"conversation":"c-7","tag":"billing"}`), use("helpdesk__reply", `{}`)))
	desk := w.newDesk()
	w.example("support-triage", "https://mcp.example.com", desk.url)
	w.feeding(deskToken, 0, "secret", "set", "helpdesk-token")
	receipt := w.hook("support", "support-inbound").send(http.StatusAccepted, "1", `{"type":"inbound","conversation":{"id":"c-7","subject":"Invoice"},"message":{"text":"Charged twice"}}`)

	card := w.taskCommand(0, "task", "show", w.started(receipt.ID))
	expect(t, "card", card.Name+": "+string(card.Status), "Triage conversation c-7: done")
	expect(t, "calls", desk.ran(), `tag{"conversation":"c-7","tag":"billing"}`)
	expectText(t, w.provider.Requests()[0].Prompt(), "Charged twice")
	expect(t, "repositories and hosts", len(card.Run.Manifest.Resources(domain.GrantRepoRead))+len(card.Run.Manifest.Resources(domain.GrantHost)), 0)
}

func TestTheBugExampleFixesOnlyOnceTheDiagnosisIsApproved(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts Claude Code 10 times")
	}
	w := newWorld(t, broken).withClaude().script(bySteps(map[string][]scripted.Reply{
		"Diagnose":        {attach("diagnosis.md", "off by one")},
		"Fix":             {scripted.Bash("cat $AGENTOS_ATTACHMENTS/diagnosis.md; " + fix)},
		"End-to-end test": {scripted.Bash(fixedCheck + " && echo it passes")},
	}))
	w.example("bug-report")
	h := w.hook("bugs", "bug-report")
	chain := get[api.TaskState](w, "/tasks/"+w.started(h.send(http.StatusAccepted, "1", `{"id":1207,"report":"It says 41"}`).ID))
	expect(t, "columns", columns(w.cards()), "review todo todo todo todo todo todo")
	expect(t, "a further report", h.send(http.StatusAccepted, "2", `{"id":1207,"report":"Still"}`).Status, domain.FireAttached)

	chain = w.answer(chain, "accept")
	expect(t, "columns", columns(w.cards()), "done done done done done done review")
	expectText(t, w.toldIn("Fix")+w.toldIn("End-to-end test"), "off by one", "it passes")
	expect(t, "branch", chain.Run.Branch, "agentos/fix-1207")
	expect(t, "the fix", w.onBranch(runOf(chain), "answer.txt"), "42")
}

func TestTheContentExampleDraftsWeeklyAndMonthly(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(scripted.Sequence(attach("post.md", "a draft"), scripted.Say("Drafted."), attach("post.md", "a draft")))
	w.example("content")
	expectText(t, w.agentos(0, "automation", "list").stdout, "Thu 20", "Mon 20", " 09:00 +0")
	for name, column := range map[string]domain.TaskStatus{"weekly-post": domain.TaskDone, "monthly-review": domain.TaskReview} {
		fire := parse[domain.Fire](w, w.agentos(0, "automation", "run", name, "--json").stdout)
		card := w.taskCommand(0, "task", "show", w.started(fire.ID))
		expect(t, name, card.Status, column)
		expect(t, "its draft", w.agentos(0, "artifact", card.Attachments[0].ID).stdout, "a draft")
	}
}
