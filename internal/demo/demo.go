// Package demo has a sample repository and the script of a model that mends it at the second try.
package demo

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"

	"agentos/internal/scripted"
	"agentos/internal/target"
)

// The goal of the demo, and the name of its repository.
const (
	Objective = "Make slug handle capitals and punctuation"
	Check     = "sh test.sh"
	Repo      = "sample"
)

//go:embed sample
var sample embed.FS

// MakeRepo writes the sample repository to dir, which must not exist.
func MakeRepo(ctx context.Context, dir string) error {
	files, err := fs.Sub(sample, Repo)
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	for _, args := range [][]string{{"init", "--quiet"}, {"add", "--all"}, {"commit", "--quiet", "--message", "Add slug and its tests"}} {
		git := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=AgentOS", "-c", "user.email=agentos@localhost"}, args...)...)
		git.Dir, git.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if said, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w %s", args[0], err, said)
		}
	}
	return nil
}

// Script claims success too early. It mends the rest only once its prompt holds the check's failure.
func Script(request scripted.Request) scripted.Reply {
	file := path.Join(target.Root, Repo, "slug.sh")
	edit := func(text, old, replacement string) scripted.Reply {
		return scripted.Reply{Text: text, Tool: "Edit", Input: map[string]string{"file_path": file, "old_string": old, "new_string": replacement}}
	}
	read := scripted.Reply{Tool: "Read", Input: map[string]string{"file_path": file}}
	steps := []scripted.Reply{
		read,
		edit("Capitals are not lowered.", `tr ' ' '-'`, `tr 'A-Z ' 'a-z-'`),
		scripted.Say("Done. All the tests pass now."),
	}
	if request.Contains("not ok 3 - drops punctuation") {
		steps = []scripted.Reply{
			read,
			edit("I was wrong: punctuation is still there.", `tr 'A-Z ' 'a-z-'`, `tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n-'`),
			scripted.Bash(Check),
			scripted.Say("slug now lowers capitals and drops punctuation."),
		}
	}
	return steps[min(request.Step(), len(steps)-1)]
}
