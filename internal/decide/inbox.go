package decide

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentos/internal/domain"
)

const (
	// maxQuestions keeps one run from flooding the inbox.
	maxQuestions = 50
	// MaxArguments is as much of a held call as an operator can be asked to read.
	MaxArguments = 32 << 10
	// maxAnswer fits, with its question, in what an agent is told of its thread.
	maxAnswer = 16 << 10
)

// Ask puts a running attempt's question in the inbox, and returns the item's id.
func (t *Turn) Ask(attemptID string, fence int64, q domain.Question) (string, error) {
	a, err := t.working(attemptID, fence)
	if err != nil {
		return "", err
	}
	if len(t.State.Inbox) >= maxQuestions && q.Kind != domain.AboutOutcome {
		return "", domain.Problemf(domain.CodeConflict, "this run has asked the operator %d times, which is the limit", maxQuestions).
			Then("Finish with what you have, and say what is left.")
	}
	t.escalate(q, a)
	return t.State.Inbox[len(t.State.Inbox)-1].ID, nil
}

func (t *Turn) escalate(q domain.Question, from *domain.Attempt) {
	q.Concerns = from.TaskID
	t.apply(domain.Decision{Action: domain.Escalate, Reason: q.Question, Question: &q})
	item := t.State.Inbox[len(t.State.Inbox)-1]
	item.AttemptID, item.Agent = from.ID, from.Agent
}

func (t *Turn) ask(q domain.Question) {
	run := t.State.Run
	item := &domain.InboxItem{
		ID: t.NewID("q"), RunID: run.ID, GoalID: run.GoalID, TaskID: cmp.Or(q.Concerns, t.State.Tasks[0].ID), Title: run.Title,
		Question: q, Status: domain.ItemOpen, CreatedAt: t.Now,
	}
	t.State.Inbox = append(t.State.Inbox, item)
	t.note(domain.EventInbox, "", item, "%s", q.Question)
}

// Answer settles an inbox item with an option or with free text. arguments, if any, replace those of a held call.
func (t *Turn) Answer(itemID, text string, arguments json.RawMessage, by string) error {
	t.expire()
	item := t.State.Item(itemID)
	if text = strings.TrimSpace(text); item == nil || text == "" {
		return domain.Problemf(domain.CodeInvalid, "there is no such question, or the answer is empty").Then("See the open questions with: agentos inbox")
	}
	if len(text) > maxAnswer || len(arguments) > MaxArguments {
		return domain.Problemf(domain.CodeTooLarge, "an answer may have 16 KiB of text, and 32 KiB of arguments").Then("Put long text among the project's files, and name it.")
	}
	answer, err := ReadAnswer(item.Question, text)
	if err != nil {
		return err
	}
	answer.By, answer.Arguments = by, arguments
	approves := answer.Option == domain.OptionApprove || answer.Option == domain.OptionAlways
	if len(arguments) > 0 && (!approves || !bytes.HasPrefix(bytes.TrimSpace(arguments), []byte("{"))) {
		return domain.Problemf(domain.CodeInvalid, "arguments must be a JSON object, and go only with the approval of a call").Then("Answer approve, or leave them out.")
	}
	if item.Status == domain.ItemOpen {
		t.settle(item, answer)
		return nil
	}
	if given := item.Answer; given != nil && given.Option == answer.Option && given.Text == answer.Text && indented(given.Arguments) == indented(arguments) {
		return nil
	}
	return domain.Problemf(domain.CodeConflict, "the question is already %s", item.Status).Then("See where things stand with: %s", t.State.Command("show"))
}

// Hear records that an item's answer has reached the agent, which therefore need not be resumed for it.
func (t *Turn) Hear(itemID string) { t.State.Item(itemID).Heard = true }

// expire gives each question that is overdue its default.
func (t *Turn) expire() {
	for _, item := range t.State.Inbox {
		if item.Status != domain.ItemOpen || t.Now.Before(item.DueAt) {
			continue
		}
		answer := domain.Answer{Option: item.Default, TimedOut: true, By: "nobody"}
		if item.Kind == domain.AboutTask {
			answer.Option, answer.Text = "", item.Default
		}
		t.settle(item, answer)
	}
}

