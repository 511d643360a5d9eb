// Package claude is the backend for Claude Code.
package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/backend"
	"agentos/internal/backend/harness"
	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/provider"
)

// Name is what users call this backend.
const Name = "claude-code"

const defaultModel = "opus"

var aliases = map[string]string{
	"opus": "claude-opus-5-6", "sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5", "fable": "claude-fable-5-2",
}

// tools are those that work with nobody at the keyboard and no way out of the
// sandbox. Leaving out the rest also makes every request much smaller.
const tools = "Bash,Read,Edit,Write,Glob,Grep,NotebookEdit,Agent,Skill"

// mcpConfig names the tools door. Claude Code fills in the variables.
var mcpConfig = fmt.Sprintf(`{"mcpServers":{"agentos":{"type":"http","url":"${AGENTOS_MCP_URL}",`+
	`"headers":{"Authorization":"Bearer ${AGENTOS_TOKEN}"},"timeout":%d,"alwaysLoad":true}}}`, backend.ToolTimeout.Milliseconds())

// Backend implements backend.Installable.
type Backend struct {
	// Dir is where harnesses are installed.
	Dir string
}

// Harness implements backend.Installable.
func (b Backend) Harness() harness.Harness { return harness.Harness{Release: Release, Dir: b.Dir} }

// Resolve implements backend.Backend.
func (b Backend) Resolve(route domain.Route, searchPath string) (domain.Route, error) {
	route, err := b.Harness().Resolve(route, defaultModel, searchPath)
	route.Model = cmp.Or(aliases[route.Model], route.Model)
	return route, err
}

// Speaks implements backend.Backend.
func (Backend) Speaks() []domain.API { return []domain.API{domain.Messages} }

// Subscribes implements backend.Subscriber.
func (Backend) Subscribes() string { return provider.Anthropic }

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// Conversation implements backend.Backend.
func (Backend) Conversation(p backend.Place) string {
	return path.Join(configDir(p), "projects", notAlphanumeric.ReplaceAllString(p.Dir, "-"), sessionID(p)+".jsonl")
}

// Skills implements backend.Backend.
func (Backend) Skills(p backend.Place) string { return path.Join(configDir(p), "skills") }

func configDir(p backend.Place) string { return path.Join(p.Private, "claude") }

// sessionID is a UUID that stands for the run.
func sessionID(p backend.Place) string {
	h := domain.Hash(p.RunID)
	return fmt.Sprintf("%s-%s-4%s-8%s-%s", h[:8], h[8:12], h[12:15], h[15:18], h[18:30])
}

// Run implements backend.Backend.
func (b Backend) Run(ctx context.Context, s backend.Session) (backend.Result, error) {
	// Claude Code reads a CLAUDE.md itself.
	own, err := s.Shell(ctx, "ls -d CLAUDE.md .claude/CLAUDE.md")
	if own == "" && err == nil {
		s.System, err = s.Instructions(ctx, "AGENTS.md")
	}
	if err != nil {
		return backend.Result{}, err
	}
	if err := s.Sandbox.WriteFile(ctx, systemFile(s), 0o644, strings.NewReader(s.System)); err != nil {
		return backend.Result{}, err
	}
	result, started, err := converse(ctx, s)
	if err != nil || started || !s.Resumed {
		return result, err
	}
	s.WarnNotResumed(result.Output)
	if _, err := s.Shell(ctx, `rm -f "$1"`, b.Conversation(s.Place)); err != nil {
		return backend.Result{}, err
	}
	s.Resumed = false
	result, _, err = converse(ctx, s)
	return result, err
}

func systemFile(s backend.Session) string { return path.Join(s.Private, "system.md") }

// converse runs the harness once. started says whether it got as far as a conversation.
func converse(ctx context.Context, s backend.Session) (_ backend.Result, started bool, _ error) {
	session := "--session-id"
	if s.Resumed {
		session = "--resume"
	}
	offered := tools
	if s.WebSearch {
		offered += ",WebSearch"
	}
	args := []string{
		backend.Harness, "--print", "--verbose", "--output-format", "stream-json", "--input-format", "stream-json", "--replay-user-messages",
		"--dangerously-skip-permissions", "--tools", offered, "--model", s.Route.Model, session, sessionID(s.Place),
		"--append-system-prompt-file", systemFile(s),
		// The repository's hooks, settings and MCP servers never load; its CLAUDE.md does.
		"--setting-sources", "user", "--strict-mcp-config", "--mcp-config", mcpConfig, "--add-dir", s.Dir,
	}
	env := slices.Concat(s.Env, []string{
		"CLAUDE_CONFIG_DIR=" + configDir(s.Place), "IS_SANDBOX=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// The door reserves for the whole output cap, and the default of 128,000 would strand a small budget.
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS=32000",
		// With subagents in the foreground, one prompt has one result.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		"BASH_DEFAULT_TIMEOUT_MS=600000", "BASH_MAX_TIMEOUT_MS=1800000",
	})
	if s.Subscription != "" {
		env = append(env, "CLAUDE_CODE_OAUTH_TOKEN="+s.Subscription, "ANTHROPIC_API_KEY=")
	}
	if !s.Wary {
		env = append(env, "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1")
	}
	// Only the route's model is granted, whichever one a subagent asks for.
	for alias := range aliases {
		env = append(env, fmt.Sprintf("ANTHROPIC_DEFAULT_%s_MODEL=%s", strings.ToUpper(alias), s.Route.Model))
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t := newTalk(s, stop)
	defer t.hangUp()
	stderr := s.Log.Capture(4 << 10)
	code, err := s.Sandbox.Run(ctx, link.Command{Args: args, Env: env, Dir: s.Dir, Stdin: t, Stdout: &backend.JSONLines{Line: t.hear}, Stderr: stderr})
	if errors.Is(err, backend.ErrNoTools) {
		return backend.Result{Failure: err.Error()}, true, nil
	}
	if err != nil && !errors.Is(err, errAnswered) {
		return backend.Result{Summary: t.lastWords}, t.started, err
	}
	return t.outcome(code, strings.TrimSpace(string(stderr.Bytes()))), t.started, nil
}
