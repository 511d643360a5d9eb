//go:build linux

package tree_test

import (
	"bytes"
	"os/exec"
	"testing"

	"agentos/internal/guest/tree"
)

func TestAnArchiveKeepsHardLinksAndAHigherLayerChangesOnlyOneName(t *testing.T) {
	shell := func(dir, script string) string {
		command := exec.Command("sh", "-ec", script)
		command.Dir = dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
	var archives bytes.Buffer
	for _, script := range []string{"echo low >a; ln a b; ln a c; mkfifo fifo", "echo high >c"} {
		layer := t.TempDir()
		shell(layer, script)
		if err := tree.Pack(&archives, layer); err != nil {
			t.Fatal(err)
		}
	}
	whole, cut := t.TempDir(), bytes.NewReader(archives.Bytes()[:514])
	if tree.Unpack(t.TempDir(), cut, 2) == nil {
		t.Error("half a file passed for a whole one")
	}
	if err := tree.Unpack(whole, &archives, 2); err != nil {
		t.Fatal(err)
	}
	if got, want := shell(whole, "stat -c '%n %h' *; cat *"), "a 2\nb 2\nc 1\nlow\nlow\nhigh\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
