package e2e

import (
	"os"
	"strings"
	"testing"

	"agentos/internal/repo/repotest"
)

// laptop is a machine that is logged in to the world's server.
func (w *world) laptop() *world {
	token, laptop := w.agentos(0, "token", "create").stdout, w.machine("laptop")
	laptop.feeding(token, 0, "login", w.server().URL)
	return laptop
}

func TestALaptopUploadsItsCommitsAndGetsTheResultBack(t *testing.T) {
	w := newWorld(t, broken)
	library := repotest.New(t, repotest.Files{"value": "41\n"})
	w.repo.Git("-c", "protocol.file.allow=always", "submodule", "add", library.Dir, "lib")
	repotest.At(t, w.repo.Dir+"/lib").Commit(repotest.Files{"value": "42\n"}) // which is nowhere else
	w.repo.Commit(repotest.Files{"more.txt": "unpushed\n"})
	w.repo.Git("tag", "--annotate", "--message", "One", "v1")
	laptop := w.laptop()
	expectText(t, laptop.feeding("aos_wrong", 1, "login", w.server().URL).stderr, "no valid token")
	expectText(t, laptop.feeding("x", 2, "login", "http://agentos.example").stderr, "plain HTTP")
	info, err := os.Stat(laptop.home.Path("login.json"))
	w.must(err)
	expect(t, "the token's mode", info.Mode(), 0o600)

	const agent = "cp lib/value answer.txt; git describe >version.txt"
	goal := laptop.run(0, agent)
	expect(t, "branches before the checkout", w.repo.Git("branch", "--list", "agentos/*"), "")
	expectText(t, laptop.agentos(0, "goal", "show", goal.ID).stdout, "agentos checkout "+goal.ID)
	goal.Branch = parse[struct{ Branch string }](w, laptop.agentos(0, "checkout", goal.ID, "--json").stdout).Branch
	expect(t, "the result", w.onBranch(goal, "answer.txt")+w.onBranch(goal, "version.txt")+w.onBranch(goal, "more.txt"), "42v1unpushed")
	expect(t, "the laptop has a server", laptop.home.Owned(), false)

	run := func() string {
		return laptop.agentos(0, "run", "Again", "--command", agent, "--check", fixedCheck).stderr
	}
	expect(t, "the same commit is sent again", strings.Contains(run(), "Uploading"), false)
	w.repo.Commit(repotest.Files{"more.txt": "later\n"})
	expect(t, "uploads of a later commit", strings.Count(run(), "Uploading"), 1)

	laptop.agentos(0, "logout")
	laptop.agentos(1, "goal", "show", goal.ID)
	laptop.agentos(0, "stop")
}

func TestALaptopStartsATemplateOnAShallowClone(t *testing.T) {
	w := newWorld(t, broken)
	w.repo.Commit(repotest.Files{"more.txt": "second\n"})
	shallow := t.TempDir()
	w.repo.Git("clone", "--depth=1", "file://"+w.repo.Dir, shallow)
	w.repo = repotest.At(t, shallow)
	laptop := w.laptop()
	laptop.declare("agents: {fixer: {inherits: true, command: '%s'}}\ntemplates: {mend: {steps: [{name: Mend, agent: fixer, prompt: Mend it., repo: write}]}}", fix)
	task := laptop.taskCommand(0, "task", "create", "--template", "mend", "--follow")
	branch := parse[struct{ Branch string }](w, laptop.agentos(0, "checkout", task.ID, "--json").stdout).Branch
	expect(t, "the result", w.repo.Git("show", branch+":answer.txt"), "42")
}
