package authority

import (
	"cmp"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/policy"
)

// Live is an attempt's authority at one call.
type Live struct {
	Standing
	issued domain.Manifest
}

// Allows reports whether the attempt started with a grant and still has it.
func (l Live) Allows(kind domain.GrantKind, resource string) bool {
	return policy.Allows(l.issued, kind, resource) && policy.Allows(l.Manifest, kind, resource)
}

// MayCall is Allows for an outside tool, and for its class.
func (l Live) MayCall(server, tool string, class domain.MutationClass) bool {
	return l.Allows(domain.GrantTool, server+"/"+tool) && policy.AllowsClass(l.issued, class) && policy.AllowsClass(l.Manifest, class)
}

// Resources lists what the attempt still has of one kind.
func (l Live) Resources(kind domain.GrantKind) []string {
	both := slices.Concat(l.issued.Resources(kind), l.Manifest.Resources(kind))
	slices.Sort(both)
	return slices.DeleteFunc(slices.Compact(both), func(resource string) bool { return !l.Allows(kind, resource) })
}

// Servers returns the outside servers of which the attempt still has any tool.
func (l Live) Servers() []domain.MCPServer {
	var servers []domain.MCPServer
	tools := l.Resources(domain.GrantTool)
	for _, access := range l.Profile.MCP {
		if slices.ContainsFunc(tools, func(tool string) bool { return strings.HasPrefix(tool, access.Server.Name+"/") }) {
			servers = append(servers, access.Server)
		}
	}
	return servers
}

// Stands reports whether a call has a standing approval. The operator may give one to a running agent.
func (l Live) Stands(call domain.Call) bool {
	return call.Class.MayStand() && policy.Allows(l.Manifest, domain.GrantStanding, call.Name())
}

// ReposFor returns the repositories that an agent would get as the attempt's delegate, each with whether it could write.
func (l Live) ReposFor(agent string) (map[string]bool, error) {
	child, mandate := l.Subject, *l.Mandate
	mandate.Route = cmp.Or(mandate.Crew[agent].Route, mandate.Route)
	child.Profile, child.Mandate, child.Spawns, child.Above = l.Catalog.Agents[agent], &mandate, nil, []domain.Manifest{l.issued, l.Manifest}
	manifest, repos := child.Manifest(), map[string]bool{}
	for _, c := range mandate.Workspace.Checkouts {
		if policy.Allows(manifest, domain.GrantRepoRead, c.Repo.Resource()) {
			repos[c.Repo.Name] = policy.Allows(manifest, domain.GrantRepoWrite, c.Repo.Resource())
		}
	}
	return repos, Covers(manifest, domain.Mandate{Route: mandate.Route})
}
