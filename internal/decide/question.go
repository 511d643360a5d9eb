package decide

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"agentos/internal/domain"
)

// answerWithin is long enough to span a weekend.
const answerWithin = 72 * time.Hour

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
	domain.DoubtApproval: {
		"Does the result meet the goal?",
		"Read the diff. Accept it, or answer with what is missing.",
	},
}

func escalate(evaluation *domain.Evaluation, now time.Time) domain.Decision {
	first := evaluation.Doubts[0]
	return domain.Decision{
		Action: domain.Escalate, Reason: first.Summary, Assessment: evaluation.Assessment,
		Question: &domain.Question{
			Severity:       domain.Moderate,
			Question:       phrasing[first.Kind].question,
			Evidence:       evaluation.Doubts,
			Recommendation: phrasing[first.Kind].recommendation,
			Options: []domain.Option{
				{ID: domain.OptionAccept, Consequence: "complete the goal, labelled as resting on your judgement"},
				{ID: domain.OptionRetry, Consequence: "send it back to the agent; any other text does so too, as your instructions"},
				{ID: domain.OptionStop, Consequence: "stop, and keep the work on its branch"},
			},
			Default:      domain.OptionStop,
			DueAt:        now.Add(answerWithin),
			EvaluationID: evaluation.ID,
		},
	}
}

// synonyms are whole answers that stand for an option.
var synonyms = map[string]string{
	"yes": domain.OptionAccept, "y": domain.OptionAccept, "approve": domain.OptionAccept,
	"no": domain.OptionRetry, "n": domain.OptionRetry, "reject": domain.OptionRetry,
}

// readAnswer takes an option by name or number. Anything else is an instruction
// for the agent, so that no sentence can approve by accident.
func readAnswer(question domain.Question, text string) (option, instruction string) {
	word := strings.ToLower(strings.TrimRight(text, ".!"))
	if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= len(question.Options) {
		return question.Options[n-1].ID, ""
	}
	if named, ok := synonyms[word]; ok {
		word = named
	}
	if slices.ContainsFunc(question.Options, func(o domain.Option) bool { return o.ID == word }) {
		return word, ""
	}
	return domain.OptionRetry, text
}
