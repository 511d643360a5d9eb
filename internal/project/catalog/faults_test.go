package catalog

import (
	"fmt"
	"strings"
	"testing"
)

func refusal(t *testing.T, text string, parts ...string) string {
	t.Helper()
	_, err := Load([]byte(text), "")
	if err == nil {
		t.Errorf("accepted:\n%.300s", text)
		return ""
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("want %q in: %.1000s", part, err)
		}
	}
	return err.Error()
}

func TestEachMistakeIsNamedOnceWithItsLine(t *testing.T) {
	const (
		repos = "repos: {app: /a, lib: /l}\n"
		crm   = "mcp: {crm: {url: 'https://c.example', allowedOperations: [search, purge], tools: {purge: destructive}}}\n"
	)
	for text, want := range map[string]string{
		"agnets: {}":                                                                `agnets: there is no key "agnets"; did you mean "agents"?`,
		"agents: {a: {rolePrompt: x}}":                                              `did you mean "prompt"?`,
		"agents: {a: {x-y: 1}}":                                                     `there is no key "x-y"`,
		"name: a\nname: b":                                                          `the key "name" is on line 2 already`,
		"agents: [a]":                                                               "must hold entries",
		"agents: {a b: {}}":                                                         "a name has",
		"agents: {human: {}}":                                                       "stands for the operator",
		"agents: {a: {prompt: {x: y}}}":                                             "must be a single value",
		"agents: {a: {prompt: !secret x}}":                                          "tags are not supported",
		`agents: {a: {prompt: "\0"}}`:                                               "NUL",
		"agents: {a: {inbox: maybe}}":                                               "true or false",
		"agents: {a: {budget: 0}}":                                                  "above zero",
		"agents: {a: {budget: {attempts: 1.9}}}":                                    "whole number",
		"agents: {a: {budget: {time: 30}}}":                                         "duration",
		"dailyBudget: 0,50":                                                         "dollars",
		"agents: {a: {backend: command}}":                                           "needs a command",
		"agents: {a: {command: 'echo \"'}}":                                         "agents.a.command",
		"agents: {a: {skills: [planmode]}}":                                         `did you mean "plan-mode"?`,
		"agents: {a: {environment: opne}}":                                          `did you mean "open"?`,
		"agents: {a: {capabilities: [tests.rnu]}}":                                  `did you mean "tests.run"?`,
		"agents: {a: {collaboration: [reviwr]}}":                                    `did you mean "reviewer"?`,
		"agents: {a: {files: [/wiki/../agents]}}":                                   "without ..",
		"agents: {a: {files: [{path: /a, allow: [wrte]}]}}":                         `did you mean "write"?`,
		"agents: {a: {mcp: [{id: r2-fs, tools: [fs_read]}]}}":                       "not granted one by one",
		"capabilities: {code.write: x}":                                             "built in",
		"policy: {deny: [network.opn]}":                                             `did you mean "network.open"?`,
		"policy: {tools: [crm]}":                                                    "no MCP server",
		"repos: {app: ./app}":                                                       "needs the file's folder",
		"repos: {app: {url: 'ext::sh'}}":                                            "must be a URL",
		"repos: {app: {url: /a, defaultBranch: --all}}":                             "branch's name",
		"repos: {app: {url: /a, mount: /workspace-2/app}}":                          "under /workspace",
		"repos: {app: {url: /a, mount: /workspace}}":                                "under /workspace",
		"repos: {app: {url: /a, mount: /workspace//.home}}":                         "no dot",
		"repos: {app: {url: /a, env: {PATH: /x}}}":                                  "sets this variable itself",
		"repos: {app: }":                                                            "repos.app.url: is missing",
		"environments: {e: {variables: {https_proxy: x}}}":                          "sets this variable itself",
		"environments: {e: {secrets: {ANTHROPIC_API_KEY: k}}}":                      "sets this variable itself",
		"environments: {e: {allowedHosts: ['https://a.example']}}":                  "not a host to allow",
		"environments: {e: {forwards: [db.internal]}}":                              "one host and its port",
		"environments: {e: {forwards: ['a:5432', 'b:5432']}}":                       "a port of its own",
		"mcp: {inbox: {url: 'https://a.example'}}":                                  "reserved",
		"mcp: {s: {}}":                                                              "either a url or a command",
		"mcp: {s: {url: 'https://a.example', class: destrutive}}":                   `did you mean "destructive"?`,
		"skills: {s: {kind: file}}":                                                 "needs a filePath",
		"triggers: {t: {agent: defalt, secret: s}}":                                 `did you mean "default"?`,
		"automations: {t: {agent: plan, cron: '0 9'}}":                              "5 fields",
		"templates: [{id: t, steps: [{name: s, agent: hmn}]}]":                      "templates.t.steps[0].agent",
		repos + "agents: {a: {repos: [ap]}}":                                        `did you mean "app"?`,
		repos + "agents: {a: {repos: [app, app]}}":                                  "listed twice",
		repos + "agents: {a: {repos: [app, {id: lib, mount: /workspace/app/lib}]}}": "overlaps",
		repos + "agents: {a: {repos: [{id: lib, mount: /workspace/app/lib}, app]}}": "overlaps",
		crm + "agents: {a: {mcp: [{id: crm, tools: [serch]}]}}":                     `did you mean "search"?`,
		crm + "agents: {a: {approvals: [crm/search]}}":                              "no granted MCP server",
		crm + "agents: {a: {mcp: [{id: crm, tools: []}], approvals: [crm/search]}}": "no granted tool",
		crm + "agents: {a: {mcp: [crm], approvals: [crm/purge]}}":                   "classed destructive",
		"agents:\n\ta: {}":                                                          "indented with a tab",
		"name:\u00a0a b: c: d":                                                      "no-break space",
		"name: a: b":                                                                "in quotes",
		"name: caf\xe9":                                                             "not UTF-8",
		"name: a\n--- {a: b}":                                                       "second document",
		"x-a: &a [*a]":                                                              "contains itself",
		"agents: {a: {<<: x}}":                                                      "only mappings",
	} {
		refusal(t, "project: p\n"+text, "has 1 mistake:", fmt.Sprintf("agentos.yml:%d: ", 2+strings.Count(text, "\n")), want)
	}
	load(t, "project: p\n"+repos+crm+"agents: {a: {repos: [app, {id: lib, mount: /workspace/app2}], mcp: [crm], approvals: [crm/search]}}")
}

