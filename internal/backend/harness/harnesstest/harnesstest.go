// Package harnesstest gives tests the real, pinned harnesses. It never uses one from the PATH.
package harnesstest

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"

	"agentos/internal/backend/harness"
)

// Install is Cached, for a test.
func Install(t testing.TB, release harness.Release) harness.Harness {
	t.Helper()
	h, err := Cached(t.Context(), release)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// Cached returns a release that is installed in the user's cache folder.
func Cached(ctx context.Context, release harness.Release) (harness.Harness, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return harness.Harness{}, err
	}
	h := harness.Harness{Release: release, Dir: filepath.Join(cache, "agentos-tests")}
	if err := os.MkdirAll(h.Dir, 0o755); err != nil {
		return h, err
	}
	oneDownload := flock.New(filepath.Join(h.Dir, release.Backend+".lock"))
	if err := oneDownload.Lock(); err != nil {
		return h, err
	}
	defer oneDownload.Close()
	return h, h.Install(ctx, harness.Registry())
}
