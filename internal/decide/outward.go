package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"agentos/internal/domain"
)

// A remote gets only work that is ready to be looked at. So a run pushes, and opens its pull request,
// at two points: before it asks the operator about finished work, and before it completes.

// beforeShowing returns what must happen on the run's remotes before a decision, if anything must.
func beforeShowing(s *domain.RunState, d *domain.Decision, now time.Time) (next step, due bool) {
	if d == nil {
		return step{}, false
	}
	task := s.Tasks[0]
	switch q := d.Question; {
	case q != nil && (q.Kind == domain.AboutGate || q.Kind == domain.AboutResult):
		task = cmp.Or(s.Task(q.Concerns), task)
	case d.Action != domain.Complete:
		return step{}, false
	}
	if slices.ContainsFunc(s.Live(), func(a *domain.Attempt) bool { return a.Kind.Outward() || a.Kind == domain.KindFetch }) {
		return step{}, true
	}
	for _, rule := range []func(*domain.RunState, *domain.Task, time.Time) (step, bool){push, propose, heed, awaitCI} {
		if next, due := rule(s, task, now); due {
			return next, true
		}
	}
	return step{}, false
}

// isRunsWork reports whether the work that a task is about is the run's, and not one step's that has yet to be merged.
func isRunsWork(task *domain.Task) bool {
	return task.ParentID == "" || task.Role == domain.RoleOperator
}

// unpushed returns those of a task's commits that their remotes lack.
func unpushed(s *domain.RunState, task *domain.Task) domain.Commits {
	commits, _ := s.WorkOf(task)
	pending := domain.Commits{}
	for _, c := range s.Run.Workspace.Checkouts {
		if name := c.Repo.Name; c.Remote != nil && commits[name] != c.Base && commits[name] != s.Run.Outward.Pushed[name].Commit {
			pending[name] = commits[name]
		}
	}
	return pending
}

// unsent reports work of the run's that has yet to reach its remote, or its pull request.
func unsent(s *domain.RunState) bool {
	return len(unpushed(s, s.Tasks[0])) > 0 || s.Run.Proposed().Commit != "" && s.Run.Outward.Pull == nil
}

func push(s *domain.RunState, task *domain.Task, _ time.Time) (step, bool) {
	pending := unpushed(s, task)
	if len(pending) == 0 {
		return step{}, false
	}
	again := decided(dispatch(s.Tasks[0], domain.Continue, "the work is ready for its remote", domain.Dispatch{Kind: domain.KindPush, From: pending}))
	tried := s.Latest(domain.KindPush)
	if tried == nil || !maps.Equal(tried.From, tried.From.With(pending)) || s.Run.Outward.HasHeard(tried.ID) {
		return again, true
	}
	held := slices.IndexFunc(s.Inbox, func(item *domain.InboxItem) bool { return item.AttemptID == tried.ID && item.Chose(domain.OptionRetry) })
	switch {
	case held >= 0:
		words := "The operator will not have the change to the CI configuration pushed: " + cmp.Or(s.Inbox[held].Answer.Text, "put those files back as they were.")
		return rework(s, task, tried.ID, "the operator sent the change to CI back", words), true
	case tried.End.Reason != domain.EndFinished || len(tried.Commits) == 0:
		return again, true
	case !isRunsWork(task):
		return step{}, false // the branch gets the step's work once that is merged
	}
	theirs := takeIn(s, "Take in the branch's other commits", "Someone has added commits to the work's branch. Make the work fit them.")
	theirs.Subject, theirs.Base, theirs.Commits = tried.ID, s.Run.Workspace.Bases(), s.Run.Workspace.Bases().With(tried.Commits)
	return round(s, tried.ID, domain.Decision{
		Action: domain.Continue, Reason: "someone has added to the branch, so their commits are merged in and all is checked again", Spawn: []domain.Task{theirs},
	}), true
}

// takeIn is a task whose finished work is commits from outside. It needs its agent only for a conflict.
func takeIn(s *domain.RunState, name, description string) domain.Task {
	like := s.Tasks[0]
	if s.Chain() {
		like = cmp.Or(mender(s), like)
	}
	return domain.Task{ParentID: s.Tasks[0].ID, Origin: domain.Upstream, Role: domain.RoleBuild, Agent: like.Agent, Repos: like.Repos, Name: name, Description: description}
}

