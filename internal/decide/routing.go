package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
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
		Left: budget.Amount{Cost: budget.Unlimited, Tokens: budget.Unlimited},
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

// payAhead is how long before a sandbox's paid time runs out that its next minute is due.
const payAhead = 5 * time.Second

// PaymentDue returns when a running attempt's next minute must be paid, or the zero time if it need not be.
func PaymentDue(a *domain.Attempt) time.Time {
	if a.Status != domain.Running || a.Halted || a.Compute.PerHour == 0 {
		return time.Time{}
	}
	return a.StartedAt.Add(time.Duration(a.Compute.Minutes)*time.Minute - payAhead)
}

// Evict halts an attempt whose next minute does not fit the budget. The one that follows it waits for room, or stops the run.
func (t *Turn) Evict(a *domain.Attempt) {
	a.Halted = true
	t.note(domain.EventWarning, a.ID, nil, "the budget has no room for another minute of %s", describe(a))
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

// outOfCompute stops a run whose sandboxes have used their time, or whose checks found no money for one.
func outOfCompute(s *domain.RunState, now time.Time) []domain.Decision {
	if most := s.Run.Budget.Compute; most > 0 && s.Computed(now) >= most.Std() {
		return one(stop(s, domain.StopSpend, fmt.Sprintf("its sandboxes used their %s of compute time", most), "", fmt.Sprintf("--max-compute %s", 2*most)))
	}
	for _, a := range s.Attempts[max(s.Run.ResumedAfter, s.Run.RaisedAfter):] {
		if a.Kind != domain.KindAgent && !a.Live() && a.End.Reason == domain.EndSpend {
			return one(outOfMoney(s, a.End))
		}
	}
	return nil
}

// Reckon brings the fates of the attempts that had a sandbox up to date. It returns those that it changed, and those among them that had none before.
func (t *Turn) Reckon() (changed, ended []*domain.Attempt) {
	for _, a := range t.State.Attempts {
		if a.Live() || a.StartedAt.IsZero() || !a.Kind.NeedsSandbox() {
			continue
		}
		if a.Fate == "" {
			ended = append(ended, a)
		}
		if fate := fateOf(t.State, a); fate != a.Fate {
			a.Fate, changed = fate, append(changed, a)
		}
	}
	return changed, ended
}

// fateOf holds a builder's work to be good only once its run is completed.
func fateOf(s *domain.RunState, a *domain.Attempt) domain.Fate {
	switch reason := a.End.Reason; {
	case a.Fate != "" && a.Fate != domain.FateOpen:
		return a.Fate
	case a.Kind != domain.KindAgent:
		return domain.FateNeutral
	case a.End.Trouble != nil:
		return domain.FateTrouble
	case reason.Failure():
		return domain.FateFailed
	case reason != domain.EndFinished:
		return domain.FateNeutral
	}
	task := s.Task(a.TaskID)
	switch _, rejected := rejection(s, a); {
	case rejected || owes(task) != "" || task.Closed == domain.GivenUp:
		return domain.FateFailed
	case task.Closed == domain.Dropped || s.Run.Status == domain.Cancelled:
		return domain.FateNeutral
	case a.Role != domain.RoleBuild || s.Run.Status == domain.Completed:
		return domain.FateSucceeded
	}
	return domain.FateOpen
}

// AccountQuestion asks the operator to mend an account. keyVariable holds its provider's key.
func AccountQuestion(trouble domain.AccountTrouble, keyVariable string) domain.Question {
	remedy := "Add credit to the account, or raise its limit. Then answer continue."
	if trouble.Kind == domain.TroubleCredential {
		remedy = "Export a valid " + cmp.Or(keyVariable, "key") + ", or store one in the app's settings. Then answer continue. " +
			"A server that you started yourself needs the variable in its own environment, and a restart."
	}
	if name, subscribed := strings.CutPrefix(trouble.Account, domain.SubscriptionAccount); subscribed && trouble.Kind == domain.TroubleCredential {
		remedy = "Sign in again, and store the new token with `agentos secret set " + name + "`. Then answer continue."
	}
	return domain.Question{
		Kind: domain.AboutAccount, Severity: domain.High, Question: trouble.Cause() + ". Try again?", Recommendation: remedy,
		Evidence: []domain.Doubt{{Kind: domain.DoubtProgress, Summary: fmt.Sprintf("Work on this account waits, or takes another route. %s answered %d:", trouble.URL, trouble.Status), Detail: trouble.Message}},
		Options: []domain.Option{
			{ID: domain.OptionContinue, Consequence: "go on with all that waits, on the key that is there now"},
			{ID: domain.OptionStop, Consequence: "stop all that waits, and keep its work"},
		},
		Default: domain.OptionContinue, DueAt: trouble.Until,
	}
}

// ReadAnswer reads the answer to a question that belongs to no run's state.
func ReadAnswer(q domain.Question, text string) (domain.Answer, error) { return readAnswer(q, text) }

// Rekey moves all of a run's routes from one account to another at the same provider.
func (t *Turn) Rekey(from, address, to string) {
	move := func(r domain.Route) domain.Route {
		if r.KeyID == from && !r.Subscribed() {
			r.Provider, r.KeyID = address, to
		}
		return r
	}
	m := &t.State.Run.Mandate
	m.Route, m.Crew, m.Routing.Agents = move(m.Route), maps.Clone(m.Crew), maps.Clone(m.Routing.Agents)
	for name, member := range m.Crew {
		member.Route = move(member.Route)
		m.Crew[name] = member
	}
	for name, leeway := range m.Routing.Agents {
		leeway.Routes = slices.Clone(leeway.Routes)
		for i, r := range leeway.Routes {
			leeway.Routes[i] = move(r)
		}
		m.Routing.Agents[name] = leeway
	}
}

// Abandon stops the run if any of its attempts waits for the inbox item.
func (t *Turn) Abandon(itemID, by string) {
	for _, a := range t.State.Live() {
		if a.Wait != nil && a.Wait.ItemID == itemID && t.State.Run.Ending == nil {
			t.end(domain.Stop, by, *stop(t.State, domain.StopError, a.Wait.Cause, "", "").Ending)
		}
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
