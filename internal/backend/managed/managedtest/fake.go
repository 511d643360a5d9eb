// Package managedtest is a fake of Claude Managed Agents, written from the types and comments of Anthropic's Go SDK.
// Its model is a script, and its sandboxes are real ones with no network. It shows that the backend agrees
// with the SDK, and not that the SDK's comments are the whole truth about the service.
package managedtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

const beta = "managed-agents-2026-04-01"

type object = map[string]any

// Service is the fake. Set its fields before its first request.
type Service struct {
	URL    string
	Script Script
	// StreamLength, unless zero, cuts each stream after so many events.
	StreamLength int

	t   testing.TB
	key string

	mu       sync.Mutex // guards the fields below, and all sessions
	changed  *sync.Cond
	closed   bool
	ids      int
	made     map[string]gjson.Result // agents and environments that have not been archived or deleted
	files    map[string]file
	sessions map[string]*session
	billed   domain.Money
	received []Received
	working  sync.WaitGroup
}

type file struct {
	name, scope string
	content     []byte
	at          time.Time
}

// Received is a request that the fake has had.
type Received struct {
	Route string // such as "POST /v1/sessions"
	Body  string
}

// New starts a service that takes key. It passes requests for other parts of the API on to rest.
func New(t testing.TB, key string, script Script, rest http.Handler) *Service {
	s := &Service{Script: script, t: t, key: key, made: map[string]gjson.Result{}, files: map[string]file{}, sessions: map[string]*session{}}
	s.changed = sync.NewCond(&s.mu)
	mux := http.NewServeMux()
	mux.Handle("/", rest)
	for pattern, handle := range map[string]func(*http.Request, gjson.Result) (int, any){
		"POST /v1/files": s.upload, "GET /v1/files": s.listFiles, "GET /v1/files/{id}/content": s.download, "DELETE /v1/files/{id}": s.deleteFile,
		"POST /v1/agents": s.create("agent", "name", "model.id"), "POST /v1/agents/{id}/archive": s.remove,
		"POST /v1/environments": s.create("env", "name", "config.networking.type"), "DELETE /v1/environments/{id}": s.remove,
		"POST /v1/sessions": s.newSession, "GET /v1/sessions/{id}": s.onSession((*session).show), "POST /v1/sessions/{id}": s.onSession((*session).update),
		"DELETE /v1/sessions/{id}": s.onSession((*session).delete), "POST /v1/sessions/{id}/events": s.onSession((*session).receive),
		"GET /v1/sessions/{id}/events": s.onSession((*session).list),
	} {
		mux.HandleFunc(pattern, s.serve(handle))
	}
	mux.HandleFunc("GET /v1/sessions/{id}/events/stream", s.stream)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		s.mu.Lock()
		s.closed = true
		for _, each := range s.sessions {
			each.interrupt()
		}
		s.mu.Unlock()
		s.changed.Broadcast()
		server.Close()
		s.working.Wait()
	})
	s.URL = server.URL
	return s
}

// Billed is the list cost of all sessions so far.
func (s *Service) Billed() domain.Money {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.billed
}

// Left lists all that has been made and not removed.
func (s *Service) Left() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(slices.Collect(maps.Keys(s.made)), slices.Collect(maps.Keys(s.files)), slices.Collect(maps.Keys(s.sessions)))
}

// Bodies returns the bodies of the requests on a route, or on all with none.
func (s *Service) Bodies(route string) (bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.received {
		if route == "" || r.Route == route {
			bodies = append(bodies, r.Body)
		}
	}
	return bodies
}

func failure(status int, kind, message string) (int, any) {
	return status, object{"type": "error", "error": object{"type": kind, "message": message}}
}

func notFound() (int, any) { return failure(http.StatusNotFound, "not_found_error", "not found") }

func invalid(message string) (int, any) {
	return failure(http.StatusBadRequest, "invalid_request_error", message)
}

func (s *Service) refusal(r *http.Request) (int, any) {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+s.key:
		return failure(http.StatusUnauthorized, "authentication_error", "invalid key")
	case (!strings.HasPrefix(r.URL.Path, "/v1/files") || r.URL.Query().Has("scope_id")) && !strings.Contains(strings.Join(r.Header.Values("Anthropic-Beta"), ","), beta):
		return invalid("the beta header is missing")
	}
	return 0, nil
}

