package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/evaluate"
	"agentos/internal/intake"
	"agentos/internal/repo"
)

// Changes is a run's latest work against its base.
type Changes struct {
	Digest  string        `json:"digest" doc:"Names the work, for a review of it."`
	Added   int           `json:"added"`
	Removed int           `json:"removed"`
	Files   []ChangedFile `json:"files"`
}

// ChangedFile is one file of it.
type ChangedFile struct {
	Repo string `json:"repo"`
	repo.FilePatch
	Protected bool `json:"protected" doc:"A test, or something else that the checks rest on."`
}

// DiffReview is the operator's comments on a run's changes.
type DiffReview struct {
	Digest   string        `json:"digest,omitempty" doc:"Refuse if the work is no longer this one."`
	Text     string        `json:"text,omitempty" doc:"On the whole."`
	Comments []LineComment `json:"comments,omitempty" maxItems:"200"`
	Local    intake.Local  `json:"local,omitempty"`
}

// LineComment is on one line of the diff.
type LineComment struct {
	Repo string `json:"repo,omitempty" doc:"Default: the first that has the path."`
	Path string `json:"path"`
	Line int    `json:"line" minimum:"1"`
	Side string `json:"side,omitempty" enum:"new,old" doc:"Default: new."`
	Text string `json:"text" minLength:"1"`
}

// Reviewed says where a review went.
type Reviewed struct {
	Outcome string `json:"outcome" enum:"message,retry,follow-up"`
	RunID   string `json:"runId"`
	GoalID  string `json:"goalId,omitempty"`
	TaskID  string `json:"taskId"`
}

// OfWork is the input of a route about the work of a run, or of one of its tasks.
type OfWork struct {
	ByID
	Task string `query:"task" pattern:"^[\\w-]*$" doc:"Default: the run's own."`
}

func (s *Server) reviewRoutes() {
	route(s, operation(http.MethodGet, "/runs/{id}/changes", "getChanges", "Show a run's diff by file and line, with protected paths marked"), s.changes)
	review := operation(http.MethodPost, "/runs/{id}/review", "reviewChanges", "Send comments on the diff to the agent, as one message")
	review.Description = "An open run's agent goes on with them. While the tasks of a plan are at work, they go on its thread. A completed run gets a follow-up."
	route(s, review, s.review)
}

func (s *Server) changes(ctx context.Context, in *OfWork) (Changes, error) {
	state, err := s.Store.RunState(ctx, in.ID)
	if err != nil {
		return Changes{}, err
	}
	if in.Task != "" && state.Task(in.Task) == nil {
		return Changes{}, domain.Problemf(domain.CodeNotFound, "the run has no task %q", in.Task).Then("See its tasks with: %s", state.Command("show"))
	}
	focus(state, in.Task)
	run := state.Run
	changes := Changes{Digest: run.Commits.Digest(), Files: []ChangedFile{}}
	for _, c := range run.Workspace.Checkouts {
		mirror, commit := s.Intake.Mirrors.Get(c.Repo.ID), run.Commits[c.Repo.Name]
		if commit == c.Base {
			continue
		}
		if !mirror.Descends(ctx, commit, commit) {
			return changes, domain.Problemf(domain.CodeNotFound, "this work was never delivered, and retention has removed it").Then("See the result with: %s", state.Command("show"))
		}
		patches, err := mirror.Patches(ctx, c.Base, commit, s.Redactor)
		if err != nil {
			return changes, err
		}
		protected, err := evaluate.Protected(ctx, mirror, run, c)
		if err != nil {
			return changes, err
		}
		for _, patch := range patches {
			changes.Added, changes.Removed = changes.Added+patch.Added, changes.Removed+patch.Removed
			changes.Files = append(changes.Files, ChangedFile{c.Repo.Name, patch, protected[patch.Path]})
		}
	}
	return changes, nil
}

