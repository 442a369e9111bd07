// Package metrics owns what GET /metrics gives. Only asks are counted as they
// happen; all else is read from the feed when Prometheus comes for it.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"straum/tables"
)

// Metrics is a handler that serves them. It is safe for concurrent use.
type Metrics struct {
	http.Handler
	durations prometheus.Histogram
	failures  *prometheus.CounterVec
}

// New returns the metrics of this process, and of a feed with the given methods.
func New(status func() tables.Status, current func() (*tables.State, error)) *Metrics {
	m := &Metrics{
		durations: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "straum_ask_duration_seconds", Help: "How long the engine took over each ask that it answered over HTTP.",
			Buckets: []float64{10e-6, 25e-6, 50e-6, 100e-6, 250e-6, 500e-6, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30},
		}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "straum_ask_errors_total", Help: "Asks over HTTP that failed, by status.",
		}, []string{"code"}),
	}
	// A series must begin at 0 for its first rise to be seen.
	for _, code := range []int{http.StatusBadRequest, http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusGatewayTimeout} {
		m.failures.WithLabelValues(strconv.Itoa(code))
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.durations, m.failures, feedCollector{status, current},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return m
}

// Answered counts an ask that was answered. It does not allocate.
func (m *Metrics) Answered(took time.Duration) { m.durations.Observe(took.Seconds()) }

// Failed counts an ask that was not.
func (m *Metrics) Failed(status int) { m.failures.WithLabelValues(strconv.Itoa(status)).Inc() }
