package decide

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"agentos/internal/domain"
)

// answerWithin is long enough to span a weekend.
const answerWithin = 72 * time.Hour

// The options that several questions share.
var (
	optionSendBack = domain.Option{ID: domain.OptionRetry, Consequence: "send it back to the agent; any other text does so too, as your instructions"}
	optionStop     = domain.Option{ID: domain.OptionStop, Consequence: "stop, and keep the work"}
)

// phrasing holds the question and the recommendation for each kind of doubt.
var phrasing = map[domain.DoubtKind]struct{ question, recommendation string }{
	domain.DoubtTestsChanged: {
		"The result passes only with its own changes to the tests. Accept those changes?",
		"Accept only if the goal called for these tests to change. Otherwise retry.",
	},
	domain.DoubtFlaky: {
		"A check gave mixed results on the same code. Accept the result all the same?",
		"Accept if you know this check to be flaky for unrelated reasons. Otherwise retry.",
	},
	domain.DoubtWeak: {
		"The checks pass, but nothing in them failed before the change. Accept the result?",
		"Read the diff. Accept if it does what you asked, or retry and ask for a test.",
	},
	domain.DoubtUnchanged: {
		"The agent changed nothing. Is the goal met as things stand?",
		"Accept if there was nothing to do. Otherwise answer with what is missing.",
	},
	domain.DoubtReview: {
		"The result needs a review, and none could settle it. Accept it?",
		"Read the diff, with the reviewer's doubts in mind. Accept it, or answer with what is missing.",
	},
	domain.DoubtDisagreement: {
		"A review rejected this very result, and the builder stands by it. Accept it?",
		"Accept if the reviewer's objections are wrong. Otherwise retry.",
	},
	domain.DoubtRisk: {
		"The result is checked, and its risk asks for your approval. Accept it?",
		"Read the diff, above all the parts that make it risky.",
	},
	domain.DoubtApproval: {
		"Does the result meet the goal?",
		"Read the diff. Accept it, or answer with what is missing.",
	},
}

func askAboutResult(evaluation *domain.Evaluation, now time.Time) domain.Decision {
	first := evaluation.Doubts[0]
	return domain.Decision{
		Action: domain.Escalate, Reason: first.Summary, Assessment: evaluation.Assessment,
		Question: &domain.Question{
			Kind:           domain.AboutResult,
			Severity:       domain.Moderate,
			Question:       phrasing[first.Kind].question,
			Evidence:       evaluation.Doubts,
			Recommendation: phrasing[first.Kind].recommendation,
			Options: []domain.Option{
				{ID: domain.OptionAccept, Consequence: "complete the goal, labelled as resting on your judgement"},
				optionSendBack,
				{ID: domain.OptionStop, Consequence: "stop, and keep the work on its branch"},
			},
			Default:      domain.OptionStop,
			DueAt:        now.Add(answerWithin),
			EvaluationID: evaluation.ID,
		},
	}
}

func escalation(reason string, q domain.Question, now time.Time) domain.Decision {
	q.Severity, q.Default = cmp.Or(q.Severity, domain.Moderate), cmp.Or(q.Default, domain.OptionStop)
	if q.Options = append(q.Options, optionStop); q.DueAt.IsZero() {
		q.DueAt = now.Add(answerWithin)
	}
	return domain.Decision{Action: domain.Escalate, Reason: reason, Question: &q}
}

func askAboutPlan(s *domain.RunState, now time.Time) domain.Decision {
	why := fmt.Sprintf("the risk is %s: %s", s.Run.Risk.Class, strings.Join(s.Run.Risk.Reasons, "; "))
	if !s.Run.Risk.Class.AtLeast(domain.High) {
		why = "its planner is unsure of something that matters"
	}
	decision := escalation("the plan needs approval, as "+why, domain.Question{
		Kind: domain.AboutPlan, Severity: domain.High, Question: fmt.Sprintf("May version %d of the plan start?", s.Plan.Version),
		Evidence:       []domain.Doubt{{Kind: domain.DoubtPlan, Summary: "You are asked as " + why + ".", Detail: s.Outline()}},
		Recommendation: "Accept if these tasks stay within what you asked for.",
		Options: []domain.Option{
			{ID: domain.OptionAccept, Consequence: "start it"},
			{ID: domain.OptionRetry, Consequence: "have it planned again; any other text does so too, as your instructions"},
		},
	}, now)
	decision.Assessment = s.Plan.Assessment
	return decision
}

