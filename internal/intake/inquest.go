package intake

import (
	"context"
	"slices"

	"agentos/internal/domain"
)

// Inquest completes the mandate of a postmortem's reviewer. It reads the run's result, reaches no host,
// and unless its profile says otherwise takes the run's own model, so the record goes nowhere that the work did not.
func (in *Intake) Inquest(ctx context.Context, state *domain.RunState, m domain.Mandate) (f domain.Filing, err error) {
	run := state.Run
	subject, _, err := in.Issuer.Subject(ctx, run.Project, domain.Examiner)
	if err != nil {
		return f, err
	}
	f = domain.Filing{Project: run.Project, Agent: domain.Examiner, Start: true, Mandate: m}
	own := &f.Mandate
	own.Risk, own.Priority, own.Authority.Policy, own.Workspace.Checkouts = cardRisk, -1, run.Authority.Policy, []domain.Checkout{}
	own.Authority.Policy.Hosts, own.Authority.Policy.Tools = []string{}, []string{}
	if profile := subject.Profile; profile.Backend+profile.Model+profile.Command != "" {
		own.Route = in.RouteOf(profile)
	} else if own.Route = lastModel(state); own.Route.Model == "" {
		return f, domain.Problemf(domain.CodeUnknownModel, "the run used no model that a reviewer could take").Then("Give the agent %s one in agentos.yml.", domain.Examiner)
	} else {
		own.Authority.Policy.Routing, own.Routing.Target = domain.Explicit, own.Route.Target
	}
	for _, c := range run.Workspace.Checkouts {
		if subject.Profile.Inherits {
			own.Workspace.Checkouts = append(own.Workspace.Checkouts, domain.Checkout{Repo: c.Repo, Mount: c.Mount, Base: run.Commits[c.Repo.Name], Submodules: c.Submodules, Lent: true})
		}
	}
	subject.Mandate = own
	err = in.complete(ctx, own, subject, nil)
	return f, err
}

// lastModel returns the route of the latest attempt that needed nothing of its agent's own: no shell line and no subscription.
func lastModel(state *domain.RunState) domain.Route {
	for _, a := range slices.Backward(state.Attempts) {
		if r := a.Route; a.Kind == domain.KindAgent && r.Model != "" && r.Command+r.Subscription == "" {
			return domain.Route{Backend: r.Backend, Model: r.Model, Target: r.Target, Harness: r.Harness, Provider: r.Provider, ProviderName: r.ProviderName, KeyID: r.KeyID}
		}
	}
	return domain.Route{}
}
