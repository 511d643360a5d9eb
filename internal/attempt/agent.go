package attempt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentos/internal/backend"
	"agentos/internal/blob"
	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/protect"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

const promptFile = workspace.Private + "/prompt.md"

// Agents executes the attempts in which a harness works on a task.
type Agents struct {
	Store      *store.Store
	Blobs      *blob.Store
	Workspaces *workspace.Manager
	Backends   map[string]backend.Backend
	Keys       *secret.Keys
	Client     *http.Client // for the model door
	Settings   func() Settings
}

// Settings are the server's, as they stand.
type Settings struct {
	Prices      budget.Prices
	DailyCap    domain.Money
	Idle        time.Duration // how long an agent may show no sign of life
	OutputBytes int64         // how much it may print
}

// Run implements Executor.
func (a *Agents) Run(ctx context.Context, job Job) domain.Outcome {
	outcome := a.work(ctx, job)
	// If this fails, so does the Keep that guards the volume's removal.
	_ = job.Keep(outcome)
	return a.save(ctx, job, outcome)
}

// Recover implements Executor.
func (a *Agents) Recover(ctx context.Context, job Job) domain.Outcome {
	return a.save(ctx, job, domain.Outcome{End: *job.Attempt.End, Result: job.Attempt.Result})
}

func (a *Agents) request(job Job) workspace.Request {
	return workspace.Request{Volume: job.Attempt.ID, Run: &job.State.Run, Commit: job.Attempt.From, Lenient: true, Log: job.Log}
}

func place(job Job) backend.Place {
	return backend.Place{RunID: job.State.Run.ID, Dir: workspace.Dir(job.State.Run.Workspace), Private: workspace.Private}
}

// work runs the harness, and returns once its sandbox is gone.
func (a *Agents) work(ctx context.Context, job Job) domain.Outcome {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	sandbox, err := a.open(ctx, job)
	if err != nil {
		return domain.Outcome{End: EndOf(ctx, job, err)}
	}
	defer sandbox.Close()

	watched := watch(sandbox, a.Settings(), end)
	defer watched.stop()
	door := a.newDoor(job, watched, end)
	session, err := a.prepare(ctx, job, sandbox, door)
	if err != nil {
		return domain.Outcome{End: EndOf(ctx, job, err)}
	}
	session.Sandbox = watched
	job.Log.Phase("the agent is working")
	result, err := a.Backends[job.Attempt.Route.Backend].Run(ctx, session)
	sandbox.Close()

	outcome := domain.Outcome{Result: domain.Result{Summary: domain.Clip(job.Log.Redactor.String(result.Summary), 4<<10)}}
	exceeded := sandbox.Exceeded()
	switch failed := err != nil || result.Failure != ""; {
	case door.stopped() != nil:
		outcome.End = *door.stopped()
	case !failed:
		outcome.End = domain.End{Reason: domain.EndFinished}
	case ctx.Err() != nil:
		outcome.End = EndOf(ctx, job, err)
	case exceeded != "":
		outcome.End = domain.End{Reason: domain.EndLimit, Cause: "the agent passed the sandbox's limit on " + exceeded}
	case errors.Is(err, link.ErrLost):
		outcome.End = domain.End{Reason: domain.EndLost, Cause: "the sandbox died"}
	case err != nil:
		outcome.End = EndOf(ctx, job, err)
	default:
		outcome.End = door.explain(result)
	}
	return outcome
}

func (a *Agents) open(ctx context.Context, job Job) (*workspace.Sandbox, error) {
	route, request := job.Attempt.Route, a.request(job)
	if route.Model != "" && a.Keys.Get(route.Provider) == "" {
		return nil, NoKey(route.Provider)
	}
	if route.Harness != "" {
		program, err := filepath.EvalSymlinks(route.Harness)
		if err != nil {
			return nil, domain.Problemf(domain.CodeNoHarness, "the harness is gone: %v", err).Then("Install it again with: agentos harness install")
		}
		request.Programs = map[string]string{backend.Harness: program}
	}
	return a.Workspaces.Open(ctx, request)
}

// NoKey is the problem of a provider for which the server has no key.
func NoKey(provider string) *domain.Problem {
	return domain.Problemf(domain.CodeNoKey, "there is no API key for %s", provider).
		Then("Export ANTHROPIC_API_KEY. If you started the server yourself, export it there and restart the server.")
}

// prepare puts in place all that the harness needs.
func (a *Agents) prepare(ctx context.Context, job Job, sandbox *workspace.Sandbox, door *door) (backend.Session, error) {
	session := backend.Session{
		Place: place(job), Route: job.Attempt.Route, Brief: brief(job), Messages: door.warnings, Log: job.Log,
		Env: slices.Concat(sandbox.Env, door.env(), []string{"AGENTOS_PROMPT_FILE=" + promptFile}),
	}
	if err := requirePrograms(ctx, job, sandbox); err != nil {
		return session, err
	}
	profile, err := a.Store.Profile(ctx, job.Attempt.ProfileID)
	if err != nil {
		return session, fmt.Errorf("read the agent's profile: %w", err)
	}
	session.System = profile.Prompt
	if err := sandbox.WriteFile(ctx, promptFile, 0o644, strings.NewReader(session.Brief+"\n# How to work\n\n"+profile.Prompt)); err != nil {
		return session, err
	}
	if session.Resumed, err = a.restore(ctx, job, sandbox); err != nil {
		return session, err
	}
	return session, sandbox.Serve(ctx, workspace.ModelPort, door)
}

// restore puts the conversation that the attempt resumes in its place.
func (a *Agents) restore(ctx context.Context, job Job, sandbox *workspace.Sandbox) (bool, error) {
	if job.Attempt.Resume == "" {
		return false, nil
	}
	_, content, err := a.Store.OpenArtifact(ctx, job.Attempt.Resume)
	if errors.Is(err, fs.ErrNotExist) {
		job.Log.Warn("the saved conversation is not on this machine, so a new one starts")
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer content.Close()
	return true, sandbox.WriteFile(ctx, a.Backends[job.Attempt.Route.Backend].Conversation(place(job)), 0o600, content)
}

// requirePrograms keeps money from being spent on a check that could never pass.
func requirePrograms(ctx context.Context, job Job, sandbox *workspace.Sandbox) error {
	if job.Attempt.From != job.State.Run.Workspace.Base {
		return nil
	}
	lines := []string{job.Attempt.Route.Command}
	for _, criterion := range job.State.Run.Criteria {
		lines = append(lines, criterion.Evaluator.Command)
	}
	var programs []string
	neededBy := map[string]string{}
	for _, line := range lines {
		named, _ := protect.Programs(line) // each line was parsed when the goal was filed
		for _, program := range named {
			programs, neededBy[program] = append(programs, program), line
		}
	}
	missing, err := sandbox.Missing(ctx, programs)
	if err != nil || len(missing) == 0 {
		return err
	}
	step := "Install it and put it on your PATH, or have --setup install it."
	if path.IsAbs(missing[0]) {
		step = "A sandbox sees only the repository, /usr and the programs on your PATH. Name it by a path in the repository."
	}
	return &workspace.Failure{
		Cause:  fmt.Sprintf("`%s` needs %s, which is not installed in the sandbox", neededBy[missing[0]], missing[0]),
		Remedy: step + " Then run the goal again.",
	}
}
