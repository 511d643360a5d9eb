package managed

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"
)

// A request that fails for a passing reason is repeated with growing pauses, for patience in all.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 15 * time.Second
	patience     = 5 * time.Minute
)

func unreachable(err error) bool {
	return errors.As(err, new(net.Error)) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

func passing(err error) bool {
	if failure, answered := errors.AsType[*anthropic.Error](err); answered {
		// An error in the middle of a stream has the stream's own status.
		return failure.StatusCode >= http.StatusInternalServerError || failure.StatusCode == http.StatusOK
	}
	return unreachable(err)
}

// persist repeats try until it succeeds or fails for good. A try that reports progress starts the patience afresh.
func persist(ctx context.Context, try func() (progress bool, err error)) error {
	for pause, since := firstPause, time.Now(); ; pause = min(2*pause, longestPause) {
		progress, err := try()
		if progress {
			pause, since = firstPause, time.Now()
		}
		if err == nil || !passing(err) || time.Since(since) > patience {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// listen sends each of the session's events once, in order, until ctx ends. A stream replays nothing, so each
// time that one is opened the events so far are listed too. opened is closed once no event can be missed.
func (r *run) listen(ctx context.Context, opened chan<- struct{}, events chan<- gjson.Result) error {
	seen := map[string]bool{}
	return persist(ctx, func() (progress bool, _ error) {
		pass := func(raw string) {
			event := gjson.Parse(raw)
			if id := event.Get("id").Str; id != "" && !seen[id] {
				seen[id], progress = true, true
				select {
				case events <- event:
				case <-ctx.Done():
				}
			}
		}
		stream := r.api.Sessions.Events.StreamEvents(ctx, r.Remote.Session, anthropic.BetaSessionEventStreamParams{})
		defer stream.Close()
		if err := stream.Err(); err != nil {
			return false, err
		}
		listed := r.api.Sessions.Events.ListAutoPaging(ctx, r.Remote.Session, anthropic.BetaSessionEventListParams{})
		for listed.Next() {
			pass(listed.Current().RawJSON())
		}
		if err := listed.Err(); err != nil {
			return progress, err
		}
		if opened != nil {
			close(opened)
			opened = nil
		}
		for stream.Next() {
			pass(stream.Current().RawJSON())
		}
		// The service answered, so a quiet session is no outage.
		if err := stream.Err(); err != nil {
			return true, err
		}
		return true, io.EOF
	})
}

func (s *service) send(ctx context.Context, event anthropic.BetaManagedAgentsEventParamsUnion) error {
	return persist(ctx, func() (bool, error) {
		_, err := s.api.Sessions.Events.Send(ctx, s.Remote.Session, anthropic.BetaSessionEventSendParams{Events: []anthropic.BetaManagedAgentsEventParamsUnion{event}})
		return false, err
	})
}

func (s *service) say(ctx context.Context, text string) error {
	return s.send(ctx, anthropic.BetaManagedAgentsEventParamsUnion{OfUserMessage: &anthropic.BetaManagedAgentsUserMessageEventParams{
		Content: []anthropic.BetaManagedAgentsUserMessageEventParamsContentUnion{{OfText: &anthropic.BetaManagedAgentsTextBlockParam{Text: text}}},
	}})
}
