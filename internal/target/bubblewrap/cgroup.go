//go:build linux

package bubblewrap

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"agentos/internal/guest/census"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// serverLeaf is where the server moves under cgroup v2, in which a group that
	// has children with limits may hold no processes itself.
	serverLeaf = "agentos-server"
)

// cgroupParent is the server's own memory cgroup. Those of sandboxes are made
// inside it, so that any limit on the server still covers them.
type cgroupParent struct {
	dir     string
	unified bool // cgroup v2
}

var cgroups struct {
	once   sync.Once
	parent *cgroupParent
}

// memoryCgroups returns nil unless bubblewrap has been seen to start in a new cgroup.
func memoryCgroups(bwrap string) *cgroupParent {
	cgroups.once.Do(func() {
		parent := ownCgroup(readText("/proc/self/cgroup"))
		if parent == nil || parent.unified && !parent.delegate() {
			return
		}
		sweep(parent.dir, syscall.Rmdir)
		group := parent.create(1 << 30)
		if group == nil {
			return
		}
		defer group.remove()
		trial := &exec.Cmd{Path: bwrap, Args: []string{"bwrap", "--version"}, Env: []string{}, SysProcAttr: &syscall.SysProcAttr{}}
		works := make(chan bool)
		onOwnThread(func() { works <- group.start(trial) == nil && trial.Wait() == nil })
		if <-works {
			cgroups.parent = parent
		}
	})
	return cgroups.parent
}

// ownCgroup reads the content of /proc/self/cgroup.
func ownCgroup(memberships string) *cgroupParent {
	var unified *cgroupParent
	for line := range strings.Lines(memberships) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(fields) < 3 || strings.Contains(fields[2], ".."): // outside our cgroup namespace
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			return &cgroupParent{dir: filepath.Join(cgroupMount, "memory", fields[2])}
		case fields[1] == "":
			unified = &cgroupParent{dir: filepath.Join(cgroupMount, fields[2]), unified: true}
		}
	}
	return unified
}

// delegate turns on memory limits below a v2 cgroup that holds only this process.
// One that is shared, such as a login session's, is left alone.
func (p *cgroupParent) delegate() bool {
	if !slices.Contains(strings.Fields(readText(filepath.Join(p.dir, "cgroup.controllers"))), "memory") ||
		readText(filepath.Join(p.dir, "cgroup.procs")) != strconv.Itoa(os.Getpid()) {
		return false
	}
	leaf := filepath.Join(p.dir, serverLeaf)
	return os.MkdirAll(leaf, 0o755) == nil &&
		writeSetting(leaf, "cgroup.procs", "0") == nil &&
		writeSetting(p.dir, "cgroup.subtree_control", "+memory") == nil
}

func writeSetting(dir, name, value string) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

// cgroup holds one sandbox's memory limit. A nil cgroup holds nothing.
type cgroup struct {
	parent *cgroupParent
	dir    string
}

// create returns nil if it cannot, and the sandbox is then measured instead.
func (p *cgroupParent) create(memoryBytes int64) *cgroup {
	if p == nil {
		return nil
	}
	g := &cgroup{parent: p, dir: filepath.Join(p.dir, ownName())}
	limit := strconv.FormatInt(memoryBytes, 10)
	memoryFile, swapFile, swap := "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", limit
	if p.unified {
		memoryFile, swapFile, swap = "memory.max", "memory.swap.max", "0"
	}
	if os.Mkdir(g.dir, 0o755) != nil || writeSetting(g.dir, memoryFile, limit) != nil {
		g.remove()
		return nil
	}
	_ = writeSetting(g.dir, swapFile, swap) // missing where swap is not accounted
	return g
}

// start has the command born in the cgroup, since moving a process there takes a
// machine-wide lock and many milliseconds. It must be called from onOwnThread.
func (g *cgroup) start(command *exec.Cmd) error {
	switch {
	case g == nil:
	case g.parent.unified:
		dir, err := os.Open(g.dir)
		if err != nil {
			return err
		}
		defer dir.Close()
		command.SysProcAttr.UseCgroupFD, command.SysProcAttr.CgroupFD = true, int(dir.Fd())
	default:
		// Under v1 a thread moves itself cheaply, and its child inherits the place.
		if err := writeSetting(g.dir, "tasks", "0"); err != nil {
			return err
		}
		defer func() { _ = writeSetting(g.parent.dir, "tasks", "0") }() // at worst it leaves as it ends
	}
	return command.Start()
}

// ranOut reports whether the kernel has killed a process in the cgroup for want of memory.
func (g *cgroup) ranOut() bool {
	if g == nil {
		return false
	}
	events := "memory.oom_control"
	if g.parent.unified {
		events = "memory.events"
	}
	return census.SumFields(readText(filepath.Join(g.dir, events)), "oom_kill") > 0
}

// remove is best effort; the next server sweeps up what stays.
func (g *cgroup) remove() {
	if g != nil {
		_ = syscall.Rmdir(g.dir)
	}
}
