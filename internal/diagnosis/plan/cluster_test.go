package plan

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

const (
	cardMiB = 10000
	nodeCPU = 16
)

var options = Options{Scheduler: "hami-scheduler"}

// cluster is a made-up one. Its objects are written as JSON, to which the fields called more add members.
type cluster struct {
	nodes []node
	pods  []pod
	// budgets has the evictions that each app's allows.
	budgets map[string]int
	// quotaMiB, unless 0, caps the card memory of the default namespace.
	quotaMiB int
	policy   allocator.Policy
	more     []string
}

type node struct {
	name              string
	cards             int
	tainted, cordoned bool
}

// pod waits if it has no node. It asks for count cards, or for none if memory is 0, and holds those from first on.
type pod struct {
	name, node                          string
	memory, count, first, cpu, priority int
	// owner is a kind, ReplicaSet unless given, or "none".
	owner, gang, app string
	// tolerant tolerates every taint, aloof shuns the nodes of its app's other pods, and only selects a node.
	tolerant, aloof            bool
	only                       string
	moreMeta, moreSpec, status string
}

func object(kind, name, metadata, spec, status string) string {
	key := keyOf(name)
	trim := func(members string) string { return strings.TrimSuffix(members, ",") }
	return fmt.Sprintf(`{"kind":%q,"metadata":{%s"name":%q,"namespace":%q},"spec":{%s},"status":{%s}}`+"\n", kind, metadata, key.Name, key.Namespace, trim(spec), trim(status))
}

func keyOf(name string) allocator.Key {
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		return allocator.Key{Namespace: namespace, Name: name}
	}
	return allocator.Key{Name: name}.Normal()
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (n node) String() string {
	var register string
	for i := range n.cards {
		register += fmt.Sprintf("GPU-%s-%d,10,%d,100,T4,0,true:", strings.ReplaceAll(n.name, "/", "-"), i, cardMiB)
	}
	return object("Node", n.name, fmt.Sprintf(`"labels":{"kubernetes.io/hostname":%q,"rack":"%.1[1]s"},"annotations":{%s},`, keyOf(n.name).Name, when(n.cards > 0, `"hami.io/node-nvidia-register":"`+register+`"`)),
		when(n.tainted, `"taints":[{"key":"special","effect":"NoSchedule"}],`)+when(n.cordoned, `"unschedulable":true`), fmt.Sprintf(`"allocatable":{"cpu":"%d"}`, nodeCPU))
}

func (p pod) cards() int { return min(p.memory, max(p.count, 1)) }

func (p pod) String() string {
	var held string
	for i := range p.cards() {
		held += fmt.Sprintf("GPU-%s-%d,NVIDIA,%d,0:", strings.ReplaceAll(p.node, "/", "-"), p.first+i, p.memory)
	}
	metadata := p.moreMeta + fmt.Sprintf(`"uid":"u","labels":{%s"app":%q},`, when(p.gang != "", `"scheduling.x-k8s.io/pod-group":"`+p.gang+`",`), p.app) +
		when(p.node != "" && held != "", `"annotations":{"hami.io/vgpu-devices-allocated":"`+held+`;"},`) +
		when(p.owner != "none", fmt.Sprintf(`"ownerReferences":[{"kind":%q,"name":%q,"controller":true}],`, cmp.Or(p.owner, "ReplicaSet"), cmp.Or(p.app, "own")))
	spec := p.moreSpec + fmt.Sprintf(`"nodeName":%q,"priority":%d,"containers":[{"name":"main","resources":{"limits":{%s"cpu":"%d"}}}],`, keyOf(p.node).Name, p.priority,
		when(p.memory > 0, fmt.Sprintf(`"nvidia.com/gpu":"%d","nvidia.com/gpumem":"%d",`, p.cards(), p.memory)), p.cpu) +
		when(p.tolerant, `"tolerations":[{"operator":"Exists"}],`) + when(p.only != "", `"nodeSelector":{"kubernetes.io/hostname":"`+p.only+`"},`) +
		when(p.aloof, affinity("podAntiAffinity", p.app))
	return object("Pod", p.name, metadata, spec, p.status)
}

func affinity(kind, app string) string {
	return fmt.Sprintf(`"affinity":{%q:{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"kubernetes.io/hostname","labelSelector":{"matchLabels":{"app":%q}}}]}},`, kind, app)
}

func budgetOf(app, spec, status string) string {
	return object("PodDisruptionBudget", app, "", `"selector":{"matchLabels":{"app":"`+app+`"}},`+spec, status)
}

func (c cluster) String() string {
	var text strings.Builder
	for _, n := range c.nodes {
		text.WriteString(n.String())
	}
	for _, p := range c.pods {
		text.WriteString(p.String())
	}
	for app, allowed := range c.budgets {
		text.WriteString(budgetOf(app, "", fmt.Sprint(`"disruptionsAllowed":`, allowed)))
	}
	text.WriteString(when(c.quotaMiB > 0, object("ResourceQuota", "q", "", fmt.Sprintf(`"hard":{"limits.nvidia.com/gpumem":"%d"}`, c.quotaMiB), "")))
	return text.String() + strings.Join(c.more, "")
}

var defaultCodec = sync.OnceValues(func() (*hami.Codec, error) { return hami.NewCodec(hami.DefaultConfig()) })

func read(t require.TestingT, text string, policy allocator.Policy) *snapshot.Snapshot {
	var d dump.Dump
	require.NoError(t, d.Read("input", strings.NewReader(text)))
	codec, err := defaultCodec()
	require.NoError(t, err)
	s, err := snapshot.Load(&d, codec, allocator.WithPolicy(policy))
	require.NoError(t, err)
	return s
}

func (c cluster) load(t require.TestingT) *snapshot.Snapshot { return read(t, c.String(), c.policy) }
