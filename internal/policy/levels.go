package policy

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"agentos/internal/domain"
)

// Subject is all that decides an attempt's manifest.
type Subject struct {
	Organization, Project domain.Policy
	Profile               domain.Profile
	Repos                 map[string]domain.RepoConfig // the project's
	Mandate               *domain.Mandate              // the run's
	GoalID                string                       // empty for a lone task
	// Spawns, unless nil, are the only collaborators that the task allows.
	Spawns []string
	// Above are manifests of the agent that delegated the task, which bound it.
	Above []domain.Manifest
}

// Manifest resolves the subject's levels.
func (s Subject) Manifest() domain.Manifest { return Resolve(s.Levels(), s.Profile.Capabilities) }

// ServerManifest is what the sandbox of one of the agent's stdio servers may reach.
// The server is the project's, so only the levels down to that one bound it.
func (s Subject) ServerManifest(server domain.MCPServer) domain.Manifest {
	levels := s.ceilings()
	levels[1].Grants = environmentGrants(server.Environment)
	return Resolve(levels, nil)
}

// MayStand reports whether the levels let a standing approval have any effect.
func (s Subject) MayStand() bool {
	return !slices.ContainsFunc(s.Levels(), func(l Level) bool { return !l.permits(standing) })
}

// Registries maps the private registries of the mandate's repositories to their secrets.
func (s Subject) Registries() map[string]string {
	all := map[string]string{}
	for _, checkout := range s.Mandate.Workspace.Checkouts {
		if checkout.Repo.Declared {
			maps.Copy(all, s.Repos[checkout.Repo.Name].Registries)
		}
	}
	return all
}

func (s Subject) ceilings() []Level {
	return []Level{limiting("organization", s.Organization), limiting("project", s.Project)}
}

// Levels returns the hierarchy from the top down.
func (s Subject) Levels() []Level {
	agent := Level{Name: "agent", Grants: agentGrants(s.Profile)}
	work := limiting("task", s.Mandate.Authority.Policy)
	if s.GoalID == "" {
		// The route has the model's whole name. It is the agent's only while the agent asks for the same one.
		model := grantIf(s.Mandate.Route.Asked == s.Profile.Model, domain.GrantModel, modelOf(*s.Mandate))
		agent.Grants = slices.Concat(model, agent.Grants, presets(domain.GrantSetupHost, *s.Mandate))
		work.Grants = s.lent()
	} else {
		work.Name, work.Grants = "goal", goalGrants(*s.Mandate, s.GoalID)
		work.Grants = append(work.Grants, grants(domain.GrantRegistry, slices.Sorted(maps.Keys(s.Registries()))...)...)
	}
	if s.Spawns != nil {
		work.Limits[domain.GrantCollaborator] = s.Spawns
	}
	if s.Mandate.Risk.Class == domain.Critical {
		work.Deny = append(slices.Clone(work.Deny), standing)
	}
	if s.Above != nil {
		agent.Grants = append(agent.Grants, grants(domain.GrantModel, modelOf(*s.Mandate))...)
	}
	agent.Limits = closing(agent.Grants, s.Profile.Inherits)
	levels := append(s.ceilings(), agent, work)
	for _, manifest := range s.Above {
		levels = append(levels, delegating(manifest))
	}
	return levels
}

// lent is what a template gives with its repository, as a goal does with its own.
func (s Subject) lent() (all []domain.Grant) {
	for _, c := range s.Mandate.Workspace.Checkouts {
		if c.Lent && s.Profile.Inherits {
			all = slices.Concat(all, repoGrants(c.Repo.Resource(), c.Write), grants(domain.GrantHost, c.Setup.Hosts...),
				grants(domain.GrantRegistry, slices.Sorted(maps.Keys(s.Registries()))...))
		}
	}
	return all
}

// delegating limits every kind but the model, which the budget bounds, to what a manifest holds.
func delegating(m domain.Manifest) Level {
	// A host that is named exactly may be private, so one that the parent has only as a public one cannot be passed on.
	passable := slices.DeleteFunc(slices.Clone(m.Grants), func(g domain.Grant) bool { return g.PublicOnly && !strings.Contains(g.Resource, Anything) })
	limits := emptyLimits()
	for _, grant := range passable {
		limits[grant.Kind] = append(limits[grant.Kind], grant.Resource)
	}
	delete(limits, domain.GrantModel)
	return Level{Name: "delegating agent", Limits: limits}
}

// limiting makes a level of a policy, which grants nothing.
func limiting(name string, p domain.Policy) Level {
	level := Level{Name: name, Capabilities: p.Capabilities, Deny: p.Deny, Limits: map[domain.GrantKind][]string{}}
	limit := func(resources []string, kinds ...domain.GrantKind) {
		for i := 0; resources != nil && i < len(kinds); i++ {
			level.Limits[kinds[i]] = resources
		}
	}
	limit(p.Hosts, domain.GrantHost, domain.GrantSetupHost, domain.GrantForward, domain.GrantRegistry)
	limit(p.Repos, domain.GrantRepoRead, domain.GrantRepoWrite)
	limit(toolPatterns(p.Tools), domain.GrantTool, domain.GrantStanding)
	limit(p.Secrets, domain.GrantSecret)
	limit(p.Models, domain.GrantModel)
	limit(p.Folders, domain.GrantFolderRead, domain.GrantFolderWrite, domain.GrantFolderDelete)
	switch {
	case p.Hosts != nil && !slices.Contains(p.Hosts, Anything): // a search reads any site, out of the egress rules' sight
		limit([]string{}, domain.GrantWebSearch)
	case p.WebSearches != nil:
		limit([]string{strconv.Itoa(*p.WebSearches)}, domain.GrantWebSearch)
	}
	return level
}

