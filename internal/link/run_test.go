//go:build linux

package link_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"agentos/internal/link"
)

func TestRun(t *testing.T) {
	m := connect(t)
	must(t, os.MkdirAll(m.dir+"/sub/bin", 0o755), os.Symlink("/bin/pwd", m.dir+"/sub/bin/pwd"), os.WriteFile(m.dir+"/data", nil, 0o644))
	type args = []string
	for name, c := range map[string]struct {
		command        link.Command
		code           int
		stdout, stderr string
	}{
		"streams":            {shell("echo out; echo err >&2; cat; exit 3"), 3, "out\n", "err\n"},
		"signal":             {shell("kill -TERM $$"), 143, "", ""},
		"broken pipe":        {shell("yes | head -1"), 0, "y\n", ""},
		"any bytes":          {link.Command{Args: args{"/bin/echo", "\xff", "", "\n"}}, 0, "\xff  \n\n", ""},
		"environment":        {link.Command{Args: args{"/usr/bin/env"}, Env: args{"A=1", "B=2", "A=3"}}, 0, "B=2\nA=3\n", ""},
		"folder and PATH":    {link.Command{Args: args{"pwd"}, Env: args{"PATH=/missing:bin"}, Dir: "sub"}, 0, m.dir + "/sub\n", ""},
		"not on its PATH":    {link.Command{Args: args{"sh"}}, 127, "", "sh: command not found\n"},
		"missing path":       {link.Command{Args: args{"./gone"}}, 127, "", "./gone: command not found\n"},
		"no program":         {link.Command{}, 127, "", "no program was named: command not found\n"},
		"not executable":     {link.Command{Args: args{"./data"}}, 126, "", "./data: permission denied\n"},
		"missing folder":     {link.Command{Args: args{"/bin/pwd"}, Dir: "gone"}, 126, "", "/bin/pwd: cannot run in gone: no such file or directory\n"},
		"too long arguments": {link.Command{Args: args{"/bin/echo", strings.Repeat("x", 4<<20)}}, 126, "", "/bin/echo: argument list too long\n"},
	} {
		var stdout, stderr strings.Builder
		c.command.Stdout, c.command.Stderr = &stdout, &stderr
		code, err := m.Run(t.Context(), c.command)
		if err != nil || code != c.code || stdout.String() != c.stdout || stderr.String() != c.stderr {
			t.Errorf("%s: exit code %d, error %v, stdout %q, stderr %q", name, code, err, &stdout, &stderr)
		}
	}
}

func TestOneWriterKeepsTheOrder(t *testing.T) {
	m := connect(t)
	var output strings.Builder
	command := shell("for i in $(seq 500); do echo out; echo err >&2; done")
	command.Stdout, command.Stderr = &output, &output
	if _, err := m.Run(t.Context(), command); err != nil || output.String() != strings.Repeat("out\nerr\n", 500) {
		t.Errorf("error %v, output %q", err, &output)
	}
}

func TestMoreRunsAtOnceThanTheCap(t *testing.T) {
	m := connect(t)
	var runs sync.WaitGroup
	for i := range 300 {
		runs.Go(func() {
			input := make([]byte, 100)
			if i%100 == 0 {
				input = make([]byte, 4<<20)
			}
			_, _ = rand.Read(input)
			var output bytes.Buffer
			code, err := m.Run(t.Context(), link.Command{Args: []string{"/bin/cat"}, Stdin: bytes.NewReader(input), Stdout: &output})
			if code != 0 || err != nil || !bytes.Equal(output.Bytes(), input) {
				t.Errorf("exit code %d, error %v, %d of %d bytes", code, err, output.Len(), len(input))
			}
		})
	}
	runs.Wait()
}

func TestInteractiveInputThatNeverEnds(t *testing.T) {
	m := connect(t)
	stdin, typed := io.Pipe()
	defer typed.Close()
	shown, stdout := io.Pipe()
	command := shell(`read a; echo "got $a"; read b; exit $b`)
	command.Stdin, command.Stdout = stdin, stdout
	go func() {
		fmt.Fprintln(typed, "one")
		if line, _ := bufio.NewReader(shown).ReadString('\n'); line == "got one\n" {
			fmt.Fprintln(typed, "7")
		}
	}()
	if code, err := m.Run(t.Context(), command); code != 7 || err != nil {
		t.Errorf("exit code %d, error %v", code, err)
	}
}

func TestDaemonServesTheNextCommand(t *testing.T) {
	m := connect(t)
	var output bytes.Buffer
	first := shell("mkfifo ask answer; (read line <ask; head -c 1000000 /dev/zero && echo $line >answer) & head -c 300000 /dev/zero")
	first.Stdout = &output
	if code, err := m.Run(t.Context(), first); code != 0 || err != nil || output.Len() != 300000 {
		t.Fatalf("exit code %d, error %v, %d bytes", code, err, output.Len())
	}
	if code, err := m.Run(t.Context(), shell("echo 5 >ask; exit $(cat answer)")); code != 5 || err != nil || output.Len() != 300000 {
		t.Errorf("exit code %d, error %v, %d bytes", code, err, output.Len())
	}
}

func TestChattyChildDoesNotHoldRunUp(t *testing.T) {
	m := connect(t)
	if code, err := m.Run(t.Context(), shell("yes & exit 4")); code != 4 || err != nil { // it ends with the guest's pipe
		t.Errorf("exit code %d, error %v", code, err)
	}
}

func TestStoppingKillsTheProcessGroup(t *testing.T) {
	m := connect(t)
	cause := errors.New("enough")
	for _, byWriter := range []bool{false, true} {
		// The FIFO reads as ended once every process that holds it has died.
		fifo := filepath.Join(m.dir, fmt.Sprint(byWriter))
		must(t, unix.Mkfifo(fifo, 0o600))
		dead := make(chan error)
		go func() {
			_, err := os.ReadFile(fifo)
			dead <- err
		}()

		ctx, cancel := context.WithCancelCause(t.Context())
		command := shell("exec 3>" + fifo + "; sleep 100 & yes")
		command.Stdin = endless{} // which nobody reads
		command.Stdout = writerFunc(func(p []byte) (int, error) {
			if byWriter {
				return 0, cause
			}
			cancel(cause)
			return len(p), nil
		})
		if _, err := m.Run(ctx, command); !errors.Is(err, cause) {
			t.Errorf("got %v, want %v", err, cause)
		}
		cancel(nil)
		must(t, <-dead, m.Err())
	}
}

func TestCancellingAtAnyMomentSparesTheLink(t *testing.T) {
	m := connect(t)
	for range 200 {
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		if _, err := m.Run(ctx, shell("sleep 100")); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	must(t, m.Err())
}

func TestLostGuestIsNeverAnExit(t *testing.T) {
	m := connect(t)
	command := shell("yes")
	command.Stdout = writerFunc(func(p []byte) (int, error) { _ = m.process.Kill(); return len(p), nil })
	if _, err := m.Run(t.Context(), command); !errors.Is(err, link.ErrLost) || errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
	<-m.Done()
	if _, err := m.Run(t.Context(), shell("true")); !errors.Is(err, link.ErrLost) {
		t.Errorf("afterwards: %v", err)
	}
}