func (s *Server) review(ctx context.Context, in *struct {
	OfWork
	Body DiffReview
}) (Reviewed, error) {
	state, err := s.Store.RunState(ctx, in.ID)
	if err != nil {
		return Reviewed{}, err
	}
	planned := slices.ContainsFunc(state.Tasks, func(t *domain.Task) bool { return t.Origin == domain.Planned && t.Open() })
	// On a chain, the comments answer the gate that its work waits at.
	gated := slices.IndexFunc(state.Tasks, func(t *domain.Task) bool {
		return t.ChainID != "" && state.GateOf(t.ID) != nil && cmp.Or(in.Task, t.ID) == t.ID
	})
	outcome := "retry"
	if planned && gated < 0 && !state.Run.Status.Final() {
		outcome = "message"
	}
	runID, err := s.once(ctx, func() (string, error) {
		changes, err := s.changes(ctx, &in.OfWork)
		if err != nil {
			return "", err
		}
		text, err := in.Body.inWords(changes)
		by := callerOf(ctx).name
		switch text = s.Redactor.String(text); {
		case err != nil:
			return "", err
		case state.Run.Status.Final():
			return s.followReview(ctx, *state, text, in.Body.Local)
		case gated >= 0:
			return in.ID, s.control(ctx, in.ID, func(t *decide.Turn) error { return t.SendBack(state.Tasks[gated].ID, text, by) })
		case planned:
			return in.ID, s.Store.Say(ctx, domain.Message{RunID: in.ID, From: by, Text: text, At: s.Now()})
		}
		// A message could come just too late for an agent that is about to finish. An order cannot.
		return in.ID, s.restart(ctx, in.ID, in.Body.Local, func(t *decide.Turn) error {
			return t.Order("", domain.Order{Action: domain.Retry, Text: text, By: by})
		})
	})
	if err == nil && runID != in.ID {
		outcome = "follow-up"
		state, err = s.Store.RunState(ctx, runID)
	}
	if err != nil {
		return Reviewed{}, err
	}
	return Reviewed{outcome, runID, state.Run.GoalID, state.Tasks[0].ID}, nil
}

func (s *Server) followReview(ctx context.Context, before domain.RunState, text string, local intake.Local) (string, error) {
	if before.Chain() {
		return "", domain.Problemf(domain.CodeConflict, "the template's chain is over").Then("Start a goal on its branch, with: agentos run --ref BRANCH")
	}
	followUp := intake.FollowUp{Objective: "Address the review of: " + before.Run.Title + "\n\n" + text, Local: local}
	return s.file(ctx, nil, func() (domain.Filing, error) {
		mandate, err := s.Intake.FollowUp(ctx, before, followUp)
		return domain.Filing{Project: before.Run.Project, Mandate: mandate, Goal: before.Goal != nil, Agent: before.Tasks[0].Agent, Gate: before.Tasks[0].Gate, Start: true}, err
	})
}

// inWords quotes each line that a comment is on, as the agent's next edit moves the numbers.
func (r DiffReview) inWords(changes Changes) (string, error) {
	if r.Digest != "" && r.Digest != changes.Digest {
		return "", domain.Problemf(domain.CodeConflict, "the work has changed since the diff was shown").Then("Look at it again, and move the comments that still apply.")
	}
	if strings.TrimSpace(r.Text) == "" && len(r.Comments) == 0 {
		return "", domain.Problemf(domain.CodeInvalid, "the review says nothing").Then("Add a comment.")
	}
	parts := []string{cmp.Or(strings.TrimSpace(r.Text), "Address these comments on the change.")}
	for _, comment := range r.Comments {
		file, line, found := comment.in(changes)
		if !found {
			return "", domain.Problemf(domain.CodeInvalid, "line %d of %q is not in the diff", comment.Line, comment.Path).Then("Comment on a line that it shows.")
		}
		place := fmt.Sprintf("%s:%d", file.Path, cmp.Or(line.New, line.Old))
		if line.New == 0 {
			place += " (a removed line)"
		}
		if changes.Files[0].Repo != changes.Files[len(changes.Files)-1].Repo {
			place += " in " + file.Repo
		}
		parts = append(parts, place+"\n> "+domain.Headline(line.Text, 200)+"\n"+strings.TrimSpace(comment.Text))
	}
	return strings.Join(parts, "\n\n"), nil
}

func (c LineComment) in(changes Changes) (ChangedFile, repo.DiffLine, bool) {
	for _, file := range changes.Files {
		if file.Path != c.Path || c.Repo != "" && c.Repo != file.Repo {
			continue
		}
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				if c.Side == "old" && line.Old == c.Line || c.Side != "old" && line.New == c.Line {
					return file, line, true
				}
			}
		}
	}
	return ChangedFile{}, repo.DiffLine{}, false
}
