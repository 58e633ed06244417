package web

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/demo"
	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
)

// demoViews has what each view must say of the demo's cluster.
var demoViews = map[string][]string{
	"/":                                 {"on 60 nodes 360 cards", "unhealthy cards 2", "waiting for cards 7", "node h100-09 has 0 allocatable", "media NVIDIA 56 328 GiB 1400 332 GiB", "idle cards , 3 on closed nodes 71"},
	"/?by=topology.kubernetes.io/zone":  {"zone-a 21 nodes", "zone-c 19 nodes"},
	"/?by=nosuch":                       {"without this label 60 nodes"},
	"/?q=H100-1":                        {"finds 4 nodes"},
	"/?q=media/":                        {"finds 58 pods", "media/upscale-0 waiting"},
	"/?q=edia/":                         {"finds 0 nodes"},
	"/?q=is:unhealthy":                  {"finds 1 node", "a100-07"},
	"/node?name=a100-07":                {"Card 7 A100-SXM4-40GB unhealthy"},
	"/node?name=h100-09":                {"has no cards", "its device plugin has stopped"},
	"/waiting":                          {"CardInsufficientMemory 4", "ResourceQuotaNotFit 2", "CardTypeMismatch 1", "research/evaluate-0 (and 2 like it) fits on none of 61 nodes asks for 1 NVIDIA card"},
	"/pod?name=research/evaluate-0":     {"fits on none of 61 nodes", `nvidia.com~1gpumem","value":"40960"}]`, "11 nodes 8 × A100-SXM4-40GB 8/8 CardInsufficientMemory", "+ 48000 > 40960"},
	"/pod?name=evaluate-0&node=a100-09": {"Cards of a100-09"},
	"/pod?name=vision/segment-0":        {"Did you mean nvidia.com/numa-bind?"},
	"/pod?name=serving/pod/chat-0":      {"is already placed on h100-", "70000 MiB 90%"},
	"/fit?card=NVIDIA/L4&cards=2&memory=+2000&cores=10": {"default/new-pod fits on l4-", "2 NVIDIA cards: 2000 MiB and 10% of the cores of each, model L4"},
	"/fit?card=NVIDIA&memory=9000&namespace=media":      {"fits on none", "ResourceQuotaNotFit"},
	"/plan?room=research/distill-0":                     {"Before After", "kubectl uncordon h100-"},
	"/plan?drain=h100-01,+h100-09":                      {"cannot be drained", "Stuck research/pretrain-"},
	"/plan?free=2":                                      {"2 nodes can be freed"},
	"/plan?add=h100-01":                                 {"With 1 more node like h100-01", "a new node"},
}

// Under the race detector this also shows that no question writes to the reading.
func TestEveryViewAtOnce(t *testing.T) {
	site := fleet(t, 1)
	var visitors sync.WaitGroup
	for path, wants := range demoViews {
		visitors.Add(1)
		go func() {
			defer visitors.Done()
			got := site.get(path)
			assert.Equal(t, http.StatusOK, got.status, path)
			for _, want := range wants {
				assert.Contains(t, got.words(), want, path)
			}
		}()
	}
	visitors.Wait()
	for _, got := range site.crawl(4, "/") {
		assert.Equal(t, http.StatusOK, got.status, got.url)
	}
}

func TestTheCauseLooksPastOtherModels(t *testing.T) {
	nodes := []string{node("a", "T4", true), node("b", "T4", true), node("c", "A30", true), node("d", "L40", false)}
	for want, waiting := range map[string]string{
		"CardInsufficientMemory": pod("p", "A30", 20000, ""),
		"CardNotHealth":          pod("p", "L40", 100, ""),
		"CardTypeMismatch":       pod("p", "V100", 100, ""),
		"Would fit now":          pod("p", "T4", 100, ""),
		"Malformed":              pod("p", "T4", -1, ""),
		"Held back: scheduling":  pod("p", "T4", 100, "schedulingGates: [{name: g}]"),
		"No node takes it: node": pod("p", "T4", 100, "nodeSelector: {rack: none}"),
	} {
		assert.Contains(t, clusterOf(t, append(nodes, waiting)...).get("/waiting").words(), "by its chief cause "+want)
	}
}

func TestAPodsVictimsAreShown(t *testing.T) {
	const low = `{kind: Pod, metadata: {name: low, annotations: {hami.io/vgpu-devices-allocated: "GPU-0,NVIDIA,9000,0:;"}}, spec: {nodeName: a}}`
	got := clusterOf(t, node("a", "T4", true), low, pod("high", "T4", 5000, "priority: 10")).get("/pod?name=high")
	assert.Regexp(t, "Whom it would preempt .* would evict 1 pod.* default/low a 0", got.words())
}

