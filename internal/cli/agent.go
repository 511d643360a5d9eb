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

// grantWords names the kinds of grant, in the order that they are shown.
var grantWords = []struct {
	kind     domain.GrantKind
	words    string
	anything string // what * means
	always   bool   // its absence is worth saying
}{
	{domain.GrantModel, "model", "any that is priced", true},
	{domain.GrantRepoRead, "reads repository", "", true},
	{domain.GrantRepoWrite, "changes repository", "", false},
	{domain.GrantHost, "reaches host", "every public address", true},
	{domain.GrantSetupHost, "setup reaches", "every public address", false},
	{domain.GrantForward, "forward to", "", false},
	{domain.GrantRegistry, "is signed in to registry", "", false},
	{domain.GrantSecret, "holds secret", "", true},
	{domain.GrantTool, "calls tool", "", true},
	{domain.GrantStanding, "need not ask for", "", false},
	{domain.GrantFolderRead, "reads folder", "", true},
	{domain.GrantFolderWrite, "writes folder", "", false},
	{domain.GrantFolderDelete, "deletes in folder", "", false},
	{domain.GrantInbox, "asks", "the operator", true},
	{domain.GrantCollaborator, "collaborates with", "", false},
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
	for _, kind := range grantWords {
		row := func(g domain.Grant, why string) {
			if g.Resource == policy.Anything {
				g.Resource = kind.anything
			}
			rows = append(rows, []string{"  " + kind.words, g.Resource, why})
		}
		granted := m.Of(kind.kind)
		for _, g := range granted {
			why := "granted by the " + g.Level
			if g.NarrowedBy != "" {
				why += ", narrowed by the " + g.NarrowedBy
			}
			if g.PublicOnly {
				why += ", at a public address only"
			}
			row(g, why)
		}
		if len(granted) == 0 && kind.always && sayAbsent {
			row(domain.Grant{Resource: "none"}, "")
		}
		for _, g := range m.Withheld {
			if g.Kind == kind.kind {
				row(g, "WITHHELD by the "+g.NarrowedBy)
			}
		}
	}
	return table(rows...)
}
