package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
)

var soakRuns = flag.Int("soak", 0, "how many runs the soak test makes; it is skipped without any")

// gauge is a figure of an idle server's that must not grow by more than its slack, once the server is warm.
type gauge struct {
	name         string
	value, slack float64
}

// records grow with each run, until retention prunes them.
var records = []string{"agentos.db", "blobs", "repos"}

func (w *world) gauges() []gauge {
	const mebibyte = 1 << 20
	server := w.server()
	metrics := w.request(http.MethodGet, api.MetricsPath, server.Token, "").body
	metric := func(name string) float64 {
		_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		value, err := strconv.ParseFloat(text, 64)
		w.must(err)
		return value
	}
	var children, files, other, kept float64
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", server.PID))
	for _, list := range lists {
		children += float64(len(strings.Fields(w.read(list))))
	}
	w.must(filepath.Walk(string(w.home), func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(path, string(w.home)+"/")
		if top, _, _ := strings.Cut(name, "/"); slices.Contains(records, top) && !strings.HasPrefix(name, "blobs/drafts/") {
			kept += float64(info.Size())
		} else {
			files, other = files+1, other+float64(info.Size())
		}
		return nil
	}))
	return []gauge{
		{"resident MiB", metric("process_resident_memory_bytes") / mebibyte, 12},
		{"heap goal MiB", metric("go_memstats_next_gc_bytes") / mebibyte, 6},
		{"goroutines", metric("go_goroutines"), 16},
		{"descriptors", metric("process_open_fds"), 12},
		{"children", children, 0},
		{"other files", files, 4},
		{"other MiB", other / mebibyte, 4},
		{"records MiB", kept / mebibyte, math.Inf(1)},
	}
}

// soakRun makes one run of the mix, and waits for the end that it should have.
func (w *world) soakRun(number int) error {
	c, want := w.client(), domain.Completed
	goal := func(agent string) (api.RunStanding, error) {
		filed, err := client.Post[api.GoalState](w.ctx, c, "/goals", json.RawMessage(w.goalRequest(agent)))
		return filed.RunStanding, err
	}
	var task api.TaskState
	var run api.RunStanding
	var err error
	switch kind := number % 10; {
	case kind < 2:
		run, err = goal(fmt.Sprintf("sleep 9999 & echo %d >number.txt && %s && %s", number, callModel(sonnet, 2000), fix))
	case kind == 2:
		run, err = goal(fmt.Sprintf("if test -e number.txt; then %s; else echo %d >number.txt; fi", fix, number))
	default:
		agent := "worker"
		switch kind {
		case 3:
			agent, want = "failer", domain.Stopped
		case 4:
			agent, want = "sleeper", domain.Cancelled
		}
		task, err = client.Post[api.TaskState](w.ctx, c, "/projects/acme/tasks", intake.TaskRequest{Name: fmt.Sprint("Task ", number), Agent: agent})
		run = task.Run
	}
	if err != nil {
		return err
	}
	var failure error
	err = c.Follow(w.ctx, run.RunID, 0, func(event domain.Event) bool {
		if printed("asleep")(event) {
			_, failure = client.Post[struct{}](w.ctx, c, "/tasks/"+task.ID+"/cancel", nil)
		}
		if event.Type != domain.EventStatus || strings.HasSuffix(event.Text, string(domain.Active)) {
			return failure == nil
		}
		if !strings.HasSuffix(event.Text, string(want)) {
			failure = fmt.Errorf("run %d should be %s, and %s", number, want, event.Text)
		}
		return false
	})
	return errors.Join(err, failure)
}

// Of ten runs, three are goals, of which one needs a second attempt. Of the seven tasks, one fails and one is cancelled.
func TestASoakLeavesMemoryDescriptorsAndDiskFlat(t *testing.T) {
	if *soakRuns == 0 {
		t.Skip("it takes minutes: run `make soak`")
	}
	const samples, warm = 10, 2
	w := worldFor(t, broken, 2*time.Hour).script(talkative)
	w.serve()
	w.declare("agents: {worker: {command: %s}, failer: {command: 'exit 1'}, sleeper: {command: 'echo asleep; sleep 9999'}}", shellAgent(
		`seq 200; tool task_note '{"text":"Working."}'; date +%N >/tmp/report; tool task_attach '{"name":"report","from":"/tmp/report"}'; `+callModel(sonnet, 2000)))

	var base []gauge
	for sample, made := 1, 0; sample <= samples; sample++ {
		var runs errgroup.Group
		for runs.SetLimit(4); made < sample**soakRuns/samples; made++ {
			number := made
			runs.Go(func() error { return w.soakRun(number) })
		}
		w.must(runs.Wait())
		now, line := w.gauges(), fmt.Sprintf("after %4d runs:", made)
		if sample == warm {
			base = now
		}
		for i, g := range now {
			line += fmt.Sprintf("  %s %.4g", g.name, g.value)
			if sample == samples && g.value > base[i].value+g.slack {
				t.Errorf("%s grew from %.4g to %.4g", g.name, base[i].value, g.value)
			}
		}
		t.Log(line)
	}
	expect(t, "the ledger", get[api.Budgets](w, "/settings/budgets").SpentToday, w.provider.Meter())
}
