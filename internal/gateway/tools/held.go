package tools

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agentos/internal/authority"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/gateway/outside"
	"agentos/internal/store"
)

// hold returns the operator's answer on a call. A denial stands for the rest of the run, and an approval for one call.
func (d *Door) hold(ctx context.Context, live authority.Live, target found, call domain.Call) (domain.InboxItem, error) {
	if len(call.Arguments) > decide.MaxArguments {
		return domain.InboxItem{}, invalid("a call that needs approval may have 32 KiB of arguments at most").Then("Make it smaller.")
	}
	if !bytes.Equal(d.Log.Redactor.Bytes(call.Arguments), call.Arguments) {
		return domain.InboxItem{}, refusal("its arguments hold a secret")
	}
	if err := d.Store.WithinLimits(ctx, d.State.Run.Project, d.sent(call), limits(target)); err != nil {
		return domain.InboxItem{}, err
	}
	made, err := d.made(ctx)
	if err != nil {
		return domain.InboxItem{}, err
	}
	return d.askOnce(ctx, decide.ApprovalQuestion(call, d.Attempt.Agent, live.MayStand(), d.Log.Now()), func(item *domain.InboxItem) bool {
		return item.Kind == domain.AboutApproval && item.Call.Fingerprint == call.Fingerprint && !made[item.Call.ID]
	})
}

// made returns the ids of the run's mutating calls that were let go.
func (d *Door) made(ctx context.Context) (map[string]bool, error) {
	calls, err := d.Store.MutatingCalls(ctx, d.Attempt.RunID)
	ids := map[string]bool{}
	for _, call := range calls {
		ids[call.ID] = true
	}
	return ids, err
}

// approved returns the call exactly as the operator let it go.
func approved(item domain.InboxItem) domain.Call {
	call := *item.Call
	call.ApprovedIn = item.ID
	if len(item.Answer.Arguments) > 0 {
		call.Arguments = item.Answer.Arguments
	}
	return call
}

// sendApproved makes the approved calls that are still to be made. The agent learns their results from the thread.
func (d *Door) sendApproved(ctx context.Context, live authority.Live) error {
	waiting := slices.DeleteFunc(slices.Clone(d.State.Inbox), func(item *domain.InboxItem) bool { return !item.Approved() || item.TaskID != d.Attempt.TaskID })
	if len(waiting) == 0 {
		return nil
	}
	made, err := d.made(ctx)
	for i := 0; err == nil && i < len(waiting); i++ {
		call := approved(*waiting[i])
		if made[call.ID] {
			continue
		}
		target, findErr := d.find(ctx, live, toolName(call.Server, call.Tool))
		if findErr != nil {
			// On record, so that the agent is told, and so that it cannot fire in some later attempt.
			record := d.sent(call)
			record.Status, record.Result = domain.CallFailed, findErr.Error()
			d.Log.Warn("the approved call to %s was not made: %v", call.Name(), findErr)
			err = d.Store.RecordCall(ctx, d.State.Run.Project, d.Attempt, record, store.CallLimits{})
		} else if _, err = d.send(ctx, target, call, store.CallLimits{}); errors.Is(err, outside.ErrUnknownOutcome) {
			_, err = d.askOutcome(ctx, call)
		}
	}
	return err
}

func (d *Door) askOutcome(ctx context.Context, call domain.Call) (domain.InboxItem, error) {
	return d.askOnce(ctx, decide.OutcomeQuestion(call, d.Log.Now()), func(item *domain.InboxItem) bool { return settles(item, call) })
}

func settles(item *domain.InboxItem, call domain.Call) bool {
	return item.Kind == domain.AboutOutcome && item.Call.ID == call.ID && item.Status != domain.ItemClosed && !item.Chose(domain.OptionStop)
}

func (d *Door) tellOutcome(ctx context.Context, item domain.InboxItem) *mcp.CallToolResult {
	result := say(d.tell(ctx, item))
	result.IsError = !item.Chose(domain.OptionHappened)
	return result
}

// Unsettled returns a question on each call of an attempt's task whose outcome is unknown,
// and that the operator has not been asked about. The attempt may no longer be making calls.
func Unsettled(ctx context.Context, s *store.Store, a domain.Attempt, now time.Time) ([]domain.Question, error) {
	calls, err := s.MutatingCalls(ctx, a.RunID)
	calls = slices.DeleteFunc(calls, func(call domain.SentCall) bool { return call.Status != domain.CallSent })
	if len(calls) == 0 || err != nil {
		return nil, err
	}
	state, err := s.RunState(ctx, a.RunID)
	var questions []domain.Question
	for i := 0; err == nil && i < len(calls); i++ {
		asked := slices.ContainsFunc(state.Inbox, func(item *domain.InboxItem) bool { return settles(item, calls[i].Call) })
		if !asked && state.Attempt(calls[i].AttemptID).TaskID == a.TaskID {
			questions = append(questions, decide.OutcomeQuestion(calls[i].Call, now))
		}
	}
	return questions, err
}
