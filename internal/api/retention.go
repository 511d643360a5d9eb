package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/retain"
	"agentos/internal/store"
)

// Pruning is the body of a request to prune now.
type Pruning struct {
	LogDays      *int `json:"logDays,omitempty" minimum:"0" maximum:"36500" doc:"In place of the setting, this once."`
	EvidenceDays *int `json:"evidenceDays,omitempty" minimum:"0" maximum:"36500" doc:"The same."`
	RunDays      *int `json:"runDays,omitempty" minimum:"0" maximum:"36500" doc:"The same. A run is never deleted before its logs and its evidence are due."`
	DryRun       bool `json:"dryRun,omitempty" doc:"Only count."`
}

// HoldRequest asks for a legal hold on one run, or on a whole project.
type HoldRequest struct {
	Subject string `json:"subject,omitempty" pattern:"^[\\w-]*$" doc:"The id of a goal, a task or a run. The whole of its run is held."`
	Project string `json:"project,omitempty" pattern:"^[\\w-]*$" doc:"In place of a subject: all of a project's runs, present and future, with its files and deliveries."`
	Reason  string `json:"reason"`
}

// HoldFilter is the input of the list of holds.
type HoldFilter struct {
	Paged
	Project  string `query:"project" pattern:"^[\\w-]*$"`
	Subject  string `query:"subject" pattern:"^[\\w-]*$" doc:"Only those that cover this goal, task or run, its project's included."`
	Released bool   `query:"released" doc:"Also those that were released."`
}

func (s *Server) retentionRoutes() {
	route(s, operation(http.MethodPost, "/server/prune", "prune", "Remove what retention no longer keeps, now"), s.prune)
	route(s, creation("/holds", "placeHold", "Place a legal hold: nothing that it covers is pruned or deleted"), s.placeHold)
	route(s, operation(http.MethodGet, "/holds", "listHolds", "List legal holds, newest first"), func(ctx context.Context, in *HoldFilter) (store.Page[domain.Hold], error) {
		covered, err := s.held(ctx, in.Subject, in.Project)
		if err != nil {
			return store.Page[domain.Hold]{}, err
		}
		return s.Store.Holds(ctx, store.Filter{Project: covered.Project, Cursor: in.Cursor, Limit: in.Limit}, covered.RunID, in.Released)
	})
	route(s, operation(http.MethodPost, "/holds/{id}/release", "releaseHold", "Release a legal hold; its record stays"), func(ctx context.Context, in *ByID) (domain.Hold, error) {
		if _, err := s.once(ctx, func() (string, error) { return in.ID, s.Store.ReleaseHold(ctx, in.ID, callerOf(ctx).name, s.Now()) }); err != nil {
			return domain.Hold{}, err
		}
		return s.Store.Hold(ctx, in.ID)
	})
}

func (s *Server) prune(ctx context.Context, in *struct{ Body *Pruning }) (retain.Removed, error) {
	// While the file has a mistake, what the operator wants kept is not known.
	current, err := s.Intake.Settings.Read()
	if err != nil {
		return retain.Removed{}, err
	}
	body, now := cmp.Or(in.Body, &Pruning{}), s.Now()
	cutoffs := retain.CutoffsOf(current.Retention, now)
	for cutoff, days := range map[*time.Time]*int{&cutoffs.Logs: body.LogDays, &cutoffs.Evidence: body.EvidenceDays, &cutoffs.Runs: body.RunDays} {
		if days != nil {
			*cutoff = now.AddDate(0, 0, -*days)
		}
	}
	return s.Pruner.Prune(ctx, cutoffs, body.DryRun)
}

func (s *Server) placeHold(ctx context.Context, in *struct{ Body HoldRequest }) (domain.Hold, error) {
	if (in.Body.Subject == "") == (in.Body.Project == "") {
		return domain.Hold{}, domain.Problemf(domain.CodeInvalid, "a hold is on a goal, a task or a run, or else on a project").Then("Name one of them.")
	}
	id, err := s.once(ctx, func() (string, error) {
		hold, err := s.held(ctx, in.Body.Subject, in.Body.Project)
		if err != nil {
			return "", err
		}
		hold.ID, hold.Reason, hold.By, hold.CreatedAt = store.NewID("h"), in.Body.Reason, callerOf(ctx).name, s.Now()
		return hold.ID, s.Pruner.Hold(ctx, hold)
	})
	if err != nil {
		return domain.Hold{}, err
	}
	return s.Store.Hold(ctx, id)
}

// held returns a hold with only what it would cover: a subject's run or, with none, the project, if any.
func (s *Server) held(ctx context.Context, subject, project string) (hold domain.Hold, err error) {
	switch hold.RunID = subject; {
	case subject == "" && project == "":
		return hold, nil
	case subject == "":
		_, err := s.Store.Project(ctx, project)
		return domain.Hold{Project: project}, err
	case strings.HasPrefix(subject, "g-"):
		hold.RunID, err = s.Store.RunOfGoal(ctx, subject)
	case strings.HasPrefix(subject, "t-"):
		hold.RunID, err = s.Store.RunOfTask(ctx, subject)
	}
	if err != nil {
		return hold, err
	}
	state, err := s.Store.RunState(ctx, hold.RunID)
	if err == nil {
		_, hold.SubjectID = state.Subject()
		hold.Project = state.Run.Project
	}
	return hold, err
}
