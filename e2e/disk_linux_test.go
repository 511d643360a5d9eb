package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/home"
)

const smallDisk = 200 << 20

// onSmallDisk serves from a home on a filesystem of the test's own, in a mount namespace that ends with it.
func (w *world) onSmallDisk() {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		w.t.Skip("a filesystem of its own takes root")
	}
	mount := filepath.Join(w.root, "disk")
	w.must(os.Mkdir(mount, 0o755))
	holder := exec.Command("unshare", "--mount", "sh", "-c", `mount -t tmpfs -o size="$1",mode=755 small "$0" && echo made && exec cat`, mount, fmt.Sprint(smallDisk))
	_, err := holder.StdinPipe() // it ends with the test's process at the latest
	w.must(err)
	w.launch(holder, "made")

	w.env["AGENTOS_HOME"] = mount
	server := w.command("serve", "--listen", "127.0.0.1:0", "--lease", "3s")
	server.Path, err = exec.LookPath("nsenter")
	w.must(err)
	server.Args = append([]string{"nsenter", fmt.Sprintf("--mount=/proc/%d/ns/mnt", holder.Process.Pid)}, server.Args...)
	w.launch(server, "ready at")
	w.home = home.Home(fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, mount))
	w.env["AGENTOS_HOME"] = string(w.home)
}

// fill takes all that is free on the small disk, and returns how much the file has.
func fill(w *world, file *os.File) (size int64) {
	for chunk := make([]byte, 1<<20); size <= smallDisk; {
		n, err := file.Write(chunk)
		if size += int64(n); errors.Is(err, syscall.ENOSPC) {
			return size
		}
		w.must(err)
	}
	w.t.Fatal("the disk is larger than the test's own")
	return 0
}

func TestOnAFullDiskWorkWaitsAndThenGoesOnByItself(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	w.onSmallDisk()
	working := w.run(0, twoPart(marker), "--detach", "--max-attempts", "1")
	w.await(working, printed("working"))

	filler, err := os.Create(w.home.Path("filler"))
	w.must(err)
	defer filler.Close()
	var size int64
	var refusal output
	// What the server frees is taken too, as by a program that writes without end.
	w.eventually("the agent is ended and a write is refused", func() bool {
		size += fill(w, filler)
		refusal = w.start("token", "create")()
		return refusal.status != 0 && len(processesWith(marker)) == 0 && w.ballasts() == 1
	})
	expectText(t, refusal.stderr, "disk is full")
	expect(t, "reading still works", w.goal(0, "goal", "show", working.ID).Status, domain.Active)

	w.must(filler.Truncate(size + fill(w, filler) - smallDisk/15))
	waiting := w.run(0, fix, "--detach")
	w.await(waiting, saying("waits: the server's disk is nearly full"))
	w.until("the operator is told", func() bool { return len(w.questions("open")) == 1 })
	expectText(t, w.agentos(0, "inbox").stdout, "The disk is nearly full")
	expect(t, "its attempt", w.detail(waiting).Attempts[0].Status, domain.Queued)
	w.agentos(0, "prune")
	expectText(t, w.agentos(1, "doctor").stdout, "disk is nearly full")

	w.must(filler.Truncate(0))
	working = w.rest(working)
	w.expectDoneOnce(working, marker)
	expect(t, "the work from before", w.onBranch(working, "half.txt"), "half")
	w.expectDoneOnce(w.rest(waiting), "")
	w.until("the notice is gone", func() bool { return len(w.questions("open")) == 0 })
}

// ballasts counts the files that the server has open and that have no name on the small disk.
func (w *world) ballasts() (count int) {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", w.server().PID))
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		if nameless, _ := filepath.Match(filepath.Join(w.root, "disk", "#* (deleted)"), target); nameless {
			count++
		}
	}
	return count
}

func TestAnAgentThatFillsTheDiskLosesNoWorkAndTheServerFreesIt(t *testing.T) {
	w, marker := newWorld(t, broken), newMarker()
	w.onSmallDisk()
	hog := func(then string) string {
		return "if test -e half.txt; then " + fix + "; else echo half >half.txt; mkdir node_modules; " + then + "; fi"
	}
	slow := w.run(0, hog(fmt.Sprintf("head -c %d /dev/zero >node_modules/big; sleep %s", smallDisk*6/10, marker)))
	// This one is done before any watchdog looks.
	fast := w.run(0, hog(fmt.Sprintf("head -c %d /dev/zero >node_modules/big", 2*smallDisk)))
	for _, goal := range []api.GoalState{slow, fast} {
		expectText(t, agentAttempts(w, goal)[0].End.Cause, "limit on disk")
		expect(t, "the work from before", w.onBranch(goal, "half.txt"), "half")
		w.expectClean(goal, "")
	}
}

func TestOnAFullDiskPruningFreesSpaceAndSparesWhatIsHeld(t *testing.T) {
	w := newWorld(t, broken)
	w.onSmallDisk()
	// All that these runs can give back is in the database, which must be written to for that.
	const talking = "head -c 900000 /dev/urandom | base64 -w 4000; "
	held := w.run(0, stashing+talking+fix)
	w.hold(held.ID)
	free := w.run(0, stashing+talking+fix)
	w.run(0, talking+fix)
	filler, err := os.Create(w.home.Path("filler"))
	w.must(err)
	defer filler.Close()
	fill(w, filler)

	beside := filepath.Join(w.root, "beside")
	w.must(os.Symlink(string(w.home), beside))
	expectText(t, w.agentos(1, "backup", "-o", beside).stderr, "would fill the server's own disk")
	expect(t, "runs in a backup to another disk", w.backUp().Runs >= 3, true) // the notice of the shortage may be another
	w.eventually("what was set aside for saving work is taken too", func() bool { return w.ballasts() == 1 })
	fill(w, filler)
	expect(t, "runs pruned", w.prune("--log-days", "0").Runs, 2)
	expect(t, "the words of the held run, and of another", [2]bool{w.hasWords(held), w.hasWords(free)}, [2]bool{true, false})
	database, err := os.Stat(w.home.Path("agentos.db"))
	if w.must(err); database.Size() > 3<<20 {
		t.Errorf("the database has %d bytes, of which the one run's words are 1.2 MB", database.Size())
	}
	w.must(filler.Truncate(0))
	w.expectWhole(held)
}
