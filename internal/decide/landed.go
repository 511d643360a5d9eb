package decide

import (
	"cmp"
	"slices"

	"agentos/internal/domain"
)

// landed reports a run whose pull request was merged before it had completed.
func landed(s *domain.RunState) bool {
	pull := s.Run.Outward.Pull
	return pull != nil && pull.State == domain.PullMerged && !s.Run.EndsForGood()
}

// backToMerged takes back a push that came after the merge, and so is no part of it.
func (t *Turn) backToMerged() {
	s := t.State
	if !landed(s) {
		return
	}
	name, merged, head := s.Run.Workspace.Proposing().Repo.Name, s.Run.Proposed(), s.Run.Outward.Pull.Head
	at := slices.IndexFunc(s.Attempts, func(a *domain.Attempt) bool { return a.Kind == domain.KindPush && a.From[name] == head })
	if at < 0 || merged.Commit == head {
		return
	}
	merged.Commit, merged.Bases = head, s.Run.Workspace.Bases()
	// The bases move only after a fetch, which starts from those before.
	if next := slices.IndexFunc(s.Attempts[at:], func(a *domain.Attempt) bool { return a.Kind == domain.KindFetch }); next >= 0 {
		merged.Bases = s.Attempts[at+next].From
	}
	s.Run.Outward.Pushed[name] = merged
}

// land completes such a run, once its attempts have ended.
func land(s *domain.RunState) []domain.Decision {
	if len(s.Live()) > 0 {
		return nil
	}
	by := cmp.Or(s.Run.Outward.Pull.By, "someone")
	decision := complete(by+" merged its pull request", domain.Assessment{Confidence: domain.Moderate})
	decision.By, decision.Landed = by, true
	for _, task := range openBelow(s, s.Tasks[0]) {
		closing := domain.Closing{TaskID: task.ID, As: domain.Dropped, Cause: "the pull request was merged without it"}
		if work, _ := s.WorkOf(task); task.Role == domain.RoleOperator || task.Card() && task.Commits != nil && work[s.Run.Workspace.Proposing().Repo.Name] == s.Run.Proposed().Commit {
			closing.As, closing.Cause = domain.Finished, ""
		}
		decision.Close = append(decision.Close, closing)
	}
	return one(decision)
}

// takeLanded makes what was merged the run's result. Whatever its checks left open rests on the word of the one who merged it.
func (t *Turn) takeLanded(by string) {
	s, run := t.State, &t.State.Run
	name, merged := run.Workspace.Proposing().Repo.Name, run.Proposed()
	if later := run.Commits[name]; later != merged.Commit && !s.Chain() {
		t.note(domain.EventWarning, "", nil, "the result is what was merged, %s; the later work, %s, stays in the mirror", domain.Short(merged.Commit), later)
	}
	run.Commits = run.Commits.With(domain.Commits{name: merged.Commit})
	t.rebase(merged.Bases)
	t.grade(nil)
	for _, e := range slices.Backward(s.Evaluations) {
		if e.Subject != "" && e.Digest == run.Digest() {
			t.grade(e.Results)
			t.markWaived(e.Waived)
			break
		}
	}
	t.gradeCI()
	for i := range run.Criteria {
		if c := &run.Criteria[i]; !c.Met() {
			reason := by + " merged " + run.Outward.Pull.URL
			c.EvidenceIDs = append(slices.Clone(c.EvidenceIDs), t.vouch(c.ID, by, reason, "a merge on GitHub", t.Now))
			c.Approval = &domain.Approval{By: by, Reason: reason, Digest: run.Digest(), At: t.Now}
			if c.Status = domain.Passed; c.Evaluator.Type != domain.EvaluatorHuman {
				c.Status = domain.Waived
			}
		}
	}
}
