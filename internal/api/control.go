package api

import (
	"cmp"
	"context"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
)

// windDownWait is how long a pause or a cancel waits for the work to be saved before it answers.
const windDownWait = 30 * time.Second

// file stores a new run, and returns its id.
func (s *Server) file(ctx context.Context, attachments []intake.Attach, intake func() (domain.Filing, error)) (string, error) {
	return s.once(ctx, func() (string, error) {
		by := callerOf(ctx).name
		filing, err := intake()
		if err == nil {
			filing.Files, err = s.Intake.Files(attachments, by)
		}
		if err != nil {
			return "", err
		}
		state, err := s.Engine.File(ctx, filing, by, nil)
		if err != nil {
			return "", err
		}
		return state.Run.ID, nil
	})
}

// control runs an operator's command. If that ends the run, it waits until the run has wound down.
func (s *Server) control(ctx context.Context, runID string, command engine.Command) error {
	if _, err := s.once(ctx, func() (string, error) {
		_, err := s.Engine.Do(ctx, runID, command)
		return runID, err
	}); err != nil {
		return err
	}
	return s.await(ctx, runID, func(state *domain.RunState) bool { return state.Run.Ending == nil || state.Run.Status != domain.Active })
}

// restart runs a command that sets a run going if it rests. Such a run first has its routes found anew.
func (s *Server) restart(ctx context.Context, runID string, local intake.Local, command engine.Command) error {
	state, err := s.Store.RunState(ctx, runID)
	if err != nil {
		return err
	}
	// To resume a run that waits for an account is to say that the account is mended.
	if item := s.awaited(ctx, state); item != nil {
		if _, err := s.answerOnAccount(ctx, *item, Reply{Answer: domain.OptionContinue, Local: local}); err != nil {
			return err
		}
	}
	found, routeErr := s.Intake.Reroute(ctx, *state, local)
	return s.control(ctx, runID, func(t *decide.Turn) error {
		// One that is under way keeps the routes that its attempts are on.
		if t.State.Run.Ending == nil {
			return command(t)
		}
		t.State.Run.Route, t.State.Run.Crew, t.State.Run.Routing = found.Route, found.Crew, found.Routing
		return cmp.Or(command(t), routeErr)
	})
}

// await returns once a run is settled, or has taken long about it.
func (s *Server) await(ctx context.Context, runID string, settled func(*domain.RunState) bool) error {
	patience := time.After(windDownWait)
	for {
		changed := s.Store.Next(runID)
		state, err := s.Store.RunState(ctx, runID)
		if err != nil || settled(state) {
			return err
		}
		select {
		case <-changed:
		case <-patience:
			return nil
		case <-s.Stopping:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
