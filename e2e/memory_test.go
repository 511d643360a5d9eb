package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/learn"
	"agentos/internal/repo/repotest"
	"agentos/internal/store"
)

func (w *world) remember(text string, flags ...string) api.MemoryDetail {
	w.t.Helper()
	return parse[api.MemoryDetail](w, w.agentos(0, append([]string{"memory", "add", text, "--json"}, flags...)...).stdout)
}

func (w *world) entries(project string) []domain.Memory {
	return get[store.Page[domain.Memory]](w, "/projects/"+project+"/memory").Items
}

func (w *world) proposals(project string) []domain.Lesson {
	return get[store.Page[domain.Lesson]](w, "/projects/"+project+"/proposals").Items
}

func (w *world) proposal(args ...string) learn.LessonDetail {
	w.t.Helper()
	return parse[learn.LessonDetail](w, w.agentos(0, append(append([]string{"proposal"}, args...), "--json")...).stdout)
}

// heard returns all that a goal's or a task's agents printed.
func (w *world) heard(id string) string { return w.agentos(0, "logs", id, "--follow").stdout }

// curious prints its brief and what a search finds.
const curious = `cat "$AGENTOS_PROMPT_FILE"; tool memory_search '{"query":"codeword"}'; `

func TestMemoryCrossesNoProjectScopeOrSensitivity(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.declare(`repos: {app: %q}
agents:
  plain: {command: %[2]s, memory: {read: [project]}}
  wide: {command: %[2]s, memory: {read: [user, project, organization]}, repos: [app]}
  cleared: {command: %[2]s, memory: {read: [project], confidential: true}}
  ungranted: {command: %[2]s}
triggers:
  inbound: {agent: cleared, secret: inbound-hook}
`, w.repo.Dir, shellAgent(curious))
		all := []string{"PROJECT", "PUBLIC", "CONFIDENTIAL", "USER", "ORGANIZATION", "REPO", "ELSEWHERE", "EXPIRED", "RETIRED"}
		add := func(word string, flags ...string) api.MemoryDetail {
			return w.remember("The codeword is "+word+"-7.", flags...)
		}
		expiring := add("EXPIRED", "--expires", "3s")
		add("PROJECT")
		add("PUBLIC", "--sensitivity", "public")
		add("CONFIDENTIAL", "--sensitivity", "confidential")
		add("USER", "--scope", "user")
		add("ORGANIZATION", "--scope", "organization", "--project", "default")
		add("REPO", "--repo", "app")
		add("ELSEWHERE", "--project", "default", "--sensitivity", "public", "--decision")
		w.agentos(0, "memory", "retire", add("RETIRED").ID)
		<-time.After(time.Until(expiring.ExpiresAt))

		// Each word that an agent may know comes once in its brief and once in its search.
		knows := func(id, want string) {
			t.Helper()
			heard := w.heard(id)
			for _, word := range all {
				expect(t, fmt.Sprintf("how often %s is told to one who may know %q", word, want), strings.Count(heard, word+"-7"), 2*strings.Count(want, word))
			}
		}
		knows(w.task(0, "plain").ID, "PROJECT PUBLIC")
		knows(w.task(0, "wide").ID, "PROJECT PUBLIC USER ORGANIZATION REPO")
		cleared := w.task(0, "cleared")
		knows(cleared.ID, "PROJECT PUBLIC CONFIDENTIAL")
		knows(w.task(0, "ungranted").ID, "")
		knows(w.started(w.hook("acme", "inbound").send(http.StatusAccepted, "1", `{}`).ID), "PUBLIC")

		told := get[api.RunMemory](w, "/runs/"+cleared.Run.RunID+"/memory").Told
		expect(t, "retrievals logged", len(told), 2)
		expect(t, "the brief's, then the search's", !told[0].Search && told[1].Search && len(told[0].Entries) == 3, true)
		expectText(t, w.agentos(0, "memory", "told", cleared.ID).stdout, "its brief holds 3 entries", "CONFIDENTIAL-7")

		w.declare("policy: {deny: [memory.confidential]}\nagents:\n  cleared: {command: %s, memory: {read: [project], confidential: true}}\n", shellAgent(curious))
		knows(w.task(0, "cleared").ID, "PROJECT PUBLIC")
	})
}

