//go:build linux

package link_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"

	"agentos/internal/guest"
	"agentos/internal/link"
)

// The tests talk to the real guest, outside a sandbox: this binary, run again.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "guest" {
		os.Exit(m.Run())
	}
	if guest.Main(os.Args[2:]) != nil {
		os.Exit(1)
	}
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

type machine struct {
	*link.Link
	dir     string
	process *os.Process
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.ReadCloser.Close(), p.WriteCloser.Close()) }

func connect(t *testing.T) machine {
	t.Helper()
	t.Parallel()
	dir := t.TempDir()
	command := exec.Command("/proc/self/exe", "guest", "-root", dir)
	command.Env, command.Stderr = []string{"GORACE=atexit_sleep_ms=0 halt_on_error=1"}, os.Stderr
	stdin, stdinErr := command.StdinPipe()
	stdout, stdoutErr := command.StdoutPipe()
	must(t, stdinErr, stdoutErr, command.Start())
	l, err := link.Connect(t.Context(), pipes{stdout, stdin})
	must(t, err)
	t.Cleanup(func() {
		_ = l.Close()
		_ = command.Wait()
	})
	return machine{l, dir, command.Process}
}

func shell(script string) link.Command {
	return link.Command{Args: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }
