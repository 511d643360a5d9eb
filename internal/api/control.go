package api

import (
	"context"
	"net/http"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
)

// windDownWait is how long a pause or a cancel waits for the work to be saved before it answers.
const windDownWait = 30 * time.Second

// Resume is the body of a resume.
type Resume struct {
	intake.Limits
	Local intake.Local `json:"local,omitempty"`
}

func (s *Server) controlRoutes() {
	simple := func(verb, summary string, command func(*decide.Turn, string) error) {
		route(s, operation(http.MethodPost, "/goals/{id}/"+verb, verb+"Goal", summary), func(ctx context.Context, in *ByID) (GoalState, error) {
			runID, err := s.Store.RunOfGoal(ctx, in.ID)
			if err != nil {
				return GoalState{}, err
			}
			return s.control(ctx, runID, func(t *decide.Turn) error { return command(t, callerOf(ctx).name) })
		})
	}
	simple("approve", "Let a goal start", (*decide.Turn).Approve)
	simple("pause", "End a goal's attempts, and keep their work for a resume", (*decide.Turn).Pause)
	simple("cancel", "End a goal for good; its work stays on its branch", (*decide.Turn).Cancel)
	route(s, operation(http.MethodPost, "/runs/{id}/cancel", "cancelRun", "Cancel a run and its goal"), func(ctx context.Context, in *ByID) (GoalState, error) {
		return s.control(ctx, in.ID, func(t *decide.Turn) error { return t.Cancel(callerOf(ctx).name) })
	})
	route(s, operation(http.MethodPost, "/goals/{id}/resume", "resumeGoal", "Set new limits, and continue a stopped or paused goal"), s.resume)
}

func (s *Server) resume(ctx context.Context, in *struct {
	ByID
	Body *Resume
}) (GoalState, error) {
	if in.Body == nil {
		in.Body = &Resume{}
	}
	limits, err := in.Body.Stated()
	if err != nil {
		return GoalState{}, err
	}
	runID, err := s.Store.RunOfGoal(ctx, in.ID)
	if err != nil {
		return GoalState{}, err
	}
	return s.control(ctx, runID, func(t *decide.Turn) error {
		if err := t.Resume(callerOf(ctx).name, limits); err != nil {
			return err
		}
		var err error
		t.State.Run.Route, err = s.Intake.Route(t.State.Run.Route, in.Body.Local)
		return err
	})
}

// control runs an operator's command. If that ends the run, it waits until the run has wound down.
func (s *Server) control(ctx context.Context, runID string, command engine.Command) (GoalState, error) {
	if _, err := s.once(ctx, func() (string, error) {
		_, err := s.Engine.Do(ctx, runID, command)
		return runID, err
	}); err != nil {
		return GoalState{}, err
	}
	patience := time.After(windDownWait)
	for {
		changed := s.Store.Next(runID)
		goal, err := s.goalState(ctx, runID)
		if err != nil || goal.Ending == nil || goal.Status != domain.Active {
			return goal, err
		}
		select {
		case <-changed:
		case <-patience:
			return goal, nil
		case <-s.Stopping:
			return goal, nil
		case <-ctx.Done():
			return goal, ctx.Err()
		}
	}
}
