package postmortem

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// record is a run as it stood at one change of its status. The run may have gone on since.
type record struct {
	state     *domain.RunState
	rest      domain.Event
	status    domain.Status
	events    []domain.Event
	decisions []domain.Decision
	attempts  []*domain.Attempt
	spent     map[string]domain.Money // by attempt
}

// moments are the events that a timeline is made of.
var moments = []domain.EventType{
	domain.EventStatus, domain.EventOperator, domain.EventDecision, domain.EventAttemptEnded, domain.EventRefused,
	domain.EventWarning, domain.EventEvaluation, domain.EventInbox, domain.EventMemory,
}

// read gathers the record up to the last change of status at or before the event numbered through.
func (s *Service) read(ctx context.Context, runID string, through int64) (r record, err error) {
	if r.state, err = s.Store.RunState(ctx, runID); err != nil {
		return r, err
	}
	for query := (store.EventQuery{RunID: runID, Types: moments, Limit: 500}); ; {
		page, err := s.Store.EventPage(ctx, query)
		if err != nil {
			return r, err
		}
		if r.events = append(r.events, page.Items...); page.Next == "" {
			break
		}
		query.After = page.Items[len(page.Items)-1].Seq
	}
	for _, event := range r.events {
		if event.Type == domain.EventStatus && event.Seq <= through {
			var change domain.StatusChange
			r.rest, err = event, json.Unmarshal(event.Data, &change)
			r.status = change.Status
		}
	}
	if err != nil {
		return r, err
	}
	r.events = slices.DeleteFunc(r.events, func(e domain.Event) bool { return e.Seq > r.rest.Seq })
	r.attempts = slices.DeleteFunc(slices.Clone(r.state.Attempts), func(a *domain.Attempt) bool { return a.Live() || a.EndedAt.After(r.rest.At) })
	if r.decisions, err = store.List[domain.Decision](ctx, s.Store, runID); err != nil {
		return r, err
	}
	r.decisions = slices.DeleteFunc(r.decisions, func(d domain.Decision) bool { return d.At.After(r.rest.At) })
	r.spent = map[string]domain.Money{}
	for filter := (store.Filter{Limit: 1000}); ; {
		page, err := s.Store.Ledger(ctx, runID, filter)
		for _, entry := range page.Items {
			if !entry.CreatedAt.After(r.rest.At) {
				r.spent[entry.AttemptID] += entry.Cost
			}
		}
		if filter.Cursor = page.Next; err != nil || page.Next == "" {
			return r, err
		}
	}
}

func (r record) total() (spent domain.Money) {
	for _, cost := range r.spent {
		spent += cost
	}
	return spent
}

// ending returns the decision that brought the run to rest, or none.
func (r record) ending() domain.Decision {
	for _, d := range slices.Backward(r.decisions) {
		if d.Ending != nil && d.Ending.Status == r.status {
			return d
		}
	}
	return domain.Decision{Ending: &domain.Ending{}}
}

// retriesWorthALook is how often work must have been done again: the third attempt is the first that is no bad luck.
const retriesWorthALook = 2

// occasions lists what in the record calls for a postmortem. Each stop is an occasion of its own; the rest are the run's, once.
func (r record) occasions() (all []domain.Occasion) {
	add := func(when bool, kind domain.OccasionKind, id, format string, args ...any) {
		if when {
			all = append(all, domain.Occasion{Kind: kind, Key: string(kind) + id, Text: fmt.Sprintf(format, args...)})
		}
	}
	stop := r.ending()
	if r.status == domain.Stopped && stop.By == "" {
		kinds := map[domain.StopReason]domain.OccasionKind{domain.StopSpend: domain.OnOverrun, domain.StopTime: domain.OnOverrun, domain.StopPolicy: domain.OnDenial}
		add(true, cmp.Or(kinds[stop.Ending.StopReason], domain.OnFailure), " "+stop.ID, "%s", stop.Ending.Cause)
	}
	raised := slices.ContainsFunc(r.decisions, func(d domain.Decision) bool { return d.Budget != nil && d.By == "" })
	add(raised, domain.OnOverrun, " of its cap", "it needed its contingency")
	forecast := r.state.Run.Forecast
	add(forecast > 0 && r.total() > 2*forecast, domain.OnOverrun, " of its forecast", "it cost %s, where %s was forecast", r.total(), forecast)
	denied := r.denials()
	add(len(denied) > 0, domain.OnDenial, "", "it was denied: %s", strings.Join(denied[:min(len(denied), 3)], "; "))
	retries := len(slices.DeleteFunc(slices.Clone(r.decisions), func(d domain.Decision) bool { return d.Action != domain.Retry }))
	add(retries >= retriesWorthALook, domain.OnRetries, "", "its work was tried again %d times", retries)
	return all
}

// denials lists what agents reached for without a grant, and the calls that the operator refused.
func (r record) denials() (all []string) {
	for _, event := range r.events {
		var data domain.Denied
		by := r.state.Attempt(event.AttemptID)
		if event.Type == domain.EventRefused && by != nil && by.Kind == domain.KindAgent && json.Unmarshal(event.Data, &data) == nil && data.Denied {
			all = append(all, domain.Headline(event.Text, 200))
		}
	}
	for _, item := range r.state.Inbox {
		if item.Kind == domain.AboutApproval && item.Status == domain.ItemAnswered && item.Chose(domain.OptionDeny) && !item.SettledAt.After(r.rest.At) {
			all = append(all, domain.Headline(item.Question.Question, 200))
		}
	}
	return slices.Compact(all)
}

// A long timeline keeps so many of its first and last moments.
const firstMoments, lastMoments = 30, 120

