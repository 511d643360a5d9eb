// Package e2e drives the built programs as an operator would: real sandboxes, git,
// databases and Claude Code. Only the model is scripted.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/backend/claude"
	"agentos/internal/backend/harness"
	"agentos/internal/backend/harness/harnesstest"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
	"agentos/internal/store/storetest"
	"agentos/internal/target/container/enginetest"
)

const (
	key = "sk-ant-made-up-Zq81xK3vTn57"
	// patience only keeps a broken test from hanging.
	patience = 3 * time.Minute
)

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "agentos-bin-"); err == nil {
		err = errors.Join(os.Chmod(binDir, 0o755), build(binDir, racing()))
	}
	code := 1
	if err == nil {
		code = storetest.Main(m)
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	enginetest.Stop()
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

// racing reports whether the tests have the race detector. The server then gets it too.
func racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func build(dir string, race bool) error {
	for program, racing := range map[string]bool{"agentos": race, "agentos-guest": false} {
		compile := exec.Command("go", "build", fmt.Sprintf("-race=%t", racing), "-o", dir, "agentos/cmd/"+program)
		if !racing {
			compile.Env = append(os.Environ(), "CGO_ENABLED=0")
		}
		if said, err := compile.CombinedOutput(); err != nil {
			return fmt.Errorf("build %s: %w\n%s", program, err, said)
		}
	}
	return nil
}

// world is one operator's machine: a home, a repository and an environment of its own.
type world struct {
	t        *testing.T
	ctx      context.Context
	root     string
	home     home.Home
	repo     repotest.Repo
	env      map[string]string
	provider *scripted.Provider
	as       *syscall.Credential
}

// broken is a repository whose check, fixedCheck, fails until answer.txt says 42.
var broken = repotest.Files{"answer.txt": "41\n", "check.sh": "#!/bin/sh\ngrep -qx 42 answer.txt || { echo \"want 42, got $(cat answer.txt)\"; exit 1; }\n"}

const (
	fixedCheck = "./check.sh"
	fix        = "echo 42 >answer.txt"
)

func newWorld(t *testing.T, files repotest.Files) *world {
	t.Helper()
	t.Parallel()
	if *everyStep {
		return worldFor(t, files, 10*patience)
	}
	return worldFor(t, files, patience)
}

// worldFor is newWorld for a test that runs alone.
func worldFor(t *testing.T, files repotest.Files, patience time.Duration) *world {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	root := t.TempDir()
	w := &world{t: t, ctx: ctx, root: root, home: home.Home(filepath.Join(root, "state dir")), repo: repotest.New(t, files)}
	w.env = map[string]string{
		"AGENTOS_HOME": string(w.home), "HOME": filepath.Join(root, "me"), "PATH": "/usr/local/bin:/usr/bin:/bin",
		"GORACE": "atexit_sleep_ms=0 log_path='" + filepath.Join(root, "race") + "'",
	}
	w.must(os.Mkdir(w.env["HOME"], 0o700))
	t.Cleanup(func() {
		defer cancel()
		if w.command("stop").Run() != nil {
			w.kill()
		}
		races, _ := filepath.Glob(filepath.Join(root, "race.*"))
		for _, file := range races {
			t.Error(w.read(file))
		}
		if log, err := os.ReadFile(w.home.Path("server.log")); err == nil && t.Failed() {
			t.Logf("server.log:\n%s", log[max(0, len(log)-2000):])
		}
		// An overlay's work folder has no permissions, and a Go module cache is read-only.
		_ = exec.Command("chmod", "-R", "u+rwX", root).Run()
	})
	return w
}

// script gives the world a provider, and its key.
func (w *world) script(script scripted.Script) *world {
	w.provider = scripted.New(key, script)
	server := httptest.NewServer(w.provider)
	w.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	w.env["ANTHROPIC_BASE_URL"], w.env["ANTHROPIC_API_KEY"] = server.URL, key
	return w
}

// withClaude puts the pinned Claude Code on the world's PATH.
func (w *world) withClaude() *world { return w.with(claude.Release) }

// with puts a pinned harness on the world's PATH.
func (w *world) with(release harness.Release) *world {
	w.env["PATH"] = filepath.Dir(harnesstest.Install(w.t, release).Pinned()) + ":" + w.env["PATH"]
	return w
}

// withGo puts the toolchain that runs the tests on the world's PATH.
func (w *world) withGo() *world {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	w.must(err)
	w.env["PATH"] = filepath.Join(strings.TrimSpace(string(root)), "bin") + ":" + w.env["PATH"]
	return w
}

// withNode puts the machine's Node on the world's PATH.
func (w *world) withNode() *world {
	node, err := exec.LookPath("node")
	w.must(err)
	w.env["PATH"] += ":" + filepath.Dir(node)
	return w
}

func (w *world) configure(yaml string) {
	w.must(w.home.Make())
	w.must(os.WriteFile(w.home.Path("config.yml"), []byte(yaml), 0o644))
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) read(file string) string {
	w.t.Helper()
	content, err := os.ReadFile(file)
	w.must(err)
	return string(content)
}

func (w *world) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(w.ctx, filepath.Join(binDir, "agentos"), args...)
	command.Dir, command.SysProcAttr = w.repo.Dir, &syscall.SysProcAttr{Credential: w.as}
	for name, value := range w.env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

type output struct {
	stdout, stderr string
	status         int
}

func (o output) String() string {
	return fmt.Sprintf("exit status %d\n%s%s", o.status, o.stderr, o.stdout)
}

// start runs agentos in the background. wait returns what it said.
func (w *world) start(args ...string) (wait func() output) {
	w.t.Helper()
	command := w.command(args...)
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	w.must(command.Start())
	return func() output {
		_ = command.Wait() // the status says it
		return output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
	}
}

// agentos runs a command, which must end with the status.
func (w *world) agentos(status int, args ...string) output {
	w.t.Helper()
	wait := w.start(args...)
	out := wait()
	if out.status != status {
		w.t.Fatalf("agentos %q: want exit status %d, got %s", args, status, out)
	}
	return out
}

// goal runs a command that prints a goal.
func (w *world) goal(status int, args ...string) api.GoalState {
	w.t.Helper()
	return parse[api.GoalState](w, w.agentos(status, append(args, "--json")...).stdout)
}

// run runs a goal whose agent is a shell line.
func (w *world) run(status int, agent string, flags ...string) api.GoalState {
	w.t.Helper()
	if !slices.Contains(flags, "--check") {
		flags = append(flags, "--check", fixedCheck)
	}
	return w.goal(status, append([]string{"run", "Find the answer", "--command", agent}, flags...)...)
}

func parse[T any](w *world, text string) (value T) {
	w.t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		w.t.Fatalf("%v in: %s", err, text)
	}
	return value
}

