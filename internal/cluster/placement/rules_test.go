package placement

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	optOut = "labels: {hami.io/webhook: ignore}, "
	web    = "labels: {app: web}, "
)

func TestEachRuleRefusesAndIsInTheManual(t *testing.T) {
	a := func(allocatable string) string { return node("a", "east", allocatable) }
	cases := map[string]struct{ input, says string }{
		"unreadable":      {a("") + running("r", "a", "", "hostNetwork: []") + manifest("", ""), "malformed"},
		"node-name":       {a("") + manifest("", "nodeName: b, "+limits("x.io/nic: 1")), "nodeName wants b"},
		"node-rules":      {a("") + manifest("", "nodeSelector: {zone: west}"), "nodeSelector wants zone=west"},
		"resource-absent": {a("hugepages-2Mi: 1Gi") + manifest("", limits("memory: 1, hugepages-2Mi: 2Gi")), "offers less than 2Gi of hugepages-2Mi"},
		"needs-hami":      {a("nvidia.com/gpu: 10") + manifest(optOut, limits("nvidia.com/gpu: 1")), "only pods that HAMi placed"},
		"pod-affinity":    {a("") + manifest("", seeks(term("zone", "app: web", ""))), "wants a pod with app=web in the same zone"},
		"too-many-pods":   {a("pods: 1") + running("r", "a", "", "") + manifest("", ""), "too many pods"},
		"host-port":       {a("") + running("r", "a", "", ports("{hostPort: 80}")) + manifest("", ports("{hostPort: 80}")), "host port 80/TCP is taken"},
		"resource-taken":  {a("x.io/nic: 2") + running("r", "a", "", limits("x.io/nic: 1")) + manifest("", limits("x.io/nic: 2")), "too little x.io/nic"},
		"kubelet-count": {a("nvidia.com/gpu: 1") + running("r", "a", "", limits("nvidia.com/gpu: 1")) + manifest("", limits("nvidia.com/gpumem: 1")),
			"too few nvidia.com/gpu"},
		"pod-anti-affinity":    {a("") + running("r", "a", web, "") + manifest("", shuns(term("host", "app: web", ""))), "forbids a pod with app=web"},
		"others-anti-affinity": {a("") + running("r", "a", "", shuns(term("zone", "", ""))) + manifest("", ""), "forbids any pod in the same zone"},
	}
	page, err := os.ReadFile("../../../docs/troubleshooting.md")
	require.NoError(t, err)
	for _, rule := range rules {
		require.Contains(t, cases, rule.Cause)
		refusal := load(t, cases[rule.Cause].input).must(t, "p").refusals()[0]
		assert.Equal(t, rule.Cause, refusal.Cause)
		assert.Contains(t, refusal.Text, cases[rule.Cause].says)
		assert.Contains(t, string(page), "| `"+rule.Cause+"` |")
	}
}

func TestResources(t *testing.T) {
	nodes := node("a", "", "") + node("b", "", "cpu: 4") + node("c", "", "x.io/nic: 3, ephemeral-storage: 1Gi, nvidia.com/gpu: 10") +
		object("Node", "name: d", "", "allocatable: {nvidia.com/gpu: 4}")
	taken := running("r", "c", "", "initContainers: [{name: side, restartPolicy: Always, resources: {limits: {x.io/nic: 1}}}], "+limits("x.io/nic: 1"))
	for about, tt := range map[string]struct{ input, open string }{
		"a node that states nothing is not judged": {manifest("", limits("ephemeral-storage: 1Gi")), "ac"},
		"a sidecar holds its share":                {taken + manifest("", limits("x.io/nic: 2")), "a"},
		"an exact fit":                             {taken + manifest("", limits("x.io/nic: 1")), "ac"},
		"a pod that has ended holds nothing":       {object("Pod", "name: r", "nodeName: c, "+limits("x.io/nic: 3"), "phase: Failed") + manifest("", limits("x.io/nic: 3")), "ac"},
		"none of what is absent":                   {manifest("", limits("x.io/nic: 0")), "abcd"},
		"HAMi's resources are the engine's":        {manifest("", limits("nvidia.com/gpu: 20, nvidia.com/gpumem: 1")), "abcd"},
		"but not a misspelt one":                   {manifest("", limits("nvidia.com/gpu: 1, nvidia.com/gpumen: 1")), "a"},
		"a pod that opts out needs another plugin": {manifest(optOut, limits("nvidia.com/gpu: 4")), "d"},
		"which counts whole devices":               {running("r", "d", "", limits("nvidia.com/gpu: 1")) + manifest(optOut, limits("nvidia.com/gpu: 4")), ""},
		"and has no card memory":                   {manifest(optOut, limits("nvidia.com/gpu: 1, nvidia.com/gpumem: 1")), ""},
		"a namespace opts out":                     {object("Namespace", "name: default, "+optOut, "", "") + manifest("", limits("nvidia.com/gpu: 1")), "d"},
		"a pod may opt out and name HAMi":          {manifest(optOut, "schedulerName: hami-scheduler, "+limits("nvidia.com/gpumem: 1")), "abcd"},
	} {
		assert.Equal(t, tt.open, load(t, nodes+tt.input).must(t, "p").open(), about)
	}
}

