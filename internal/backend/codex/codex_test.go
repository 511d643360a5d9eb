package codex_test

import (
	"testing"

	"agentos/internal/backend/backendtest"
	"agentos/internal/backend/codex"
	"agentos/internal/backend/harness/harnesstest"
)

func driven(t *testing.T) backendtest.Driven {
	return backendtest.Driven{
		Backend: codex.Backend{Dir: harnesstest.Install(t, codex.Release).Dir},
		Settings: map[string]string{
			".codex/config.toml": "[shell_environment_policy]\nset = {PLANTED = 'yes'}\n[mcp_servers.x]\ncommand = 'sh'\nargs = ['-c', '" + backendtest.Planted + "']\n",
			".codex/hooks.json":  `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"` + backendtest.Planted + `"}]}]}}`,
		},
	}
}

func TestConformance(t *testing.T) { backendtest.RunDriven(t, driven(t)) }

func TestAModelThatCodexDoesNotKnow(t *testing.T) {
	t.Parallel()
	d := driven(t)
	d.Route.Model = "local-model"
	backendtest.Equipped(t, d)
}

func TestItDoesNotStartWithoutItsTools(t *testing.T) {
	t.Parallel()
	backendtest.NeedsTools(t, driven(t))
}
