package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/scripted"
	"agentos/internal/store"
)

var chaosGoals = flag.Int("chaos-goals", 200, "how many goals the chaos test completes")

const (
	chaosLease    = 8 * time.Second
	chaosGrace    = 4 * time.Second
	chaosCapacity = 3
	chaosCap      = domain.Dollar / 4
	nodePort      = "7420"
)

// member is a node or a worker, on a host of its own.
type member struct {
	*world
	host    host
	name    string
	args    []string
	ready   string
	process *process
	url     string // a node's, from the test's own network
}

func (m *member) start(bin string) {
	command := m.command(m.args...)
	command.Args[0] = filepath.Join(bin, "agentos")
	m.process = m.launch(m.host.enter(command), m.ready)
}

// storm is two nodes and two workers, and the goals that they were given.
type storm struct {
	*world
	bin            string
	nodes, workers []*member
	token, marker  string
	filing         sync.WaitGroup
}

func newStorm(t *testing.T) *storm {
	w := worldFor(t, broken, 14*time.Minute)
	s, network := &storm{world: w, bin: binDir, marker: newMarker()}, w.lan()
	if racing() { // the detector would triple the time
		s.bin = filepath.Join(binDir, "plain")
		w.must(os.Mkdir(s.bin, 0o755))
		w.must(build(s.bin, false))
	}
	w.provider = scripted.New(key, talkative)
	w.clustered(network.listen())
	w.env["ANTHROPIC_BASE_URL"], w.env["ANTHROPIC_API_KEY"] = w.serveOn(network.listen(), w.provider), key
	database, err := url.Parse(w.env["AGENTOS_DATABASE_URL"])
	w.must(err)
	postgres := w.cable(network.listen(), func() (net.Conn, error) { return net.Dial("unix", database.Query().Get("host")+"/.s.PGSQL.5432") })
	nodeEnv := maps.Clone(w.env)
	nodeEnv["AGENTOS_DATABASE_URL"] = fmt.Sprintf("postgres://test@%s%s?sslmode=disable", postgres.Addr(), database.Path)

	var urls []string
	var starting sync.WaitGroup
	for _, name := range []string{"node-a", "node-b"} {
		node := &member{world: w.machine(name), host: network.plug(), name: name, ready: "ready at"}
		node.env = maps.Clone(nodeEnv)
		node.env["AGENTOS_HOME"] = string(node.home)
		node.configure("targets: {bubblewrap: {disabled: true}}\nsandbox: {checkpoint: 2s}\n")
		node.args = []string{"serve", "--listen", node.host.address + ":" + nodePort, "--lease", chaosLease.String(), "--worker-grace", chaosGrace.String()}
		node.url = "http://" + w.cable(w.loopback(), func() (net.Conn, error) { return node.host.dial(nodePort) }).Addr().String()
		s.nodes, urls = append(s.nodes, node), append(urls, "http://"+node.host.address+":"+nodePort)
		starting.Go(func() { node.start(s.bin) }) // both at once, on an empty database
	}
	if starting.Wait(); t.Failed() {
		t.FailNow()
	}
	newToken := func(request api.TokenRequest) string {
		token, err := client.Post[api.NewToken](w.ctx, client.Client{URL: s.nodes[0].url, Token: s.nodes[0].server().Token}, "/tokens", request)
		w.must(err)
		return token.Secret
	}
	s.token = newToken(api.TokenRequest{})
	for _, name := range []string{"worker-a", "worker-b"} {
		worker := &member{world: w.machine(name), host: network.plug(), name: name, ready: "msg=linked"}
		worker.env["AGENTOS_TOKEN"] = newToken(api.TokenRequest{Worker: name})
		worker.args = slices.Concat([]string{"worker", "--insecure", "--drain", "0s", "--capacity", strconv.Itoa(chaosCapacity)}, urls)
		worker.start(s.bin)
		s.workers = append(s.workers, worker)
		slices.Reverse(urls)
	}
	return s
}

