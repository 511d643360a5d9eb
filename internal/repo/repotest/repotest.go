// Package repotest makes real git repositories for tests.
package repotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps paths to contents. One that starts with "#!" is executable.
type Files map[string]string

// Repo is a checkout.
type Repo struct {
	Dir string
	t   testing.TB
}

// New returns a repository with one commit of files, or with no commit if there are none.
func New(t testing.TB, files Files, initFlags ...string) Repo {
	t.Helper()
	r := At(t, filepath.Join(t.TempDir(), "app"))
	if err := os.Mkdir(r.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	r.Git(append([]string{"init", "--quiet", "--initial-branch=main"}, initFlags...)...)
	if len(files) > 0 {
		r.Commit(files)
	}
	return r
}

// At returns the repository in dir.
func At(t testing.TB, dir string) Repo { return Repo{Dir: dir, t: t} }

// Write writes files without committing them.
func (r Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(r.Dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			r.t.Fatal(err)
		}
	}
}

// Commit writes files, commits everything, and returns the commit.
func (r Repo) Commit(files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", "A change")
	return r.Head()
}

// Head returns the commit that is checked out.
func (r Repo) Head() string { return r.Git("rev-parse", "HEAD") }

// Git runs git with none of the machine's settings, and returns its output, trimmed.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	settings := []string{"-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "protocol.file.allow=always", "-c", "safe.directory=*", "-c", "gc.auto=0"}
	git := exec.Command("git", append(settings, args...)...)
	git.Dir, git.Env = r.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0"}
	out, err := git.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}
