package files_test

import (
	"mime"
	"path"
	"strings"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/files"
)

func FuzzAPathHasOneSpelling(f *testing.F) {
	for _, name := range []string{"wiki//./a.md", "/a/../b", "/e\u0301", "/a\r\nSet-Cookie: x", "/\u202egpj.exe", `/-rf "x";%00`, ""} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, given string) {
		clean, err := files.Clean(given)
		if err != nil {
			return
		}
		if again, err := files.Clean(clean); err != nil || again != clean || clean != path.Clean("/"+clean) || domain.Visible(clean) != clean || strings.ContainsAny(clean, "\n\t") {
			t.Errorf("%q is %q, and then %q (%v)", given, clean, again, err)
		}
		header := mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(clean)})
		if _, read, err := mime.ParseMediaType(header); err != nil || len(read) != 1 || read["filename"] != path.Base(clean) {
			t.Errorf("%q is downloaded as %q (%v)", clean, header, err)
		}
	})
}
