// Package metrics owns what GET /metrics gives. Only asks are counted as they
// happen; all else is read from the feed when Prometheus comes for it.
package metrics

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"straum/tables"
)

// Asks counts the asks of every front end. It is safe for concurrent use.
type Asks struct {
	durations prometheus.Histogram
	failures  *prometheus.CounterVec
}

// NewAsks returns counts of 0.
func NewAsks() *Asks {
	a := &Asks{
		durations: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "straum_ask_duration_seconds", Help: "How long the engine took over each ask that it answered.",
			Buckets: []float64{10e-6, 25e-6, 50e-6, 100e-6, 250e-6, 500e-6, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30},
		}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "straum_ask_errors_total", Help: "Asks that failed, by the status that HTTP gives the failure.",
		}, []string{"code"}),
	}
	// A series must begin at 0 for its first rise to be seen.
	for _, code := range []int{
		http.StatusBadRequest, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	} {
		a.failures.WithLabelValues(strconv.Itoa(code))
	}
	return a
}

// Answered counts an ask that was answered. It does not allocate.
func (a *Asks) Answered(took time.Duration) { a.durations.Observe(took.Seconds()) }

// Failed counts an ask that was not.
func (a *Asks) Failed(status int) { a.failures.WithLabelValues(strconv.Itoa(status)).Inc() }

// Handler serves the metrics of this process, of its asks, and of a feed with the given methods.
func Handler(asks *Asks, status func() tables.Status, current func() (*tables.State, error)) http.Handler {
	registry := prometheus.NewRegistry()
	liveHeap := collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile("^/gc/heap/live:bytes$")}
	registry.MustRegister(asks.durations, asks.failures, feedCollector{status, current},
		collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(liveHeap)),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}
