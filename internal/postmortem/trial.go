package postmortem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"agentos/internal/authority"
	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/evaluate"
	"agentos/internal/intake"
	"agentos/internal/policy"
	"agentos/internal/project"
	"agentos/internal/store"
	"agentos/internal/timeline"
)

// Try holds a waiting proposal against a recorded run: by default, the one that it comes from. It calls no model, and changes only the proposal.
func (s *Service) Try(ctx context.Context, id, runID, by string) error {
	lesson, err := s.Lessons.Pending(ctx, id)
	if err != nil {
		return err
	}
	if runID = cmp.Or(runID, lesson.Source.RunID); runID == "" {
		return domain.Problemf(domain.CodeInvalid, "the proposal comes from no run").Then("Name a goal or a task to try it on, with --on.")
	}
	state, err := s.Store.RunState(ctx, runID)
	if err != nil {
		return err
	}
	if state.Run.Project != lesson.Project {
		return domain.Problemf(domain.CodeInvalid, "that run is of the project %s", state.Run.Project).Then("Name one of %s.", lesson.Project)
	}
	var trial domain.LessonTrial
	if lesson.Memory != nil {
		trial = tryMemory(state, s.Lessons.Memory.Entry(lesson.Project, *lesson.Memory, lesson.Source, by))
	} else if trial, err = s.tryEdit(ctx, state, lesson); err != nil {
		return err
	}
	trial.RunID = runID
	return s.Lessons.Tried(ctx, lesson, trial, by)
}

func agentsOf(state *domain.RunState) []*domain.Attempt {
	return slices.DeleteFunc(slices.Clone(state.Attempts), func(a *domain.Attempt) bool { return a.Kind != domain.KindAgent || a.Manifest == nil })
}

func tryMemory(state *domain.RunState, m domain.Memory) domain.LessonTrial {
	attempts, reached := agentsOf(state), 0
	for _, a := range attempts {
		allows := func(kind domain.GrantKind, resource string) bool { return policy.Allows(*a.Manifest, kind, resource) }
		if domain.ClearanceOf(state.As(*a).Run, allows).Covers(m) {
			reached++
		}
	}
	if reached == 0 {
		return domain.LessonTrial{Outcome: domain.TrialSame, Summary: "None of the run's attempts could have been told it, for its scope, repository or sensitivity."}
	}
	return domain.LessonTrial{Outcome: domain.TrialChanges, Summary: fmt.Sprintf(
		"%d of %s could have been told it. Only a new run can show what they would have done then.", reached, domain.Count(len(attempts), "attempt"))}
}

func (s *Service) tryEdit(ctx context.Context, state *domain.RunState, lesson domain.Lesson) (domain.LessonTrial, error) {
	revised, err := s.Lessons.Projects.Amend(ctx, lesson.Project, *lesson.Edit)
	if err != nil {
		return domain.LessonTrial{}, err
	}
	if lesson.Target == "evaluator" {
		return s.tryCriteria(ctx, state, revised, lesson.Edit.Path)
	}
	var lines []string
	for _, a := range agentsOf(state) {
		before, after := s.Intake.Issuer.Under(revised.Before, state, *a), s.Intake.Issuer.Under(revised.After, state, *a)
		for _, grant := range policy.Lost(after, before) {
			lines = append(lines, fmt.Sprintf("%s would have had %s %s.", a.Agent, grant.Kind, grant.Resource))
		}
		for _, grant := range policy.Lost(before, after) {
			lines = append(lines, fmt.Sprintf("%s would not have had %s %s.", a.Agent, grant.Kind, grant.Resource))
		}
		if denial := authority.Covers(after, state.As(*a).Run.Mandate); denial != nil {
			lines = append(lines, fmt.Sprintf("%s could not have started, as %v.", a.Agent, denial))
		}
	}
	switch lines = slices.Compact(slices.Sorted(slices.Values(lines))); {
	case len(lines) > 0:
		return domain.LessonTrial{Outcome: domain.TrialChanges, Summary: "The run's attempts would have had other grants.", Detail: strings.Join(lines, "\n")}, nil
	case lesson.Edit.Path[0] == "policy" && lesson.Target == "policy":
		return domain.LessonTrial{Outcome: domain.TrialSame, Summary: "The run's attempts would have had the same grants."}, nil
	}
	return domain.LessonTrial{Outcome: domain.TrialImpossible, Summary: "It changes no grant of the run's attempts. Only a new run can show what else it would change."}, nil
}

