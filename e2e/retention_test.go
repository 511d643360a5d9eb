package e2e

import (
	"database/sql"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/retain"
)

// stashing leaves work behind that is never delivered.
const stashing = `echo my words; echo "$AGENTOS_TOKEN" | cksum >answer.txt; git stash -q; `

func (w *world) prune(flags ...string) retain.Removed {
	w.t.Helper()
	return parse[retain.Removed](w, w.agentos(0, append([]string{"prune", "--json"}, flags...)...).stdout)
}

func (w *world) hasWords(goal api.GoalState) bool {
	return slices.ContainsFunc(w.expectChain(goal), printed("my words"))
}

func (w *world) keepsStash(goal api.GoalState) bool {
	state := w.detail(goal)
	agent := state.Attempts[slices.IndexFunc(state.Attempts, func(a *domain.Attempt) bool { return len(a.Aside) > 0 })]
	mirror := filepath.Join(w.home.Path("repos"), state.Workspace.Checkouts[0].Repo.ID+".git")
	return exec.Command("git", "-C", mirror, "rev-parse", "--verify", "refs/kept/"+agent.Aside[0].Commit).Run() == nil
}

func TestPruningSparesOpenWorkResultsAndTheChain(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		ended, open := w.run(0, stashing+fix), w.run(3, stashing+"exit 1", "--max-attempts", "1")
		logs := slices.DeleteFunc(w.detail(ended).Artifacts, func(a domain.Artifact) bool { return a.Kind != domain.ArtifactLog })
		_, content := w.exchange(http.StatusOK, http.MethodGet, "/artifacts/"+logs[0].ID+"/content", "")
		w.exchange(http.StatusOK, http.MethodPut, "/projects/default/files/content?path=/copy.log", content)

		expect(t, "by default, of today's runs", w.prune(), retain.Removed{})
		foreseen := w.prune("--log-days", "0", "--dry-run")
		expect(t, "after a dry run", w.hasWords(ended) && w.keepsStash(ended), true)
		removed := w.prune("--log-days", "0")
		expect(t, "as foreseen", removed, foreseen)
		expect(t, "runs and refs", [2]int{removed.Runs, removed.Refs}, [2]int{1, 1})
		expect(t, "the ended run's words and stash", w.hasWords(ended) || w.keepsStash(ended), false)
		expect(t, "the open run's", w.hasWords(open) && w.keepsStash(open), true)
		expect(t, "once more", w.prune("--log-days", "0"), retain.Removed{})
		expectText(t, w.agentos(0, "logs", ended.ID).stdout, "removed by retention", "completed")
		file, keyFile := w.export(ended)
		expect(t, "its proof", w.verify(0, file, "--key", keyFile).Proven, true)

		expect(t, "blobs of evidence go", w.prune("--evidence-days", "0").Blobs > 0, true)
		w.exchange(http.StatusNotFound, http.MethodGet, "/artifacts/"+logs[0].ID+"/content", "")
		expectText(t, w.agentos(1, "proof", ended.ID, "-o", file+"2").stderr, "retention has removed")
		_, copied := w.exchange(http.StatusOK, http.MethodGet, "/projects/default/files/content?path=/copy.log", "")
		expect(t, "a file with the same content", copied, content)
		for _, artifact := range w.detail(open).Artifacts {
			if artifact.Kind != domain.ArtifactCommit {
				w.exchange(http.StatusOK, http.MethodGet, "/artifacts/"+artifact.ID+"/content", "")
			}
		}
		expect(t, "the branch", w.onBranch(ended, "answer.txt"), "42")
		expectText(t, w.agentos(0, "diff", ended.ID).stdout, "+42")
		w.exchange(http.StatusOK, http.MethodGet, "/goals/"+ended.ID+"/bundle", "")
	})
}

func TestAServerPrunesOldRunsUnlessItIsToldToKeepAll(t *testing.T) {
	w := newWorld(t, broken)
	w.configure("retention: {keepAll: true}\n")
	goal := w.run(0, "echo my words; "+fix)
	w.agentos(0, "stop")
	db, err := sql.Open("sqlite", w.home.Path("agentos.db"))
	w.must(err)
	const days31 = "31 * 86400 * 1000000"
	_, err = db.Exec("UPDATE runs SET created_at = created_at - " + days31 + "; UPDATE events SET at = at - " + days31)
	w.must(err)
	w.must(db.Close())
	expect(t, "with keepAll", w.prune().Runs, 0)
	w.agentos(0, "stop")

	w.configure("")
	w.background(w.command("serve", "--listen", "127.0.0.1:0"), "pruned old runs")
	expect(t, "the words are kept", strings.Contains(w.agentos(0, "logs", goal.ID).stdout, "my words"), false)
}
