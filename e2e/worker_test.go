package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/scripted"
	"agentos/internal/store"
	"agentos/internal/target/worker"
)

// machine is another computer, with a home of its own and no key.
func (w *world) machine(name string) *world {
	other := *w
	other.home, other.env = home.Home(filepath.Join(w.root, name)), map[string]string{"PATH": "/usr/local/bin:/usr/bin:/bin"}
	other.env["AGENTOS_HOME"], other.env["HOME"], other.env["GORACE"] = string(other.home), w.env["HOME"], w.env["GORACE"]
	return &other
}

// process is a server or a worker in the foreground.
type process struct {
	*exec.Cmd
	ended chan struct{}
	mu    sync.Mutex
	log   bytes.Buffer
}

// launch returns once the command has said ready.
func (w *world) launch(command *exec.Cmd, ready string) *process {
	w.t.Helper()
	p, said := &process{Cmd: command, ended: make(chan struct{})}, make(chan struct{})
	output, err := command.StdoutPipe()
	w.must(err)
	command.Stderr = command.Stdout
	w.must(command.Start())
	go func() {
		defer close(p.ended)
		tell := sync.OnceFunc(func() { close(said) })
		for lines := bufio.NewScanner(output); lines.Scan(); {
			p.mu.Lock()
			fmt.Fprintln(&p.log, lines.Text())
			if p.mu.Unlock(); strings.Contains(lines.Text(), ready) {
				tell()
			}
		}
		_ = command.Wait() // the status says it
	}()
	w.t.Cleanup(func() {
		if p.end(syscall.SIGKILL); w.t.Failed() {
			log := regexp.MustCompile(`.*reason=finished.*\n`).ReplaceAllString(p.said(), "")
			w.t.Logf("%q:\n%s", command.Args[1:], log[max(0, len(log)-3000):])
		}
	})
	select {
	case <-said:
	case <-p.ended:
		w.t.Fatalf("%q ended before it said %q", command.Args, ready)
	}
	return p
}

func (p *process) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func (p *process) end(signal syscall.Signal) (status int) {
	_ = p.Process.Signal(signal) // it may have ended
	<-p.ended
	return p.ProcessState.ExitCode()
}

// cable carries connections to an address, until it is pulled.
type cable struct {
	net.Listener
	mu     sync.Mutex
	pulled bool
	open   []net.Conn
}

func (w *world) cable(listener net.Listener, dial func() (net.Conn, error)) *cable {
	c := &cable{Listener: listener}
	w.t.Cleanup(func() { _ = c.Close(); c.pull(true) })
	carry := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = to.Close(), from.Close()
	}
	go func() {
		for near, err := c.Accept(); err == nil; near, err = c.Accept() {
			go func(near net.Conn) {
				far, err := dial()
				if err != nil {
					_ = near.Close()
					return
				}
				c.mu.Lock()
				if c.open = append(c.open, near); c.pulled {
					_ = near.Close()
				}
				c.mu.Unlock()
				go carry(near, far)
				carry(far, near)
			}(near)
		}
	}()
	return c
}

func (c *cable) pull(pulled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := 0; pulled && i < len(c.open); i++ {
		_ = c.open[i].Close()
	}
	c.pulled = pulled
}

func (w *world) loopback() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	return listener
}

// serve runs the world's server in the foreground.
func (w *world) serve(flags ...string) *process {
	return w.launch(w.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...), "ready at")
}

// remote is a worker on a machine of its own, whose cable leads to whichever server the world has.
type remote struct {
	*world
	*process
	*cable
}

func (w *world) worker(name string, flags ...string) remote { return w.workerWith("", name, flags...) }