// PushQuestion holds a push that changes how CI runs. An approval covers the changes with that fingerprint, and no others.
func PushQuestion(s *domain.RunState, change domain.Doubt, fingerprint string, now time.Time) domain.Question {
	_, id := s.Subject()
	return *escalation("", domain.Question{
		Kind: domain.AboutPush, Severity: domain.High, Question: "The work changes the CI configuration. May it be pushed?",
		Evidence: []domain.Doubt{change}, Fingerprint: fingerprint,
		Recommendation: "Once it is pushed, it runs with the CI's secrets, before anyone reviews it. Read all of it first: agentos diff " + id,
		Options: []domain.Option{
			{ID: domain.OptionAccept, Consequence: "push it"},
			optionSendBack,
		},
	}, now).Question
}

// showing is what GitHub should say of the run as it stands.
func showing(s *domain.RunState) domain.Showing {
	out := s.Run.Outward
	want := domain.Showing{Commit: s.Run.Proposed().Commit, Status: domain.Active, Round: len(out.Rounds)}
	if s.Run.Ending != nil {
		want.Status = s.Run.Ending.Status
	}
	if pull := out.Pull; pull != nil {
		want.Merged = pull.State == domain.PullMerged
		want.Merge = want.Status == domain.Completed && out.Open() && s.Run.Workspace.Proposing().Remote.Merge != "" &&
			pull.Clean && pull.Head == want.Commit && verdictOfCI(s) == domain.Passed && len(out.Remarks) == 0
	}
	return want
}

func publish(s *domain.RunState, reason string, want domain.Showing) domain.Decision {
	return dispatch(s.Tasks[0], domain.Continue, reason, domain.Dispatch{Kind: domain.KindPublish, From: s.Run.Commits, Showing: &want})
}

// propose opens the pull request, or has it show a new push. The run does not go on without it.
func propose(s *domain.RunState, _ *domain.Task, _ time.Time) (step, bool) {
	want, tried := showing(s), s.Latest(domain.KindPublish)
	fresh := tried != nil && sinceResume(s, tried)
	switch {
	case want.Commit == "" || fresh && want == s.Run.Outward.Shown:
		return step{}, false
	case fresh && *tried.Showing == want && refused(tried):
		return decided(stopOn(s, tried.End, "")), true
	}
	return decided(publish(s, "the work belongs in a pull request", want)), true
}

func refused(a *domain.Attempt) bool {
	return a.End.Reason == domain.EndError || a.End.Reason == domain.EndDenied
}

// maxReports is how often an ending is told to a GitHub that fails. With doubling waits that is most of a day.
const maxReports = 11

// reportDue returns when GitHub is to be told how the run has ended. A failure to tell it does not hold the run open.
func reportDue(s *domain.RunState) (at time.Time, due bool) {
	ending := s.Run.Ending
	if ending == nil || ending.Status == domain.Paused || s.Run.Issue == nil && s.Run.Proposed().Commit == "" || len(s.Live()) > 0 {
		return at, false
	}
	want, failures := showing(s), 0
	for _, a := range s.Attempts {
		if a.Kind == domain.KindPublish && *a.Showing == want && refused(a) {
			at, failures = a.EndedAt.Add(time.Minute<<failures), failures+1
		}
	}
	return at, want != s.Run.Outward.Shown && failures < maxReports
}

func reportEnding(s *domain.RunState, now time.Time) []domain.Decision {
	if at, due := reportDue(s); due && !now.Before(at) {
		return one(publish(s, "GitHub is to show how it has ended", showing(s)))
	}
	return nil
}

// reporting reports a run that has come to rest, and only tells GitHub so.
func reporting(s *domain.RunState) bool {
	return s.Run.EndsAs(s.Run.Status) && !slices.ContainsFunc(s.Live(), func(a *domain.Attempt) bool { return a.Kind != domain.KindPublish })
}

// takeOutward records what a push or a publication came to.
func (t *Turn) takeOutward(a *domain.Attempt, outcome domain.Outcome) {
	run := &t.State.Run
	out := &run.Outward
	for _, change := range outcome.Pushed {
		if out.Pushed == nil {
			out.Pushed = map[string]domain.Pushed{}
		}
		out.Pushed[change.Repo] = domain.Pushed{Branch: change.Branch, Commit: change.Commit, Bases: run.Workspace.Bases()}
		if out.Open() && change.Repo == run.Workspace.Proposing().Repo.Name {
			out.Pull.Head, out.Pull.CI, out.Pull.Conflict, out.Pull.Clean = change.Commit, domain.CI{}, false, false
		}
	}
	if a.Kind != domain.KindPublish {
		t.backToMerged()
		return
	}
	if made := outcome.Pull; made != nil && out.Pull == nil {
		out.Pull = &domain.PullRequest{Repo: made.Repo, Number: made.Number, URL: made.URL, State: domain.PullOpen, Head: a.Showing.Commit, Draft: made.Draft}
		t.note(domain.EventPull, a.ID, *out.Pull, "the pull request is %s", made.URL)
	}
	if outcome.End.Reason == domain.EndFinished {
		out.Shown = *a.Showing
	}
	if made := outcome.Pull; made != nil && out.Open() {
		out.Pull.Draft = made.Draft
		t.conclude(*made)
	}
}

