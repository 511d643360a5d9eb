package engine

import (
	"context"
	"slices"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/budget"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/route"
	"agentos/internal/store"
)

// Offer is what a server has for attempts to be routed over.
type Offer interface {
	// World returns the settings, the providers and the targets. The engine adds their state.
	World() route.World
	// Levels returns what stands above a project's runs now. It is called inside
	// transactions, and reports false if it would have to Load the project first.
	Levels(ctx context.Context, project string) (Levels, bool)
	Load(ctx context.Context, project string) error
	// Account returns the id of the key that a route's calls would be made with.
	Account(domain.Route) string
}

// Levels is what the organization and a project say about routes and spend.
type Levels struct {
	Limits              []domain.RouteLimit
	Daily, ProjectDaily domain.Money // zero: no cap
	// SourceDaily, if set, returns the daily cap of what a trigger starts.
	SourceDaily func(*domain.Source) domain.Money
}

// heldPause is how soon an attempt looks again when calls in flight hold the money that it needs.
const heldPause = time.Second

// admission is a turn's view of all that its queued attempts compete for.
type admission struct {
	*Engine
	t      *turn
	tx     *store.Tx
	world  route.World
	levels Levels
}

// startQueued routes and leases as many of the turn's queued attempts as there is room and money for, and pays for the
// running ones' sandboxes. Doing so in the transaction that queued them saves a dispatch its second commit.
func (e *Engine) startQueued(ctx context.Context, tx *store.Tx, t *turn) error {
	var m *admission
	for again := !e.idle; again; {
		again = false
		for _, a := range t.State.Live() {
			queued, due := a.Status == domain.Queued, decide.PaymentDue(a)
			if queued && !a.Kind.NeedsSandbox() {
				if claimed := e.claim(t, a, false); claimed != nil {
					e.start(t, a, claimed)
				}
				continue
			}
			if !queued && (due.IsZero() || t.Now.Before(due)) {
				continue
			}
			var err error
			if m == nil {
				if m, err = e.newAdmission(ctx, tx, t, queued); m == nil {
					return err
				}
			}
			wait := a.Wait
			if queued {
				err = m.admit(ctx, a)
			} else {
				err = m.payAhead(ctx, a)
			}
			if err != nil {
				return err
			}
			again = again || !a.Live() || (wait == nil) != (a.Wait == nil) || wait != nil && wait.ItemID != a.Wait.ItemID
		}
		if again {
			t.Advance()
		}
	}
	return nil
}

