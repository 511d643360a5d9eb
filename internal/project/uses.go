package project

import (
	"maps"
	"slices"

	"agentos/internal/project/yamldoc"
)

// Uses holds the agents that use each thing: by its kind, and then by its name.
type Uses map[string]map[string][]string

// UsesOf reads a project's agents. A template, a trigger or an automation counts those that it sets to work.
func UsesOf(c *Catalog) Uses {
	uses := Uses{}
	for _, kind := range []string{"repos", "environments", "mcp", "skills", "secrets", "capabilities", "models", "targets", "agents", "templates", "triggers", "automations"} {
		uses[kind] = map[string][]string{}
	}
	add := func(agent, kind string, names ...string) {
		for _, name := range names {
			if at, known := slices.BinarySearch(uses[kind][name], agent); name != "" && !known {
				uses[kind][name] = slices.Insert(uses[kind][name], at, agent)
			}
		}
	}
	for agent, p := range c.Agents {
		for _, repo := range p.Repos {
			add(agent, "repos", repo.Name)
			add(agent, "secrets", append(slices.Collect(maps.Values(repo.Registries)), repo.Credential, repo.SSHKey)...)
			if repo.GitHub != nil {
				add(agent, "secrets", repo.GitHub.AppKey, repo.GitHub.WebhookSecret)
			}
		}
		for _, access := range p.MCP {
			server := access.Server
			add(agent, "mcp", server.Name)
			add(agent, "environments", server.Environment.Name)
			add(agent, "secrets", append(slices.Collect(maps.Values(server.Environment.Secrets)), server.Credential)...)
			if server.OAuth != nil {
				add(agent, "secrets", server.OAuth.ClientSecret)
			}
		}
		for _, skill := range p.Skills {
			add(agent, "skills", skill.Slug)
		}
		add(agent, "environments", p.Environment.Name)
		add(agent, "secrets", append(slices.Collect(maps.Values(p.Environment.Secrets)), p.Subscription)...)
		add(agent, "capabilities", p.Capabilities...)
		add(agent, "models", p.Model)
		add(agent, "targets", p.Target)
		add(agent, "agents", p.Collaboration...)
	}
	file := yamldoc.Long(c.File).(Fields)
	templates, _ := file["templates"].(Fields)
	for _, kind := range []string{"templates", "triggers", "automations"} {
		entries, _ := file[kind].(Fields)
		for name, entry := range entries {
			template, _ := entry.(Fields)["template"].(string)
			for _, agent := range agentsIn([]any{entry, templates[template]}) {
				if _, known := c.Agents[agent]; known {
					add(agent, kind, name)
				}
			}
		}
	}
	return uses
}

// agentsIn collects the values of the key "agent", at any depth.
func agentsIn(value any) (agents []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			agents = append(agents, agentsIn(item)...)
		}
	case Fields:
		if agent, named := value["agent"].(string); named {
			agents = append(agents, agent)
		}
		agents = append(agents, agentsIn(slices.Collect(maps.Values(value)))...)
	}
	return agents
}
