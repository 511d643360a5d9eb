// Package decide holds the rules of a run. Decide maps a run's state and the time
// to its next decisions, and a Turn applies decisions and commands to that state.
// The package is pure: the engine supplies the clock, the storage and the effects.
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

// Decide returns what the run should do next, or nothing if it should wait. It
// does not change s. Apply the decisions and ask again until there are none.
func Decide(s *domain.RunState, now time.Time) []domain.Decision {
	// A run that waits for such an answer rests, so the operator can look at the branch.
	resting := slices.ContainsFunc(s.Inbox, func(item *domain.InboxItem) bool {
		return item.Status == domain.ItemOpen && item.Kind.Rests() && item.TaskID == s.Tasks[0].ID
	})
	switch {
	case s.Run.Status.Final():
		return reportEnding(s, now)
	case !s.Run.Approved && !drafting(s):
		return nil
	case landed(s):
		return land(s)
	case s.Run.Ending != nil || resting:
		if next := deliver(s); next != nil {
			return next
		}
		return reportEnding(s, now)
	}
	next := work(s, now)
	if len(next) == 0 && s.Chain() && len(s.Live()) == 0 {
		return deliver(s)
	}
	// A result that is already judged is worth more than a stop, and so is an answer that may come.
	if len(next) > 0 && (next[0].Dispatch == nil || next[0].Dispatch.Kind.Outward()) || len(next) == 0 && !working(s) {
		return next
	}
	if deadline := s.Run.Deadline; deadline != nil && !now.Before(*deadline) {
		return one(stop(s, domain.StopTime, "its deadline has passed", "", ""))
	}
	if limit := s.Run.Budget.Time; s.Elapsed(now) >= limit.Std() {
		return one(stop(s, domain.StopTime, fmt.Sprintf("it used its time limit of %s", limit), "", fmt.Sprintf("--timeout %s", 2*limit)))
	}
	if spent := outOfCompute(s, now); spent != nil {
		return spent
	}
	if warning := deadlineWarning(s); !warning.IsZero() && !now.Before(warning) {
		return one(askAboutDeadline(s, now))
	}
	threshold := cmp.Or(s.Run.Budget.StuckThreshold, domain.DefaultStuckThreshold)
	if len(next) > 0 && next[0].Dispatch.Kind == domain.KindAgent && s.Task(next[0].Dispatch.TaskID).Role == domain.RoleBuild && !merging(s) && stalled(s) >= threshold {
		return one(stop(s, domain.StopStuck, domain.Count(threshold, "attempt")+" in a row got no further", s.Progress(4<<10), ""))
	}
	return next
}

// merging reports work that may be about to get the run further.
func merging(s *domain.RunState) bool { return isLive(s.Latest(domain.KindMerge)) }

// drafting reports a goal that has no definition of done yet.
func drafting(s *domain.RunState) bool { return s.Goal != nil && len(s.Run.Criteria) == 0 }

// working reports whether any attempt is under way that does not wait for the operator.
func working(s *domain.RunState) bool {
	return slices.ContainsFunc(s.Live(), func(a *domain.Attempt) bool {
		return !a.Kind.Outward() && !slices.ContainsFunc(s.Inbox, func(item *domain.InboxItem) bool { return item.Status == domain.ItemOpen && item.AttemptID == a.ID })
	})
}

// deadlineWarning is when a fifth of the time to the deadline is left, unless the operator has been told.
func deadlineWarning(s *domain.RunState) time.Time {
	if s.Run.Deadline == nil || slices.ContainsFunc(s.Inbox, func(item *domain.InboxItem) bool { return item.Kind == domain.AboutDeadline }) {
		return time.Time{}
	}
	return s.Run.Deadline.Add(-s.Run.Deadline.Sub(s.Run.CreatedAt) / 5)
}