func (w *world) server() home.Server {
	w.t.Helper()
	server, running, err := w.home.Server()
	if w.must(err); !running {
		w.t.Fatal("no server is running")
	}
	return server
}

func (w *world) client() client.Client {
	server := w.server()
	return client.Client{URL: server.URL, Token: server.Token}
}

func get[T any](w *world, path string) T {
	w.t.Helper()
	value, err := client.Get[T](w.ctx, w.client(), path)
	w.must(err)
	return value
}

func (w *world) detail(goal api.GoalState) api.RunDetail {
	return get[api.RunDetail](w, "/runs/"+goal.RunID)
}

// await returns the first event of a goal that matches, when it has come.
func (w *world) await(goal api.GoalState, match func(domain.Event) bool) (found domain.Event) {
	w.t.Helper()
	w.must(w.client().Follow(w.ctx, goal.RunID, 0, func(event domain.Event) bool {
		found = event
		return !match(event)
	}))
	return found
}

func printed(text string) func(domain.Event) bool {
	return func(e domain.Event) bool { return e.Type == domain.EventOutput && strings.Contains(e.Text, text) }
}

// rest waits until a goal is no longer active.
func (w *world) rest(goal api.GoalState) api.GoalState {
	w.t.Helper()
	w.agentos(0, "logs", goal.ID, "--follow")
	return get[api.GoalState](w, "/goals/"+goal.ID)
}

// kill ends the server without warning, and returns once its home is free.
func (w *world) kill() {
	if server, running, _ := w.home.Server(); running {
		w.must(syscall.Kill(server.PID, syscall.SIGKILL))
		w.must(exec.CommandContext(w.ctx, "flock", "-s", w.home.Path("server.json"), "flock", "-s", w.home.Path("server.lock"), "true").Run())
	}
}

// onBranch returns a file as the goal's branch has it.
func (w *world) onBranch(goal api.GoalState, file string) string {
	w.t.Helper()
	if tip := w.repo.Git("rev-parse", "refs/heads/"+goal.Branch); tip != goal.Commit {
		w.t.Fatalf("the branch %s is at %s, and the goal at %s", goal.Branch, tip, goal.Commit)
	}
	return w.repo.Git("show", goal.Branch+":"+file)
}

// expectClean demands that nothing of the goal is left: no live attempt, reservation, volume or process with the marker.
func (w *world) expectClean(goal api.GoalState, marker string) {
	w.t.Helper()
	detail := w.detail(goal)
	if detail.Held != 0 {
		w.t.Errorf("%s is still reserved", detail.Held)
	}
	for _, a := range detail.Attempts {
		if a.Live() {
			w.t.Errorf("the attempt %s is still %s", a.ID, a.Status)
		}
		if strings.Contains(w.volumes(), a.ID) {
			w.t.Errorf("the volume %s is left", a.ID)
		}
	}
	if pids := processesWith(marker); len(pids) > 0 {
		w.t.Errorf("processes are left: %v", pids)
	}
}

func (w *world) volumes() string {
	names, err := filepath.Glob(w.home.Path("sandboxes/*/*"))
	w.must(err)
	return strings.Join(names, "\n")
}

// newMarker returns a number of seconds to sleep that no other process has on its command line.
func newMarker() string { return fmt.Sprintf("9999.%d", time.Now().UnixNano()) }

func processesWith(marker string) (found []string) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range lines {
		if line, _ := os.ReadFile(file); marker != "" && bytes.HasPrefix(line, []byte("sleep\x00"+marker)) {
			found = append(found, file)
		}
	}
	return found
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// callModel is a shell line that makes one model call through the door, and fails unless it is answered.
func callModel(model string, maxTokens int) string {
	return fmt.Sprintf(`curl -sSf -o /dev/null "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" -H content-type:application/json `+
		`-d '{"model":"%s","max_tokens":%d,"stream":true,"messages":[{"role":"user","content":"Go on."}]}'`, model, maxTokens)
}
