package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const manifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  template:
    spec:
      containers:
      - name: main
        resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}}
`

func TestFromTheMapToAWaitingPodsFix(t *testing.T) {
	b := open(t, "demo", "--serve")
	assert.Equal(t, 360, evaluate[int](b, `document.querySelectorAll(".tiles i").length`))
	b.follow("CardInsufficientMemory")
	b.follow("research/evaluate-0")
	assert.Contains(t, b.text(".advice"), "Lower nvidia.com/gpumem from 48000 to 40960")

	b.do(cdpbrowser.SetPermission(&cdpbrowser.PermissionDescriptor{Name: "clipboard-read"}, cdpbrowser.PermissionSettingGranted),
		chromedp.Click("[data-copy]", chromedp.ByQuery), chromedp.WaitVisible(`//button[.="Copied"]`))
	assert.JSONEq(t, `[{"op": "replace", "path": "/spec/containers/0/resources/limits/nvidia.com~1gpumem", "value": "40960"}]`,
		evaluate[string](b, `navigator.clipboard.readText()`))

	b.follow("a100-04")
	assert.Contains(t, b.text("#figures table"), "A100-04-7")
	b.load(chromedp.Click("#figures table a", chromedp.ByQuery))
	assert.Equal(t, "a100-04 8 × A100-SXM4-40GB", b.text("h1"))
}

func TestEachForm(t *testing.T) {
	b := open(t, "demo", "--serve")
	enter := chromedp.KeyEvent(kb.Enter)

	b.do(chromedp.SetValue("#by", "topology.kubernetes.io/zone", chromedp.ByQuery))
	b.follow("Group")
	b.enter("[type=search]", "jupyter")
	b.load(enter)
	assert.Regexp(t, "finds 11 pods.*zone-a", b.text("main"), "a search keeps the grouping")
	assert.Equal(t, 11, evaluate[int](b, `document.querySelectorAll(".tiles i:not(.small)").length`))

	b.follow("Will it fit?")
	b.do(chromedp.SetValue("[name=card]", "NVIDIA/L4", chromedp.ByQuery))
	b.enter("[name=memory]", "4Gi")
	b.load(enter)
	assert.Contains(t, b.text("form:has([name=memory]) .error"), `"4Gi", want a whole number`)
	assert.Equal(t, "4Gi", b.value("[name=memory]"))
	b.enter("[name=memory]", "4096")
	b.load(enter)
	assert.Contains(t, b.text("#answer"), "fits on l4-")

	b.enter("textarea", "\n"+manifest+"  oops: [")
	b.follow("Try this manifest")
	assert.Contains(t, b.text("form:has(textarea) .error"), "line")
	assert.Equal(t, "\n"+manifest+"  oops: [", b.value("textarea"))
	b.enter("textarea", manifest)
	b.follow("Try this manifest")
	shared := evaluate[string](b, `location.pathname + location.search`)
	b.visit("/why")
	b.visit(shared)
	assert.Contains(t, b.text("#answer"), "All 3 of its pods have a place")

	events, err := os.ReadFile("../testdata/describe.txt")
	require.NoError(t, err)
	b.follow("Why?")
	b.enter("textarea", string(events))
	b.follow("Explain")
	assert.Regexp(t, "was refused.*CardTypeMismatch.*Fix:", b.text("#answer"))

	b.follow("Plans")
	for _, step := range [][3]string{
		{"#drain", "l4-01", "can be drained.*Before After.*kubectl --context=accelfit-demo cordon l4-01"},
		{"#free", "some", "want a whole number"},
		{"#free", "3", "3 nodes can be freed"},
		{"#room", "research/distill-0", "Waiting pods that start.*research/distill-0"},
		{"#add", "h100-01", "With 1 more node like h100-01"},
	} {
		b.enter(step[0], step[1])
		b.load(enter)
		assert.Regexp(t, step[2], b.text("#answer"))
		assert.Equal(t, step[1], b.value(step[0]))
	}
}

func TestTheMapByKeyboard(t *testing.T) {
	b := open(t, "demo", "--serve")
	press := func(keys string) string {
		b.do(chromedp.KeyEvent(keys))
		return evaluate[string](b, `document.activeElement.innerText.trim()`)
	}
	assert.Equal(t, "Skip to the content", press(kb.Tab))
	assert.Equal(t, "Group", press(kb.Enter+strings.Repeat(kb.Tab, 6)))
	assert.Equal(t, "a100-02", press(kb.Tab+kb.ArrowRight))
	assert.Regexp(t, "a100-(09|1.)", press(kb.ArrowDown))
	assert.Equal(t, "h100-01", press(kb.Tab), "a group is one stop")
	b.load(chromedp.KeyEvent(kb.Enter))
	assert.Contains(t, b.text("h1"), "h100-01")
}

func scheme(name string) chromedp.Action {
	return emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}})
}

