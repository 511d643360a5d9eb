package decide

import (
	"cmp"
	"slices"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/protect"
	"agentos/internal/route"
)

// bytesPerToken errs towards few tokens, so that a guess never refuses what would have fitted.
const bytesPerToken = 6

// RouteRequest says what an attempt's route is chosen by. The caller adds what the state does not hold.
func RouteRequest(s *domain.RunState, a *domain.Attempt) route.Request {
	m, task := &s.Run.Mandate, s.Task(a.TaskID)
	leeway := m.Routing.Agents[cmp.Or(a.Agent, task.Agent)]
	r := route.Request{
		Routes: []domain.Route{{}}, Limits: slices.Clone(m.Routing.Limits), Deadline: m.Deadline,
		Runner: cmp.Or(m.Routing.Runner, leeway.Runner), Bound: m.Routing.Runner != "", Target: cmp.Or(m.Routing.Target, leeway.Target),
		Left: budget.Amount{Cost: budget.Unlimited, Tokens: budget.Unlimited}, Programs: programsOf(m), Missing: m.Workspace.Toolchain.Missing,
	}
	if leeway.Limit != "" {
		r.Limits = append(r.Limits, domain.RouteLimit{Level: "agent", Policy: leeway.Limit})
	}
	if a.Kind != domain.KindAgent {
		// Evidence comes from a sandbox of our own, which the cloud may not have.
		r.Bound = m.Routing.Runner == domain.RunnerLocal
		return r
	}
	r.Routes, r.Policy, r.Role, r.Risk = slices.Clone(m.RoutesOf(a.Agent)), leeway.Policy, a.Role, m.Risk.Class
	r.Tokens = int64(max(len(m.Objective)+len(m.Context), len(task.Description))+len(a.Feedback)) / bytesPerToken
	r.Needs = slices.Concat(task.Capabilities, leeway.Needs)
	if slices.ContainsFunc(m.Workspace.Checkouts, func(c domain.Checkout) bool { return len(c.Services) > 0 }) && a.Role == domain.RoleBuild {
		r.Needs = append(r.Needs, route.NeedServices)
	}
	var before *domain.Attempt
	for _, earlier := range s.Attempts {
		switch {
		case earlier.Kind != domain.KindAgent || earlier.Live() || earlier.StartedAt.IsZero():
		case earlier.TaskID == task.ID && earlier.Agent == a.Agent:
			before, r.Calls = earlier, r.Calls || earlier.End.Reason == domain.EndProvider
			if fateOf(s, earlier) == domain.FateFailed {
				r.Failed = append(r.Failed, earlier.Route)
			}
		case a.Role == domain.RoleReview && earlier.Role == domain.RoleBuild:
			r.Builders = append(r.Builders, earlier.Route.Model)
		}
	}
	if before != nil && a.Resume != "" && fateOf(s, before) != domain.FateFailed {
		r.Last = before.Route
	}
	return r
}

// programsOf lists the programs that a mandate's setups, services and checks call by name.
func programsOf(m *domain.Mandate) (programs []string) {
	var lines []string
	for _, c := range m.Workspace.Checkouts {
		if programs = append(programs, c.Setup.Programs...); c.Setup.Custom {
			lines = append(lines, c.Setup.Command)
		}
		for _, service := range c.Services {
			lines = append(lines, service.Run)
		}
	}
	for _, c := range slices.Concat(m.Criteria, m.StepCriteria) {
		lines = append(lines, c.Evaluator.Command)
	}
	for _, line := range lines {
		named, _ := protect.Programs(line) // each line was parsed when it was filed
		programs = append(programs, named...)
	}
	return programs
}

// Route gives a queued attempt the route that it is about to start on.
func (t *Turn) Route(a *domain.Attempt, chosen route.Result) {
	a.Route, a.Account, a.Wait, a.Reserved = chosen.Route, chosen.Account, nil, chosen.Opening.Cost
	if chosen.Target.PerHour > 0 {
		a.Compute = domain.Compute{PerHour: chosen.Target.PerHour, Minutes: 1}
	}
	if a.Kind != domain.KindAgent {
		return
	}
	if a.Routing = &chosen.Choice; len(chosen.Choice.Candidates) > 1 || t.State.Run.Routing.Agents[a.Agent].Runner != "" {
		t.note(domain.EventRoute, a.ID, chosen.Choice, "%s takes %s: %s", describe(a), chosen.Choice.Candidates[0].Name(), chosen.Choice.Reason)
	}
}

// Hold records why a queued attempt cannot start, or with nil that it waits only for a slot.
func (t *Turn) Hold(a *domain.Attempt, wait *domain.Wait) {
	if wait != nil && (a.Wait == nil || a.Wait.Cause != wait.Cause) {
		t.note(domain.EventWait, a.ID, *wait, "%s waits: %s", describe(a), wait.Cause)
	}
	a.Wait = wait
}

// Refuse ends a queued attempt that may not start.
func (t *Turn) Refuse(a *domain.Attempt, end domain.End) {
	a.Status, a.End, a.EndedAt, a.Wait = domain.Ended, &end, t.Now, nil
	t.note(domain.EventAttemptEnded, a.ID, *a, "%s did not start: %s", describe(a), end.Cause)
}

// routingWake calls at with each time at which routing needs a turn.
func routingWake(s *domain.RunState, now time.Time, at func(time.Time)) {
	running := 0
	for _, a := range s.Live() {
		// A payment that a turn could not make is due again in a moment.
		if due := PaymentDue(a); !due.IsZero() && !due.After(now) {
			at(now.Add(time.Second))
		} else {
			at(due)
		}
		if a.Wait != nil {
			at(a.Wait.Until)
		}
		if a.Status == domain.Running && a.Kind.NeedsSandbox() && a.EndedAt.IsZero() {
			running++
		}
	}
	if most := s.Run.Budget.Compute.Std(); most > 0 && running > 0 {
		at(now.Add((most-s.Computed(now))/time.Duration(running) + time.Millisecond))
	}
}

// Foreseeable returns a first attempt for each agent that a new goal is certain to need, in their order.
func Foreseeable(s *domain.RunState) (all []*domain.Attempt) {
	add := func(needed bool, agent string, role domain.Role) {
		if needed {
			all = append(all, &domain.Attempt{Dispatch: domain.Dispatch{Kind: domain.KindAgent, TaskID: s.Tasks[0].ID}, Agent: agent, Role: role})
		}
	}
	run := &s.Run
	add(drafting(s), domain.Planner, domain.RoleDraft)
	add(!drafting(s) && run.Risk.Class.AtLeast(domain.Moderate) && run.Has(domain.Planner), domain.Planner, domain.RolePlan)
	add(true, s.Tasks[0].Agent, domain.RoleBuild)
	for reviews := (&domain.Evaluation{}); ; {
		reviewer, _ := dueReview(s, reviews)
		if add(reviewer != "", reviewer, domain.RoleReview); reviewer == "" {
			return all
		}
		reviews.Reviewers = append(reviews.Reviewers, reviewer)
	}
}
