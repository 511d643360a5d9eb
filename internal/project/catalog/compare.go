package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentos/internal/domain"
)

// Change is how one entry differs between two revisions.
type Change struct {
	Kind   string   `json:"kind" enum:"project,agent,repo,environment,mcp,skill,template,goal template,criterion,trigger,automation"`
	Name   string   `json:"name"`
	Action string   `json:"action" enum:"added,changed,removed"`
	Keys   []string `json:"keys,omitempty" doc:"Those that differ, of an entry that changed."`
	Gained []string `json:"gained,omitempty" doc:"An agent's new grants, or what the project now allows."`
	Lost   []string `json:"lost,omitempty"`
}

// Compare lists what differs. An agent changes with anything that it names.
func Compare(before, after *Catalog) []Change {
	return append([]Change{}, slices.Concat(
		compare("project", settingsOf(before), settingsOf(after), allowances),
		compare("agent", ownParts(before), ownParts(after), grants),
		compare("repo", before.Repos, after.Repos, nil),
		compare("environment", before.Environments, after.Environments, nil),
		compare("mcp", before.MCP, after.MCP, nil),
		compare("skill", before.Skills, after.Skills, nil),
		compare("template", before.File.Templates, after.File.Templates, nil),
		compare("goal template", before.File.GoalTemplates, after.File.GoalTemplates, nil),
		compare("criterion", before.File.Criteria, after.File.Criteria, nil),
		compare("trigger", before.File.Triggers, after.File.Triggers, nil),
		compare("automation", before.File.Automations, after.File.Automations, nil),
	)...)
}

func compare[T any](kind string, before, after map[string]T, grantsOf func(T) []string) (changes []Change) {
	for _, name := range allKeys(before, after) {
		old, was := before[name]
		now, is := after[name]
		change := Change{Kind: kind, Name: name, Action: "changed"}
		if !was {
			change.Action = "added"
		} else if !is {
			change.Action = "removed"
		} else if change.Keys = differingKeys(old, now); len(change.Keys) == 0 {
			continue
		}
		if grantsOf != nil {
			had, has := grantsOf(old), grantsOf(now)
			change.Gained, change.Lost = without(has, had), without(had, has)
		}
		changes = append(changes, change)
	}
	return changes
}

func allKeys[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func differingKeys(a, b any) []string {
	keysOf := func(value any) (keys map[string]json.RawMessage) {
		data, _ := json.Marshal(value) // every entry is an object of plain data
		_ = json.Unmarshal(data, &keys)
		return keys
	}
	old, now := keysOf(a), keysOf(b)
	return slices.DeleteFunc(allKeys(old, now), func(key string) bool { return bytes.Equal(old[key], now[key]) })
}

func without(items, others []string) []string {
	known := setOf(others)
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return known[item] })
}

type settings struct {
	Name               string            `json:"name"`
	Policy             domain.Policy     `json:"policy"`
	DailyBudget        domain.Money      `json:"dailyBudget"`
	Capabilities       map[string]string `json:"capabilities,omitempty"`
	FoundationalPrompt string            `json:"foundationalPrompt"`
}

func settingsOf(c *Catalog) map[string]settings {
	return map[string]settings{c.Slug: {c.Name, c.Policy, c.DailyBudget, c.File.Capabilities, c.File.FoundationalPrompt}}
}

// ownParts leaves out of each profile what would repeat a change to the project for every agent.
func ownParts(c *Catalog) map[string]domain.Profile {
	profiles := maps.Clone(c.Agents)
	for name, profile := range profiles {
		profile.ID, profile.Foundation = "", c.File.Agents[name].FoundationalPrompt
		profiles[name] = profile
	}
	return profiles
}

// phrases collects grants in words.
type phrases []string

