package retain

import (
	"context"
	"strings"
	"time"

	"agentos/internal/domain"
)

// Pruning takes both locks, in this order. They are two so that a hold never waits for a backup.
const (
	contentLock = "retention: content"
	holdsLock   = "retention: holds"
	// longestLock is when the other nodes take a holder for dead.
	longestLock = 6 * time.Hour
)

// lock keeps out this node's other callers, and then the other nodes.
func (p *Pruner) lock(ctx context.Context, name string) (unlock func(), _ error) {
	here, err := p.locks.Lock(ctx, name)
	if err != nil {
		return nil, err
	}
	everywhere, err := p.Store.ExclusiveFor(ctx, name, longestLock)
	if err != nil {
		here()
		return nil, err
	}
	return func() { everywhere(); here() }, nil
}

func (p *Pruner) lockAll(ctx context.Context) (unlock func(), _ error) {
	content, err := p.lock(ctx, contentLock)
	if err != nil {
		return nil, err
	}
	holds, err := p.lock(ctx, holdsLock)
	if err != nil {
		content()
		return nil, err
	}
	return func() { holds(); content() }, nil
}

// Suspend waits for any pruning, and keeps every node from removing a blob or a commit until resume. Callers take turns.
func (p *Pruner) Suspend(ctx context.Context) (resume func(), _ error) {
	return p.lock(ctx, contentLock)
}

const maxReason = 2000

// Hold places a legal hold. It waits for any pruning, which has chosen its runs already: once it returns, nothing more is lost.
func (p *Pruner) Hold(ctx context.Context, hold domain.Hold) error {
	if hold.Reason = strings.TrimSpace(hold.Reason); hold.Reason == "" || len(hold.Reason) > maxReason {
		return domain.Problemf(domain.CodeInvalid, "a hold needs a reason, of at most %d bytes", maxReason).Then("Name the matter that it is for.")
	}
	unlock, err := p.lock(ctx, holdsLock)
	if err != nil {
		return err
	}
	defer unlock()
	return p.Store.PlaceHold(ctx, hold)
}
