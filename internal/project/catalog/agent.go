package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	gopath "path"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/project/yamldoc"
)

const (
	// maxProfiles bounds all profiles together, as each holds a copy of what it names.
	maxProfiles = 64 << 20
)

func (r *resolver) agent(at path, name string, in Agent) domain.Profile {
	out := domain.Profile{
		Project: r.file.Project, Agent: name, Title: in.Title,
		Foundation: cmp.Or(in.FoundationalPrompt, r.file.FoundationalPrompt), Prompt: in.Prompt,
		Backend: in.Backend, Model: in.Model, Command: in.Command, Target: in.Target, Runner: in.Runner, Routing: in.Routing,
		Budget: in.Budget.Limits(), Capabilities: in.Capabilities, Collaboration: in.Collaboration,
		Repos: r.repoUses(at.To("repos"), in.Repos), Environment: r.environmentUse(at.To("environment"), in.Environment),
		MCP: r.serverUses(at.To("mcp"), in.MCP), Approvals: in.Approvals, Files: r.folders(at.To("files"), in.Files),
		Inbox: in.Inbox == nil || *in.Inbox, Memory: domain.MemoryAccess(in.Memory), Inherits: in.Inherits, Subscription: in.Subscription,
		WebSearches: in.WebSearches,
	}
	if in.Command != "" {
		out.Backend = cmp.Or(in.Backend, "command")
	}
	commanded := out.Backend == "command" || out.Backend == "acp"
	switch {
	case name == domain.Human:
		r.Fault(at, "this name stands for the operator; choose another")
	case commanded && strings.TrimSpace(in.Command) == "":
		r.Fault(at, "the %s backend needs a command", out.Backend)
	case !commanded && in.Command != "":
		r.Fault(at.To("command"), "only the command backend runs a command, or acp for an agent that speaks that protocol")
	}
	if in.Subscription != "" && !slices.Contains([]string{"", "claude-code", "codex"}, out.Backend) {
		r.Fault(at.To("subscription"), "only claude-code and codex sign in with a subscription")
	}
	switch {
	case in.WebSearches > domain.MaxWebSearches:
		r.Fault(at.To("webSearches"), "is over the limit of %d in one model call", domain.MaxWebSearches)
	case in.WebSearches > 0 && !commanded && cmp.Or(out.Backend, "claude-code") != "claude-code":
		r.Fault(at.To("webSearches"), "the %s backend cannot use the provider's web search; grant it an MCP server that searches", out.Backend)
	}
	r.secretName(at.To("subscription"), in.Subscription)
	r.shellLine(at.To("command"), in.Command)
	r.registered(at.To("capabilities"), in.Capabilities)
	r.approvals(at.To("approvals"), out)
	seen := map[string]bool{}
	for i, slug := range in.Skills {
		if skill, found := lookUp(r, at.To("skills", i), "skill", slug, r.out.Skills); found && !r.repeats(at.To("skills", i), seen, slug) {
			out.Skills = append(out.Skills, skill)
		}
	}
	for i, helper := range in.Collaboration {
		if _, isAgent := r.file.Agents[helper]; !isAgent && strings.Contains(helper, ".") {
			lookUp(r, at.To("collaboration", i), "capability", helper, r.known)
		} else if !r.known[helper] {
			lookUp(r, at.To("collaboration", i), "agent", helper, r.file.Agents)
		}
	}
	if r.size <= maxProfiles {
		content, _ := json.Marshal(out) // it holds only plain data
		out.ID = "p-" + domain.Hash(string(content))[:24]
		if r.size += len(content); r.size > maxProfiles {
			r.Fault(at, "the agents, each with a copy of its prompts, skills and servers, are over the limit of 64 MiB; make long skills file skills")
		}
	}
	return out
}

func (r *resolver) repoUses(at path, uses []RepoUse) (out []domain.RepoAccess) {
	seen := map[string]bool{}
	mounts, parents := map[string]string{}, map[string]string{} // from a folder to the repository at it, and to one below it
	for i, use := range uses {
		config, found := lookUp(r, at.To(i), "repository", use.ID, r.out.Repos)
		if !found || r.repeats(at.To(i), seen, use.ID) {
			continue
		}
		if use.Mount != "" {
			config.Mount = r.mount(at.To(i, "mount"), use.Mount)
		}
		other := parents[config.Mount]
		for folder := config.Mount; len(folder) > len(workspace) && len(folder) <= maxPath; folder = gopath.Dir(folder) {
			other, parents[folder] = cmp.Or(other, mounts[folder]), use.ID
		}
		if mounts[config.Mount] = use.ID; other != "" {
			r.Fault(at.To(i), "its mount overlaps that of %s; give each a folder of its own", yamldoc.Quote(other))
		}
		out = append(out, domain.RepoAccess{RepoConfig: config, Write: use.Permissions == "git-write"})
	}
	return out
}

func (r *resolver) serverUses(at path, uses []ServerUse) (out []domain.ServerAccess) {
	seen := map[string]bool{}
	for i, use := range uses {
		server, defined := r.out.MCP[use.ID]
		switch {
		case r.repeats(at.To(i), seen, use.ID):
		case slices.Contains(ownServers, use.ID):
			if use.Tools != nil {
				r.Fault(at.To(i, "tools"), "AgentOS's own tools are not granted one by one; use the agent's files and inbox keys")
			}
		case !defined && use.ID == "github":
			r.note("No MCP server named github is defined, so listing it grants nothing. A repository is granted under repos, and its issues with it.")
		case !defined:
			r.Unknown(at.To(i), "MCP server", use.ID, maps.Keys(r.out.MCP))
		default:
			for j, tool := range use.Tools {
				r.tool(at.To(i, "tools", j), tool, r.operations[use.ID])
			}
			out = append(out, domain.ServerAccess{Server: server, Tools: use.Tools})
		}
	}
	return out
}

func (r *resolver) approvals(at path, profile domain.Profile) {
	granted := map[string]map[string]bool{}
	for _, access := range profile.MCP {
		if granted[access.Server.Name] = r.operations[access.Server.Name]; access.Tools != nil {
			granted[access.Server.Name] = setOf(access.Tools)
		}
	}
	for i, approval := range profile.Approvals {
		name, tool, ok := strings.Cut(approval, "/")
		if !ok {
			r.Fault(at.To(i), "must have the form server/tool")
			continue
		}
		if tools, found := lookUp(r, at.To(i), "granted MCP server", name, granted); found {
			r.tool(at.To(i), tool, tools)
		}
		if server := r.out.MCP[name]; !cmp.Or(server.Tools[tool].Class, server.Rule.Class).MayStand() {
			r.Fault(at.To(i), "%s is classed destructive, so every call must be approved; remove it", yamldoc.Quote(approval))
		}
	}
}

func (r *resolver) folders(at path, folders []Folder) (out []domain.FolderAccess) {
	seen := map[string]bool{}
	for i, folder := range folders {
		access := domain.FolderAccess{
			Path: r.cleanPath(at.To(i, "path"), folder.Path, "/wiki"), Read: folder.Allow == nil || slices.Contains(folder.Allow, "read"),
			Write: slices.Contains(folder.Allow, "write"), Delete: slices.Contains(folder.Allow, "delete"),
		}
		r.repeats(at.To(i), seen, access.Path)
		out = append(out, access)
	}
	return out
}
