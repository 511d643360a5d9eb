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
	"agentos/internal/domain"
	"agentos/internal/gateway/outside"
	"agentos/internal/store"
)

// A server's limits, where the project sets none.
const (
	defaultRate  = 600
	defaultCalls = 1000
)

const resultKept = 64 << 10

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
	if call.Class == domain.ReadOnly {
		return d.send(ctx, target, call, limits(target))
	}
	arrived := d.Log.Now()
	unlock, err := d.Twins.Lock(ctx, d.Attempt.RunID+call.Fingerprint)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if result, err := d.earlier(ctx, call, arrived); result != nil || err != nil {
		return result, err
	}
	// Each wait may have been long.
	if live, target, err = d.refind(ctx, name); err != nil {
		return nil, err
	}
	if call.Class = target.class; !call.Class.NeedsApproval() || live.Stands(call) {
		return d.mutate(ctx, target, call, limits(target))
	}
	item, err := d.hold(ctx, live, target, call)
	if err != nil {
		return nil, err
	}
	if !item.Approved() {
		return fail(d.tell(ctx, item)), nil
	}
	if _, target, err = d.refind(ctx, name); err != nil {
		return nil, err
	}
	// The limits were checked before the operator was asked.
	result, err := d.mutate(ctx, target, approved(item), store.CallLimits{})
	if err == nil {
		result.Content = slices.Insert(result.Content, 0, mcp.Content(&mcp.TextContent{Text: d.tell(ctx, item)}))
	}
	return result, err
}

func (d *Door) refind(ctx context.Context, name string) (authority.Live, found, error) {
	live, err := d.Check(ctx)
	if err != nil {
		return live, found{}, err
	}
	target, err := d.find(ctx, live, name)
	return live, target, err
}

// mutate makes a call that changes something. If its outcome is unknown that goes to the operator, and it is never sent again.
func (d *Door) mutate(ctx context.Context, target found, call domain.Call, limits store.CallLimits) (*mcp.CallToolResult, error) {
	result, err := d.send(ctx, target, call, limits)
	if errors.Is(err, outside.ErrUnknownOutcome) {
		item, err := d.askOutcome(ctx, call)
		if err != nil {
			return nil, err
		}
		return d.tellOutcome(ctx, item), nil
	}
	d.hand(ctx, call.ID)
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
// could not know its outcome when this one arrived: that is unknown, was still to
// come, or went to an earlier attempt or to a request that was gone.
func (d *Door) earlier(ctx context.Context, call domain.Call, arrived time.Time) (*mcp.CallToolResult, error) {
	calls, err := d.Store.MutatingCalls(ctx, d.Attempt.RunID)
	for _, before := range calls {
		switch {
		case before.Fingerprint != call.Fingerprint:
		case before.Status == domain.CallAnswered && (!d.wasHanded(before.ID) || before.AnsweredAt.After(arrived)):
			d.hand(ctx, before.ID)
			if item, err := d.Store.InboxItem(ctx, before.ApprovedIn); err == nil {
				d.tell(ctx, item)
			}
			result := say("This very call was made already, and was not made again. It answered:\n" + domain.Untrusted(before.Name(), before.Result))
			result.IsError = before.IsError
			return result, nil
		case before.Status == domain.CallSent:
			item, err := d.askOutcome(ctx, before.Call)
			if err != nil {
				return nil, err
			}
			if result := d.tellOutcome(ctx, item); !item.Chose(domain.OptionFailed) {
				return result, nil
			}
		}
	}
	return nil, err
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
func (d *Door) send(ctx context.Context, target found, call domain.Call, limits store.CallLimits) (*mcp.CallToolResult, error) {
	record := d.sent(call)
	if len(record.Arguments) > resultKept {
		record.Arguments, _ = json.Marshal(domain.Clip(d.Log.Redactor.String(string(call.Arguments)), resultKept)) // a string always encodes
	}
	record.Cost = cmp.Or(target.config.Tools[target.tool].Cost, target.config.Rule.Cost)
	if err := d.Account.RecordCall(ctx, record, limits, d.State.Run.Budget.Outside); err != nil {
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
		// It may have run, so it stays on record as sent, and its price stays booked.
		return fail(call.Server + " did not answer. The call changes nothing, so you may make it again."), nil
	}
	var result *mcp.CallToolResult
	if record.AnsweredAt = d.Log.Now(); err != nil {
		record.Status, record.Result = domain.CallFailed, err.Error()
		result = fail("The call did not run:\n" + domain.Untrusted(call.Name(), d.Log.Redactor.String(err.Error())))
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
