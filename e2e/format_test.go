package e2e

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/backup"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/store"
	"agentos/internal/trigger"
)

var update = flag.Bool("update", false, "make the stored home of the present format anew; never do so for one that is released")

// What every stored home has. Its secrets and keys are made up, and open nothing else.
const (
	storedSource = "upload://example/app"
	storedSecret = "made-up-secret-of-a-stored-home"
	storedSigner = "made-up-signer-of-a-stored-home"
	storedProof  = "proof.tar" // exported by that release
	storedYAML   = `project: acme
agents:
  teller: {environment: {secrets: {WORD: word}}, command: 'echo "$WORD is ${#WORD} long"'}
templates:
  twice: {steps: [{name: Tell, agent: teller, prompt: Tell it.}, {name: Approve, agent: human}]}
triggers:
  ring: {agent: teller, secret: hook, prompt: Tell it.}
automations:
  leap: {cron: "0 9 29 2 *", missed: skip, agent: teller, prompt: Tell it.}
`
)

func storedFile(format int, name string) string {
	return filepath.Join("testdata", fmt.Sprint("format-", format), name)
}

func TestEveryFormatsStoredHomeAndBackupOpenWhole(t *testing.T) {
	if *update {
		storeHome(worldFor(t, broken, patience))
	}
	t.Parallel()
	for format := 1; format <= domain.Format; format++ {
		unpacked := func(t *testing.T) *world {
			w := newWorld(t, broken)
			archive, err := zip.OpenReader(storedFile(format, "home.zip"))
			w.must(err)
			defer archive.Close()
			w.must(os.CopyFS(string(w.home), archive))
			return w
		}
		t.Run(fmt.Sprint("the home of format ", format), func(t *testing.T) {
			w := unpacked(t)
			expectStoredHome(w, w.home.Path(storedProof))
		})
		t.Run(fmt.Sprint("the backup of format ", format), func(t *testing.T) {
			w := unpacked(t)
			file, err := filepath.Abs(storedFile(format, "backup.zip"))
			w.must(err)
			next := w.successor("next")
			next.agentos(0, "restore", file, "--key", w.home.Path(backup.KeyFile))
			expectStoredHome(next, w.home.Path(storedProof))
		})
	}
}

// storeHome uses the API where the CLI would send a path of this machine.
func storeHome(w *world) {
	w.script(talkative).configure("dailyBudget: 7\nretention: {keepAll: true}\npostmortems: {review: never}\n")
	w.keepSecret("word", storedSecret)
	w.keepSecret("hook", storedSigner)
	w.exchange(http.StatusOK, http.MethodPut, "/projects/acme/yaml", storedYAML)
	w.upload("/wiki/notes.md", "kept")
	w.remember("The walrus test is flaky.", "--project", "acme")
	w.agentos(0, "token", "create")
	w.signedIn()

	w.repo.Git("tag", "--annotate", "--message", "One", "v1")
	var bundle bytes.Buffer
	base := w.repo.Git("rev-parse", "HEAD")
	w.must(repo.Checkout{Path: w.repo.Dir}.Bundle(w.ctx, base, "", &bundle))
	w.exchange(http.StatusOK, http.MethodPost, api.BundlesPath+"?source="+url.QueryEscape(storedSource), bundle.String())
	run := func(title, agent string, more ...string) api.GoalState {
		return w.goal(0, append([]string{"run", title, "--repo", storedSource, "--ref", base, "--project", "acme", "--command", agent, "--check", fixedCheck, "--detach"}, more...)...)
	}
	proven := w.rest(run("Proven", stashing+callModel(sonnet, 100)+"; "+fix, "--attach", w.fileOf("the brief")))
	w.hold(proven.ID)
	w.agentos(0, "proof", proven.ID, "-o", w.home.Path(storedProof))
	w.rest(run("Stopped", "if [ -e half.txt ]; then "+fix+"; else echo half >half.txt; exit 1; fi", "--max-attempts", "1"))
	w.started(hook{w, "acme", "ring", storedSigner, w.server().URL + "/hooks/acme/ring"}.send(http.StatusAccepted, "d1", `{"n":1}`).ID)
	w.agentos(4, "task", "create", "--template", "twice", "--project", "acme", "--follow")
	w.agentos(0, "task", "create", "Mine", "--project", "acme")
	w.until("the stop is looked back on", func() bool { return len(get[store.Page[domain.Postmortem]](w, "/projects/acme/postmortems").Items) > 0 })

	taken := w.backUp()
	w.agentos(0, "stop")
	for _, name := range []string{"sandboxes", "setups", "server.log", "server.lock", "start.lock"} {
		_ = exec.Command("chmod", "-R", "u+rwX", w.home.Path(name)).Run() // what it misses fails the removal
		w.must(os.RemoveAll(w.home.Path(name)))
	}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	w.must(archive.AddFS(os.DirFS(string(w.home))))
	w.must(archive.Close())
	files := map[string]string{"home.zip": w.fileOf(zipped.String()), "backup.zip": w.edited(taken.File, false, func(members []zipMember, m *backup.Manifest) []zipMember {
		m.Key, m.Version = backup.KeyFile, "test"
		return members
	})}
	here, _ := os.Getwd()
	for name, file := range files {
		for _, m := range w.members(file) {
			for _, path := range []string{filepath.Dir(w.root), binDir, filepath.Dir(here) + "/"} {
				if bytes.Contains(m.content, []byte(path)) {
					w.t.Fatalf("%s in %s holds the path %s", m.name, name, path)
				}
			}
		}
		w.must(os.MkdirAll(storedFile(domain.Format, ""), 0o755))
		w.must(os.WriteFile(storedFile(domain.Format, name), []byte(w.read(file)), 0o644))
	}
}

