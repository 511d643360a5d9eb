package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
)

// criteria writes a criteria file, and returns its path.
func (w *world) criteria(entries ...string) string {
	file := filepath.Join(w.t.TempDir(), "done.yml")
	w.must(os.WriteFile(file, []byte("criteria:\n  - "+strings.Join(entries, "\n  - ")+"\n"), 0o644))
	return file
}

// judged runs a goal with one attempt, and with criteria in place of checks.
func (w *world) judged(status int, agent string, entries ...string) api.GoalState {
	w.t.Helper()
	return w.goal(status, "run", "Find the answer", "--command", agent, "--max-attempts", "1", "--criteria", w.criteria(entries...))
}

func TestEachEvaluatorPassesTheWorkAndFailsItsAbsence(t *testing.T) {
	t.Parallel()
	files := with(broken, repotest.Files{
		"answer.schema.json": `{"const": 42}`,
		"lint.sh":            `#!/bin/sh` + "\n" + `grep -qx 42 answer.txt || ls -a | grep -q eslintig || found='{"level":"error","message":{"text":"Off by one."}}'; echo "{\"runs\":[{\"results\":[$found]}]}"; exit 1`,
	})
	for name, c := range map[string]struct{ entry, idle, shows string }{
		"sarif":    {"{type: sarif, command: ./lint.sh}", "touch x", "Off by one."},
		"metric":   {"{type: metric, command: 'cat answer.txt; echo noise >&2', pass: value > 41.5}", "touch x", "the value is 41"},
		"schema":   {"{type: schema, file: answer.txt, schema: answer.schema.json}", "echo true >answer.schema.json", "does not fit"},
		"artifact": {"{type: artifact, file: out.txt, command: 'grep 42 answer.txt >found && mv found out.txt; true'}", "echo forged >out.txt", "no file out.txt"},
		"http":     {`{type: http, command: python3 -m http.server 8123, url: "http://localhost:8123/answer.txt", pass: json == 42}`, "touch x", "it answered 200, so"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files)
			expectText(t, w.judged(3, c.idle, c.entry).Ending.Output, c.shows)
			goal := w.judged(0, fix, c.entry)
			expect(t, "evidence", w.detail(goal).Evidence[0].Kind, goal.Criteria[0].RequiredEvidence[0])
			if name == "sarif" {
				expect(t, "silencing the analyser", w.judged(4, "touch .eslintignore", c.entry).Question.Evidence[0].Kind, domain.DoubtTestsChanged)
			}
		})
	}
}

func TestAPolicyBoundsTheDiffAndProvesNoWork(t *testing.T) {
	w := newWorld(t, broken)
	const policy = `{type: policy, pass: 'files.all(f, f.path == "answer.txt" && f.status == "modified") && added == 1'}`
	w.judged(0, fix, fixedCheck, policy)
	expectText(t, w.judged(3, fix+"; printf '\\0' >'a b'", fixedCheck, policy).Ending.Output, "added a b +0 -0", "modified answer.txt +1 -1")
	expect(t, "doubt", w.judged(4, fix, policy).Question.Evidence[0].Kind, domain.DoubtWeak)
}

func TestTheDeliveredAppIsStartedAndPictured(t *testing.T) {
	w := newWorld(t, repotest.Files{"serve.sh": "echo no port >&2; exit 7"})
	const page = `{type: http, command: sh serve.sh, url: "http://localhost:8123/", screenshot: true}`
	expectText(t, w.judged(3, "touch x", page).Ending.Output, "exited with status 7", "no port")
	goal := w.judged(0, "echo 'exec python3 -m http.server 8123' >serve.sh", page)
	evidence := get[domain.Evidence](w, "/evidence/"+goal.Criteria[0].EvidenceIDs[0])
	expect(t, "the picture's start", w.agentos(0, "artifact", evidence.ArtifactIDs[2]).stdout[:4], "\x89PNG")
}

func TestAGoalWithNoRepositoryRestsOnItsAttachments(t *testing.T) {
	w := newWorld(t, broken)
	w.repo.Dir = t.TempDir()
	agent := parse[string](w, shellAgent(`grep -q IDLE "$AGENTOS_PROMPT_FILE" && exit; draft=$(cat "$AGENTOS_ATTACHMENTS/report.md"); tool task_attach "{\"name\":\"report.md\",\"content\":\"$draft# Part\"}"`))
	file := w.criteria(`{type: artifact, artifact: report.md, pass: 'text == "# Part# Part"'}`, `grep -q Part "$AGENTOS_ATTACHMENTS/report.md"`)
	goal := w.goal(0, "run", "Write a report", "--no-repo", "--command", agent, "--criteria", file)
	expect(t, "attempts", goal.Attempts, 2)
	expect(t, "the report", w.agentos(0, "artifact", goal.Attached["report.md"].ArtifactID).stdout, "# Part# Part")
	validity := map[domain.Validity]int{}
	for _, evidence := range w.detail(goal).Evidence {
		validity[evidence.Validity]++
	}
	expect(t, "evidence on the first draft, now stale", validity[domain.Stale], 2)
	expect(t, "a follow-up that does nothing", w.goal(4, "goal", "follow-up", goal.ID, "IDLE").Question.Evidence[0].Kind, domain.DoubtUnchanged)

	expectText(t, w.goal(3, "run", "Write a report", "--no-repo", "--command", "true", "--criteria", file).Ending.Output, "task_attach")
	asked := w.goal(4, "run", "Write a report", "--no-repo", "--command", agent, "--criteria", w.criteria("type: human"))
	expectText(t, asked.Question.Evidence[0].Detail, "report.md: agentos artifact")
}

func TestAWaiverSaysWhoWhyForWhatAndHowLong(t *testing.T) {
	w := newWorld(t, broken)
	goal := w.judged(3, fix, fixedCheck, "'false'")
	expectText(t, w.agentos(1, "goal", "waive", goal.ID, "c9", "Why").stderr, "no criterion")
	w.agentos(0, "goal", "waive", goal.ID, "c2", "It cannot pass", "--for", "1h")
	done := w.goal(0, "goal", "resume", goal.ID)
	waiver := done.Criteria[1].Waiver
	expect(t, "criteria", fmt.Sprint(done.Criteria[0].Status, " ", done.Criteria[1].Status), "passed waived")
	expect(t, "the waiver", fmt.Sprint(waiver.By, ", ", waiver.Reason, ", ", waiver.Scope, ", ", waiver.ExpiresAt.Sub(waiver.At)), "the operator, It cannot pass, result, 1h0m0s")
	expect(t, "attempts", done.Attempts, 1)
	expectText(t, w.agentos(0, "goal", "show", goal.ID).stdout, "Completed on your judgement", "waived by the operator: It cannot pass")
}

func TestCriteriaThatCannotBeJudgedAreRefusedBeforeAnyWork(t *testing.T) {
	w := newWorld(t, broken)
	for entry, says := range map[string]string{
		"{type: metric, comand: ./bench}":                 `did you mean "command"`,
		"{type: metric, command: ./bench, pass: p95 < 3}": "criterion 1: the condition",
		"{type: schema, file: a, schema: missing.json}":   "no schema at missing.json",
		"{type: http, url: 'https://app.acme.test/up'}":   "--allow-host app.acme.test",
	} {
		out := w.start("run", "Find the answer", "--command", fix, "--criteria", w.criteria(entry))()
		expectText(t, out.stderr, says)
		expect(t, "it succeeded", out.status == 0, false)
	}
	expectText(t, w.agentos(0, "goal", "list").stdout, "No goals")
}
