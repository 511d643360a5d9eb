// Package repo keeps the control plane's own mirror of each repository. Git runs
// here only on mirrors and on the operator's repositories, never in a folder
// that an agent could write: an agent's work arrives as a pack, checked on entry.
package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
)

// call is one run of git.
type call struct {
	dir    string
	args   []string
	env    []string
	stdin  io.Reader
	stdout io.Writer // if nil, run returns the output
	// operator gives git the operator's settings and credentials, which it needs
	// to reach their repositories. Without it, no setting can change a result.
	operator bool
	// prepare, if it is set, is first given the arguments.
	prepare func(ctx context.Context, args ...string) error
}

// gitError is git's own complaint.
type gitError struct{ said string }

func (e *gitError) Error() string { return e.said }

// locating are the variables that would point git at another repository, as they do in a hook.
var locating = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_PREFIX"}

func (c call) run(ctx context.Context) (string, error) {
	if c.prepare != nil {
		if err := c.prepare(ctx, c.args...); err != nil {
			return "", err
		}
	}
	settings := []string{"-C", c.dir, "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.hooksPath=/dev/null", "-c", "core.fsync=committed"}
	cmd := exec.CommandContext(ctx, "git", append(settings, c.args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
	if c.operator {
		cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return slices.Contains(locating, name)
		})
	}
	cmd.Env = append(append(cmd.Env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1"), c.env...)
	var stdout gathered
	var stderr head
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.stdin, cmp.Or[io.Writer](c.stdout, &stdout), &stderr, 5*time.Second
	if c.stdout != nil && !c.operator {
		// The delay is for a helper such as ssh that outlives git. Here there is none, and it would cut off a slow reader.
		cmd.WaitDelay = 0
	}
	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case errors.Is(err, exec.ErrNotFound):
		err = domain.Problemf(domain.CodeRepository, "git is not installed").Then("Install it, for example with: sudo apt-get install git")
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case stdout.overflowed:
		return "", errTooMuch
	case errors.As(err, &exit):
		err = &gitError{cmp.Or(domain.Clip(strings.TrimSpace(string(stderr.kept)), 2000), fmt.Sprintf("git %s: %v", c.args[0], err))}
	}
	return stdout.text.String(), err
}

// maxGathered fits the listing of a million files. A commit of a few bytes can stand for far more.
const maxGathered = 128 << 20

var errTooMuch = domain.Problemf(domain.CodeTooLarge, "the repository's list of files, commit messages or changes is over the limit of 128 MiB").
	Then("Keep generated files out of git.")

// gathered is the output that run returns.
type gathered struct {
	text       strings.Builder
	overflowed bool
}

func (g *gathered) Write(p []byte) (int, error) {
	if g.overflowed = g.overflowed || g.text.Len()+len(p) > maxGathered; g.overflowed {
		return 0, errTooMuch
	}
	return g.text.Write(p)
}

// line runs a call that prints one line.
func (c call) line(ctx context.Context) (string, error) {
	out, err := c.run(ctx)
	return strings.TrimSuffix(out, "\n"), err
}

// refused reports whether git ran and said no.
func refused(err error) bool {
	return errors.As(err, new(*gitError))
}

func splitNUL(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