func (p *phrases) add(when bool, format string, args ...any) {
	if when {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

func (p *phrases) each(prefix string, items []string) {
	for _, item := range items {
		*p = append(*p, prefix+item)
	}
}

// allowances words a policy so that loosening it is always a gain.
func allowances(s settings) []string {
	var p phrases
	for kind, list := range sorted(map[string][]string{
		"capability": s.Policy.Capabilities, "host": s.Policy.Hosts, "repository": s.Policy.Repos, "tool": s.Policy.Tools,
		"secret": s.Policy.Secrets, "model": s.Policy.Models, "folder": s.Policy.Folders, "region": s.Policy.Regions,
	}) {
		p.add(list == nil, "policy allows any %s", kind)
		p.each("policy allows "+kind+" ", list)
	}
	if most := s.Policy.WebSearches; most == nil {
		p.add(true, "policy allows any number of web searches")
	} else {
		p.add(true, "policy allows web search %s in each model call", domain.Count(*most, "time"))
	}
	p.add(s.Policy.Routing != domain.LocalOnly, "policy allows models and sandboxes that are not local")
	p.add(len(s.Policy.Deny) == 0, "policy denies nothing")
	p.add(len(s.Policy.Deny) > 0, "policy denies only %s", strings.Join(s.Policy.Deny, ", "))
	p.add(s.DailyBudget == 0, "spend up to the organization's daily cap")
	p.add(s.DailyBudget > 0, "spend %s a day", s.DailyBudget)
	return p
}

// grants names what stands behind each grant, so that pointing an old name at something new shows as a gain.
func grants(profile domain.Profile) []string {
	var p phrases
	for _, repo := range profile.Repos {
		p.add(true, "read repository %s (%s%s)", repo.Name, repo.URL, withSecret(repo.Credential))
		for host, secret := range sorted(repo.Registries) {
			p.add(true, "download from registry %s (for %s%s)", host, repo.Name, withSecret(secret))
		}
		p.add(repo.Write, "write repository %s (%s)", repo.Name, repo.URL)
	}
	p.environment("", profile.Environment)
	p.add(profile.WebSearches > 0, "search the web, %s in each model call", domain.Count(profile.WebSearches, "time"))
	p.add(profile.Subscription != "", "sign in with your subscription, and hold its token, the secret %s", profile.Subscription)
	for _, access := range profile.MCP {
		server, tools := access.Server, access.Tools
		if tools == nil {
			tools = server.Operations
		}
		p.add(true, "use MCP server %s (%s%s)", server.Name, domain.Headline(server.URL+server.Command, 200), withSecret(server.Credential))
		p.add(tools == nil, "call every tool of %s", server.Name)
		p.each("call "+server.Name+"/", tools)
		p.add(server.Rule.Class != "", "treat calls to %s as %s", server.Name, server.Rule.Class)
		for tool, rule := range sorted(server.Tools) {
			p.add(rule.Class != "", "treat %s/%s as %s", server.Name, tool, rule.Class)
		}
		p.environment("through "+server.Name+", ", server.Environment)
	}
	p.each("without asking, call ", profile.Approvals)
	for _, folder := range profile.Files {
		p.add(folder.Read, "read folder %s", folder.Path)
		p.add(folder.Write, "write folder %s", folder.Path)
		p.add(folder.Delete, "delete in folder %s", folder.Path)
	}
	p.each("hand work to ", profile.Collaboration)
	p.each("read memory of ", profile.Memory.Read)
	p.each("propose memory for ", profile.Memory.Write)
	p.add(profile.Memory.Confidential, "read confidential memory")
	p.add(profile.Inbox, "use the inbox")
	p.add(profile.Inherits, "take a goal's repository, hosts and model")
	return p
}

func (p *phrases) environment(prefix string, env domain.Environment) {
	p.add(env.Open, "%sreach every public address", prefix)
	p.each(prefix+"reach ", env.AllowedHosts)
	for _, forward := range env.Forwards {
		p.add(true, "%sreach %s on port %d", prefix, forward.To, forward.Port)
	}
	for variable, secret := range sorted(env.Secrets) {
		p.add(true, "%shold the value of the secret %s in %s", prefix, secret, variable)
	}
}

func withSecret(name string) string {
	if name == "" {
		return ""
	}
	return ", with the secret " + name
}
