package e2e

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/proof"
	"agentos/internal/repo/repotest"
)

// export writes a goal's proof and the key that verifies it.
func (w *world) export(goal api.GoalState, flags ...string) (file, keyFile string) {
	w.t.Helper()
	dir := w.t.TempDir()
	file, keyFile = filepath.Join(dir, "proof.tar"), filepath.Join(dir, "signer.pem")
	w.agentos(0, append([]string{"proof", goal.ID, "-o", file}, flags...)...)
	w.must(os.WriteFile(keyFile, []byte(w.agentos(0, "proof", "key").stdout), 0o644))
	return file, keyFile
}

// elsewhere is another operator's machine, with a home of its own.
func (w *world) elsewhere() *world {
	other := *w
	other.home, other.env = home.Home(filepath.Join(w.root, "elsewhere")), maps.Clone(w.env)
	other.env["AGENTOS_HOME"] = string(other.home)
	w.t.Cleanup(func() {
		if other.command("stop").Run() != nil {
			other.kill()
		}
	})
	return &other
}

func (w *world) verify(status int, args ...string) proof.Report {
	w.t.Helper()
	return parse[proof.Report](w, w.agentos(status, append([]string{"verify", "--json"}, args...)...).stdout)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestAProofVerifiesOfflineWithATrustedKeyAndFailsWithAByteChanged(t *testing.T) {
	w := newWorld(t, broken)
	goal := w.run(0, fix, "--check", fixedCheck+" # \x1b[2J"+strings.Repeat("<", 20<<10)) // its events overflow
	expect(t, "a key before its first use", exists(w.home.Path(proof.KeyFile)), false)
	file, keyFile := w.export(goal)
	w.agentos(0, "stop")

	said := w.agentos(0, "verify", file).stdout
	expectText(t, said, "completed and proven", "✓ ./check.sh", goal.Commit)
	expect(t, "a raw escape", strings.Contains(said, "\x1b"), false)
	expect(t, "a server was started", w.home.Owned(), false)
	expectText(t, w.read(file), `"overflow":"f-`, "want 42, got 41")

	other := w.elsewhere()
	expectText(t, other.agentos(2, "verify", file).stderr, "no key to verify with", "--key")
	report := other.verify(0, file, "--key", keyFile)
	expect(t, "proven", report.Proven, true)
	expect(t, "the commit", report.Commits["app"], goal.Commit)

	whole, changed := []byte(w.read(file)), filepath.Join(w.root, "changed.tar")
	for _, at := range []int{0, 2000, bytes.LastIndex(whole, []byte("want 42")), bytes.LastIndex(whole, []byte("PACK")) + 20, len(whole) - 1} {
		whole[at]++
		w.must(os.WriteFile(changed, whole, 0o644))
		whole[at]--
		out := other.agentos(1, "verify", changed, "--key", keyFile, "--rerun")
		expectText(t, out.stderr, "does not verify")
		expect(t, "what is printed of it", out.stdout, "")
	}
	expect(t, "the verifier's home was made", exists(string(other.home)), false)

	otherKey := other.agentos(0, "proof", "key").stdout
	expectText(t, other.agentos(1, "verify", file).stderr, "which you do not trust")
	// The server does not take the command's word for the signature.
	_, err := other.client().Rerun(w.ctx, api.RerunOrder{Keys: otherKey}, bytes.NewReader(whole), func(api.RerunLine) { t.Error("something ran") })
	expectText(t, fmt.Sprint(err), "which you do not trust")
}

func TestAProofSaysWhatItRestsOnAndNeverPassesForAnUnfinishedGoal(t *testing.T) {
	w := newWorld(t, broken)
	asking := w.run(4, "echo x >other.txt", "--check", "true")
	expectText(t, w.agentos(1, "proof", asking.ID).stderr, "still blocked")
	w.agentos(0, "inbox", "answer", asking.Question.ID, "accept")
	file, _ := w.export(w.rest(asking))
	expectText(t, w.agentos(0, "verify", file).stdout, "completed on the operator's judgement", "rests on the operator's judgement")
	expect(t, "proven", w.verify(0, file).Proven, false)

	stopped := w.run(3, "echo 43 >answer.txt", "--max-attempts", "1")
	file, _ = w.export(stopped)
	expectText(t, w.agentos(3, "verify", file, "--rerun").stdout, "not completed: it was stopped", "✗ ./check.sh", "agrees: here it failed")
	w.agentos(0, "goal", "cancel", stopped.ID)
	file, _ = w.export(stopped, "--no-code")
	expect(t, "status", w.verify(5, file).Status, domain.Cancelled)
	expect(t, "a pack", strings.Contains(w.read(file), "PACK"), false)
	expectText(t, w.agentos(1, "verify", file, "--rerun").stderr, "without its code")
}

func TestAFailedExportLeavesNoFileAndClobbersNone(t *testing.T) {
	w := newWorld(t, broken)
	goal, dir := w.run(0, fix), t.TempDir()
	file := filepath.Join(dir, "mine")
	w.must(os.WriteFile(file, []byte("mine"), 0o644))
	expectText(t, w.agentos(1, "proof", goal.ID, "-o", file).stderr, "exists already", "--force")
	w.agentos(1, "proof", "g-none", "-o", file, "--force")
	w.agentos(1, "proof", goal.ID, "-o", dir, "--force")
	w.agentos(2, "proof", goal.ID, "-o", "-")
	expectText(t, w.agentos(2, "proof", goal.ID, "-o", filepath.Join(dir, "none", "file")).stderr, "cannot write")

	blob := w.home.Path("blobs/" + w.detail(goal).Artifacts[0].ContentHash)
	sound := w.read(blob)
	w.must(os.WriteFile(blob, bytes.ToUpper([]byte(sound)), 0o600))
	expectText(t, w.agentos(1, "proof", goal.ID, "-o", file, "--force").stderr, "server")
	left, _ := os.ReadDir(dir)
	expect(t, "files", len(left), 1)
	expect(t, "the file", w.read(file), "mine")
	w.must(os.WriteFile(blob, []byte(sound), 0o600))
	w.agentos(0, "proof", goal.ID, "-o", file, "--force")
	w.agentos(0, "verify", file)

	w.agentos(0, "stop")
	db, err := sql.Open("sqlite", w.home.Path("agentos.db"))
	w.must(err)
	_, err = db.Exec(`UPDATE events SET payload = '{"text":"rewritten"}' WHERE seq = 3`)
	w.must(err)
	w.must(db.Close())
	expectText(t, w.agentos(1, "proof", goal.ID).stderr, "is not signed", "breaks at event 3")
}

func TestCodeThatHoldsASecretStaysOutOfAProof(t *testing.T) {
	w, value := newWorld(t, broken), rand.Text()
	w.feeding(value, 0, "secret", "set", "token")
	goal := w.run(3, fmt.Sprintf("printf '%%s%%s\\n' %s %s >leak.txt", value[:5], value[5:]), "--max-attempts", "1")
	expectText(t, w.agentos(1, "proof", goal.ID).stderr, "holds what looks like a secret, at leak.txt:1", "--no-code")
	file, _ := w.export(goal, "--no-code")
	expect(t, "the secret is in it", strings.Contains(w.read(file), value), false)
}

func TestARerunNeedsOnlyTheProofAndKeepsNothing(t *testing.T) {
	w, lib := newWorld(t, broken), repotest.New(t, repotest.Files{"value": "42\n"})
	w.repo.Git("submodule", "--quiet", "add", lib.Dir, "lib")
	w.repo.Commit(nil)
	w.repo.Git("tag", "--annotate", "--message", "One", "v1")
	marker := filepath.Join("/tmp", "rerun-"+rand.Text())
	goal := w.run(0, fix, "--check", "cmp answer.txt lib/value", "--check", `git describe && test -e ~/made && test -e /tmp/up && test $MODE = strict && touch `+marker,
		"--setup", "touch ~/made", "--env", "MODE=strict", "--service", "db=touch /tmp/up; sleep 999", "--ready", "db=test -e /tmp/up")
	file, keyFile := w.export(goal)
	w.must(os.RemoveAll(lib.Dir))
	w.must(os.RemoveAll(filepath.Join(w.repo.Dir, ".git")))

	other := w.elsewhere()
	report := other.verify(0, file, "--key", keyFile, "--rerun")
	expect(t, "criteria", len(report.Criteria), 2)
	for _, finding := range report.Criteria {
		expect(t, finding.ID, *finding.Rerun, proof.Rerun{CriterionID: finding.ID, Status: domain.Passed, Agreement: proof.Agrees, Summary: "passed"})
	}
	expect(t, "a check ran on the host", exists(marker), false)
	expect(t, "mirrors are left", exists(other.home.Path("rerun")) || exists(other.home.Path("repos")), false)
	for volume := range strings.Lines(other.volumes()) {
		expectText(t, volume, "/scratch/") // the target's own
	}
}

func TestEveryObservedCriterionIsRepeatedAndAWaiverIsLabelled(t *testing.T) {
	w := newWorld(t, broken)
	goal := w.goal(3, "run", "Find the answer", "--command", fix, "--max-attempts", "1", "--criteria", w.criteria(
		"{type: metric, file: answer.txt, pass: value == 42}", "{type: policy, pass: added == 1}", "'false'", "{type: http, url: 'http://localhost:8123/'}"))
	w.agentos(0, "goal", "waive", goal.ID, "c3", "It cannot pass")
	w.agentos(0, "goal", "waive", goal.ID, "c4", "It is down")
	file, keyFile := w.export(w.goal(0, "goal", "resume", goal.ID))
	expectText(t, w.elsewhere().agentos(0, "verify", file, "--key", keyFile, "--rerun").stdout, "completed on a waiver", "It cannot pass; rests on a waiver",
		"agrees: here it passed: the value is 42", "agrees: here it passed: 1 file changed", "nothing to compare: here it failed", "it cannot be repeated")
}

func TestAProofOfAttachmentsNeedsNoRepository(t *testing.T) {
	w := newWorld(t, broken)
	agent := parse[string](w, shellAgent(`tool task_attach '{"name":"report.md","content":"# Vendors"}'`))
	goal := w.goal(0, "run", "Write a report", "--no-repo", "--command", agent, "--criteria", w.criteria(`{type: artifact, artifact: report.md, pass: 'text == "# Vendors"'}`))
	file, keyFile := w.export(goal)
	expectText(t, w.elsewhere().agentos(0, "verify", file, "--key", keyFile, "--rerun").stdout, "completed and proven", "agrees: here it passed", goal.Attached["report.md"].Hash)
}

func TestARerunGetsOnlyWhatTheVerifierGrants(t *testing.T) {
	w := newWorld(t, broken)
	var calls atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	t.Cleanup(service.Close)
	host, tools := service.Listener.Addr().String(), filepath.Join(w.root, "tools", "bin")
	repotest.At(t, tools).Write(repotest.Files{"own-tool": "#!/bin/sh\n"})
	other := w.elsewhere()
	w.env["PATH"] += ":" + tools
	for _, each := range []*world{w, other} {
		each.feeding(rand.Text(), 0, "secret", "set", "token")
		w.repo.Write(repotest.Files{"agentos.yml": "project: default\nenvironments:\n  keyed: {secrets: {TOKEN: token}}\nagents:\n  builder: {environment: keyed}\n"})
		each.agentos(0, "push")
	}
	goal := w.run(4, fix, "--allow-host", host,
		"--check", fixedCheck, "--check", "curl -sSf --noproxy '' "+service.URL, "--check", filepath.Join(tools, "own-tool"), "--check", `test -n "$TOKEN"`)
	w.agentos(0, "goal", "complete", goal.ID) // the secret makes it a risk
	file, keyFile := w.export(goal)
	agreements := func(flags ...string) (all string) {
		for _, finding := range other.verify(1, append(flags, file, "--key", keyFile, "--rerun")...).Criteria {
			all += string(finding.Rerun.Agreement) + " "
		}
		return all
	}

	calls.Store(0)
	out := other.agentos(1, "verify", file, "--key", keyFile, "--rerun")
	expectText(t, out.stderr, "no network and no secrets", "could also reach "+host, "refused: "+host)
	expectText(t, out.stdout, "The repeated checks disagree", "disagrees: here it failed")
	expect(t, "with nothing granted", agreements(), "agrees disagrees disagrees disagrees ")
	expect(t, "calls to the host", calls.Load(), 0)

	other.env["PATH"] = w.env["PATH"]
	expect(t, "with the host and the tool", agreements("--allow-host", host), "agrees agrees agrees disagrees ")
	other.configure("policy: {hosts: []}")
	expectText(t, other.agentos(1, "verify", file, "--key", keyFile, "--rerun", "--allow-host", host).stderr, "organization's policy does not allow")
	expect(t, "calls to the host", calls.Load(), 1)
}