func TestAResizeCountsWithItsLargerSize(t *testing.T) {
	for _, tt := range []struct {
		asked, has, promised, reason string
		copies                       int
	}{
		{"2", "6", "1", "Deferred", 4}, {"2", "1", "7", "Deferred", 3}, {"8", "1", "1", "Deferred", 2}, {"80", "1", "1", "Infeasible", 9},
	} {
		resized := object("Pod", "name: r", "nodeName: a, "+limits("cpu: "+tt.asked), "conditions: [{type: PodResizePending, status: 'True', reason: "+tt.reason+"}], "+
			"containerStatuses: [{name: main, resources: {requests: {cpu: "+tt.has+"}}, allocatedResources: {cpu: "+tt.promised+"}}]")
		placed, _ := load(t, node("a", "", "cpu: 10")+resized+manifest("", limits("cpu: 1"))).must(t, "p").Place(20, nil)
		assert.Len(t, placed, tt.copies, tt)
	}
}

func TestHostPorts(t *testing.T) {
	holder := node("a", "", "") + running("r", "a", "", ports("{hostPort: 80, hostIP: 10.0.0.1}, {hostPort: 81}, {containerPort: 82}"))
	for spec, open := range map[string]string{
		ports("{hostPort: 80}"):                                                       "",
		ports("{hostPort: 80, hostIP: 0.0.0.0, protocol: TCP}"):                       "",
		ports("{hostPort: 80, hostIP: 10.0.0.2}"):                                     "a",
		ports("{hostPort: 81, hostIP: 10.0.0.2}"):                                     "",
		ports("{hostPort: 81, protocol: UDP}"):                                        "a",
		ports("{hostPort: 82}, {containerPort: 81}"):                                  "a",
		ports("{containerPort: 81}") + "hostNetwork: true":                            "",
		"initContainers: [{name: i, ports: [{hostPort: 81}]}]":                        "a",
		"initContainers: [{name: i, restartPolicy: Always, ports: [{hostPort: 81}]}]": "",
	} {
		assert.Equal(t, open, load(t, holder+manifest("", spec)).must(t, "p").open(), spec)
	}
}

var fourNodes = node("a", "east", "") + node("b", "east", "") + node("c", "west", "") + node("d", "", "")

func TestPodAffinity(t *testing.T) {
	cluster := fourNodes + running("web", "a", "labels: {app: web, rev: '1'}", "") + running("db", "a", "labels: {tier: db}", "") +
		running("far", "c", "namespace: far, "+web, shuns(term("zone", "noisy: 'yes'", "namespaces: [default]"), term("host", "loud: 'yes'", "")))
	gold, byGold := object("Namespace", "name: far, labels: {tier: gold}", "", "")+object("Namespace", "name: default", "", ""), "namespaceSelector: {matchLabels: {tier: gold}}"
	for about, tt := range map[string]struct {
		input, open string
		doubtful    bool
	}{
		"a zone":                               {input: manifest("", seeks(term("zone", "app: web", ""))), open: "ab"},
		"one pod must meet every term":         {input: manifest("", seeks(term("host", "app: web", ""), term("host", "tier: db", "")))},
		"the first of its kind needs the key":  {input: manifest("labels: {app: new}", seeks(term("zone", "app: new", ""))), open: "abc"},
		"a later one joins the others":         {input: manifest(web, seeks(term("host", "app: web", ""))), open: "a"},
		"a node without the key shuns nothing": {input: manifest("", shuns(term("zone", "app: web", "namespaceSelector: {}"))), open: "d"},
		"no selector matches nothing":          {input: manifest("", shuns("{topologyKey: host}")), open: "abcd"},
		"an expression":                        {input: manifest("", shuns("{topologyKey: host, labelSelector: {matchExpressions: [{key: tier, operator: Exists}]}}")), open: "bcd"},
		"listed namespaces replace its own":    {input: manifest("", seeks(term("host", "app: web", "namespaces: [far]"))), open: "c"},
		"a namespace's labels":                 {input: gold + manifest("", seeks(term("host", "app: web", byGold))), open: "c"},
		"a list and a selector add up":         {input: gold + manifest("", seeks(term("host", "app: web", "namespaces: [default], "+byGold))), open: "ac"},
		"a namespace's name is always known": {
			input: manifest("", shuns(term("host", "app: web", "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: far}}"))), open: "abd"},
		"unknown labels may attract":       {input: manifest("", seeks(term("host", "app: web", byGold))), open: "ac", doubtful: true},
		"and do not repel":                 {input: manifest("", shuns(term("host", "app: web", byGold))), open: "abcd", doubtful: true},
		"matchLabelKeys":                   {input: manifest("labels: {rev: '2'}", shuns(term("host", "app: web", "matchLabelKeys: [rev]"))), open: "abcd"},
		"a key that the pod lacks":         {input: manifest("", shuns(term("host", "app: web", "matchLabelKeys: [rev]"))), open: "bcd"},
		"mismatchLabelKeys":                {input: manifest("labels: {rev: '1'}", shuns(term("host", "app: web", "mismatchLabelKeys: [rev]"))), open: "abcd"},
		"another's term reaches across":    {input: manifest("labels: {noisy: 'yes'}", ""), open: "abd"},
		"only where it says so":            {input: manifest("labels: {loud: 'yes'}", ""), open: "abcd"},
		"a template is its own revision":   {input: object("Deployment", "name: p", "template: {spec: {"+shuns(term("host", "app: web", "matchLabelKeys: [pod-template-hash]"))+"}}", ""), open: "abcd"},
		"a Job's pods have the Job's name": {input: object("Job", "name: p", "template: {spec: {"+seeks(term("zone", "job-name: p", ""))+"}}", ""), open: "abc"},
	} {
		c := load(t, cluster+tt.input).must(t, "p")
		assert.Equal(t, tt.open, c.open(), about)
		assert.Equal(t, tt.doubtful, len(c.Unchecked()) > 0, about)
	}
}