func TestAllMistakesComeAtOnceInOrder(t *testing.T) {
	same(t, `agentos.yml has 4 mistakes:
  agentos.yml:1: projct: there is no key "projct"; did you mean "project"?
  agentos.yml:1: project: is missing
  agentos.yml:5: agents.a.skills[1]: there is no skill "zzz"; there are: inbox, plan-mode
  agentos.yml:6: agents.a.mdoel: there is no key "mdoel"; did you mean "model"?`,
		refusal(t, "projct: p\nagents:\n  a:\n    skills: [inbox,\n      zzz]\n    mdoel: x\n"))
}

func TestACredentialIsRefusedAndNotRepeated(t *testing.T) {
	const value = "Zq81xK3vTn57Zq81xK3vTn57"
	for _, text := range []string{
		"repos: {r: {url: /r, credential: ghp_%s}}", "repos: {r: 'https://%s@example.com/r.git'}", "repos: {r: 'ssh://git:%s@example.com/r.git'}",
		"repos: {r: 'me:%s@example.com/r.git'}", "mcp: {s: {url: 'https://s.example/?api_key=%s'}}", "mcp: {s: {url: 'https://s.example', credential: Bearer %s}}",
		"mcp: {s: {url: 'https://s.example', oauth: {clientSecret: %s}}}", "environments: {e: {secrets: {KEY: %s}}}",
		"environments: {e: {allowedHosts: ['me:%s@example.com']}}", "triggers: {t: {agent: plan, secret: %s}}",
	} {
		if said := refusal(t, "project: p\n"+fmt.Sprintf(text, value)); strings.Contains(said, value) {
			t.Errorf("repeated in: %s", said)
		}
	}
	load(t, "project: p\nrepos: {r: {url: 'ssh://git@example.com/r.git', credential: GITHUB_TOKEN_FOR_PRODUCTION_2027}}")
}

func TestLimits(t *testing.T) {
	var laughs, copies, typos strings.Builder
	for i := range 40 {
		fmt.Fprintf(&laughs, "x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for i := range 1000 {
		fmt.Fprintf(&copies, "  a%d: {skills: [long]}\n", i)
		fmt.Fprintf(&typos, "  a%d: {skills: [nope]}\n", i)
	}
	refusal(t, "project: p\n#"+strings.Repeat("x", 4<<20), "limit of 4 MiB")
	refusal(t, "project: p\nx-a: "+strings.Repeat("[", 1<<20), "limit of 64 levels")
	refusal(t, "project: p\nx-a: "+strings.Repeat("[", 66)+strings.Repeat("]", 66), "limit of 64 levels")
	load(t, "project: p\nx-a: "+strings.Repeat("[", 60)+strings.Repeat("]", 60))
	refusal(t, "project: p\nx-0: &a0 lol\n"+laughs.String(), "aliases expand")
	refusal(t, "project: p\nskills: {long: {body: "+strings.Repeat("x", 1<<20)+"}}\nagents:\n"+copies.String(), "limit of 64 MiB")
	refusal(t, "project: p\nagents:\n"+typos.String(), "has 1000 mistakes", "and 900 more")
}
