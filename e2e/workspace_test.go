package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/store/storetest"
)

func TestWhateverTheAgentDoesToGitItsFilesAreKept(t *testing.T) {
	t.Parallel()
	for name, mischief := range map[string]string{
		"removes .git":           "rm -rf .git",
		"corrupts .git":          "echo junk >.git/index; echo junk >.git/HEAD",
		"leaves a lock":          "touch .git/index.lock",
		"rewrites history":       "git commit -qa --amend -m Rewritten",
		"starts an orphan":       "git checkout -q --orphan other; git commit -qm Orphan",
		"plants hooks":           `mkdir -p .git/hooks; printf '#!/bin/sh\nexit 1\n' | tee .git/hooks/pre-commit >.git/hooks/reference-transaction; chmod +x .git/hooks/*`,
		"makes a nested repo":    "git -C new init -q; git -C new add -A; git -C new commit -qm Nested",
		"commits a nested repo":  "git -C new init -q; git -C new add -A; git -C new commit -qm Nested; git add -A; git commit -qm Outer",
		"makes files unreadable": "chmod 000 new/*",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, broken)
			goal := w.run(0, "mkdir new; echo kept >'new/ä b*.txt'; ln -s /etc/passwd link; "+fix+"; "+mischief)
			expect(t, "the new file", w.onBranch(goal, "new/ä b*.txt"), "kept")
			expect(t, "the link", w.onBranch(goal, "link"), "/etc/passwd")
			expect(t, "the branch's base", w.repo.Git("merge-base", "HEAD", goal.Branch), w.repo.Head())
			w.repo.Git("fsck", "--strict")
		})
	}
}

func TestTheAgentsOwnCommitsAreKept(t *testing.T) {
	w := newWorld(t, broken)
	w.repo.Git("tag", "--annotate", "v1.2.3", "--message", "Release")
	goal := w.run(0, fix+"; git commit -qam 'Correct the answer'; git describe --abbrev=0 >version.txt")
	expect(t, "subjects", w.repo.Git("log", "--format=%s", "HEAD.."+goal.Branch), "Find the answer\nCorrect the answer")
	expect(t, "the tag", w.onBranch(goal, "version.txt"), "v1.2.3")
}

func TestRepositoriesOfOtherShapes(t *testing.T) {
	w := newWorld(t, broken)
	origin := w.repo
	origin.Commit(repotest.Files{"sub/dir/file": "x"})
	clone := func(flags ...string) repotest.Repo {
		dir := filepath.Join(t.TempDir(), "a clone")
		origin.Git(append(append([]string{"clone", "--quiet"}, flags...), "file://"+origin.Dir, dir)...)
		return repotest.At(t, dir)
	}
	worktree := repotest.At(t, filepath.Join(t.TempDir(), "tree"))
	origin.Git("worktree", "add", "--quiet", "--detach", worktree.Dir)
	for name, repo := range map[string]repotest.Repo{
		"shallow": clone("--depth=1"), "bare": clone("--bare"), "a detached worktree": worktree,
		"SHA-256": repotest.New(t, broken, "--object-format=sha256"), "a subfolder": repotest.At(t, filepath.Join(origin.Dir, "sub/dir")),
	} {
		w.repo = repo
		expect(t, name, w.onBranch(w.run(0, "git log >/dev/null && "+fix), "answer.txt"), "42")
	}

	w.repo = clone()
	remote := w.run(0, fix, "--repo", "file://"+origin.Dir)
	expect(t, "a branch, for a URL", remote.Branch, "")
	remote.Branch = parse[map[string]string](w, w.agentos(0, "checkout", remote.ID, "--json").stdout)["branch"]
	expect(t, "the work after checkout", w.onBranch(remote, "answer.txt"), "42")
	expect(t, "the branch that is checked out", w.repo.Git("branch", "--show-current"), "main")
}

func TestSubmodulesAreThereAndChangesInThemAreNotLost(t *testing.T) {
	w := newWorld(t, broken)
	inner, lib := repotest.New(t, repotest.Files{"value": "42\n"}), repotest.New(t, repotest.Files{"name": "lib\n"})
	lib.Git("submodule", "--quiet", "add", inner.Dir, "inner")
	lib.Commit(nil)
	w.repo.Git("submodule", "--quiet", "add", lib.Dir, "third party/lib") // inner stays uninitialised
	w.repo.Commit(nil)

	check := fixedCheck + " && grep -qx lib 'third party/lib/name' && cmp answer.txt 'third party/lib/inner/value'"
	goal := w.run(0, "cd third*/lib; cp inner/value ../../answer.txt; echo edited >name; git commit -qam Edit", "--check", check, "--setup", "test -e third*/lib/inner/value")
	expect(t, "changed paths", w.repo.Git("diff", "--name-only", "HEAD", goal.Branch), "answer.txt")
	warning := w.await(goal, func(e domain.Event) bool { return e.Type == domain.EventWarning })
	words := strings.Fields(warning.Text)
	expectText(t, w.agentos(0, "artifact", words[len(words)-1]).stdout, "+edited")
}