// workerWith gives the worker a PATH of its own, unless that is empty.
func (w *world) workerWith(path, name string, flags ...string) remote {
	r := remote{world: w.machine(name)}
	r.env["PATH"] = cmp.Or(path, r.env["PATH"])
	r.env["AGENTOS_TOKEN"] = w.agentos(0, "token", "create", "--worker", name).stdout
	r.cable = w.cable(w.loopback(), func() (net.Conn, error) {
		server, _, _ := w.home.Server()
		return net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	})
	r.process = w.launch(r.command(append([]string{"worker", "http://" + r.Addr().String()}, flags...)...), "msg=linked")
	return r
}

func (r remote) volumes() string {
	names, err := filepath.Glob(r.home.Path("worker/sandboxes/[vl]*/*"))
	r.must(err)
	return strings.Join(names, "\n")
}

func (w *world) target(name string) api.TargetStatus {
	w.t.Helper()
	all := get[store.Page[api.TargetStatus]](w, "/settings/execution-targets").Items
	if at := slices.IndexFunc(all, func(t api.TargetStatus) bool { return t.Name == name }); at >= 0 {
		return all[at]
	}
	return api.TargetStatus{}
}

// halfThenRest writes half of the work and waits. An attempt that finds that half finishes.
func halfThenRest(marker string) string {
	return fmt.Sprintf("if [ -e half.txt ]; then %s; else echo half >half.txt; echo halfway; exec sleep %s; fi", fix, marker)
}

func saying(text string) func(domain.Event) bool {
	return func(e domain.Event) bool { return strings.Contains(e.Text, text) }
}

func (w *world) expectTargets(goal api.GoalState, want string) {
	w.t.Helper()
	var got []string
	for _, a := range agentAttempts(w, goal) {
		got = append(got, a.Route.Target+" "+string(a.End.Reason))
	}
	expect(w.t, "the agent's attempts", strings.Join(got, ", "), want)
}

func TestClaudeWorksOnAWorkerThatHoldsNoKey(t *testing.T) {
	w := newWorld(t, broken).withClaude().script(scripted.Sequence(scripted.Bash(fix), scripted.Say("Done.")))
	box := w.worker("box", "--capacity", "2", "--label", "gpu", "--label", "bubblewrap", "--region", "eu", "--price", "0.60")
	status := w.target("box")
	expect(t, "what it offers", fmt.Sprint(status.State, status.Capacity, status.Labels, status.Region, " ", status.PerHour), "ready2 [gpu]eu $0.60")
	expectText(t, strings.Join(status.Tools, " "), "python3")
	expectText(t, w.agentos(0, "target", "list").stdout, "box", "0 of 2", "in eu")
	expectText(t, w.agentos(2, "run", "Nowhere", "--check", fixedCheck, "--target", "boks").stderr, "bubblewrap or box")

	goal := w.goal(0, "run", "Find the answer", "--check", fixedCheck, "--target", "gpu")
	expect(t, "the result", w.onBranch(goal, "answer.txt"), "42")
	expect(t, "where the evidence is from", get[domain.Evidence](w, "/evidence/"+goal.Criteria[0].EvidenceIDs[0]).Provenance.Target, "box")
	expect(t, "its sandboxes' time is paid for", goal.Spend > w.provider.Meter(), true)
	expect(t, "the server made a checkout", strings.Contains(w.volumes(), "checkout-"), false)
	box.expectNotStored(key)

	again := w.run(0, fix, "--target", "box")
	expect(t, "the worker's cache is used", strings.Contains(w.agentos(0, "logs", again.ID).stdout, "checking out"), false)
	expect(t, "what stays on it", regexp.MustCompile(`^[^\n]*/checkout-[^\n]*$`).MatchString(box.volumes()), true)
}

