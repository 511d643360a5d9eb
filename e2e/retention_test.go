package e2e

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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
	return exists(filepath.Join(mirror, "refs/kept", agent.Aside[0].Commit))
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

// everything has prune take all that it may.
var everything = []string{"--log-days", "0", "--evidence-days", "0", "--run-days", "0"}

// ageBlobs dates them two days back, and returns how many there are.
func (w *world) ageBlobs() int {
	blobs, err := filepath.Glob(w.home.Path("blobs/" + strings.Repeat("?", 64)))
	w.must(err)
	for _, file := range blobs {
		w.must(os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, -2)))
	}
	return len(blobs)
}

func TestInTheEndNothingIsLeftOfARunOrOfADeletedFile(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.script(talkative).configure("sandbox: {checkpoint: 50ms}\n")
		first := w.run(0, stashing+callModel(sonnet, 100)+"; "+fix, "--attach", w.fileOf("the brief"))
		followUp := w.run(0, "echo draft >draft.txt; sleep 600", "--detach")
		w.await(followUp, func(e domain.Event) bool { return e.Type == domain.EventCheckpoint })
		w.agentos(0, "goal", "cancel", followUp.ID)
		followUp = w.goal(4, "goal", "follow-up", first.ID, "Again")
		w.declare("")
		for _, file := range [][2]string{{"/a/notes", "replaced"}, {"/a/notes", "deleted"}, {"/a/twin", "kept"}, {"/kept", "kept"}} {
			w.upload(file[0], file[1])
		}
		w.agentos(0, "files", "rm", "/a", "--recursive")
		w.exchange(http.StatusOK, http.MethodPost, api.UploadsPath, "never attached")
		stranger := w.blobFile("another server's")
		w.must(os.WriteFile(stranger, []byte("another server's"), 0o600))

		expect(t, "on the same day", w.prune(), retain.Removed{})
		w.ageBlobs()
		expect(t, "a day later", w.prune(), retain.Removed{Blobs: 3, Bytes: int64(len("replaced" + "deleted" + "never attached"))})
		expect(t, "while it has its evidence", w.prune("--run-days", "0").Deleted, 0)
		expect(t, "while a follow-up has its attachment", w.prune(everything...).Deleted, 1)
		expect(t, "that attachment", w.agentos(0, "artifact", followUp.Attached["file"].ArtifactID).stdout, "the brief")

		w.agentos(0, "goal", "cancel", followUp.ID)
		w.ageBlobs()
		foreseen := w.prune(append(everything, "--dry-run")...)
		expect(t, "as foreseen", w.prune(everything...), foreseen)
		expect(t, "runs deleted", foreseen.Deleted, 2)
		refs, _ := filepath.Glob(w.home.Path("repos/*/refs/kept/*"))
		expect(t, "commits, and blobs", [2]int{len(refs), w.ageBlobs()}, [2]int{0, 2})
		expect(t, "a blob that this database never knew", exists(stranger), true)
		expect(t, "the file that stays", w.agentos(0, "files", "get", "/kept").stdout, "kept")
		for _, m := range w.members(w.backUp().File) {
			// What was learned from a run names its source.
			if !strings.HasPrefix(m.name, "database/memories") && strings.Contains(string(m.content), first.RunID) {
				t.Errorf("%s still has the run", m.name)
			}
		}
		expect(t, "today's spend", get[api.Budgets](w, "/settings/budgets").SpentToday >= first.Spend, true)
		expect(t, "the operator's branch", w.onBranch(first, "answer.txt"), "42")
		expect(t, "new work", w.run(0, fix).Status, domain.Completed)
	})
}
