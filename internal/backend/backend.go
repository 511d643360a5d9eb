// Package backend is the seam between the control plane and agent harnesses. A
// backend knows how to start one, read its output as events, send it a message
// and resume it. Nothing specific to a harness leaves its backend.
package backend

import (
	"context"
	"io"
	"io/fs"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/timeline"
)

// Harness is where a route's harness program is in the sandbox.
const Harness = "/opt/agentos/harness"

// Backend adapts one harness.
type Backend interface {
	// Resolve completes a route before any work starts: it chooses the default
	// model, and finds the harness on searchPath. Its errors are *domain.Problem.
	Resolve(route domain.Route, searchPath string) (domain.Route, error)
	// Speaks returns the APIs in which the harness can call a model, the best first.
	Speaks() []domain.API
	// Conversation returns the file in the sandbox that lets a later attempt
	// resume, or "" if the harness cannot.
	Conversation(place Place) string
	// Skills returns the folder in the sandbox where the harness looks for skills, each a folder with a SKILL.md.
	Skills(place Place) string
	// Run returns when the harness has exited. A harness that fails is a Result;
	// an error means that the sandbox was lost or that ctx has ended.
	Run(ctx context.Context, session Session) (Result, error)
}

// Place is where in a sandbox a run's harness works. It is the same for all its attempts.
type Place struct {
	RunID   string
	Dir     string // the checkout
	Private string // a folder that is kept with it, for the harness's own files
}

// Sandbox is what a backend may do in one.
type Sandbox interface {
	Run(ctx context.Context, command link.Command) (exitCode int, err error)
	WriteFile(ctx context.Context, path string, mode fs.FileMode, content io.Reader) error
}

// Session is one run of a harness.
type Session struct {
	Place
	Sandbox Sandbox
	// Env holds the doors' addresses, the attempt's token and AGENTOS_PROMPT_FILE. A harness
	// reaches its tools at $AGENTOS_MCP_URL, with $AGENTOS_TOKEN as a bearer token.
	Env    []string
	Route  domain.Route
	System string // the agent's standing instructions
	Brief  string
	// Wary keeps the checkout's own instructions for agents from loading, as they are part of what is judged.
	Wary bool
	// Resumed says that the Conversation file of an earlier attempt is in place.
	Resumed bool
	// Messages are for the agent while it works. A backend may be unable to pass them on.
	Messages <-chan string
	Log      *timeline.Log
}

// Result is how a harness ended. Success is only the harness's claim.
type Result struct {
	Summary string // the agent's last words
	Failure string // empty on success
	Output  string // what the harness said about its failure
}
