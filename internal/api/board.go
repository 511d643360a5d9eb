package api

import (
	"cmp"
	"context"
	"net/http"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// CardChange is the body of a change to a card. Its terms are changed first, and then its place.
type CardChange struct {
	intake.TaskEdit
	Status   domain.TaskStatus `json:"status,omitempty" enum:"todo,doing,review,done" doc:"Your own card goes anywhere. For an agent's, doing runs or resumes it, and done passes its gate."`
	Archived *bool             `json:"archived,omitempty"`
}

// Comments is the body of a card that is sent back.
type Comments struct {
	Words
	Brought
}

// Attaching is the body of new attachments.
type Attaching struct {
	Attachments []intake.Attach `json:"attachments"`
}

// board holds the routes that only cards have.
type board struct{ subjects[TaskState] }

func (b board) register() {
	change := func(ctx context.Context, in *struct {
		ByID
		Body CardChange
	}) (TaskState, error) {
		return b.act(ctx, in.ID, func(state *domain.RunState) error { return b.change(ctx, state, in.ID, in.Body) })
	}
	route(b.Server, b.operation(http.MethodPatch, "", "change%s", "Edit a %s that has not started, move it, or archive it"), change)
	b.starting("run", "Start a %s now, on its repositories as they are; a recurring one makes a card", b.run)
	b.starting("done", "Mark a %s done: pass its gate, or take its work as it stands", b.done)
	route(b.Server, b.operation(http.MethodPost, "/send-back", "send%sBack", "Have a %s's agent go on, with your comments"), func(ctx context.Context, in *struct {
		ByID
		Body Comments
	}) (TaskState, error) {
		return b.act(ctx, in.ID, func(state *domain.RunState) error {
			return b.restart(ctx, state.Run.ID, in.Body.Local, func(t *decide.Turn) error { return t.SendBack(in.ID, in.Body.Text, callerOf(ctx).name) })
		})
	})
	route(b.Server, b.operation(http.MethodPost, "/attachments", "attachTo%s", "Give a %s files, which its next attempt finds"), func(ctx context.Context, in *struct {
		ByID
		Body Attaching
	}) (TaskState, error) {
		return b.act(ctx, in.ID, func(state *domain.RunState) error {
			files, err := b.Intake.Files(in.Body.Attachments, callerOf(ctx).name)
			if err != nil {
				return err
			}
			return b.control(ctx, state.Run.ID, func(t *decide.Turn) error { return t.Attach(in.ID, files) })
		})
	})
	route(b.Server, b.operation(http.MethodGet, "/activity", "list%sActivity", "List what has happened on a %s, oldest first"), func(ctx context.Context, in *ByID) (store.Page[domain.Happening], error) {
		state, err := b.state(ctx, in.ID)
		if err != nil {
			return store.Page[domain.Happening]{}, err
		}
		thread, err := store.List[domain.Message](ctx, b.Store, state.Run.ID)
		return all(state.Activity(state.Task(in.ID), thread), err)
	})

	route(b.Server, operation(http.MethodPatch, "/projects/{project}/tasks/{id}", "changeProjectTask", "Change a task of a project"), func(ctx context.Context, in *struct {
		InProject
		ByID
		Body CardChange
	}) (TaskState, error) {
		return b.actIn(ctx, in.Project, in.ID, func(state *domain.RunState) error { return b.change(ctx, state, in.ID, in.Body) })
	})
	route(b.Server, operation(http.MethodPost, "/projects/{project}/tasks/{id}/run", "runProjectTask", "Start a task of a project now"), func(ctx context.Context, in *struct {
		InProject
		ByID
	}) (TaskState, error) {
		return b.actIn(ctx, in.Project, in.ID, func(state *domain.RunState) error { return b.run(ctx, state, in.ID, nil) })
	})
}

func (b board) starting(verb, summary string, do func(context.Context, *domain.RunState, string, intake.Local) error) {
	route(b.Server, b.operation(http.MethodPost, "/"+verb, verb+"%s", summary), func(ctx context.Context, in *struct {
		ByID
		Body *Brought
	}) (TaskState, error) {
		return b.act(ctx, in.ID, func(state *domain.RunState) error { return do(ctx, state, in.ID, cmp.Or(in.Body, &Brought{}).Local) })
	})
}

// act does something to a card's run, and returns the card as it is then.
func (b board) act(ctx context.Context, id string, do func(*domain.RunState) error) (TaskState, error) {
	runID, err := b.runOf(ctx, id)
	if err != nil {
		return TaskState{}, err
	}
	state, err := b.Store.RunState(ctx, runID)
	if err == nil {
		err = do(state)
	}
	if err != nil {
		return TaskState{}, err
	}
	return b.view(ctx, runID, id)
}

func (b board) actIn(ctx context.Context, project, id string, do func(*domain.RunState) error) (TaskState, error) {
	return b.act(ctx, id, func(state *domain.RunState) error {
		if state.Run.Project != project {
			return domain.Problemf(domain.CodeNotFound, "the project %s has no task %q", project, id).Then("See what it has with: agentos task list --project %s", project)
		}
		return do(state)
	})
}

// change takes up to three steps, each safe to repeat, so none of them uses the request's key.
func (b board) change(ctx context.Context, state *domain.RunState, id string, c CardChange) (err error) {
	ctx = store.WithoutRequest(ctx)
	switch {
	case c.Empty():
	case state.Task(id).ParentID != "":
		err = b.amend(ctx, state.Run.ID, id, c.TaskEdit)
	default:
		state, err = b.recast(ctx, state, id, c.TaskEdit, func(*decide.Turn) error { return nil })
	}
	if err != nil {
		return err
	}
	switch task := state.Task(id); {
	case c.Status == "" || c.Status == task.Status:
	case c.Status == domain.TaskDone:
		err = b.done(ctx, state, id, c.Local)
	case c.Status == domain.TaskDoing && task.Role != domain.RoleOperator:
		err = b.run(ctx, state, id, c.Local)
	default:
		err = b.control(ctx, state.Run.ID, func(t *decide.Turn) error { return t.Move(id, c.Status, callerOf(ctx).name) })
	}
	if err != nil || c.Archived == nil {
		return err
	}
	return b.control(ctx, state.Run.ID, func(t *decide.Turn) error { return t.Archive(id, *c.Archived) })
}

// amend edits a task below a run's own.
func (b board) amend(ctx context.Context, runID, id string, edit intake.TaskEdit) error {
	step, err := edit.OfStep()
	if err == nil {
		step, err = store.Redacted(b.Store, step)
	}
	if err != nil {
		return err
	}
	return b.control(ctx, runID, func(t *decide.Turn) error { return t.Amend(id, step, callerOf(ctx).name) })
}

// recast states a lone card anew, and then gives it a command in the same turn.
func (b board) recast(ctx context.Context, state *domain.RunState, id string, edit intake.TaskEdit, then engine.Command) (*domain.RunState, error) {
	if task := state.Task(id); !task.Card() {
		return nil, domain.Problemf(domain.CodeConflict, "the task stands for a whole goal or template").Then("Edit one of the tasks below it. See them with: %s", state.Command("show"))
	}
	filing, err := b.Intake.Recast(ctx, *state, edit)
	if err == nil {
		filing, err = store.Redacted(b.Store, filing)
	}
	if err == nil {
		err = b.control(ctx, state.Run.ID, func(t *decide.Turn) error {
			if err := t.Recast(filing); err != nil {
				return err
			}
			return then(t)
		})
	}
	if err != nil {
		return nil, err
	}
	return b.Store.RunState(ctx, state.Run.ID)
}

func (b board) run(ctx context.Context, state *domain.RunState, id string, local intake.Local) (err error) {
	task, by := state.Task(id), callerOf(ctx).name
	approve := func(t *decide.Turn) error { return t.Approve(by) }
	switch {
	case state.GateOf(id) != nil:
		return domain.Problemf(domain.CodeConflict, "the card waits for your approval").Then("Mark it done, or send it back with: agentos task send-back %s COMMENTS", id)
	case state.Run.Approved && task.Status == domain.TaskTodo && state.Run.Ending == nil:
		return domain.Problemf(domain.CodeConflict, "the step starts by itself, once those before it are done").Then("See where they stand with: %s", state.Command("show"))
	case state.Run.Approved || state.Run.Ending != nil:
		return b.restart(ctx, state.Run.ID, local, func(t *decide.Turn) error { return t.Resume(by, domain.Budget{}) })
	case task.Schedule != nil && task.Schedule.Cron != "":
		_, err = b.fireNow(ctx, task.AsSource())
	case task.Card() && task.ParentID == "":
		_, err = b.recast(ctx, state, id, intake.TaskEdit{Local: local}, approve)
	default:
		err = b.control(ctx, state.Run.ID, approve)
	}
	return err
}

func (b board) done(ctx context.Context, state *domain.RunState, id string, local intake.Local) error {
	done := func(t *decide.Turn) error { return t.Done(id, callerOf(ctx).name) }
	if task := state.Task(id); task.ParentID == "" || task.Status == domain.TaskDone {
		return b.control(ctx, state.Run.ID, done)
	}
	// The later steps need their routes, and a step is done only once its work is merged.
	if err := b.restart(ctx, state.Run.ID, local, done); err != nil {
		return err
	}
	return b.await(ctx, state.Run.ID, func(state *domain.RunState) bool {
		merge := state.Latest(domain.KindMerge)
		return !state.Task(id).Open() || merge == nil || !merge.Live()
	})
}
