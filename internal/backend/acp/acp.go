// Package acp is the backend for every agent that speaks the Agent Client Protocol:
// Grok and opencode as presets, and any other by its command line.
package acp

import (
	"context"
	"path"
	"strings"

	"agentos/internal/backend"
	"agentos/internal/backend/harness"
	"agentos/internal/backend/rpc"
	"agentos/internal/domain"
	"agentos/internal/workspace"
)

// Name is what users call the backend that runs an agent of their own.
const Name = "acp"

// launch is how one agent is started, and where it goes beyond the protocol. All but args may be left out.
type launch struct {
	args, env []string
	dir       string // the session's folder, if that is not the checkout
	// instructed says that it has its instructions and finds its skills. Otherwise they start the prompt.
	instructed bool
	meta       rpc.Object // for session/new
	// toolsReady is a notification before which it would not find its tools, and toolCount a field of that.
	toolsReady, toolCount string
	// steer gives it a message within its turn. Otherwise a message waits for the turn's end.
	steer func(sessionID, message string) (method string, params rpc.Object)
}

// files are in the same places for all agents.
type files struct{}

// Conversation implements backend.Backend.
func (files) Conversation(p backend.Place) string { return path.Join(home(p), "conversation.jsonl") }

// Skills implements backend.Backend.
func (files) Skills(p backend.Place) string { return path.Join(home(p), "skills") }

func home(p backend.Place) string { return path.Join(p.Private, "acp") }

func run(ctx context.Context, s backend.Session, title string, prepare preparer) (backend.Result, error) {
	instructions, err := s.Instructions(ctx, "AGENTS.md", "CLAUDE.md")
	if err != nil {
		return backend.Result{}, err
	}
	l, err := prepare(ctx, s, instructions)
	if err != nil {
		return backend.Result{}, err
	}
	t := &talk{session: s, title: title, launch: l, calls: map[string]*toolCall{}, tools: make(chan bool, 1)}
	if !l.instructed {
		skills, err := s.SkillList(ctx, files{}.Skills(s.Place))
		if err != nil {
			return backend.Result{}, err
		}
		t.preface = instructions + skills + "\n\n"
	}
	earlier, err := recall(ctx, s)
	if err != nil {
		return backend.Result{}, err
	}
	t.preface += earlier
	t.transcript = keep(ctx, s)
	defer t.transcript.close()
	return rpc.Run(ctx, s, rpc.Process{Title: title, Dir: l.dir, Args: l.args, Env: l.env, Hear: t.hear, Drive: t.drive})
}

// preparer writes an agent's settings.
type preparer func(ctx context.Context, s backend.Session, instructions string) (launch, error)

// Preset is an agent that AgentOS can install and set up. It implements backend.Installable.
type Preset struct {
	files
	harness      harness.Harness
	defaultModel string
	speaks       []domain.API
	prepare      preparer
}

// Harness implements backend.Installable.
func (p Preset) Harness() harness.Harness { return p.harness }

// Resolve implements backend.Backend.
func (p Preset) Resolve(route domain.Route, searchPath string) (domain.Route, error) {
	return p.harness.Resolve(route, p.defaultModel, searchPath)
}

// Speaks implements backend.Backend.
func (p Preset) Speaks() []domain.API { return p.speaks }

// Run implements backend.Backend.
func (p Preset) Run(ctx context.Context, s backend.Session) (backend.Result, error) {
	return run(ctx, s, p.harness.Title, p.prepare)
}

// Custom is the agent that a route's command starts. It implements backend.Backend.
type Custom struct{ files }

// Resolve implements backend.Backend.
func (Custom) Resolve(route domain.Route, _ string) (domain.Route, error) {
	if strings.TrimSpace(route.Command) == "" {
		return route, domain.Problemf(domain.CodeInvalid, "the %s backend has no command to run", Name).Then("Give the shell line that starts the agent with --command.")
	}
	return route, nil
}

// Speaks implements backend.Backend.
func (Custom) Speaks() []domain.API { return domain.APIs }

// Run implements backend.Backend.
func (Custom) Run(ctx context.Context, s backend.Session) (backend.Result, error) {
	return run(ctx, s, "the agent", func(context.Context, backend.Session, string) (launch, error) {
		return launch{args: workspace.ShellArgs(s.Route.Command)}, nil
	})
}
