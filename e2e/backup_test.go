package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agentos/internal/api"
	"agentos/internal/backup"
	"agentos/internal/cli"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/store/storetest"
	"agentos/internal/trigger"
)

type backedUp struct {
	File, KeyCopy string
	Deleted       []string
	backup.Manifest
}

func (w *world) backUp(flags ...string) backedUp {
	w.t.Helper()
	return parse[backedUp](w, w.agentos(0, append([]string{"backup", "--json", "-o", w.t.TempDir()}, flags...)...).stdout)
}

// successor is the same operator with a new home, and none of the variables that say where state is.
func (w *world) successor(name string) *world {
	other := w.machine(name)
	other.env["PATH"] = w.env["PATH"]
	w.t.Cleanup(func() {
		if other.command("stop").Run() != nil {
			other.kill()
		}
	})
	return other
}

type zipMember struct {
	name    string
	content []byte
}

func (w *world) members(file string) (members []zipMember) {
	w.t.Helper()
	archive, err := zip.OpenReader(file)
	w.must(err)
	defer archive.Close()
	for _, each := range archive.File {
		content, err := each.Open()
		w.must(err)
		all, err := io.ReadAll(content)
		w.must(err)
		members = append(members, zipMember{each.Name, all})
	}
	return members
}

// edited writes a backup with other members. With forge, its manifest has their digest.
func (w *world) edited(file string, forge bool, edit func([]zipMember, *backup.Manifest) []zipMember) string {
	w.t.Helper()
	members, digest := w.members(file), sha256.New()
	manifest := parse[backup.Manifest](w, string(members[len(members)-1].content))
	members = edit(members[:len(members)-1], &manifest)
	for _, m := range members {
		fmt.Fprintf(digest, "%x  %s\n", sha256.Sum256(m.content), m.name)
	}
	if forge {
		manifest.Digest = hex.EncodeToString(digest.Sum(nil))
	}
	described, _ := json.Marshal(manifest)
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, m := range append(members, zipMember{"manifest.json", described}) {
		to, err := archive.Create(m.name)
		w.must(err)
		_, err = to.Write(m.content)
		w.must(err)
	}
	w.must(archive.Close())
	return w.fileOf(zipped.String())
}

func (w *world) fileOf(content string) string {
	file := filepath.Join(w.t.TempDir(), "file")
	w.must(os.WriteFile(file, []byte(content), 0o600))
	return file
}

