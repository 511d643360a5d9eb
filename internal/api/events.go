package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/domain"
	"agentos/internal/store"
)

const (
	eventStream = "text/event-stream"
	// streamBatch bounds a stream's memory, at 64 KiB an event.
	streamBatch = 256
	heartbeat   = 15 * time.Second
)

type listEvents struct {
	ByID
	Limit       int    `query:"limit" default:"200" minimum:"1" maximum:"1000"`
	Cursor      int64  `query:"cursor" minimum:"0" doc:"The seq of the last event seen."`
	LastEventID int64  `header:"Last-Event-ID" minimum:"0" doc:"The same, as an event stream's client sends it."`
	Accept      string `header:"Accept"`
}

func (s *Server) eventRoutes() {
	op := operation(http.MethodGet, "/runs/{id}/events", "listEvents", "List a run's events, oldest first, or follow them")
	op.Description = "With `Accept: text/event-stream` the events are streamed until the run is completed or cancelled. " +
		"Each has its seq as its id, so a client that reconnects misses and repeats none."
	schemas := s.api.OpenAPI().Components.Schemas
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{
		"application/json": {Schema: schemas.Schema(reflect.TypeFor[store.Page[domain.Event]](), true, "")},
		eventStream:        {Schema: schemas.Schema(reflect.TypeFor[domain.Event](), true, "")},
	}}}
	huma.Register(s.api, op, func(ctx context.Context, in *listEvents) (*huma.StreamResponse, error) {
		after := max(in.Cursor, in.LastEventID)
		last, _, err := s.Store.Head(ctx, in.ID)
		if err != nil {
			return nil, s.public(err)
		}
		if strings.Contains(in.Accept, eventStream) {
			return &huma.StreamResponse{Body: func(response huma.Context) {
				response.SetHeader("Content-Type", eventStream)
				response.SetHeader("X-Accel-Buffering", "no")
				s.stream(ctx, response.BodyWriter().(http.ResponseWriter), in.ID, after)
			}}, nil
		}
		page := store.Page[domain.Event]{}
		if page.Items, err = s.Store.Events(ctx, in.ID, after, in.Limit); err != nil {
			return nil, s.public(err)
		}
		if n := len(page.Items); n > 0 && page.Items[n-1].Seq < last {
			page.Next = strconv.FormatInt(page.Items[n-1].Seq, 10)
		}
		return &huma.StreamResponse{Body: func(response huma.Context) {
			response.SetHeader("Content-Type", "application/json")
			_ = json.NewEncoder(response.BodyWriter()).Encode(page) // the client may be gone
		}}, nil
	})
}

// stream reads from the log at the client's pace, so a slow client holds no memory and loses nothing.
func (s *Server) stream(ctx context.Context, w http.ResponseWriter, runID string, after int64) {
	controller := http.NewResponseController(w)
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for {
		changed := s.Store.Next(runID)
		last, status, err := s.Store.Head(ctx, runID)
		for err == nil && after < last {
			after, err = s.send(ctx, w, runID, after)
		}
		if err != nil || controller.Flush() != nil || status.Final() {
			return
		}
		select {
		case <-changed:
		case <-beat.C:
			if _, err := s.identify(ctx, callerOf(ctx).secret); err != nil {
				return
			}
			_, _ = io.WriteString(w, ": still here\n\n") // a failure shows at the flush
		case <-s.Stopping:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) send(ctx context.Context, w io.Writer, runID string, after int64) (int64, error) {
	events, err := s.Store.Events(ctx, runID, after, streamBatch)
	for i := 0; err == nil && i < len(events); i++ {
		var data []byte
		if data, err = json.Marshal(events[i]); err == nil {
			after = events[i].Seq
			_, err = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", after, data)
		}
	}
	return after, err
}