// expectStoredHome reads all that storeHome made, and then works on with it.
func expectStoredHome(w *world, exported string) {
	t := w.t
	w.script(talkative)
	expect(t, "a file", w.agentos(0, "files", "get", "/wiki/notes.md", "--project", "acme").stdout, "kept")
	expect(t, "the format", w.read(w.home.Path("format")), fmt.Sprintln(domain.Format))
	expect(t, "the settings", get[api.Budgets](w, "/settings/budgets").Daily, 7*domain.Dollar)
	expectText(t, w.agentos(0, "memory", "search", "walrus", "--project", "acme").stdout, "flaky")
	count := func(path string) int { return len(get[store.Page[any]](w, path).Items) }
	for _, list := range []string{"/tokens", "/holds", "/activity", "/projects/acme/postmortems", "/projects/acme/tasks?q=mine", "/projects/acme/triggers/ring/fires"} {
		if count(list) == 0 {
			t.Errorf("%s is empty", list)
		}
	}
	expect(t, "the schedule", get[trigger.Routine](w, "/projects/acme/automations/leap").Schedule.Cron, "0 9 29 2 *")
	expect(t, "the template's steps", len(get[api.Template](w, "/projects/acme/templates/twice").Steps), 2)

	goals, items := map[string]api.GoalState{}, 0
	expect(t, "runs", len(w.runs()), 5)
	for _, run := range w.runs() {
		detail := get[api.RunDetail](w, "/runs/"+run.ID)
		subject := api.GoalState{}
		if subject.ID, subject.RunID = detail.Tasks[0].ID, run.ID; run.GoalID != "" {
			subject = get[api.GoalState](w, "/goals/"+run.GoalID)
			goals[run.Title] = subject
		}
		for _, event := range w.expectChain(subject) {
			if event.Type == domain.EventInbox {
				items++
			}
		}
		for _, artifact := range detail.Artifacts {
			if artifact.Kind != domain.ArtifactCommit {
				w.exchange(http.StatusOK, http.MethodGet, client.Path("artifacts", artifact.ID, "content"), "")
			}
		}
	}
	// A question that is older than its deadline has got its default by now.
	expect(t, "inbox items", items > 0 && count("/inbox")+count("/inbox?status=answered") == 1, true)

	proven := goals["Proven"]
	w.expectWhole(proven)
	expect(t, "its proof of then, by the key of now", w.verify(0, exported, "--key", w.fileOf(w.agentos(0, "proof", "key").stdout)).Proven, true)
	expect(t, "its spend and its ledger", proven.Spend > 0 && count("/runs/"+proven.RunID+"/ledger") > 0, true)
	expectText(t, w.agentos(0, "diff", proven.ID).stdout, "+42")
	expect(t, "its attachment", w.agentos(0, "artifact", proven.Attached["file"].ArtifactID).stdout, "the brief")

	resumed := w.goal(0, "goal", "resume", goals["Stopped"].ID, "--max-attempts", "3")
	expectText(t, w.agentos(0, "diff", resumed.ID).stdout, "+half", "+42")
	told := w.started(hook{w, "acme", "ring", storedSigner, w.server().URL + "/hooks/acme/ring"}.send(http.StatusAccepted, "d2", `{"n":2}`).ID)
	expectText(t, w.heard(told), fmt.Sprintf("[redacted] is %d long", len(storedSecret)))
	w.prune(everything...)
	w.expectWhole(proven)
}

func TestANewerHomeIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	w := newWorld(t, broken)
	w.configure("")
	for format, refusal := range map[string]string{fmt.Sprintln(domain.Format + 1): fmt.Sprintf("has format %d, from a newer agentos", domain.Format+1), "one": "does not hold the number"} {
		w.must(os.WriteFile(w.home.Path("format"), []byte(format), 0o600))
		for _, command := range [][]string{{"serve"}, {"goal", "list"}, {"backup"}} {
			expectText(t, w.agentos(1, command...).stderr, refusal, "Nothing was changed")
		}
		names, err := fs.Glob(os.DirFS(string(w.home)), "*")
		w.must(err)
		expect(t, "the home", strings.Join(names, " "), "config.yml format")
	}
}
