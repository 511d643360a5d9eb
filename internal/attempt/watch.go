package attempt

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/workspace"
)

// watched is a sandbox as its harness's backend sees it. It ends the attempt when
// the agent falls silent or floods its output, or the sandbox has had its time.
type watched struct {
	*workspace.Sandbox
	settings Settings
	end      context.CancelCauseFunc
	idle     *time.Timer
	lifetime *time.Timer
	printed  atomic.Int64
}

func watch(sandbox *workspace.Sandbox, settings Settings, end context.CancelCauseFunc) *watched {
	silent := &Ending{Reason: domain.EndIdle, Cause: fmt.Sprintf("the agent showed no sign of life for %s", domain.Duration(settings.Idle))}
	expired := &Ending{Reason: domain.EndExpired, Cause: fmt.Sprintf("its sandbox reached the lifetime limit of %s", domain.Duration(settings.Lifetime))}
	return &watched{
		Sandbox: sandbox, settings: settings, end: end,
		idle: time.AfterFunc(settings.Idle, func() { end(silent) }), lifetime: time.AfterFunc(settings.Lifetime, func() { end(expired) }),
	}
}

func (w *watched) touch() { w.idle.Reset(w.settings.Idle) }

// print counts bytes of output.
func (w *watched) print(n int) error {
	if w.touch(); w.printed.Add(int64(n)) > w.settings.OutputBytes {
		flood := &Ending{Reason: domain.EndLimit, Cause: "the agent passed the sandbox's limit on output"}
		w.end(flood)
		return flood
	}
	return nil
}

func (w *watched) stop() {
	w.idle.Stop()
	w.lifetime.Stop()
}

// Run implements backend.Sandbox.
func (w *watched) Run(ctx context.Context, c link.Command) (int, error) {
	shared := c.Stdout == c.Stderr
	c.Stdout, c.Stderr = &meter{w, c.Stdout}, &meter{w, c.Stderr}
	if shared {
		c.Stderr = c.Stdout
	}
	return w.Sandbox.Run(ctx, c)
}

type meter struct {
	watched *watched
	to      io.Writer // may be nil
}

func (m *meter) Write(p []byte) (int, error) {
	if err := m.watched.print(len(p)); err != nil {
		return 0, err
	}
	if m.to == nil {
		return len(p), nil
	}
	return m.to.Write(p)
}
