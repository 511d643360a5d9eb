package repo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentos/internal/redact"
	"agentos/internal/repo"
	"agentos/internal/repo/repotest"
)

func mirrored(t *testing.T, mirrors *repo.Mirrors, source repotest.Repo, commit string) repo.Mirror {
	t.Helper()
	checkout, err := mirrors.Import(t.Context(), repo.Origin{Source: source.Dir, Ref: commit})
	if err != nil {
		t.Fatal(err)
	}
	return mirrors.Get(checkout.Repo.ID)
}

func TestEachFileGetsItsOwnLinesWhateverTheyHold(t *testing.T) {
	const secret = "made-up-secret-77x"
	source, redactor := repotest.New(t, repotest.Files{"becomes a link": "text\n", "edited": "1\n2\n3\n4\n5\n6\n-- a/x\n", "gone": "old\n"}), redact.New()
	redactor.Add(secret)
	base, link := source.Head(), filepath.Join(source.Dir, "becomes a link")
	source.Git("rm", "--quiet", "gone", "becomes a link")
	if err := os.Symlink("edited", link); err != nil {
		t.Fatal(err)
	}
	commit := source.Commit(repotest.Files{
		"binary": "\x00\x01", "edited": "1\n2\n3\n4\n5\n6\ndiff --git a/x b/x\n@@ -1 +1 @@", "empty": "", "long": strings.Repeat("x\n", 5000),
		"odd\n\"name": secret + "\n", "wide": strings.Repeat("y", 1<<20) + "\nz\n",
	})
	patches, err := mirrored(t, repo.NewMirrors(t.TempDir()), source, commit).Patches(t.Context(), base, commit, redactor)
	var got []string
	for _, p := range patches {
		var lines []string
		for _, hunk := range p.Hunks {
			for _, line := range hunk.Lines {
				lines = append(lines, fmt.Sprintf("%d/%d %.18s", line.Old, line.New, line.Text))
			}
		}
		got = append(got, fmt.Sprintf("%q %s +%d -%d %t %t %q", p.Path, p.Status, p.Added, p.Removed, p.Binary, p.Truncated, lines[max(0, len(lines)-4):]))
	}
	want := fmt.Sprintf(`"becomes a link" modified +1 -1 false false ["1/0 text" "0/1 edited"]
"binary" added +0 -0 true false []
"edited" modified +2 -1 false false ["6/6 6" "7/0 -- a/x" "0/7 diff --git a/x b/x" "0/8 @@ -1 +1 @@"]
"empty" added +0 -0 false false []
"gone" deleted +0 -1 false false ["1/0 old"]
"long" added +5000 -0 false true ["0/2997 x" "0/2998 x" "0/2999 x" "0/3000 x"]
"odd\n\"name" added +1 -0 false false ["0/1 %s"]
"wide" added +2 -0 false true ["0/1 yyyyyyyyyyyyyyyyyy" "0/2 z"]`, redactor.String(secret))
	if err != nil || strings.Join(got, "\n") != want {
		t.Errorf("%v, and got:\n%s\nwant:\n%s", err, strings.Join(got, "\n"), want)
	}
}

func TestAnExpiredCommitLeavesTheDiskUnlessItWasImportedAgain(t *testing.T) {
	dir, source := t.TempDir(), repotest.New(t, repotest.Files{"a": "1"})
	mirrors, base := repo.NewMirrors(dir), source.Head()
	var rivals []string
	for _, content := range []string{"2", "3"} {
		source.Git("checkout", "--quiet", "--detach", base)
		rivals = append(rivals, source.Commit(repotest.Files{"a": content}))
		mirrored(t, mirrors, source, source.Head())
	}
	week := time.Now().AddDate(0, 0, -7)
	if err := filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error { return os.Chtimes(path, week, week) }); err != nil {
		t.Fatal(err)
	}
	mirror := mirrored(t, mirrors, source, rivals[1])
	expired, err := mirror.Expire(t.Context(), rivals, week.Add(time.Hour), false)
	if err != nil || expired != 1 || mirror.Descends(t.Context(), rivals[0], base) || !mirror.Descends(t.Context(), rivals[1], base) {
		t.Errorf("%d expired, %v; the first should be gone, and the second whole", expired, err)
	}
}