func askForChore(task *domain.Task, now time.Time) domain.Decision {
	return escalation("the plan has a task for the operator", domain.Question{
		Kind: domain.AboutChore, Concerns: task.ID, Question: "This task is yours: " + task.Name,
		Evidence:       []domain.Doubt{{Kind: domain.DoubtAgent, Summary: "The planner's words, which AgentOS has not checked:", Detail: task.Description}},
		Recommendation: "Do it only if you agree that the goal needs it. Tasks that do not wait for it go on.",
		Options:        []domain.Option{{ID: domain.OptionDone, Consequence: "start the tasks that wait for it"}},
	}, now)
}

func askAboutDeadline(s *domain.RunState, now time.Time) domain.Decision {
	return escalation("the deadline is near", domain.Question{
		Kind: domain.AboutDeadline, Question: fmt.Sprintf("The deadline is in %s, and the goal is not done. Lift it?", s.Run.Deadline.Sub(now).Round(time.Second)),
		Evidence:       []domain.Doubt{progress(s)},
		Recommendation: "Extend it if a late result is still of use. The work goes on meanwhile.",
		Options: []domain.Option{
			{ID: domain.OptionExtend, Consequence: "go on with no deadline, within the other limits"},
			{ID: domain.OptionContinue, Consequence: "go on, and stop at the deadline"},
		},
		Default: domain.OptionContinue, DueAt: *s.Run.Deadline,
	}, now)
}

func askAboutRun(s *domain.RunState, why string, now time.Time) domain.Decision {
	return escalation(why, domain.Question{
		Kind: domain.AboutRun, Question: "Should the work go on? " + why, Evidence: []domain.Doubt{progress(s)},
		Recommendation: "Read the work so far, which is on its branch.",
		Options:        []domain.Option{{ID: domain.OptionContinue, Consequence: "go on; any other text does so too, and goes to its agents"}},
	}, now)
}

func progress(s *domain.RunState) domain.Doubt {
	return domain.Doubt{Kind: domain.DoubtProgress, Summary: "So far:", Detail: cmp.Or(s.Progress(4<<10), "No attempt has ended.")}
}

// ApprovalQuestion holds a call for the operator. mayStand says that policy allows standing approvals.
func ApprovalQuestion(call domain.Call, agent string, mayStand bool, now time.Time) domain.Question {
	options := []domain.Option{{ID: domain.OptionApprove, Consequence: "make the call once, with these arguments or with yours"}}
	severity := domain.High
	if call.Class == domain.External {
		severity = domain.Moderate
	}
	// A standing approval for a graver class takes an edit of the project.
	if call.Class == domain.External && mayStand {
		options = append(options, domain.Option{ID: domain.OptionAlways, Consequence: "make it, and let " + agent + " use this tool from now on without asking"})
	}
	return domain.Question{
		Kind: domain.AboutApproval, Severity: severity, Call: &call,
		Question:       fmt.Sprintf("May %s call %s?", agent, call.Name()),
		Evidence:       []domain.Doubt{{Kind: domain.DoubtCall, Summary: fmt.Sprintf("The call is classed as %s. Its exact arguments:", call.Class), Detail: indented(call.Arguments)}},
		Recommendation: "Approve only if these arguments are what the task calls for. Outside content may have misled the agent.",
		Options:        append(options, domain.Option{ID: domain.OptionDeny, Consequence: "do not make it; any other text does so too, and goes to the agent"}),
		Default:        domain.OptionDeny, DueAt: now.Add(answerWithin),
	}
}

// OutcomeQuestion asks whether a call ran whose answer never came.
func OutcomeQuestion(call domain.Call, now time.Time) domain.Question {
	return domain.Question{
		Kind: domain.AboutOutcome, Severity: domain.High, Call: &call,
		Question:       fmt.Sprintf("Did this call to %s take effect?", call.Name()),
		Evidence:       []domain.Doubt{{Kind: domain.DoubtCall, Summary: "It was sent, and no answer came back. It will not be sent again. Its arguments:", Detail: indented(call.Arguments)}},
		Recommendation: fmt.Sprintf("Look in %s before you answer.", call.Server),
		Options: []domain.Option{
			{ID: domain.OptionHappened, Consequence: "the agent goes on as if it had succeeded"},
			{ID: domain.OptionFailed, Consequence: "the agent is told that it did not run, and may ask for it anew"},
			optionStop,
		},
		Default: domain.OptionStop, DueAt: now.Add(answerWithin),
	}
}

// indented lays arguments out for reading, as the same JSON. Characters that show as nothing are spelt out.
func indented(arguments json.RawMessage) string {
	var laidOut bytes.Buffer
	if json.Indent(&laidOut, arguments, "", "  ") == nil && laidOut.Len() <= 2*MaxArguments {
		arguments = laidOut.Bytes()
	}
	var text strings.Builder
	for _, r := range string(arguments) {
		if !unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}
