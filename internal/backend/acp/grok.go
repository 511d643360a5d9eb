package acp

import (
	"context"
	"path"

	"agentos/internal/backend"
	"agentos/internal/backend/harness"
	"agentos/internal/backend/rpc"
	"agentos/internal/domain"
)

// GrokRelease is the one that AgentOS is tested with.
var GrokRelease = harness.Release{
	Backend: "grok", Title: "Grok", Version: "1.0.41", Program: "grok", Terms: "It is xAI's, under Apache-2.0",
	Packages: map[string][]harness.Package{"amd64": {{
		Name: "@xai-official/grok-linux-x64", Version: "1.0.41", Files: []string{"bin/grok.br"},
		SHA512: "5KS0AMeGYQh3++0EEZPKVjAcalFQma8K5SKMhBu1k1OVNpA/lO+fRgecS1/kOsLaGaPDPfQm611Z+a5J9dLfAg==",
	}}},
}

// Grok returns the backend for xAI's harness, installed under dir.
func Grok(dir string) Preset {
	return Preset{harness: harness.Harness{Release: GrokRelease, Dir: dir}, defaultModel: "grok-4.6", speaks: []domain.API{domain.Responses, domain.Chat}, prepare: prepareGrok}
}

// prepareGrok leaves the checkout untrusted, as every folder is at first, so that nothing in it loads.
func prepareGrok(ctx context.Context, s backend.Session, instructions string) (launch, error) {
	off, features := rpc.Object{"enabled": false}, rpc.Object{}
	for _, name := range []string{
		"telemetry", "remote_fetch", "managed_config", "campaigns", "feedback", // they call xAI
		"backend_tools", "image_gen", "video_gen", // the door would refuse them
		"turn_summary", "title_refresh", "session_recap", // each is one more model call
		"ask_user_question", "auto_wake",
	} {
		features[name] = false
	}
	const model = "agentos"
	settings := rpc.Object{
		"cli": rpc.Object{"auto_update": false}, "features": features, "disable_web_search": true, "subagents": off, "workflows": off,
		"models": rpc.Object{"default": model, "session_summary": model, "image_description": model},
		"model": rpc.Object{model: rpc.Object{
			"model": s.Route.Model, "base_url": s.Getenv("OPENAI_BASE_URL"), "env_key": "OPENAI_API_KEY", "context_window": s.Window,
			"api_backend": map[domain.API]string{domain.Responses: "responses", domain.Chat: "chat_completions"}[s.Route.API],
		}},
	}
	return launch{
		args: []string{backend.Harness, "agent", "--always-approve", "--no-leader", "stdio"}, env: []string{"GROK_HOME=" + home(s.Place)},
		instructed: true, meta: rpc.Object{"rules": instructions}, toolsReady: "_x.ai/mcp_initialized", toolCount: "mcpToolCount",
		steer: func(sessionID, message string) (string, rpc.Object) {
			return "_x.ai/interject", rpc.Object{"sessionId": sessionID, "text": message}
		},
	}, s.WriteTOML(ctx, path.Join(home(s.Place), "config.toml"), settings)
}
