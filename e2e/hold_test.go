package e2e

import (
	"net/http"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/files"
	"agentos/internal/retain"
	"agentos/internal/store"
)

func (w *world) hold(args ...string) domain.Hold {
	w.t.Helper()
	return parse[domain.Hold](w, w.agentos(0, append([]string{"hold", "place", "--reason", "Incident 42", "--json"}, args...)...).stdout)
}

func (w *world) holds(args ...string) []domain.Hold {
	w.t.Helper()
	return parse[store.Page[domain.Hold]](w, w.agentos(0, append([]string{"hold", "list", "--json"}, args...)...).stdout).Items
}

func (w *world) expectWhole(goal api.GoalState) {
	w.t.Helper()
	expect(w.t, "its words and its stash", w.hasWords(goal) && w.keepsStash(goal), true)
	file, keyFile := w.export(goal)
	expect(w.t, "its proof", w.verify(0, file, "--key", keyFile).Proven, true)
}

func TestALegalHoldSparesARunOrAProjectUntilEveryHoldIsReleased(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		held, free := w.run(0, stashing+fix), w.run(0, stashing+fix)
		w.declare("")
		w.upload("/wiki/notes", "first")
		expectText(t, w.agentos(2, "hold", "place", held.ID).stderr, "needs a reason")
		expectText(t, w.agentos(2, "hold", "place", "--reason", "x").stderr, "Name one")
		expectText(t, w.agentos(1, "hold", "place", "g-none", "--reason", "x").stderr, "there is no goal")
		expectText(t, w.agentos(1, "hold", "place", "--project", "none", "--reason", "x").stderr, "there is no project")
		first, second, whole := w.hold(held.ID), w.hold(held.RunID), w.hold("--project", "acme")
		later := w.run(0, stashing+fix)
		expect(t, "holds on each", [3]int{len(w.holds(held.ID)), len(w.holds(free.ID)), len(w.holds(later.ID))}, [3]int{2, 0, 1})

		expectText(t, w.agentos(1, "files", "rm", "/wiki/notes").stderr, "legal hold")
		w.upload("/wiki/notes", "second")
		w.ageBlobs()
		expect(t, "runs deleted", w.prune(everything...).Deleted, 1)
		w.exchange(http.StatusNotFound, http.MethodGet, "/goals/"+free.ID, "")
		w.expectWhole(held)
		w.expectWhole(later)
		former := get[store.Page[files.File]](w, "/projects/acme/files?path=/.held").Items[0].Path + "/wiki/notes"
		expect(t, "a file as it was", w.agentos(0, "files", "get", former).stdout, "first")

		w.agentos(0, "hold", "release", first.ID)
		w.agentos(0, "hold", "release", first.ID)
		expect(t, "under the second hold", w.prune(everything...), retain.Removed{})
		log := w.agentos(0, "logs", held.ID).stdout
		expect(t, "events", [2]int{strings.Count(log, "the operator placed a legal hold: Incident 42"), strings.Count(log, "released a legal hold")}, [2]int{2, 1})

		w.agentos(0, "hold", "release", second.ID)
		w.agentos(0, "hold", "release", whole.ID)
		w.agentos(0, "files", "rm", "/wiki/notes")
		expect(t, "runs deleted once all are released", w.prune(everything...).Deleted, 2)
		record := w.holds("--released")
		expect(t, "holds in force, and on record", [2]int{len(w.holds()), len(record)}, [2]int{0, 3})
		expect(t, "who released it", record[0].ReleasedBy, "the operator")
	})
}
