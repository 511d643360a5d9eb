package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// tool runs a program of this machine in dir, and returns what it said.
func (w *world) tool(dir, program string, args ...string) string {
	w.t.Helper()
	command := exec.Command(program, args...)
	command.Dir = dir
	said, err := command.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s %q: %v\n%s", program, args, err, said)
	}
	return string(said)
}

// expectInstalled demands that prefix has a program that proves a goal, with its completions, licence and manual.
func (w *world) expectInstalled(prefix string) {
	w.t.Helper()
	run := w.command("run", "Find the answer", "--check", fixedCheck, "--command", fix)
	run.Path = filepath.Join(prefix, "bin", "agentos")
	said, _ := run.CombinedOutput() // the text says it
	expectText(w.t, string(said), "Started a server", "Completed and proven")
	const otherRelease = "The running server is agentos"
	expect(w.t, "a notice of another release", strings.Contains(string(said), otherRelease), false)
	expectText(w.t, w.agentos(0, "goal", "list").stderr, otherRelease) // the tests' own program is one
	w.agentos(0, "stop")
	for file, text := range map[string]string{
		"bash-completion/completions/agentos": "__start_agentos", "fish/vendor_completions.d/agentos.fish": "complete -c agentos",
		"doc/agentos/LICENSE": "Apache License", "doc/agentos/docs/start.md": "agentos demo",
	} {
		expectText(w.t, w.read(filepath.Join(prefix, "share", file)), text)
	}
}

func newInstallWorld(t *testing.T) *world {
	t.Helper()
	if testing.Short() {
		t.Skip("links both programs again")
	}
	return newWorld(t, broken)
}

func TestMakeInstallGivesAWorkingProgram(t *testing.T) {
	w := newInstallWorld(t)
	prefix := filepath.Join(t.TempDir(), "my programs")
	expectText(t, w.tool("..", "make", "install", "PREFIX="+prefix, "VERSION=v1.2.3", "BIN="+t.TempDir()), "Add it to your PATH")
	w.expectInstalled(prefix)
	program, err := os.ReadFile(filepath.Join(prefix, "bin/agentos"))
	w.must(err)
	expect(t, "it runs text templates, and so keeps every method", bytes.Contains(program, []byte("text/template.(*state).evalField")), false)

	w.tool("..", "make", "uninstall", "PREFIX="+prefix)
	w.must(filepath.WalkDir(prefix, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("%s is left", file)
		}
		return err
	}))
}

func TestMakeDistGivesAWorkingArchiveAndPackage(t *testing.T) {
	w := newInstallWorld(t)
	dist, unpacked, packaged := t.TempDir(), t.TempDir(), t.TempDir()
	// Without its flags, the release is linked from the packages that are compiled already.
	w.tool("..", "make", "dist", "DIST="+dist, "PLATFORMS=linux/"+runtime.GOARCH, "VERSION=v1.2.3-rc1", "DIST_GOFLAGS=")
	archive, deb := "agentos_1.2.3~rc1_linux_"+runtime.GOARCH+".tar.gz", "agentos_1.2.3~rc1_"+runtime.GOARCH+".deb"
	expectText(t, w.tool(dist, "sha256sum", "--check", "SHA256SUMS"), archive+": OK", deb+": OK")
	expectText(t, w.tool(dist, "dpkg-deb", "--field", deb), "Version: 1.2.3~rc1\n", "Architecture: "+runtime.GOARCH+"\n", "Depends: git", "bubblewrap")

	w.tool(dist, "tar", "-xzf", archive, "-C", unpacked, "--strip-components", "1")
	w.tool(dist, "dpkg-deb", "--extract", deb, packaged)
	for _, prefix := range []string{unpacked, filepath.Join(packaged, "usr")} {
		w.expectInstalled(prefix)
		expect(t, "the version", w.tool(prefix, "bin/agentos", "version"), "agentos v1.2.3-rc1\n")
		expectText(t, w.read(filepath.Join(prefix, "lib/systemd/system/agentos.service")), "ExecStart=agentos serve")

		notices := w.read(filepath.Join(prefix, "share/doc/agentos/THIRD-PARTY-NOTICES"))
		linked := w.tool(prefix, "go", "version", "-m", "bin/agentos", "bin/agentos-guest")
		expectText(t, linked, "\tdep\t")
		for line := range strings.Lines(linked) {
			if dep := strings.Fields(line); dep[0] == "dep" && !strings.Contains(notices, " "+dep[1]+"@"+dep[2]+" ") {
				t.Errorf("the notices leave out %s", dep[1])
			}
		}
		expect(t, "the font's licence is there", strings.Contains(notices, "SIL OPEN FONT LICENSE"), true)
	}
	_, err := os.Stat(filepath.Join(packaged, "usr/share/zsh/vendor-completions/_agentos"))
	w.must(err)
}

func TestANewcomersSlipsAreExplained(t *testing.T) {
	w := newWorld(t, broken)
	expectText(t, w.agentos(2, "goal", "lsit").stderr, `did you mean "list"?`)
	expect(t, "a switch's values in the help", strings.Contains(w.agentos(0, "run", "--help").stdout, "true|false"), false)

	const storeIt, noRepo = "store it: agentos provider set anthropic", "none: its agent has none"
	expect(t, "advice with no key", strings.Contains(w.agentos(0, "provider", "list").stderr, storeIt), false)
	w.env["ANTHROPIC_API_KEY"] = key // the server has started without it
	expectText(t, w.agentos(0, "provider", "list").stderr, storeIt)

	card := []string{"task", "create", "Tidy up", "--agent", "senior-dev", "--draft"}
	w.agentos(0, "agent", "update", "senior-dev", "--command", "true")
	expectText(t, w.agentos(0, card...).String(), noRepo)
	w.agentos(0, "init", "--project", "acme")
	w.agentos(0, "push")
	w.agentos(0, "agent", "update", "senior-dev", "--command", "true")
	expect(t, "the warning, once it has one", strings.Contains(w.agentos(0, card...).String(), noRepo), false)
}
