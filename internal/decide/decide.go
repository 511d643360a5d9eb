// Package decide holds the rules of a run. Decide maps a run's state and the time
// to its next decisions, and a Turn applies decisions and commands to that state.
// The package is pure: the engine supplies the clock, the storage and the effects.
package decide

import (
	"fmt"
	"slices"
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
	if question := s.OpenQuestion(); question != nil {
		if !now.Before(question.DueAt) {
			return one(stop(s, domain.StopPolicy, "nobody answered the question in time: "+question.Question.Question, "", ""))
		}
		return deliver(s)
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
	if question := s.OpenQuestion(); question != nil {
		return question.DueAt
	}
	var wake time.Time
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
		if !a.Live() && a.End.Reason == domain.EndError && a.Kind != domain.KindDelivery {
			decision := stop(s, domain.StopError, a.End.Cause, a.End.Output, "")
			if a.End.Remedy != "" {
				decision.Ending.Remedy = a.End.Remedy
			}
			return one(decision)
		}
	}
	next := build(s, now)
	if slices.ContainsFunc(next, func(d domain.Decision) bool { return d.Ending != nil }) {
		return next
	}
	if s.Baseline() == nil && !isLive(s.Latest(domain.KindBaseline)) {
		next = append(next, dispatch(s, domain.Continue, "the checks must be tried on the base, to know what passing proves",
			domain.Dispatch{Kind: domain.KindBaseline, From: s.Run.Workspace.Base}))
	}
	return next
}

// build decides on the agent's latest attempt.
func build(s *domain.RunState, now time.Time) []domain.Decision {
	agent := s.Latest(domain.KindAgent)
	switch {
	case agent == nil:
		return one(dispatch(s, domain.Continue, "the task is ready", domain.Dispatch{Kind: domain.KindAgent, From: s.Run.Commit}))
	case agent.Live():
		return nil
	case agent.End.Reason == domain.EndFinished:
		return judge(s, agent, now)
	case agent.End.Reason.Failure():
		return one(retry(s))
	case agent.End.Reason == domain.EndSpend && slices.Index(s.Attempts, agent) >= s.Run.ResumedAfter:
		return one(stopOnSpend(s, agent.End))
	default:
		return one(carryOn(s, agent))
	}
}

// judge has a finished result checked, and acts on the verdict.
func judge(s *domain.RunState, agent *domain.Attempt, now time.Time) []domain.Decision {
	evaluation := s.EvaluationOf(agent.ID)
	switch {
	case evaluation == nil && (s.Baseline() == nil || isLive(s.Latest(domain.KindCheck))):
		return nil
	case evaluation == nil:
		return one(dispatch(s, domain.Continue, fmt.Sprintf("attempt %d says it is done; only the checks can show that", agent.Number),
			domain.Dispatch{Kind: domain.KindCheck, From: s.Run.Commit, Subject: agent.ID}))
	case evaluation.Status == domain.Passed:
		return one(complete("every criterion passed in a fresh sandbox", evaluation.Assessment))
	case evaluation.Status == domain.Failed || sentBack(s, evaluation) != nil:
		return one(retry(s))
	}
	if item := s.QuestionOn(evaluation.ID); item != nil && item.Answer != nil && item.Answer.Option == domain.OptionAccept {
		assessment := evaluation.Assessment
		assessment.Confidence = domain.Moderate
		return one(complete("the operator accepted the result; the checks alone did not prove it", assessment))
	}
	return one(escalate(evaluation, now))
}

// deliver puts work that is not yet on the branch there, once nothing else runs.
func deliver(s *domain.RunState) []domain.Decision {
	if !needsDelivery(s) || len(s.Live()) > 0 {
		return nil
	}
	return one(dispatch(s, domain.Continue, "the work belongs on its branch", domain.Dispatch{Kind: domain.KindDelivery, From: s.Run.Commit}))
}

// needsDelivery is false after a delivery that failed: the work is safe in the
// mirror, and an unreachable checkout must not hold the run open.
func needsDelivery(s *domain.RunState) bool {
	if s.Run.Commit == s.Run.Workspace.Base || s.Run.Commit == s.Run.Delivered || !s.Run.Workspace.Repo.Local {
		return false
	}
	tried := s.Latest(domain.KindDelivery)
	return tried == nil || tried.Live() || tried.From != s.Run.Commit || tried.End.Reason != domain.EndError
}

func dispatch(s *domain.RunState, action domain.Action, reason string, d domain.Dispatch) domain.Decision {
	d.TaskID = s.Tasks[0].ID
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
	decision := stop(s, domain.StopSpend, end.Cause, "", flags)
	if end.Remedy != "" {
		decision.Ending.Remedy = end.Remedy
	}
	return decision
}

func resumeWith(s *domain.RunState, flags string) string {
	if flags != "" {
		flags = " " + flags
	}
	return "To go on from here: agentos goal resume " + s.Run.GoalID + flags
}

func isLive(a *domain.Attempt) bool { return a != nil && a.Live() }

func one(d domain.Decision) []domain.Decision { return []domain.Decision{d} }
