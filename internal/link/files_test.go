//go:build linux

package link_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/sys/unix"

	"agentos/internal/link"
)

func TestFilesRoundTrip(t *testing.T) {
	m := connect(t)
	for _, size := range []int64{0, 3 << 20} {
		content := make([]byte, size)
		_, _ = rand.Read(content)
		var back bytes.Buffer
		must(t, m.WriteFile(t.Context(), "new/folder/file", 0o777, bytes.NewReader(content)), m.ReadFile(t.Context(), "new/folder/file", size, &back))
		info, err := os.Stat(m.dir + "/new/folder/file")
		if err != nil || info.Mode() != 0o777 || !bytes.Equal(back.Bytes(), content) {
			t.Errorf("%d bytes: got %d back, %v, error %v", size, back.Len(), info, err)
		}
	}
}

func TestReadFileRefusals(t *testing.T) {
	m := connect(t)
	must(t, os.WriteFile(m.dir+"/five", []byte("12345"), 0o600), unix.Mkfifo(m.dir+"/fifo", 0o600))
	for path, want := range map[string]error{"missing": fs.ErrNotExist, "five/below": fs.ErrNotExist, "five": link.ErrTooLarge} {
		if err := m.ReadFile(t.Context(), path, 4, io.Discard); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
	for _, path := range []string{"fifo", ".", "/dev/zero"} {
		if err := m.ReadFile(t.Context(), path, 4, io.Discard); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("%s: got %v", path, err)
		}
	}
	must(t, m.Err())
}

func TestFailedWriteChangesNothing(t *testing.T) {
	m := connect(t)
	must(t, m.WriteFile(t.Context(), "file", 0o600, strings.NewReader("old")))
	cause := errors.New("source failed")
	if err := m.WriteFile(t.Context(), "file", 0o600, io.MultiReader(strings.NewReader("new"), iotest.ErrReader(cause))); !errors.Is(err, cause) {
		t.Errorf("got %v, want %v", err, cause)
	}
	if err := m.WriteFile(t.Context(), "file/below", 0o600, endless{}); err == nil || !strings.Contains(err.Error(), "not a directory") {
		t.Errorf("writing below a file: %v", err)
	}
	content, _ := os.ReadFile(m.dir + "/file")
	if entries, _ := os.ReadDir(m.dir); len(entries) != 1 || string(content) != "old" {
		t.Errorf("the folder holds %v, and the file %q", entries, content)
	}
}