// reflectPull makes the cards and the criteria say what is known of the pull request.
func (t *Turn) reflectPull() {
	s := t.State
	out := &s.Run.Outward
	if out.Pull == nil {
		return
	}
	out.Pull.Rounds = len(out.Rounds)
	for _, task := range s.Tasks {
		if task.ParentID == "" || task.Card() {
			task.Pull = new(*out.Pull)
		}
	}
	if s.Goal != nil {
		s.Goal.Pull = s.Tasks[0].Pull
	}
	// A card stays on the board for as long as its pull request is open.
	if out.Open() {
		s.Run.ArchiveAt = time.Time{}
	}
	c := s.Run.Workspace.Proposing()
	if s.Run.Ending != nil || s.Run.Commits[c.Repo.Name] != out.Pull.CI.Commit {
		return
	}
	t.gradeCI()
}

// gradeCI gives the criteria that ask for CI its verdict on the last push.
func (t *Turn) gradeCI() {
	run := &t.State.Run
	for i := range run.Criteria {
		if c := &run.Criteria[i]; c.Evaluator.Type == domain.EvaluatorCI && c.Status != domain.Waived && run.Outward.Pull.CI.Commit == run.Proposed().Commit {
			if c.Status, c.Summary, c.EvidenceIDs = run.Outward.Pull.CI.Verdict, run.Outward.Pull.CI.Summary, nil; c.Status != domain.Pending {
				c.EvidenceIDs = []string{run.Outward.CIEvidence}
			}
		}
	}
}

// verdictOfCI is on the last push.
func verdictOfCI(s *domain.RunState) domain.Verdict {
	if pull := s.Run.Outward.Pull; pull != nil && pull.CI.Commit == s.Run.Proposed().Commit {
		return pull.CI.Verdict
	}
	return domain.Pending
}

// ciDeadline returns when a criterion stops waiting for CI, or the zero time if none waits.
func ciDeadline(s *domain.RunState, now time.Time) time.Time {
	shown := s.Latest(domain.KindPublish)
	if shown == nil || shown.Live() || !needsCI(s, now) || verdictOfCI(s) != domain.Pending {
		return time.Time{}
	}
	return shown.EndedAt.Add(domain.CIWait)
}

func needsCI(s *domain.RunState, now time.Time) bool {
	return slices.ContainsFunc(s.Run.Unwaived(s.Run.Waived(now)), func(c domain.Criterion) bool { return c.Evaluator.Type == domain.EvaluatorCI })
}

// awaitCI holds a result back until CI is green, where a criterion asks for that.
func awaitCI(s *domain.RunState, _ *domain.Task, now time.Time) (step, bool) {
	c := s.Run.Workspace.Proposing()
	fail := func(reason domain.StopReason, cause, output string) (step, bool) {
		decision := stop(s, reason, cause, output, "")
		decision.Ending.Remedy += "\nTo do without CI: " + s.Command("waive") + " CRITERION REASON"
		return decided(decision), true
	}
	switch verdict := verdictOfCI(s); {
	case !needsCI(s, now):
		return step{}, false
	case s.Run.Outward.Pull == nil || s.Run.Commits[c.Repo.Name] != s.Run.Proposed().Commit:
		return fail(domain.StopStuck, "no pull request holds the result, so CI cannot pass on it", "")
	case verdict == domain.Failed:
		return fail(domain.StopStuck, "CI still fails: "+s.Run.Outward.Pull.CI.Summary, s.Run.Outward.CILog)
	case verdict == domain.Pending && !now.Before(ciDeadline(s, now)):
		return fail(domain.StopTime, fmt.Sprintf("CI gave no verdict in %s", domain.Duration(domain.CIWait)), "")
	default:
		return step{}, verdict == domain.Pending
	}
}
