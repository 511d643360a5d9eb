package repo

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"agentos/internal/domain"
)

func FuzzAFilesLinesStayItsOwn(f *testing.F) {
	f.Add("diff --git a/x b/x\n@@ -1 +1 @@\nBinary files a and b differ\n\\ No newline")
	f.Add("\n++ b/y\n" + strings.Repeat("x", 20<<10))
	f.Fuzz(func(t *testing.T, content string) {
		lines := strings.Split(content, "\n")
		text := fmt.Sprintf("diff --git a/a b/a\n+++ b/a\n@@ -0,0 +1,%d @@\n+%s\ndiff --git a/b b/b\n@@ -1 +0,0 @@\n-gone\n", len(lines), strings.Join(lines, "\n+"))
		patches := make([]FilePatch, 2)
		if err := errors.Join(readPatches(strings.NewReader(text), patches), readPatches(strings.NewReader(content), make([]FilePatch, 1))); err != nil {
			t.Fatal(err)
		}
		first, second := patches[0], patches[1]
		if first.Binary || len(first.Hunks) != 1 || first.Hunks[0].NewLines != min(len(lines), maxFileLines) || len(second.Hunks) != 1 || second.Hunks[0].Lines[0].Text != "gone" {
			t.Fatalf("%q is read as %+v", content, patches)
		}
		for i, line := range first.Hunks[0].Lines {
			if line.Kind != "added" || line.New != i+1 || !strings.HasPrefix(lines[i], line.Text) || line.Text != strings.TrimSuffix(lines[i], "\r") && !first.Truncated {
				t.Errorf("line %d, %q, is read as %+v", i+1, lines[i], line)
			}
		}
	})
}

func FuzzAnUploadWithoutItsObjectsKeepsNothing(f *testing.F) {
	id := strings.Repeat("a", 40)
	// A pack of no objects.
	const pack = "PACK\x00\x00\x00\x02\x00\x00\x00\x00\x02\x9d\x08\x82\x3b\xd8\xa8\xea\xb5\x10\xad\x6a\xc7\x5c\x82\x3c\xfd\x3e\xd3\x1e"
	for _, header := range []string{
		`{"commits":["ID"]}`, `{"commits":["--all"]}`, `{"commits":["ID"],"have":"../../x"}`, `{"commits":["ID"],"tags":{"a\u0000":"ID"},"shallow":["ID"]}`, `{"commits":[]}`, `null`,
	} {
		f.Add(strings.ReplaceAll(header, "ID", id))
	}
	f.Fuzz(func(t *testing.T, header string) {
		dir, source := t.TempDir(), UploadSource("laptop", "/app")
		mirrors := NewMirrors(dir + "/repos")
		_, err := mirrors.Receive(t.Context(), source, strings.NewReader(header+"\n"+pack))
		held, _ := mirrors.Held(t.Context(), source)
		if beside, _ := os.ReadDir(dir); !errors.As(err, new(*domain.Problem)) || len(held) > 0 || len(beside) > 1 {
			t.Errorf("%q: %v, with %q kept and %v written", header, err, held, beside)
		}
	})
}

func TestGitsOutputIsGatheredUpToItsLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("pipes 256 MiB")
	}
	for size, want := range map[int]error{maxGathered: nil, maxGathered + 1: errTooMuch} {
		_, err := call{dir: "/", args: []string{"-c", fmt.Sprintf("alias.zeros=!head -c %d /dev/zero", size), "zeros"}}.run(t.Context())
		if !errors.Is(err, want) {
			t.Errorf("%d bytes: got %v, want %v", size, err, want)
		}
	}
}
