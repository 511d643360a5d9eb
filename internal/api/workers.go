package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/target"
	"agentos/internal/target/worker"
)

// Machines is the part of a Server that has to do with its workers and with running it as a service.
type Machines struct {
	Workers *worker.Hub
	Metrics http.Handler
	// Installed tells a cluster's other nodes of a harness.
	Installed func(backend string) error
}

// MetricsPath is the one route that a token for metrics opens.
const MetricsPath = "/metrics"

// TargetStatus is a place where sandboxes run, as it stands.
type TargetStatus struct {
	Name     string       `json:"name"`
	Kind     string       `json:"kind"`
	State    string       `json:"state" enum:"ready,broken,draining,offline,disabled"`
	Detail   string       `json:"detail"`
	Next     string       `json:"next,omitempty" doc:"The fix or, if it is ready, what would be better still."`
	Running  int          `json:"running"`
	Capacity int          `json:"capacity,omitempty" doc:"Absent if there is no limit."`
	Runner   string       `json:"runner" enum:"local,cloud"`
	Region   string       `json:"region,omitempty"`
	Labels   []string     `json:"labels,omitempty"`
	PerHour  domain.Money `json:"pricePerHourUsd,omitempty"`
	// The rest is a worker's.
	Tools   []string  `json:"tools,omitempty"`
	Version string    `json:"version,omitempty"`
	Node    string    `json:"node,omitempty" doc:"That has its link."`
	SeenAt  time.Time `json:"seenAt,omitzero"`
}

func (s *Server) machineRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET "+worker.Path, func(w http.ResponseWriter, r *http.Request) { s.Workers.Admit(w, r, callerOf(r.Context()).token) })
	mux.Handle("GET "+MetricsPath, s.Metrics)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		status, code := "ready", http.StatusOK
		select {
		case <-s.Stopping:
			status, code = "stopping", http.StatusServiceUnavailable
		default:
			if s.Store.Ping(ctx) != nil {
				status, code = "no database", http.StatusServiceUnavailable
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = w.Write([]byte(`{"status":"` + status + `"}` + "\n"))
	})
}

// opens refuses a token that is not for the path.
func opens(token domain.Token, path string) error {
	switch {
	case token.Worker != "" && path != worker.Path:
		return domain.Problemf(domain.CodeDenied, "a worker's token opens nothing but its link").Then("Use an operator's: agentos token create")
	case token.Worker == "" && path == worker.Path:
		return domain.Problemf(domain.CodeDenied, "this is not a worker's token").Then("Make one on the server with: agentos token create --worker NAME")
	case token.Metrics && path != MetricsPath:
		return domain.Problemf(domain.CodeDenied, "this token opens nothing but %s", MetricsPath).Then("Use an operator's: agentos token create")
	}
	return nil
}

// checkWorker refuses a token for a worker that could not be told from another target.
func (s *Server) checkWorker(request TokenRequest) error {
	if request.Worker == "" {
		return nil
	}
	if request.Metrics {
		return domain.Problemf(domain.CodeInvalid, "a token is for a worker or for metrics, and not both").Then("Make one for each.")
	}
	if taken, err := s.Intake.Places.Get(request.Worker); err == nil && taken.Kind != worker.Kind {
		return domain.Problemf(domain.CodeConflict, "there is a target %q already", request.Worker).Then("Choose another name.")
	}
	return worker.CheckOffer(request.Worker, domain.Offer{Capacity: 1})
}

// targets tries each target but the workers, which tried their own before they came.
func (s *Server) targets(ctx context.Context, _ *struct{}) (store.Page[TargetStatus], error) {
	leases, err := s.Store.Leases(ctx)
	running := map[string]int{}
	for _, l := range leases {
		if !l.Queued {
			running[l.Target]++
		}
	}
	var statuses []TargetStatus
	workers, current := s.Workers.Statuses(), s.Intake.Settings.Current()
	for _, place := range s.Intake.Places() {
		t := TargetStatus{
			Name: place.Name, Kind: place.Kind, State: "ready", Running: running[place.Name], Capacity: place.Capacity,
			Runner: place.Runner, Region: place.Region, Labels: place.Labels, PerHour: place.PerHour,
		}
		if place.OnNode && t.Capacity == 0 {
			t.Capacity = current.Concurrency
		}
		at := slices.IndexFunc(workers, func(w worker.Status) bool { return w.Name == place.Name })
		switch _, distant := place.Target.(target.Distant); {
		case current.Targets[place.Name].Disabled:
			t.State, t.Detail = "disabled", "the settings keep new work off it"
		case !distant:
			found := s.Intake.Try(ctx, place)
			if t.Detail, t.Next = s.Redactor.String(found.Detail), found.Next; !found.OK {
				t.State = "broken"
			}
		case at >= 0:
			t.describe(workers[at])
		}
		statuses = append(statuses, t)
	}
	return all(statuses, err)
}

func (t *TargetStatus) describe(w worker.Status) {
	t.Tools, t.Version, t.Node, t.SeenAt, t.Detail = w.Offer.Tools, w.Offer.Version, w.Node, w.SeenAt, w.Offer.Sandbox+" on "+w.Offer.Arch
	switch {
	case w.SeenAt.IsZero():
		t.State, t.Detail, t.Next = "offline", "it has never been linked", "Start it on its machine with: agentos worker URL"
	case w.Node == "":
		t.State = "offline"
	case w.Offer.Draining:
		t.State = "draining"
	}
}
