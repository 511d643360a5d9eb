package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"agentos/internal/domain"
)

// gateWithin outlasts a holiday. A card at its gate holds nothing but its place.
const gateWithin = 30 * 24 * time.Hour

// gate holds the finished work of a gated task, or of a step whose checks leave doubts, for the operator.
// An approval is of one attempt's work, so any later work is held again.
func gate(s *domain.RunState, task *domain.Task, made *domain.Attempt, now time.Time) (next step, passed bool) {
	doubts := doubtsOn(s, task, made)
	if !task.Gate && len(doubts) == 0 || task.Accepted {
		return step{}, true
	}
	for _, item := range slices.Backward(s.Inbox) {
		switch {
		case item.Kind == domain.AboutResult && item.Chose(domain.OptionAccept) && item == s.QuestionOn(evaluationID(s, made)):
			return step{}, true
		case item.Kind != domain.AboutGate || item.Subject != made.ID:
		case item.Chose(domain.OptionAccept):
			return step{}, true
		case item.Chose(domain.OptionRetry):
			feedback := "The operator has sent your work back: " + cmp.Or(item.Answer.Text, "go over it again, and improve it.")
			return send(s, task, domain.Retry, item.Answer.By+" sent it back", domain.Dispatch{Feedback: feedback, Resume: checkpoint(s, task)}), false
		}
	}
	account := domain.Doubt{Kind: domain.DoubtAgent, Summary: made.Agent + "'s own account, which AgentOS has not checked:", Detail: cmp.Or(domain.Clip(made.Summary, 4<<10), "(none)")}
	decision := askAtGate(s, task, fmt.Sprintf("Approve %q?", task.Name), made.ID, account, now)
	decision.Question.Evidence = append(doubts, decision.Question.Evidence...)
	return decided(decision), false
}

func evaluationID(s *domain.RunState, made *domain.Attempt) string {
	if evaluation := s.EvaluationOf(made.ID); evaluation != nil {
		return evaluation.ID
	}
	return ""
}

// askForStep puts a template's step that is the operator's own in the inbox.
func askForStep(s *domain.RunState, task *domain.Task, now time.Time) domain.Decision {
	asked := domain.Doubt{Kind: domain.DoubtPlan, Summary: "The step says:", Detail: cmp.Or(task.Description, task.Name)}
	decision := askAtGate(s, task, fmt.Sprintf("%q is yours. Is it done?", task.Name), "", asked, now)
	if decision.Question.Evidence = append(decision.Question.Evidence, progress(s)); mender(s) == nil {
		decision.Question.Options = slices.DeleteFunc(decision.Question.Options, func(o domain.Option) bool { return o.ID == domain.OptionRetry })
	}
	return decision
}

func askAtGate(s *domain.RunState, task *domain.Task, question, subject string, about domain.Doubt, now time.Time) domain.Decision {
	evidence := []domain.Doubt{about}
	commits, attached := s.WorkOf(task)
	if len(task.Attachments) > 0 {
		attached = task.Attachments
	}
	for _, name := range slices.Sorted(maps.Keys(attached)) {
		if file := attached[name]; file != s.Run.Workspace.Attached[name] {
			evidence = append(evidence, domain.Doubt{Kind: domain.DoubtFile, Summary: "Attached: " + name, ArtifactID: file.ArtifactID})
		}
	}
	advice := "Read what is attached. Accept it, or answer with what should change."
	if !maps.Equal(commits, s.Run.Workspace.Bases()) {
		advice = "Read the change, with: agentos diff " + task.ID + "\nAccept it, or answer with what should change."
	}
	return escalation(fmt.Sprintf("%s waits for the operator", task.Name), domain.Question{
		Kind: domain.AboutGate, Concerns: task.ID, Subject: subject, Question: question, Evidence: evidence, Recommendation: advice, DueAt: now.Add(gateWithin),
		Options: []domain.Option{
			{ID: domain.OptionAccept, Consequence: "mark it done, and start what waits for it"},
			{ID: domain.OptionRetry, Consequence: "send it back to the agent; any other text does so too, as your comments"},
		},
	}, now)
}

// mender returns the finished step whose agent takes the operator's comments on a chain: the last that could write, or else the last.
func mender(s *domain.RunState) (found *domain.Task) {
	writes := func(t *domain.Task) bool { return slices.Contains(slices.Collect(maps.Values(t.Repos)), true) }
	for _, card := range s.Cards() {
		if card.Agent != "" && card.Closed == domain.Finished && (found == nil || writes(card) || !writes(found)) {
			found = card
		}
	}
	return found
}

// settleStep acts on the answer to a step of the operator's own. Comments become a new card, after which it is asked again.
func (t *Turn) settleStep(task *domain.Task, answer domain.Answer) {
	if answer.Option == domain.OptionAccept {
		t.addWork(t.State.Tasks[0], nil, task.Attachments)
		t.close(domain.Closing{TaskID: task.ID, As: domain.Finished})
		return
	}
	like := mender(t.State)
	changes := t.addStep(domain.Task{
		Name: "Changes after " + task.Name, Agent: like.Agent, Repos: like.Repos, Spawns: like.Spawns, Checked: like.Checked,
		Description: "The operator has looked at the work so far, and asks for this:\n\n" + cmp.Or(answer.Text, "Go over it again, and improve it."),
	})
	task.DependsOn = append(slices.Clone(task.DependsOn), changes.ID)
}
