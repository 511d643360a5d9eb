//go:build capacity

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/scripted"
)

// cpuOf is the time that a process and all below it have used, ended ones included.
func cpuOf(pid string) (used time.Duration) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0
	}
	for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))[12:16] {
		ticks, _ := strconv.Atoi(field)
		used += time.Duration(ticks) * 10 * time.Millisecond
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			used += cpuOf(child)
		}
	}
	return used
}

// TestCapacity measures the figures of docs/capacity.md.
func TestCapacity(t *testing.T) {
	w := worldFor(t, broken, 20*time.Minute)
	w.script(func(scripted.Request) scripted.Reply { return scripted.Say("More.") }).clustered(w.loopback()).configure("targets: {bubblewrap: {disabled: true}}\n")
	node, box, address := w.serve("--lease", "30s"), w.worker("box", "--capacity", "200"), w.env["AGENTOS_DATABASE_URL"]
	database, err := url.Parse(address)
	w.must(err)
	postmaster, _, _ := strings.Cut(w.read(database.Query().Get("host")+"/data/postmaster.pid"), "\n")
	count := func(query string) float64 {
		n, err := strconv.ParseFloat(w.query("pgx", address, query), 64)
		w.must(err)
		return n
	}
	file := func(agent string) api.GoalState {
		goal, err := client.Post[api.GoalState](w.ctx, w.client(), "/goals", json.RawMessage(w.goalRequest(agent)))
		w.must(err)
		return goal
	}
	complete := func(agent string) { w.await(file(agent), saying("completed")) }
	measure := func(what string, units float64, work func()) {
		const events = "SELECT count(*) FROM events"
		pids, before := []string{strconv.Itoa(node.Process.Pid), postmaster, strconv.Itoa(box.Process.Pid)}, count(events)
		used := make([]time.Duration, len(pids))
		for i, pid := range pids {
			used[i] = -cpuOf(pid)
		}
		began := time.Now()
		work()
		line := fmt.Sprintf("%-44s", what)
		for i, name := range []string{"node", "PostgreSQL", "worker"} {
			line += fmt.Sprintf("  %s %.3f ms", name, (used[i]+cpuOf(pids[i])).Seconds()*1000/units)
		}
		t.Logf("%s  events %.2f  in %.0f s", line, (count(events)-before)/units, time.Since(began).Seconds())
	}
	goals := func(n int) func() {
		return func() {
			for i := range n {
				complete(fmt.Sprintf("echo %d >number; %s", i, fix))
			}
		}
	}
	goals(1)()
	measure("a goal", 10, goals(10))
	measure("a line of output, with a share of its goal", 500, func() {
		complete(`python3 -uc 'import time; [(print("x" * 200), time.sleep(0.06)) for _ in range(500)]'; ` + fix)
	})
	measure("a model call, with a share of its goal", 300, func() { complete("for i in $(seq 300); do " + callModel(sonnet, 100) + "; done; " + fix) })

	memory := func() float64 {
		kib, _ := strconv.ParseFloat(strings.Fields(strings.SplitAfter(w.read(fmt.Sprintf("/proc/%d/status", node.Process.Pid)), "RssAnon:")[1])[0], 64)
		return kib
	}
	const quiet = 50
	before, waiting := memory(), []api.GoalState{}
	for range quiet {
		waiting = append(waiting, file("echo here; sleep 9999"))
	}
	w.eventually("only agents run", func() bool {
		return count("SELECT count(*) FROM attempts WHERE status <> 'ended'") == quiet && count("SELECT count(*) FROM events WHERE type = 'output' AND payload LIKE '%here%'") >= quiet
	})
	measure("a second of a quiet attempt", quiet*15, func() { time.Sleep(15 * time.Second) })
	t.Logf("%-44s  node %.0f KiB", "a quiet attempt's memory", (memory()-before)/quiet)
	for _, goal := range waiting {
		_, err := client.Post[struct{}](w.ctx, w.client(), "/goals/"+goal.ID+"/cancel", nil)
		w.must(err)
	}
	w.eventually("they have ended", func() bool { return count("SELECT count(*) FROM attempts WHERE status <> 'ended'") == 0 })

	// These rows stand for other nodes' attempts, which this one reads and does not perform.
	for _, live := range [][2]int{{1, 1000}, {1001, 10_000}} {
		count(fmt.Sprintf(`WITH added AS (INSERT INTO attempts SELECT (jsonb_populate_record(a, jsonb_build_object('id', 'a-' || n, 'ordinal', 1000 + n,
			'status', 'running', 'node', 'other', 'target', 'other', 'seen_at', 9e15))).* FROM (SELECT attempts FROM attempts LIMIT 1) AS one (a), generate_series(%d, %d) AS n
			RETURNING 1) SELECT count(*) FROM added`, live[0], live[1]))
		measure(fmt.Sprintf("a goal beside %d live attempts", live[1]), 5, goals(5))
	}
}
