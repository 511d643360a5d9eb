package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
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

// A server's limits, where the project sets none.
const (
	defaultRate  = 600
	defaultCalls = 1000
)

const (
	// maxHeld is as much as an operator can be asked to read.
	maxHeld    = 32 << 10
	resultKept = 64 << 10
)

// callOutside takes a call through its gates: grant, earlier outcome, limits, approval.
func (d *Door) callOutside(ctx context.Context, live authority.Live, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	target, err := d.find(ctx, live, name)
	if err != nil {
		return nil, err
	}
	if arguments, err = canonical(arguments); err != nil {
		return nil, err
	}
	call := domain.Call{ID: store.NewID("c"), Server: target.config.Name, Tool: target.tool, Class: target.class, Arguments: arguments}
	call.Fingerprint = domain.Hash(call.Name(), string(arguments))
	if call.Class != domain.ReadOnly {
		if result, err := d.earlier(ctx, call); result != nil || err != nil {
			return result, err
		}
	}
	var preface string
	if call.Class.NeedsApproval() && !live.Stands(call) {
		item, err := d.hold(ctx, target, call)
		if err != nil {
			return nil, err
		}
		if !item.Approved() {
			return fail(Told(item)), nil
		}
		// The wait may have been long.
		if live, err = d.Check(ctx); err == nil {
			target, err = d.find(ctx, live, name)
		}
		if err != nil {
			return nil, err
		}
		call, preface = approved(item), Told(item)
	}
	d.claim(call.ID)
	result, err := d.send(ctx, target, call)
	if errors.Is(err, store.ErrSentBefore) {
		return fail("An identical call of yours was approved and made. It is not made twice."), nil
	}
	if errors.Is(err, outside.ErrUnknownOutcome) {
		return d.settle(ctx, call)
	}
	if err == nil && preface != "" {
		result.Content = slices.Insert(result.Content, 0, mcp.Content(&mcp.TextContent{Text: preface}))
	}
	return result, err
}

// canonical gives equal arguments equal bytes. It leaves no duplicate key, which
// the operator and the server might read differently.
func canonical(arguments json.RawMessage) (json.RawMessage, error) {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, invalid("the arguments are not a JSON object").Then("Follow the tool's input schema.")
	}
	return json.Marshal(object)
}

// earlier answers for an identical call that the run has already made, if the agent
// may not know of it: one whose outcome is unknown, or one from an earlier attempt.
func (d *Door) earlier(ctx context.Context, call domain.Call) (*mcp.CallToolResult, error) {
	calls, err := d.Store.MutatingCalls(ctx, d.Attempt.RunID)
	for _, before := range calls {
		switch {
		case before.Fingerprint != call.Fingerprint:
		case before.Status == domain.CallAnswered && d.claim(before.ID):
			result := say("This call was made before your sandbox restarted, and was not made again. It answered:\n" + untrusted(before.Name(), before.Result))
			result.IsError = before.IsError
			return result, nil
		case before.Status == domain.CallSent && !d.underWay(before.ID):
			item, err := d.askOutcome(ctx, before.Call)
			if err != nil {
				return nil, err
			}
			if !item.Chose(domain.OptionFailed) {
				return toldOfOutcome(item), nil
			}
		}
	}
	return nil, err
}