// toolPatterns reads a server's name as all of its tools.
func toolPatterns(names []string) []string {
	patterns := slices.Clone(names)
	for i, name := range patterns {
		if name != Anything && !strings.Contains(name, "/") {
			patterns[i] = name + "/*"
		}
	}
	return patterns
}

// closing limits every kind to the agent's own grants, but for what it leaves to its goal.
func closing(own []domain.Grant, inherits bool) map[domain.GrantKind][]string {
	limits := emptyLimits()
	limits[domain.GrantFolderRead], limits[domain.GrantFolderWrite] = []string{goalsFolder}, []string{goalsFolder}
	for _, grant := range own {
		limits[grant.Kind] = append(limits[grant.Kind], grant.Resource)
	}
	if inherits {
		for _, kind := range []domain.GrantKind{domain.GrantModel, domain.GrantRepoRead, domain.GrantRepoWrite, domain.GrantHost, domain.GrantSetupHost, domain.GrantRegistry} {
			delete(limits, kind)
		}
	}
	return limits
}

// emptyLimits allow nothing of any kind.
func emptyLimits() map[domain.GrantKind][]string {
	limits := make(map[domain.GrantKind][]string, len(neededFor))
	for kind := range neededFor {
		limits[kind] = []string{}
	}
	return limits
}

const goalsFolder = "/goals"

func grants(kind domain.GrantKind, resources ...string) []domain.Grant {
	all := make([]domain.Grant, len(resources))
	for i, resource := range resources {
		all[i] = domain.Grant{Kind: kind, Resource: resource}
	}
	return all
}

func folderGrants(folders ...domain.FolderAccess) []domain.Grant {
	var all []domain.Grant
	for _, folder := range folders {
		all = slices.Concat(all, grantIf(folder.Read, domain.GrantFolderRead, folder.Path),
			grantIf(folder.Write, domain.GrantFolderWrite, folder.Path), grantIf(folder.Delete, domain.GrantFolderDelete, folder.Path))
	}
	return all
}

func grantIf(granted bool, kind domain.GrantKind, resource string) []domain.Grant {
	if !granted {
		return nil
	}
	return grants(kind, resource)
}

func repoGrants(resource string, write bool) []domain.Grant {
	return append(grants(domain.GrantRepoRead, resource), grantIf(write, domain.GrantRepoWrite, resource)...)
}

func environmentGrants(e domain.Environment) []domain.Grant {
	all := slices.Concat(
		grantIf(e.Open, domain.GrantHost, Anything), grants(domain.GrantHost, e.AllowedHosts...),
		grants(domain.GrantSecret, slices.Sorted(maps.Values(e.Secrets))...))
	for _, forward := range e.Forwards {
		all = append(all, grants(domain.GrantForward, forward.To)...)
	}
	return all
}

func agentGrants(p domain.Profile) []domain.Grant {
	var all []domain.Grant
	for _, repo := range p.Repos {
		all = slices.Concat(all, repoGrants(repo.Name, repo.Write), grants(domain.GrantRegistry, slices.Sorted(maps.Keys(repo.Registries))...))
	}
	for _, access := range p.MCP {
		for _, tool := range grantedTools(access) {
			all = append(all, grants(domain.GrantTool, access.Server.Name+"/"+tool)...)
		}
	}
	home := domain.FolderAccess{Path: "/agents/" + p.Agent, Read: true, Write: true}
	return slices.Concat(all, grants(domain.GrantStanding, toolPatterns(p.Approvals)...), environmentGrants(p.Environment),
		grantIf(p.Subscription != "", domain.GrantSecret, p.Subscription), grantIf(p.WebSearches > 0, domain.GrantWebSearch, strconv.Itoa(p.WebSearches)),
		folderGrants(append([]domain.FolderAccess{home}, p.Files...)...),
		grantIf(p.Inbox, domain.GrantInbox, Anything), grants(domain.GrantCollaborator, p.Collaboration...),
		grants(domain.GrantMemoryRead, p.Memory.Read...), grants(domain.GrantMemoryPropose, p.Memory.Write...), grantIf(p.Memory.Confidential, domain.GrantConfidential, Anything))
}

func grantedTools(access domain.ServerAccess) []string {
	operations := access.Server.Operations
	switch {
	case access.Tools == nil && operations == nil:
		return []string{Anything}
	case access.Tools == nil:
		return operations
	}
	return slices.DeleteFunc(slices.Clone(access.Tools), func(tool string) bool { return operations != nil && !slices.Contains(operations, tool) })
}

func goalGrants(m domain.Mandate, goalID string) []domain.Grant {
	all := grants(domain.GrantModel, modelOf(m))
	for _, checkout := range m.Workspace.Checkouts {
		all = append(all, repoGrants(checkout.Repo.Resource(), checkout.Write)...)
	}
	return slices.Concat(all, grants(domain.GrantHost, m.Authority.Hosts...), presets(domain.GrantHost, m),
		folderGrants(domain.FolderAccess{Path: goalsFolder + "/" + goalID, Read: true, Write: true}))
}

func modelOf(m domain.Mandate) string { return cmp.Or(m.Route.Model, Anything) }

// presets are the package registries of a mandate's repositories.
func presets(kind domain.GrantKind, m domain.Mandate) []domain.Grant {
	var all []domain.Grant
	for _, checkout := range m.Workspace.Checkouts {
		all = append(all, grants(kind, checkout.Setup.Hosts...)...)
	}
	return all
}
