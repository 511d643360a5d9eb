package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
)

// maxCandidates is how many a choice keeps on record.
const maxCandidates = 32

// field is the candidates that are still in the running, and the reasons so far.
type field struct {
	left    []*candidate
	reasons []string
}

// prefer drops the candidates that have a fault, unless all have one. It reports whether it dropped any.
func (f *field) prefer(fault func(*candidate) string) bool {
	if len(f.left) < 2 {
		return false
	}
	kept := slices.DeleteFunc(slices.Clone(f.left), func(c *candidate) bool { return fault(c) != "" })
	if len(kept) == 0 || len(kept) == len(f.left) {
		return false
	}
	for _, c := range f.left {
		c.Reason = fault(c)
	}
	f.left = kept
	return true
}

func (f *field) because(format string, args ...any) {
	f.reasons = append(f.reasons, fmt.Sprintf(format, args...))
}

func when(faulty bool, format string, args ...any) string {
	if !faulty {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// Choose returns the best route for a request, and whether it can start now.
func Choose(r Request, w World) Result {
	policy, all, f := cmp.Or(r.Policy, domain.Explicit), w.candidates(r), &field{}
	for _, c := range all {
		if c.Reason = w.bar(r, c); c.Reason == "" {
			f.left = append(f.left, c)
		}
	}
	if len(f.left) == 0 {
		return Result{Verdict: Forbidden, Choice: record(policy, forbidden(all), all)}
	}
	f.fit(r, w.Now)
	f.suit(r, all)
	f.place(r)
	best := f.best(r, policy)

	best.route.Policy = string(policy)
	result := Result{Route: best.route, Target: best.target, Opening: best.opening, Account: best.account, Choice: record(policy, strings.Join(f.reasons, "; "), all)}
	switch trouble := best.trouble; {
	case trouble != nil:
		result.Verdict, result.Wait = Wait, domain.Wait{Cause: waitFor(*trouble), Until: trouble.Until, Account: trouble.Account, ItemID: trouble.ItemID}
	case best.full != "":
		result.Verdict, result.Wait = Wait, domain.Wait{Cause: best.full}
	case best.nodeFull:
		result.Verdict = Queue
	}
	return result
}

// fit narrows to what can do the work within its bounds. Where nothing can, the budget's wall and the deadline have the last word.
func (f *field) fit(r Request, now time.Time) {
	// Privacy outranks all that follows: the work waits for a local model, and does not leave for another.
	if slices.ContainsFunc(r.Limits, func(l domain.RouteLimit) bool { return l.Policy == domain.PrivacyFirst }) {
		if f.prefer(func(c *candidate) string { return when(!c.local, "its model is not local") }) {
			f.because("a local model comes first")
		}
		f.prefer(func(c *candidate) string { return when(c.Runner != domain.RunnerLocal, "its sandbox is not local") })
	}
	// A setup may install a program, so lacking one bars no target while none has it.
	if f.prefer(func(c *candidate) string {
		missing := c.target.Missing
		if c.target.OwnTools {
			missing = r.Missing
		}
		missing = slices.DeleteFunc(slices.Clone(missing), func(program string) bool { return !slices.Contains(r.Programs, program) })
		return when(len(missing) > 0, "%s has no %s", c.Target, strings.Join(missing, " or "))
	}) {
		f.because("it has the programs that the work calls")
	}
	f.prefer(func(c *candidate) string {
		return when(c.Model != "" && c.price.Window() < 2*r.Tokens+harnessTokens, "a brief of %d tokens leaves no room in its context of %d", r.Tokens, c.price.Window())
	})
	f.prefer(func(c *candidate) string {
		return when(!c.opening.Within(r.Left), "not even its first call fits the budget")
	})
	var left string
	if f.prefer(func(c *candidate) string {
		if t := c.trouble; t != nil && (t.Guessed || t.Until.Sub(now) > shortPause) {
			left = t.Cause()
			return waitFor(*t)
		}
		return ""
	}) {
		f.because("it fails over, as %s", left)
	}
	f.prefer(func(c *candidate) string {
		return when(c.Estimate.Worst > r.Left.Cost, "at worst it costs %s, with %s left", c.Estimate.Worst, r.Left.Cost)
	})
	f.prefer(func(c *candidate) string {
		return when(r.Deadline != nil && now.Add((c.Estimate.Queue+c.Estimate.Time).Std()).After(*r.Deadline), "it would miss the deadline")
	})
}

// suit narrows to the models that suit the work and its history.
func (f *field) suit(r Request, all []*candidate) {
	// Where all are in trouble, the one that is back first is the one to wait for.
	if !slices.ContainsFunc(f.left, func(c *candidate) bool { return c.trouble == nil }) {
		first := slices.MinFunc(f.left, func(a, b *candidate) int { return a.trouble.Until.Compare(b.trouble.Until) }).trouble.Until
		f.prefer(func(c *candidate) string { return when(c.trouble.Until.After(first), "%s", waitFor(*c.trouble)) })
	}
	var beaten *candidate // the strongest that has failed
	for _, c := range all {
		if slices.ContainsFunc(r.Failed, func(failed domain.Route) bool { return failed.Model == c.Model && failed.Backend == c.Backend }) &&
			(beaten == nil || c.Estimate.Quality > beaten.Estimate.Quality) {
			beaten = c
		}
	}
	strongest := slices.MaxFunc(f.left, func(a, b *candidate) int { return cmp.Compare(a.Estimate.Quality, b.Estimate.Quality) }).Estimate.Quality
	switch {
	case beaten == nil:
	case strongest <= beaten.Estimate.Quality:
		if f.prefer(func(c *candidate) string {
			return when(c.Estimate.Quality < strongest, "the task has failed on a stronger route")
		}) {
			f.because("the task has failed on %s, and no stronger route is open", beaten.Model)
		}
	default:
		f.prefer(func(c *candidate) string {
			return when(c.Estimate.Quality <= beaten.Estimate.Quality, "it is no stronger than %s, on which the task has failed", beaten.Model)
		})
		f.because("it climbs, as the task has failed on %s", beaten.Model)
	}
	needed := min(floor(r.Role, r.Risk), strongest)
	f.prefer(func(c *candidate) string {
		return when(c.Estimate.Quality < needed, "its quality of %.2f is below the %.2f that this work needs", c.Estimate.Quality, needed)
	})
	if f.prefer(func(c *candidate) string {
		return when(slices.Contains(r.Builders, c.Model), "it built what is to be reviewed")
	}) {
		f.because("a review prefers a model other than the builder's")
	}
	if f.prefer(func(c *candidate) string {
		return when(c.Backend != r.Last.Backend || c.Model != r.Last.Model, "the conversation is on %s", r.Last.Model)
	}) {
		f.because("it carries on a conversation")
	}
}

// place narrows to the preferred side, or to the other when that is full or absent.
func (f *field) place(r Request) {
	preferred := func(c *candidate) bool { return c.Runner == r.Runner }
	switch {
	case r.Runner == "":
	case r.Bound:
		f.because("the goal is bound to %s runners", r.Runner)
	case !slices.ContainsFunc(f.left, preferred):
		f.because("the agent prefers %s runners, and none can take it", r.Runner)
	case slices.ContainsFunc(f.left, func(c *candidate) bool { return preferred(c) && c.ready() }) || !slices.ContainsFunc(f.left, (*candidate).ready):
		f.prefer(func(c *candidate) string { return when(!preferred(c), "the agent prefers %s runners", r.Runner) })
		f.because("the agent prefers %s runners", r.Runner)
	default:
		f.prefer(func(c *candidate) string { return when(preferred(c), "%s", cmp.Or(c.full, "it has no room now")) })
		f.because("it overflows, as the %s runners that the agent prefers are full", r.Runner)
	}
	// Of one model's targets, one with room comes first.
	open := slices.Clone(f.left)
	f.prefer(func(c *candidate) string {
		present := slices.ContainsFunc(open, func(o *candidate) bool { return !o.target.Away && o.Backend == c.Backend && o.Model == c.Model })
		return when(present && c.target.Away, "%s", c.full)
	})
	f.prefer(func(c *candidate) string {
		elsewhere := slices.ContainsFunc(open, func(o *candidate) bool { return o.ready() && o.Backend == c.Backend && o.Model == c.Model })
		return when(elsewhere && !c.ready(), "%s", cmp.Or(c.full, "it has no room now"))
	})
}

// best scores what is left. Of equals the first wins.
func (f *field) best(r Request, policy domain.RoutingPolicy) *candidate {
	chance := func(c *candidate) float64 { return c.Estimate.Quality * c.Estimate.Reliability }
	best := slices.MinFunc(f.left, func(a, b *candidate) int {
		order := cmp.Or(cmp.Compare(a.Estimate.PerSuccess, b.Estimate.PerSuccess), cmp.Compare(a.target.PerHour, b.target.PerHour))
		if policy == domain.Strongest {
			return cmp.Or(cmp.Compare(chance(b), chance(a)), order)
		}
		return order
	})
	for _, c := range f.left {
		switch {
		case c == best:
			c.Chosen = true
		case policy == domain.Strongest && chance(c) < chance(best):
			c.Reason = "it is less likely to succeed"
		case c.Estimate.PerSuccess > best.Estimate.PerSuccess || c.target.PerHour > best.target.PerHour:
			c.Reason = "a success costs more on it"
		default:
			c.Reason = "an equal one is listed first"
		}
	}
	switch {
	case len(f.left) > 1 && policy == domain.Strongest:
		f.because("it is the most likely to succeed, at %.0f%%", 100*chance(best))
	case len(f.left) > 1 && best.Model != "":
		f.because("a success is expected to cost least on it, at %s", best.Estimate.PerSuccess)
	case len(f.left) > 1:
		f.because("no target costs less")
	case len(f.reasons) > 0:
	case policy == domain.Explicit && len(r.Routes) == 1:
		f.because("it is the route that was named, or the default")
	default:
		f.because("it is the only route that suits")
	}
	return best
}

func waitFor(t domain.AccountTrouble) string {
	switch until := t.Until.UTC().Format("2006-01-02 15:04:05 UTC"); {
	case t.ItemID != "":
		return t.Cause()
	case t.Guessed:
		return t.Cause() + ", and is tried again at " + until
	default:
		return t.Cause() + ", until " + until
	}
}

func forbidden(all []*candidate) string {
	var reasons []string
	for _, c := range all {
		if !slices.Contains(reasons, c.Reason) {
			reasons = append(reasons, c.Reason)
		}
	}
	if len(reasons) == 0 {
		return "there is no target for it"
	}
	return strings.Join(reasons[:min(len(reasons), 4)], "; ")
}

func record(policy domain.RoutingPolicy, reason string, all []*candidate) domain.RouteChoice {
	choice := domain.RouteChoice{Policy: policy, Reason: reason, Candidates: make([]domain.Candidate, 0, len(all))}
	for _, c := range all {
		if c.Chosen {
			choice.Candidates = slices.Insert(choice.Candidates, 0, c.Candidate)
		} else {
			choice.Candidates = append(choice.Candidates, c.Candidate)
		}
	}
	choice.Candidates = choice.Candidates[:min(len(all), maxCandidates)]
	return choice
}
