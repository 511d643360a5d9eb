package intake

import (
	"context"
	"maps"
	"slices"

	"agentos/internal/domain"
	"agentos/internal/grade"
	"agentos/internal/policy"
)

// Crew finds the routes of the other agents that may work on a run that lead takes by route: for a goal
// those that inherit, and for any run those that its agents may delegate to. An agent that names no route
// of its own takes the run's, unless that is a shell line or a subscription. One whose route cannot be taken now is left out.
func (in *Intake) Crew(ctx context.Context, project, lead string, route domain.Route, goal bool, local Local) (map[string]domain.Member, error) {
	catalog, err := in.Issuer.Projects.Current(ctx, project)
	if err != nil {
		return nil, err
	}
	crew, tried := map[string]domain.Member{}, map[string]bool{lead: true}
	var join func(profile domain.Profile)
	invite := func(invited func(domain.Profile) bool) {
		for _, name := range slices.Sorted(maps.Keys(catalog.Agents)) {
			if profile := catalog.Agents[name]; !tried[name] && invited(profile) {
				tried[name] = true
				join(profile)
			}
		}
	}
	collaborators := func(of domain.Profile) {
		invite(func(p domain.Profile) bool {
			return slices.ContainsFunc(of.Collaboration, func(wanted string) bool { return wanted == p.Agent || slices.Contains(p.Capabilities, wanted) })
		})
	}
	routed := func(p domain.Profile) bool { return p.Backend+p.Model+p.Command+p.Subscription != "" }
	join = func(profile domain.Profile) {
		member := domain.Member{Capabilities: profile.Capabilities, Inherits: goal && profile.Inherits}
		if routed(profile) || route.Command+route.Subscription != "" {
			own := in.followKey(in.RouteOf(profile), local)
			own.ProviderName, own.Provider, own.KeyID = route.ProviderName, route.Provider, route.KeyID
			var err error
			if member.Route, err = in.Route(own, local); err != nil {
				return
			}
		}
		own := policy.Subject{Organization: in.Issuer.Organization(), Project: catalog.Policy, Profile: profile, Mandate: &domain.Mandate{}}.Manifest()
		if risk := grade.RiskOfGrants(profile.Agent, own); risk.Class != domain.Low {
			member.Risk = risk
		}
		for _, kind := range []domain.GrantKind{domain.GrantHost, domain.GrantForward, domain.GrantSecret, domain.GrantTool} {
			member.Reach = append(member.Reach, own.Resources(kind)...)
		}
		if own.WebSearches() > 0 {
			member.Reach = append(member.Reach, "web search")
		}
		crew[profile.Agent] = member
		collaborators(profile)
	}
	collaborators(catalog.Agents[lead])
	invite(func(p domain.Profile) bool {
		return goal && p.Inherits && (slices.Contains(domain.Roles, p.Agent) || domain.Builds(p.Capabilities)) && (routed(p) || route.Command == "")
	})
	return crew, nil
}
