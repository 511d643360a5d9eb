package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/guest/tree"
	"agentos/internal/home"
	"agentos/internal/intake"
	"agentos/internal/scripted"
)

const key = "made-up-benchmark-key"

// rig is a server with a home and a scripted provider of its own.
type rig struct {
	client.Client
	ctx      context.Context
	bin, dir string
	server   *exec.Cmd
	provider *scripted.Provider
	site     *httptest.Server
	script   atomic.Pointer[scripted.Script]
}

func newRig(ctx context.Context, bin string) *rig {
	r := &rig{ctx: ctx, bin: must(filepath.Abs(bin)), dir: must(os.MkdirTemp("", "agentos-bench-"))}
	r.script.Store(new(scripted.Sequence()))
	r.provider = scripted.New(key, func(request scripted.Request) scripted.Reply { return (*r.script.Load())(request) })
	r.site = httptest.NewServer(r.provider)
	check(os.Mkdir(r.path("tools"), 0o755))
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// serve starts a server in a new home, and returns once it answers.
func (r *rig) serve(name string) {
	dir := home.Home(r.path(name))
	r.server = exec.Command(filepath.Join(r.bin, "agentos"), "serve", "--listen", "127.0.0.1:0")
	r.server.Env = []string{
		"AGENTOS_HOME=" + string(dir), "PATH=" + r.path("tools") + ":/usr/bin:/bin", "ANTHROPIC_API_KEY=" + key, "ANTHROPIC_BASE_URL=" + r.site.URL,
	}
	stdout := must(r.server.StdoutPipe())
	check(r.server.Start())
	must(bufio.NewReader(stdout).ReadString('\n'))
	server, _, err := dir.Server()
	check(err)
	r.Client = client.Client{URL: server.URL, Token: server.Token}
	must(client.Get[api.Budgets](r.ctx, r.Client, "/settings/budgets"))
}

func (r *rig) stop() {
	if r.server != nil {
		check(r.server.Process.Signal(os.Interrupt))
		check(r.server.Wait())
		r.server = nil
	}
}

func (r *rig) close(keep bool) {
	r.stop()
	r.site.Close()
	if keep {
		fmt.Println("Kept:", r.dir)
		return
	}
	check(tree.Remove(r.dir))
}

// agent defines a command agent in the default project.
func (r *rig) agent(name, command string) {
	must(client.Call[struct{}](r.ctx, r.Client, "PUT", "/projects/default/agents/"+name, map[string]string{"command": command}))
}

func (r *rig) task(agent string, limits intake.Limits) api.RunStanding {
	return must(client.Post[api.TaskState](r.ctx, r.Client, "/projects/default/tasks", intake.TaskRequest{Name: "Bench", Agent: agent, Limits: limits})).Run
}

// finish follows a run to its end, which must be the status. It returns what the agent printed.
func (r *rig) finish(run api.RunStanding, want domain.Status) (output string) {
	var last string
	check(r.Follow(r.ctx, run.RunID, 0, func(event domain.Event) bool {
		if event.Type == domain.EventOutput {
			output += event.Text
		}
		if event.Type == domain.EventDecision {
			last = event.Text
		}
		resting := event.Type == domain.EventStatus && !strings.HasSuffix(event.Text, string(domain.Active))
		if resting && !strings.HasSuffix(event.Text, string(want)) {
			panic(fmt.Sprintf("%s after %s: %s", event.Text, last, output))
		}
		return !resting
	}))
	return output
}

func (r *rig) git(dir string, args ...string) string {
	git := exec.CommandContext(r.ctx, "git", append([]string{"-C", dir, "-c", "user.name=Bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0"}, args...)...)
	git.Env = []string{"PATH=/usr/bin:/bin"}
	return strings.TrimSpace(string(must(git.Output())))
}
