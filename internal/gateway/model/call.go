package model

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

const settleTries = 4

// call is one request on its way through the door.
type call struct {
	door    *Door
	inbound *http.Request
	request *request
	asked   budget.Call // the bounds of the request as it came

	held        budget.Call // asked, with the output cap that was reserved
	reservation string      // empty when nothing is held
	meter       meter
	hangUp      context.CancelFunc // ends the exchange with the provider
}

// newCall reads a request and checks it against the attempt's grants.
func (d *Door) newCall(r *http.Request, api *dialect, body string) (*call, error) {
	request, err := parseRequest(api, body, &d.config)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(d.config.Models, request.model) && !slices.Contains(d.config.Models, budget.Undated(request.model)) {
		return nil, refuse(http.StatusForbidden, "the model %.100q is not granted to this attempt, which may use %q", request.model, d.config.Models)
	}
	price, ok := d.config.Prices.Lookup(request.model)
	if !ok {
		return nil, refuse(http.StatusForbidden, "the model %q has no price; add one under prices: in config.yml", request.model)
	}
	asked := request.bounds(price)
	if d.config.Provider.TakesNoCap {
		request.capFields, asked.Output, asked.MinOutput = nil, mostOutput, mostOutput
	}
	return &call{door: d, inbound: r, request: request, asked: asked}, nil
}

// serveCount passes on a request for a token count, which is free.
func (c *call) serveCount(ctx context.Context, w http.ResponseWriter) error {
	response, _, err := c.post(ctx, countPath, c.request.body)
	if err != nil {
		return brokenProvider("could not be reached", err)
	}
	defer response.Body.Close()
	body, err := readAnswer(response)
	if err != nil {
		return err
	}
	c.writeAnswer(w, response, body)
	return nil
}

// serveMessage reserves, forwards and settles a request for a message.
func (c *call) serveMessage(ctx context.Context, w http.ResponseWriter) error {
	if c.request.maxTokens < 0 {
		return badRequest("max_tokens is required")
	}
	if err := c.reserve(ctx); err != nil {
		return err
	}
	defer c.settle(ctx)

	c.meter.rejected = true // until the request may have left
	if err := c.door.closed(); err != nil {
		return err // it closed while this call waited for its reservation
	}
	body, err := c.request.withOutputCap(c.held.Output)
	if err != nil {
		return err
	}
	ctx, c.hangUp = context.WithCancel(ctx)
	defer c.hangUp()
	response, sent, err := c.post(ctx, c.request.api.upstream, body)
	c.meter.rejected = err != nil && !sent
	if err != nil {
		return brokenProvider("could not be reached", err)
	}
	defer response.Body.Close()
	if c.isStream(response) {
		return c.relayStream(ctx, w, response)
	}
	return c.relayWhole(ctx, w, response)
}

// settle books what the meter has seen and tells the owner what follows from it.
// Only its first call does anything, and it does not depend on the client.
func (c *call) settle(ctx context.Context) {
	id := c.reservation
	if id == "" {
		return
	}
	c.reservation = ""
	charge := c.meter.charge(c.held)
	charge.Model = c.request.model
	room, err := c.door.book(context.WithoutCancel(ctx), id, charge)
	if err != nil {
		slog.Error("a model call could not be booked, so its reservation stays held", "reservation", id, "cost", charge.Cost, "error", err)
	}

	switch {
	case c.meter.hitOutputCap() && c.held.Output < c.asked.Output:
		c.door.notify(SpendStop, fmt.Sprintf("the answer was cut at %d tokens, which is all that the budget could pay for", c.held.Output))
	case err == nil && !c.meter.rejected:
		next := c.held.Least()
		next.Input, next.Reruns, next.Searches = min(next.Input, charge.Usage.Tokens()), 0, 0
		if room.Near(next.Worst()) {
			c.door.warned.Do(func() {
				c.door.notify(NearCap, "the budget is nearly spent: "+describe(room.Left, room.Left)+" left")
			})
		}
	}
}

func (d *Door) book(ctx context.Context, id string, charge domain.Charge) (budget.Room, error) {
	for try := 1; ; try++ {
		room, err := d.config.Ledger.Settle(ctx, id, charge)
		if err == nil || try == settleTries || errors.Is(err, budget.ErrRevoked) {
			return room, err
		}
		time.Sleep(50 * time.Millisecond << try)
	}
}

// describe puts an amount into words, in the dimensions that left has a cap on.
func describe(amount, left budget.Amount) string {
	const uncapped = budget.Unlimited / 2 // Unlimited, less whatever has been spent
	switch {
	case left.Tokens > uncapped:
		return amount.Cost.String()
	case left.Cost > uncapped:
		return fmt.Sprintf("%d tokens", amount.Tokens)
	default:
		return fmt.Sprintf("%s and %d tokens", amount.Cost, amount.Tokens)
	}
}
