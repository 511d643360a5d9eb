package engine

import (
	"context"

	"agentos/internal/budget"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/route"
	"agentos/internal/store"
)

// Survey returns all that routing would choose from now, with its state.
func (e *Engine) Survey(ctx context.Context) (w route.World, err error) {
	w = e.world(e.Now())
	leases, err := e.Store.Leases(ctx)
	if count(&w, leases); err == nil {
		w.Troubles, err = e.Store.Troubles(ctx)
	}
	if err == nil {
		w.Observed, err = e.Store.Observed(ctx, w.Now.Add(-memory))
	}
	return w, err
}

// Foreseen is the route that an agent's first attempt would take.
type Foreseen struct {
	Agent   string             `json:"agent"`
	Role    domain.Role        `json:"role"`
	Routing domain.RouteChoice `json:"routing"`
	Wait    *domain.Wait       `json:"wait,omitempty"`
}

// Foresee routes the agents that a goal with the mandate would certainly need, in their order, and stores nothing.
func (e *Engine) Foresee(ctx context.Context, project string, m domain.Mandate) (all []Foreseen, err error) {
	world, err := e.Survey(ctx)
	if err == nil {
		err = e.Offer.Load(ctx, project)
	}
	if err != nil {
		return nil, err
	}
	levels, _ := e.Offer.Levels(ctx, project)
	t := decide.Turn{Now: world.Now, NewID: store.NewID}
	t.OpenGoal(project, m, domain.Builder, "")
	var built []string
	for _, a := range decide.Foreseeable(t.State) {
		request := e.request(t.State, a, levels)
		if request.Left = (budget.Amount{Cost: m.Budget.Cost, Tokens: budget.Unlimited}); a.Role == domain.RoleReview {
			request.Builders = built
		}
		chosen := route.Choose(request, world)
		next := Foreseen{Agent: a.Agent, Role: a.Role, Routing: chosen.Choice}
		if chosen.Verdict == route.Wait {
			next.Wait = &chosen.Wait
		}
		if all = append(all, next); a.Role == domain.RoleBuild {
			built = append(built, chosen.Route.Model)
		}
	}
	return all, nil
}