// hold returns the operator's answer on a call. A denial stands for the rest of the run, and an approval for one call.
func (d *Door) hold(ctx context.Context, target found, call domain.Call) (domain.InboxItem, error) {
	if len(call.Arguments) > maxHeld {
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
	return d.askOnce(ctx, decide.ApprovalQuestion(call, d.Attempt.Agent, d.Log.Now()), func(item *domain.InboxItem) bool {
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
	if len(item.Answer.Arguments) > 0 {
		call.Arguments = item.Answer.Arguments
	}
	return call
}

// sendApproved makes the approved calls that are still to be made. The agent learns their results from the thread.
func (d *Door) sendApproved(ctx context.Context, live authority.Live) error {
	waiting := slices.DeleteFunc(slices.Clone(d.State.Inbox), func(item *domain.InboxItem) bool { return !item.Approved() })
	if len(waiting) == 0 {
		return nil
	}
	made, err := d.made(ctx)
	for i := 0; err == nil && i < len(waiting); i++ {
		call := approved(*waiting[i])
		if made[call.ID] {
			continue
		}
		target, callErr := d.find(ctx, live, toolName(call.Server, call.Tool))
		if callErr == nil {
			_, callErr = d.send(ctx, target, call)
		}
		if callErr != nil {
			d.Log.Warn("the approved call to %s did not succeed: %v", call.Name(), callErr)
		}
	}
	return err
}

func limits(target found) store.CallLimits {
	rule, tool := target.config.Rule, target.config.Tools[target.tool]
	rule.Rate, rule.Calls = cmp.Or(rule.Rate, max(defaultRate, tool.Rate)), cmp.Or(rule.Calls, max(defaultCalls, tool.Calls))
	return store.CallLimits{Server: rule, Tool: tool}
}

func (d *Door) sent(call domain.Call) domain.SentCall {
	return domain.SentCall{Call: call, RunID: d.Attempt.RunID, AttemptID: d.Attempt.ID, Status: domain.CallSent, SentAt: d.Log.Now()}
}

// send records a call, then makes it. The record's id is unique, so a call runs at most once whatever is killed.
func (d *Door) send(ctx context.Context, target found, call domain.Call) (*mcp.CallToolResult, error) {
	record := d.sent(call)
	if len(record.Arguments) > resultKept {
		record.Arguments, _ = json.Marshal(domain.Clip(d.Log.Redactor.String(string(call.Arguments)), resultKept)) // a string always encodes
	}
	if _, twin := d.sending.LoadOrStore(call.ID, true); twin {
		return nil, store.ErrSentBefore
	}
	defer d.sending.Delete(call.ID)
	if err := d.Store.RecordCall(ctx, d.State.Run.Project, d.Attempt, record, limits(target)); err != nil {
		return nil, err
	}
	d.record("%s (%s) %s", call.Name(), call.Class, domain.Clip(d.Log.Redactor.String(string(call.Arguments)), 2<<10))
	if call.Class != domain.ReadOnly {
		ctx = d.life
	}
	answer, err := target.conn.Call(ctx, call.Tool, call.Arguments)
	if errors.Is(err, outside.ErrUnknownOutcome) {
		if call.Class != domain.ReadOnly {
			return nil, err
		}
		err = domain.Problemf(domain.CodeUnreachable, "%s did not answer", call.Server).Then("The call changes nothing, so you may make it again.")
	}
	var result *mcp.CallToolResult
	if err != nil {
		record.Status, record.Result = domain.CallFailed, err.Error()
		result = fail("The call did not run:\n" + untrusted(call.Name(), d.Log.Redactor.String(err.Error())))
	} else {
		var text string
		result, text = d.label(call.Name(), answer)
		if record.Status, record.IsError = domain.CallAnswered, answer.IsError; call.Class != domain.ReadOnly {
			record.Result = domain.Clip(text, resultKept)
		}
	}
	store.Persist(d.life.Done(), "record a call's result", func() error { return d.Store.RecordResult(ctx, record) })
	return result, nil
}

func (d *Door) underWay(callID string) bool {
	_, sending := d.sending.Load(callID)
	return sending
}

// settle hands a call of unknown outcome to the operator. It is never sent again.
func (d *Door) settle(ctx context.Context, call domain.Call) (*mcp.CallToolResult, error) {
	item, err := d.askOutcome(ctx, call)
	if err != nil {
		return nil, err
	}
	return toldOfOutcome(item), nil
}

func (d *Door) askOutcome(ctx context.Context, call domain.Call) (domain.InboxItem, error) {
	return d.askOnce(ctx, decide.OutcomeQuestion(call, d.Log.Now()), func(item *domain.InboxItem) bool { return settles(item, call) })
}

func settles(item *domain.InboxItem, call domain.Call) bool {
	return item.Kind == domain.AboutOutcome && item.Call.ID == call.ID && item.Status != domain.ItemClosed && !item.Chose(domain.OptionStop)
}

func toldOfOutcome(item domain.InboxItem) *mcp.CallToolResult {
	result := say(Told(item))
	result.IsError = !item.Chose(domain.OptionHappened)
	return result
}

// Unsettled returns a question on each call of a run whose outcome is unknown, and
// that the operator has not been asked about. No attempt of the run may be making calls.
func Unsettled(ctx context.Context, s *store.Store, runID string, now time.Time) ([]domain.Question, error) {
	calls, err := s.MutatingCalls(ctx, runID)
	calls = slices.DeleteFunc(calls, func(call domain.SentCall) bool { return call.Status != domain.CallSent })
	if len(calls) == 0 || err != nil {
		return nil, err
	}
	state, err := s.RunState(ctx, runID)
	var questions []domain.Question
	for i := 0; err == nil && i < len(calls); i++ {
		if !slices.ContainsFunc(state.Inbox, func(item *domain.InboxItem) bool { return settles(item, calls[i].Call) }) {
			questions = append(questions, decide.OutcomeQuestion(calls[i].Call, now))
		}
	}
	return questions, err
}
