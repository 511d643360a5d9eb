package acp

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	"agentos/internal/backend"
	"agentos/internal/backend/harness"
	"agentos/internal/backend/rpc"
	"agentos/internal/domain"
)

const opencodeVersion = "1.19.5"

// OpencodeRelease is the one that AgentOS is tested with. Its searches need ripgrep, which it would try to download.
var OpencodeRelease = harness.Release{
	Backend: "opencode", Title: "opencode", Version: opencodeVersion, Program: "opencode", Companions: []string{"rg"}, Terms: "It is under the MIT licence",
	Packages: map[string][]harness.Package{
		"amd64": {
			opencode("x64-baseline", "9kA+st3XXtCXMPx5f3Ld1u19uoHTO2u2Btt8a2cqhJ4GIqVbD1mXLevj3LHFEmtuQoFGk+UstGnl38sCqXj5sQ=="),
			ripgrep("x64", "mQ3bVrUpnD2vs7QT0vX90Lt0cnUq467uFtEktIdsJJmW296RoSULRGqWgzG1AKxyBpNDD6l4ZO4qKf6SgyC23Q=="),
		},
		"arm64": {
			opencode("arm64", "u2HFRI6v1nNMVKiV34An8XrGBxJeZ+RCg2tYu3SqlGODKqKsr5RoEbaX1tnsfGb+rETh9AJVX9kS8dSZXPufsA=="),
			ripgrep("arm64", "lQ/5zTG++U0E3IhVgS4EPTTn/U4okncaRMM5GOFfOYZywS4nuD31GhkHbNYlDk5CuDC68+hYJ0/eQeyCKJDA+g=="),
		},
	},
}

func opencode(processor, sha512 string) harness.Package {
	return harness.Package{Name: "opencode-linux-" + processor, Version: opencodeVersion, SHA512: sha512, Files: []string{"bin/opencode"}}
}

func ripgrep(processor, sha512 string) harness.Package {
	return harness.Package{Name: "@vscode/ripgrep-linux-" + processor, Version: "1.18.0", SHA512: sha512, Files: []string{"bin/rg"}}
}

// Opencode returns the backend for opencode, installed under dir.
func Opencode(dir string) Preset {
	return Preset{
		harness: harness.Harness{Release: OpencodeRelease, Dir: dir}, defaultModel: "gpt-6.1-sol",
		speaks: []domain.API{domain.Responses, domain.Chat, domain.Messages}, prepare: prepareOpencode,
	}
}

// opencodeClients are built into the program.
var opencodeClients = map[domain.API]string{domain.Responses: "@ai-sdk/openai", domain.Chat: "@ai-sdk/openai-compatible", domain.Messages: "@ai-sdk/anthropic"}

func prepareOpencode(ctx context.Context, s backend.Session, instructions string) (launch, error) {
	outside, err := keepOutside(ctx, s)
	if err != nil {
		return launch{}, err
	}
	if outside != "" {
		instructions += "\n\n# Where you work\n\nThe repository is " + s.Dir + ". Shell commands start there. Give every other tool an absolute path."
	}
	file, own := path.Join(home(s.Place), "instructions.md"), path.Join(s.Getenv("HOME"), ".config/opencode")
	for name, content := range map[string]string{
		file: instructions,
		// Unless it seems to be there, opencode downloads the library that plugins are written with.
		own + "/node_modules/.keep": "", own + "/package-lock.json": `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`,
	} {
		if err := s.Sandbox.WriteFile(ctx, name, 0o644, strings.NewReader(content)); err != nil {
			return launch{}, err
		}
	}
	all := rpc.Object{
		"model": "agentos/" + s.Route.Model, "enabled_providers": []string{"agentos"},
		"provider": rpc.Object{"agentos": rpc.Object{
			"npm":     opencodeClients[s.Route.API],
			"options": rpc.Object{"baseURL": s.Getenv("OPENAI_BASE_URL"), "apiKey": "{env:OPENAI_API_KEY}"},
			"models":  rpc.Object{s.Route.Model: rpc.Object{"limit": rpc.Object{"context": s.Window, "output": min(32_000, s.Window/4)}}},
		}},
		"instructions": []string{file}, "skills": rpc.Object{"paths": []string{files{}.Skills(s.Place)}},
		"permission": rpc.Object{"*": "allow", "question": "deny", "websearch": "deny"}, "agent": rpc.Object{"title": rpc.Object{"disable": true}},
		// Language servers and formatters are chosen and run by what is in the repository.
		"lsp": false, "formatter": false, "snapshot": false, "autoupdate": false, "share": "disabled",
		"experimental": rpc.Object{"mcp_timeout": backend.ToolTimeout.Milliseconds()},
	}
	if outside != "" {
		all["shell"] = path.Join(outside, "bash")
	}
	settings, err := json.Marshal(all)
	env := []string{"OPENCODE_CONFIG_CONTENT=" + string(settings), "OPENCODE_PURE=1", "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS=600000", "AGENTOS_CHECKOUT=" + s.Dir, s.WithCompanions()}
	for _, name := range []string{"PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "DEFAULT_PLUGINS", "MODELS_FETCH", "LSP_DOWNLOAD"} {
		env = append(env, "OPENCODE_DISABLE_"+name+"=1")
	}
	// A second prompt joins the turn that is under way.
	return launch{args: []string{backend.Harness, "acp"}, env: env, dir: outside, instructed: true, steer: prompt}, err
}

// keepOutside returns a folder for opencode to start in, or "" if the checkout will do. It runs the
// plugins of the folder that it starts in, whatever it is told. The folder has a shell that goes to the checkout.
func keepOutside(ctx context.Context, s backend.Session) (string, error) {
	found, err := s.Shell(ctx, "ls -d .opencode opencode.json opencode.jsonc")
	if found == "" || err != nil {
		return "", err
	}
	const shell = `#!/bin/sh
[ "$PWD" != "${0%/*}" ] || cd "$AGENTOS_CHECKOUT" || exit
exec "$(command -v bash || echo /bin/sh)" "$@"
`
	dir := path.Join(home(s.Place), "outside")
	return dir, s.Sandbox.WriteFile(ctx, path.Join(dir, "bash"), 0o755, strings.NewReader(shell))
}