// newAdmission returns nil if nothing can be decided in this turn. The loop then gives the run another.
func (e *Engine) newAdmission(ctx context.Context, tx *store.Tx, t *turn, queued bool) (_ *admission, err error) {
	m := &admission{Engine: e, t: t, tx: tx, world: e.world(t.Now)}
	if queued && jammed(m.world) && !slices.ContainsFunc(t.State.Attempts, func(a *domain.Attempt) bool { return !decide.PaymentDue(a).IsZero() }) {
		return nil, nil
	}
	var loaded bool
	if m.levels, loaded = e.Offer.Levels(ctx, t.State.Run.Project); !loaded {
		t.unloaded = t.State.Run.Project
		return nil, nil
	}
	if m.world.Limited() {
		leases, err := tx.LockLeases(ctx)
		if err != nil {
			return nil, err
		}
		// The run's own rows are not written yet.
		count(&m.world, slices.DeleteFunc(leases, func(l store.Lease) bool { return l.RunID == t.State.Run.ID }))
		for _, a := range t.State.Live() {
			if a.Status == domain.Running {
				seat(&m.world, a.Account, a.Route.Target)
			}
		}
	}
	if m.world.Troubles, err = tx.Troubles(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

func (e *Engine) world(now time.Time) route.World {
	w := e.Offer.World()
	w.Now, w.OnAccount, w.OnTarget = now, map[string]int{}, map[string]int{}
	if e.Disk.Low() {
		w.Standstill = attempt.LowDisk
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	w.Observed, w.NodeFull = e.observed, e.freeSlotsLocked() <= 0
	return w
}

// jammed reports that nothing can start anywhere before a slot of this node's is free.
func jammed(w route.World) bool {
	return w.NodeFull && !slices.ContainsFunc(w.Targets, func(t route.Target) bool { return !t.OnNode })
}

func count(w *route.World, leases []store.Lease) {
	for _, l := range leases {
		if !l.Queued {
			seat(w, l.Account, l.Target)
		}
	}
}

func seat(w *route.World, account, target string) {
	w.OnAccount[account]++
	w.OnTarget[target]++
}

func (e *Engine) request(s *domain.RunState, a *domain.Attempt, levels Levels) route.Request {
	r := decide.RouteRequest(s, a)
	r.Limits = slices.Concat(levels.Limits, r.Limits)
	for i := range r.Routes {
		r.Routes[i].KeyID = e.Offer.Account(r.Routes[i])
	}
	return r
}

// account is an attempt's way to the ledger at one time. Only an agent is held to its task's share.
func (m *admission) account(a *domain.Attempt, at time.Time) store.Account {
	var slice domain.Money
	if a.Kind == domain.KindAgent {
		slice = m.t.State.Share(m.t.State.Task(a.TaskID))
	}
	var sourceDaily domain.Money
	if m.levels.SourceDaily != nil {
		sourceDaily = m.levels.SourceDaily(m.t.State.Run.Source)
	}
	return store.Account{
		Source: m.t.State.Run.Source, SourceDaily: sourceDaily,
		Store: m.Store, Project: m.t.State.Run.Project, Attempt: *a, ProjectDaily: m.levels.ProjectDaily,
		Slice: func() domain.Money { return slice }, Daily: func() domain.Money { return m.levels.Daily }, Now: func() time.Time { return at },
	}
}

// admit starts a queued attempt, has it wait, or ends it.
func (m *admission) admit(ctx context.Context, a *domain.Attempt) error {
	t, request := m.t, m.request(m.t.State, a, m.levels)
	if len(request.Routes) > 1 {
		room, err := m.tx.Room(ctx, m.account(a, t.Now), t.State.Run.Budget)
		if err != nil {
			return err
		}
		request.Left = room.Left
	}
	chosen := route.Choose(request, m.world)
	switch chosen.Verdict {
	case route.Forbidden:
		if a.Kind == domain.KindAgent {
			a.Routing = &chosen.Choice
		}
		t.Refuse(a, domain.End{Reason: domain.EndDenied, Cause: chosen.Choice.Reason, Remedy: attempt.ThenResume(attempt.Job{State: t.State}, "If that is a mistake, grant it again.")})
	case route.Wait:
		t.Hold(a, &chosen.Wait)
		m.park(a.ID, parked{request: request, cause: chosen.Wait.Cause})
	case route.Queue:
		t.Hold(a, nil)
		m.park(a.ID, parked{request: request})
	case route.Start:
		return m.begin(ctx, a, chosen)
	}
	return nil
}

// begin starts an attempt on its route, but never without the route's reservation.
func (m *admission) begin(ctx context.Context, a *domain.Attempt, chosen route.Result) error {
	t := m.t
	claimed := m.claim(t, a, chosen.Target.OnNode)
	if claimed == nil {
		t.Hold(a, nil)
		m.unpark(a.ID)
		return nil
	}
	firstMinute := domain.Compute{PerHour: chosen.Target.PerHour, Minutes: 1}.Paid()
	if needed := chosen.Opening.Add(budget.Amount{Cost: firstMinute}); needed != (budget.Amount{}) {
		account := m.account(a, t.Now)
		account.Attempt.Route = chosen.Route
		entries, fits, room, err := m.tx.Admit(ctx, account, t.State.Run.Budget, chosen.Opening, firstMinute)
		if err != nil {
			return err
		}
		if t.entries = append(t.entries, entries...); !fits {
			m.unclaim(t, claimed)
			m.lackMoney(ctx, a, account, needed, room)
			return nil
		}
	}
	t.Route(a, chosen)
	m.start(t, a, claimed)
	seat(&m.world, a.Account, a.Route.Target)
	m.world.NodeFull = m.freeSlots() <= 0
	return nil
}

func (m *admission) lackMoney(ctx context.Context, a *domain.Attempt, account store.Account, needed budget.Amount, room budget.Room) {
	if needed.Within(room.Left) {
		m.t.Hold(a, &domain.Wait{Cause: "calls in flight hold what is left of the budget", Until: m.t.Now.Add(heldPause)})
		m.park(a.ID, parked{until: a.Wait.Until})
		return
	}
	m.t.Refuse(a, attempt.SpendStop(ctx, m.t.State, account, "the budget is spent: an attempt must reserve "+room.Lack(needed)))
}

// payAhead books a running attempt's next minute, on the day that it started.
func (m *admission) payAhead(ctx context.Context, a *domain.Attempt) error {
	for due := decide.PaymentDue(a); !due.IsZero() && !m.t.Now.Before(due); due = decide.PaymentDue(a) {
		next := domain.Compute{PerHour: a.Compute.PerHour, Minutes: a.Compute.Minutes + 1}
		_, fits, _, err := m.tx.Admit(ctx, m.account(a, a.StartedAt), m.t.State.Run.Budget, budget.Amount{}, next.Paid()-a.Compute.Paid())
		switch {
		case err != nil:
			return err
		case fits:
			a.Compute = next
		default:
			m.t.Evict(a)
		}
	}
	return nil
}

// reckon closes the books of the turn's ended attempts, and records what has come of earlier ones.
func (e *Engine) reckon(ctx context.Context, tx *store.Tx, t *turn) error {
	changed, ended := t.Reckon()
	for _, a := range changed {
		var err error
		if slices.Contains(ended, a) {
			a.Cost, err = tx.CloseBooks(ctx, &t.State.Run, a)
		} else {
			err = tx.SetFate(ctx, a)
		}
		if err != nil {
			return err
		}
		t.learned = t.learned || a.Route.Model != ""
	}
	if t.State.Proven() {
		return tx.SetProven(ctx, t.State.Run.ID)
	}
	return nil
}
