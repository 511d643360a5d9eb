//go:build linux

// Package bwraptest gives tests real bubblewrap sandboxes.
package bwraptest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"agentos/internal/guest/tree"
	"agentos/internal/target/bubblewrap"
)

// GuestVariable names a ready-made guest, for a test process that cannot run go.
const GuestVariable = "AGENTOS_TEST_GUEST"

// New returns a target with a state folder of its own. The test must close its sandboxes.
func New(t testing.TB) *bubblewrap.Target {
	t.Helper()
	return NewWith(t, bubblewrap.Config{})
}

// NewWith is New with settings. It fills in Dir and Guest if they are empty.
func NewWith(t testing.TB, config bubblewrap.Config) *bubblewrap.Target {
	t.Helper()
	if config.Dir == "" {
		config.Dir = Dir(t)
	}
	if config.Guest == "" {
		config.Guest = Guest(t)
	}
	target, err := bubblewrap.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// Dir returns a private temporary folder. Unlike t.TempDir, it can be cleaned up
// when it holds volumes, whose folders may have any mode.
func Dir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "state")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := tree.Remove(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Guest returns the path of a static agentos-guest that is built from this checkout.
func Guest(t testing.TB) string {
	t.Helper()
	path, err := buildGuest()
	if err != nil {
		t.Fatalf("build agentos-guest: %v", err)
	}
	return path
}

// The environment is taken early, since tests may change HOME, PATH and the working folder.
var (
	startEnv       = os.Environ()
	startDir, _    = os.Getwd()
	goProgram, _   = exec.LookPath("go")
	cacheDir, _    = os.UserCacheDir()
	readyMadeGuest = os.Getenv(GuestVariable)
)

// buildGuest keeps one binary for each checkout, which go leaves alone while it is up to date.
var buildGuest = sync.OnceValues(func() (string, error) {
	if readyMadeGuest != "" {
		return readyMadeGuest, nil
	}
	if goProgram == "" || cacheDir == "" {
		return "", errors.New("go must be on the PATH, and HOME must be set")
	}
	checkout := startDir
	for checkout != "/" {
		if _, err := os.Stat(filepath.Join(checkout, "go.mod")); err == nil {
			break
		}
		checkout = filepath.Dir(checkout)
	}
	dir := filepath.Join(cacheDir, "agentos-test", fmt.Sprintf("%.8x", sha256.Sum256([]byte(checkout))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock")) // packages are tested in parallel
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "agentos-guest")
	build := exec.Command(goProgram, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/agentos-guest")
	build.Dir, build.Env = checkout, append(startEnv, "CGO_ENABLED=0", "GOFLAGS=")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, os.Chmod(path, 0o755)
})
