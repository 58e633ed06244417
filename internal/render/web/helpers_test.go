package web

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/demo"
	"github.com/accelfit/accelfit/internal/diagnosis/overview"
	"github.com/accelfit/accelfit/internal/diagnosis/plan"
	"github.com/accelfit/accelfit/internal/input/dump"
)

type visitor struct{ http.Handler }

func read(tb testing.TB, d *dump.Dump) *overview.Cluster {
	tb.Helper()
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(tb, err)
	s, err := snapshot.Load(d, codec)
	require.NoError(tb, err)
	cluster, err := overview.New(d, s, overview.Options{Options: plan.Options{Scheduler: "hami-scheduler"}})
	require.NoError(tb, err)
	return cluster
}

func showing(reading overview.Reading, hosts ...string) visitor {
	return visitor{New(func() overview.Reading { return reading }, hosts...)}
}

func fleet(tb testing.TB, scale int) visitor {
	tb.Helper()
	d, err := demo.Fleet(scale)
	require.NoError(tb, err)
	return showing(overview.Reading{Cluster: read(tb, d)})
}

func clusterOf(tb testing.TB, objects ...string) visitor {
	tb.Helper()
	d := &dump.Dump{}
	require.NoError(tb, d.Read("test", strings.NewReader(strings.Join(objects, "\n---\n"))))
	return showing(overview.Reading{Cluster: read(tb, d)})
}

// node has one card of 10000 MiB.
func node(name, model string, healthy bool) string {
	register := fmt.Sprintf(`[{"id":"GPU-0","count":10,"devmem":10000,"devcore":100,"type":%q,"health":%t}]`, model, healthy)
	return fmt.Sprintf("{kind: Node, metadata: {name: %q, labels: {rack: %[1]q}, annotations: {hami.io/node-nvidia-register: %q}}}", name, register)
}

func pod(name, model string, memoryMiB int, spec string) string {
	return fmt.Sprintf("{kind: Pod, metadata: {name: %q, annotations: {nvidia.com/use-gputype: %q}},\n"+
		" spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpumem: %d}}}], %s}}", name, model, memoryMiB, spec)
}

type reply struct {
	status int
	// url is where a redirect led.
	url, body string
	header    http.Header
}

func (v visitor) do(r *http.Request) reply {
	w := httptest.NewRecorder()
	v.ServeHTTP(w, r)
	if w.Code == http.StatusSeeOther {
		return v.get(w.Header().Get("Location"))
	}
	return reply{w.Code, r.URL.RequestURI(), w.Body.String(), w.Header()}
}

func (v visitor) get(path string) reply {
	path, _, _ = strings.Cut(path, "#")
	return v.do(httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
}

func (v visitor) paste(path, text string) reply { return v.do(pasting(path, text)) }

func pasting(path, text string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "http://localhost"+path, strings.NewReader(url.Values{"text": {text}}.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

var tags, hrefs = regexp.MustCompile(`<[^>]*>`), regexp.MustCompile(`href="(/[^"]*)"`)

// words is what a person reads.
func (r reply) words() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(r.body, " "))), " ")
}

// crawl follows links, to the first few of each path.
func (v visitor) crawl(few int, from ...string) (replies []reply) {
	seen, visits := map[string]bool{}, map[string]int{}
	for queue := from; len(queue) > 0; queue = queue[1:] {
		path, _, _ := strings.Cut(queue[0], "=")
		if seen[queue[0]] || visits[path] == few {
			continue
		}
		seen[queue[0]], visits[path] = true, visits[path]+1
		replies = append(replies, v.get(queue[0]))
		for _, match := range hrefs.FindAllStringSubmatch(replies[len(replies)-1].body, -1) {
			queue = append(queue, html.UnescapeString(match[1]))
		}
	}
	return replies
}
