package targettest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"agentos/internal/link"
	"agentos/internal/target"
)

const mebibyte = 1 << 20

// stays runs a script that keeps within the limits.
func stays(t *testing.T, box *Box, script string) {
	t.Helper()
	box.Must(script)
	if limit := box.Sandbox.Exceeded(); limit != "" {
		t.Errorf("%s: exceeded %s", script, limit)
	}
}

// exceeds runs a script that takes too much and then waits. Each script is bounded,
// so that a limit that does not hold fails the test and spares the machine.
func exceeds(t *testing.T, box *Box, limit, script string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if _, err := box.Run(ctx, Shell(script+"; exec sleep 1000")); !errors.Is(err, link.ErrLost) && box.Sandbox.Exceeded() == "" {
		t.Errorf("%s: was not stopped: %v", script, err)
	}
	must(t, box.Close())
	if got := box.Sandbox.Exceeded(); got != limit {
		t.Errorf("%s: exceeded %q, want %q", script, got, limit)
	}
}

func fill(path string, mebibytes int) string {
	return fmt.Sprintf("dd if=/dev/zero of=%s bs=1M count=%d", path, mebibytes)
}

func testMemoryLimit(t *testing.T, on target.Target) {
	// dd holds its buffer while it waits for a reader.
	hold := func(mebibytes int) string {
		return fmt.Sprintf("dd if=/dev/zero bs=%dM count=1 | sleep 1000 & true", mebibytes)
	}
	spec := target.Spec{Volume: "a", Limits: target.Limits{MemoryBytes: 64 * mebibyte}}
	box := Start(t, on, spec)
	stays(t, box, hold(16))
	exceeds(t, box, target.LimitMemory, hold(30)+"; "+hold(30))
	exceeds(t, Start(t, on, spec), target.LimitMemory, fill("/tmp/a", 40)+"; "+fill("/dev/shm/a", 40))
}

func testProcessLimit(t *testing.T, on target.Target) {
	spawn := func(count int) string { return fmt.Sprintf("for i in $(seq %d); do sleep 1000 & done", count) }
	limits := target.Limits{Processes: 50}
	box, neighbour := Start(t, on, target.Spec{Volume: "a", Limits: limits}), Start(t, on, target.Spec{Volume: "b", Limits: limits})
	stays(t, box, spawn(30))
	stays(t, neighbour, spawn(30))
	exceeds(t, box, target.LimitProcesses, spawn(200))
	stays(t, neighbour, "ls")
}

func testDiskLimit(t *testing.T, on target.Target) {
	Layer(t, on, "base", fill("layer", 12))
	spec := target.Spec{Volume: "a", Layers: []string{"base"}, Limits: target.Limits{DiskBytes: 8 * mebibyte}}
	box := Start(t, on, spec)
	stays(t, box, fill("work", 4)+"; truncate -s 1G sparse")
	exceeds(t, box, target.LimitDisk, "mkdir locked; exec 3>locked/file; chmod 0 locked; head -c 10M /dev/zero >&3")

	// A new sandbox has a new allowance, so that the work can be saved.
	stays(t, Start(t, on, spec), "cp work saved")
}
