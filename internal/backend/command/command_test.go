package command_test

import (
	"testing"

	"agentos/internal/backend/backendtest"
	"agentos/internal/backend/command"
	"agentos/internal/domain"
	"agentos/internal/scripted"
)

func TestConformance(t *testing.T) {
	backendtest.Run(t, backendtest.Subject{Backend: command.Backend{}, Arrange: func(agent backendtest.Agent) (domain.Route, scripted.Script) {
		if agent.Fails {
			agent.Shell += "; exit 3"
		}
		return domain.Route{Command: agent.Shell}, scripted.Sequence()
	}})
}
