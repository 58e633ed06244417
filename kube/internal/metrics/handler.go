package metrics

import (
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

const leaderName = "accelfit_leader"

// Handler serves a scrape, in which one metric that cannot be gathered does not hide the rest.
// With ?hami=leader a follower leaves HAMi's gauges out, since HAMi's dashboard adds up all that it finds.
func Handler(all prometheus.Gatherer, ownErrors prometheus.Registerer) http.HandlerFunc {
	options := promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, Registry: ownErrors}
	whole := promhttp.HandlerFor(all, options)
	once := promhttp.HandlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		families, err := all.Gather()
		leads := slices.ContainsFunc(families, func(f *dto.MetricFamily) bool {
			return f.GetName() == leaderName && f.GetMetric()[0].GetGauge().GetValue() == 1
		})
		return slices.DeleteFunc(families, func(f *dto.MetricFamily) bool { return !leads && strings.HasPrefix(f.GetName(), "hami_") }), err
	}), options)
	return func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Get("hami") == "leader" {
			once.ServeHTTP(w, request)
		} else {
			whole.ServeHTTP(w, request)
		}
	}
}
