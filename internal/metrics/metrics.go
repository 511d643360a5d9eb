// Package metrics describes a server to Prometheus. All that the database knows is read
// when it is asked for, so a server that nobody scrapes pays only for timing its attempts.
package metrics

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"agentos/internal/attempt"
	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/target"
)

// Config is what there is to measure.
type Config struct {
	Store    *store.Store
	Targets  target.Registry
	DailyCap func() domain.Money
	Version  string
	Node     string
	Now      func() time.Time
}

// Metrics is an http.Handler.
type Metrics struct {
	config       Config
	took, queued *prometheus.HistogramVec
	handler      func() http.Handler
}

// New returns the metrics of one node.
func New(config Config) *Metrics {
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.05, 4, 10)}, labels)
	}
	m := &Metrics{
		config: config,
		took:   histogram("agentos_attempt_seconds", "How long the attempts that this node performed took.", "kind", "reason"),
		queued: histogram("agentos_attempt_queue_seconds", "How long they waited to start.", "kind"),
	}
	m.handler = sync.OnceValue(func() http.Handler {
		registry := prometheus.NewRegistry()
		registry.MustRegister(m.took, m.queued, census{m}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		for name, pool := range config.Store.Pools() {
			registry.MustRegister(collectors.NewDBStatsCollector(pool, name))
		}
		return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	})
	return m
}

func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.handler().ServeHTTP(w, r) }

// Timed counts an executor's attempts, and logs each one's end.
func (m *Metrics) Timed(executor attempt.Executor) attempt.Executor { return timed{executor, m} }

type timed struct {
	attempt.Executor
	metrics *Metrics
}

func (t timed) Run(ctx context.Context, job attempt.Job) domain.Outcome {
	a := job.Attempt
	t.metrics.queued.WithLabelValues(string(a.Kind)).Observe(a.StartedAt.Sub(a.CreatedAt).Seconds())
	outcome := t.Executor.Run(ctx, job)
	took := t.metrics.config.Now().Sub(a.StartedAt).Seconds()
	t.metrics.took.WithLabelValues(string(a.Kind), string(outcome.End.Reason)).Observe(took)
	slog.Info("an attempt ended", "attempt", a.ID, "run", a.RunID, "kind", a.Kind, "target", a.Route.Target, "reason", outcome.End.Reason, "seconds", took)
	return outcome
}

var (
	build    = prometheus.NewDesc("agentos_build_info", "This node.", []string{"version", "node"}, nil)
	database = prometheus.NewDesc("agentos_database_up", "Whether the figures of the whole installation could be read.", nil, nil)
	runs     = prometheus.NewDesc("agentos_runs", "Runs by status.", []string{"status"}, nil)
	inbox    = prometheus.NewDesc("agentos_inbox_open", "Items that wait for the operator.", nil, nil)
	waiting  = prometheus.NewDesc("agentos_attempts_queued", "Attempts that wait to start.", nil, nil)
	running  = prometheus.NewDesc("agentos_target_running", "Attempts that run on a target.", []string{"target", "kind"}, nil)
	capacity = prometheus.NewDesc("agentos_target_capacity", "How many a target takes, if it has a limit of its own.", []string{"target", "kind"}, nil)
	up       = prometheus.NewDesc("agentos_target_up", "Whether a target takes new work.", []string{"target", "kind"}, nil)
	today    = prometheus.NewDesc("agentos_today_dollars", "What is spent, held and allowed since midnight UTC.", []string{"amount"}, nil)
)

// census describes nothing in advance, as which series it has depends on the state.
type census struct{ *Metrics }

func (census) Describe(chan<- *prometheus.Desc) {}

func (m census) Collect(to chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	one := map[bool]float64{true: 1}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	db := m.config.Store
	byStatus, open, censusErr := db.Census(ctx)
	leases, leasesErr := db.Leases(ctx)
	day, err := db.Balance(ctx, store.DayScope(m.config.Now()))
	err = errors.Join(censusErr, leasesErr, err)
	gauge(build, 1, m.config.Version, m.config.Node)
	if gauge(database, one[err == nil]); err != nil {
		return
	}
	for status, count := range byStatus {
		gauge(runs, float64(count), string(status))
	}
	queued, on := 0.0, map[string]float64{}
	for _, l := range leases {
		queued, on[l.Target] = queued+one[l.Queued], on[l.Target]+one[!l.Queued]
	}
	gauge(inbox, float64(open))
	gauge(waiting, queued)
	for _, place := range m.config.Targets() {
		gauge(running, on[place.Name], place.Name, place.Kind)
		if gauge(up, one[!place.Away], place.Name, place.Kind); place.Capacity > 0 {
			gauge(capacity, float64(place.Capacity), place.Name, place.Kind)
		}
	}
	gauge(today, day.Spent.Cost.Dollars(), "spent")
	gauge(today, day.Held.Cost.Dollars(), "held")
	gauge(today, m.config.DailyCap().Dollars(), "cap")
}
