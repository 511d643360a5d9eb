package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/scripted"
)

// Each of these has a ceiling of its own, so that a limit that does not hold fails the test and spares the machine.
func TestUnrulyAgentsLoseNoWorkAndDisturbNobody(t *testing.T) {
	w, marker, calm, asked, answer := newWorld(t, broken), newMarker(), newMarker(), make(chan struct{}), make(chan struct{})
	w.configure("concurrency: 20\nsandbox: {processes: 60, memory: 128MiB, output: 4MiB}\n")
	w.script(func(r scripted.Request) scripted.Reply { close(asked); <-answer; return talkative(r) })
	bystander := w.run(0, ordinaryWork(calm), "--detach", "--max-attempts", "1")
	<-asked

	const finish = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"task_finish","arguments":{"summary":"%01000000d"}}}`
	unruly := []struct{ script, end string }{
		{`f() { [ $1 = 0 ] || { f $(($1 - 1)) & f $(($1 - 1)) & }; exec sleep ` + marker + `; }; f 7`, "limit on processes"},
		{`head -c 512M /dev/zero | tail >/dev/null`, "limit on memory"},
		{`head -c 512M /dev/zero >/tmp/big`, "limit on memory"},
		{`yes | head -c 64M >&2`, "limit on output"},
		{`for i in $(seq 8); do printf '` + finish + `' 0 | curl -s -o /dev/null "$AGENTOS_MCP_URL" -H "Authorization: Bearer $AGENTOS_TOKEN" -H content-type:application/json -d @-; done`, "limit on output"},
		{`for door in $AGENTOS_MCP_URL $ANTHROPIC_BASE_URL $HTTP_PROXY; do port=${door##*:}; head -c 1M /dev/urandom >/dev/tcp/127.0.0.1/${port%%/*}; done; exit 7`, "status 7"},
	}
	var goals []api.GoalState
	for _, agent := range unruly {
		goals = append(goals, w.run(0, "if test -e half.txt; then "+fix+"; else echo half >half.txt; "+agent.script+"; sleep "+marker+"; fi", "--detach"))
	}
	for i, goal := range goals {
		goals[i] = w.rest(goal)
		expectText(t, agentAttempts(w, goal)[0].End.Cause, unruly[i].end)
	}
	for _, goal := range goals {
		w.expectDoneOnce(goal, marker)
		expect(t, "the work from before", w.onBranch(goal, "half.txt"), "half")
	}
	close(answer)
	w.expectDoneOnce(w.rest(bystander), calm)
	expect(t, "the bystander's attempts", len(agentAttempts(w, bystander)), 1)
}

// No payload can reach the link, so the test takes the guest's end of it, as one that had broken the guest would.
func TestGarbageOnALinkEndsThatAttemptAlone(t *testing.T) {
	w, marker, calm := newWorld(t, broken), newMarker(), newMarker()
	bystander, goal := w.run(0, twoPart(calm), "--detach"), w.run(0, twoPart(marker), "--detach")
	w.eventually("both work", func() bool { return len(processesWith(marker))+len(processesWith(calm)) == 2 })
	field := func(pid, name string) string {
		return strings.Fields(strings.SplitAfter(w.read("/proc/"+pid+"/status"), name+":")[1])[0]
	}
	guest := filepath.Base(filepath.Dir(processesWith(marker)[0]))
	for field(guest, "Name") != "agentos-guest" {
		guest = field(guest, "PPid")
	}
	pid, err := strconv.Atoi(guest)
	w.must(err)
	handle, err := unix.PidfdOpen(pid, 0)
	w.must(err)
	defer unix.Close(handle)
	descriptor, err := unix.PidfdGetfd(handle, 1, 0)
	if errors.Is(err, unix.EPERM) {
		t.Skip("this user may not take another process's descriptor")
	}
	w.must(err)
	link := os.NewFile(uintptr(descriptor), "link")
	defer link.Close()
	_, err = link.WriteString(strings.Repeat("garbage ", 100))
	w.must(err)

	goal = w.rest(goal)
	w.expectDoneOnce(goal, marker)
	expect(t, "how it ended", agentAttempts(w, goal)[0].End.Reason, domain.EndLost)
	expect(t, "the work from before", w.onBranch(goal, "half.txt"), "half")
	expect(t, "the bystander", fmt.Sprint(agentAttempts(w, bystander)[0].Status, len(processesWith(calm))), "running1")
}

func TestAnAttemptStoresOnlySoMuch(t *testing.T) {
	w := newWorld(t, broken)
	w.configure("sandbox: {disk: 4MiB}\n")
	w.declare("agents: {hoarder: {command: %s}}", shellAgent(`head -c 1500K /dev/urandom >/tmp/big; for name in a b c; do tool task_attach '{"name":"'$name'","from":"/tmp/big"}'; done
		tool fs_write '{"path":"/agents/hoarder/d","from":"/tmp/big"}'`))
	task := w.task(0, "hoarder")
	log := w.agentos(0, "logs", task.ID).stdout
	expect(t, "attached", strings.Count(log, "Attached."), 2)
	expect(t, "refused", strings.Count(log, "an attempt may store 4.0 MiB"), 2)
}
