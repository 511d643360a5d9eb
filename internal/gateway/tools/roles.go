package tools

import (
	"context"
	"maps"
	"slices"
	"strings"

	"agentos/internal/authority"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/gateway/egress"
	"agentos/internal/store"
)

const submitted = "Taken. End your turn now."

// left is what the attempt may still spend: the run's, or less if its task has a share of its own.
func (d *Door) left(ctx context.Context, withinSlice bool) (domain.Money, error) {
	state, err := d.Store.RunState(ctx, d.Attempt.RunID)
	if err != nil {
		return 0, err
	}
	run, err := d.Store.Balance(ctx, store.RunScope(d.Attempt.RunID))
	left := state.Run.Budget.Cost - run.Spent.Cost
	share := state.Share(state.Task(d.Attempt.TaskID))
	if err != nil || !withinSlice || share == 0 {
		return left, err
	}
	own, err := d.Store.Balance(ctx, store.TaskScope(d.Attempt.TaskID))
	return min(left, share-own.Spent.Cost), err
}

func (d *Door) planSubmit(ctx context.Context, _ authority.Live, proposal domain.Proposal) (string, error) {
	for _, host := range proposal.Hosts {
		if _, err := egress.ParseRule(host); err != nil {
			return "", err
		}
	}
	left, err := d.left(ctx, false)
	if err != nil {
		return "", err
	}
	return submitted, d.Turn(func(t *decide.Turn) error { return t.Propose(d.Attempt.ID, d.Attempt.Fence, proposal, left) })
}

func (d *Door) reviewSubmit(_ context.Context, _ authority.Live, review domain.Review) (string, error) {
	return submitted, d.Turn(func(t *decide.Turn) error { return t.SubmitReview(d.Attempt.ID, d.Attempt.Fence, review) })
}

func (d *Door) taskAccept(_ context.Context, _ authority.Live, acceptance domain.Acceptance) (string, error) {
	return submitted, d.Turn(func(t *decide.Turn) error { return t.Accept(d.Attempt.ID, d.Attempt.Fence, acceptance) })
}

func (d *Door) adviceSubmit(_ context.Context, _ authority.Live, advice domain.Advice) (string, error) {
	return submitted, d.Turn(func(t *decide.Turn) error { return t.Advise(d.Attempt.ID, d.Attempt.Fence, advice) })
}

type delegation struct {
	To          string  `json:"to" jsonschema:"an agent's name, or a capability such as code.review"`
	Name        string  `json:"name"`
	Description string  `json:"description" jsonschema:"all that it needs to know"`
	Budget      float64 `json:"budgetUsd,omitempty" jsonschema:"taken from yours. Default: half of what you have left"`
}

func (d *Door) taskDelegate(ctx context.Context, live authority.Live, in delegation) (string, error) {
	if d.Attempt.Role != domain.RoleBuild {
		return "", refusal("only a task that builds can delegate")
	}
	crew := d.State.Run.Crew
	allowed := slices.DeleteFunc(slices.Sorted(maps.Keys(crew)), func(name string) bool {
		return name == d.Attempt.Agent || !slices.ContainsFunc(append([]string{name}, crew[name].Capabilities...), func(by string) bool {
			return live.Allows(domain.GrantCollaborator, by)
		})
	})
	chosen := slices.Index(allowed, in.To)
	if chosen < 0 {
		chosen = slices.IndexFunc(allowed, func(name string) bool { return slices.Contains(crew[name].Capabilities, in.To) })
	}
	if chosen < 0 {
		return "", refusal("you may delegate only to these agents, or to a capability of theirs: [" + strings.Join(allowed, ", ") + "]")
	}
	child := domain.Task{Agent: allowed[chosen], Name: in.Name, Description: in.Description, Slice: domain.FromDollars(in.Budget)}
	var err error
	if child.Repos, err = live.ReposFor(child.Agent); err != nil {
		return "", refusal(child.Agent + " cannot work here: " + err.Error())
	}
	left, err := d.left(ctx, true)
	if err != nil {
		return "", err
	}
	return child.Agent + " starts from your work when you end your turn, so first delegate all else that can run beside it. You are resumed with its result.",
		d.Turn(func(t *decide.Turn) error { return t.Delegate(d.Attempt.ID, d.Attempt.Fence, child, left) })
}
