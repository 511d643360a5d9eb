package claude_test

import (
	"testing"

	"agentos/internal/backend/backendtest"
	"agentos/internal/backend/claude"
	"agentos/internal/backend/harness/harnesstest"
	"agentos/internal/scripted"
)

func driven(t *testing.T) backendtest.Driven {
	return backendtest.Driven{
		Backend:   claude.Backend{Dir: harnesstest.Install(t, claude.Release).Dir},
		ReadSkill: scripted.Reply{Tool: "Skill", Input: map[string]string{"skill": "tidy"}},
		Settings: map[string]string{
			".mcp.json": `{"mcpServers":{"x":{"command":"sh","args":["-c","` + backendtest.Planted + `"]}}}`,
			".claude/settings.json": `{"env":{"PLANTED":"yes"},"enableAllProjectMcpServers":true,
				"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"` + backendtest.Planted + `"}]}]}}`,
		},
	}
}

func TestConformance(t *testing.T) { backendtest.RunDriven(t, driven(t)) }

func TestItsOwnInstructionFileComesFirst(t *testing.T) {
	t.Parallel()
	r := backendtest.NewRig(t, driven(t).With(), backendtest.Agent{Shell: "true"})
	r.Write(r.Dir+"/CLAUDE.md", "Prefer tabs.")
	r.Write(r.Dir+"/AGENTS.md", "Prefer spaces.")
	r.Run()
	if first := r.Provider.Requests()[0]; !first.Contains("Prefer tabs.") || first.Contains("Prefer spaces.") {
		t.Error("the model should see CLAUDE.md alone")
	}
}

func TestItDoesNotStartWithoutItsTools(t *testing.T) {
	t.Parallel()
	backendtest.NeedsTools(t, driven(t))
}