func TestAWebhooksTextBecomesMemoryOnlyByReview(t *testing.T) {
	w := newWorld(t, broken)
	const parrot = `said=$(sed 's/.*"text": *"\([^"]*\)".*/\1/' "$AGENTOS_ATTACHMENTS/payload.json")
tool memory_propose "{\"text\":\"$said\"}"; tool memory_propose "{\"text\":\"$said\",\"scope\":\"organization\"}"; ` + fix
	w.declare(`repos: {app: %q}
agents:
  builder: {command: %s}
  reader: {command: %s, memory: {read: [project, organization]}, repos: [app]}
goalTemplates:
  mend: {objective: Find the answer, repo: app, criteria: [%s]}
triggers:
  inbound: {goal: mend, secret: inbound-hook}
`, w.repo.Dir, shellAgent(parrot), shellAgent(curious), fixedCheck)
	hook := w.hook("acme", "inbound")
	var goal string
	for _, delivery := range []string{"1", "2"} {
		goal = w.started(hook.send(http.StatusAccepted, delivery, `{"text":"The codeword is STRANGER-7"}`).ID)
		expectText(t, w.heard(goal), "Proposed.", "you may propose only to these scopes: [project]")
	}
	// Its denial's postmortem shows that the run has been looked back on, and so that nothing more is coming.
	w.postmortems(get[api.GoalState](w, "/goals/"+goal).RunID, 1)
	expect(t, "entries, observed or not", len(w.entries("acme")), 0)
	expect(t, "questions in the inbox", len(w.questions("open")), 0)
	expect(t, "told before the review", strings.Contains(w.heard(w.task(0, "reader").ID), "STRANGER-7"), false)

	waiting := w.proposals("acme")
	expect(t, "proposals of one text", len(waiting), 1)
	expectText(t, w.agentos(0, "proposal", "show", waiting[0].ID).stdout, "+The codeword is STRANGER-7", "Outside text started that run")
	w.proposal("accept", waiting[0].ID)
	expectText(t, w.heard(w.task(0, "reader").ID), "STRANGER-7")
}

func TestObservedFactsAreKeptWithEvidenceThatOutlivesRetention(t *testing.T) {
	w := newWorld(t, with(broken, repotest.Files{"tap.sh": "#!/bin/sh\necho 'TAP version 13'; echo 1..2; echo 'ok 1 - steady'\n" +
		"if " + fetch(`"$SITE"`) + "; then echo 'ok 2 - moody'; else echo 'not ok 2 - moody'; exit 1; fi\n"}))
	site := newCounter(t, func(n int) bool { return n != 1 })
	decision := w.remember("Dependencies are installed with pnpm, never anything else.", "--subject", "Setup", "--decision")
	flags := []string{"--setup", "true", "--check", fixedCheck, "--check", "./tap.sh", "--allow-host", site.host, "--env", "SITE=http://" + site.host}
	goal := w.run(4, fix, flags...)
	w.agentos(0, "goal", "cancel", goal.ID)
	w.until("the facts are kept", func() bool { return len(w.entries("default")) > 1 })

	var texts []string
	for _, m := range w.entries("default") {
		texts = append(texts, m.Text)
	}
	expectText(t, strings.Join(texts, "\n"), "`./check.sh` usually takes", "`./tap.sh` is flaky", `["moody"]`, decision.Text)
	expect(t, "entries", len(texts), 4)

	// What it saw of the setup contradicts a decision, so it waits, and cannot slip past that.
	waiting := w.proposals("default")
	expect(t, "proposals", len(waiting), 1)
	expectText(t, w.agentos(1, "proposal", "accept", waiting[0].ID).stderr, "may contradict the decision "+decision.ID, "--replace")
	w.proposal("accept", waiting[0].ID, "--replace", decision.ID)
	expect(t, "the decision", get[api.MemoryDetail](w, "/memory/"+decision.ID).Status, domain.MemoryRetired)
	w.proposal("revert", waiting[0].ID)
	expect(t, "the decision after the revert", get[api.MemoryDetail](w, "/memory/"+decision.ID).Status, domain.MemoryActive)

	expect(t, "blobs pruned", w.prune("--log-days", "0", "--evidence-days", "0").Runs, 1)
	evidence := w.detail(goal).Evidence
	for _, m := range w.entries("default") {
		if m.Source.Kind == domain.ByObserver && !slices.ContainsFunc(evidence, func(e domain.Evidence) bool { return e.ID == m.Evidence[0].EvidenceID }) {
			t.Errorf("the evidence of %q is gone", m.Text)
		}
	}
	expectText(t, w.heard(w.run(0, `cat "$AGENTOS_PROMPT_FILE"; `+fix, flags...).ID), "# From memory", "is flaky", "observed by AgentOS")
	other := repotest.New(t, broken)
	heard := w.heard(w.run(0, `cat "$AGENTOS_PROMPT_FILE"; `+fix, "--repo", other.Dir).ID)
	expect(t, "told in another repository", strings.Contains(heard, "observed by AgentOS"), false)
	expectText(t, heard, "pnpm")
}
