package attempt

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/repo"
)

// Merges executes the attempts that join a task's work to its parent's. They touch only the mirrors.
type Merges struct {
	Stateless
	Mirrors *repo.Mirrors
}

// Run implements Executor.
func (m Merges) Run(ctx context.Context, job Job) domain.Outcome {
	task := job.State.Task(job.Attempt.TaskID)
	outcome := domain.Outcome{End: domain.End{Reason: domain.EndFinished}, Result: domain.Result{Commits: domain.Commits{}}}
	for _, c := range job.State.Run.Workspace.Checkouts {
		name, mirror := c.Repo.Name, m.Mirrors.Get(c.Repo.ID)
		commit := job.Attempt.From[name]
		conflicts, err := unresolved(ctx, mirror, commit, c.Mount, task.Conflicts)
		if err == nil && len(conflicts) == 0 {
			commit, conflicts, err = mirror.Merge(ctx, job.Attempt.Onto[name], commit, domain.Inert(job.Log.Redactor.String("Merge: "+task.Name)))
		}
		if err != nil {
			return domain.Outcome{End: EndOf(ctx, job, err)}
		}
		outcome.Commits[name] = commit
		for _, file := range conflicts {
			outcome.Conflicts = append(outcome.Conflicts, path.Join(c.Mount, file))
		}
	}
	if len(outcome.Conflicts) > 0 {
		outcome.End = domain.End{
			Reason: domain.EndConflict, Cause: "its work conflicts with other work in " + domain.Headline(strings.Join(outcome.Conflicts, ", "), 200),
			Output: "Both are now in your checkout, with git's conflict markers where they differ. Make each of these files right for both, and remove the markers:\n" +
				domain.Clip(strings.Join(outcome.Conflicts, "\n"), 8<<10),
		}
	}
	return outcome
}

// conflictMarker is as Mirror.Merge leaves it, with a commit's id as its label.
var conflictMarker = regexp.MustCompile(`(?m)^(<{7,}|>{7,}) [0-9a-f]{40}`)

// unresolved returns those of a task's earlier conflicts that still have their markers at commit.
func unresolved(ctx context.Context, mirror repo.Mirror, commit, mount string, conflicts []string) (left []string, _ error) {
	for _, conflict := range conflicts {
		file, inside := strings.CutPrefix(conflict, mount+"/")
		if !inside {
			continue
		}
		tree, err := mirror.Tree(ctx, commit)
		if err != nil {
			return nil, err
		}
		content, err := tree.Read(ctx, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if conflictMarker.Match(content) {
			left = append(left, file)
		}
	}
	return left, nil
}
