// Package codex is the backend for Codex. It runs the app server, since `codex exec` takes no message while it works.
package codex

import (
	"context"
	"path"
	"time"

	"agentos/internal/backend"
	"agentos/internal/backend/harness"
	"agentos/internal/backend/rpc"
	"agentos/internal/domain"
	"agentos/internal/provider"
)

// Name is what users call this backend.
const Name = "codex"

const defaultModel = "gpt-6.1-sol"

// Backend implements backend.Installable.
type Backend struct {
	// Dir is where harnesses are installed.
	Dir string
}

// Harness implements backend.Installable.
func (b Backend) Harness() harness.Harness { return harness.Harness{Release: Release, Dir: b.Dir} }

// Resolve implements backend.Backend.
func (b Backend) Resolve(route domain.Route, searchPath string) (domain.Route, error) {
	return b.Harness().Resolve(route, defaultModel, searchPath)
}

// Speaks implements backend.Backend.
func (Backend) Speaks() []domain.API { return []domain.API{domain.Responses} }

// Conversation implements backend.Backend. While Codex runs, it is a link to the file that Codex names itself.
func (Backend) Conversation(p backend.Place) string { return path.Join(home(p), "conversation.jsonl") }

// Skills implements backend.Backend.
func (Backend) Skills(p backend.Place) string { return path.Join(home(p), "skills") }

func home(p backend.Place) string { return path.Join(p.Private, "codex") }

// Run implements backend.Backend.
func (b Backend) Run(ctx context.Context, s backend.Session) (backend.Result, error) {
	instructions, err := s.Instructions(ctx, "AGENTS.md", "CLAUDE.md")
	if err != nil {
		return backend.Result{}, err
	}
	skills, err := s.SkillList(ctx, b.Skills(s.Place))
	if err != nil {
		return backend.Result{}, err
	}
	if err := s.WriteTOML(ctx, path.Join(home(s.Place), "config.toml"), settings(s)); err != nil {
		return backend.Result{}, err
	}
	t := &talk{session: s, instructions: instructions + skills, conversation: b.Conversation(s.Place), ended: make(chan backend.Result, 1)}
	return rpc.Run(ctx, s, rpc.Process{
		Title: Release.Title, Args: []string{backend.Harness, "app-server"}, Env: []string{"CODEX_HOME=" + home(s.Place), s.WithCompanions()},
		Grace: 5 * time.Second, Hear: t.hear, Drive: t.drive,
	})
}

func settings(s backend.Session) rpc.Object {
	off := rpc.Object{"enabled": false}
	features := rpc.Object{}
	for _, name := range []string{
		"hooks", "plugins", "apps", "skill_mcp_dependency_install", // they run what a repository or a registry brings
		"image_generation", "fast_mode", "enable_request_compression", "reasoning_effort_override", // the door would refuse them
		"multi_agent", "goals", // they go on after the turn has ended
		"instant_interrupt", // a message would cut an answer off, and that is charged in full
		"unbounded_connection_retries",
	} {
		features[name] = false
	}
	// Unless told otherwise, the app server trusts the folder and starts its MCP servers.
	projects := rpc.Object{}
	for dir := s.Dir; dir != "/"; dir = path.Dir(dir) {
		projects[dir] = rpc.Object{"trust_level": "untrusted"}
	}
	door := rpc.Object{"name": "AgentOS", "base_url": s.Getenv("OPENAI_BASE_URL"), "wire_api": "responses"}
	all := rpc.Object{
		"model": s.Route.Model, "model_provider": "agentos", "web_search": "disabled", "allow_login_shell": false,
		"model_providers": rpc.Object{"agentos": door},
		"mcp_servers": rpc.Object{"agentos": rpc.Object{
			"url": s.Getenv("AGENTOS_MCP_URL"), "bearer_token_env_var": "AGENTOS_TOKEN", "required": true, "tool_timeout_sec": int(backend.ToolTimeout.Seconds()),
		}},
		// Its own list would include the repository's skills.
		"skills":   rpc.Object{"include_instructions": false},
		"projects": projects, "features": features, "agents": off, "analytics": off, "feedback": off,
	}
	if s.Subscription == "" {
		door["env_key"] = "OPENAI_API_KEY"
	} else {
		// It asks after the account there, and carries on when the door has no answer.
		door["requires_openai_auth"], all["chatgpt_base_url"] = true, s.Getenv("ANTHROPIC_BASE_URL")+"/backend-api/"
	}
	if s.Route.ProviderName != provider.OpenAI { // it knows the size of OpenAI's models
		all["model_context_window"] = s.Window
	}
	return all
}