// Wake returns when time alone will next change what Decide says, or the zero time.
func Wake(s *domain.RunState, now time.Time) (wake time.Time) {
	at := func(t time.Time) {
		if t.After(now) && (wake.IsZero() || t.Before(wake)) {
			wake = t
		}
	}
	if s.Run.Ending != nil {
		wake = s.Run.ArchiveAt
		if again, due := reportDue(s); due {
			at(again)
		}
		return wake
	}
	at(ciDeadline(s, now))
	for _, item := range s.Inbox {
		if item.Status == domain.ItemOpen {
			at(item.DueAt)
		}
	}
	if routingWake(s, now, at); !working(s) {
		return wake
	}
	// The clock is read a little ahead, to learn whether it is running.
	if elapsed := s.Elapsed(now); s.Elapsed(now.Add(time.Second)) > elapsed {
		at(now.Add(s.Run.Budget.Time.Std() - elapsed))
	}
	if at(deadlineWarning(s)); s.Run.Deadline != nil {
		at(*s.Run.Deadline)
	}
	return wake
}

// work moves the run's own task along, and with it all below.
func work(s *domain.RunState, now time.Time) []domain.Decision {
	for _, a := range s.Attempts[s.Run.ResumedAfter:] {
		if !a.Live() && a.Kind != domain.KindDelivery && a.Kind != domain.KindPublish && refused(a) {
			return one(stopOn(s, a.End, ""))
		}
	}
	root := s.Tasks[0]
	next := lead(s, root, now)
	if made := next.finished; made != nil {
		if next = judge(s, made, now); next.decision != nil && next.decision.Action == domain.Complete {
			if held, passed := gate(s, root, made, now); !passed {
				next = held
			} else if root.Gate && len(s.Run.Criteria) == 0 {
				next = decided(complete("the operator approved it", domain.Assessment{Confidence: domain.Moderate}))
			}
		}
	}
	if first, due := beforeShowing(s, next.decision, now); due {
		next = first
	}
	switch {
	case next.impasse != nil:
		return one(replanOrStop(s, *next.impasse))
	case next.decision != nil:
		return one(*next.decision)
	case s.Run.Approved && len(s.Run.Criteria) > 0 && s.Baseline() == nil && !isLive(s.Latest(domain.KindBaseline)):
		return one(baseline(s, root))
	}
	return nil
}

// lead is drive for the run's own task, which may need a draft or a plan first.
func lead(s *domain.RunState, root *domain.Task, now time.Time) step {
	untouched := len(s.Attempts) == 0 || !slices.ContainsFunc(s.Tasks[1:], func(t *domain.Task) bool { return t.Role != domain.RoleDraft }) && s.LatestBuilder() == nil
	switch {
	case s.Chain() && root.Order == nil && len(openBelow(s, root)) == 0:
		return decided(complete("every step is done", domain.Assessment{Confidence: domain.Low}))
	case root.Order != nil || helperBelow(s, root) != nil:
	case drafting(s):
		return decided(planning(s, domain.RoleDraft, domain.Continue, "the goal needs a definition of done", ""))
	case untouched && s.Plan.Version == 1 && s.Run.Risk.Class.AtLeast(domain.Moderate) && s.Run.Has(domain.Planner):
		return decided(planning(s, domain.RolePlan, domain.Continue, fmt.Sprintf("a goal of %s risk is planned first", s.Run.Risk.Class), ""))
	case !s.Plan.Approved:
		return decided(askAboutPlan(s, now))
	}
	return drive(s, root, now)
}

