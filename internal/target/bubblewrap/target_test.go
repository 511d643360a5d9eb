//go:build linux

package bubblewrap_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/target"
	"agentos/internal/target/bubblewrap"
	"agentos/internal/target/bubblewrap/bwraptest"
	"agentos/internal/target/targettest"
)

var (
	bwrap     = flag.String("bwrap", "", "the bubblewrap to test, in place of the one on the PATH")
	serverDir = flag.String("server-dir", "", "play the server that TestKilledServer kills")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	// A fork in a parallel test would inherit the open file, which then could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
	return path
}

func newTarget(t *testing.T) *bubblewrap.Target {
	return bwraptest.NewWith(t, bubblewrap.Config{Program: *bwrap})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, noOverlay := range map[string]bool{"overlay": false, "copy": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			targettest.Run(t, func(t *testing.T) target.Target {
				dir := filepath.Join(bwraptest.Dir(t), `odd, name:with\signs`)
				return bwraptest.NewWith(t, bubblewrap.Config{Dir: dir, Program: *bwrap, NoOverlay: noOverlay})
			})
		})
	}
}

func TestAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests have just run as an ordinary user")
	}
	t.Parallel()
	const user = 60918
	dir, err := os.MkdirTemp("", "agentos-user") //nolint:usetesting // the user cannot enter t.TempDir
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chown(dir, user, user))
	share := func(path string) string {
		content, err := os.ReadFile(path)
		must(t, err)
		return write(t, filepath.Join(dir, filepath.Base(path)), string(content))
	}
	tests := exec.CommandContext(t.Context(), share("/proc/self/exe"), "-test.timeout=5m", "-bwrap="+*bwrap)
	tests.Dir = dir
	tests.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, bwraptest.GuestVariable + "=" + share(bwraptest.Guest(t))}
	tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	if output, err := tests.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestProbeTellsWhetherOverlaysAreUsed(t *testing.T) {
	t.Parallel()
	for _, noOverlay := range []bool{false, true} {
		sandboxes := bwraptest.NewWith(t, bubblewrap.Config{Program: *bwrap, NoOverlay: noOverlay})
		info, err := sandboxes.Probe(t.Context())
		must(t, err)
		t.Logf("%+v", info)
		targettest.Layer(t, sandboxes, "base", "true")
		box := targettest.Start(t, sandboxes, target.Spec{Volume: "a", Layers: []string{"base"}})
		_, code := box.Try("grep ' /workspace overlay .*userxattr' /proc/mounts")
		if (code == 0) != info.Overlay || noOverlay && info.Overlay || !info.Overlay && len(info.Notes) == 0 {
			t.Errorf("NoOverlay %v: %+v, but looking for the overlay gives exit code %d", noOverlay, info, code)
		}
	}
}

func TestRefusesWithoutIsolation(t *testing.T) {
	t.Parallel()
	fake := func(version, failure string) string {
		return write(t, filepath.Join(t.TempDir(), "bwrap"),
			fmt.Sprintf("#!/bin/sh\ntest $1 = --version && echo %s && exit\necho %s >&2; exit 1\n", version, failure))
	}
	for fix, config := range map[string]bubblewrap.Config{
		"apt install bubblewrap": {Program: "/missing/bwrap"},
		"Install bubblewrap":     {Program: fake("something else", "")},
		"0.8 or later":           {Program: fake("bubblewrap 0.6.1", "")},
		"namespaces":             {Program: fake("bubblewrap 0.12.0", "bwrap: No permissions to create new namespace")},
		"agentos-guest together": {Program: *bwrap, Guest: "/missing/agentos-guest"},
		"from the same release":  {Program: *bwrap, Guest: write(t, filepath.Join(t.TempDir(), "guest"), "#!/bin/sh\n")},
	} {
		sandboxes := bwraptest.NewWith(t, config)
		_, probeErr := sandboxes.Probe(t.Context())
		_, startErr := sandboxes.Start(t.Context(), target.Spec{Volume: "a"})
		for _, err := range []error{probeErr, startErr} {
			if next := targettest.WantProblem(t, err, domain.CodeNoIsolation); !strings.Contains(next, fix) {
				t.Errorf("%s: the fix is %q, want it to mention %q", err, next, fix)
			}
		}
		must(t, sandboxes.Remove(t.Context(), "a"))
	}
}

