package decide

import (
	"cmp"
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
			all = append(all, failure{a, "the checks rejected the result", evaluation.Failure, evaluation.Signature})
		} else if answer := sentBack(s, evaluation); answer != nil {
			all = append(all, failure{a, "the operator sent the result back", objection(evaluation, answer), domain.Hash(evaluation.Signature, answer.Text)})
		}
	}
	return all
}

// sentBack returns the answer with which the operator sent this result back. Nobody
// is asked the same thing twice, so an earlier answer on the same doubts stands too,
// until a resume. If it gave instructions, it stands only while nothing has changed.
func sentBack(s *domain.RunState, evaluation *domain.Evaluation) *domain.Answer {
	if evaluation.Status != domain.Inconclusive {
		return nil
	}
	for _, earlier := range slices.Backward(s.Evaluations) {
		item := s.QuestionOn(earlier.ID)
		if item == nil || !item.Chose(domain.OptionRetry) || earlier.Signature != evaluation.Signature {
			continue
		}
		sinceResume := slices.Index(s.Attempts, s.Attempt(earlier.AttemptID)) >= s.Run.ResumedAfter
		if earlier == evaluation || sinceResume && (item.Answer.Text == "" || earlier.Digest == evaluation.Digest) {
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
	used, repeats := 0, 0
	for _, f := range all {
		if slices.Index(s.Attempts, f.attempt) >= s.Run.ResumedAfter {
			if used++; f.signature == latest.signature {
				repeats++
			}
		}
	}
	switch {
	case repeats >= sameFailureLimit:
		return stop(s, domain.StopStuck, fmt.Sprintf("%d attempts failed in the same way: %s", repeats, latest.cause), latest.output, "")
	case used >= s.Run.Budget.Attempts && used == 1:
		return stop(s, domain.StopStuck, latest.cause, latest.output, "")
	case used >= s.Run.Budget.Attempts:
		return stop(s, domain.StopStuck, fmt.Sprintf("%d attempts failed; in the last, %s", used, latest.cause), latest.output, "")
	}

	reason := fmt.Sprintf("attempt %d failed: %s", latest.attempt.Number, latest.cause)
	next := domain.Dispatch{Kind: domain.KindAgent, From: s.Run.Commits, Resume: checkpoint(s)}
	next.Feedback = strings.TrimSpace(fmt.Sprintf("Attempt %d did not get the task done: %s.\n\n%s", latest.attempt.Number, latest.cause, latest.output))
	if repeats == sameFailureLimit-1 {
		reason += "; it has failed this way before, so the next one starts a new conversation"
		next.Resume = ""
		next.Feedback += "\n\nThe same failure has now happened twice. Question the approach taken so far, and try a different one."
	}
	return dispatch(s, domain.Retry, reason, next)
}

// carryOn continues an attempt that ended through no fault of the agent.
func carryOn(s *domain.RunState, cut *domain.Attempt, why string) domain.Decision {
	next := domain.Dispatch{Kind: domain.KindAgent, From: s.Run.Commits, Feedback: cut.Feedback, Resume: cmp.Or(cut.Checkpoint, cut.Resume)}
	return dispatch(s, domain.Continue, why+", so the work goes on", next)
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
