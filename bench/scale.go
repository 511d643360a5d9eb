package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentos/internal/api"
	"agentos/internal/client"
)

// commands is a day's use of the command line, which leaves a home fit to run it again.
//
//go:embed commands.txt
var commands string

// queries are the filters that each route is tried with as well: the rare value, as that reads the most.
var queries = map[string][]string{
	"/activity":                  {"project=none", "type=inbox", "project=default"},
	"/costs":                     {"project=default"},
	"/goals":                     {"status=paused", "project=none", "project=default&status=stopped", "q=zebra"},
	"/runs":                      {"status=paused", "project=none", "project=default&status=active"},
	"/sessions":                  {"project=none", "agent=none", "status=queued"},
	"/inbox":                     {"project=none", "status=answered"},
	"/spend":                     {"project=default", "days=366"},
	"/projects/{project}/tasks":  {"status=review", "archived=true", "q=zebra", "q=invoice"},
	"/projects/{project}/memory": {"q=migrations"},
	"/runs/{id}/events":          {"tail=true", "type=decision"},

	"/projects/{project}/automations/{name}/fires": {"status=skipped"},
}

// required are the queries that a route cannot do without.
var required = map[string]string{
	"/schedules/preview": "?cron=@daily", "/projects/{project}/files/content": "?path=/notes.md", "/projects/{project}/files/preview": "?path=/notes.md",
}

// endless are the routes that stream for as long as there is something to send.
var endless = []string{"/stream", "/backup"}

// timings are by what was timed.
type timings map[string]time.Duration

// scale times every route that reads, the commands and the screens, on a small home and then on a large one.
func scale(r *rig) {
	r.addClaude()
	r.serve("home")
	samples, common := r.furnish()
	small := r.tour(samples)
	r.stop()
	tasks, events := r.clone("home", common, 100_000)
	row(fmt.Sprintf("Start on %d tasks and %d events", tasks, events), timed(func() { r.serve("home") }), "", "300 ms")
	large := r.tour(samples)
	row("  The server's peak memory, over all that follows", r.memory("VmHWM"), "", "")
	for _, what := range slices.SortedFunc(maps.Keys(large), func(a, b string) int { return cmp.Compare(large[b], large[a]) }) {
		row("  "+what, large[what], ms(small[what])+": on a small home", "")
	}
}

func (r *rig) tour(s samples) timings {
	took := timings{}
	r.readAll(s, took)
	for range 3 {
		r.runCommands(s, took)
	}
	r.visitScreens(s, took)
	return took
}

// parameter matches one in a path, with the segment before it, which says what kind of thing it names.
var parameter = regexp.MustCompile(`(\w+)/\{\w+\}`)

func (r *rig) readAll(s samples, took timings) {
	for path, item := range api.OpenAPI().Paths {
		route := strings.TrimPrefix(path, api.Prefix)
		if item.Get == nil || slices.Contains(endless, route) {
			continue
		}
		filled := parameter.ReplaceAllStringFunc(route, func(match string) string {
			kind, _, _ := strings.Cut(match, "/")
			return kind + "/" + cmp.Or(s[kind], "none")
		})
		for _, query := range append([]string{""}, queries[route]...) {
			if query = "?" + query; query == "?" {
				query = required[route]
			}
			what := "GET " + route + query
			if r.Download(r.ctx, filled+query, io.Discard) != nil {
				what += " (refused)"
			}
			took[what] = median(3, func() time.Duration { return timed(func() { _ = r.Download(r.ctx, filled+query, io.Discard) }) })
		}
	}
}

// runCommands keeps the best time of each line. $id is the one that the last "create" or "add" printed.
func (r *rig) runCommands(s samples, took timings) {
	script := csv.NewReader(strings.NewReader(commands))
	script.Comma, script.Comment, script.FieldsPerRecord = ' ', '#', -1
	var failed error
	for _, words := range must(script.ReadAll()) {
		what := "agentos " + strings.Join(words, " ")
		for i, word := range words {
			words[i] = os.Expand(word, func(name string) string { return s[name] })
		}
		var stdout, stderr bytes.Buffer
		command := exec.CommandContext(r.ctx, filepath.Join(r.bin, "agentos"), append(words, "--json")...)
		command.Dir, command.Env, command.Stdin, command.Stdout, command.Stderr = r.dir, r.server.Env, strings.NewReader("a-made-up-value"), &stdout, &stderr
		var err error
		if time := timed(func() { err = command.Run() }); took[what] == 0 || time < took[what] {
			took[what] = time
		}
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w: %s%s", what, err, &stderr, &stdout))
		}
		if slices.Contains(words, "create") || slices.Contains(words, "add") {
			s["id"] = idIn(stdout.Bytes())
		}
	}
	check(failed)
}

func (r *rig) visitScreens(s samples, took timings) {
	browser := exec.CommandContext(r.ctx, "npx", "playwright", "test", "--project=bench", "screens")
	browser.Dir, browser.Stderr = "web", os.Stderr
	browser.Env = append(os.Environ(), "LINK="+must(client.Post[api.Invitation](r.ctx, r.Client, "/invitations", nil)).Link, "GOAL="+s["goals"], "TASK="+s["tasks"])
	printed, err := browser.Output()
	if err != nil {
		panic(fmt.Sprintf("%v: %s", err, printed))
	}
	for line := range strings.Lines(string(printed)) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); fields[0] == "screen" {
			took["The screen: "+fields[1]] = must(time.ParseDuration(fields[2]))
		}
	}
}
