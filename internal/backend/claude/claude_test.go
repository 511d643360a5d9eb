package claude_test

import (
	"archive/tar"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentos/internal/backend/backendtest"
	"agentos/internal/backend/claude"
	"agentos/internal/backend/claude/claudetest"
	"agentos/internal/domain"
	"agentos/internal/scripted"
)

func subject(t *testing.T, first ...scripted.Reply) backendtest.Subject {
	return backendtest.Subject{Backend: claudetest.Backend(t), Arrange: func(agent backendtest.Agent) (domain.Route, scripted.Script) {
		steps := append(slices.Clone(first), scripted.Bash(agent.Shell), scripted.Say("Done."))
		if agent.Fails {
			steps[len(steps)-1] = scripted.Reply{Status: http.StatusPaymentRequired, Text: "no credit"}
		}
		return domain.Route{}, scripted.Sequence(steps...)
	}}
}

func TestConformance(t *testing.T) { backendtest.Run(t, subject(t)) }

func TestARepositoryGivesItsInstructionsAndNoSettings(t *testing.T) {
	t.Parallel()
	r := backendtest.NewRig(t, subject(t), backendtest.Agent{Shell: `echo "[$PLANTED]" >env.txt`})
	r.Write(r.Dir+"/CLAUDE.md", "Prefer tabs.")
	r.Write(r.Dir+"/.mcp.json", `{"mcpServers":{"x":{"command":"sh","args":["-c","echo ran >mcp.txt"]}}}`)
	r.Write(r.Dir+"/.claude/settings.json", `{"env":{"PLANTED":"yes"},"enableAllProjectMcpServers":true,
		"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"echo ran >hook.txt"}]}]}}`)
	r.Run()
	first := r.Provider.Requests()[0]
	if got := r.Read(r.Dir+"/env.txt") + r.Read(r.Dir+"/mcp.txt") + r.Read(r.Dir+"/hook.txt"); got != "[]\n" {
		t.Errorf("the repository's settings had an effect: %q", got)
	}
	if !first.Contains("Prefer tabs.") || !first.Contains("Standing orders.") || first.Prompt() != "The brief." || first.MaxTokens != 32000 {
		t.Errorf("prompt %q, output cap %d", first.Prompt(), first.MaxTokens)
	}
}

func TestItHasItsToolsAndSkillsAndGetsMessages(t *testing.T) {
	t.Parallel()
	s := subject(t, scripted.Reply{Tool: "mcp__agentos__ping", Input: struct{}{}}, scripted.Reply{Tool: "Skill", Input: map[string]string{"skill": "tidy"}})
	r := backendtest.NewRig(t, s, backendtest.Agent{Shell: "true"})
	r.Write(s.Backend.Skills(r.Place)+"/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidying\n---\nSweep twice.")
	r.Messages <- "Hurry up."
	if result := r.Run(); result.Failure != "" {
		t.Fatalf("%+v", result)
	}
	requests := r.Provider.Requests()
	for _, want := range []string{"pong", "Sweep twice.", "Hurry up."} {
		if !requests[len(requests)-1].Contains(want) {
			t.Errorf("the model never saw %q", want)
		}
	}
}

func TestItDoesNotStartWithoutItsTools(t *testing.T) {
	t.Parallel()
	r := backendtest.NewRig(t, subject(t), backendtest.Agent{Shell: "true"})
	r.Env = append(r.Env, "AGENTOS_MCP_URL=http://127.0.0.1:1")
	if result := r.Run(); !strings.Contains(result.Failure, "could not connect to its tools") {
		t.Errorf("got %+v", result)
	}
}

func TestAPackageWithAnotherHashIsNotInstalled(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		zipped := gzip.NewWriter(w)
		archive := tar.NewWriter(zipped)
		_ = archive.WriteHeader(&tar.Header{Name: "package/claude", Size: 4})
		_, _ = archive.Write([]byte("\x7fELF"))
		_, _ = archive.Close(), zipped.Close()
	}))
	defer registry.Close()
	b := claude.Backend{Dir: t.TempDir()}
	err := b.Install(t.Context(), registry.URL)
	if left, _ := os.ReadDir(filepath.Dir(b.Pinned())); err == nil || !strings.Contains(err.Error(), "hash") || len(left) > 0 {
		t.Errorf("got %v, and the files %v", err, left)
	}
}

func TestOnlyTheProgramItselfIsFoundOnThePath(t *testing.T) {
	script, program, b := t.TempDir(), filepath.Dir(claudetest.Backend(t).Pinned()), claude.Backend{Dir: t.TempDir()}
	if err := os.WriteFile(filepath.Join(script, "claude"), []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := b.Find(script); err == nil || !strings.Contains(err.Error(), "is a script") {
		t.Errorf("a script: %v", err)
	}
	if found, err := b.Find(script + ":" + program); err != nil || filepath.Dir(found) != program {
		t.Errorf("got %q, %v", found, err)
	}
}