// state lists what a home has, besides its locks and its log.
func (w *world) state() string {
	entries, _ := os.ReadDir(string(w.home)) // there may be no home
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasSuffix(name, ".lock") && name != "server.log" {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func TestABackupOfAWorkingServerIsRestoredOnAnyDatabaseAndBlobStore(t *testing.T) {
	t.Parallel()
	kinds := map[string]func(*world){
		"SQLite":                  func(*world) {},
		"PostgreSQL and a bucket": func(w *world) { delete(w.clustered(w.loopback()).env, "AGENTOS_CLUSTER_KEY") },
		"a cluster":               func(w *world) { w.clustered(w.loopback()) },
	}
	for from, to := range map[string]string{"SQLite": "PostgreSQL and a bucket", "PostgreSQL and a bucket": "a cluster", "a cluster": "SQLite"} {
		t.Run(from+" to "+to, func(t *testing.T) {
			w, value := newWorld(t, broken).script(talkative), rand.Text()
			kinds[from](w)
			w.configure("dailyBudget: 7\nsandbox: {checkpoint: 200ms}\n")
			w.repo.Commit(repotest.Files{".env": "WORD=" + value + "\n"}) // which nothing can redact
			w.repo.Git("tag", "--annotate", "--message", "One", "v1")
			w.keepSecret("word", value)
			w.declare(`agents: {teller: {environment: {secrets: {WORD: word}}, command: 'echo "$WORD is ${#WORD} long"; printf %%s "$WORD" | base64'}}
triggers: {ring: {agent: teller, secret: hook}}
automations: {daily: {cron: "0 9 * * *", agent: teller}}`)
			w.upload("/notes", "kept, and "+value)
			w.remember("The walrus test is flaky.")
			w.task(0, "teller")
			done := w.run(0, callModel(sonnet, 100)+"; "+fix, "--project", "default")
			asking := w.run(4, "true", "--check", "true", "--project", "default")
			ring := w.hook("acme", "ring")
			w.agentos(0, "trigger", "pause", "ring")
			queued := ring.send(http.StatusAccepted, "d1", `{}`)
			const halves = "if [ -e half.txt ]; then git describe --abbrev=0 >tag.txt; " + fix + "; else echo half >half.txt; while :; do echo tick; sleep 0.02; done; fi"
			live := w.run(0, halves, "--detach", "--project", "default")
			w.await(live, func(e domain.Event) bool { return e.Type == domain.EventCheckpoint })
			logs, signer := w.agentos(0, "logs", done.ID).stdout, w.agentos(0, "proof", "key").stdout

			// In a cluster, by a node that has none of the commits.
			taker := w
			if from == "a cluster" {
				taker = w.elsewhere()
				taker.agentos(0, "goal", "list")
			}
			taken := taker.backUp()
			expect(t, "runs, and missing blobs", [2]int{int(taken.Runs), len(taken.Missing)}, [2]int{len(w.runs()), 0})
			expect(t, "the live run meanwhile", get[api.GoalState](w, "/goals/"+live.ID).Status, domain.Active)
			secrets := []string{value, base64.StdEncoding.EncodeToString([]byte(value))[:32], key, ring.secret, "AGE-SECRET-KEY", "PRIVATE KEY", cmp.Or(w.env["AGENTOS_CLUSTER_KEY"], key)}
			for _, m := range w.members(taken.File) {
				if slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(m.content, []byte(secret)) }) || bytes.Contains(m.content, []byte("PACK\x00\x00\x00\x02")) {
					t.Errorf("%s shows a secret, or commits", m.name)
				}
			}
			w.kill()
			taker.kill()

			next := w.successor("next")
			kinds[to](next)
			restore := []string{"restore", taken.File, "--json"}
			if from == "a cluster" {
				restore = append(restore, "--key", w.fileOf(w.env["AGENTOS_CLUSTER_KEY"]+"\n"))
			}
			restored := parse[cli.Restored](w, next.agentos(0, restore...).stdout)
			expectText(t, fmt.Sprint(restored.Paused), "agentos goal resume "+live.ID, "agentos automation resume daily")
			expectText(t, fmt.Sprint(restored.Skipped, restored.Waiting), "agentos trigger replay "+queued.ID, "agentos goal show "+asking.ID)
			expect(t, "what is paused", len(restored.Paused), 2)
			if to == "a cluster" { // any node will do
				env := next.env
				next = w.successor("node")
				delete(env, "AGENTOS_HOME")
				maps.Copy(next.env, env)
				next.serve("--lease", "2s") // after which it takes over the restored attempts
			}

			expect(t, "the log", next.agentos(0, "logs", done.ID).stdout, logs)
			expect(t, "the spend", next.detail(done).Spend, done.Spend)
			expect(t, "the signing key", next.agentos(0, "proof", "key").stdout, signer)
			expect(t, "a file", next.agentos(0, "files", "get", "/notes").stdout, "kept, and [redacted]")
			expect(t, "the settings", get[api.Budgets](next, "/settings/budgets").Daily, 7*domain.Dollar)
			expectText(t, next.agentos(0, "memory", "search", "walrus").stdout, "flaky")
			expectText(t, next.task(0, "teller").Run.Summary, fmt.Sprintf("[redacted] is %d long", len(value)))
			file, keyFile := next.export(done)
			next.verify(0, file, "--key", keyFile)
			expect(t, "the question", next.questions("open")[0].ID, asking.Question.ID)
			expectText(t, next.agentos(0, "goal", "show", asking.ID).stdout, "restored from a backup")
			expect(t, "the queued delivery", get[domain.Fire](next, "/fires/"+queued.ID).Status, domain.FireSkipped)
			expectText(t, get[trigger.Routine](next, "/projects/acme/automations/daily").Paused, "restored from a backup")

			paused := next.rest(live)
			expect(t, "the live run", [2]any{paused.Status, paused.Attempts}, [2]any{domain.Paused, 1})
			next.expectClean(paused, "")
			resumed := next.goal(0, "goal", "resume", live.ID)
			expect(t, "its work", next.onBranch(resumed, "half.txt")+" "+next.onBranch(resumed, "tag.txt"), "half v1")
			next.expectChain(resumed)
		})
	}
}

