package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// Resume is the body of a resume.
type Resume struct {
	intake.Limits
	Local intake.Local `json:"local,omitempty"`
}

// Words is the body of a message.
type Words struct {
	Text string `json:"text"`
}

// subjects are the routes that goals and tasks have in common, as both are runs.
type subjects[View any] struct {
	*Server
	noun  string // with a capital
	runOf func(ctx context.Context, id string) (string, error)
	view  func(ctx context.Context, runID, id string) (View, error)
}

func (s subjects[View]) operation(method, path, verb, summary string) huma.Operation {
	noun := strings.ToLower(s.noun)
	return operation(method, "/"+noun+"s/{id}"+path, fmt.Sprintf(verb, s.noun), fmt.Sprintf(summary, noun))
}

func (s subjects[View]) register() {
	route(s.Server, s.operation(http.MethodGet, "", "get%s", "Show a %s"), func(ctx context.Context, in *ByID) (view View, _ error) {
		runID, err := s.runOf(ctx, in.ID)
		if err != nil {
			return view, err
		}
		return s.view(ctx, runID, in.ID)
	})
	s.simple("approve", "Let a %s start", (*decide.Turn).Approve)
	s.simple("pause", "End a %s's attempts, and keep their work for a resume", (*decide.Turn).Pause)
	s.simple("cancel", "End a %s for good; its work stays on its branch", (*decide.Turn).Cancel)
	route(s.Server, s.operation(http.MethodPost, "/resume", "resume%s", "Set new limits, and continue a %s that is stopped or paused"), s.resume)
	route(s.Server, s.operation(http.MethodGet, "/messages", "list%sMessages", "Read a %s's thread"), s.messages)
	route(s.Server, s.operation(http.MethodPost, "/messages", "post%sMessage", "Write on a %s's thread, for its agents to read"), s.post)
	download(s.Server, s.operation(http.MethodGet, "/diff", "get%sDiff", "Get the patch from a %s's base to its latest work"), "text/plain; charset=utf-8", s.diff)
	download(s.Server, s.operation(http.MethodGet, "/bundle", "get%sBundle", "Get a %s's latest work in one repository, as a git bundle"), "application/octet-stream", s.bundle)
}

// simple registers a command that takes no body.
func (s subjects[View]) simple(verb, summary string, command func(*decide.Turn, string) error) {
	route(s.Server, s.operation(http.MethodPost, "/"+verb, verb+"%s", summary), func(ctx context.Context, in *ByID) (View, error) {
		return s.command(ctx, in.ID, func(t *decide.Turn) error { return command(t, callerOf(ctx).name) })
	})
}

// state returns a zero state with its error.
func (s subjects[View]) state(ctx context.Context, id string) (domain.RunState, error) {
	runID, err := s.runOf(ctx, id)
	if err != nil {
		return domain.RunState{}, err
	}
	state, err := s.Store.RunState(ctx, runID)
	if err != nil {
		return domain.RunState{}, err
	}
	focus(state, id)
	return *state, nil
}

// onWhole keeps a command on one step from being taken for a command on its whole run.
func onWhole(id string, command engine.Command) engine.Command {
	return func(t *decide.Turn) error {
		if task := t.State.Task(id); task != nil && task.ParentID != "" {
			return domain.Problemf(domain.CodeConflict, "the task is one step of a larger run").Then("Act on the whole, starting from: %s", t.State.Command("show"))
		}
		return command(t)
	}
}

func (s subjects[View]) command(ctx context.Context, id string, command engine.Command) (view View, _ error) {
	runID, err := s.runOf(ctx, id)
	if err == nil {
		err = s.control(ctx, runID, onWhole(id, command))
	}
	if err != nil {
		return view, err
	}
	return s.view(ctx, runID, id)
}

func (s subjects[View]) resume(ctx context.Context, in *struct {
	ByID
	Body *Resume
}) (view View, _ error) {
	body := cmp.Or(in.Body, &Resume{})
	limits, err := body.Stated()
	if err != nil {
		return view, err
	}
	runID, err := s.runOf(ctx, in.ID)
	if err == nil {
		err = s.restart(ctx, runID, body.Local, func(t *decide.Turn) error { return t.Resume(callerOf(ctx).name, limits) })
	}
	if err != nil {
		return view, err
	}
	return s.view(ctx, runID, in.ID)
}

func (s subjects[View]) messages(ctx context.Context, in *ByID) (store.Page[domain.Message], error) {
	runID, err := s.runOf(ctx, in.ID)
	if err != nil {
		return store.Page[domain.Message]{}, err
	}
	return all(store.List[domain.Message](ctx, s.Store, runID))
}

func (s subjects[View]) post(ctx context.Context, in *struct {
	ByID
	Body Words
}) (Done, error) {
	runID, err := s.runOf(ctx, in.ID)
	if err == nil {
		_, err = s.once(ctx, func() (string, error) {
			message := domain.Message{RunID: runID, From: callerOf(ctx).name, Text: in.Body.Text, At: s.Now()}
			if s.noun == "Task" {
				message.TaskID = in.ID
			}
			return runID, s.Store.Say(ctx, message)
		})
	}
	return Done{true}, err
}

// diff puts each repository's name before its paths, if more than one has changed.
func (s subjects[View]) diff(ctx context.Context, in *ByID) (func(io.Writer) error, error) {
	state, err := s.state(ctx, in.ID)
	return func(w io.Writer) error {
		run, redacted := state.Run, s.Redactor.Writer(w)
		defer redacted.Close()
		changed := slices.DeleteFunc(run.Workspace.Checkouts, func(c domain.Checkout) bool { return run.Commits[c.Repo.Name] == c.Base })
		for _, c := range changed {
			folder := ""
			if len(changed) > 1 {
				folder = c.Repo.Name
			}
			if err := s.Intake.Mirrors.Get(c.Repo.ID).Diff(ctx, c.Base, run.Commits[c.Repo.Name], folder, redacted); err != nil {
				return err
			}
		}
		return nil
	}, err
}

func (s subjects[View]) bundle(ctx context.Context, in *struct {
	ByID
	Repo string `query:"repo" doc:"Default: the first that has changed."`
}) (func(io.Writer) error, error) {
	state, err := s.state(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	for _, c := range state.Run.Workspace.Checkouts {
		if commit := state.Run.Commits[c.Repo.Name]; commit != c.Base && (in.Repo == "" || in.Repo == c.Repo.Name) {
			return func(w io.Writer) error { return s.Intake.Mirrors.Get(c.Repo.ID).Bundle(ctx, c.Base, commit, w) }, nil
		}
	}
	return nil, domain.Problemf(domain.CodeConflict, "it has changed nothing there so far").Then("See where it stands with: %s", state.Command("show"))
}
