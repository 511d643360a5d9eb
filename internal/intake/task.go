package intake

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/schedule"
)

// TaskRequest is a lone card as the operator states it.
type TaskRequest struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Agent       string           `json:"agent,omitempty" doc:"Without one, or with human, the card is yours and waits in todo."`
	Gate        bool             `json:"approvalGate,omitempty" doc:"Its agent can take it to review, and only you to done."`
	Schedule    *domain.Schedule `json:"schedule,omitempty" doc:"Default: it runs now."`
	Attachments []Attach         `json:"attachments,omitempty"`
	Priority    int              `json:"priority,omitempty" doc:"Higher leaves the queue first."`
	Draft       bool             `json:"draft,omitempty" doc:"Wait in todo, and do not run now."`
	domain.Sending
	Done
	Limits
	Policy domain.Policy `json:"policy,omitzero" doc:"Narrows what the agent is granted."`
	Local  Local         `json:"local,omitempty" doc:"As for a goal."`
}

// Task checks a request, and mirrors the repositories that its agent is granted.
func (in *Intake) Task(ctx context.Context, project string, r TaskRequest) (domain.Filing, error) {
	limits, err := r.Stated()
	f := domain.Filing{Project: project, Agent: r.Agent, Gate: r.Gate, Schedule: r.Schedule, Start: !r.Draft, Mandate: domain.Mandate{
		Title: r.Name, Objective: r.Description, Priority: r.Priority, Stated: limits, Sending: r.Sending, Authority: domain.Authority{Policy: r.Policy},
	}}
	if err = cmp.Or(err, checkSchedule(r.Schedule)); err != nil {
		return f, err
	}
	return in.equip(ctx, f, r.Done, r.Local)
}

// TaskEdit changes a card that has not started. What it leaves out stays as it is.
type TaskEdit struct {
	Name        *string          `json:"name,omitempty"`
	Description *string          `json:"description,omitempty"`
	Agent       *string          `json:"agent,omitempty" doc:"Empty, or human, makes it yours."`
	Gate        *bool            `json:"approvalGate,omitempty"`
	Schedule    *domain.Schedule `json:"schedule,omitempty" doc:"An empty one takes its schedule away."`
	Priority    *int             `json:"priority,omitempty"`
	Done
	Limits
	Local Local `json:"local,omitempty"`
}

// Empty reports an edit that changes nothing.
func (e TaskEdit) Empty() bool {
	return e.Name == nil && e.Description == nil && e.Agent == nil && e.Gate == nil && e.Schedule == nil && e.Priority == nil && e.empty() && e.Limits == Limits{}
}

// OfStep returns the edit for a task of a plan or a template. It refuses what only a whole run has.
func (e TaskEdit) OfStep() (decide.StepEdit, error) {
	step := decide.StepEdit{Name: e.Name, Description: e.Description, Agent: e.Agent, Gate: e.Gate, Slice: e.Budget}
	if e.Name, e.Description, e.Agent, e.Gate, e.Budget = nil, nil, nil, nil, nil; !e.Empty() {
		return step, invalid("a step has no schedule, priority, criteria or limits of its own, but for a budget").Then("Change its name, description, agent, gate or budget.")
	}
	return step, nil
}

// Recast states a card anew with an edit, on its repositories and its agent as they are now.
func (in *Intake) Recast(ctx context.Context, state domain.RunState, e TaskEdit) (domain.Filing, error) {
	card, m := state.Tasks[0], state.Run.Mandate
	limits, err := e.Stated()
	m.Title, m.Objective, m.Priority = *cmp.Or(e.Name, &m.Title), *cmp.Or(e.Description, &m.Objective), *cmp.Or(e.Priority, &m.Priority)
	m.Stated = m.Stated.With(limits)
	f := domain.Filing{Project: state.Run.Project, Mandate: m, Agent: *cmp.Or(e.Agent, &card.Agent), Gate: *cmp.Or(e.Gate, &card.Gate), Schedule: cmp.Or(e.Schedule, card.Schedule)}
	if e.Schedule != nil && *e.Schedule == (domain.Schedule{}) {
		f.Schedule, e.Schedule = nil, nil
	}
	if err = cmp.Or(err, checkSchedule(e.Schedule)); err != nil {
		return f, err
	}
	return in.equip(ctx, f, e.Done, e.Local)
}

func checkSchedule(s *domain.Schedule) (err error) {
	if s != nil {
		_, err = schedule.First(*s, time.Now())
	}
	return err
}

func checkCard(name, description string) error {
	switch {
	case strings.TrimSpace(name) == "" || strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }) || len(name) > 1000:
		return invalid("a task needs a name: one line of up to 1,000 bytes").Then("Put the rest in its description.")
	case len(description) > MaxObjective || strings.ContainsRune(description, 0):
		return invalid("the description is over the limit of 1 MiB, or is not plain text").Then("Attach it as a file.")
	}
	return nil
}

// cardRisk is that of work which no goal has classed.
var cardRisk = domain.Risk{Class: domain.Low, Reasons: []string{"what it can do outside is gated call by call"}}

// equip works out the parts of a card's mandate that follow from its agent.
func (in *Intake) equip(ctx context.Context, f domain.Filing, done Done, local Local) (domain.Filing, error) {
	m := &f.Mandate
	if err := checkCard(m.Title, m.Objective); err != nil {
		return f, err
	}
	m.Title, m.Risk, m.Budget = domain.Headline(m.Title, len(m.Title)), cardRisk, DefaultBudget
	m.Route, m.Routing, m.Crew, m.Workspace = domain.Route{}, domain.Routing{}, nil, domain.Workspace{Checkouts: []domain.Checkout{}}
	proven := !done.empty() || len(m.Criteria) > 0
	if f.Agent == "" || f.Agent == domain.Human {
		if f.Agent, m.Budget = "", m.Budget.With(m.Stated); proven || isOn(m.Sending.PR) || isOn(m.Sending.Push) || f.Schedule != nil && f.Schedule.Cron == "" {
			return f, invalid("a card with criteria, a push or a time to run needs an agent").Then("Name one with --agent. See them with: agentos agent list")
		}
		_, err := in.Issuer.Projects.Current(ctx, f.Project)
		return f, err
	}
	subject, _, err := in.Issuer.Subject(ctx, f.Project, f.Agent)
	if err != nil {
		return f, err
	}
	if !proven {
		// Nothing would tell a second attempt what was wrong, and it might repeat what the first did.
		m.Budget.Attempts = 1
	}
	m.Budget, m.Route, subject.Mandate = m.Budget.With(subject.Profile.Budget).With(m.Stated), in.RouteOf(subject.Profile), m
	if m.Workspace.Checkouts, err = in.checkoutsOf(ctx, subject, ""); err != nil {
		return f, err
	}
	if proven {
		checkedFirst(m.Workspace.Checkouts)
	}
	if err = in.complete(ctx, m, subject, local); err == nil {
		err = in.addRemotes(ctx, f.Project, m, "")
	}
	if err == nil && !done.empty() {
		err = in.criteria(ctx, subject, done)
	}
	if err == nil && proven {
		err = in.addStanding(ctx, subject)
	}
	return f, err
}

// checkedFirst leaves one repository to write, and puts it where checks run. Changes to another would pass unchecked.
func checkedFirst(checkouts []domain.Checkout) {
	if first := slices.IndexFunc(checkouts, func(c domain.Checkout) bool { return c.Write }); first > 0 {
		checkouts[0], checkouts[first] = checkouts[first], checkouts[0]
	}
	for i := 1; i < len(checkouts); i++ {
		checkouts[i].Write = false
	}
}
