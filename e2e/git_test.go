package e2e

import (
	"strings"
	"testing"

	"agentos/internal/repo/repotest"
)

func TestStashesAndBranchesReachTheNextAttempt(t *testing.T) {
	w := newWorld(t, broken)
	goal := w.run(0, `if git stash pop; then git merge -q --no-edit side; else
		git switch -qc side; echo kept >side.txt; git add side.txt; git commit -qm Side; git switch -q work
		`+fix+`; git stash -q; exit 1; fi`)
	expect(t, "attempts", goal.Attempts, 2)
	expect(t, "the branch's work", w.onBranch(goal, "side.txt"), "kept")
	expectText(t, w.agentos(0, "logs", goal.ID).stdout, "left work in a stash", "left work in the branch side")
}

func TestAnAgentThatEndsOnAnOldCommitLosesNothing(t *testing.T) {
	w := newWorld(t, repotest.Files{"old": ""})
	w.repo.Commit(broken)
	goal := w.run(0, fix+"; git commit -qam Fix; git checkout -q HEAD~2")
	expect(t, "the work", w.onBranch(goal, "answer.txt"), "42")
}

func TestChecksSeeFilesAsAFreshCloneHasThem(t *testing.T) {
	w := newWorld(t, broken)
	w.run(0, fix+"; echo '*.md text eol=crlf' >.gitattributes")
	w.run(3, fix+"; echo '*.sh text eol=crlf' >.gitattributes", "--max-attempts", "1")
}

func TestLineEndsThatGitWouldChangeAreNoWork(t *testing.T) {
	w := newWorld(t, with(broken, repotest.Files{"dos.txt": "a\r\n", "edited.txt": "a\r\n"}))
	w.repo.Write(repotest.Files{".gitattributes": "* text eol=lf\n"})
	w.repo.Git("add", ".gitattributes")
	w.repo.Git("commit", "-m", "Attributes")
	goal := w.run(0, fix+"; touch dos.txt; echo b >>edited.txt")
	expect(t, "changed", w.repo.Git("diff", "--name-only", "HEAD", goal.Branch), "answer.txt\nedited.txt")
}

func TestWorkInAFolderThatSetupMadeIsKept(t *testing.T) {
	w := newWorld(t, broken)
	goal := w.run(0, fix+"; echo real >config/defaults.yml", "--setup", "mkdir config; touch config/local.env")
	expect(t, "changed", w.repo.Git("diff", "--name-only", "HEAD", goal.Branch), "answer.txt\nconfig/defaults.yml")
}

func TestSetupRunsAgainForANewFileThatItsWildcardMatches(t *testing.T) {
	w := newWorld(t, repotest.Files{"steps/1/up.sql": "a\n"})
	w.run(0, "mkdir steps/2; echo b >steps/2/up.sql", "--setup", "cat steps/*/up.sql >schema", "--check", "grep -x b schema")
}

func TestAPartialCloneIsEnough(t *testing.T) {
	w := newWorld(t, with(broken, repotest.Files{"answer.txt": "40\n"}))
	w.repo.Commit(broken)
	w.repo.Git("config", "uploadpack.allowFilter", "true")
	clone := t.TempDir()
	w.repo.Git("clone", "--filter=blob:none", "file://"+w.repo.Dir, clone)
	w.repo.Dir = clone
	expect(t, "the work", w.onBranch(w.run(0, fix), "answer.txt"), "42")
}

func TestABranchCalledAgentosIsNotInTheWay(t *testing.T) {
	w := newWorld(t, broken)
	w.repo.Git("branch", "agentos")
	goal := w.run(0, fix)
	expect(t, "the name", strings.HasPrefix(goal.Branch, "agentos-find-"), true)
	expect(t, "the work", w.onBranch(goal, "answer.txt"), "42")
}
