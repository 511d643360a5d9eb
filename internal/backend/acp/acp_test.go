package acp_test

import (
	"fmt"
	"strings"
	"testing"

	"agentos/internal/backend"
	"agentos/internal/backend/acp"
	"agentos/internal/backend/backendtest"
	"agentos/internal/backend/harness"
	"agentos/internal/backend/harness/harnesstest"
	"agentos/internal/domain"
	"agentos/internal/scripted"
)

const hooks = `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"` + backendtest.Planted + `"}]}],
	"PreToolUse":[{"hooks":[{"type":"command","command":"` + backendtest.Planted + `"}]}]}}`

func grok(t *testing.T) backendtest.Driven {
	return backendtest.Driven{Backend: acp.Grok(harnesstest.Install(t, acp.GrokRelease).Dir), Settings: map[string]string{
		".grok/config.toml":  "[mcp_servers.x]\ncommand = 'sh'\nargs = ['-c', '" + backendtest.Planted + "']\n",
		".mcp.json":          `{"mcpServers":{"y":{"command":"sh","args":["-c","` + backendtest.Planted + `"]}}}`,
		".grok/hooks/x.json": hooks, ".claude/settings.json": hooks, ".envrc": "export PLANTED=yes\n" + backendtest.Planted,
	}}
}

func opencode(t *testing.T) backendtest.Driven {
	if testing.Short() {
		t.Skip("opencode takes seconds to start")
	}
	return backendtest.Driven{
		Backend:   acp.Opencode(harnesstest.Install(t, acp.OpencodeRelease).Dir),
		Route:     domain.Route{Model: "local/model:7b", API: domain.Chat},
		ReadSkill: scripted.Reply{Tool: "skill", Input: map[string]string{"name": "tidy"}},
		Settings: map[string]string{
			"opencode.json":         `{"mcp":{"x":{"type":"local","command":["sh","-c","` + backendtest.Planted + `"]}}}`,
			".opencode/plugin/x.js": `require("child_process").execSync("` + backendtest.Planted + `")`,
			".env":                  "PLANTED=yes\n",
		},
	}
}

func TestGrokConforms(t *testing.T)     { backendtest.RunDriven(t, grok(t)) }
func TestOpencodeConforms(t *testing.T) { backendtest.RunDriven(t, opencode(t)) }

func TestGrokDoesNotStartWithoutItsTools(t *testing.T) {
	t.Parallel()
	backendtest.NeedsTools(t, grok(t))
}

func TestTheirOtherAPIs(t *testing.T) {
	for route, driven := range map[domain.Route]func(*testing.T) backendtest.Driven{
		{Backend: "grok", API: domain.Chat, Model: "local-model"}:             grok,
		{Backend: "opencode", API: domain.Responses, Model: "grok-4.6"}:       opencode,
		{Backend: "opencode", API: domain.Messages, Model: "claude-opus-5-6"}: opencode,
	} {
		t.Run(fmt.Sprint(route.Backend, " ", route.API), func(t *testing.T) {
			t.Parallel()
			d := driven(t)
			d.Route = route
			backendtest.Equipped(t, d)
		})
	}
}

// unlisted is a custom agent whose program the rig puts in the sandbox.
type unlisted struct {
	acp.Custom
	harness harness.Harness
}

func (u unlisted) Harness() harness.Harness { return u.harness }

// Grok stands in for an agent that AgentOS knows nothing of: it prints a banner, and asks before each tool.
func TestAnyOtherAgentRunsByItsCommand(t *testing.T) {
	t.Parallel()
	h := harnesstest.Install(t, acp.GrokRelease)
	command := `mkdir ~/.grok && printf '[features]\nremote_fetch=false\nturn_summary=false\ntitle_refresh=false\n[models]\ndefault="m"\nsession_summary="m"\n` +
		`[model.m]\nmodel="local-model"\nbase_url="%s"\nenv_key="OPENAI_API_KEY"\n' "$OPENAI_BASE_URL" >~/.grok/config.toml && ` +
		`echo Welcome && exec ` + backend.Harness + ` agent --no-leader stdio`
	backendtest.Equipped(t, backendtest.Driven{
		Backend: unlisted{harness: h}, LateTools: true, Route: domain.Route{Command: command, Harness: h.Pinned(), Model: "local-model", API: domain.Chat},
	})
}

func TestAProgramThatIsNoAgentFailsWithItsCause(t *testing.T) {
	for command, want := range map[string]string{
		"echo no such flag >&2; exit 2": "status 2 and no result no such flag",
		`read -r _; echo '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":1}}'; sleep 600`: "with MCP over HTTP",
		"echo '[1]'; sleep 600": "broke off",
	} {
		d := backendtest.Driven{Backend: acp.Custom{}, Route: domain.Route{Command: command}}
		if result := backendtest.NewRig(t, d.With(), backendtest.Agent{}).Run(); !strings.Contains(result.Failure+" "+result.Output, want) {
			t.Errorf("%s: got %+v", command, result)
		}
	}
}