// deliver puts work that is not yet on its branch there, once nothing else runs.
func deliver(s *domain.RunState) []domain.Decision {
	pending := domain.Commits{}
	for _, checkout := range s.Run.Workspace.Checkouts {
		name := checkout.Repo.Name
		if commit := s.Run.Commits[name]; checkout.Repo.Local && commit != checkout.Base && commit != s.Run.Delivered[name].Commit {
			pending[name] = commit
		}
	}
	if len(pending) == 0 || len(s.Live()) > 0 {
		return nil
	}
	tried := s.Latest(domain.KindDelivery)
	if tried == nil || tried.End.Reason == domain.EndInterrupted || !sinceResume(s, tried) || !maps.Equal(tried.From, tried.From.With(pending)) {
		return one(dispatch(s.Tasks[0], domain.Continue, "the work belongs on its branch", domain.Dispatch{Kind: domain.KindDelivery, From: pending}))
	}
	// A result that may not be pushed is not done. After any other failure the work
	// is safe in the mirror, and an unreachable checkout must not hold the run open.
	if tried.End.Reason == domain.EndDenied && s.Run.EndsAs(domain.Completed) {
		return one(stopOn(s, tried.End, ""))
	}
	return nil
}

func dispatch(task *domain.Task, action domain.Action, reason string, d domain.Dispatch) domain.Decision {
	d.TaskID = task.ID
	return domain.Decision{Action: action, Reason: about(task, reason), Dispatch: &d}
}

// about puts a task's name before text, unless it is the run's own.
func about(task *domain.Task, text string) string {
	if task.ParentID == "" {
		return text
	}
	return task.Name + ": " + text
}

func complete(reason string, assessment domain.Assessment) domain.Decision {
	return domain.Decision{
		Action: domain.Complete, Reason: reason, Assessment: assessment,
		Ending: &domain.Ending{Status: domain.Completed, Cause: reason},
	}
}

// stop ends the run on a rail. flags are those that a resume needs.
func stop(s *domain.RunState, reason domain.StopReason, cause, output, flags string) domain.Decision {
	return domain.Decision{
		Action: domain.Stop, Reason: cause,
		Ending: &domain.Ending{Status: domain.Stopped, StopReason: reason, Cause: cause, Output: output, Remedy: resumeWith(s, flags)},
	}
}

func stopOnSpend(s *domain.RunState, end *domain.End) domain.Decision {
	flags := fmt.Sprintf("--budget %g", (2 * s.Run.Budget.Cost).Dollars())
	if tokens := s.Run.Budget.Tokens; tokens > 0 {
		flags += fmt.Sprintf(" --max-tokens %d", 2*tokens)
	}
	decision, done, all := stopOn(s, end, flags), 0, len(s.Plan.TaskIDs)
	for _, id := range s.Plan.TaskIDs {
		if s.Task(id).Closed == domain.Finished {
			done++
		}
	}
	decision.Ending.Output = s.Progress(2 << 10)
	if done > 0 {
		decision.Ending.Output += fmt.Sprintf("\n%d of %s are done. At this rate the whole would cost about %s.",
			done, domain.Count(all, "task"), s.Run.Budget.Cost*domain.Money(all)/domain.Money(done))
	}
	return decision
}

// stopOn stops the run for the reason that an attempt ended.
func stopOn(s *domain.RunState, end *domain.End, flags string) domain.Decision {
	rail := map[domain.EndReason]domain.StopReason{domain.EndSpend: domain.StopSpend, domain.EndDenied: domain.StopPolicy, domain.EndError: domain.StopError}
	decision := stop(s, rail[end.Reason], end.Cause, end.Output, flags)
	decision.Ending.Remedy = cmp.Or(end.Remedy, decision.Ending.Remedy)
	return decision
}

func resumeWith(s *domain.RunState, flags string) string {
	return strings.TrimSpace("To go on from here: " + s.Command("resume") + " " + flags)
}

// sinceResume reports an attempt that was dispatched after the operator last resumed the run.
func sinceResume(s *domain.RunState, a *domain.Attempt) bool {
	return slices.Index(s.Attempts, a) >= s.Run.ResumedAfter
}

func isLive(a *domain.Attempt) bool { return a != nil && a.Live() }

func one(d domain.Decision) []domain.Decision { return []domain.Decision{d} }
