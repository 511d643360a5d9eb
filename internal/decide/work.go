package decide

import (
	"maps"
	"slices"

	"agentos/internal/domain"
)

// takeWork gives what an attempt made to the task that it belongs to.
func (t *Turn) takeWork(a *domain.Attempt, outcome domain.Outcome) {
	task := t.State.Task(a.TaskID)
	switch {
	case a.Kind == domain.KindAgent && task.Role == domain.RoleBuild:
		t.addWork(task, outcome.Commits, outcome.Attachments)
	case a.Kind == domain.KindMerge && outcome.End.Reason == domain.EndConflict:
		task.Commits, task.Conflicts = task.Commits.With(outcome.Commits), outcome.Conflicts
	case a.Kind == domain.KindMerge && outcome.End.Reason == domain.EndFinished:
		t.addWork(t.State.Task(task.ParentID), outcome.Commits, t.displaced(task).With(task.Attachments))
		if t.close(domain.Closing{TaskID: task.ID, As: domain.Finished}); task.Origin == domain.Upstream {
			t.rebase(task.Base)
		}
	case a.Kind.Outward():
		t.takeOutward(a, outcome)
	case a.Kind == domain.KindFetch && len(outcome.Commits) > 0 && t.State.Run.Ending == nil:
		t.moved(a, outcome.Commits)
	}
}

// displaced gives new names to the parent's attachments that a task would replace without having seen them.
func (t *Turn) displaced(task *domain.Task) (renamed domain.Attachments) {
	var seen domain.Attachments
	if first := slices.IndexFunc(t.State.Attempts, func(a *domain.Attempt) bool { return a.TaskID == task.ID }); first >= 0 {
		seen = t.State.Attempts[first].Attached
	}
	_, present := t.State.WorkOf(t.State.Task(task.ParentID))
	for _, name := range slices.Sorted(maps.Keys(task.Attachments)) {
		if other, taken := present[name]; taken && other != seen[name] && other.Hash != task.Attachments[name].Hash {
			kept := domain.Short(other.Hash) + "-" + name
			renamed = renamed.With(domain.Attachments{kept: other})
			t.note(domain.EventWarning, "", nil, "two tasks attached %s; the other one's is kept as %s", name, kept)
		}
	}
	return renamed
}

func (t *Turn) addWork(task *domain.Task, commits domain.Commits, attached domain.Attachments) {
	if task.ParentID != "" {
		own, _ := t.State.WorkOf(task)
		if task.Commits, task.Attachments = own.With(commits), task.Attachments.With(attached); task.Base == nil {
			task.Base = own
		}
		return
	}
	run := &t.State.Run
	before := run.Digest()
	if run.Commits, run.Attachments = run.Commits.With(commits), run.Attachments.With(attached); run.Digest() != before {
		t.grade(nil)
	}
}
