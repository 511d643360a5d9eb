package files_test

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/files"
)

func TestClean(t *testing.T) {
	longest := strings.Repeat("/"+strings.Repeat("n", files.MaxName), 4)
	for given, want := range map[string]string{
		"": "/", ".": "/", "//": "/", "a": "/a", "./a//b/./": "/a/b", "/a..b/...": "/a..b/...", "/%2e%2e/_": "/%2e%2e/_", "cafe\u0301": "/caf\u00e9", longest: longest,
	} {
		if got, err := files.Clean(given); got != want || err != nil {
			t.Errorf("%q became %q (%v), want %q", given, got, err, want)
		}
	}
	for _, given := range []string{"..", "/a/../a", "a/..", `a\b`, "a\x00", "a\nb", "\x1b[0m", "a\u0085", "a\u202eb", "\xff", longest + "/a", strings.Repeat("é", 128)} {
		if got, err := files.Clean(given); codeOf(err) != domain.CodeInvalid {
			t.Errorf("%q became %q (%v)", given, got, err)
		}
	}
}

func TestACleanPathIsFinal(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 1)), []string{"/", "/", ".", "a", "e", "\u0301", "\u0338", "\u2024", "\uff0f", "\u212b", " "}
	for range 5000 {
		var given strings.Builder
		for range random.IntN(10) {
			given.WriteString(pieces[random.IntN(len(pieces))])
		}
		clean, err := files.Clean(given.String())
		if again, _ := files.Clean(clean); err == nil && (again != clean || path.Clean("/"+clean) != clean) {
			t.Fatalf("%q became %q, and then %q", given.String(), clean, again)
		}
	}
}
