package model

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"agentos/internal/budget"
)

// patience is how long a call waits for others to settle. Claude Code gives up
// on a silent request after about 300 s.
const patience = 240 * time.Second

// reserve holds the call's worst case. If that does not fit it tightens the input
// bound, then waits for other calls, then lowers the output cap, and only then refuses.
func (c *call) reserve(ctx context.Context) error {
	giveUp := time.NewTimer(patience)
	defer giveUp.Stop()

	// Where size says nothing about tokens, even a call that fits would hold far too much.
	counted := c.request.opaque
	var countErr error
	if counted {
		countErr = c.tighten(ctx)
	}
	patient, output := true, c.asked.Output
	for ctx.Err() == nil {
		settled := c.door.config.Ledger.Settled()
		room, err := c.hold(ctx, output)
		if err != nil || c.reservation != "" {
			return err
		}
		if !counted {
			counted, countErr = true, c.tighten(ctx)
			continue
		}

		verdict, affordable := c.asked.Fit(room, patient)
		switch {
		case verdict == budget.Refuse:
			return c.unaffordable(room, countErr)
		case verdict == budget.Send && affordable < output:
			output = affordable
			continue
		case !patient:
			return errBusy
		}
		select {
		case <-settled:
		case <-giveUp.C:
			patient = false
		case <-ctx.Done():
		}
		output = c.asked.Output
	}
	return ctx.Err()
}

// hold tries to reserve the call with the given output cap.
func (c *call) hold(ctx context.Context, output int64) (room budget.Room, err error) {
	c.held = c.asked.WithOutput(output)
	// A cancelled commit could succeed unseen, and leave a hold that nobody settles.
	id, room, err := c.door.config.Ledger.Reserve(context.WithoutCancel(ctx), c.request.model, c.held.Worst())
	if errors.Is(err, budget.ErrRevoked) {
		return room, errEnded
	}
	if err != nil {
		return room, fmt.Errorf("reserve: %w", err)
	}
	c.reservation = id
	return room, nil
}

// tighten replaces the input bound with the provider's own count, if it gives one.
func (c *call) tighten(ctx context.Context) error {
	tokens, err := c.countTokens(ctx)
	if tokens > 0 {
		// The provider calls its count an estimate.
		c.asked.Input = tokens + tokens/50 + 64
	}
	return err
}

// unaffordable is the answer to a call that does not fit. If a failed count may be
// the reason, that failure is the answer, so that an outage does not pass for a spent budget.
func (c *call) unaffordable(room budget.Room, countErr error) error {
	empty := c.asked.Least()
	empty.Input = 0
	if countErr != nil && empty.Worst().Within(room.Left) {
		return countErr
	}
	return &failure{
		status: http.StatusPaymentRequired,
		notice: SpendStop,
		message: fmt.Sprintf("the budget is spent: the next model call could take %s, with %s left",
			describe(c.asked.Least().Worst(), room.Left), describe(room.Left, room.Left)),
	}
}

const countTimeout = 20 * time.Second

// countTokens asks the provider for the size of the request's input. It returns
// 0 and no error if the provider cannot count it.
func (c *call) countTokens(ctx context.Context) (int64, error) {
	api := c.request.api
	if api.count == "" || api != messagesAPI && (c.request.compatible || c.door.config.Provider.Subscription) {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	response, _, err := c.post(ctx, api.count, c.request.countBody())
	if err != nil {
		return 0, brokenProvider("could not be reached", err)
	}
	defer response.Body.Close()
	body, err := readAnswer(response)
	if err != nil {
		return 0, err
	}
	switch status := response.StatusCode; status {
	case http.StatusOK:
		// Edits that the count applied need not apply to the call itself.
		return max(tokenCount(gjson.GetBytes(body, "input_tokens")), tokenCount(gjson.GetBytes(body, "context_management.original_input_tokens"))), nil
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnprocessableEntity, http.StatusNotImplemented:
		return 0, nil
	default:
		return 0, c.providerError(status, response.Header, body)
	}
}
