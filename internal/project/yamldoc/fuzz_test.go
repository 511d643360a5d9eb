package yamldoc

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"agentos/internal/domain"
)

func FuzzAnEditChangesItsOwnKeyAlone(f *testing.F) {
	for _, text := range []string{
		"", "# only a comment", "a:\n  b: 1 # one\n  c: |\n    # text\nd: [x, y]\n", "x: &x {b: 1}\na: *x\n", "a:\n  <<: {b: 1, c: 2}\r\n",
		"\ufeff---\n? a\n: {b: ~}\n...\n", "a: &a [*a]", "a: 1\na: 2", "\ta: 1",
	} {
		f.Add([]byte(text), "yes: \n  # no\n")
	}
	f.Fuzz(func(t *testing.T, content []byte, value string) {
		before, err := Parse("f", content)
		if err != nil && !errors.As(err, new(*domain.Problem)) {
			t.Fatalf("a private error: %v", err)
		}
		if err != nil || before.Err() != nil || !domain.IsText(value) {
			return
		}
		edited, err := Set("f", content, []string{"a", "b"}, value)
		if err != nil {
			if !strings.Contains(err.Error(), "cannot be written") {
				t.Fatal(err)
			}
			return
		}
		after, err := Parse("f", edited)
		if err != nil || after.Err() != nil {
			t.Fatalf("%q became %q, which cannot be read", content, edited)
		}
		want := before.Written(nil).(map[string]any)
		inner, isMapping := want["a"].(map[string]any)
		if !isMapping {
			inner = map[string]any{}
		}
		inner["b"], want["a"] = value, inner
		if got := after.Written(nil); !reflect.DeepEqual(got, want) {
			t.Errorf("%q became %q: got %#v, want %#v", content, edited, got, want)
		}
	})
}
