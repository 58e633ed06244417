package web

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var actions, quoted, markupWord = regexp.MustCompile(`{{.*?}}`), regexp.MustCompile(`="[^"]*"`), regexp.MustCompile(`[\w-]+`)

// markup lists the names of a page's elements and attributes.
func markup(page string) (names []string) {
	for _, tag := range tags.FindAllString(page, -1) {
		names = append(names, markupWord.FindAllString(quoted.ReplaceAllString(tag, ""), -1)...)
	}
	return names
}

func templatesMarkup(tb testing.TB) map[string]bool {
	tb.Helper()
	paths, err := fs.Glob(files, "templates/*")
	require.NoError(tb, err)
	known := map[string]bool{}
	for _, path := range paths {
		source, err := files.ReadFile(path)
		require.NoError(tb, err)
		for _, name := range markup(actions.ReplaceAllString(string(source), "")) {
			known[name] = true
		}
	}
	return known
}

// FuzzRoutes also covers each plan's argument, which the page and the command read with the same code.
func FuzzRoutes(f *testing.F) {
	const foreign = `"><foreign onforeign="x">`
	for _, target := range []string{
		"/?by=rack&q=", "/node?name=a", "/waiting?", "/pod?name=default/pod/w&node=a", "/fit?card=NVIDIA/T4&cards=1&memory=5&cores=5&namespace=n", "/why?paste=eA",
		"/plan?drain=a,node/b", "/plan?free=1", "/plan?room=default/pod/w", "/plan?add=a", "/status?shown=2026-01-02T03:04:05Z", "/static/icon.svg?", "/a/../b?",
	} {
		f.Add(target, "")
		f.Add(target+foreign, "")
	}
	f.Add("/fit", pod(foreign, "T4", 9000, "")+"\n#</textarea>"+foreign)
	f.Add("/fit", "{kind: Deployment, metadata: {name: d}, spec: {replicas: 3, template: "+pod("p", "T4", 4000, "")+"}}")
	f.Add("/why", "Name: w\nEvents:\n  Warning FilteringFailed 1s hami-scheduler 1 nodes CardInsufficientMemory(a) "+foreign)
	running := func(name, on string) string {
		return `{kind: Pod, metadata: {name: ` + name + `, ownerReferences: [{kind: ReplicaSet, name: r, controller: true}], annotations: {hami.io/vgpu-devices-allocated: "GPU-0,NVIDIA,4000,0:;"}},
			spec: {nodeName: ` + on + `, containers: [{name: main, resources: {limits: {nvidia.com/gpumem: 4000}}}]}}`
	}
	site := clusterOf(f, node("a", "T4", true), node("b", "T4", true), running("p", "a"), running("q", "b"), pod("w", "T4", 9000, ""))
	known := templatesMarkup(f)

	f.Fuzz(func(t *testing.T, target, text string) {
		r := httptest.NewRequest(http.MethodGet, "http://localhost/", nil)
		if text != "" {
			r = pasting("/", text)
		}
		r.URL.Path, r.URL.RawQuery, _ = strings.Cut(target, "?")
		got := site.do(r)
		assert.Less(t, got.status, http.StatusInternalServerError, got.body)
		if strings.HasPrefix(got.header.Get("Content-Type"), "text/html") {
			assert.NotContains(t, tags.ReplaceAllString(got.body, ""), "<")
			for _, name := range markup(got.body) {
				require.True(t, known[name], "no template has %q", name)
			}
		}
	})
}