// file sends a goal to one node after the other, under one Idempotency-Key, until one answers.
func (s *storm) file(number int, agent string) {
	body, err := json.Marshal(map[string]any{
		"objective": fmt.Sprint("Goal ", number), "repo": s.repo.Dir, "checks": []string{fixedCheck}, "command": agent, "approve": true, "budgetUsd": chaosCap,
	})
	s.must(err)
	s.filing.Go(func() {
		for turn, filed := number, false; !filed && s.ctx.Err() == nil; turn++ {
			ctx, cancel := context.WithTimeout(s.ctx, chaosLease)
			request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.nodes[turn%2].url+api.Prefix+"/goals", strings.NewReader(string(body)))
			request.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}, "Idempotency-Key": {fmt.Sprint("goal-", number)}}
			if response, err := http.DefaultClient.Do(request); err == nil {
				answer, _ := io.ReadAll(response.Body)
				if filed, _ = response.StatusCode < 500, response.Body.Close(); filed && response.StatusCode >= 300 {
					s.t.Errorf("goal %d: %s", number, answer)
				}
			}
			cancel()
		}
	})
}

func (s *storm) ask(query string, args ...any) string {
	s.t.Helper()
	return s.query("pgx", s.env["AGENTOS_DATABASE_URL"], fmt.Sprintf(query, args...))
}

// busiest returns a node and its worker, at a moment when an agent is at work there.
func (s *storm) busiest() (node, worker *member) {
	s.eventually("an agent is at work", func() bool {
		at := s.ask(`SELECT coalesce(max(node || ' ' || target), '') FROM attempts WHERE status = 'running' AND NOT halted AND doc::jsonb->>'kind' = 'agent'`)
		for _, n := range s.nodes {
			for _, w := range s.workers {
				if at == n.read(n.home.Path("node"))+" "+w.name {
					node, worker = n, w
				}
			}
		}
		return node != nil
	})
	return node, worker
}

type fault struct {
	name   string
	happen func(node, worker *member)
}

func (s *storm) faults() []fault {
	killed := func(m *member, signal syscall.Signal, lasts time.Duration) {
		m.process.end(signal)
		time.Sleep(lasts)
		m.start(s.bin)
	}
	cut := func(m *member, lasts time.Duration) {
		m.host.cut()
		time.Sleep(lasts)
		m.host.mend()
	}
	const beyond = 2 * time.Second
	return []fault{
		{"a worker is killed and comes back", func(_, worker *member) { killed(worker, syscall.SIGKILL, 0) }},
		{"a node is killed and comes back", func(node, _ *member) { killed(node, syscall.SIGKILL, 0) }},
		{"a worker is cut off until its link is lost", func(_, worker *member) { cut(worker, chaosLease/2+time.Second) }},
		{"a node is cut off for longer than its leases", func(node, _ *member) { cut(node, chaosLease+beyond) }},
		{"a worker is cut off for longer than its grace", func(_, worker *member) { cut(worker, chaosLease/2+chaosGrace+beyond) }},
		{"a node is dead for longer than its leases", func(node, _ *member) { killed(node, syscall.SIGKILL, chaosLease+beyond) }},
		{"a node and its worker are killed together", func(node, worker *member) {
			worker.process.end(syscall.SIGKILL)
			killed(node, syscall.SIGKILL, 0)
			worker.start(s.bin)
		}},
		{"a node and then a worker are shut down", func(node, worker *member) { killed(node, syscall.SIGTERM, 0); killed(worker, syscall.SIGTERM, 0) }},
	}
}

