// Package metrics is what the scheduler shows to Prometheus: its own counts, and HAMi's gauges under their names.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// Metrics holds the counts. Make one with [New].
type Metrics struct {
	Decisions, Refusals, Binds *prometheus.CounterVec
	Latency                    *prometheus.HistogramVec
	Expired, EventsDropped     prometheus.Counter
	// Preemptions counts the pods and gangs that evicted others, and Evictions the pods that were evicted, for any cause.
	Preemptions, Evictions prometheus.Counter
	ForeignPlacements      prometheus.Counter

	registry prometheus.Registerer
}

// State is what the gauges read at each scrape.
type State interface {
	// Engine is nil until the informers have synced.
	Engine() *allocator.Engine
	Leads() bool
	Claims() int
	Survey() Survey
}

// NewRegistry is for a process that has none.
func NewRegistry() (prometheus.Registerer, http.Handler) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry, Handler(registry, registry)
}

// New registers the counts.
func New(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.CounterOpts { return prometheus.CounterOpts{Name: name, Help: help} }
	m := &Metrics{
		registry:          registry,
		Decisions:         with.NewCounterVec(counter("accelfit_decisions_total", "Filter calls, by result."), []string{"result"}),
		Refusals:          with.NewCounterVec(counter("accelfit_refusals_total", "Decisions in which no node fit, once under each code that refused a node."), []string{"reason"}),
		Binds:             with.NewCounterVec(counter("accelfit_binds_total", "Bind calls, by result."), []string{"result"}),
		Expired:           with.NewCounter(counter("accelfit_reservations_expired_total", "Reservations whose bind never came.")),
		EventsDropped:     with.NewCounter(counter("accelfit_events_dropped_total", "Events that were not written.")),
		Preemptions:       with.NewCounter(counter("accelfit_preemptions_total", "Times that a pod or a gang evicted others.")),
		Evictions:         with.NewCounter(counter("accelfit_evicted_pods_total", "Pods evicted for a preemptor, or because their gang timed out.")),
		ForeignPlacements: with.NewCounter(counter("accelfit_foreign_placements_total", "Pods that another scheduler gave cards on this one's nodes.")),
		Latency: with.NewHistogramVec(prometheus.HistogramOpts{Name: "accelfit_request_duration_seconds", Help: "Time to answer a call.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 18)}, []string{"handler"}),
	}
	m.Binds.WithLabelValues("failed") // a rate misses what a series counted before its first scrape
	return m
}

// Time returns the function to call when a call has been answered.
func (m *Metrics) Time(handler string) (done func()) {
	timer := prometheus.NewTimer(m.Latency.WithLabelValues(handler))
	return func() { timer.ObserveDuration() }
}

// Timed times each call of a route.
func (m *Metrics) Timed(handler string, next http.Handler) http.HandlerFunc {
	m.Latency.WithLabelValues(handler) // it is reported before the first call
	return func(w http.ResponseWriter, request *http.Request) {
		defer m.Time(handler)()
		next.ServeHTTP(w, request)
	}
}

// Watch adds the gauges. Call it once.
func (m *Metrics) Watch(state State, names []hami.Names) {
	with := promauto.With(m.registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: leaderName, Help: "1 if this replica decides."}, func() float64 {
		if state.Leads() {
			return 1
		}
		return 0
	})
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "accelfit_reservations", Help: "Pods that hold room and are not yet seen bound."},
		func() float64 { return float64(state.Claims()) })
	m.registry.MustRegister(usage{state, names}, health{state, names})
}
