//go:build linux

package bubblewrap

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/guest/census"
	"agentos/internal/target"
)

// The descriptors that bubblewrap inherits, in the order of Cmd.ExtraFiles. The
// lifeline follows them, and passes to the guest without being named.
const (
	infoFD    = "3"
	seccompFD = "4"
	lockFD    = "5"
)

// unboundedScratchBytes sizes each folder in memory when memory has no limit.
const unboundedScratchBytes = 4 << 30

// layout is bubblewrap's command line.
type layout struct {
	installed string // bubblewrap on the host
	program   string // the same, as the thread that starts it sees it
	args      []string
	staged    []string // for a root server, the host paths that args name by their place in the stage
}

func (l *layout) add(args ...string) { l.args = append(l.args, args...) }

// source returns the name under which bubblewrap can reach a host path.
func (l *layout) source(path string) string {
	if !isRoot() {
		return path
	}
	i := slices.Index(l.staged, path)
	if i < 0 {
		i, l.staged = len(l.staged), append(l.staged, path)
	}
	return stagePath(i)
}

func (t *Target) layOut(program *program, etc string, v *volume, spec target.Spec) (*layout, error) {
	l := &layout{installed: program.path, program: program.path}
	if !target.Within(program.path, "/usr") {
		// The folder above bin comes along, for a build that finds its libraries there.
		prefix := filepath.Dir(filepath.Dir(program.path))
		if filepath.Base(filepath.Dir(program.path)) != "bin" || prefix == "/" || closedAncestor(prefix, program.path) != "" {
			prefix = program.path
		}
		l.program = l.source(prefix) + strings.TrimPrefix(program.path, prefix)
	}
	l.add("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
		"--uid", target.UserID, "--gid", target.UserID, "--hostname", target.Hostname,
		"--new-session", "--as-pid-1",
		"--info-fd", infoFD, "--seccomp", seccompFD, "--sync-fd", lockFD,
		"--clearenv", "--setenv", "GOMAXPROCS", "1") // the guest's threads count as processes

	l.add(systemMounts()...)
	l.add("--ro-bind", l.source(etc), "/etc", "--proc", "/proc", "--dev", "/dev")
	size := strconv.FormatInt(cmp.Or(spec.Limits.MemoryBytes, unboundedScratchBytes), 10)
	for _, folder := range census.Scratch {
		l.add("--size", size, "--perms", "1777", "--tmpfs", folder)
	}
	l.add("--dir", "/run/postgresql", "--dir", "/run/lock", "--symlink", "../run", "/var/run")

	if err := l.addToolchain(spec.Toolchain, etc, t.dir); err != nil {
		return nil, err
	}
	if err := l.addPrograms(t.config.Guest, spec.Programs); err != nil {
		return nil, err
	}
	// Nothing is set up inside the volume: bubblewrap would follow the payload's links there.
	if v.overlay {
		for _, layer := range v.layers {
			l.add("--overlay-src", l.source(layer))
		}
		// The two folders must be on one mount, so they are reached through their parent.
		dir := l.source(v.dir)
		l.add("--overlay", filepath.Join(dir, dataFolder), filepath.Join(dir, workFolder), target.Root)
	} else {
		l.add("--bind", l.source(v.data()), target.Root)
	}
	l.add("--remount-ro", "/dev", "--remount-ro", "/", "--")

	limits := spec.Limits
	if !countsProcessesPerSandbox() {
		limits.Processes = 0
	}
	l.add(target.GuestCommand(limits)...)
	l.add("-die-with-parent") // see lifeline
	return l, nil
}

// systemMounts gives /usr, and the top-level folders that are links to it on most systems.
var systemMounts = sync.OnceValue(func() []string {
	var args []string
	for _, path := range target.SystemFolders {
		if to, err := os.Readlink(path); err == nil {
			args = append(args, "--symlink", to, path)
		} else if exists(path) {
			args = append(args, "--ro-bind", path, path)
		}
	}
	return args
})

func (l *layout) addPrograms(guest string, programs map[string]string) error {
	if !usable(guest) {
		return domain.Problemf(domain.CodeNoIsolation, "%s is missing, or not every user may run it", guest).Then(guestAdvice)
	}
	l.add("--ro-bind", l.source(guest), target.GuestPath)
	for _, inside := range slices.Sorted(maps.Keys(programs)) {
		host := programs[inside]
		if !filepath.IsAbs(host) || !usable(host) {
			return domain.Problemf(domain.CodeInvalid, "%s is missing, or the sandbox's user may not use it", host).
				Then("Check that absolute path, and run `chmod a+rX` on it.")
		}
		l.add("--ro-bind", l.source(host), inside)
	}
	return nil
}

// usable reports whether a file exists and the payload may do with it what its owner may.
func usable(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	owners := info.Mode().Perm() >> 6 & 0o5
	return !isRoot() || info.Mode().Perm()&owners == owners
}
