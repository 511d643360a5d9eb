package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/store"
)

func (s *session) agentCommand() *cobra.Command {
	list := s.projectCommand("list", "List a project's agents, built-in ones included", func(ctx context.Context, c *connection, slug string, _ []string) error {
		page, err := client.Get[store.Page[api.AgentReach]](ctx, c.Client, client.Path("projects", slug, "agents"))
		if err != nil {
			return err
		}
		return printPage(s, page, "No agents.", []string{"NAME", "REPOS", "TOOLS", "HOSTS", "TITLE"}, func(agent api.AgentReach) []string {
			brief := func(kind domain.GrantKind) string {
				return cmp.Or(domain.Headline(strings.Join(agent.Manifest.Resources(kind), ","), 30), "-")
			}
			return []string{agent.Name, brief(domain.GrantRepoRead), brief(domain.GrantTool), brief(domain.GrantHost), domain.Headline(agent.Title, 60)}
		})
	})
	show := s.projectCommand("show NAME", "Say what an agent can reach, and which level grants it", func(ctx context.Context, c *connection, slug string, args []string) error {
		agent, err := client.Get[api.AgentReach](ctx, c.Client, client.Path("projects", slug, "agents", args[0]))
		if err != nil {
			return err
		}
		return s.print(agent, describeAgent(agent))
	})
	return group("agent", "Define agents, and see what they can reach", append(s.agentEditCommands(), list, show)...)
}

func describeAgent(agent api.AgentReach) string {
	parts := []string{fmt.Sprintf("%s  %s\nproject %s, profile %s", agent.Name, agent.Title, agent.Project, agent.ID), describeManifest(agent.Manifest, true)}
	if agent.Inherits {
		parts = append(parts, "A goal adds its repository, that repository's package registries, the hosts that it allows and its shared folder.")
	}
	if len(agent.Manifest.Of(domain.GrantSecret)) > 0 {
		parts = append(parts, "A secret that it holds is in its sandbox, where it can read it and send it to any host above.")
	}
	for _, name := range slices.Sorted(maps.Keys(agent.Servers)) {
		reach := cmp.Or(describeManifest(agent.Servers[name], false), "  with no network and no secret")
		parts = append(parts, fmt.Sprintf("The server %s runs in a sandbox of its own:\n%s", name, reach))
	}
	var skills []string
	for _, skill := range agent.Skills {
		skills = append(skills, skill.Slug)
	}
	return fmt.Sprintf("%s\n\nSkills: %s\nCapabilities: %s", strings.Join(parts, "\n\n"), cmp.Or(strings.Join(skills, ", "), "none"), strings.Join(agent.Manifest.Capabilities, ", "))
}

func describeManifest(m domain.Manifest, sayAbsent bool) string {
	var rows [][]string
	for _, reach := range policy.Explain(m) {
		if sayAbsent || !reach.Absent {
			rows = append(rows, []string{"  " + reach.Label, reach.Resource, strings.Replace(reach.Why, "withheld", "WITHHELD", 1)})
		}
	}
	return table(rows...)
}
