package extender

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/admission"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/metrics"
	"github.com/accelfit/accelfit/kube/internal/scheduler"
	"github.com/accelfit/accelfit/kube/internal/server"
)

// realRoutes has the real core and webhook, on a cluster that keeps no events.
func realRoutes(tb testing.TB, cluster *fake.Clientset) http.Handler {
	tb.Helper()
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(tb, err)
	cluster.PrependReactor("*", "events", func(clienttesting.Action) (bool, k8sruntime.Object, error) { return true, &corev1.Event{}, nil })
	client := api.Share(cluster)
	registry, scrape := metrics.NewRegistry()
	s, err := scheduler.Start(tb.Context(), scheduler.Config{Codec: codec, NodeSelector: labels.Everything()}, scheduler.FrontEnd{Client: client,
		Informers: scheduler.StartInformers(tb.Context(), client), Metrics: metrics.New(registry), Election: scheduler.Sole{}, Wake: Wake(client)})
	require.NoError(tb, err)
	for !s.Ready() {
		runtime.Gosched()
	}
	return (&Extender{Core: s, Metrics: s.Metrics, Scrape: scrape, Webhook: server.Webhook((&admission.Webhook{Codec: codec}).Admit), AllowRemote: true}).Handler()
}

// costlyBody would take far more time or memory than its size, if it were decoded as it comes.
type costlyBody struct{ name, path, body, want string }

func costlyBodies(size int) []costlyBody {
	const asks = `{"metadata":{"name":"p"},"spec":{"containers":[{"name":"a","resources":{"limits":{"nvidia.com/gpu":"1"}}}]}}`
	times := func(item string, count int) string { return strings.Repeat(item+",", count-1) + item }
	fill := func(item string) string { return times(item, size/(len(item)+1)) }
	review := func(pod string) string {
		return `{"request":{"operation":"CREATE","kind":{"kind":"Pod"},"object":` + pod + `}}`
	}
	limit := func(amount string) string {
		return `{"spec":{"containers":[{"resources":{"limits":{"cpu":"` + amount + `"}}}]}}`
	}
	dryRun := func(nodes string) string { return `{"Pod":` + asks + `,"Nodes":{"items":[` + nodes + `]}}` }
	registers := func(cards string) string {
		return `{"metadata":{"name":"n","annotations":{"hami.io/node-nvidia-register":"[` + cards + `]"}}}`
	}
	var cards, amounts []string
	for i := range 256 {
		cards = append(cards, fmt.Sprintf(`{\"id\":\"%d\",\"index\":%[1]d,\"count\":1,\"devmem\":1,\"health\":true}`, i))
		amounts = append(amounts, fmt.Sprintf(`"%d":1e-99`, i))
	}
	const tooMany, answered = "JSON values|over 20000 nodes", `"Error":"("|the dry run takes over)`
	return []costlyBody{
		{"a tiny quantity", "/webhook", review(limit("1e-999999999")), `amount of ..cpu.. is ..1e-999999999`},
		{"a long quantity", "/webhook", review(limit(strings.Repeat("7", size))), "want a quantity|bytes, want at most"},
		{"a quantity that is not read", "/webhook", review(`{"spec":{"volumes":[{"emptyDir":{"sizeLimit":"1e-999999999"}}]}}`), `"allowed":true`},
		{"text that looks like one", "/webhook", review(`{"metadata":{"labels":{"commit":"1e-999999999"}}}`), `"allowed":true`},
		{"a node's quantity", "/filter", dryRun(`{"status":{"capacity":{"cpu":"1e-999999999"}}}`), `items.0. cannot be read`},
		{"empty containers", "/webhook", review(`{"spec":{"containers":[` + fill("{}") + `]}}`), tooMany},
		{"the most that are read", "/webhook", review(`{"spec":{"containers":[` + times("null", 49_000) + `]}}`), `"allowed":true`},
		{"empty containers to filter", "/filter", `{"NodeNames":[],"Pod":{"spec":{"containers":[` + fill("{}") + `]}}}`, tooMany},
		{"empty nodes", "/filter", dryRun(fill("{}")), tooMany},
		{"the most nodes", "/filter", dryRun(times("{}", 20_000)), answered},
		{"empty names", "/filter", `{"Pod":` + asks + `,"NodeNames":[` + fill(`""`) + `]}`, tooMany},
		{"empty cards", "/filter", dryRun(fill(registers(times("{}", 80_000)))), answered},
		{"many cards", "/filter", dryRun(fill(registers(strings.Join(cards, ",")))), answered},
		{"many quantities", "/filter", dryRun(fill(`{"status":{"capacity":{` + strings.Join(amounts, ",") + `}}}`)), answered + "|" + tooMany},
		{"long nodes", "/filter", dryRun(fill(`{"x":"` + strings.Repeat("a", 10_000) + `"}`)), answered},
		{"a bind", "/bind", `{"x":[` + fill("{}") + `]}`, tooMany},
	}
}

func post(routes http.Handler, path, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	routes.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	return reply
}

func TestCostlyBodiesAreAnsweredInLittleMemory(t *testing.T) {
	routes := realRoutes(t, fake.NewSimpleClientset())
	heap := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapSys // the most that it has ever been
	}
	for _, c := range costlyBodies(2 << 20) {
		reply := post(routes, c.path, c.body).Body.String()
		assert.Regexp(t, c.want, reply[max(len(reply)-500, 0):], c.name)
		require.Less(t, heap()>>20, uint64(256), c.name)
	}
}

func FuzzRoutes(f *testing.F) {
	const pod = `{"metadata":{"name":"p","uid":"u","annotations":{"hami.io/gpu-scheduler-policy":"binpack"}},"spec":{"nodeSelector":{"a":"b"},` +
		`"containers":[{"name":"a","resources":{"limits":{"nvidia.com/gpu":"1","nvidia.com/gpumem":"1k"},"requests":{"cpu":"1"}}}]}}`
	const node = `{"metadata":{"name":"n","annotations":{"hami.io/node-nvidia-register":"G,10,40960,100,T4,0,true:"}},"status":{"allocatable":{"cpu":"2"}}}`
	f.Add(`{"Pod":` + pod + `,"NodeNames":["n"]}`)
	f.Add(`{"Pod":` + pod + `,"Nodes":{"items":[` + node + `]}}`)
	f.Add(`{"PodNamespace":"a","PodName":"b","PodUID":"c","Node":"n"}`)
	f.Add(`{"request":{"operation":"CREATE","kind":{"kind":"Pod"},"object":` + pod + `}}`)
	var served corev1.Node
	require.NoError(f, json.Unmarshal([]byte(node), &served))
	cluster := fake.NewSimpleClientset(&served)
	routes := realRoutes(f, cluster)
	require.Contains(f, post(routes, "/filter", `{"Pod":`+pod+`,"NodeNames":["n"]}`).Body.String(), `"NodeNames":["n"]`)
	f.Fuzz(func(t *testing.T, body string) {
		defer cluster.ClearActions()
		for _, path := range []string{"/filter", "/bind", "/webhook"} {
			reply := post(routes, path, body)
			assert.True(t, reply.Code == http.StatusOK && json.Valid(reply.Body.Bytes()) || reply.Code == http.StatusBadRequest, "%s: %d %s", path, reply.Code, reply.Body)
		}
	})
}

// BenchmarkCostlyBodies times bodies near the largest size.
func BenchmarkCostlyBodies(b *testing.B) {
	routes := realRoutes(b, fake.NewSimpleClientset())
	for _, c := range costlyBodies(31 << 20) {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				post(routes, c.path, c.body)
			}
		})
	}
}
