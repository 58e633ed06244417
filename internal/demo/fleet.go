package demo

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// pool is nodes that are alike.
type pool struct {
	name, register, resource, model, mode string
	nodes, cards, slots, memoryMiB, cores int
}

func pools() []pool {
	const nvidia, gpu = "hami.io/node-nvidia-register", "nvidia.com/gpu"
	return []pool{
		{"h100", nvidia, gpu, "NVIDIA H100 80GB HBM3", "", 13, 8, 10, 81920, 100},
		{"a100", nvidia, gpu, "NVIDIA A100-SXM4-40GB", "", 12, 8, 10, 40960, 100},
		{"mig", nvidia, gpu, "NVIDIA A100-SXM4-80GB", "mig", 6, 4, 7, 81920, 100},
		{"l4", nvidia, gpu, "NVIDIA L4", "", 12, 4, 10, 23034, 100},
		{"npu", "hami.io/node-register-Ascend910B3", "huawei.com/Ascend910B3", "Ascend910B3", "", 6, 8, 4, 65536, 20},
		{"mi210", "hami.io/node-amd-register", "amd.com/gpu", "AMD Instinct MI210", "", 6, 4, 10, 65536, 104},
		{"dcu", "hami.io/node-dcu-register", "hygon.com/dcunum", "DCU-K100", "", 6, 4, 4, 65536, 100},
	}
}

// job is pods that are alike.
type job struct {
	// owner is a kind of workload, or empty for bare pods.
	namespace, name, owner string
	pods                   int
	limits, annotations    string
}

func gpus(cards, memoryMiB, cores int) string {
	return fmt.Sprintf("nvidia.com/gpu: %d, nvidia.com/gpumem: %d, nvidia.com/gpucores: %d", cards, memoryMiB, cores)
}

func on(model string) string { return "nvidia.com/use-gputype: " + model }

// running is placed in this order.
func running() []job {
	const a100, sliced = "A100-SXM4-40GB", "nvidia.com/vgpu-mode: mig"
	return []job{
		{"research", "pretrain", "StatefulSet", 5, gpus(8, 81920, 100), on("H100")},
		{"serving", "chat", "StatefulSet", 9, gpus(2, 70000, 90), on("H100")},
		{"serving", "rerank", "ReplicaSet", 44, gpus(1, 30000, 35), on("H100")},
		{"research", "finetune", "Job", 11, gpus(4, 36000, 80), on(a100)},
		{"notebooks", "jupyter", "", 11, gpus(1, 8000, 100), on(a100)}, // they strand most of a card each
		{"vision", "detect", "ReplicaSet", 62, gpus(1, 12000, 30), on(a100)},
		{"serving", "whisper", "ReplicaSet", 9, gpus(1, 38000, 0), sliced},
		{"serving", "embed", "ReplicaSet", 20, gpus(1, 18000, 0), sliced},
		{"notebooks", "lab", "StatefulSet", 46, gpus(1, 9000, 0), sliced},
		{"media", "transcode", "ReplicaSet", 56, gpus(1, 6000, 25), on("L4")},
		{"vision", "ocr", "ReplicaSet", 37, gpus(1, 10000, 40), on("L4")},
		{"speech", "train", "Job", 5, "huawei.com/Ascend910B3: 4", ""},
		{"speech", "decode", "ReplicaSet", 62, "huawei.com/Ascend910B3: 1, huawei.com/Ascend910B3-memory: 16384", ""},
		{"science", "fold", "Job", 37, "amd.com/gpu: 1, amd.com/gpumem: 30000, amd.com/gpucores: 45", ""},
		{"science", "weather", "Job", 49, "hygon.com/dcunum: 1, hygon.com/dcumem: 20000, hygon.com/dcucores: 30", ""},
	}
}

// waiting each have another cause.
func waiting() []job {
	return []job{
		{"research", "evaluate", "Job", 3, gpus(1, 48000, 50), on("A100-SXM4-40GB")},
		{"research", "distill", "Job", 1, gpus(8, 70000, 60), on("H100")},
		{"media", "upscale", "ReplicaSet", 2, gpus(1, 12000, 50), on("L4")},
		{"vision", "segment", "", 1, gpus(1, 16000, 50), on("V100") + ", nvidia.com/numa_bind: 'true'"},
	}
}

const policies = `---
{kind: ResourceQuota, metadata: {name: cards, namespace: media}, spec: {hard: {limits.nvidia.com/gpumem: %d}}}
---
{kind: ResourceQuota, metadata: {name: cards, namespace: research}, spec: {hard: {limits.nvidia.com/gpumem: %d}}}
---
{kind: PodDisruptionBudget, metadata: {name: pretrain, namespace: research}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: pretrain}}}}
`

