package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/link"
	"agentos/internal/store"
	"agentos/internal/target"
	"agentos/internal/target/bubblewrap"
)

// stamp prints the time, from within the agent's own process.
const stamp = `echo $EPOCHREALTIME`

func until(began time.Time, stamped string) time.Duration {
	return time.UnixMicro(int64(must(strconv.ParseFloat(strings.TrimSpace(stamped), 64)) * 1e6)).Sub(began)
}

func server(r *rig) {
	row("First start to healthy", median(5, func() time.Duration {
		r.stop()
		return timed(func() { r.serve(store.NewID("home")) })
	}), "", "300 ms")
	time.Sleep(time.Second)
	row("Idle memory, database included", r.memory("VmRSS"), "", "55 MiB")
	row("  without the pages of the program's file", r.memory("RssAnon"), "", "")
}

// memory reads a figure of the server's from /proc.
func (r *rig) memory(figure string) string {
	_, after, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", r.server.Process.Pid)))), figure+":")
	return fmt.Sprint(must(strconv.Atoi(strings.Fields(after)[0]))>>10, " MiB")
}

// bare returns a function that runs a shell line in a sandbox with nothing above it. Its loopback port 8000 answers 200.
func (r *rig) bare() func(line string) string {
	sandboxes := must(bubblewrap.New(bubblewrap.Config{Dir: r.path("bare"), Guest: filepath.Join(r.bin, "agentos-guest")}))
	return func(line string) string {
		volume := store.NewID("v")
		guest := must(link.Connect(r.ctx, must(sandboxes.Start(r.ctx, target.Spec{Volume: volume}))))
		if strings.Contains(line, "curl") {
			go http.Serve(must(guest.Listen(r.ctx, 8000)), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) //nolint:errcheck // it ends with the sandbox
		}
		var output bytes.Buffer
		must(guest.Run(r.ctx, link.Command{Args: []string{"bash", "-c", line}, Env: []string{"PATH=/usr/bin:/bin", "AGENTOS_MCP_URL=http://127.0.0.1:8000"}, Stdout: &output}))
		check(guest.Close())
		check(sandboxes.Remove(r.ctx, volume))
		return output.String()
	}
}

func start(r *rig) {
	r.serve("home")
	r.agent("stub", stamp)
	bare := r.bare()
	floor := ms(median(40, func() time.Duration { return until(time.Now(), bare(stamp)) })) + ": bubblewrap, guest and shell"
	row("Task created by API to agent process running", median(40, func() time.Duration {
		return until(time.Now(), r.finish(r.task("stub", intake.Limits{}), domain.Completed))
	}), floor, "15 ms")
	repo := r.repository(10, 1<<10)
	row("The same for a goal on a small repository", median(20, func() time.Duration { return r.goalStart(repo) }), floor, "")
}

func throughput(r *rig) {
	check(os.MkdirAll(r.path("home"), 0o700))
	check(os.WriteFile(r.path("home/config.yml"), []byte("concurrency: 20\n"), 0o600))
	r.serve("home")
	const call = `curl -sSf -o /dev/null "$AGENTOS_MCP_URL" -H "Authorization: Bearer $AGENTOS_TOKEN" -H content-type:application/json ` +
		`-d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":{%s}}}'`
	stub := fmt.Sprintf(call+" && "+call, "task_note", `"text":"Working."`, "task_finish", "")
	r.agent("stub", stub)
	hundred := func(one func()) time.Duration {
		return median(3, func() time.Duration {
			var group errgroup.Group
			group.SetLimit(20)
			return timed(func() {
				for range 100 {
					group.Go(func() error { one(); return nil })
				}
				check(group.Wait())
			})
		})
	}
	bare := r.bare()
	row("100 tasks, 20 at once, each a stub with two curl calls", hundred(func() { r.finish(r.task("stub", intake.Limits{}), domain.Completed) }),
		ms(hundred(func() { bare(stub) }))+": in bare sandboxes", "1600 ms")
}

func workspace(r *rig) {
	r.serve("home")
	repo := r.repository(20_000, 10<<10)
	worktree := median(3, func() time.Duration {
		return timed(func() { r.git(repo, "worktree", "add", "--quiet", "--detach", r.path(store.NewID("tree"))) })
	})
	floor, goal := ms(worktree)+": git worktree add", ms(worktree/20)
	row("Goal to agent running, 20,000 files and 200 MB: the first", r.goalStart(repo), floor, "")
	row("  after the first", median(10, func() time.Duration { return r.goalStart(repo) }), floor, goal)
	row("  on a new commit each time", median(5, func() time.Duration {
		check(os.WriteFile(filepath.Join(repo, store.NewID("new")), nil, 0o644))
		r.git(repo, "add", "--all")
		r.git(repo, "commit", "--quiet", "--message", "More")
		return r.goalStart(repo)
	}), floor, "")
}

// repository commits files of text that compresses to about half.
func (r *rig) repository(files, size int) string {
	dir, random := r.path(store.NewID("repo")), rand.New(rand.NewPCG(1, 2))
	content := make([]byte, size)
	for i := range files {
		for j := range content {
			content[j] = "0123456789abcde\n"[random.IntN(16)]
		}
		folder := filepath.Join(dir, strconv.Itoa(i/100))
		check(os.MkdirAll(folder, 0o755))
		check(os.WriteFile(filepath.Join(folder, strconv.Itoa(i)+".txt"), content, 0o644))
	}
	r.git(dir, "init", "--quiet")
	r.git(dir, "add", "--all")
	r.git(dir, "commit", "--quiet", "--message", "Start")
	r.git(dir, "repack", "-adq", "--window=0")
	return dir
}

// goalStart is the time from filing a goal, as the CLI does, to its agent's first act.
func (r *rig) goalStart(repo string) time.Duration {
	request := intake.GoalRequest{Objective: "Bench", Repo: repo, Ref: r.git(repo, "rev-parse", "HEAD"), Command: stamp, Done: intake.Done{Checks: []string{"true"}}, Approve: true}
	began := time.Now()
	goal := must(client.Post[api.GoalState](r.ctx, r.Client, "/goals", request))
	return until(began, r.finish(goal.RunStanding, domain.Blocked))
}
