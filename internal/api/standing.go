package api

import (
	"cmp"
	"context"
	"time"

	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/store"
)

// RunStanding is where a goal's or a task's run stands, and what it has used.
type RunStanding struct {
	domain.Standing
	Spend     domain.Money      `json:"spendUsd"`
	Tokens    int64             `json:"tokens"`
	Elapsed   domain.Duration   `json:"elapsed" doc:"The time that counts against its limit."`
	Summary   string            `json:"summary,omitempty" doc:"The agent's last words. They are not evidence."`
	Question  *domain.InboxItem `json:"question,omitempty" doc:"What it waits for, when it is blocked."`
	Manifest  domain.Manifest   `json:"manifest" doc:"What its latest agent attempt was granted or, before that, what one would be."`
	Steps     []domain.Step     `json:"steps,omitempty" doc:"The tasks below its own."`
	Outline   string            `json:"outline,omitempty" doc:"Its plan, in words."`
	LastEvent int64             `json:"lastEvent" doc:"Follow the run's events after this one to miss no change."`
}

func (s *Server) standing(ctx context.Context, runID, id string) (view RunStanding, state *domain.RunState, err error) {
	if view.LastEvent, _, err = s.Store.Head(ctx, runID); err != nil {
		return view, nil, err
	}
	if state, err = s.Store.RunState(ctx, runID); err != nil {
		return view, nil, err
	}
	focus(state, id)
	view.Standing, view.Question = state.Standing(), cmp.Or(state.OpenQuestion(), s.awaited(ctx, state))
	view.Elapsed = domain.Duration(state.Elapsed(s.Now()).Round(time.Millisecond))
	latest, task := state.LatestBuilder(), cmp.Or(state.Task(id), state.Tasks[0])
	if task.ParentID != "" {
		view.Agent, view.Route, latest = task.Agent, cmp.Or(state.Run.Crew[task.Agent].Route, view.Route), state.LatestOn(id, domain.KindAgent)
		view.Question = cmp.Or(state.GateOf(id), view.Question)
	}
	if latest != nil {
		view.Summary = latest.Summary
	}
	view.Steps, view.Outline = state.Steps(), state.Outline()
	view.Manifest = s.manifest(ctx, state, task)
	balance, err := s.Store.Balance(ctx, store.RunScope(runID))
	view.Spend, view.Tokens = balance.Spent.Cost, balance.Spent.Tokens
	return view, state, err
}

// focus makes a state show the work of a task below the run's own, if id names one.
func focus(state *domain.RunState, id string) {
	if task := state.Task(id); task != nil && task.ParentID != "" {
		state.Run.Commits, state.Run.Attachments = state.WorkOf(task)
		if task.Checked {
			state.Run.Criteria = state.CriteriaOf(task)
		}
		if state.Run.Title = task.Name; !task.Card() {
			state.Run.Delivered = nil
		}
	}
}

func (s *Server) manifest(ctx context.Context, state *domain.RunState, task *domain.Task) domain.Manifest {
	if latest := state.LatestOn(task.ID, domain.KindAgent); latest != nil && latest.Manifest != nil {
		return *latest.Manifest
	}
	subject, _, err := s.Intake.Issuer.Subject(ctx, state.Run.Project, task.Agent)
	if err != nil {
		return policy.Resolve(nil, nil) // an agent that is gone is granted nothing
	}
	view := state.As(domain.Attempt{Dispatch: domain.Dispatch{Kind: domain.KindAgent, TaskID: task.ID}, Route: state.Run.Crew[task.Agent].Route})
	subject.Mandate, subject.GoalID, subject.Spawns = &view.Run.Mandate, state.Run.GoalID, task.Spawns
	return subject.Manifest()
}