// Fleet is a made-up cluster of several makers, with 61 nodes for each unit of scale.
// Its faults are a stopped device plugin, unhealthy cards, stranded memory, a full quota, and pods that wait.
func Fleet(scale int) (*dump.Dump, error) {
	var text strings.Builder
	for _, p := range pools() {
		for i := range p.nodes * scale {
			p.writeNode(&text, i)
		}
	}
	placed := 0
	for _, j := range running() {
		placed += j.pods * scale
		j.writePods(&text, j.pods*scale)
	}
	for _, j := range waiting() {
		j.writePods(&text, j.pods)
	}
	fmt.Fprintf(&text, policies, 340_000*scale, 6_400_000*scale)
	d := &dump.Dump{}
	if err := d.Read("the demo", strings.NewReader(text.String())); err != nil {
		return nil, err
	}
	return d, bind(d.Nodes, d.Pods[:placed])
}

func (p pool) writeNode(text *strings.Builder, i int) {
	name := fmt.Sprintf("%s-%02d", p.name, i+1)
	var register string
	for card := range p.cards {
		id, healthy := fmt.Sprint(strings.ToUpper(name), "-", card), name != "a100-07" || card < 6
		if p.name == "dcu" {
			register += fmt.Sprintf("%s,%d,%d,%d,%s,0,%t,%d,hami:", id, p.slots, p.memoryMiB, p.cores, p.model, healthy, card)
		} else {
			register += fmt.Sprintf(`,{"id":%q,"index":%d,"count":%d,"devmem":%d,"devcore":%d,"type":%q,"mode":%q,"health":%t}`,
				id, card, p.slots, p.memoryMiB, p.cores, p.model, p.mode, healthy)
		}
	}
	if list, ok := strings.CutPrefix(register, ","); ok {
		register = "[" + list + "]"
	}
	offered := p.cards * p.slots
	if name == "h100-09" { // its device plugin has stopped
		offered = 0
	}
	fmt.Fprintf(text, "---\n{kind: Node, metadata: {name: %s, annotations: {%s: '%s'}, labels: {pool: %s, topology.kubernetes.io/zone: zone-%c}},\n"+
		" spec: {unschedulable: %t}, status: {capacity: {%s: %d}, allocatable: {%[7]s: %[9]d}}}\n",
		name, p.register, register, p.name, 'a'+i%3, name == "l4-12", p.resource, p.cards*p.slots, offered)
}

func (j job) writePods(text *strings.Builder, pods int) {
	owners := ""
	if j.owner != "" {
		owners = fmt.Sprintf("{kind: %s, name: %s, controller: true}", j.owner, j.name)
	}
	for i := range pods {
		fmt.Fprintf(text, "---\n{kind: Pod, metadata: {namespace: %s, name: %s-%d, uid: %[1]s-%[2]s-%[3]d, labels: {app: %[2]s}, annotations: {%[4]s}, ownerReferences: [%s]},\n"+
			" spec: {schedulerName: hami-scheduler, containers: [{name: main, resources: {limits: {%s}}}]}, status: {phase: Pending}}\n",
			j.namespace, j.name, i, j.annotations, owners, j.limits)
	}
}

// bind gives each pod the better of a few nodes, which leaves the gaps that pods coming and going would.
func bind(nodes []dump.Node, pods []dump.Pod) error {
	codec, err := hami.NewCodec(hami.DefaultConfig())
	if err != nil {
		return err
	}
	cluster, err := hami.NewCluster(codec, allocator.WithPolicy(allocator.Policy{Card: "binpack"}))
	if err != nil {
		return err
	}
	var open []allocator.Key
	for _, n := range nodes {
		if err := cluster.SetNode(n.Node); err != nil {
			return err
		}
		open = append(open, n.Key)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range pods {
		p := &pods[i]
		request, err := codec.Request(p.Pod)
		if err != nil {
			return err
		}
		few := make([]allocator.Key, 8)
		for i := range few {
			few[i] = open[random.IntN(len(open))]
		}
		placed, err := cluster.Engine().Allocate(request, allocator.OnlyNodes(few...))
		if err != nil {
			placed, err = cluster.Engine().Allocate(request)
		}
		if err != nil {
			return err
		}
		node, _ := cluster.Node(placed.Node)
		annotations, err := codec.Annotations(placed, node, time.Time{})
		if err != nil {
			return err
		}
		maps.Copy(annotations, p.Annotations)
		p.Annotations, p.NodeName, p.Phase = annotations, placed.Node.Name, "Running"
	}
	return nil
}
