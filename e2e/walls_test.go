package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
	"agentos/internal/store/storetest"
)

// site is a server of the test's own, which a sandbox can reach only if it is granted host.
type site struct {
	host string
	call string // a shell line that succeeds if the site answers 200
	hits atomic.Int64
}

// newCounter returns a site that answers its nth call, from 1, with 200 if ok(n).
func newCounter(t *testing.T, ok func(n int) bool) *site {
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !ok(int(s.hits.Add(1))) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	s.host, s.call = server.Listener.Addr().String(), fetch(server.URL)
	return s
}

func newSite(t *testing.T) *site { return newCounter(t, func(int) bool { return true }) }

// fetch goes through the proxy, although the address is a loopback one.
func fetch(url string) string { return `curl -sSf -o /dev/null --noproxy "" ` + url }

func TestOnlyGrantedHostsAreReachable(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	granted, other := newSite(t), newSite(t)
	w.agentos(0, "goal", "list")
	control, provider := w.server().URL, w.env["ANTHROPIC_BASE_URL"]
	agent := strings.Join([]string{
		granted.call, "! " + other.call, "! curl -sS --noproxy '*' http://" + granted.host,
		"! " + fetch(control+"/healthz"), "! " + fetch(provider), fix,
	}, " && ")
	goal := w.run(0, agent, "--allow-host", granted.host, "--allow-host", strings.TrimPrefix(control, "http://"), "--allow-host", strings.TrimPrefix(provider, "http://"))
	expect(t, "calls to the granted host", granted.hits.Load(), 1)
	expect(t, "calls to the other", other.hits.Load(), 0)
	w.await(goal, func(e domain.Event) bool {
		return e.Type == domain.EventRefused && strings.Contains(e.Text, other.host)
	})
}

func TestChecksHaveNoModel(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	call := strings.ReplaceAll(callModel(sonnet, 2000), "$ANTHROPIC_BASE_URL", "http://127.0.0.1:61002")
	w.run(0, call+" && "+fix, "--check", fixedCheck+` && test -z "$ANTHROPIC_API_KEY" && { curl -s http://127.0.0.1:61002; test $? = 7; }`)
	expect(t, "model calls", len(w.provider.Requests()), 1)
}

func TestASandboxSeesNothingOfTheOperators(t *testing.T) {
	w := newWorld(t, broken).script(talkative)
	w.env["PRIVATE_VARIABLE"] = "private-value"
	w.repo.Write(repotest.Files{"uncommitted.txt": "private-value"})
	w.must(os.WriteFile(filepath.Join(w.env["HOME"], ".netrc"), []byte("private-value"), 0o644))
	// What it sees goes on the branch, where redaction cannot hide it from this test.
	agent := fmt.Sprintf(`{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline uncommitted.txt '%s/.netrc' '%s/uncommitted.txt' '%s/server.json'; id -u; } >/tmp/seen 2>/dev/null
		tr '\0' '\n' </tmp/seen >seen.txt; %s`, w.env["HOME"], w.repo.Dir, w.home, fix)
	seen := w.onBranch(w.run(0, agent, "--env", "GREETING=hello"), "seen.txt")

	expectText(t, seen, "GREETING=hello", "ANTHROPIC_API_KEY=aos_", "AGENTOS_PROMPT_FILE=", "HTTPS_PROXY=")
	for _, private := range []string{key, "private-value", w.server().Token, "AGENTOS_HOME"} {
		expect(t, private+" was seen", strings.Contains(seen, private), false)
	}
	expect(t, "it ran as root", strings.HasSuffix(seen, "\n0"), false)
}

