package decide

import (
	"fmt"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// sameFailureLimit is how often one failure may repeat. The last of those tries
// starts a new conversation, so that it is not an identical retry.
const sameFailureLimit = 3

// failure is an agent attempt that did not get the task done.
type failure struct {
	attempt   *domain.Attempt
	cause     string
	output    string
	signature string
}

// failures lists the run's failed agent attempts, oldest first.
func failures(s *domain.RunState) []failure {
	var all []failure
	for _, a := range s.Attempts {
		if a.Kind != domain.KindAgent || a.Live() {
			continue
		}
		if a.End.Reason.Failure() {
			all = append(all, failure{a, a.End.Cause, a.End.Output, domain.Hash(string(a.End.Reason), a.End.Cause)})
			continue
		}
		evaluation := s.EvaluationOf(a.ID)
		if evaluation == nil {
			continue
		}
		if evaluation.Status == domain.Failed {
			all = append(all, failure{a, "the checks rejected its result", evaluation.Failure, evaluation.Signature})
		} else if answer := sentBack(s, evaluation); answer != nil {
			all = append(all, failure{a, "the operator sent its result back", objection(evaluation, answer), domain.Hash(evaluation.Signature, answer.Text)})
		}
	}
	return all
}

// sentBack returns the answer with which the operator sent this result back, or
// an earlier one with the same doubts: nobody is asked the same thing twice.
func sentBack(s *domain.RunState, evaluation *domain.Evaluation) *domain.Answer {
	if evaluation.Status != domain.Inconclusive {
		return nil
	}
	for _, earlier := range slices.Backward(s.Evaluations) {
		item := s.QuestionOn(earlier.ID)
		if earlier.Signature == evaluation.Signature && item != nil && item.Answer != nil && item.Answer.Option == domain.OptionRetry {
			return item.Answer
		}
	}
	return nil
}

func objection(evaluation *domain.Evaluation, answer *domain.Answer) string {
	var text strings.Builder
	if answer.Text != "" {
		fmt.Fprintf(&text, "The operator says: %s\n", answer.Text)
	}
	for _, doubt := range evaluation.Doubts {
		if doubt.Kind != domain.DoubtApproval {
			fmt.Fprintf(&text, "%s\n%s\n", doubt.Summary, doubt.Detail)
		}
	}
	return strings.TrimSpace(text.String())
}

// retry follows a failure of the latest agent attempt, unless a rail forbids it.
func retry(s *domain.RunState) domain.Decision {
	all := failures(s)
	latest := all[len(all)-1]
	repeats := 0
	for _, f := range all {
		if f.signature == latest.signature && slices.Index(s.Attempts, f.attempt) >= s.Run.ResumedAfter {
			repeats++
		}
	}
	if repeats >= sameFailureLimit {
		return stop(s, domain.StopStuck, fmt.Sprintf("%d attempts failed in the same way: %s", repeats, latest.cause), latest.output, raiseAttempts(s, len(all)))
	}
	if len(all) >= s.Run.Budget.Attempts {
		cause := fmt.Sprintf("it used its %s; in the last, %s", domain.Count(s.Run.Budget.Attempts, "attempt"), latest.cause)
		return stop(s, domain.StopStuck, cause, latest.output, raiseAttempts(s, len(all)))
	}

	reason := fmt.Sprintf("attempt %d failed: %s", latest.attempt.Number, latest.cause)
	next := domain.Dispatch{Kind: domain.KindAgent, From: s.Run.Commit, Resume: checkpoint(s)}
	next.Feedback = strings.TrimSpace(fmt.Sprintf("Attempt %d did not get the task done: %s.\n\n%s", latest.attempt.Number, latest.cause, latest.output))
	if repeats == sameFailureLimit-1 {
		reason += "; it has failed this way before, so the next one starts a new conversation"
		next.Resume = ""
		next.Feedback += "\n\nThe same failure has now happened twice. Question the approach taken so far, and try a different one."
	}
	return dispatch(s, domain.Retry, reason, next)
}

func raiseAttempts(s *domain.RunState, used int) string {
	if used < s.Run.Budget.Attempts {
		return ""
	}
	return fmt.Sprintf("--max-attempts %d", used+sameFailureLimit)
}

// carryOn continues an attempt that was cut short through no fault of the agent.
func carryOn(s *domain.RunState, cut *domain.Attempt) domain.Decision {
	reason := fmt.Sprintf("attempt %d was cut short (%s), and its work goes on", cut.Number, cut.End.Reason)
	next := domain.Dispatch{Kind: domain.KindAgent, From: s.Run.Commit, Feedback: cut.Feedback, Resume: cut.Checkpoint}
	if next.Resume == "" {
		next.Resume = cut.Resume
	}
	return dispatch(s, domain.Continue, reason, next)
}

// checkpoint returns the newest saved conversation.
func checkpoint(s *domain.RunState) string {
	for _, a := range slices.Backward(s.Attempts) {
		if a.Checkpoint != "" {
			return a.Checkpoint
		}
	}
	return ""
}
