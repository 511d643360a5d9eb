package api

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/domain"
	"agentos/internal/store"
)

const (
	// hintEvery keeps a busy server from making its viewers fetch without pause.
	hintEvery = 250 * time.Millisecond
	// stalledAfter is how long a viewer may take to accept one message.
	stalledAfter = time.Minute
)

// Appended is the data of the stream's message "events".
type Appended struct {
	RunID  string         `json:"runId"`
	Events []domain.Event `json:"events"`
}

// Changed is the data of the stream's message "changed". It says what to fetch again.
type Changed struct {
	All    bool     `json:"all,omitempty" doc:"Anything may have changed. Every connection starts so."`
	Runs   []string `json:"runs,omitempty" doc:"With their goals, tasks, threads and the lists of those."`
	Topics []string `json:"topics,omitempty" enum:"inbox,projects,spend,files,settings,devices,fires,memory"`
}

// hints are the store's topics under the names that the stream gives them.
var hints = map[string]string{
	store.TopicProjects: "projects", store.TopicLedger: "spend", store.TopicFiles: "files", store.TopicSettings: "settings", store.TopicDevices: "devices",
	store.TopicFires: "fires", store.TopicMemory: "memory", store.TopicWorkers: "settings",
}

type streamInput struct {
	Runs        []string `query:"run,explode" maxItems:"256" doc:"A run to follow, as ID:SEQ with the seq of the last event seen."`
	LastEventID string   `header:"Last-Event-ID" doc:"Takes the place of those seqs."`
}

// position is how far a viewer has read one run.
type position struct {
	runID  string
	seq    int64
	behind bool
}

func (in *streamInput) positions() ([]position, error) {
	positions, resumed := make([]position, len(in.Runs)), strings.Split(in.LastEventID, ",")
	invalid := domain.Problemf(domain.CodeInvalid, "the stream's position is not valid").Then("Name each run once, as run=ID:SEQ, and resume with the same runs.")
	if in.LastEventID != "" && len(resumed) != len(in.Runs) {
		return nil, invalid
	}
	for i, run := range in.Runs {
		id, text, _ := strings.Cut(run, ":")
		if in.LastEventID != "" {
			text = resumed[i]
		}
		seq, err := strconv.ParseInt(text, 10, 64)
		if err != nil || seq < 0 || !idShape.MatchString(id) || slices.ContainsFunc(positions, func(p position) bool { return p.runID == id }) {
			return nil, invalid
		}
		positions[i] = position{id, seq, true}
	}
	return positions, nil
}

var idShape = regexp.MustCompile(`^[\w-]+$`)

func (s *Server) streamRoute() {
	op := operation(http.MethodGet, "/stream", "stream", "Follow some runs' events, and hear of every other change")
	op.Description = "Server-sent events, named events, changed and ping. A client that reconnects with Last-Event-ID misses and repeats no run's event."
	schemas := s.api.OpenAPI().Components.Schemas
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{eventStream: {Schema: &huma.Schema{
		OneOf: []*huma.Schema{schemas.Schema(reflect.TypeFor[Appended](), true, ""), schemas.Schema(reflect.TypeFor[Changed](), true, "")},
	}}}}}
	huma.Register(s.api, op, func(ctx context.Context, in *streamInput) (*huma.StreamResponse, error) {
		positions, err := in.positions()
		for i := 0; err == nil && i < len(positions); i++ {
			_, _, err = s.Store.Head(ctx, positions[i].runID)
		}
		if err != nil {
			return nil, s.public(err)
		}
		return streaming(func(w http.ResponseWriter) {
			v := &viewer{Server: s, w: w, control: http.NewResponseController(w), positions: positions, all: true, pending: map[string]bool{}}
			v.serve(ctx)
		}), nil
	})
}

// viewer is one connection to the stream. It reads from the log at its client's pace, so a slow client holds no memory and loses nothing.
type viewer struct {
	*Server
	w         http.ResponseWriter
	control   *http.ResponseController
	positions []position
	// These await the next hint.
	all     bool
	pending map[string]bool
	err     error // the first failure, which ends the stream
}

func (v *viewer) serve(ctx context.Context) {
	followed := map[string]*position{}
	for i := range v.positions {
		followed[v.positions[i].runID] = &v.positions[i]
	}
	watch := v.Store.Watch(func(topic string) bool {
		return followed[topic] != nil || hints[topic] != "" || strings.HasPrefix(topic, store.StatePrefix)
	})
	defer watch.Close()
	defer v.control.SetWriteDeadline(time.Time{}) //nolint:errcheck // the connection may be gone
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	now := make(chan struct{})
	close(now)
	var resting <-chan time.Time // since the last hint
	for {
		topics, lost := watch.Take()
		if (lost || topics[store.TopicDevices]) && !v.stillAdmitted(ctx) {
			return
		}
		for runID, p := range followed {
			p.behind = p.behind || lost || topics[runID]
			delete(topics, runID)
		}
		maps.Copy(v.pending, topics)
		if v.all = v.all || lost; resting == nil && (v.all || len(v.pending) > 0) {
			v.hint()
			resting = time.After(hintEvery)
		}
		ready := watch.Ready()
		if v.catchUp(ctx) {
			ready = now
		}
		if v.err != nil || v.control.Flush() != nil {
			return
		}
		select {
		case <-ready:
		case <-resting:
			resting = nil
		case <-beat.C:
			if !v.stillAdmitted(ctx) {
				return
			}
			v.send("event: ping", struct{}{})
		case <-v.Stopping:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (v *viewer) hint() {
	changed := Changed{All: v.all}
	for _, topic := range slices.Sorted(maps.Keys(v.pending)) {
		if runID, isRun := strings.CutPrefix(topic, store.StatePrefix); isRun {
			changed.Runs = append(changed.Runs, runID)
		} else {
			changed.Topics = append(changed.Topics, hints[topic])
		}
	}
	if len(changed.Runs) > 0 { // a question can be withdrawn by any change to its run
		changed.Topics = append(changed.Topics, "inbox")
	}
	v.all, v.pending = false, map[string]bool{}
	v.send("retry: 1000\nevent: changed", changed)
}

// catchUp sends one batch of each run that is behind, so that a long backlog starves no other. It reports whether any is behind still.
func (v *viewer) catchUp(ctx context.Context) (behind bool) {
	for i := 0; v.err == nil && i < len(v.positions); i++ {
		p := &v.positions[i]
		if !p.behind {
			continue
		}
		var events []domain.Event
		events, v.err = v.Store.Events(ctx, p.runID, p.seq, streamBatch)
		if p.behind = len(events) == streamBatch; len(events) > 0 {
			p.seq = events[len(events)-1].Seq
			v.send("id: "+v.id()+"\nevent: events", Appended{p.runID, events})
		}
		behind = behind || p.behind
	}
	return behind
}

// id is every run's seq, in the order of the request.
func (v *viewer) id() string {
	var id []byte
	for _, p := range v.positions {
		id = append(strconv.AppendInt(id, p.seq, 10), ',')
	}
	return string(id[:len(id)-1])
}

func (v *viewer) send(fields string, data any) {
	if v.err != nil {
		return
	}
	var encoded []byte
	if encoded, v.err = json.Marshal(data); v.err == nil {
		_ = v.control.SetWriteDeadline(time.Now().Add(stalledAfter)) // a failure shows at the write
		_, v.err = fmt.Fprintf(v.w, "%s\ndata: %s\n\n", fields, encoded)
	}
}
