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
	if s.Run.Status != domain.Active && s.Run.Status != domain.Blocked {
		return nil
	}
	if s.Run.Ending != nil {
		return deliver(s)
	}
	// A run with a question about its result rests, so the operator can look at the branch.
	if question := s.OpenQuestion(); question != nil && question.Kind == domain.AboutResult {
		return deliver(s)
	} else if question != nil {
		return nil
	}
	next := work(s, now)
	// A result that is already judged is worth more than a stop.
	if slices.ContainsFunc(next, func(d domain.Decision) bool { return d.Dispatch == nil }) {
		return next
	}
	if deadline := s.Run.Deadline; deadline != nil && !now.Before(*deadline) {
		return one(stop(s, domain.StopTime, "its deadline has passed", "", ""))
	}
	if limit := s.Run.Budget.Time; s.Elapsed(now) >= limit.Std() {
		return one(stop(s, domain.StopTime, fmt.Sprintf("it used its time limit of %s", limit), "", fmt.Sprintf("--timeout %s", 2*limit)))
	}
	return next
}

// Wake returns when time alone will next change what Decide says, or the zero time.
func Wake(s *domain.RunState, now time.Time) time.Time {
	if s.Run.Ending != nil || s.Run.Status == domain.AwaitingApproval {
		return time.Time{}
	}
	var wake time.Time
	for _, item := range s.Inbox {
		if item.Status == domain.ItemOpen && (wake.IsZero() || item.DueAt.Before(wake)) {
			wake = item.DueAt
		}
	}
	if !wake.IsZero() {
		return wake
	}
	if slices.ContainsFunc(s.Attempts, func(a *domain.Attempt) bool { return a.Status == domain.Running && a.EndedAt.IsZero() }) {
		wake = now.Add(s.Run.Budget.Time.Std() - s.Elapsed(now))
	}
	if deadline := s.Run.Deadline; deadline != nil && (wake.IsZero() || deadline.Before(wake)) {
		return *deadline
	}
	return wake
}

// work moves the task along: build, check, judge.
func work(s *domain.RunState, now time.Time) []domain.Decision {
	for _, a := range s.Attempts[s.Run.ResumedAfter:] {
		if !a.Live() && a.Kind != domain.KindDelivery && (a.End.Reason == domain.EndError || a.End.Reason == domain.EndDenied) {
			return one(stopOn(s, a.End, ""))
		}
	}
	next := build(s, now)
	if slices.ContainsFunc(next, func(d domain.Decision) bool { return d.Ending != nil }) {
		return next
	}
	if len(s.Run.Criteria) > 0 && s.Baseline() == nil && !isLive(s.Latest(domain.KindBaseline)) {
		next = append(next, dispatch(s, domain.Continue, "the checks must be tried on the base, to know what passing proves",
			domain.Dispatch{Kind: domain.KindBaseline, From: s.Run.Workspace.Bases()}))
	}
	return next
}

// build decides on the agent's latest attempt.
func build(s *domain.RunState, now time.Time) []domain.Decision {
	agent := s.Latest(domain.KindAgent)
	switch {
	case agent == nil:
		return one(dispatch(s, domain.Continue, "the task is ready", domain.Dispatch{Kind: domain.KindAgent, From: s.Run.Commits}))
	case agent.Live():
		return nil
	case unheard(s, agent) && agent.End.Reason != domain.EndSpend:
		return one(carryOn(s, agent, "the operator has answered"))
	case agent.End.Reason == domain.EndFinished && len(s.Run.Criteria) == 0:
		return one(complete("the agent says that it is done; nothing was checked", domain.Assessment{Confidence: domain.Low}))
	case agent.End.Reason == domain.EndFinished:
		return judge(s, agent, now)
	case agent.End.Reason.Failure():
		return one(retry(s))
	case agent.End.Reason == domain.EndSpend && slices.Index(s.Attempts, agent) >= s.Run.ResumedAfter:
		return one(stopOnSpend(s, agent.End))
	default:
		return one(carryOn(s, agent, fmt.Sprintf("attempt %d was cut short (%s)", agent.Number, agent.End.Reason)))
	}
}

// unheard reports an answer to one of the agent's questions that never reached it.
func unheard(s *domain.RunState, agent *domain.Attempt) bool {
	return slices.ContainsFunc(s.Inbox, func(item *domain.InboxItem) bool {
		// Whether a call ran changes nothing for an agent that has finished without it, unless it did not.
		settled := item.Kind == domain.AboutOutcome && item.Chose(domain.OptionHappened)
		return item.AttemptID == agent.ID && item.Answer != nil && !settled && !item.Heard
	})
}

// judge has a finished result checked, and acts on the verdict.
func judge(s *domain.RunState, agent *domain.Attempt, now time.Time) []domain.Decision {
	evaluation, waived := s.EvaluationOf(agent.ID), s.Run.Waived(now)
	if evaluation != nil && !slices.Equal(s.Attempt(evaluation.AttemptID).Waived, waived) {
		evaluation = nil // a waiver has come or gone since
	}
	switch {
	case s.Baseline() == nil || isLive(s.Latest(domain.KindCheck)):
		return nil
	case evaluation == nil:
		return one(dispatch(s, domain.Continue, fmt.Sprintf("attempt %d says it is done; only the checks can show that", agent.Number),
			domain.Dispatch{Kind: domain.KindCheck, From: s.Run.Commits, Subject: agent.ID, Waived: waived}))
	case evaluation.Status == domain.Passed && len(waived) > 0:
		return one(complete("every criterion that is not waived passed in a fresh sandbox", domain.Assessment{Confidence: domain.Moderate}))
	case evaluation.Status == domain.Passed:
		return one(complete("every criterion passed in a fresh sandbox", evaluation.Assessment))
	case evaluation.Status == domain.Failed || sentBack(s, evaluation) != nil:
		return one(retry(s))
	}
	if item := s.QuestionOn(evaluation.ID); item != nil && item.Chose(domain.OptionAccept) {
		assessment := evaluation.Assessment
		assessment.Confidence = domain.Moderate
		return one(complete("the operator accepted the result; the checks alone did not prove it", assessment))
	}
	return one(askAboutResult(evaluation, now))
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
	if tried == nil || tried.End.Reason == domain.EndInterrupted || slices.Index(s.Attempts, tried) < s.Run.ResumedAfter || !maps.Equal(tried.From, tried.From.With(pending)) {
		return one(dispatch(s, domain.Continue, "the work belongs on its branch", domain.Dispatch{Kind: domain.KindDelivery, From: pending}))
	}
	// A result that may not be pushed is not done. After any other failure the work
	// is safe in the mirror, and an unreachable checkout must not hold the run open.
	if tried.End.Reason == domain.EndDenied && s.Run.Ending != nil && s.Run.Ending.Status == domain.Completed {
		return one(stopOn(s, tried.End, ""))
	}
	return nil
}

func dispatch(s *domain.RunState, action domain.Action, reason string, d domain.Dispatch) domain.Decision {
	if d.TaskID = s.Tasks[0].ID; d.Kind != domain.KindBaseline && d.Kind != domain.KindDelivery {
		d.Attached = s.Run.Attachments
	}
	return domain.Decision{Action: action, Reason: reason, Dispatch: &d}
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
	return stopOn(s, end, flags)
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

func isLive(a *domain.Attempt) bool { return a != nil && a.Live() }

func one(d domain.Decision) []domain.Decision { return []domain.Decision{d} }
