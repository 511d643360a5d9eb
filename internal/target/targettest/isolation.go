package targettest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/target"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantProblem checks that err is a public error with a next step, and returns that step.
func WantProblem(t testing.TB, err error, code domain.Code) string {
	t.Helper()
	problem, ok := errors.AsType[*domain.Problem](err)
	if !ok || problem.Code != code || problem.Next == "" {
		t.Fatalf("got %#v, want a Problem with code %s and a next step", err, code)
	}
	return problem.Next
}

// refusedStart returns the error of a Start that should fail.
func refusedStart(ctx context.Context, on target.Target, spec target.Spec) error {
	sandbox, err := on.Start(ctx, spec)
	if err == nil {
		_ = sandbox.Close()
	}
	return err
}

func testProbe(t *testing.T, on target.Target) {
	info, err := on.Probe(t.Context())
	must(t, err)
	if info.Version == "" {
		t.Error("no version")
	}
	wantVolumes(t, on)
}

func testPrograms(t *testing.T, on target.Target) {
	const inside = target.ProgramDir + "/bin/greet"
	host := filepath.Join(t.TempDir(), "greet")
	must(t, errors.Join(os.WriteFile(host, []byte("echo hello\n"), 0o755), os.Chmod(host, 0o755)))
	box := Start(t, on, target.Spec{Volume: "a", Programs: map[string]string{inside: host}})
	box.Want("test -x "+inside+"; sh "+inside, "hello")
	box.Refuses("echo changed >>" + inside)

	for _, path := range []string{"/usr/bin/git", target.ProgramDir + "/../escape", target.GuestPath} {
		WantProblem(t, refusedStart(t.Context(), on, target.Spec{Volume: "b", Programs: map[string]string{path: host}}), domain.CodeInvalid)
	}
}

func testStartContext(t *testing.T, on target.Target) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sandbox, err := on.Start(ctx, target.Spec{Volume: "a"})
	must(t, err)
	guest, err := link.Connect(ctx, sandbox)
	must(t, err)
	defer guest.Close()
	cancel()
	if code, err := guest.Run(t.Context(), Shell("exit 3")); code != 3 || err != nil {
		t.Errorf("after the start's context ended: exit code %d, error %v", code, err)
	}

	if err := refusedStart(ctx, on, target.Spec{Volume: "b"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled start: %v", err)
	}
	Start(t, on, target.Spec{Volume: "b"}).Must("true")
}

// greet answers connections, and returns a script that fetches the answer.
func greet(t *testing.T, listener net.Listener) string {
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	})
	t.Cleanup(func() { _ = listener.Close(); serving.Wait() })
	return fmt.Sprintf("bash -c 'cat </dev/tcp/127.0.0.1/%d'", listener.Addr().(*net.TCPAddr).Port)
}

func testNoNetwork(t *testing.T, on target.Target) {
	box, neighbour := Start(t, on, target.Spec{Volume: "a"}), Start(t, on, target.Spec{Volume: "b"})
	onHost, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	box.Refuses(greet(t, onHost))
	// A container that comes with a route has its sockets tied to loopback, and only TCP ones can be.
	box.Must(`test -z "$(sed 1d /proc/net/route)" || ! bash -c ': >/dev/udp/127.0.0.1/9'`)

	door, err := box.Listen(t.Context(), 3128)
	must(t, err)
	fetch := greet(t, door)
	box.Want(fetch, "hello")
	neighbour.Refuses(fetch)
}

func testNothingOfTheHost(t *testing.T, on target.Target) {
	file := filepath.Join(t.TempDir(), "private")
	must(t, os.WriteFile(file, []byte(rand.Text()), 0o644))
	box := Start(t, on, target.Spec{Volume: "a"})
	box.Refuses(fmt.Sprintf("test -e %q", file))
	box.Refuses("cat /etc/shadow")
	box.Want("set -- /proc/[0-9]*; echo $#", "2")                                     // the guest and this shell
	box.Want("pwd; test -w $HOME; ls /proc/self/fd | xargs", target.Root+"\n0 1 2 3") // 3 is the listing itself

	var environment strings.Builder
	_, err := box.Run(t.Context(), link.Command{Args: []string{"env"}, Env: []string{"PATH=/usr/bin:/bin"}, Stdout: &environment})
	if err != nil || environment.String() != "PATH=/usr/bin:/bin\n" {
		t.Errorf("the environment is %q, error %v", &environment, err)
	}
}

func testNoRootPower(t *testing.T, on target.Target) {
	box := Start(t, on, target.Spec{Volume: "a"})
	box.Must(`test "$(id -u)" != 0; test "$(id -g)" != 0; id -un`)
	box.Want(`grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status | cut -f2 | xargs`, "0000000000000000 0000000000000000 1")
	for _, path := range []string{"/", "/usr", "/etc", "/etc/passwd", "/dev", target.GuestPath, "/proc/sys/kernel/core_pattern", "/proc/sysrq-trigger"} {
		box.Refuses("test -w " + path)
	}
	box.Must("touch file /tmp/file /var/tmp/file /run/file /dev/shm/file")
	box.Refuses("chown 0 file")
	box.Refuses("unshare --user true")
}

func testGuestHoldsOut(t *testing.T, on target.Target) {
	box := Start(t, on, target.Spec{Volume: "a"})
	box.Must("ls /proc/$$/fd; cat /proc/$$/environ; readlink /proc/$$/fd/1")
	for _, script := range []string{"readlink /proc/1/fd/1", "echo >/proc/1/fd/1", "cat /proc/1/environ", "exec </proc/1/mem"} {
		box.Refuses(script)
	}
	box.Must("ln -s /proc/self/environ environ")
	if err := box.ReadFile(t.Context(), "environ", 1<<20, io.Discard); err == nil {
		t.Error("the guest read its own /proc for the payload")
	}

	box.Must("for signal in $(seq 64); do for thread in /proc/1/task/*; do kill -$signal ${thread##*/}; done; done")
	box.Try("kill -KILL -1")
	// Signals from 32 up are left out: the C library ignores its own in what make starts.
	box.Want("for mask in $(grep -E '^Sig(Ign|Blk)' /proc/self/status | cut -f2); do echo $((0x$mask & 0x7fffffff)); done | xargs", "0 0")
}

func testOrphansAreReaped(t *testing.T, on target.Target) {
	box := Start(t, on, target.Spec{Volume: "a"})
	orphan := box.Must("sleep 1000 & echo $!")
	box.Must(fmt.Sprintf("kill %[1]s; timeout 20 sh -c 'while test -e /proc/%[1]s; do :; done'", orphan))
}

func testCloseLeavesNoProcess(t *testing.T, on target.Target) {
	box := Start(t, on, target.Spec{Volume: "a"})
	box.Must("exec 9>lock; flock 9; trap '' TERM HUP; setsid sleep 1000 &")
	box.Refuses("flock -n lock true")

	var closing sync.WaitGroup
	for range 3 {
		closing.Go(func() {
			if err := box.Sandbox.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	closing.Wait()
	if _, err := box.Run(t.Context(), Shell("true")); !errors.Is(err, link.ErrLost) {
		t.Errorf("a command after Close: %v", err)
	}
	Start(t, on, target.Spec{Volume: "a"}).Must("flock -n lock true")
}
