package evaluate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"agentos/internal/domain"
	"agentos/internal/grade"
	"agentos/internal/link"
	"agentos/internal/workspace"
)

const (
	// startWithin is how long an app may take to answer.
	startWithin   = 2 * time.Minute
	probeInterval = 100 * time.Millisecond
)

// probe judges the answer at a criterion's address. It starts the app first if there is one, and ends it afterwards.
func (x *examination) probe(ctx context.Context, sandbox *workspace.Sandbox, c domain.Criterion, seen *observation, log io.Writer) (grade.Finding, error) {
	e := c.Evaluator
	var app sync.WaitGroup
	defer app.Wait()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if e.Command != "" {
		app.Go(func() {
			// Exit status 0 is an app that has put itself in the background.
			if code, err := sandbox.Shell(running, sandbox.Dir, e.Command, log); err == nil && code != 0 {
				stop(fmt.Errorf("its command exited with status %d", code))
			}
		})
	}
	answer, err := awaitAnswer(running, sandbox, e)
	switch {
	case errors.Is(err, link.ErrLost) || ctx.Err() != nil:
		return grade.Finding{}, errors.Join(err, context.Cause(ctx))
	case err != nil:
		return grade.Finding{Summary: "it did not answer: " + domain.Headline(err.Error(), 200)}, nil
	}
	seen.document = answer.Body
	if e.Screenshot {
		var picture bytes.Buffer
		if err := sandbox.Screenshot(ctx, e.URL, &picture); err != nil {
			x.job.Log.Warn("no picture of %s could be taken: %s", e.URL, domain.Clip(err.Error(), 300))
		} else {
			seen.picture = picture.Bytes()
		}
	}
	return grade.HTTP(c, answer.Status, answer.Body, answer.Took), nil
}

// awaitAnswer asks a deployment once, and an app until it is up.
func awaitAnswer(ctx context.Context, sandbox *workspace.Sandbox, e domain.Evaluator) (workspace.Answer, error) {
	patience := time.After(startWithin)
	for {
		answer, err := sandbox.Fetch(ctx, e.URL)
		if e.Command == "" || errors.Is(err, link.ErrLost) || err == nil && answer.Status != http.StatusServiceUnavailable {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return answer, context.Cause(ctx)
		case <-patience:
			return answer, err
		case <-time.After(probeInterval):
		}
	}
}