func TestAMovingBaseAndATakenBranchLoseNothing(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	base := w.repo.Head()
	goal := w.run(0, twoPart(marker), "--detach")
	w.await(goal, printed("working"))
	w.repo.Commit(repotest.Files{"later.txt": "later\n"})
	later := w.run(0, "cp later.txt copy.txt; "+fix)
	expect(t, "a goal on the new base", w.onBranch(later, "copy.txt"), "later")

	paused := w.goal(0, "goal", "pause", goal.ID)
	w.repo.Git("switch", "--quiet", paused.Branch)
	mine := w.repo.Commit(repotest.Files{"mine.txt": "mine\n"})
	w.repo.Git("config", "receive.denyCurrentBranch", "updateInstead")
	before := snapshot(w)

	done := w.goal(0, "goal", "resume", goal.ID)
	expect(t, "the operator's commit", w.repo.Git("rev-parse", paused.Branch), mine)
	expect(t, "the agent's work", w.onBranch(done, "answer.txt")+w.onBranch(done, "half.txt"), "42half")
	expect(t, "its base", w.repo.Git("merge-base", "main", done.Branch), base)
	w.repo.Git("branch", "--delete", "--force", done.Branch)
	expect(t, "the checkout", snapshot(w), before)
}

func TestARejectedPushLeavesTheWorkRecoverable(t *testing.T) {
	w := newWorld(t, broken)
	w.repo.Git("config", "receive.hideRefs", "refs/heads") // hidden refs take no push
	goal := w.run(0, fix)
	expect(t, "branch", goal.Branch, "")
	expectText(t, w.agentos(0, "goal", "show", goal.ID).stdout, "agentos checkout "+goal.ID)
	goal.Branch = parse[map[string]string](w, w.agentos(0, "checkout", goal.ID, "--json").stdout)["branch"]
	expect(t, "the work", w.onBranch(goal, "answer.txt"), "42")
}

func TestSetupIsCachedByWhatItDependsOn(t *testing.T) {
	w, registry := newWorld(t, with(broken, repotest.Files{"deps.list": "one\n"})), newSite(t)
	flags := []string{"--allow-host", registry.host, "--setup", registry.call + " && mkdir deps && cp deps.list deps/installed && echo tool >~/tool"}
	run := func(agent, wantDeps string) {
		t.Helper()
		goal := w.run(0, agent, append(flags, "--check", fixedCheck+" && test -e ~/tool && test $(tail -1 deps/installed) = "+wantDeps)...)
		expect(t, "what setup made is on the branch", strings.Contains(w.repo.Git("ls-tree", "-r", goal.Branch), "installed"), false)
	}
	run(fix+"; echo tampered >deps/installed", "one")
	w.repo.Commit(repotest.Files{"README.md": "Unrelated.\n"})
	run(fix, "one")
	expect(t, "setups, for two goals on two commits", registry.hits.Load(), 1)

	for _, setups := range []int64{2, 3} {
		run(fix+"; echo two >>deps.list", "two")
		expect(t, "setups, as an agent's layer serves only its own run", registry.hits.Load(), setups)
	}
}

func TestSetupCarriesNoStaleProjectCode(t *testing.T) {
	w := newWorld(t, with(broken, repotest.Files{"answer.txt": "42\n", "todo.txt": "x\n"}))
	flags := []string{"--setup", "mkdir build && cp answer.txt build/", "--check", "grep -qx 42 build/answer.txt && test ! -e todo.txt", "--max-attempts", "1"}
	w.run(0, "rm todo.txt", flags...)
	w.run(3, "rm todo.txt; echo 7 >answer.txt", flags...)
}

func TestAFailingSetupRunsOnceForTheAgentAndTheBase(t *testing.T) {
	w := newWorld(t, broken)
	goal := w.run(1, fix, "--setup", "sleep 1; exit 7")
	expectText(t, goal.Ending.Cause, "setup failed with exit status 7")
	setups := func() int { return strings.Count(w.agentos(0, "logs", goal.ID).stdout, "installing the dependencies") }
	expect(t, "setups", setups(), 1)
	w.goal(1, "goal", "resume", goal.ID)
	expect(t, "setups after a resume", setups(), 2)
}