func TestAPlantedSecretIsStoredAndShownNowhere(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		w.script(func(scripted.Request) scripted.Reply {
			return scripted.Reply{Status: http.StatusBadRequest, Text: "bad key " + key}
		})
		// The operator has committed their key, and pastes it into the goal too.
		leak := `cat key.txt; base64 key.txt; printf 'x%s' "$(cat key.txt)" | base64; head -c 9 key.txt; sleep 0.1; tail -c +10 key.txt; echo; `
		w.repo.Commit(repotest.Files{"key.txt": key})
		long := `head -c 8190 /dev/zero | tr '\0' .; cat key.txt; `
		out := w.agentos(3, "run", "Use "+key, "--json", "--max-attempts", "1", "--check", leak+"false",
			"--command", leak+long+`cat "$AGENTOS_PROMPT_FILE"; cp key.txt copy.txt; echo >>copy.txt; `+strings.Replace(callModel(sonnet, 100), "-sSf -o /dev/null", "-s", 1))
		goal := parse[api.GoalState](w, out.stdout)

		everything := out.stdout + out.stderr
		for _, args := range [][]string{{"logs", goal.ID}, {"logs", goal.ID, "--json"}, {"diff", goal.ID}, {"goal", "show", goal.ID}, {"goal", "list", "--json"}, {"doctor", "--json"}} {
			wait := w.start(args...)
			everything += wait().String()
		}
		for _, artifact := range w.detail(goal).Artifacts {
			if artifact.Kind != domain.ArtifactCommit {
				everything += w.agentos(0, "artifact", artifact.ID).stdout
			}
		}
		expectText(t, everything, "bad key [redacted]", "Use [redacted]", "+[redacted]")
		w.agentos(0, "stop")
		w.must(filepath.WalkDir(string(w.home), func(path string, entry fs.DirEntry, err error) error {
			// Mirrors and checkouts hold the operator's own commits, as they are.
			if path == w.home.Path("repos") || path == w.home.Path("sandboxes") {
				return fs.SkipDir
			}
			if err == nil && entry.Type().IsRegular() {
				everything += w.read(path)
			}
			return err
		}))
		if address := w.env["AGENTOS_DATABASE_URL"]; address != "" {
			dump, err := exec.Command(storetest.Program("pg_dump"), address).Output()
			w.must(err)
			expectText(t, string(dump), goal.ID)
			everything += string(dump)
		}
		encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text))[4:24] }
		for _, form := range []string{key[9:], strings.ToLower(key[9:]), encoded(key), encoded("x" + key)} {
			if at := strings.Index(everything, form); at >= 0 {
				t.Errorf("%s is in: %q", form, everything[max(0, at-200):at+len(form)])
			}
		}
	})
}

func TestConcurrentAttemptsAreStrangers(t *testing.T) {
	w, release := newWorld(t, broken), make(chan struct{})
	gate := newCounter(t, func(int) bool { <-release; return true })
	agent := func(name string) string {
		return fmt.Sprintf(`echo %[1]s | tee mine-%[1]s ~/mine-%[1]s /tmp/mine-%[1]s >>answer.txt; git add -A; git commit -qm %[1]s; echo written; %[2]s
			{ find / -name 'mine-*' -not -path '/proc/*' -not -path '/usr/*' -printf '%%f\n' | sort -u; cat answer.txt; git cat-file --batch-all-objects --batch | grep -ax 'red\|blue' | sort -u; } >/tmp/seen 2>/dev/null
			mv /tmp/seen seen.txt; %[3]s`, name, gate.call, fix)
	}
	goals := map[string]api.GoalState{}
	for _, name := range []string{"red", "blue"} {
		goals[name] = w.run(0, agent(name), "--allow-host", gate.host, "--detach")
		w.await(goals[name], printed("written"))
	}
	close(release)
	for name, goal := range goals {
		expect(t, "what "+name+" saw", w.onBranch(w.rest(goal), "seen.txt"), fmt.Sprintf("mine-%[1]s\n41\n%[1]s\n%[1]s", name))
	}
	next := w.run(0, agent("red"), "--allow-host", gate.host)
	expect(t, "what the next one saw", w.onBranch(next, "seen.txt"), "mine-red\n41\nred\nred")
}
