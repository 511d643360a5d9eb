package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agentos/internal/backend/claude"
	"agentos/internal/backend/harness/harnesstest"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
)

func TestBadInputIsRefusedBeforeAnyMoneyIsSpent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prepare func(*world)
		flags   []string
		status  int
		says    []string
	}{
		"no repository": {prepare: func(w *world) { w.repo.Dir = w.env["HOME"] }, status: 1, says: []string{"not in a git repository", "--repo"}},
		"no commits":    {prepare: func(w *world) { w.repo = repotest.New(w.t, nil) }, status: 1, says: []string{"has no commits", "git commit"}},
		"no key":        {prepare: func(w *world) { delete(w.env, "ANTHROPIC_API_KEY") }, status: 1, says: []string{"no API key", "ANTHROPIC_API_KEY"}},
		"no harness":    {prepare: func(w *world) { w.env["PATH"] = onlyPrograms(w, "git", "bwrap") }, status: 1, says: []string{"Claude Code is not installed", "agentos harness install"}},
		"no isolation": {
			prepare: func(w *world) {
				w.env["PATH"], w.env["DOCKER_HOST"] = strings.Split(w.env["PATH"], ":")[0]+":"+onlyPrograms(w, "git"), "unix://"+w.root+"/none"
			},
			status: 1, says: []string{"bubblewrap", "install"},
		},
		"broken settings":     {prepare: func(w *world) { w.configure("dailyBudgit: 5\n") }, status: 1, says: []string{"config.yml", "dailyBudgit"}},
		"a missing path":      {flags: []string{"--repo", "nowhere"}, status: 1, says: []string{"nowhere"}},
		"an unknown model":    {flags: []string{"--model", "gpt-9"}, status: 1, says: []string{`"gpt-9" has no price`, "claude-sonnet-5-6"}},
		"an unknown backend":  {flags: []string{"--backend", "hal"}, status: 2, says: []string{"no backend", "claude-code"}},
		"an unknown target":   {flags: []string{"--target", "moon"}, status: 2, says: []string{"no target", "bubblewrap"}},
		"an unknown project":  {flags: []string{"--project", "acme"}, status: 1, says: []string{`no project "acme"`}},
		"a missing program":   {flags: []string{"--check", "cd . && nosuchrunner --all"}, status: 1, says: []string{"nosuchrunner", "not installed", "PATH"}},
		"a failing setup":     {flags: []string{"--setup", "echo out of cheese; exit 7"}, status: 1, says: []string{"setup failed with exit status 7", "out of cheese"}},
		"an empty check":      {flags: []string{"--check", " "}, status: 2, says: []string{"check is empty"}},
		"an unclosed quote":   {flags: []string{"--check", "echo 'x"}, status: 2, says: []string{"echo 'x"}},
		"a budget of 0":       {flags: []string{"--budget", "0"}, status: 2, says: []string{"budget must be above zero", "--budget 5"}},
		"a budget of NaN":     {flags: []string{"--budget", "NaN"}, status: 2, says: []string{"not an amount"}},
		"a budget of a cent":  {flags: []string{"--budget", "0.01"}, status: 3, says: []string{"Stopped (spend)", "--budget"}},
		"a timeout of 5":      {flags: []string{"--timeout", "5"}, status: 2, says: []string{"such as 90s"}},
		"a URL as a host":     {flags: []string{"--allow-host", "https://example.com/x"}, status: 2, says: []string{"example.com"}},
		"an unquoted goal":    {flags: []string{"please"}, status: 2, says: []string{"in quotes"}},
		"a flag that is none": {flags: []string{"--bugdet", "5"}, status: 2, says: []string{"unknown flag", "agentos run --help"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, broken).withClaude().script(scripted.Sequence(scripted.Bash(fix)))
			if c.prepare != nil {
				c.prepare(w)
			}
			out := w.agentos(c.status, append([]string{"run", "Find the answer", "--check", fixedCheck}, c.flags...)...)
			expectText(t, out.String(), c.says...)
			expect(t, "model calls", len(w.provider.Requests()), 0)
		})
	}
}

