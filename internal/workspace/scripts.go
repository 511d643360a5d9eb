package workspace

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"io"
	"strings"
	"sync"

	"agentos/internal/link"
)

//go:embed scripts/*.sh
var scripts embed.FS

func script(name string) string {
	text, _ := scripts.ReadFile("scripts/" + name + ".sh") // a test runs every one
	return string(text)
}

// own describes a run of one of the control plane's own scripts.
type own struct {
	script string
	args   []string
	dir    string
	env    []string // besides the base environment
	stdin  io.Reader
	stdout io.Writer // if nil, the output is returned
}

// exec fails unless the script succeeds.
func (s *Sandbox) exec(ctx context.Context, o own) (string, error) {
	var out bytes.Buffer
	if o.stdout == nil {
		o.stdout = &limited{to: &out}
	}
	said := s.request.Log.Capture(4 << 10)
	code, err := s.Run(ctx, link.Command{
		Args: append([]string{"/bin/sh", "-c", o.script, "sh"}, o.args...), Env: append(baseEnvironment(s.request.Workspace), o.env...),
		Dir: o.dir, Stdin: o.stdin, Stdout: o.stdout, Stderr: said,
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("exit status %d: %s", code, bytes.TrimSpace(said.Bytes()))
	}
	return out.String(), err
}

// Find lists the files under dirs that match a glob and were written after the file newerThan.
func (s *Sandbox) Find(ctx context.Context, glob, newerThan string, dirs ...string) ([]string, error) {
	const find = `glob=$1 since=$2; shift 2
		find "$@" \( -name .git -o -name node_modules \) -prune -o -type f -name "$glob" -newer "$since" -print0 2>/dev/null; true`
	out, err := s.exec(ctx, own{script: find, args: append([]string{glob, newerThan}, dirs...)})
	return splitNUL(out), err
}

func splitNUL(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

// maxListing bounds what a script may print. It fits the paths of a few hundred thousand files.
const maxListing = 32 << 20

type limited struct {
	to      io.Writer
	limit   int // in bytes. Default: maxListing
	written int
}

func (l *limited) Write(p []byte) (int, error) {
	if l.written += len(p); l.written > cmp.Or(l.limit, maxListing) {
		return 0, link.ErrTooLarge
	}
	return l.to.Write(p)
}

// Pipe runs produce and consume together, joined by a pipe. It reports the failure that came first.
func Pipe(produce func(io.Writer) error, consume func(io.Reader) error) error {
	reader, writer := io.Pipe()
	failures := make(chan error, 2)
	var producing sync.WaitGroup
	producing.Go(func() {
		err := produce(writer)
		if err != nil {
			failures <- err
		}
		writer.CloseWithError(err)
	})
	err := consume(reader)
	if err != nil {
		failures <- err
	}
	reader.CloseWithError(err)
	producing.Wait()
	close(failures)
	return <-failures
}
