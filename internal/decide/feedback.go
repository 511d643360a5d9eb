package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
)

// What happens on a pull request, and the rounds of work that follow from it.

// maxRemarks bounds the text of one round. What does not fit waits for the next.
const maxRemarks = 64 << 10

// Observe takes a look at the run's pull request. The same news changes nothing twice.
// A run that is completed, or waits at a gate, goes back to work for it. One that is stopped or paused stays so.
func (t *Turn) Observe(news domain.PullNews) {
	s := t.State
	out := &s.Run.Outward
	if !IsNews(s, news) {
		return
	}
	pull := out.Pull
	// A look that began before the last push says nothing of that.
	if news.CI.Commit == s.Run.Proposed().Commit {
		pull.Head, pull.Conflict, pull.Clean = news.Head, news.Conflict, news.Clean
		t.hearCI(news)
	}
	for _, remark := range news.Remarks {
		t.hearRemark(remark)
	}
	if pull.Draft = pull.Draft && news.Draft; pull.Trouble != news.Trouble && news.Trouble != "" {
		t.note(domain.EventWarning, "", nil, "the pull request cannot be read: %s", news.Trouble)
	}
	pull.Trouble = news.Trouble
	if news.State != pull.State {
		t.note(domain.EventPull, "", news.PullRequest, "the pull request is %s", news.State)
	}
	if t.conclude(news.PullRequest); out.Open() {
		t.reopen()
	}
}

// IsNews reports whether Observe would make anything of a look.
func IsNews(s *domain.RunState, news domain.PullNews) bool {
	out := s.Run.Outward
	if !out.Open() || s.Run.EndsAs(domain.Cancelled) {
		return false
	}
	news.Rounds, news.Draft = out.Pull.Rounds, news.Draft && out.Pull.Draft
	return news.PullRequest != *out.Pull || slices.ContainsFunc(news.Remarks, func(r domain.Remark) bool { return !out.HasHeard(r.ID) })
}

func (t *Turn) hearCI(news domain.PullNews) {
	run := &t.State.Run
	out := &run.Outward
	if news.CI == out.Pull.CI {
		return
	}
	if out.Pull.CI, out.CILog = news.CI, cmp.Or(news.Log, out.CILog); news.CI.Verdict == domain.Pending {
		return
	}
	result := domain.Dispatch{From: run.Commits.With(domain.Commits{run.Workspace.Proposing().Repo.Name: news.CI.Commit}), Attached: run.Attachments}
	evidence := domain.Evidence{
		ID: t.NewID("e"), RunID: run.ID, Kind: domain.EvidenceInspection, Digest: result.Digest(), ObservedAt: t.Now, Producer: "GitHub", Reproducibility: domain.Snapshot,
		Claim: "GitHub reports of CI: " + news.CI.Summary, Provenance: domain.Provenance{Method: "the checks on " + out.Pull.URL, Commit: news.CI.Commit, StartedAt: t.Now, EndedAt: t.Now},
	}
	if at := slices.IndexFunc(run.Criteria, func(c domain.Criterion) bool { return c.Evaluator.Type == domain.EvaluatorCI }); at >= 0 {
		evidence.CriterionID = run.Criteria[at].ID
	}
	t.Evidence, out.CIEvidence = append(t.Evidence, evidence), evidence.ID
	t.note(domain.EventPull, "", *out.Pull, "CI on %s: %s", domain.Short(news.CI.Commit), news.CI.Summary)
}

// hearRemark keeps an allowed person's words for the next round. Of anyone else's it keeps only that there were some.
func (t *Turn) hearRemark(remark domain.Remark) {
	out := &t.State.Run.Outward
	if out.HasHeard(remark.ID) {
		return
	}
	if out.Heard = append(out.Heard, remark.ID); !remark.Allowed {
		t.note(domain.EventRefused, "", nil, "a comment on the pull request is ignored, as %s is not among github.allow", remark.By)
		return
	}
	out.Remarks = append(out.Remarks, remark)
	t.note(domain.EventPull, "", *out.Pull, "%s commented: %s", remark.By, domain.Headline(remark.Text, 200))
}

// reopen lifts what keeps a run from acting on its pull request, if there is anything to act on.
func (t *Turn) reopen() {
	s := t.State
	if roundCause(s) == "" {
		return
	}
	switch ending := s.Run.Ending; {
	case ending == nil:
		t.withdraw(func(item *domain.InboxItem) bool {
			gate := item.Kind == domain.AboutGate || item.Kind == domain.AboutResult
			return gate && (roundCause(s) != conflictOf(s) || isRunsWork(s.Task(item.TaskID)))
		})
	case ending.Status == domain.Completed:
		s.Run.Ending = nil
		_ = t.Archive(s.Tasks[0].ID, false) // a card can always be put back
		t.setStatus(domain.Active)
	}
}

// conclude acts on a pull request that is merged or closed.
func (t *Turn) conclude(seen domain.PullRequest) {
	run := &t.State.Run
	if seen.State != domain.PullMerged && seen.State != domain.PullClosed {
		return
	}
	pull := run.Outward.Pull
	pull.State, pull.By, pull.Draft, pull.Conflict, pull.Clean, run.Outward.Remarks = seen.State, seen.By, false, false, false, nil
	switch {
	case run.EndsAs(domain.Cancelled):
	case seen.State == domain.PullClosed:
		t.end(domain.Cancel, "", domain.Ending{Status: domain.Cancelled, Cause: "its pull request was closed"})
	case !run.EndsAs(domain.Completed):
		t.windDown(nil)
		pull.Head = cmp.Or(seen.Head, pull.Head)
		t.backToMerged()
	case run.Source != nil && t.State.Goal == nil:
		run.ArchiveAt = t.Now.Add(run.Source.ArchiveAfter.Std())
	}
}

