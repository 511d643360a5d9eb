// Package attempt is the life of one attempt, from its lease to its outcome.
package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"agentos/internal/authority"
	"agentos/internal/budget"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/timeline"
	"agentos/internal/workspace"
)

// Executor performs the attempts of one kind. Both methods return only when no
// process of the attempt is left.
type Executor interface {
	// Run performs the attempt. When ctx ends, its cause is an Ending.
	Run(ctx context.Context, job Job) domain.Outcome
	// Recover finishes an attempt whose node died: it saves what can be saved and cleans up.
	Recover(ctx context.Context, job Job) domain.Outcome
}

// Stateless gives its Recover to an Executor that leaves nothing to save or to remove.
// The next attempt sees how far the last one got.
type Stateless struct{}

// Recover implements Executor.
func (Stateless) Recover(_ context.Context, job Job) domain.Outcome {
	return domain.Outcome{End: *job.Attempt.End}
}

// Job is an attempt with what it needs to know.
type Job struct {
	Attempt domain.Attempt
	State   *domain.RunState // as of the attempt's start, and as it is to see it; not to be changed
	Log     *timeline.Log
	// Turn gives the attempt's run a turn. A command fails with decide.ErrFenced once the lease has passed on.
	Turn func(func(*decide.Turn) error) error
}

// Keep stores the outcome so far, for Recover.
func (j Job) Keep(outcome domain.Outcome) error {
	return j.Turn(func(t *decide.Turn) error { return t.Keep(j.Attempt.ID, j.Attempt.Fence, outcome) })
}

// Target names where the attempt's sandboxes run. Those of ours that serve a hosted route are on the default target.
func (j Job) Target() string {
	if route := cmp.Or(j.Attempt.Route, j.State.Run.Route); !route.Hosted {
		return cmp.Or(route.Target, j.State.Run.Route.Target)
	}
	return ""
}

// Request describes the attempt's workspace.
func (j Job) Request(access workspace.Access) workspace.Request {
	return workspace.Request{
		Target: j.Target(), Volume: j.Attempt.ID, RunID: j.Attempt.RunID, Workspace: j.State.Run.Workspace, Commits: j.Attempt.From, Access: access, Log: j.Log,
	}
}

// Ending is a cause for an attempt's context to end.
type Ending domain.End

func (e *Ending) Error() string { return e.Cause }

// The reasons for which the engine ends an attempt.
var (
	ErrHalted      = &Ending{Reason: domain.EndHalted}
	ErrInterrupted = &Ending{Reason: domain.EndInterrupted, Cause: "the server stopped"}
)

// EndOf explains an error that ended an attempt.
func EndOf(ctx context.Context, job Job, err error) domain.End {
	var (
		ending  *Ending
		failure *workspace.Failure
		problem *domain.Problem
		denial  *authority.Denial
	)
	switch {
	case errors.As(context.Cause(ctx), &ending) || errors.As(err, &ending):
		return domain.End(*ending)
	case errors.Is(err, budget.ErrRevoked) || errors.Is(err, decide.ErrFenced):
		return domain.End(*ErrHalted)
	case store.Unavailable(err):
		return unanswered(job, err)
	case errors.As(err, &denial):
		return domain.End{Reason: domain.EndDenied, Cause: denial.Cause, Remedy: ThenResume(job, "If that is a mistake, grant it again.")}
	case errors.As(err, &failure):
		return domain.End{Reason: domain.EndError, Cause: failure.Cause, Output: failure.Output, Remedy: failure.Remedy}
	case errors.As(err, &problem):
		return domain.End{Reason: domain.EndError, Cause: problem.Message, Remedy: ThenResume(job, problem.Next)}
	}
	slog.Error("an attempt failed", "attempt", job.Attempt.ID, "error", err)
	return domain.End{
		Reason: domain.EndError, Cause: "AgentOS could not carry out the attempt", Output: domain.Clip(job.Log.Redactor.String(err.Error()), 4<<10),
		Remedy: ThenResume(job, "See whether `agentos doctor` finds the cause."),
	}
}

// maxUnanswered keeps a database that fails one query every time from having a run start attempts without end.
const maxUnanswered = 12

// unanswered ends an attempt for which the database was unavailable.
func unanswered(job Job, err error) domain.End {
	end, times := domain.End{Reason: domain.EndInterrupted, Cause: "the database did not answer"}, 1
	for _, a := range job.State.Attempts[job.State.Run.ResumedAfter:] {
		if a.End != nil && a.End.Cause == end.Cause && a.Kind == job.Attempt.Kind && a.TaskID == job.Attempt.TaskID {
			times++
		}
	}
	if times >= maxUnanswered {
		end.Reason, end.Output = domain.EndError, domain.Clip(job.Log.Redactor.String(err.Error()), 4<<10)
		end.Cause, end.Remedy = fmt.Sprintf("%s, in %d attempts", end.Cause, times), ThenResume(job, "Check the database, and the network to it.")
	}
	return end
}

// ThenResume completes a remedy after which the run can go on.
func ThenResume(job Job, step string) string {
	return step + "\nThen: " + job.State.Command("resume")
}

// Discard removes the attempt's volume, and records that nothing of it is left.
func Discard(ctx context.Context, workspaces *workspace.Manager, job Job) {
	if err := workspaces.Discard(ctx, job.Target(), job.Attempt.ID); err != nil {
		job.Log.Warn("the workspace could not be removed, and will be swept later: %v", err)
		return
	}
	job.Log.Note(domain.EventCleanup, "no process, token or workspace of the attempt is left", nil)
}