func TestToolchainMounts(t *testing.T) {
	t.Parallel()
	home := bwraptest.Dir(t) // private, and under /tmp
	tools, alias := filepath.Join(home, "my tools"), filepath.Join(home, "alias")
	for _, name := range []string{"my tools/bin/tool", "my tools/etc/npmrc", "my tools/checkout/file", "my tools/closed/npmrc", "beside"} {
		write(t, filepath.Join(home, name), "content")
	}
	must(t, errors.Join(os.Symlink(tools, alias), os.Chmod(filepath.Join(tools, "closed"), 0o700)))
	sandboxes := bwraptest.NewWith(t, bubblewrap.Config{Dir: filepath.Join(tools, "state"), Program: *bwrap})

	box := targettest.Start(t, sandboxes, target.Spec{Volume: "a", Toolchain: domain.Toolchain{
		Mounts: []string{tools + "/bin", tools, alias, home + "/uninstalled"},
		Hidden: []string{tools + "/etc/npmrc", tools + "/checkout", tools + "/checkout/file", tools + "/closed/npmrc", tools + "/missing", "/usr/share"},
	}})
	for _, mount := range []string{tools, alias} {
		enter := fmt.Sprintf("cd %q; ", mount)
		box.Want(enter+"grep -rl content .; find checkout state /usr/share -mindepth 1", "./bin/tool")
		box.Refuses(enter + "touch bin/new || touch checkout/new || echo >etc/npmrc || cat ../beside")
	}

	for _, mount := range []string{"/", "/etc", "/tmp", "/workspace/bin", "relative"} {
		_, err := sandboxes.Start(t.Context(), target.Spec{Volume: "b", Toolchain: domain.Toolchain{Mounts: []string{mount}}})
		targettest.WantProblem(t, err, domain.CodeInvalid)
	}
}

func TestCertificatesComeWithoutKeys(t *testing.T) {
	t.Parallel()
	block := func(kind, body string) string {
		return fmt.Sprintf("-----BEGIN %s-----\n%s\n-----END %[1]s-----\n", kind, body)
	}
	bundle := write(t, filepath.Join(t.TempDir(), "ca.pem"), block("PRIVATE KEY", "made-up-key")+block("CERTIFICATE", "made-up-certificate"))
	sandboxes := newTarget(t)
	box := targettest.Start(t, sandboxes, target.Spec{Volume: "a", Toolchain: domain.Toolchain{CABundle: bundle}})
	box.Want("grep -h made-up "+target.CABundle+" /etc/pki/tls/certs/ca-bundle.crt", "made-up-certificate\nmade-up-certificate")

	_, err := sandboxes.Start(t.Context(), target.Spec{Volume: "b", Toolchain: domain.Toolchain{CABundle: bundle + ".missing"}})
	targettest.WantProblem(t, err, domain.CodeInvalid)
}

// hostProcesses returns the /proc folders of the processes whose command line holds marker.
func hostProcesses(marker string) []string {
	var found []string
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if line, _ := os.ReadFile(folder + "/cmdline"); strings.Contains(string(line), marker) {
			found = append(found, folder)
		}
	}
	return found
}

// daemon leaves a process with marker in its command line, and returns once that runs.
func daemon(marker string) string {
	return "mkfifo /tmp/up; setsid sh -c 'echo >/tmp/up; sleep 1000; : " + marker + "' & read line </tmp/up"
}