// look checks that a view fits the window's width, and that each of its fields has a name.
func (b tab) look(name string) {
	b.Helper()
	assert.Zero(b, evaluate[int](b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`), "%s scrolls sideways", name)
	assert.Empty(b, evaluate[[]string](b, `[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].filter(f => !f.labels.length && !f.ariaLabel).map(f => f.name)`), name)
	if *screenshots != "" {
		var png []byte
		b.do(chromedp.FullScreenshot(&png, 100))
		require.NoError(b, os.MkdirAll(*screenshots, 0o755))
		require.NoError(b, os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644))
	}
}

func TestEachViewOnADeskAndOnAPhone(t *testing.T) {
	b := open(t, "demo", "--serve")
	for name, path := range map[string]string{
		"map": "/", "search": "/?q=notebooks/", "node": "/node?name=mig-03", "waiting": "/waiting", "pod": "/pod?name=research/distill-0",
		"fit": "/fit?card=NVIDIA&memory=20000", "why": "/why", "plan": "/plan?room=research/distill-0",
	} {
		b.visit(path)
		b.do(chromedp.EmulateViewport(1280, 720), scheme("light"))
		b.look(name)
		light := evaluate[string](b, `getComputedStyle(document.body).backgroundColor`)
		b.do(chromedp.EmulateViewport(360, 720), scheme("dark"))
		b.look(name + "-phone")
		assert.NotEqual(t, light, evaluate[string](b, `getComputedStyle(document.body).backgroundColor`))
	}
}

func TestACloudsLongNames(t *testing.T) {
	const pool = "gke-prod-ml-platform-europe-west4-a100-pool-7f3c9a1b-"
	var dump string
	for _, name := range []string{pool + "x1", pool + "x2"} {
		dump += fmt.Sprintf(`{"kind": "Node", "metadata": {"name": %q, "annotations": {"hami.io/node-nvidia-register": "G,10,9000,100,T4,0,true:"}}}
			{"kind": "Pod", "spec": {"nodeName": %[1]q, "containers": [{"name": "c", "resources": {"limits": {"nvidia.com/gpumem": 10}}}]}, "metadata": {"name": "on-%[1]s",
				"namespace": "%[2]steam", "ownerReferences": [{"kind": "ReplicaSet"}], "annotations": {"hami.io/vgpu-devices-allocated": "G,NVIDIA,10,0:;"}}}`, name, pool)
	}
	path := filepath.Join(t.TempDir(), "cluster.json")
	require.NoError(t, os.WriteFile(path, []byte(dump), 0o600))
	b := open(t, "serve", "-f", path)
	const hiddenColumns = `[...document.querySelectorAll(".scrolls")].filter(s => s.scrollWidth > s.clientWidth).length`
	b.do(chromedp.EmulateViewport(1280, 720))
	assert.Zero(t, evaluate[int](b, hiddenColumns))
	assert.True(t, evaluate[bool](b, `[...document.querySelectorAll(".tiles b")].every(b => b.firstChild.getBoundingClientRect().right <= b.getBoundingClientRect().right + 1)`), "each name's end is shown")
	b.look("long-map")
	b.visit("/plan?free=1")
	assert.Contains(t, b.text("#answer"), "with 1 move")
	assert.Zero(t, evaluate[int](b, hiddenColumns))
	b.look("long-plan")
}

// thousandNodes has eight cards on each, in every state of use.
func thousandNodes() string {
	var dump strings.Builder
	for n := range 1000 {
		var cards, grants []string
		for c := range 8 {
			cards = append(cards, fmt.Sprintf("G%d,10,40960,100,%s,0,%t:", c, []string{"A100", "A100", "H100", "L40"}[n%4], n%97 > 0 || c > 0))
			if c < 1+n*n%11 {
				grants = append(grants, fmt.Sprintf("G%d,NVIDIA,%d,%d:", c, 8192*(1+n*7%23%5), 100-min(n%41, 1)*80))
			}
		}
		fmt.Fprintf(&dump, `{"kind": "Node", "metadata": {"name": "gpu-%03d", "annotations": {"hami.io/node-nvidia-register": %q}}}`+"\n", n, strings.Join(cards, ""))
		fmt.Fprintf(&dump, `{"kind": "Pod", "spec": {"nodeName": "gpu-%03d"}, "metadata": {"name": "p%[1]d", "annotations": {"hami.io/vgpu-devices-allocated": "%s;"}}}`+"\n", n, strings.Join(grants, ""))
	}
	return dump.String()
}

func TestAThousandNodes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cluster.json")
	require.NoError(t, os.WriteFile(path, []byte(thousandNodes()), 0o600))
	b := open(t, "serve", "-f", path)
	assert.Equal(t, 8000, evaluate[int](b, `document.querySelectorAll(".tiles i").length`))
	assert.Less(t, evaluate[int](b, `document.querySelector(".groups").offsetHeight`), 2*720, "the map takes under two screens")
	assert.Less(t, evaluate[int](b, `performance.getEntriesByType("navigation")[0].decodedBodySize`), 300<<10)
	b.look("thousand")

	require.NoError(t, b.server.Process.Kill())
	b.do(chromedp.WaitVisible(`//*[@id="status"]/p[starts-with(., "accelfit does not answer")]`))
}
