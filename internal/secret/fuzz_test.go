package secret

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzEveryAddedLineIsScanned(f *testing.F) {
	f.Add("++ b/other\n@@ -1 +1 @@\n\\ No newline\n-x")
	f.Add(strings.Repeat("x", 65<<10) + "\r\n")
	f.Fuzz(func(t *testing.T, content string) {
		lines := strings.Split(content, "\n")
		patch := fmt.Sprintf("+++ b/a\n@@ -0,0 +7,%d @@\n+%s\n+++ b/b\n@@ -1 +1 @@\n-old\n+new\n", len(lines), strings.Join(lines, "\n+"))
		var seen strings.Builder
		err := readAdditions(strings.NewReader(patch), func(a addition) { fmt.Fprintf(&seen, "%s:%d:%s", a.path, a.line, a.text) })
		if want := "a:7:" + content + "\nb:1:new\n"; err != nil || seen.String() != want {
			t.Errorf("got %q, want %q (%v)", &seen, want, err)
		}
		if err := readAdditions(strings.NewReader(content), func(addition) {}); err != nil {
			t.Error(err)
		}
	})
}

func TestAValueIsReadAsPeopleSaveIt(t *testing.T) {
	for saved, want := range map[string]string{
		"to ken\n": "to ken", "\ufeffto ken\r\n": "to ken", " to ken \t\n\n": "to ken", "\xff\xfet\x00o\x00\r\x00\n\x00": "to",
		"-----A-----\r\n b\r\n": "-----A-----\n b", strings.Repeat("x", MaxValue) + "\r\n": strings.Repeat("x", MaxValue),
	} {
		if got, err := ReadValue(strings.NewReader(saved)); got != want || err != nil {
			t.Errorf("%.40q: got %.40q, %v", saved, got, err)
		}
	}
	if _, err := ReadValue(strings.NewReader("token" + strings.Repeat(" ", 4*MaxValue) + "more")); err == nil {
		t.Error("the start of a value passes for the whole")
	}
}