// onlyPrograms returns a PATH with nothing else on it.
func onlyPrograms(w *world, names ...string) string {
	dir := w.t.TempDir()
	for _, name := range names {
		path, err := exec.LookPath(name)
		w.must(errors.Join(err, os.Symlink(path, filepath.Join(dir, name))))
	}
	return dir
}

func TestExportingWhatWasMissingJustWorks(t *testing.T) {
	w := newWorld(t, broken).withClaude()
	args := []string{"run", "Find the answer", "--check", "mytool"}
	expectText(t, w.agentos(1, args...).stderr, "no API key")
	expectText(t, w.agentos(1, "doctor").stdout, "✗ provider", "✓ sandbox", "✓ harness")
	pid := w.server().PID

	w.script(scripted.Sequence(scripted.Bash(fix)))
	expectText(t, w.agentos(1, args...).stdout, "needs mytool")
	tools := repotest.At(t, filepath.Join(w.env["HOME"], "tools"))
	tools.Write(repotest.Files{"mytool": "#!/bin/sh\nexec ./check.sh\n"})
	w.env["PATH"] += ":" + tools.Dir
	w.agentos(0, args...)
	w.agentos(0, "doctor")
	expect(t, "the server's process", w.server().PID, pid)
}

func TestASpecIsReadAsPeopleSaveIt(t *testing.T) {
	w := newWorld(t, broken)
	const want = "# Größe\n\nMake it 42."
	for name, content := range map[string]string{
		"plain":  want + "\n",
		"CRLF":   "\ufeff# Größe\r\n\r\nMake it 42.\r\n",
		"UTF-16": "\xff\xfe#\x00 \x00G\x00r\x00\xf6\x00\xdf\x00e\x00\n\x00\n\x00" + strings.Join(strings.Split("Make it 42.", ""), "\x00") + "\x00",
	} {
		w.repo.Write(repotest.Files{"spec.md": content})
		goal := w.goal(0, "goal", "create", "--spec", "spec.md", "--command", fix, "--check", fixedCheck)
		expect(t, name, goal.Objective+"|"+goal.Title, want+"|Größe")
		expect(t, "attempts before approval", len(w.detail(goal).Attempts), 0)
		expect(t, "status after it", w.goal(0, "goal", "approve", goal.ID).Status, domain.Completed)
	}
	w.repo.Write(repotest.Files{"spec.md": "Gr\xf6\xdfe"})
	expectText(t, w.agentos(2, "goal", "create", "--spec", "spec.md").stderr, "not UTF-8")
}

func TestItWorksForAnOrdinaryUser(t *testing.T) {
	w := newWorld(t, broken).script(scripted.Sequence(scripted.Bash("id -u >uid.txt; " + fix))).withClaude()
	// Run by an ordinary user, every other test shows this. Under root, this one steps down.
	if os.Geteuid() == 0 {
		const uid = 54321
		harness := filepath.Dir(harnesstest.Install(t, claude.Release).Pinned())
		w.must(exec.Command("cp", "-r", harness, filepath.Join(w.env["HOME"], "bin")).Run())
		w.env["PATH"] = filepath.Join(w.env["HOME"], "bin") + ":/usr/bin:/bin"
		w.must(exec.Command("chown", "-R", "54321:54321", filepath.Dir(w.root)).Run())
		w.as = &syscall.Credential{Uid: uid, Gid: uid}
	}
	goal := w.goal(0, "run", "Find the answer", "--check", fixedCheck, "--setup", "mkdir -m 500 ~/readonly")
	w.expectClean(goal, "")
	if w.as != nil {
		w.must(exec.Command("chown", "-R", "0:0", w.repo.Dir).Run())
	}
	expect(t, "the agent was root", w.onBranch(goal, "uid.txt") == "0", false)
}