func TestMIGInstancesLieOnTheirSlices(t *testing.T) {
	got := clusterOf(t,
		`{kind: Node, metadata: {name: a, annotations: {hami.io/node-nvidia-register: '[{"id":"G","count":7,"devmem":40960,"devcore":100,"type":"A100-SXM4-40GB","mode":"mig","health":true}]'}}}`,
		`{kind: Pod, spec: {nodeName: a, containers: [{name: c, resources: {limits: {nvidia.com/gpumem: 9000}}}]}, metadata: {name: p, annotations: {hami.io/vgpu-devices-allocated: "G,NVIDIA,9984,28:;",
		  hami.io/vgpu-mig-allocations: '[{"gpuUUID":"G","profile":"2g.10gb","placement":{"start":2,"size":2}}]'}}}`).get("/node?name=a")
	assert.Contains(t, got.words(), "0 1 2 3 4 5 6 7 free free 2g. 10gb free free free free Held by")
	assert.Contains(t, got.body, `<td colspan="2" class="taken"`)
}

func TestAPastedTextHasALinkThatOutlivesTheServer(t *testing.T) {
	manifest := "\n" + pod("new", "T4", 4000, "")
	got := clusterOf(t, node("a", "T4", true)).paste("/fit", manifest)
	assert.Contains(t, got.words(), "default/new fits on a")
	assert.Contains(t, html.UnescapeString(got.body), ">\n"+manifest+"</textarea>")

	other := clusterOf(t, node("b", "T4", true))
	assert.Contains(t, other.get(got.url).words(), "default/new fits on b")
	assert.Contains(t, other.get("/waiting").words(), "No pod is waiting", "the cluster is as it was")
	assert.Contains(t, other.get(got.url[:len(got.url)-3]).words(), "was the link cut short?")

	for i := range 2000 {
		manifest += fmt.Sprintf("\n# %x", sha256.Sum256(fmt.Append(nil, i)))
	}
	assert.Regexp(t, "too long for a link.*default/new fits on b", other.paste("/fit", manifest).words())
}

func TestBadInputGetsItsMessageAndIsKept(t *testing.T) {
	site := clusterOf(t, node("a", "T4", true))
	for path, want := range map[string]string{
		"/fit?card=NVIDIA&memory=16Gi":       `The memory is "16Gi", want a whole number of 1 or more`,
		"/fit?card=NVIDIA&cards=0":           `The number of cards is "0"`,
		"/fit?card=NVIDIA&cards=99999999999": "too large",
		"/fit?card=NVIDIA&cores=150":         "150",
		"/fit?card=MLU&memory=1000":          "want a multiple of 256",
		"/fit?card=Biren&memory=1000":        "cannot be asked of Biren cards",
		"/fit?card=Abacus&cards=2":           "want one from the list",
		"/plan?free=two":                     `The number of nodes is "two"`,
		"/plan?drain=nosuch":                 "no node nosuch",
		"/plan?room=nosuch":                  "no pod nosuch",
		"/plan?add=nosuch":                   "no node nosuch",
		"/?q=" + strings.Repeat("x", 5000):   "want at most 4096",
	} {
		got := site.get(path)
		assert.Equal(t, http.StatusBadRequest, got.status, path)
		assert.Regexp(t, `class="error"[^>]*>[^<]*`+html.EscapeString(want), got.body, path)
		assert.Contains(t, got.body, `value="`+path[strings.LastIndex(path, "=")+1:]+`"`)
	}
	for _, tt := range []struct{ path, text, want string }{
		{"/fit", "kind: [Pod", "The manifest: "},
		{"/fit", "", "The manifest is empty"},
		{"/fit", node("b", "T4", true), "has 0 pods and workloads"},
		{"/fit", strings.Repeat("---\n{kind: Pod, metadata: {generateName: p}}\n", 21), "has 21 pods and workloads, want 1 to 20"},
		{"/fit", pod("p", "T4", -5, ""), "nvidia.com/gpumem"},
		{"/fit", pod("p", "T4", 5, "") + "\n---\n{kind: ConfigMap, metadata: {name: c}, data: {device-config.yaml: x}}", "holds a device configuration"},
		{"/why", " ", "it is empty"},
		{"/why", strings.Repeat("x", maxPasteBytes+1), "over 1 MiB"},
	} {
		got := site.paste(tt.path, tt.text)
		assert.GreaterOrEqual(t, got.status, http.StatusBadRequest, tt.want)
		before, after, _ := strings.Cut(got.body, "</textarea>")
		assert.Regexp(t, `^\s*<p class="error"[^>]*>[^<]*`+tt.want, after)
		assert.True(t, strings.HasSuffix(html.UnescapeString(before), ">\n"+tt.text), tt.want)
	}
	for _, path := range []string{"/node?name=b", "/pod?name=p", "/nosuch", "/static/nosuch", "/templates/map.html"} {
		assert.Equal(t, http.StatusNotFound, site.get(path).status, path)
	}
}

func TestBodiesAndLinksAreBounded(t *testing.T) {
	site, huge := showing(overview.Reading{}), strings.Repeat("x", 2*maxBodyBytes)
	bomb, ok := linkToPaste("/why", huge)
	require.True(t, ok)
	for _, got := range []reply{site.paste("/why", huge), site.get(bomb)} {
		assert.Equal(t, http.StatusRequestEntityTooLarge, got.status)
		assert.Less(t, len(got.body), 2*maxPasteBytes)
	}
}

