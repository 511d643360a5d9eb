//go:build linux

package tree_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"agentos/internal/guest/tree"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// nest makes locked folders inside each other, past any limit on a path's length.
func nest(t *testing.T, top string, depth int) {
	t.Helper()
	must(t, os.Mkdir(top, 0o700))
	parent, err := unix.Open(top, unix.O_DIRECTORY, 0)
	must(t, err)
	for range depth {
		must(t, unix.Mkdirat(parent, "a-long-name", 0o700))
		child, err := unix.Openat(parent, "a-long-name", unix.O_DIRECTORY, 0)
		must(t, err, unix.Fchmod(parent, 0), unix.Close(parent))
		parent = child
	}
	must(t, unix.Close(parent))
}

func TestDepth(t *testing.T) {
	for depth, want := range map[int]error{tree.MaxDepth: nil, 3 * tree.MaxDepth: tree.ErrTooDeep} {
		dir := t.TempDir()
		source, copied := filepath.Join(dir, "source"), filepath.Join(dir, "copy")
		nest(t, source, depth)
		if _, err := tree.Usage(t.Context(), source); !errors.Is(err, want) {
			t.Errorf("measure %d deep: %v", depth, err)
		}
		if err := tree.Copy(t.Context(), copied, []string{source}); !errors.Is(err, want) {
			t.Errorf("copy %d deep: %v", depth, err)
		}
		must(t, tree.Remove(source), tree.Remove(copied), tree.Remove(copied), os.Remove(dir))
	}
}

func TestLinksHolesAndFIFOs(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	const megabyte = 1 << 20
	must(t, os.Mkdir(at("outside"), 0o700), os.WriteFile(at("outside/file"), make([]byte, 4*megabyte), 0o600),
		os.Mkdir(at("low"), 0o700), os.Symlink(at("outside"), at("low/link")), os.Symlink(at("outside"), at("low/replaced")),
		os.MkdirAll(at("high/replaced/new"), 0o700), unix.Mkfifo(at("low/fifo"), 0o600),
		os.WriteFile(at("low/file"), make([]byte, megabyte), 0o600), os.Link(at("low/file"), at("low/same")),
		os.WriteFile(at("low/sparse"), []byte("start"), 0o600), os.Truncate(at("low/sparse"), 16*megabyte))
	must(t, tree.Copy(t.Context(), at("copy"), []string{at("low"), at("high")}))

	for name, megabytes := range map[string]int64{"low": 1, "copy": 2} {
		if used, err := tree.Usage(t.Context(), at(name)); used/megabyte != megabytes || err != nil {
			t.Errorf("%s uses %d bytes, error %v; want about %d MiB", name, used, err, megabytes)
		}
	}
	if sparse, err := os.ReadFile(at("copy/sparse")); len(sparse) != 16*megabyte || string(sparse[:5]) != "start" {
		t.Errorf("the sparse file has %d bytes, error %v", len(sparse), err)
	}
	must(t, tree.Remove(at("copy")), tree.Remove(at("low")))
	if entries, err := os.ReadDir(at("outside")); len(entries) != 1 {
		t.Errorf("the folder that was linked to holds %v, error %v", entries, err)
	}
}
