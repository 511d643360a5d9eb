package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/gateway/egress"
)

// Edit changes a goal before its approval. What it leaves out stays as it is.
type Edit struct {
	Title     *string    `json:"title,omitempty"`
	Objective *string    `json:"objective,omitempty"`
	Context   *string    `json:"context,omitempty"`
	Deadline  *time.Time `json:"deadline,omitempty"`
	Done
	Limits
	Risk        domain.Level `json:"risk,omitempty" enum:"low,moderate,high,critical" doc:"No lower than the rules put it."`
	AllowHosts  *[]string    `json:"allowHosts,omitempty"`
	Constraints *[]string    `json:"constraints,omitempty"`
	NonGoals    *[]string    `json:"nonGoals,omitempty"`
	Priority    *int         `json:"priority,omitempty"`
}

// Edit returns a goal's mandate with the operator's changes.
func (in *Intake) Edit(ctx context.Context, state domain.RunState, e Edit) (domain.Mandate, error) {
	m := state.Run.Mandate
	limits, err := e.Stated()
	if err != nil {
		return m, err
	}
	if e.Title != nil || e.Objective != nil && m.Title == title("", m.Objective) {
		m.Title = title(*cmp.Or(e.Title, new("")), *cmp.Or(e.Objective, &m.Objective))
	}
	m.Objective, m.Context, m.Deadline = *cmp.Or(e.Objective, &m.Objective), *cmp.Or(e.Context, &m.Context), cmp.Or(e.Deadline, m.Deadline)
	if err := (GoalRequest{Objective: m.Objective, Title: m.Title, Context: m.Context, NoRepo: true}).Validate(); err != nil {
		return m, err
	}
	m.Budget, m.Priority = m.Budget.With(limits), *cmp.Or(e.Priority, &m.Priority)
	m.Constraints, m.NonGoals, m.Authority.Hosts = *cmp.Or(e.Constraints, &m.Constraints), *cmp.Or(e.NonGoals, &m.NonGoals), *cmp.Or(e.AllowHosts, &m.Authority.Hosts)
	subject, _, err := in.Issuer.Subject(ctx, state.Run.Project, state.Tasks[0].Agent)
	subject.GoalID, subject.Mandate = state.Run.GoalID, &m
	if err = cmp.Or(err, each(m.Authority.Hosts, validateHost)); err == nil {
		err = granted(subject)
	}
	if err == nil && !e.empty() {
		err = in.criteria(ctx, subject, e.Done)
	}
	if err == nil {
		err = in.addStanding(ctx, subject)
	}
	if err != nil {
		return m, err
	}
	if e.Risk != "" {
		m.Risk = domain.Risk{}
	}
	err = classify(subject, e.Risk)
	return m, err
}

func validateHost(host string) error {
	_, err := egress.ParseRule(host)
	return err
}

// FollowUp is a new goal on the result of a finished one.
type FollowUp struct {
	Objective string `json:"objective"`
	Done
	Limits
	Local Local `json:"local,omitempty"`
}

// FollowUp returns the mandate of a goal that starts from another's work, within the same bounds. It has the same criteria, unless it states others.
func (in *Intake) FollowUp(ctx context.Context, state domain.RunState, f FollowUp) (m domain.Mandate, err error) {
	// Any other goal's work is unchecked, and as a base it would never be.
	if state.Run.Status != domain.Completed {
		return m, domain.Problemf(domain.CodeConflict, "the goal is %s, and only a completed one can be followed up", state.Run.Status).
			Then("Go on with it, as in: %s TEXT. If it is cancelled, file a new goal.", state.Command("retry"))
	}
	if err := (GoalRequest{Objective: f.Objective, NoRepo: true, Done: f.Done, Limits: f.Limits}).Validate(); err != nil {
		return m, err
	}
	before := &state.Run
	before.Workspace.Checkouts, before.Criteria = slices.Clone(before.Workspace.Checkouts), slices.Clone(before.Criteria)
	for i, c := range before.Workspace.Checkouts {
		before.Workspace.Checkouts[i].Base, before.Workspace.Checkouts[i].Follows = before.Commits[c.Repo.Name], ""
	}
	for i, c := range before.Criteria {
		before.Criteria[i] = domain.Criterion{Statement: c.Statement, Evaluator: c.Evaluator, Inputs: c.Inputs, PassCondition: c.PassCondition, RequiredEvidence: c.RequiredEvidence, Weight: c.Weight}
	}
	before.Context = domain.Clip(strings.TrimSpace(fmt.Sprintf("This follows on from a goal whose work is in place:\n\n%s\n\n%s", before.Objective, before.Context)), 32<<10)
	before.Workspace.Attached, before.Issue = before.Attachments, nil
	before.Title, before.Objective, before.Deadline, before.Forecast = title("", f.Objective), f.Objective, nil, 0
	if before.Mandate, err = in.Reroute(ctx, state, f.Local); err != nil {
		return m, err
	}
	return in.Edit(ctx, state, Edit{Done: f.Done, Limits: f.Limits})
}