func TestARestoredAgentGoesOnWithItsConversation(t *testing.T) {
	w := newWorld(t, broken)
	task, _ := w.pausedHalfway("", "", "true")
	// A laptop takes the backup, and is not given the key.
	laptop := w.laptop()
	laptop.env["HOME"] = t.TempDir()
	taken := laptop.backUp()
	expect(t, "the laptop's copy of the key", taken.KeyCopy, "")
	expectText(t, laptop.agentos(1, "backup", "verify", taken.File).stderr, "no key at hand", taken.Key)
	w.agentos(0, "backup", "verify", taken.File)
	keyFile := w.fileOf(w.read(taken.Key))
	w.agentos(0, "stop")
	w.must(os.Rename(string(w.home), string(w.home)+" before"))
	w.agentos(0, "restore", taken.File, "--key", keyFile)
	w.expectResumed(task, "same")
	w.agentos(0, "backup", "verify", w.backUp().File, "--key", keyFile) // the key stays the same
}

func TestRestoreRefusesWhatItCannotFinishAndLeavesNothingHalfDone(t *testing.T) {
	w := newWorld(t, broken)
	w.configure("dailyBudget: 7\n")
	w.keepSecret("word", rand.Text())
	done := w.run(0, fix)
	good := w.backUp().File
	expectText(t, w.agentos(1, "restore", good).stderr, "a server is running")
	w.agentos(0, "stop")
	before := w.state()
	expectText(t, w.agentos(1, "restore", good).stderr, "is not empty")
	expect(t, "the home that was in the way", w.state(), before)

	whole := []byte(w.read(good))
	flipped := slices.Clone(whole)
	flipped[100] ^= 1 // in the first member
	adding := func(name string) string {
		return w.edited(good, true, func(members []zipMember, _ *backup.Manifest) []zipMember {
			return append(members, zipMember{name, []byte("x")})
		})
	}
	changing := func(prefix string, forge bool) string {
		return w.edited(good, forge, func(members []zipMember, _ *backup.Manifest) []zipMember {
			m := &members[slices.IndexFunc(members, func(m zipMember) bool { return strings.HasPrefix(m.name, prefix) })]
			m.content = m.content[:len(m.content)-5]
			return members
		})
	}
	next := w.successor("next")
	for _, refusal := range [][2]string{
		{w.fileOf(""), "no zip file"},
		{w.fileOf(string(whole[:len(whole)-30])), "cut short"},
		{w.fileOf(string(flipped)), "is damaged"},
		{changing("database/events", false), "not those that its manifest describes"},
		{w.edited(good, false, func(members []zipMember, _ *backup.Manifest) []zipMember { return members[:len(members)-1] }), "not those that its manifest describes"},
		{changing("blobs/", true), "other content than its name says"},
		{adding("../escaped"), "which no backup does"},
		{adding("repos/../../escaped.age"), "which no backup does"},
		{adding(filepath.Join(w.root, "escaped")), "which no backup does"},
		{adding("config.yml"), "twice"},
		{w.edited(good, true, func(members []zipMember, m *backup.Manifest) []zipMember {
			m.Format++
			return append(members, zipMember{name: "new"})
		}), "from a newer agentos"},
		// These pass for whole, and fail halfway.
		{w.edited(good, true, func(members []zipMember, m *backup.Manifest) []zipMember { m.Schema++; return members }), "Upgrade agentos"},
		{changing("database/runs", true), "load the table runs"},
		{changing("repos/", true), "load the mirror"},
	} {
		expectText(t, next.agentos(1, "restore", refusal[0]).stderr, refusal[1])
		expect(t, "the home after: "+refusal[1], next.state(), "")
	}
	escaped, _ := filepath.Glob(filepath.Join(w.root, "escaped*"))
	expect(t, "files outside the home", len(escaped), 0)
	expectText(t, next.agentos(1, "restore", good, "--key", w.fileOf(rand.Text())).stderr, "no key at hand", "--without-key")

	used := w.successor("used")
	used.env["AGENTOS_DATABASE_URL"] = storetest.Postgres(t)
	used.serve().end(syscall.SIGTERM)
	next.env["AGENTOS_DATABASE_URL"] = used.env["AGENTOS_DATABASE_URL"]
	expectText(t, next.agentos(1, "restore", good).stderr, "is in use")
	expect(t, "the home after a database that is in use", next.state(), "")
	delete(next.env, "AGENTOS_DATABASE_URL")

	// What a restore leaves when it is killed.
	for _, name := range []string{"restoring", "agentos.db"} {
		w.must(os.WriteFile(next.home.Path(name), []byte("half"), 0o600))
	}
	expectText(t, next.agentos(1, "goal", "list").stderr, "was broken off")
	expectText(t, next.agentos(0, "restore", good, "--without-key").stdout, "agentos secret set word --project acme", "no commits")
	expect(t, "a goal, without the key", next.goal(0, "goal", "show", done.ID).Status, domain.Completed)
	expect(t, "the settings", get[api.Budgets](next, "/settings/budgets").Daily, 7*domain.Dollar)
	expect(t, "new work", next.run(0, fix).Status, domain.Completed)
}

