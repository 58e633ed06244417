//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// prometheus is a real one, that scrapes a replica as the chart's ServiceMonitor has it do.
type prometheus struct {
	cluster
	address string
}

func (r *replica) startPrometheus(target string) prometheus {
	r.Helper()
	folder, p := r.TempDir(), prometheus{r.cluster, freeAddress()}
	config := filepath.Join(folder, "config.yaml")
	require.NoError(r, os.WriteFile(config, fmt.Appendf(nil,
		`scrape_configs: [{job_name: accelfit, scrape_interval: 1s, params: {hami: [leader]}, static_configs: [{targets: [%q]}]}]`, target), 0o600))
	startFor(r, "prometheus", "--config.file", config, "--storage.tsdb.path", folder, "--web.listen-address", p.address)
	return p
}

// values returns none while Prometheus starts, and fails the test for a query that it cannot read.
func (p prometheus) values(query string) (values []string) {
	p.Helper()
	response, err := http.PostForm("http://"+p.address+"/api/v1/query", map[string][]string{"query": {query}})
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var reply struct {
		Error string
		Data  struct {
			Result []struct{ Value [2]json.Number }
		}
	}
	_ = json.NewDecoder(response.Body).Decode(&reply) // it answers in plain text until it is ready
	require.Empty(p, reply.Error, query)
	for _, series := range reply.Data.Result {
		values = append(values, series.Value[1].String())
	}
	return values
}

func TestMonitoring(t *testing.T) {
	t.Run("Extender", testMonitoring)
	usePlugin(t)
	t.Run("Plugin", testMonitoring)
}

func testMonitoring(t *testing.T) {
	failing, stopped := gpuNode("failing", 2), gpuNode("stopped", 1)
	failing.Annotations[registerKey] = strings.Replace(failing.Annotations[registerKey], `"health":true`, `"health":false`, 1)
	failing.Annotations["hami.io/device-cordon"] = "failing-1"
	stopped.Status.Allocatable["nvidia.com/gpu"] = resources(texts{"none": "0"})["none"]
	c, port := newCluster(t, gpuNode("n", 1), failing, stopped), freeAddress()
	c.startPlugin()
	r := c.schedule("--metrics-bind-address", port)
	p := r.startPrometheus(port)

	c.startInTurn("n", share("all-cores", 1024, 100))
	preemptions := 0
	if underPlugin {
		preemptor := c.create(urgent(share("urgent", 1024, 100)))
		c.awaitMessage(preemptor, "Preempting", "all-cores")
		c.endVictims("all-cores")
		c.awaitNodes([]*corev1.Pod{preemptor})
		preemptions = 1
	}
	c.awaitDecision(c.create(onNode("n", gpuPod("too-large", 2*cardMiB))))
	c.noneBound([]*corev1.Pod{c.create(members("train", 1)[0])})
	c.awaitMessage(c.create(placedByHAMi("theirs", "n", 1024)), "ForeignPlacement", "on node n")
	c.patchNode("failing", fmt.Sprintf(`{"metadata":{"annotations":{%q:"%s,default,theirs"}}}`, lockKey, time.Now().Add(-time.Hour).Format(time.RFC3339)))

	for query, want := range map[string]int{
		`sum(accelfit_waiting_pods)`: 2, `accelfit_waiting_gangs`: 1, `count(max(0 < accelfit_waiting_pod_oldest_age_seconds < 3600))`: 1,
		`accelfit_preemptions_total`: preemptions, `accelfit_evicted_pods_total`: preemptions, `accelfit_foreign_placements_total`: 1,
		`sum(accelfit_cards{state="unhealthy"})`: 1, `sum(accelfit_cards{state="cordoned"})`: 1, `accelfit_device_plugin_stopped{node="stopped"}`: 1,
		`floor(accelfit_node_lock_age_seconds{node="failing"} / 3600)`: 1,
		`sum(accelfit_card_memory_bytes{state="stranded"}) / 2^20`:     2*cardMiB - 2*1024,
		`sum(accelfit_card_memory_bytes{state="free"})`:                0,
		`sum(hami_gpu_memory_limit_bytes) / 2^20`:                      2 * cardMiB,
		`hami_node_gpu_memory_allocated_ratio{node="n"} * 100`:         5,
	} {
		var got []string
		require.True(t, holds(func() bool {
			got = p.values(query)
			return len(got) == 1 && got[0] == fmt.Sprint(want)
		}), "%s is %q, want %d", query, &got, want)
	}

	// Each selector of the rules, with its labels, and each whole query of the dashboard finds something.
	rules, rulesErr := os.ReadFile("../chart/files/alerts.yaml")
	board, boardErr := os.ReadFile("../chart/files/dashboard.json")
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, errors.Join(rulesErr, boardErr, json.Unmarshal(board, &dashboard)))
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	require.NotEmpty(t, queries)
	queries = append(queries, regexp.MustCompile(`\b(accelfit|hami)_\w+(\{.*?\})?`).FindAllString(string(rules)+strings.Join(queries, "\n"), -1)...)
	for _, query := range append(queries, `accelfit_waiting_pods{reason="CardInsufficientMemory"}`) {
		await(t, query+" finds a series", func() bool { return len(p.values("count("+query+")")) > 0 })
	}

	manual, err := os.ReadFile("../../docs/monitoring.md")
	require.NoError(t, err)
	known := strings.Join(regexp.MustCompile(`(accelfit|hami)_\w+`).FindAllString(string(manual), -1), "|")
	assert.Empty(t, p.values(`count({__name__=~"(accelfit|hami)_.+", __name__!~"(`+known+`)(_bucket|_sum|_count)?"})`), "the manual lacks a metric")
}