// postmortem states the record's facts.
func (r record) postmortem(occasions []domain.Occasion, now time.Time) domain.Postmortem {
	run, ending := r.state.Run, r.ending().Ending
	_, subject := r.state.Subject()
	p := domain.Postmortem{
		ID: store.NewID("pm"), Project: run.Project, RunID: run.ID, SubjectID: subject, Title: run.Title, Occasions: occasions, Through: r.rest.Seq,
		Expected: []string{domain.Clip(cmp.Or(run.Objective, run.Title), 2<<10)}, Actual: strings.TrimSuffix(fmt.Sprintf("It is %s: %s", r.status, ending.Cause), ": "),
		Output: domain.Clip(ending.Output, 6<<10), Timeline: []domain.Moment{}, Attempts: []domain.AttemptCost{}, Recovery: r.recovery(), Gaps: r.gaps(occasions),
		Inquest: domain.Inquest{Status: domain.InquestNone}, Causes: []domain.Factor{}, Missed: []string{}, ProposalIDs: []string{}, CreatedAt: now,
		Spending: domain.Spending{Spent: r.total(), Cap: run.Budget.Cost, Forecast: run.Forecast, TimeLimit: run.Budget.Time},
	}
	p.Spending.Took = domain.Duration((&domain.RunState{Attempts: r.attempts, Inbox: r.state.Inbox}).Elapsed(r.rest.At).Round(time.Millisecond))
	for _, c := range run.Criteria {
		p.Expected = append(p.Expected, c.ID+": "+domain.Headline(c.Statement, 300))
	}
	p.Omitted = max(0, len(r.events)-firstMoments-lastMoments)
	for i, e := range r.events {
		if i < firstMoments || i >= firstMoments+p.Omitted {
			p.Timeline = append(p.Timeline, domain.Moment{Seq: e.Seq, At: e.At, Type: e.Type, Text: domain.Headline(e.Text, 300)})
		}
	}
	for _, a := range r.attempts {
		if a.Kind != domain.KindAgent || a.StartedAt.IsZero() {
			continue
		}
		outcome := string(a.End.Reason)
		if judged := r.state.EvaluationOf(a.ID); judged != nil {
			outcome += ", and judged " + string(judged.Status)
			p.Output = cmp.Or(domain.Clip(ending.Output, 6<<10), domain.Clip(judged.Failure, 6<<10), p.Output)
		}
		p.Attempts = append(p.Attempts, domain.AttemptCost{
			AttemptID: a.ID, Agent: a.Agent, Backend: a.Route.Backend, Model: a.Route.Model, Target: a.Route.Target, Policy: a.Route.Policy,
			Outcome: outcome, Spent: r.spent[a.ID], Took: domain.Duration(a.EndedAt.Sub(a.StartedAt).Round(time.Millisecond)),
		})
	}
	return p
}

// evaluations returns those of results, oldest first.
func (r record) evaluations() []*domain.Evaluation {
	return slices.DeleteFunc(slices.Clone(r.state.Evaluations), func(e *domain.Evaluation) bool { return e.Subject == "" || e.CreatedAt.After(r.rest.At) })
}

// recovery says of each new try whether more criteria were met before the next than ever before, or the run completed.
func (r record) recovery() []domain.Recovery {
	metBy := func(t time.Time) (best int) {
		for _, e := range r.evaluations() {
			if !e.CreatedAt.After(t) {
				best = max(best, len(slices.DeleteFunc(slices.Clone(e.Results), func(c domain.CriterionResult) bool { return c.Status == domain.Failed })))
			}
		}
		return best
	}
	tries := slices.DeleteFunc(slices.Clone(r.decisions), func(d domain.Decision) bool {
		return !slices.Contains([]domain.Action{domain.Retry, domain.RevisePlan, domain.Fork, domain.Handoff}, d.Action)
	})
	all := []domain.Recovery{}
	for i, d := range tries {
		until, completed := r.rest.At, r.status == domain.Completed
		if i+1 < len(tries) {
			until, completed = tries[i+1].At, false
		}
		all = append(all, domain.Recovery{Action: d.Action, Reason: domain.Headline(d.Reason, 300), Helped: completed || metBy(until) > metBy(d.At)})
	}
	return all
}

// gaps lists where the evidence was thin, or pointed the wrong way.
func (r record) gaps(occasions []domain.Occasion) []string {
	gaps, run := []string{}, r.state.Run
	if len(run.Criteria) == 0 {
		return append(gaps, "It had no criteria, so nothing was checked.")
	}
	labels := map[string]string{}
	for _, c := range run.Criteria {
		if labels[c.ID] = c.Label(); c.Waiver != nil {
			gaps = append(gaps, c.Label()+" was waived.")
		}
	}
	if base := r.state.Baseline(); base != nil {
		for _, result := range base.Results {
			switch result.Status {
			case domain.Passed:
				gaps = append(gaps, labels[result.CriterionID]+" passed on the base already.")
			case domain.Inconclusive:
				gaps = append(gaps, labels[result.CriterionID]+" is flaky on the base.")
			default:
			}
		}
	}
	judged := r.evaluations()
	if len(judged) == 0 {
		return append(gaps, "No result got as far as the checks.")
	}
	last := judged[len(judged)-1]
	for _, doubt := range last.Doubts {
		gaps = append(gaps, domain.Headline(doubt.Summary, 300))
	}
	for _, result := range last.Results {
		if result.Status == domain.Passed && has(occasions, domain.OnWrong) {
			gaps = append(gaps, labels[result.CriterionID]+" passed on a result that is wrong.")
		}
	}
	return gaps
}

func has(occasions []domain.Occasion, kinds ...domain.OccasionKind) bool {
	return slices.ContainsFunc(occasions, func(o domain.Occasion) bool { return slices.Contains(kinds, o.Kind) })
}
