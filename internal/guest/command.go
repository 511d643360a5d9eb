//go:build linux

package guest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agentos/internal/link"
)

// A shell's exit codes for a command that never ran.
const (
	exitCannotStart = 126
	exitNotFound    = 127
)

var errNotFound = errors.New("command not found")

func (r *reaper) run(ctx context.Context, c link.Command) int {
	code, err := r.execute(ctx, c)
	if err == nil {
		return code
	}
	fmt.Fprintln(c.Stderr, err)
	if errors.Is(err, errNotFound) {
		return exitNotFound
	}
	return exitCannotStart
}

func (r *reaper) execute(ctx context.Context, c link.Command) (int, error) {
	if len(c.Args) == 0 {
		return 0, fmt.Errorf("no program was named: %w", errNotFound)
	}
	if c.Dir != "" {
		if _, err := os.Stat(c.Dir + "/"); err != nil {
			return 0, fmt.Errorf("%s: cannot run in %s: %w", c.Args[0], c.Dir, errors.Unwrap(err))
		}
	}
	env, path := environment(c.Env)
	program, err := lookPath(c.Args[0], path, c.Dir)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", c.Args[0], err)
	}

	var pipes pipes
	defer pipes.finish()
	files, err := pipes.connect(c)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", c.Args[0], err)
	}
	pid, exited, err := r.start(program, c.Args, &syscall.ProcAttr{
		Dir: c.Dir, Env: env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	pipes.closeChildEnds()
	if errors.Is(err, fs.ErrNotExist) {
		err = errNotFound // or the interpreter that it names is missing
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", c.Args[0], err)
	}

	select {
	case code := <-exited:
		return code, nil
	case <-ctx.Done():
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		return <-exited, nil
	}
}

// environment keeps the last entry of each name, since programs disagree on which
// of two counts, and returns the PATH among them.
func environment(entries []string) (env []string, path string) {
	seen := map[string]bool{}
	for _, entry := range slices.Backward(entries) {
		name, value, _ := strings.Cut(entry, "=")
		if seen[name] {
			continue
		}
		seen[name] = true
		env = append(env, entry)
		if name == "PATH" {
			path = value
		}
	}
	slices.Reverse(env)
	return env, path
}

// lookPath differs from exec.LookPath in using the command's PATH and folder. A
// relative result is relative to dir.
func lookPath(name, path, dir string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, folder := range filepath.SplitList(path) {
		program := filepath.Join(folder, name)
		location := program
		if !filepath.IsAbs(program) {
			location = filepath.Join(dir, program)
		}
		if info, err := os.Stat(location); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return program, nil
		}
	}
	return "", errNotFound
}