func TestATokenForAWorkerOrForMetricsOpensNothingElse(t *testing.T) {
	w := newWorld(t, broken)
	box := w.worker("box")
	ofWorker, forMetrics := strings.TrimSpace(box.env["AGENTOS_TOKEN"]), strings.TrimSpace(w.agentos(0, "token", "create", "--metrics").stdout)
	var document struct{ Paths map[string]map[string]any }
	w.must(json.Unmarshal([]byte(w.request(http.MethodGet, api.Prefix+"/openapi.json", "", "").body), &document))
	if len(document.Paths) < 50 {
		t.Fatalf("the API has only %d paths", len(document.Paths))
	}
	for path, methods := range document.Paths {
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "default")
		for _, method := range slices.Sorted(maps.Keys(methods)) {
			for _, token := range []string{ofWorker, forMetrics} {
				expect(t, method+" "+path, w.request(strings.ToUpper(method), path, token, "{}").status, http.StatusForbidden)
			}
		}
	}
	for _, c := range []struct {
		path, token string
		status      int
	}{
		{api.MetricsPath, forMetrics, 200}, {api.MetricsPath, w.server().Token, 200}, {api.MetricsPath, ofWorker, 403}, {api.MetricsPath, "", 401},
		{worker.Path, w.server().Token, 403}, {worker.Path, forMetrics, 403}, {worker.Path, "", 401}, {"/readyz", "", 200},
	} {
		expect(t, c.path, w.request(http.MethodGet, c.path, c.token, "").status, c.status)
	}
	expectText(t, w.agentos(1, "token", "create", "--worker", "bubblewrap").stderr, "there is a target")
	expectText(t, box.agentos(2, "worker", "http://agentos.example").stderr, "plain HTTP")

	w.run(0, fix, "--target", "box")
	expectText(t, w.request(http.MethodGet, api.MetricsPath, forMetrics, "").body, `agentos_runs{status="completed"} 1`, `agentos_target_up{kind="worker",target="box"} 1`,
		`agentos_attempt_seconds_count{kind="agent",reason="finished"} 1`, `agentos_today_dollars{amount="cap"} 100`, "process_cpu_seconds_total")

	for _, token := range get[store.Page[domain.Token]](w, "/tokens").Items {
		w.agentos(0, "token", "revoke", token.ID)
	}
	w.receive(box.ended)
	expect(t, "a revoked worker's exit status", box.ProcessState.ExitCode(), 1)
	expect(t, "it is still a target", w.target("box").Name, "")
}

func TestALostLinkStopsTheAgentAndLosesNothing(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	box := w.worker("box")
	goal := w.run(0, halfThenRest(marker), "--target", "box", "--max-attempts", "1", "--detach")
	w.await(goal, printed("halfway"))
	box.pull(true)
	w.await(goal, saying("its work is kept on the worker box"))
	w.until("it is offline", func() bool { return w.target("box").State == "offline" })
	w.agentos(0, "stop") // which does not wait for the worker
	w.agentos(0, "goal", "list")
	expect(t, "its agent runs on", len(processesWith(marker)), 0)

	box.pull(false)
	goal = w.rest(goal)
	expect(t, "the earlier work", w.onBranch(goal, "half.txt"), "half")
	w.expectTargets(goal, "box interrupted, box finished")
}

func TestAWorkerThatStaysAwayIsFencedOffAndItsWorkGoesOnFromACheckpoint(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	w.configure("sandbox: {checkpoint: 50ms}\n")
	server := w.serve("--worker-grace", "1s")
	box := w.worker("box", "--label", "pool")
	goal := w.run(0, halfThenRest(marker), "--target", "pool", "--detach")
	w.await(goal, printed("halfway"))
	w.until("a checkpoint is taken", func() bool { return len(agentAttempts(w, goal)[0].Interim) > 0 })
	w.worker("spare", "--label", "pool")
	box.pull(true)

	goal = w.rest(goal)
	expect(t, "the earlier work", w.onBranch(goal, "half.txt"), "half")
	w.expectTargets(goal, "box interrupted, spare finished")
	expectText(t, w.agentos(0, "logs", goal.ID).stdout, "fenced off", "recovered from a checkpoint")
	stale := agentAttempts(w, goal)[0].ID
	expectText(t, box.volumes(), stale)
	box.pull(false)
	w.eventually("its stale volume is swept", func() bool { return !strings.Contains(box.volumes(), stale) })
	expect(t, "the server's exit status", server.end(syscall.SIGTERM), 0)
}

