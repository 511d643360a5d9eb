package decide

import (
	"time"

	"agentos/internal/domain"
)

// Notice tells the operator why work waits, where no answer of theirs would end the wait.
type Notice struct {
	Project, Title, Advice string
	Until                  time.Time // when it leaves the inbox at the latest
}

// Notify files a card of the operator's that holds a notice.
func (t *Turn) Notify(notice Notice) {
	t.openQuestion(notice.Project, notice.Title, notice.Advice, domain.Question{
		Kind: domain.AboutNotice, Severity: domain.High, Question: notice.Title + ".", Evidence: []domain.Doubt{}, Recommendation: notice.Advice,
		Options: []domain.Option{{ID: domain.OptionDismiss, Consequence: "take this out of the inbox"}}, Default: domain.OptionDismiss, DueAt: notice.Until,
	})
}

// Retract ends a notice that no longer holds.
func (t *Turn) Retract(why string) {
	if t.State.Run.Ending == nil {
		t.end(domain.Cancel, "", domain.Ending{Status: domain.Cancelled, Cause: why})
	}
}

// openQuestion starts the state of a card that is there only to put a question in the inbox.
func (t *Turn) openQuestion(project, title, text string, question domain.Question) {
	t.OpenTask(project, domain.Mandate{Title: title, Objective: text, Risk: domain.Risk{Class: domain.Low}}, "", "AgentOS")
	t.State.Tasks[0].Role, t.State.Tasks[0].Status = domain.RoleOperator, domain.TaskReview
	t.apply(domain.Decision{Action: domain.Escalate, Reason: title, Question: &question})
}
