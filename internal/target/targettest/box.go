// Package targettest is the conformance suite that every target passes, and
// helpers for tests that use sandboxes.
package targettest

import (
	"strings"
	"testing"

	"agentos/internal/link"
	"agentos/internal/target"
)

// Box is a sandbox with its link.
type Box struct {
	*link.Link
	Sandbox target.Sandbox
	t       testing.TB
}

// Start starts a sandbox that is closed when the test ends, if not before.
func Start(t testing.TB, on target.Target, spec target.Spec) *Box {
	t.Helper()
	sandbox, err := on.Start(t.Context(), spec)
	if err != nil {
		t.Fatalf("start a sandbox on %s: %v", spec.Volume, err)
	}
	guest, err := link.Connect(t.Context(), sandbox)
	if err != nil {
		t.Fatalf("connect to the sandbox on %s: %v", spec.Volume, err)
	}
	t.Cleanup(func() { _ = guest.Close() })
	return &Box{Link: guest, Sandbox: sandbox, t: t}
}

// Layer seals what a script leaves in an empty volume.
func Layer(t testing.TB, on target.Target, name, script string) {
	t.Helper()
	box := Start(t, on, target.Spec{Volume: name + "-draft"})
	box.Must(script)
	_ = box.Close()
	if err := on.Seal(t.Context(), name+"-draft", name); err != nil {
		t.Fatalf("seal %s: %v", name, err)
	}
}

// Shell is a command that runs script with a minimal environment.
func Shell(script string) link.Command {
	return link.Command{
		Args: []string{"sh", "-c", script},
		Env:  []string{"PATH=/usr/bin:/bin:/usr/sbin:/sbin", "HOME=" + target.Home},
	}
}

// Try runs a script, and returns its output and errors, trimmed, with its exit code.
func (b *Box) Try(script string) (string, int) {
	b.t.Helper()
	var output strings.Builder
	command := Shell(script)
	command.Stdout, command.Stderr = &output, &output
	code, err := b.Run(b.t.Context(), command)
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, &output)
	}
	return strings.TrimSpace(output.String()), code
}

// Must runs a script in which every command has to succeed, and returns its output.
func (b *Box) Must(script string) string {
	b.t.Helper()
	output, code := b.Try("set -e; " + script)
	if code != 0 {
		b.t.Fatalf("%s: exit code %d\n%s", script, code, output)
	}
	return output
}

// Want checks a script's output.
func (b *Box) Want(script, want string) {
	b.t.Helper()
	if got := b.Must(script); got != want {
		b.t.Errorf("%s:\n got %q\nwant %q", script, got, want)
	}
}

// Refuses checks that a script fails, and not for want of a program.
func (b *Box) Refuses(script string) {
	b.t.Helper()
	if output, code := b.Try(script); code == 0 || code == 127 {
		b.t.Errorf("%s: exit code %d, want a refusal\n%s", script, code, output)
	}
}