// tryCriteria runs the criteria that an edit adds on the run's result, in a fresh sandbox with no secret.
func (s *Service) tryCriteria(ctx context.Context, state *domain.RunState, revised project.Revised, path []string) (_ domain.LessonTrial, err error) {
	run := state.Run
	added := func(of func(*project.Catalog) []domain.Assertion) []domain.Assertion {
		return slices.DeleteFunc(slices.Clone(of(revised.After)), func(a domain.Assertion) bool { return slices.Contains(of(revised.Before), a) })
	}
	assertions := added(func(c *project.Catalog) []domain.Assertion {
		switch {
		case path[0] == "goalTemplates":
			return c.File.GoalTemplates[path[1]].Criteria
		case len(run.Workspace.Checkouts) == 0:
			return nil
		}
		return c.CriteriaFor(run.Workspace.Checkouts[0].Repo)
	})
	if len(assertions) == 0 {
		return domain.LessonTrial{Outcome: domain.TrialSame, Summary: "It adds no criterion that applies to this run."}, nil
	}
	if run.Criteria, err = s.Intake.Criteria(ctx, run, assertions); err != nil {
		return domain.LessonTrial{}, err
	}
	if run.Criteria = domain.Numbered(evaluate.Repeatable(run.Criteria)); len(run.Criteria) == 0 {
		return domain.LessonTrial{Outcome: domain.TrialImpossible, Summary: "What it adds is judged by a model, a person or a live address, and not from the record."}, nil
	}
	seen, err := s.rerun(ctx, run)
	if err != nil {
		return domain.LessonTrial{}, err
	}
	trial := domain.LessonTrial{Outcome: domain.TrialSame, Summary: "The recorded result passes it, so it would not have been caught."}
	for i, check := range seen {
		trial.Detail += strings.TrimSpace(fmt.Sprintf("%s %s\n%s", run.Criteria[i].Label(), check.Summary, check.Excerpt)) + "\n"
		if check.Status == domain.Failed {
			trial.Outcome, trial.Summary = domain.TrialChanges, "It rejects the recorded result."
		} else if check.Status == domain.Pending && trial.Outcome == domain.TrialSame {
			trial.Outcome, trial.Summary = domain.TrialImpossible, "It could not be run on the recorded result."
		}
	}
	return trial, nil
}

// rerun takes turns, as its sandbox has no slot in the engine. Its logs are not kept.
func (s *Service) rerun(ctx context.Context, run domain.Run) (_ []evaluate.Repeated, err error) {
	dir := s.Intake.Home.Path("trial")
	unlock, err := s.trying.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	logs, err := blob.Open(dir, s.Redactor)
	if err != nil {
		return nil, err
	}
	mandate, access, err := s.Intake.Rerun(ctx, run.Mandate, s.Workspaces.Mirrors, intake.RerunRequest{Project: run.Project})
	if err != nil {
		return nil, err
	}
	checks, log := &evaluate.Checks{Blobs: logs, Workspaces: s.Workspaces}, &timeline.Log{Add: func(domain.Note) {}, Redactor: s.Redactor, Now: s.Now}
	return checks.Rerun(ctx, domain.Run{ID: store.NewID("r"), Mandate: mandate, Commits: run.Commits, Attachments: run.Attachments}, s.Store, access, log)
}