func (s *Service) serve(handle func(*http.Request, gjson.Result) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut body is an invalid one
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.mu.Lock()
		s.received = append(s.received, Received{r.Pattern, string(body)})
		status, answer := s.refusal(r)
		if status == 0 {
			status, answer = handle(r, gjson.ParseBytes(body))
		}
		content, isFile := answer.([]byte)
		if !isFile {
			content, _ = json.Marshal(answer) // plain data
			w.Header().Set("Content-Type", "application/json")
		}
		s.mu.Unlock()
		s.changed.Broadcast()
		w.WriteHeader(status)
		_, _ = w.Write(content)
	}
}

func (s *Service) newID(prefix string) string {
	s.ids++
	return fmt.Sprintf("%s_%06d", prefix, s.ids)
}

func (s *Service) create(prefix string, required ...string) func(*http.Request, gjson.Result) (int, any) {
	return func(_ *http.Request, body gjson.Result) (int, any) {
		for _, path := range required {
			if body.Get(path).Str == "" {
				return invalid(path + " is required")
			}
		}
		for _, tool := range body.Get(`tools.#(type=="custom")#`).Array() {
			if tool.Get("description").Str == "" || tool.Get("input_schema.type").Str != "object" {
				return invalid("a custom tool needs a description and an object's schema")
			}
		}
		id := s.newID(prefix)
		s.made[id] = body
		return http.StatusOK, object{"id": id}
	}
}

func (s *Service) remove(r *http.Request, _ gjson.Result) (int, any) {
	id := r.PathValue("id")
	if !s.made[id].Exists() {
		return notFound()
	}
	delete(s.made, id)
	return http.StatusOK, object{"id": id}
}

func (s *Service) upload(r *http.Request, _ gjson.Result) (int, any) {
	part, header, err := r.FormFile("file")
	if err != nil {
		return invalid(err.Error())
	}
	defer part.Close()
	content, _ := io.ReadAll(part) // it is in memory or in a file
	id := s.newID("file")
	s.files[id] = file{name: header.Filename, content: content}
	return http.StatusOK, object{"id": id}
}

// page answers a list two items at a time, so that paging is always needed.
func page(r *http.Request, items []object) (int, any) {
	from, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get("page"), "page_"))
	to := min(len(items), from+2)
	answer := object{"data": items[min(from, to):to], "next_page": nil}
	if to < len(items) {
		answer["next_page"] = fmt.Sprint("page_", to)
	}
	return http.StatusOK, answer
}

func (s *Service) listFiles(r *http.Request, _ gjson.Result) (int, any) {
	items := []object{}
	for _, id := range slices.Sorted(maps.Keys(s.files)) {
		if f := s.files[id]; f.scope == r.URL.Query().Get("scope_id") {
			items = append(items, object{"id": id, "type": "file", "filename": f.name, "size_bytes": len(f.content), "created_at": f.at, "downloadable": true})
		}
	}
	return page(r, items)
}

func (s *Service) download(r *http.Request, _ gjson.Result) (int, any) {
	if f, exists := s.files[r.PathValue("id")]; exists && f.scope != "" {
		return http.StatusOK, f.content
	}
	return notFound()
}

func (s *Service) deleteFile(r *http.Request, _ gjson.Result) (int, any) {
	id := r.PathValue("id")
	if _, exists := s.files[id]; !exists {
		return notFound()
	}
	delete(s.files, id)
	return http.StatusOK, object{"id": id}
}

// index makes a file of each of a session's outputs that is new or has changed.
func (s *Service) index(of *session) {
	paths, _ := filepath.Glob(filepath.Join(of.dir, "session/outputs/*")) // the pattern is sound
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil && string(content) != of.indexed[path] {
			of.indexed[path], s.files[s.newID("file")] = string(content), file{filepath.Base(path), of.id, content, time.Now()}
		}
	}
}

// stream replays nothing.
func (s *Service) stream(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	of := s.sessions[r.PathValue("id")]
	if status, _ := s.refusal(r); status != 0 || of == nil {
		w.WriteHeader(cmp.Or(status, http.StatusNotFound))
		return
	}
	s.received = append(s.received, Received{Route: r.Pattern})
	w.Header().Set("Content-Type", "text/event-stream")
	for next, sent := len(of.events), 0; !s.closed && !of.deleted && r.Context().Err() == nil; s.changed.Wait() {
		for ; next < len(of.events); next, sent = next+1, sent+1 {
			if s.StreamLength > 0 && sent == s.StreamLength {
				panic(http.ErrAbortHandler)
			}
			data, _ := json.Marshal(of.events[next]) // plain data
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", of.events[next]["type"], data)
			w.(http.Flusher).Flush()
		}
		w.(http.Flusher).Flush()
	}
}