func TestPayloadAsTheHostSeesIt(t *testing.T) {
	t.Parallel()
	marker := rand.Text()
	box := targettest.Start(t, newTarget(t), target.Spec{Volume: "a"})
	box.Must(daemon(marker))
	processes := hostProcesses(marker)
	if len(processes) == 0 {
		t.Fatal("the daemon is not running")
	}
	for _, process := range processes {
		status, _ := os.ReadFile(process + "/status")
		for _, unwanted := range []string{"Uid:\t0", "Gid:\t0", "Groups:\t0", "Seccomp:\t0"} {
			if strings.Contains(string(status), unwanted) {
				t.Errorf("the daemon has %q", unwanted)
			}
		}
	}
	must(t, box.Close())
	if left := hostProcesses(marker); len(left) > 0 {
		t.Errorf("Close left %q", left)
	}
}

func TestSandboxOutlivesTheThreadThatStartedIt(t *testing.T) {
	t.Parallel()
	sandboxes := newTarget(t)
	var starting sync.WaitGroup
	boxes := make([]*targettest.Box, 20)
	for i := range boxes {
		starting.Go(func() {
			runtime.LockOSThread() // so the thread ends with the goroutine
			boxes[i] = targettest.Start(t, sandboxes, target.Spec{Volume: fmt.Sprint("v", i)})
		})
	}
	starting.Wait()
	for _, box := range boxes {
		box.Must("true")
	}
}

// guestOf finds the first process of the sandbox that another runs in.
func guestOf(t *testing.T, folder string) *os.Process {
	t.Helper()
	for {
		status, err := os.ReadFile(folder + "/status")
		must(t, err)
		if first := regexp.MustCompile(`\nNSpid:\t(\d+).*\t1\n`).FindSubmatch(status); first != nil {
			pid, _ := strconv.Atoi(string(first[1]))
			guest, err := os.FindProcess(pid)
			must(t, err)
			return guest
		}
		folder = "/proc/" + string(regexp.MustCompile(`\nPPid:\t(\d+)`).FindSubmatch(status)[1])
	}
}

func TestKilledServer(t *testing.T) {
	t.Parallel()
	if *serverDir != "" {
		sandboxes := bwraptest.NewWith(t, bubblewrap.Config{Dir: *serverDir, Program: *bwrap})
		targettest.Layer(t, sandboxes, "base", "echo base >file")
		box := targettest.Start(t, sandboxes, target.Spec{Volume: "a", Layers: []string{"base"}})
		box.Must("echo work >>file; " + daemon(os.Getenv("MARKER")))
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	dir, marker := bwraptest.Dir(t), rand.Text()
	server := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^TestKilledServer$", "-server-dir="+dir, "-bwrap="+*bwrap)
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "MARKER=" + marker, bwraptest.GuestVariable + "=" + bwraptest.Guest(t)}
	_, stdinErr := server.StdinPipe()
	stdout, stdoutErr := server.StdoutPipe()
	must(t, errors.Join(stdinErr, stdoutErr, server.Start()))
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" || len(hostProcesses(marker)) == 0 {
		t.Fatalf("the server said %q, and its daemon is %q", line, hostProcesses(marker))
	}

	sandboxes := bwraptest.NewWith(t, bubblewrap.Config{Dir: dir, Program: *bwrap})
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := sandboxes.Remove(brief, "a"); err == nil {
		t.Fatal("removed a volume that another server is using")
	}

	// A stopped guest cannot notice the end of its stdio, which leaves it to the kernel.
	must(t, guestOf(t, hostProcesses(marker)[0]).Signal(syscall.SIGSTOP))
	must(t, server.Process.Kill())
	_ = server.Wait()
	targettest.Start(t, sandboxes, target.Spec{Volume: "a"}).Want("cat file", "base\nwork")
	for start := time.Now(); len(hostProcesses(marker)) > 0; { // nothing signals the end of a stranger's child
		if time.Since(start) > 10*time.Second {
			t.Fatalf("%q survived the server", hostProcesses(marker))
		}
	}
}