func TestUnchecked(t *testing.T) {
	gaps := func(spec string) []Gap { return load(t, manifest("", spec)).must(t, "p").Unchecked() }
	assert.Empty(t, gaps("volumes: [{name: shm, emptyDir: {}}], topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}]"))
	assert.Equal(t, []Gap{{GapVolumes, "its volumes (data)"}, {GapSpread, "its topology spread constraints"}},
		gaps("volumes: [{name: data, persistentVolumeClaim: {claimName: c}}], topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]"))
}

func TestWhatTheAPIServerRefuses(t *testing.T) {
	resources := func(members string) string { return "containers: [{name: main, resources: {" + members + "}}], " }
	for spec, want := range map[string]string{
		resources("requests: {nvidia.com/gpumem: 3k, cpu: 1}, limits: {nvidia.com/gpumem: 3000, cpu: 2}"): "",
		resources("requests: {nvidia.com/gpucores: 20}, limits: {nvidia.com/gpucores: 25}"):               `requests[nvidia.com/gpucores] is "20", want its limit, 25`,
		resources("requests: {nvidia.com/gpu: 1}"):                                                        "without an equal limit",
		resources("requests: {cpu: 1001m}, limits: {cpu: 1}"):                                             "at most its limit",
		"initContainers: [{name: i, resources: {requests: {hugepages-2Mi: 2Mi}}}]":                        "spec.initContainers[0].resources.requests[hugepages-2Mi]",
		limits("hugepages-2Mi: 2Mi"):                                                                      "cpu or memory beside it",
		limits("hugepages-2Mi: 3Mi, cpu: 1"):                                                              "a whole number of pages",
		limits("gpu: 1"):                                                                                  "one with a domain",
		limits("x.io/nic: 500m"):                                                                          "a whole number",
		limits("ephemeral-storage: 10GB"):                                                                 "a quantity of 0 or more",
		"resources: {limits: {nvidia.com/gpu: 1}}":                                                        "it in a container",
		"resources: {limits: {cpu: lots}}":                                                                "spec.resources.limits[cpu]",
		"resources: {requests: {cpu: 1}}, " + limits("cpu: 2"):                                            "at least the 2 that its containers request",
		"resources: {requests: {cpu: 2}, limits: {cpu: 1}}":                                               "at most its limit",
		"resources: {limits: {cpu: 2}}, " + resources("requests: {cpu: 1}, limits: {cpu: 3}"):             "at least each container's limit",
		ports("{hostPort: 70000}"):                                                                        "1 to 65535",
		ports("{hostPort: 80, protocol: tcp}"):                                                            "TCP, UDP or SCTP",
		shuns("{labelSelector: {}}"):                                                                      "topologyKey is empty",
		seeks("{topologyKey: z, labelSelector: {matchExpressions: [{key: a, operator: In}]}}"):            "In or NotIn with values",
	} {
		s := load(t, manifest("", spec))
		if _, err := s.Candidate(s.last("p")); want == "" {
			require.NoError(t, err, spec)
		} else {
			require.ErrorContains(t, err, want, spec)
			require.ErrorContains(t, err, "pod default/p", spec)
		}
	}
}

func TestATemplateGetsWhatItsControllerAdds(t *testing.T) {
	cordoned := object("Node", "name: a", "unschedulable: true", "")
	assert.Equal(t, "a", load(t, cordoned+object("DaemonSet", "name: p", "template: {spec: {}}", "")).must(t, "p").open())
	set := load(t, cordoned+object("StatefulSet", "name: p", "template: {spec: {}}, volumeClaimTemplates: [{metadata: {name: data}}]", "")).must(t, "p")
	assert.Empty(t, set.open())
	assert.Equal(t, []Gap{{GapVolumes, "its volumes (data)"}}, set.Unchecked())
}
