//go:build linux

package bubblewrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"agentos/internal/domain"
	"agentos/internal/guest/seccomp"
	"agentos/internal/guest/tree"
	"agentos/internal/link"
	"agentos/internal/target"
)

const installAdvice = "Install bubblewrap 0.8 or later: `apt install bubblewrap`, `dnf install bubblewrap`, " +
	"`pacman -S bubblewrap`, or conda-forge's bubblewrap package."

// program is an installed bubblewrap.
type program struct {
	path         string
	version      string
	major, minor int
}

func (p *program) atLeast(minor int) bool { return p.major > 0 || p.minor >= minor }

// findProgram remembers only success, so that installing bubblewrap needs no restart.
func (t *Target) findProgram(ctx context.Context) (*program, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.program != nil {
		return t.program, nil
	}
	if !seccomp.Known() {
		return nil, domain.Problemf(domain.CodeNoIsolation, "sandboxes have no system call filter for %s", runtime.GOARCH).
			Then("Run the AgentOS server on amd64, arm64 or riscv64.")
	}
	path, err := exec.LookPath(cmp.Or(t.config.Program, "bwrap"))
	if err == nil {
		path, err = realPath(path)
	}
	if err != nil {
		return nil, domain.Problemf(domain.CodeNoIsolation, "bubblewrap is not installed, and agents never run without a sandbox").Then(installAdvice)
	}
	command := exec.CommandContext(ctx, path, "--version")
	command.Env = []string{}
	output, err := command.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	found := &program{path: path, version: strings.TrimSpace(string(output))}
	if err == nil {
		_, err = fmt.Sscanf(found.version, "bubblewrap %d.%d", &found.major, &found.minor)
	}
	if err != nil {
		return nil, domain.Problemf(domain.CodeNoIsolation, "%s does not work as bubblewrap: %v", path, err).Then(installAdvice)
	}
	if !found.atLeast(8) {
		return nil, domain.Problemf(domain.CodeNoIsolation, "%s cannot keep a sandbox from making user namespaces", found.version).Then(installAdvice)
	}
	t.program = found
	return found, nil
}

type overlaySupport struct {
	works bool
	note  string // why not, and the fix
}

func (t *Target) findOverlay(ctx context.Context, program *program) (*overlaySupport, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.overlay != nil {
		return t.overlay, nil
	}
	const slow = "Each workspace is copied, which is slow for a large repository, because "
	switch {
	case t.config.NoOverlay:
		t.overlay = &overlaySupport{note: slow + "overlays are turned off."}
	case !program.atLeast(11):
		t.overlay = &overlaySupport{note: slow + program.version + " has no overlays. Install bubblewrap 0.11 or later."}
	case t.trial(ctx, program, true) == nil:
		t.overlay = &overlaySupport{works: true}
	default:
		// Blame the overlay only if a sandbox works without one.
		if err := t.trial(ctx, program, false); err != nil {
			return nil, err
		}
		t.overlay = &overlaySupport{note: slow + "an overlay cannot be mounted in " + t.dir +
			". Keep AGENTOS_HOME on a local filesystem such as ext4, XFS or Btrfs, under Linux 5.11 or later."}
	}
	return t.overlay, nil
}

// trial starts a sandbox on a volume that is never listed, and has its guest write a file.
func (t *Target) trial(ctx context.Context, program *program, overlay bool) (err error) {
	scratch := t.scratch()
	defer func() { err = errors.Join(err, tree.Remove(scratch)) }()
	v := &volume{dir: scratch, fresh: true, overlay: overlay, layers: []string{filepath.Join(scratch, "lower")}, done: func() {}}
	if err := errors.Join(v.build(ctx, nil, true), makePayloadFolder(v.layers[0])); err != nil {
		return err
	}
	if err := v.lock(ctx); err != nil {
		return err
	}
	box, err := t.startOn(ctx, program, v, target.Spec{Limits: target.Limits{MemoryBytes: 1 << 30, Processes: 1024}})
	if err != nil {
		v.release()
		return err
	}
	guest, err := link.Connect(ctx, box)
	if err == nil {
		defer guest.Close()
		err = guest.WriteFile(ctx, target.Home+"/probe", 0o600, strings.NewReader("probe"))
	}
	if err != nil && ctx.Err() == nil {
		return domain.Problemf(domain.CodeNoIsolation, "the sandbox's guest does not work: %v", err).Then(guestAdvice)
	}
	return err
}

// Probe implements target.Target.
func (t *Target) Probe(ctx context.Context) (target.Info, error) {
	program, err := t.findProgram(ctx)
	if err != nil {
		return target.Info{}, err
	}
	if err := t.trial(ctx, program, false); err != nil {
		return target.Info{}, err
	}
	overlay, err := t.findOverlay(ctx, program)
	if err != nil {
		return target.Info{}, err
	}
	info := target.Info{Version: program.version, Overlay: overlay.works}
	if !overlay.works {
		info.Notes = append(info.Notes, overlay.note)
	}
	if memoryCgroups(program.path) == nil {
		info.Notes = append(info.Notes, fmt.Sprintf("Memory limits are checked every %v, so a sandbox can pass one briefly. "+
			"For a limit that the kernel holds, give the server a cgroup of its own, as Delegate=yes does in a systemd unit.", watchInterval))
	}
	if !countsProcessesPerSandbox() {
		info.Notes = append(info.Notes, fmt.Sprintf("Process limits are checked every %v, so a sandbox can pass one briefly. "+
			"Linux 5.14 or later holds them itself.", watchInterval))
	}
	return info, nil
}

const guestAdvice = "Install agentos and agentos-guest together, from the same release and into one folder."

// diagnose turns what bubblewrap said as it failed into the fix. setting reads a sysctl.
func diagnose(output string, setting func(name string) string) *domain.Problem {
	problem := domain.Problemf(domain.CodeNoIsolation, "cannot start a sandbox: %s", output)
	mentions := func(words ...string) bool {
		for _, word := range words {
			if strings.Contains(output, word) {
				return true
			}
		}
		return false
	}
	switch {
	case mentions(target.GuestPath, "agentos-guest:"):
		return problem.Then(guestAdvice)
	case mentions("setuid"):
		return problem.Then("Install a bubblewrap that is not setuid, and allow unprivileged user namespaces.")
	case !mentions("namespace", "uid map", "RTM_NEW", "Operation not permitted", "Failed to make / slave"):
		return problem.Then("Check that the paths it names exist and can be read, and that the disk has room.")
	case setting("user.max_user_namespaces") == "0":
		return problem.Then("Allow user namespaces: `sudo sysctl user.max_user_namespaces=15000`.")
	case setting("kernel.unprivileged_userns_clone") == "0":
		return problem.Then("Allow user namespaces: `sudo sysctl kernel.unprivileged_userns_clone=1`.")
	case setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
		return problem.Then("AppArmor restricts user namespaces here. Give bwrap a profile with the `userns,` rule, " +
			"or lift the restriction: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.")
	default:
		return problem.Then(containerAdvice)
	}
}

const containerAdvice = "Allow this process to make user and mount namespaces. In a container, run as an ordinary user with " +
	"`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`."

func sysctl(name string) string {
	return readText("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
}

// readText returns a small file's content without surrounding space, or "" if it cannot be read.
func readText(path string) string {
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(string(content))
}

// countsProcessesPerSandbox reports whether RLIMIT_NPROC counts within a user
// namespace. Before Linux 5.14 it counted all of the user's processes on the machine.
var countsProcessesPerSandbox = sync.OnceValue(func() bool {
	var major, minor int
	_, _ = fmt.Sscanf(sysctl("kernel.osrelease"), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 14
})
