// Package claudetest gives tests the real, pinned Claude Code. It never uses one from the PATH.
package claudetest

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"agentos/internal/backend/claude"
)

// Backend returns a backend whose pinned harness is installed, in the user's cache folder.
func Backend(t testing.TB) claude.Backend {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	backend := claude.Backend{Dir: filepath.Join(cache, "agentos-tests")}
	if err := os.MkdirAll(backend.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	oneDownload := flock.New(filepath.Join(backend.Dir, "lock"))
	if err := oneDownload.Lock(); err != nil {
		t.Fatal(err)
	}
	defer oneDownload.Close()
	if err := backend.Install(t.Context(), cmp.Or(os.Getenv("NPM_CONFIG_REGISTRY"), claude.Registry)); err != nil {
		t.Fatal(err)
	}
	return backend
}
