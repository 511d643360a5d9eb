// Package harnesstest gives tests the real, pinned harnesses. It never uses one from the PATH.
package harnesstest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"agentos/internal/backend/harness"
)

// Install returns a release that is installed in the user's cache folder.
func Install(t testing.TB, release harness.Release) harness.Harness {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	h := harness.Harness{Release: release, Dir: filepath.Join(cache, "agentos-tests")}
	if err := os.MkdirAll(h.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	oneDownload := flock.New(filepath.Join(h.Dir, release.Backend+".lock"))
	if err := oneDownload.Lock(); err != nil {
		t.Fatal(err)
	}
	defer oneDownload.Close()
	if err := h.Install(t.Context(), harness.Registry()); err != nil {
		t.Fatal(err)
	}
	return h
}