func TestBackupsReplaceNothingUnaskedAndTellWhatTheyLack(t *testing.T) {
	w, folder := newWorld(t, broken), t.TempDir()
	expectText(t, w.agentos(1, "backup").stderr, "there is no state")
	w.declare("")
	earlier := filepath.Join(t.TempDir(), "agentos-2020-01-01T000000Z.zip")
	w.must(os.WriteFile(earlier, nil, 0o600))
	expectText(t, w.agentos(0, "backup", "-o", filepath.Dir(earlier), "--keep", "1").stderr, "no older backup was deleted")
	expect(t, "the backup before an empty one", exists(earlier), true)

	w.upload("/notes", "damaged")
	w.upload("/more", "gone")
	w.upload("/fine", "fine")
	for _, name := range []string{"agentos-2020-01-01T000000Z.zip", "agentos-2020-01-02T000000Z.zip", "agentos-mine.zip"} {
		w.must(os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	taken := w.backUp("-o", folder, "--keep", "2")
	expect(t, "deleted", strings.Join(taken.Deleted, " "), filepath.Join(folder, "agentos-2020-01-01T000000Z.zip"))
	info, err := os.Stat(taken.File)
	w.must(err)
	expect(t, "its mode", info.Mode(), 0o600)
	expectText(t, w.agentos(1, "backup", "-o", taken.File).stderr, "exists already")
	expectText(t, w.agentos(2, "backup", "-o", string(w.home)).stderr, "would be lost with it")
	expectText(t, w.agentos(2, "backup", "-o", taken.File, "--keep", "1").stderr, "is for a folder")

	w.must(os.WriteFile(w.blobFile("damaged"), []byte("changed"), 0o600))
	w.must(os.Remove(w.blobFile("gone")))
	expectText(t, w.agentos(0, "backup", "-o", taken.File, "--force").stderr, "It lacks 2 stored files")
	next := w.successor("next")
	expectText(t, next.agentos(0, "restore", taken.File).stderr, "It lacks 2 stored files")
	expect(t, "the rest", next.agentos(0, "files", "get", "/fine").stdout, "fine")
}

func (w *world) blobFile(content string) string {
	return w.home.Path(fmt.Sprintf("blobs/%x", sha256.Sum256([]byte(content))))
}