func TestADrainingWorkerFinishesOrHandsOnItsWork(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	patient, hurried := w.worker("patient", "--drain", "1h", "--label", "a"), w.worker("hurried", "--drain", "0s", "--label", "b")
	finishing := w.run(0, "echo halfway; sleep "+marker+"1; "+fix, "--target", "a", "--detach")
	moving := w.run(0, halfThenRest(marker+"2"), "--target", "b", "--detach")
	w.await(finishing, printed("halfway"))
	w.await(moving, printed("halfway"))
	w.worker("spare", "--label", "a", "--label", "b")

	expect(t, "exit status", hurried.end(syscall.SIGTERM), 0)
	moving = w.rest(moving)
	expect(t, "the earlier work", w.onBranch(moving, "half.txt"), "half")
	w.expectTargets(moving, "hurried interrupted, spare finished")

	w.must(patient.Process.Signal(syscall.SIGTERM))
	w.until("it drains", func() bool { return w.target("patient").State == "draining" })
	w.expectTargets(w.run(0, fix, "--target", "a"), "spare finished")
	var sleeper int
	_, err := fmt.Sscanf(processesWith(marker + "1")[0], "/proc/%d", &sleeper)
	w.must(err)
	w.must(syscall.Kill(sleeper, syscall.SIGTERM))
	w.receive(patient.ended)
	w.expectTargets(w.rest(finishing), "patient finished")
	expect(t, "volumes of attempts", strings.Contains(patient.volumes()+hurried.volumes(), "/a-"), false)
}

func TestAServerLogsJSON(t *testing.T) {
	w := newWorld(t, broken)
	server := w.launch(w.command("serve", "--listen", "127.0.0.1:0", "--json"), `"pid"`)
	goal := w.run(0, fix)
	expect(t, "exit status", server.end(syscall.SIGTERM), 0)
	var ended []string
	for line := range strings.Lines(server.said()) {
		if entry := parse[struct{ Msg, Run, Kind string }](w, line); entry.Run == goal.RunID {
			ended = append(ended, entry.Kind)
		}
	}
	slices.Sort(ended)
	expect(t, "the attempts that it logged", strings.Join(ended, " "), "agent baseline check delivery")
	_, err := os.Stat(w.home.Path("server.json"))
	expect(t, "it has withdrawn", os.IsNotExist(err), true)
}

func TestWorkGoesToTheWorkerThatHasItsPrograms(t *testing.T) {
	w := newWorld(t, broken)
	if slices.ContainsFunc(filepath.SplitList(w.env["PATH"]), func(dir string) bool { return exists(filepath.Join(dir, "cargo")) }) {
		t.Skip("every sandbox here has cargo")
	}
	tools := filepath.Join(t.TempDir(), "rust", "bin")
	w.must(os.MkdirAll(tools, 0o755))
	w.must(os.WriteFile(filepath.Join(tools, "cargo"), []byte("#!/bin/sh\n"), 0o755))
	w.serve()
	bare := w.worker("bare", "--name", "bare")
	misnamed := w.machine("misnamed")
	misnamed.env["AGENTOS_URL"], misnamed.env["AGENTOS_TOKEN"] = w.server().URL, bare.env["AGENTOS_TOKEN"]
	expectText(t, misnamed.agentos(1, "worker", "--name", "other").stderr, "the token is that of the worker bare")
	w.workerWith(tools+":"+w.env["PATH"], "rusty", "--price", "1")
	goal := w.run(0, fix, "--check", "cargo && "+fixedCheck)
	w.expectTargets(goal, "rusty finished")
	expectText(t, w.agentos(0, "logs", goal.ID).stdout, "it has the programs that the work calls")
	w.expectTargets(w.run(0, fix), "bubblewrap finished")
}
