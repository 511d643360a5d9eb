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

// failures lists what has gone wrong on a task, oldest first.
func failures(s *domain.RunState, task *domain.Task) []failure {
	var all []failure
	for _, a := range s.Attempts {
		own := a.TaskID == task.ID
		switch {
		case a.Live():
		case own && (a.Kind == domain.KindAgent && a.End.Reason.Failure() || a.End.Reason == domain.EndConflict):
			// A conflict with newer work is a new one.
			all = append(all, failure{a, a.End.Cause, a.End.Output, domain.Hash(string(a.End.Reason), a.End.Cause, a.Onto.Digest())})
		case own && a.End.Reason == domain.EndFinished && owedTool(task) != "":
			all = append(all, failure{a, "it ended without calling " + owedTool(task), "", owedTool(task)})
		case task.ParentID == "" && (own || a.Kind == domain.KindMerge) || own && task.Checked:
			if f, failed := rejection(s, a); failed {
				all = append(all, f)
			}
		}
	}
	return all
}

func rejection(s *domain.RunState, a *domain.Attempt) (failure, bool) {
	evaluation := s.EvaluationOf(a.ID)
	switch {
	case evaluation == nil:
	case evaluation.Status == domain.Failed && byReview(s, evaluation):
		return failure{a, "a review rejected the result", evaluation.Failure, evaluation.Signature}, true
	case evaluation.Status == domain.Failed:
		return failure{a, "the checks rejected the result", evaluation.Failure, evaluation.Signature}, true
	default:
		if answer := sentBack(s, evaluation); answer != nil {
			return failure{a, "the operator sent the result back", objection(evaluation, answer), domain.Hash(evaluation.Signature, answer.Text)}, true
		}
	}
	return failure{}, false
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
		recent := sinceResume(s, s.Attempt(earlier.AttemptID))
		if earlier == evaluation || recent && (item.Answer.Text == "" || earlier.Digest == evaluation.Digest) {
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

// retry follows a task's latest failure, unless a rail forbids it.
func retry(s *domain.RunState, task *domain.Task) step {
	all := failures(s, task)
	latest := all[len(all)-1]
	used, repeats, allowed := 0, 0, s.Run.Budget.Attempts
	switch task.Role {
	case domain.RoleBuild:
	case domain.RoleAdvise:
		allowed = 1 // the run can do without it
	default:
		allowed = max(allowed, sameFailureLimit)
	}
	// Advice changes the approach, so repeats are counted from it. It grants no more attempts.
	advised, approach := adviceOn(s, task), 0
	if advised != nil && advised.Advice.Action != domain.Stop {
		approach = advised.Since
	}
	for _, f := range all {
		if !heldAgainst(s, task, f.attempt) {
			continue
		}
		// A conflict is nobody's fault.
		if f.attempt.End.Reason != domain.EndConflict {
			used++
		}
		if f.signature == latest.signature && slices.Index(s.Attempts, f.attempt) >= approach {
			repeats++
		}
	}
	stuck := func(cause string) step {
		output := latest.output
		if advised != nil {
			output = strings.TrimSpace(opinionOf(*advised.Advice) + "\n\n" + output)
		}
		return step{impasse: new(stop(s, domain.StopStuck, about(task, cause), output, ""))}
	}
	switch cause := fmt.Sprintf("%d attempts failed in the same way: %s", repeats, latest.cause); {
	case repeats >= sameFailureLimit && used < allowed && mayConsult(s, task):
		return decided(consult(s, cause, latest.output))
	case repeats >= sameFailureLimit:
		return stuck(cause)
	case used >= allowed && used == 1:
		return stuck(latest.cause)
	case used >= allowed:
		return stuck(fmt.Sprintf("%d attempts failed; in the last, %s", used, latest.cause))
	}

	what := "the work so far"
	if latest.attempt.Kind == domain.KindAgent {
		what = fmt.Sprintf("attempt %d", latest.attempt.Number)
	}
	reason, next := fmt.Sprintf("%s failed: %s", what, latest.cause), domain.Dispatch{Resume: checkpoint(s, task)}
	next.Feedback = strings.TrimSpace(fmt.Sprintf("%s%s did not get the task done: %s.\n\n%s", strings.ToUpper(what[:1]), what[1:], latest.cause, latest.output))
	if advised != nil {
		next.Feedback += "\n\n" + opinionOf(*advised.Advice)
	}
	if repeats == sameFailureLimit-1 {
		reason += "; it has failed this way before, so the next one starts a new conversation"
		next.Resume = ""
		next.Feedback += "\n\nThe same failure has now happened twice. Question the approach taken so far, and try a different one."
	}
	return send(s, task, domain.Retry, reason, next)
}

// heldAgainst reports whether an attempt is recent enough to be held against its task.
func heldAgainst(s *domain.RunState, task *domain.Task, a *domain.Attempt) bool {
	return slices.Index(s.Attempts, a) >= max(s.Run.ResumedAfter, task.Since)
}

// checkpoint returns the newest conversation that a task's present agent has saved.
func checkpoint(s *domain.RunState, task *domain.Task) string {
	for _, a := range slices.Backward(s.Attempts) {
		if a.Checkpoint != "" && a.TaskID == task.ID && a.Agent == task.Agent {
			return a.Checkpoint
		}
	}
	return ""
}

// stalled counts the builders' attempts that have run their course since the run last got further: a task
// was merged, or more criteria passed than ever before.
func stalled(s *domain.RunState) (rounds int) {
	best := 0
	for _, a := range s.Attempts[s.Run.ResumedAfter:] {
		if a.Live() {
			continue
		}
		if a.Role == domain.RoleBuild && (a.End.Reason == domain.EndFinished || a.End.Reason.Failure()) {
			rounds++
		}
		if a.Kind == domain.KindMerge && a.End.Reason == domain.EndFinished {
			rounds = 0
		}
		if evaluation := s.EvaluationOf(a.ID); evaluation != nil && passes(evaluation) > best {
			best, rounds = passes(evaluation), 0
		}
	}
	return rounds
}

func passes(e *domain.Evaluation) (n int) {
	for _, result := range e.Results {
		if result.Status != domain.Failed {
			n++
		}
	}
	return n
}
