package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"reflect"
	"slices"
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

// OfTypes is part of the input of a list of events.
type OfTypes struct {
	Types []domain.EventType `query:"type" maxItems:"32" doc:"Only events of these types."`
}

type listEvents struct {
	ByID
	OfTypes
	Limit       int    `query:"limit" default:"200" minimum:"1" maximum:"1000"`
	Cursor      int64  `query:"cursor" minimum:"0" doc:"The seq of the last event seen."`
	Before      int64  `query:"before" minimum:"0" doc:"In place of a cursor: the events that lead up to this seq."`
	Tail        bool   `query:"tail" doc:"In place of a cursor: the newest events."`
	Attempt     string `query:"attempt" pattern:"^[\\w-]*$" doc:"Only this attempt's events."`
	LastEventID int64  `header:"Last-Event-ID" minimum:"0" doc:"The cursor, as an event stream's client sends it."`
	Accept      string `header:"Accept"`
}

type listActivity struct {
	Paged
	OfTypes
	Project string `query:"project" pattern:"^[\\w-]*$"`
}

func (s *Server) eventRoutes() {
	op := operation(http.MethodGet, "/runs/{id}/events", "listEvents", "List a run's events, oldest first, or follow them")
	op.Description = "With `Accept: text/event-stream` the events are streamed until the run is completed or cancelled, or the attempt that is asked for has ended. " +
		"Each has its seq as its id, so a client that reconnects misses and repeats none."
	schemas := s.api.OpenAPI().Components.Schemas
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{
		"application/json": {Schema: schemas.Schema(reflect.TypeFor[store.EventPage](), true, "")},
		eventStream:        {Schema: schemas.Schema(reflect.TypeFor[domain.Event](), true, "")},
	}}}
	route(s, operation(http.MethodGet, "/activity", "listActivity", "List the milestones of all runs, newest first"), func(ctx context.Context, in *listActivity) (store.Page[store.Activity], error) {
		return s.Store.Activity(ctx, store.Filter{Project: in.Project, Cursor: in.Cursor, Limit: in.Limit}, in.Types)
	})
	huma.Register(s.api, op, func(ctx context.Context, in *listEvents) (*huma.StreamResponse, error) {
		query := store.EventQuery{RunID: in.ID, AttemptID: in.Attempt, Types: in.Types, After: max(in.Cursor, in.LastEventID), Before: in.Before, Limit: in.Limit}
		if strings.Contains(in.Accept, eventStream) {
			if _, _, err := s.Store.Head(ctx, in.ID); err != nil {
				return nil, s.public(err)
			}
			return streaming(func(w http.ResponseWriter) { s.stream(ctx, w, query) }), nil
		}
		if in.Tail {
			query.Before = math.MaxInt64
		}
		if query.After > 0 && query.Before > 0 {
			return nil, s.public(domain.Problemf(domain.CodeInvalid, "a page goes forwards from a cursor, or backwards").Then("Give one of cursor, before and tail."))
		}
		page, err := s.Store.EventPage(ctx, query)
		if err != nil {
			return nil, s.public(err)
		}
		return &huma.StreamResponse{Body: func(response huma.Context) {
			response.SetHeader("Content-Type", "application/json")
			_ = json.NewEncoder(response.BodyWriter()).Encode(page) // the client may be gone
		}}, nil
	})
}

func streaming(write func(http.ResponseWriter)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(response huma.Context) {
		response.SetHeader("Content-Type", eventStream)
		response.SetHeader("X-Accel-Buffering", "no")
		write(response.BodyWriter().(http.ResponseWriter))
	}}
}

// stream reads from the log at the client's pace, so a slow client holds no memory and loses nothing.
func (s *Server) stream(ctx context.Context, w http.ResponseWriter, q store.EventQuery) {
	controller := http.NewResponseController(w)
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for {
		changed, ended := s.Store.Next(q.RunID), false
		// An attempt's end is read before the head, so that its last events are sent.
		if q.AttemptID != "" {
			a, err := s.Store.Session(ctx, q.AttemptID)
			ended = err == nil && !a.Live()
		}
		last, status, err := s.Store.Head(ctx, q.RunID)
		for err == nil && q.After < last {
			q.After, err = s.send(ctx, w, q)
		}
		if err != nil || controller.Flush() != nil || status.Final() || ended {
			return
		}
		select {
		case <-changed:
		case <-beat.C:
			if !s.stillAdmitted(ctx) {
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

func (s *Server) send(ctx context.Context, w io.Writer, q store.EventQuery) (after int64, _ error) {
	events, err := s.Store.Events(ctx, q.RunID, q.After, streamBatch)
	if err == nil && len(events) == 0 {
		return q.After, io.EOF // the run was deleted under a slow client
	}
	for i := 0; err == nil && i < len(events); i++ {
		after = events[i].Seq
		if q.AttemptID != "" && events[i].AttemptID != q.AttemptID || len(q.Types) > 0 && !slices.Contains(q.Types, events[i].Type) {
			continue
		}
		var data []byte
		if data, err = json.Marshal(events[i]); err == nil {
			_, err = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", after, data)
		}
	}
	return max(after, q.After), err
}