func conflictOf(s *domain.RunState) string { return "conflict:" + s.Run.Outward.Pull.Head }

// roundCause names what the next round would be for, or is empty. Once someone else has pushed, a failure of CI is theirs to judge.
func roundCause(s *domain.RunState) string {
	out := s.Run.Outward
	switch {
	case !out.Open():
		return ""
	case len(out.Remarks) > 0:
		return out.Remarks[0].ID
	case verdictOfCI(s) == domain.Failed && out.Pull.Head == out.Pull.CI.Commit && !out.HasHeard(out.Pull.CI.Failure):
		return out.Pull.CI.Failure
	case out.Pull.Conflict && !out.HasHeard(conflictOf(s)):
		return conflictOf(s)
	}
	return ""
}

// dismiss drops the feedback that waits, as the operator takes the work as it stands.
func (t *Turn) dismiss() {
	out := &t.State.Run.Outward
	for out.Remarks = nil; roundCause(t.State) != ""; {
		out.Heard = append(out.Heard, roundCause(t.State))
	}
}

// heed starts the round that the pull request calls for.
func heed(s *domain.RunState, task *domain.Task, _ time.Time) (step, bool) {
	out, why := s.Run.Outward, roundCause(s)
	fetch := dispatch(s.Tasks[0], domain.Continue, "the pull request conflicts with its base", domain.Dispatch{Kind: domain.KindFetch, From: s.Run.Workspace.Bases(), OfPull: true})
	switch look := s.Latest(domain.KindFetch); {
	case look != nil && look.OfPull && look.End.Reason != domain.EndFinished:
		return decided(fetch), true
	case why == "" || s.Chain() && mender(s) == nil && task.Agent == "":
		return step{}, false
	case len(out.Remarks) > 0:
		var words, people []string
		for _, remark := range out.Remarks[:fitting(out.Remarks)] {
			words, people = append(words, remark.String()), append(people, remark.By)
		}
		slices.Sort(people)
		return rework(s, task, why, strings.Join(slices.Compact(people), " and ")+" reviewed the pull request",
			"The work is in a pull request. These reviewers speak for the operator; do what they ask, or say why not.\n\n"+strings.Join(words, "\n\n")), true
	case why != conflictOf(s):
		return rework(s, task, why, "CI failed on the pull request",
			"The work is in a pull request, and the repository's CI fails on it. Mend the cause; do not weaken CI.\n\n"+domain.Untrusted("CI", out.Pull.CI.Summary+"\n\n"+out.CILog)), true
	case isRunsWork(task):
		return round(s, why, fetch), true
	}
	return step{}, false
}

// fitting counts the first remarks that one round takes.
func fitting(remarks []domain.Remark) (n int) {
	for size := 0; n < len(remarks) && size < maxRemarks; n++ {
		size += len(remarks[n].Text)
	}
	return n
}

// rework sends feedback to the agent whose work is shown. In a chain that is a new card.
func rework(s *domain.RunState, task *domain.Task, heard, reason, feedback string) step {
	if task.Agent == "" {
		like := cmp.Or(mender(s), task)
		return round(s, heard, domain.Decision{Action: domain.Retry, Reason: reason, Spawn: []domain.Task{{
			ChainID: s.Tasks[0].ID, Name: "Changes, as " + reason, Description: feedback, Agent: like.Agent, Repos: maps.Clone(like.Repos), Spawns: like.Spawns, Checked: like.Checked,
		}}})
	}
	next := send(s, task, domain.Retry, reason, domain.Dispatch{Feedback: feedback, Resume: checkpoint(s, task)})
	if next.decision == nil {
		return next
	}
	return round(s, heard, *next.decision)
}

// round counts a decision against the remote's rounds, or stops the run if they are used up. A resume grants as many again.
func round(s *domain.RunState, heard string, d domain.Decision) step {
	limit := 0
	for _, c := range s.Run.Workspace.Checkouts {
		if c.Remote != nil {
			limit = max(limit, c.Remote.Rounds)
		}
	}
	if used := slices.DeleteFunc(slices.Clone(s.Run.Outward.Rounds), func(began int) bool { return began < s.Run.ResumedAfter }); len(used) >= limit {
		return decided(stop(s, domain.StopStuck, fmt.Sprintf("it has had its %s of changes, and now %s", domain.Count(limit, "round"), d.Reason), "", ""))
	}
	d.Round = &domain.Round{Heard: heard}
	return decided(d)
}

// beginRound marks a round's cause as dealt with. Failures from before it are not held against the agent again.
func (t *Turn) beginRound(r domain.Round) {
	s := t.State
	out := &s.Run.Outward
	if len(out.Remarks) > 0 && out.Remarks[0].ID == r.Heard {
		out.Remarks = out.Remarks[fitting(out.Remarks):]
	} else {
		out.Heard = append(out.Heard, r.Heard)
	}
	out.Rounds, s.Tasks[0].Since = append(out.Rounds, len(s.Attempts)), len(s.Attempts)
}