func TestASetupThatTheAgentBreaksIsItsToMend(t *testing.T) {
	w := newWorld(t, with(broken, repotest.Files{"deps.list": "good\n"}))
	agent := `if grep -q 'no such package' "$AGENTOS_PROMPT_FILE"; then echo good >deps.list; else echo bad >deps.list; ` + fix + `; fi`
	goal := w.run(0, agent, "--setup", "grep -q good deps.list || { echo no such package; exit 1; }")
	expect(t, "attempts", goal.Attempts, 2)
}

func TestServicesRunForBuildersAndChecksAlike(t *testing.T) {
	w := newWorld(t, broken)
	w.env["PATH"] += string(os.PathListSeparator) + filepath.Dir(storetest.Program("initdb"))
	query := `psql -Atc "create table t (n int); insert into t values (42); select n from t" | tail -1`
	goal := w.run(0, query+" >answer.txt", "--check", `test "$(`+query+`)" = "$(cat answer.txt)"`,
		"--service", "db=initdb -N -A trust /tmp/pg && exec postgres -D /tmp/pg -k /tmp", "--ready", "db=pg_isready",
		"--env", "PGHOST=localhost", "--env", "PGDATABASE=postgres")
	expect(t, "the answer", w.onBranch(goal, "answer.txt"), "42")

	dead := w.run(1, fix, "--service", "db=echo no data folder; exit 3", "--ready", "db=false")
	expectText(t, dead.Ending.Cause+dead.Ending.Output, "service db did not start", "no data folder")
}

func TestAPrivateRegistryGetsItsCredentialOnTheWay(t *testing.T) {
	const token = "made-up-registry-token-5Tq"
	w := newWorld(t, broken).withNode()
	source := repotest.At(t, t.TempDir())
	source.Write(repotest.Files{"package/package.json": `{"name":"answer","version":"1.0.0"}`, "package/value": "42\n"})
	tarball, err := exec.Command("tar", "-C", source.Dir, "-cz", "package").Output()
	w.must(err)
	var published atomic.Bool
	registry := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method != http.MethodGet:
			published.Store(true)
		default:
			_, _ = w.Write(tarball)
		}
	}))
	registry.TLS = &tls.Config{Certificates: []tls.Certificate{w.localhostCertificate()}}
	registry.StartTLS()
	defer registry.Close()
	registry.URL = strings.Replace(registry.URL, "127.0.0.1", "localhost", 1)
	w.env["SSL_CERT_FILE"] = filepath.Join(w.root, "company.pem")
	w.must(os.WriteFile(w.env["SSL_CERT_FILE"], pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw}), 0o644))
	// The registry is on loopback, which programs would not send through the proxy.
	const viaProxy = "export NO_PROXY= no_proxy=; "
	project := func(registries string) {
		w.declare("repos: {app: {url: %q, registries: {%s}, setup: %q}}\n", w.repo.Dir, registries,
			viaProxy+"npm install --no-save --no-audit --no-fund --fetch-retries=0 "+registry.URL+"/answer.tgz")
	}
	host := strings.TrimPrefix(registry.URL, "https://")
	project("")
	expectText(t, w.run(1, fix, "--allow-host", host).Ending.Output, "401")
	project(`"` + host + `": registry-token`)
	expectText(t, w.run(1, fix).Ending.Remedy, "agentos secret set registry-token")
	w.keepSecret("registry-token", token)

	goal := w.run(0, viaProxy+fmt.Sprintf(`python3 -c 'import urllib.request as u; u.urlopen("%[1]s")' && curl -sSfo /dev/null %[1]s && ! curl -sf -X PUT %[1]s &&
		cp node_modules/answer/value answer.txt && { env; cat ~/.npmrc; } >seen.txt; true`, registry.URL))
	expect(t, "attempts", goal.Attempts, 1)
	expect(t, "the sandbox saw the token", strings.Contains(w.onBranch(goal, "seen.txt"), token), false)
	expect(t, "it could publish", published.Load(), false)

	// What one credential fetched is not in the cache for another.
	project(`"` + host + `": other-token`)
	w.keepSecret("other-token", "made-up-token-of-a-stranger")
	expectText(t, w.run(1, "cp node_modules/answer/value answer.txt").Ending.Output, "401")
}

func (w *world) localhostCertificate() tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.must(err)
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	w.must(err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}