func TestAQuestionGivesUpWhenEveryTurnIsTaken(t *testing.T) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	_, err := inTurn(&site{turns: make(chan struct{})}, showWhy)(&request{ctx: ctx})
	assert.ErrorIs(t, err, errBusy)
}

func TestAnExplanationEndsWithItsRequest(t *testing.T) {
	d, err := demo.Fleet(1)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := &request{Reading: overview.Reading{Cluster: read(t, d)}, ctx: ctx, Form: url.Values{"name": {"evaluate-0"}, "card": {"NVIDIA"}}}
	for _, show := range []func(*request) (explanation, error){showPod, showFit} {
		_, err = show(r)
		assert.ErrorContains(t, err, context.Canceled.Error())
	}
}

func TestAChosenModelIsNoneWhoseNameHoldsIt(t *testing.T) {
	site := clusterOf(t, node("a", "L4", false), node("b", "L40S", true))
	assert.Contains(t, site.get("/fit?card=NVIDIA/L4").words(), "fits on none")
	assert.Contains(t, site.get("/fit?card=NVIDIA/L40S").words(), "fits on b")
}

func TestTextStaysText(t *testing.T) {
	const markup = `"'><script>x & y#?=%`
	running := fmt.Sprintf(`{kind: Pod, metadata: {name: %q, ownerReferences: [{kind: Job, name: j}], annotations: {hami.io/vgpu-devices-allocated: "GPU-0,NVIDIA,10,0:;"}}, spec: {nodeName: %[1]q}}`, markup)
	site := clusterOf(t, node(markup, markup, true), node("b", "T4", true), running, pod("w"+markup, markup, 20000, ""))
	typed := url.QueryEscape(markup)
	replies := append(site.crawl(10, "/", "/?q="+typed, "/?by="+typed, "/fit?card=NVIDIA&namespace="+typed),
		site.paste("/fit", pod(markup, markup, 1, "")+"\n#</textarea>"+markup), site.paste("/why", "Name: "+markup+"\nEvents:\n  Warning FailedScheduling 1s hami-scheduler "+markup))
	shown := 0
	for _, got := range replies {
		assert.NotContains(t, got.body, "<script>x", got.url)
		assert.Contains(t, []int{http.StatusOK, http.StatusBadRequest}, got.status, got.url)
		shown += min(strings.Count(got.words(), markup), 1)
	}
	assert.Greater(t, shown, 10)
}

func TestAPatchStaysInsideAShellsQuotes(t *testing.T) {
	got, err := patch([]podadvice.Operation{{Op: "add", Path: "/a", Value: "it's"}})
	require.NoError(t, err)
	assert.NotContains(t, got, "'")
	assert.JSONEq(t, `[{"op": "add", "path": "/a", "value": "it's"}]`, got)
}

func TestOnlyItsOwnHostsAreAnswered(t *testing.T) {
	site := showing(overview.Reading{}, "GPUs.example", ":8470")
	for host, want := range map[string]int{
		"localhost:8470": 200, "127.0.0.1": 200, "[::1]:9": 200, "gpus.example:443": 200, "192.0.2.1:8470": 200,
		"other.example": 403, "localhost.other.example": 403, "127.0.0.1.other.example:8470": 403, "192.0.2.2": 403, "": 403,
	} {
		cameTo := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP("192.0.2.1")})
		r := httptest.NewRequestWithContext(cameTo, http.MethodGet, "/why", nil)
		r.Host = host
		got := site.do(r)
		assert.Equal(t, want, got.status, host)
		assert.Contains(t, got.header.Get("Content-Security-Policy"), "default-src 'none'")
	}
	assert.Equal(t, http.StatusMethodNotAllowed, site.paste("/plan", "").status)
}

func TestTheAgeAndAFailureAreShown(t *testing.T) {
	taken := time.Now().Add(-3*time.Hour - time.Minute)
	site := showing(overview.Reading{Source: "prod", Taken: taken, Live: true, Failure: errors.New("kubectl: refused")})
	assert.Equal(t, http.StatusServiceUnavailable, site.get("/").status)
	assert.Contains(t, site.get("/why").words(), "prod, as of 3 hours ago The cluster could not be read. kubectl: refused")
	status := func(shown time.Time) string {
		return site.get(link("/status", "shown", shown.Format(time.RFC3339Nano))).words()
	}
	assert.NotContains(t, status(taken), "newer")
	assert.Contains(t, status(taken.Add(-time.Hour)), "4 hours ago · Show newer data")
}

// BenchmarkViews draws the demo's cluster at 1,037 nodes, and reports the size of each page.
func BenchmarkViews(b *testing.B) {
	site := fleet(b, 17)
	for _, path := range []string{"/", "/waiting", "/pod?name=evaluate-0", "/fit?card=NVIDIA&memory=2000", "/plan?free=2"} {
		b.Run(path[1:], func(b *testing.B) {
			var got reply
			for b.Loop() {
				got = site.get(path)
			}
			require.Equal(b, http.StatusOK, got.status)
			b.ReportMetric(float64(len(got.body))/1024, "KiB")
		})
	}
}