func (t *Turn) settle(item *domain.InboxItem, answer domain.Answer) {
	item.Status, item.Answer, item.SettledAt = domain.ItemAnswered, &answer, t.Now
	said := fmt.Sprintf("%s answered", answer.By)
	if answer.TimedOut {
		said = "nobody answered in time, and the default is"
	}
	t.note(domain.EventInbox, item.AttemptID, *item, "%s: %s", said, strings.TrimSpace(answer.Option+" "+answer.Text))
	switch option := answer.Option; {
	case item.Kind == domain.AboutTask:
	case item.Kind == domain.AboutGate && option != domain.OptionStop:
		if task := t.State.Task(item.TaskID); task.Role == domain.RoleOperator {
			t.settleStep(task, answer)
		}
	case option == domain.OptionLeave || option == domain.OptionDismiss:
		t.end(domain.Cancel, "", domain.Ending{Status: domain.Cancelled, Cause: said + " " + option})
	case item.Kind == domain.AboutStart:
		_ = t.Approve(answer.By) // while the question is open, nothing stands in its way
	case item.Kind == domain.AboutSource:
		t.end(domain.Complete, answer.By, domain.Ending{Status: domain.Completed, Cause: answer.By + " resumed it"})
	case item.Kind == domain.AboutPlan && option == domain.OptionAccept:
		t.State.Plan.Approved = true
	case item.Kind == domain.AboutPlan && option == domain.OptionRetry:
		t.State.Tasks[0].Order = &domain.Order{Action: domain.RevisePlan, Text: cmp.Or(answer.Text, "Find a different plan."), By: answer.By}
	case option == domain.OptionDone:
		t.close(domain.Closing{TaskID: item.TaskID, As: domain.Finished})
	case option == domain.OptionExtend:
		t.State.Run.Deadline = nil
	case option == domain.OptionAccept && item.Kind != domain.AboutPush:
		t.accept(item)
	case option == domain.OptionStop:
		decision := stop(t.State, domain.StopPolicy, fmt.Sprintf("%s stop, to: %s", said, item.Question.Question), "", "")
		if !answer.TimedOut {
			decision.By = answer.By
		}
		t.apply(decision)
	}
}

// synonyms are whole answers that stand for an option, if the question has it.
var synonyms = map[string][]string{
	domain.OptionAccept: {"yes", "y", "approve", "approved", "done", "resume"}, domain.OptionRetry: {"no", "n", "reject"}, domain.OptionLeave: {"no", "n", "reject"},
	domain.OptionApprove: {"yes", "y", "accept", "allow"}, domain.OptionDeny: {"no", "n", "reject"},
	domain.OptionHappened: {"yes", "y"}, domain.OptionFailed: {"no", "n"},
}

// ReadAnswer takes an option by its name or number. Any other text is words for
// the agent, so that no sentence can approve by accident.
func ReadAnswer(q domain.Question, text string) (domain.Answer, error) {
	word := strings.ToLower(strings.TrimRight(text, ".!"))
	if q.Kind == domain.AboutTask {
		// An alternative may itself be a number, and then wins over the one with that number.
		chosen := slices.IndexFunc(q.Options, func(o domain.Option) bool { return strings.EqualFold(o.Consequence, text) })
		if chosen < 0 {
			chosen = slices.IndexFunc(q.Options, func(o domain.Option) bool { return o.ID == word })
		}
		if chosen < 0 {
			return domain.Answer{Text: text}, nil
		}
		return domain.Answer{Option: q.Options[chosen].ID, Text: q.Options[chosen].Consequence}, nil
	}
	var names []string
	for i, option := range q.Options {
		if word == option.ID || word == strconv.Itoa(i+1) || slices.Contains(synonyms[option.ID], word) {
			return domain.Answer{Option: option.ID}, nil
		}
		names = append(names, option.ID)
	}
	switch {
	case q.Offers(domain.OptionRetry):
		return domain.Answer{Option: domain.OptionRetry, Text: text}, nil
	case q.Kind == domain.AboutRun:
		return domain.Answer{Option: domain.OptionContinue, Text: text}, nil
	case q.Kind == domain.AboutApproval && word != domain.OptionAlways:
		return domain.Answer{Option: domain.OptionDeny, Text: text}, nil
	}
	return domain.Answer{}, domain.Problemf(domain.CodeInvalid, "%q is not an answer to this question", text).Then("Answer one of: %s.", strings.Join(names, ", "))
}

// accept labels every criterion that the checks alone did not prove.
func (t *Turn) accept(item *domain.InboxItem) {
	run, by := &t.State.Run, item.Answer.By
	digest := run.Digest()
	flaky := slices.ContainsFunc(item.Evidence, func(d domain.Doubt) bool { return d.Kind == domain.DoubtFlaky })
	vouch := func(criterionID string) string {
		return t.vouch(criterionID, by, fmt.Sprintf("%s answered accept to: %s", by, item.Question.Question), "inbox item "+item.ID, item.CreatedAt)
	}
	if !slices.ContainsFunc(run.Criteria, func(c domain.Criterion) bool { return !c.Met() }) {
		vouch("")
	}
	for i := range run.Criteria {
		c := &run.Criteria[i]
		if c.Met() || c.Evaluator.Type == domain.EvaluatorCI {
			continue
		}
		evidence := vouch(c.ID)
		c.Status, c.EvidenceIDs = domain.Passed, append(slices.Clone(c.EvidenceIDs), evidence)
		c.Approval = &domain.Approval{By: by, Reason: item.Question.Question, Digest: digest, At: t.Now}
		if flaky && c.Evaluator.Observes() {
			c.Status = domain.Waived
		}
	}
}
