// Package command is the backend whose harness is any shell line. It reads its
// brief from $AGENTOS_PROMPT_FILE, and exit status 0 says that it is done.
package command

import (
	"context"
	"fmt"
	"io"
	"strings"

	"agentos/internal/backend"
	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/workspace"
)

// Name is what users call this backend.
const Name = "command"

// Backend implements backend.Backend.
type Backend struct{}

// Resolve implements backend.Backend.
func (Backend) Resolve(route domain.Route, _ string) (domain.Route, error) {
	if strings.TrimSpace(route.Command) == "" {
		return route, domain.Problemf(domain.CodeInvalid, "the command backend has no command to run").Then("Give one with --command.")
	}
	return route, nil
}

// Speaks implements backend.Backend.
func (Backend) Speaks() []domain.API { return domain.APIs }

// Conversation implements backend.Backend.
func (Backend) Conversation(backend.Place) string { return "" }

// Skills implements backend.Backend.
func (Backend) Skills(p backend.Place) string { return p.Private + "/skills" }

// TakesNoMessages implements backend.Deaf.
func (Backend) TakesNoMessages() {}

// Run implements backend.Backend.
func (Backend) Run(ctx context.Context, s backend.Session) (backend.Result, error) {
	shown, kept := s.Log.Output(), s.Log.Capture(4<<10)
	defer shown.Close()
	output := io.MultiWriter(shown, kept)
	code, err := s.Sandbox.Run(ctx, link.Command{Args: workspace.ShellArgs(s.Route.Command), Env: s.Env, Dir: s.Dir, Stdout: output, Stderr: output})
	said := strings.TrimSpace(string(kept.Bytes()))
	if err != nil || code == 0 {
		return backend.Result{Summary: said}, err
	}
	return backend.Result{Failure: fmt.Sprintf("the command exited with status %d", code), Output: said}, nil
}