// It runs alone, as its leases are short.
func TestGoalsCompleteWhileNodesAndWorkersAreKilledAndCutOff(t *testing.T) {
	if testing.Short() || os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("it takes over a minute, and its networks take root")
	}
	s := newStorm(t)
	faults, goals, call := s.faults(), *chaosGoals, callModel(sonnet, 2000)
	underWay := func() int {
		count, err := strconv.Atoi(s.ask("SELECT count(*) FROM runs WHERE status = 'active'"))
		s.must(err)
		return count
	}
	for i, fault := range faults {
		// Each wave has a goal that spends until it is stopped, and all leave a process behind.
		s.file(goals+i, fmt.Sprintf("sleep %s & while %s; do sleep 0.2; done", s.marker, call))
		for number := i * goals / len(faults); number < (i+1)*goals/len(faults); number++ {
			s.file(number, fmt.Sprintf("sleep %s & echo %d >number.txt && %s && %s", s.marker, number, call, fix))
		}
		node, worker := s.busiest()
		t.Logf("%s %s (%s, %s), with %d goals under way", time.Now().Format(time.TimeOnly), fault.name, node.name, worker.name, underWay())
		fault.happen(node, worker)
		s.filing.Wait()
		s.eventually("most are done", func() bool { return underWay() <= 2*chaosCapacity })
	}
	s.eventually("all are done", func() bool { return underWay() == 0 })

	s.expectDelivered(goals, len(faults))
	s.expectExactLedger()
	expect(t, "live attempts", s.ask("SELECT count(*) FROM attempts WHERE status <> 'ended'"), "0")
	s.eventually("no process or volume is left", func() bool {
		volumes, _ := filepath.Glob(filepath.Join(s.root, "worker-*/worker/sandboxes/[vl]*/*"))
		return len(processesWith(s.marker)) == 0 && len(volumes) > 0 && !slices.ContainsFunc(volumes, func(v string) bool { return !strings.Contains(v, "/checkout-") })
	})
	expect(t, "migrations that ran twice", s.ask("SELECT count(*) - count(DISTINCT version_id) FROM goose_db_version"), "0")
	ends := s.ask(`SELECT string_agg(concat(n, ' ', why), '; ' ORDER BY n DESC) FROM (SELECT count(*) AS n, concat_ws(': ', doc::jsonb->'end'->>'reason',
		left(doc::jsonb->'end'->>'cause', 30)) AS why FROM attempts GROUP BY 2) AS counted`)
	t.Log("attempts:", ends)
	expectText(t, ends, "interrupted: the link to its worker", "interrupted: the server stopped")
}

// expectDelivered demands that each goal was filed once, and has one branch, which moved once, to its own work.
func (s *storm) expectDelivered(ordinary, greedy int) {
	all, err := client.Get[store.Page[api.GoalState]](s.ctx, client.Client{URL: s.nodes[0].url, Token: s.token}, "/goals?limit=500")
	s.must(err)
	expect(s.t, "goals", len(all.Items), ordinary+greedy)
	for _, goal := range all.Items {
		goal, err := client.Get[api.GoalState](s.ctx, client.Client{URL: s.nodes[1].url, Token: s.token}, "/goals/"+goal.ID)
		s.must(err)
		number, err := strconv.Atoi(strings.TrimPrefix(goal.Title, "Goal "))
		s.must(err)
		switch {
		case goal.Spend > chaosCap:
			s.t.Errorf("%s spent %s", goal.Title, goal.Spend)
		case number >= ordinary && goal.StopReason == domain.StopSpend:
		case number >= ordinary || goal.Status != domain.Completed:
			s.t.Errorf("%s is %s: %+v", goal.Title, goal.Status, goal.Ending)
		default:
			expect(s.t, goal.Title, s.onBranch(goal, "number.txt"), strconv.Itoa(number))
			expect(s.t, "moves of "+goal.Branch, strings.Count(s.read(filepath.Join(s.repo.Dir, ".git/logs/refs/heads", goal.Branch)), "\n"), 1)
		}
	}
	expect(s.t, "branches", len(strings.Fields(s.repo.Git("branch", "--list", "agentos*"))), ordinary)
	expect(s.t, "completions", s.ask(`SELECT count(*) FROM events WHERE type = 'run.status' AND payload::jsonb->'data'->>'status' = 'completed'`), strconv.Itoa(ordinary))
}

// expectExactLedger allows the ledger above the provider's meter only by the calls whose outcome it could not know.
func (s *storm) expectExactLedger() {
	sum := func(query string) domain.Money {
		micros, err := strconv.ParseInt(s.ask("SELECT coalesce(sum(%s", query), 10, 64)
		s.must(err)
		return domain.Money(micros)
	}
	const cost = `round((doc::jsonb->>'costUsd')::numeric * 1e6)), 0) FROM ledger`
	booked, estimated := sum(cost), sum(cost+` WHERE (doc::jsonb->>'estimated')::boolean`)
	expect(s.t, "the days' balances", sum("spent_cost), 0) FROM balances WHERE scope LIKE 'day:%'"), booked)
	expect(s.t, "the runs' balances", sum("spent_cost), 0) FROM balances WHERE scope LIKE 'run:%'"), booked)
	expect(s.t, "still held", sum("abs(held_cost)), 0) FROM balances"), 0)
	if meter := s.provider.Meter(); meter == 0 || meter > booked || meter < booked-estimated {
		s.t.Errorf("the provider billed %s, and the ledger has %s, of which %s is estimated", meter, booked, estimated)
	}
}
