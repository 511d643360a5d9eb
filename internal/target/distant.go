package target

import (
	"context"
	"errors"
)

// DraftPrefix starts the name of a volume that is of no use once its sandbox has ended.
const DraftPrefix = "draft-"

// Distant is a Target at the other end of a link that can break. Its sandboxes end with the link, and its volumes stay.
type Distant interface {
	// Attend reports false if this node has no link now. Otherwise end is called, until leave, with ErrLeaving
	// or ErrUnlinked. The latter comes before any error that the loss causes, so none is taken for a sandbox's own.
	Attend(end func(cause error)) (leave func(), linked bool)
	// Await returns once this node has a link. It fails with ErrGone, or with Elsewhere.
	Await(ctx context.Context) error
}

// What can become of a Distant target.
var (
	ErrUnlinked = errors.New("the link to its worker was lost")
	ErrLeaving  = errors.New("its worker is shutting down")
	ErrGone     = errors.New("its worker has stayed away")
)

// Elsewhere names the node that must go on with a Distant target's work. For a server that is stopping, it is that server.
type Elsewhere struct{ Node string }

func (e Elsewhere) Error() string { return "its worker is linked to the node " + e.Node }
