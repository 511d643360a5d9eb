// Package api is the HTTP API. The CLI uses nothing else.
package api

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/files"
	"agentos/internal/gateway/outside"
	"agentos/internal/intake"
	"agentos/internal/learn"
	"agentos/internal/postmortem"
	"agentos/internal/project"
	"agentos/internal/proof"
	"agentos/internal/redact"
	"agentos/internal/secret"
	"agentos/internal/settings"
	"agentos/internal/store"
	"agentos/internal/trigger"
)

// Prefix starts the path of every route of the API proper.
const Prefix = "/api/v1"

// MaxBody bounds a request's body.
const MaxBody = 4 << 20

// Server holds what the routes need.
type Server struct {
	Store       *store.Store
	Engine      *engine.Engine
	Intake      *intake.Intake
	Projects    *project.Service
	Vault       *secret.Vault
	Files       *files.Service
	Outside     *outside.Dialer
	Proofs      *proof.Service
	Routines    *trigger.Service
	Lessons     *learn.Service
	Postmortems *postmortem.Service
	Redactor    *redact.Redactor
	Version     string
	// LocalToken is an operator's token that is not in the database.
	LocalToken string
	// Transcript decrypts a checkpoint.
	Transcript func(domain.Artifact) (func(io.Writer) error, error)
	// Stop asks the server to shut down, and Stopping is closed when it begins to.
	Stop     func()
	Stopping <-chan struct{}
	Now      func() time.Time
	Web
	Machines

	api huma.API
}

// Handler returns all routes, behind authentication.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	s.register(mux)
	s.machineRoutes(mux)
	hooks := s.hooks()
	mux.HandleFunc("POST /hooks/{project}/{trigger}", hooks)
	mux.HandleFunc("POST /hooks/{project}/github/{repo}", hooks)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"status":"ok"}` + "\n"))
	})
	mux.Handle("/", s.app())
	mux.HandleFunc("/api/", noRoute)
	return s.authenticated(textual(s.repeatable(mux)))
}

// OpenAPI returns the document that describes the routes.
func OpenAPI() *huma.OpenAPI {
	s := &Server{}
	s.register(http.NewServeMux())
	return s.api.OpenAPI()
}

func (s *Server) register(mux *http.ServeMux) {
	useOurErrors()
	config := huma.DefaultConfig("AgentOS", "1")
	config.Info.Description = "Mutations honour Idempotency-Key. Errors follow RFC 9457, with a stable code and a next step."
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = Prefix+"/openapi", "", "", nil
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[domain.Money](), reflect.TypeFor[float64]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[settings.Dollars](), reflect.TypeFor[float64]())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	s.api = humago.New(mux, config)
	s.goalRoutes()
	s.taskRoutes()
	s.agentRoutes()
	s.runRoutes()
	s.eventRoutes()
	s.sessionRoutes()
	s.inboxRoutes()
	s.tokenRoutes()
	s.serverRoutes()
	s.projectRoutes()
	s.secretRoutes()
	s.fileRoutes()
	s.connectionRoutes()
	s.proofRoutes()
	s.memoryRoutes()
	s.bundleRoutes()
	s.routingRoutes()
	s.webRoutes()
}

// reply is a response with a JSON body.
type reply[T any] struct{ Body T }

// Done is the answer of a mutation that has nothing to show.
type Done struct {
	OK bool `json:"ok"`
}

// Brought is the body of a request that only brings the caller's environment.
type Brought struct {
	Local intake.Local `json:"local,omitempty" doc:"As for a goal."`
}

// ByID is the input of a route with nothing but an id in its path.
type ByID struct {
	ID string `path:"id" pattern:"^[\\w-]+$"`
}

// InProject is the input of a route under /projects/{project}.
type InProject struct {
	Project string `path:"project" pattern:"^[\\w-]+$"`
}

// Named is the input of a route about one entry of a project.
type Named struct {
	InProject
	Name string `path:"name" pattern:"^[\\w-]+$"`
}

// Paged is the input of a list.
type Paged struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"500"`
	Cursor string `query:"cursor" pattern:"^[\\w.-]*$" doc:"The next of the page before."`
}

func operation(method, path, id, summary string) huma.Operation {
	return huma.Operation{Method: method, Path: Prefix + path, OperationID: id, Summary: summary, MaxBodyBytes: MaxBody + 1, BodyReadTimeout: time.Minute}
}

// creation is a POST that answers 201.
func creation(path, id, summary string) huma.Operation {
	op := operation(http.MethodPost, path, id, summary)
	op.DefaultStatus = http.StatusCreated
	return op
}

// route registers a handler that answers with JSON.
func route[In, Out any](s *Server, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.public(err)
		}
		return &reply[Out]{out}, nil
	})
}

// download registers a route that streams content. prepare's failure is an error response, and a later one cuts the connection.
func download[In any](s *Server, op huma.Operation, contentType string, prepare func(context.Context, *In) (func(io.Writer) error, error)) {
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{contentType: {}}}}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		write, err := prepare(ctx, in)
		if err != nil {
			return nil, s.public(err)
		}
		return &huma.StreamResponse{Body: func(response huma.Context) {
			response.SetHeader("Content-Type", contentType)
			if err := write(response.BodyWriter()); err != nil {
				s.cutOff(err)
			}
		}}, nil
	})
}

// all makes a page of a list that is never long.
func all[T any](items []T, err error) (store.Page[T], error) {
	return store.Page[T]{Items: append([]T{}, items...)}, err
}
