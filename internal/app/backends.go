package app

import (
	"agentos/internal/backend"
	"agentos/internal/backend/acp"
	"agentos/internal/backend/claude"
	"agentos/internal/backend/codex"
	"agentos/internal/backend/command"
)

// newBackends returns those that run in a sandbox, with their harnesses under dir.
func newBackends(dir string) map[string]backend.Backend {
	backends := map[string]backend.Backend{command.Name: command.Backend{}, acp.Name: acp.Custom{}}
	for _, b := range []backend.Installable{claude.Backend{Dir: dir}, codex.Backend{Dir: dir}, acp.Grok(dir), acp.Opencode(dir)} {
		backends[b.Harness().Backend] = b
	}
	return backends
}
