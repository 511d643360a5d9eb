package link

import (
	"context"
	"io"
	"reflect"
	"slices"
	"strconv"
)

// Command is a program to run in the sandbox.
type Command struct {
	Args []string // Args[0] is looked up on the PATH in Env
	Env  []string // the whole environment; of two entries with one name, the later wins
	Dir  string   // default: the guest's own folder, the root of the volume

	// Stdin is streamed as it comes; nil is empty. An error from it ends the input.
	// Run does not wait for a Read in progress, whose result is then dropped.
	Stdin io.Reader
	// Stdout and Stderr are never written concurrently, nor after Run returns; nil
	// discards. If they are the same writer, the command gets one pipe for both.
	Stdout, Stderr io.Writer
}

// Run returns once the command's own process has exited and its output so far is
// delivered. Children that it leaves behind live on, and their output is dropped.
//
// Exit codes are a shell's: 128+n for signal n, and with a line on Stderr, 127 for
// a program that is not found and 126 for one that cannot start. An error means a
// lost link, a cancelled ctx (its cause) or a failing writer (its error). In the
// last two cases the command's process group has been killed.
func (l *Link) Run(ctx context.Context, c Command) (exitCode int, err error) {
	flags := 0
	if c.Stdin != nil {
		flags |= flagStdin
	}
	if c.Stdout != nil && reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		flags |= flagMerged
	}
	head := []string{strconv.Itoa(flags), c.Dir, strconv.Itoa(len(c.Args))}
	call, err := l.call(ctx, l.operations, kindRun, slices.Concat(head, c.Args, c.Env)...)
	if err != nil {
		return -1, err
	}
	defer call.close()

	if c.Stdin != nil {
		go func() {
			if call.send(c.Stdin) != nil {
				_ = writeDone(call.stream, 0)
			}
		}()
	}
	exitCode, err = call.receive(map[kind]io.Writer{kindData: orDiscard(c.Stdout), kindStderr: orDiscard(c.Stderr)})
	if err != nil {
		return -1, err
	}
	return exitCode, nil
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}
