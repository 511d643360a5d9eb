package backend

import (
	"context"
	"io"
	"net/http"

	"agentos/internal/budget"
	"agentos/internal/domain"
)

// Hosted is a Backend whose harness and sandbox are a provider's. The attempt still has a sandbox
// of ours: the source leaves from there, and the work comes back into it. Its Run takes Session.Outpost.
type Hosted interface {
	Backend
	// Recall stops what Run left at the provider, books what that has cost, and hands over the work. It
	// follows every Run that has lodged anything, also after a crash, and may be repeated.
	Recall(ctx context.Context, o Outpost, sandbox Sandbox, env []string) error
	// Dismantle deletes all that is left at the provider. It may be repeated.
	Dismantle(ctx context.Context, o Outpost) error
}

// Outpost is what a hosted backend needs in place of the doors.
type Outpost struct {
	BaseURL, Key string
	Client       *http.Client
	Price        budget.Price
	Checkouts    []domain.Checkout
	From         domain.Commits
	Remote       domain.Remote // as lodged so far
	Purse        Purse

	// The fields below are set only for Run.
	Hosts     []string // that it is granted
	Variables map[string]string
	Tools     http.Handler // the tools door
	// Lodge stores the names of what has been made at the provider.
	Lodge func(domain.Remote) error
	// Heard takes all that the provider sends, as a sign of life and against the limit on output.
	Heard io.Writer
	// Trouble and Spent say why the harness is about to fail, if that is not its own fault.
	Trouble func(domain.Trouble)
	Spent   func(message string)
}

// Purse is the ledger, for a service that reports its spend as a running total.
type Purse interface {
	// Hold reserves the most that can be spent until the next Book. room is as after the call.
	Hold(ctx context.Context, worst budget.Amount) (held bool, room budget.Room, err error)
	// Book settles what is held at the part of total that is not booked yet.
	Book(ctx context.Context, total domain.Charge) error
	// Settled returns a channel that is closed at the next settlement in any budget.
	Settled() <-chan struct{}
}
