package cli

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/internal/render/jsonform"
)

func holding(grant, more string) doc {
	return doc{kind: "Pod", name: "r", spec: "nodeName: a, " + containers("nvidia.com/gpu: 1"), annotations: `hami.io/vgpu-devices-allocated: "` + grant + `:;", ` + more}
}

func migCluster() []doc {
	return []doc{
		{kind: "Node", name: "a", annotations: `hami.io/node-nvidia-register: '[{"id":"GPU-a","count":7,"devmem":40960,"devcore":100,"type":"A100","mode":"mig","health":true,"migProfiles":[` +
			`{"name":"2g.10gb","memoryMB":10000,"core":29,"sliceCount":2,"placements":[{"start":0,"size":2},{"start":2,"size":2},{"start":4,"size":2}]},` +
			`{"name":"7g.40gb","memoryMB":40000,"core":100,"sliceCount":7,"placements":[{"start":0,"size":8}]}]}]'`},
		holding("GPU-a,NVIDIA,10000,29", `hami.io/vgpu-mig-allocations: '[{"gpuUUID":"GPU-a","profile":"2g.10gb","placement":{"start":2,"size":2}}]'`),
	}
}

func TestLargestAndStranded(t *testing.T) {
	type amounts = jsonform.Amounts
	quota := doc{kind: "ResourceQuota", name: "q", spec: "hard: {limits.nvidia.com/gpumem: 0}"}
	for _, tt := range []struct {
		name              string
		docs              []doc
		largest, stranded amounts
	}{
		{"idle, whatever the quota", []doc{node("a"), quota}, amounts{Slots: 1, MemoryMiB: 10000, Cores: 100}, amounts{}},
		{"shared", []doc{node("a"), holding("GPU-a,NVIDIA,4000,30", "")}, amounts{Slots: 1, MemoryMiB: 6000, Cores: 70}, amounts{}},
		{"no cores left", []doc{node("a"), holding("GPU-a,NVIDIA,4000,100", "")}, amounts{}, amounts{Slots: 9, MemoryMiB: 6000}},
		{"no memory left", []doc{node("a"), holding("GPU-a,NVIDIA,10000,30", "")}, amounts{}, amounts{Slots: 9, Cores: 70}},
		{"held alone", []doc{node("a"), holding("GPU-a,NVIDIA,1000,10", "hami.io/gpu-scheduler-policy: mutex")}, amounts{}, amounts{Slots: 9, MemoryMiB: 9000, Cores: 90}},
		{"cordoned", []doc{node("a").with(doc{annotations: "hami.io/device-cordon: GPU-a"})}, amounts{}, amounts{Slots: 10, MemoryMiB: 10000, Cores: 100}},
		{"MIG slices that no profile covers", migCluster(), amounts{Slots: 1, MemoryMiB: 10000, Cores: 29}, amounts{MemoryMiB: 10000}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var output jsonform.Capacity
			require.NoError(t, json.Unmarshal([]byte(accelfit(cluster(tt.docs...), "nodes -f - -o json").out), &output))
			assert.Equal(t, tt.largest, output.Nodes[0].Cards[0].Largest)
			assert.Equal(t, tt.stranded, output.Nodes[0].Cards[0].Stranded)
		})
	}
}

func TestMIGSlicesAreDrawnInPlace(t *testing.T) {
	assert.Contains(t, accelfit(cluster(migCluster()...), "nodes -f -").out, "\n           ·      ·   [  2g.10gb   ]   ·      ·      ·      ·\n")
}

func TestManyNodesGetALineEach(t *testing.T) {
	docs := []doc{{kind: "Node", name: "plain"}, running("r", "n3", 5000)}
	for i := range 9 {
		docs = append(docs, node(fmt.Sprint("n", i)))
	}
	got := accelfit(cluster(docs...), "nodes -f -")
	assert.Contains(t, got.prose(), "n3 1 × T4 █████░░░░░ ░░░░░░░░░░ █░░░░░░░░░ 5000 MiB with 99% cores 0 MiB")
	assert.Regexp(t, "^All 9 nodes .* Idle cards: 8 .* MODEL .* NAMESPACE .* NODE CARDS", got.prose())
	assert.Contains(t, got.prose(), "No cards registered: plain")
	assert.Contains(t, accelfit(cluster(docs...), "nodes n3 -f -").prose(), "1/10 default/r")
	assert.Equal(t, "accelfit: the input has no node n9\n", accelfit(cluster(docs...), "nodes n9 -f -").err)
}

func TestTotalsSayWhatIsOnClosedNodes(t *testing.T) {
	tainted := func(name, key string) doc {
		return node(name).with(doc{spec: "taints: [{key: " + key + ", effect: NoSchedule}]"})
	}
	docs := []doc{node("a").with(doc{spec: "unschedulable: true"}), tainted("b", "node.kubernetes.io/not-ready"), tainted("c", "gpu"), running("r", "b", 1000)}
	assert.Contains(t, accelfit(cluster(docs...), "nodes -f -").prose(), "That counts 1 idle card and 19000 free MiB on nodes that are cordoned or not ready")
}

func TestTheClustersLargestRequestIsOnAnOpenNode(t *testing.T) {
	docs := []doc{node("a").with(doc{spec: "unschedulable: true"}), node("b"), running("r", "b", 1000)}
	assert.Contains(t, accelfit(cluster(docs...), "nodes -f -").prose(), "All 2 nodes Largest request: 9000 MiB")
}

func TestTotalsByModelAndNamespace(t *testing.T) {
	sick := doc{kind: "Node", name: "sick", annotations: `hami.io/node-nvidia-register: "GPU-sick,10,10000,100,T4,0,false:"`}
	docs := []doc{node("a"), node("b"), node("idle"), sick, holding("GPU-a,NVIDIA,4000,100", ""), running("x/p", "b", 1000), running("x/q", "sick", 500),
		{kind: "ResourceQuota", name: "x/q", spec: "hard: {limits.nvidia.com/gpumem: 3000}"}, {kind: "ResourceQuota", name: "y/q", spec: "hard: {limits.nvidia.com/gpucores: 50}"},
		{kind: "ResourceQuota", name: "q", spec: "hard: {requests.nvidia.com/gpu: 4}"}, {kind: "ResourceQuota", name: "z/q", spec: "hard: {requests.nvidia.com/gpu: 2}"}}
	var got jsonform.Capacity
	require.NoError(t, json.Unmarshal([]byte(accelfit(cluster(docs...), "nodes -f - -o json").out), &got))
	type amounts = jsonform.Amounts
	assert.Equal(t, []jsonform.Model{{Kind: "NVIDIA", Model: "T4", Cards: 4, IdleCards: 1, UnhealthyCards: 1, Capacity: amounts{Slots: 40, MemoryMiB: 40000, Cores: 400},
		Allocated: amounts{Slots: 3, MemoryMiB: 5500, Cores: 100}, FreeMiB: 19000, StrandedMiB: 6000, UnhealthyMiB: 9500}}, got.Models)
	memory, cores := int64(3000), int64(50)
	assert.Equal(t, []jsonform.Namespace{
		{Namespace: "default", Kind: "NVIDIA", Pods: 1, Allocated: amounts{Slots: 1, MemoryMiB: 4000, Cores: 100}, QuotaCards: &jsonform.Cap{Used: 1, Hard: 4}},
		{Namespace: "x", Kind: "NVIDIA", Pods: 2, Allocated: amounts{Slots: 2, MemoryMiB: 1500}, QuotaMiB: &memory},
		{Namespace: "y", Kind: "NVIDIA", QuotaCores: &cores},
		{Namespace: "z", Kind: "NVIDIA", QuotaCards: &jsonform.Cap{Hard: 2}},
	}, got.Namespaces)
	assert.Contains(t, accelfit(cluster(docs...), "nodes -f -").prose(), "x NVIDIA 2 1500 of 3000 █████░░░░░")
}

func TestEveryTotalKeepsUnhealthyCardsApart(t *testing.T) {
	sick := doc{kind: "Node", name: "sick", annotations: `hami.io/node-nvidia-register: "GPU-sick,10,10000,100,T4,0,false:"`}
	docs := []doc{node("a"), sick, holding("GPU-a,NVIDIA,4000,100", "")}
	assert.Contains(t, accelfit(cluster(docs...), "nodes -f -").prose(), "All 2 nodes Largest request: none Idle cards: 0 Stranded: 6000 of 6000 free MiB MODEL")
	for i := range 7 {
		docs = append(docs, node(fmt.Sprint("n", i)))
	}
	assert.Regexp(t, "sick 1 × T4 [░ ]+ none 0 MiB 1 unhealthy card", accelfit(cluster(docs...), "nodes -f -").prose())
}

func TestMemoryIsFreeOnlyWhereItCanBeHad(t *testing.T) {
	bySlot := func(held int, cordon string) []doc {
		docs := []doc{{kind: "Node", name: "a", annotations: `hami.io/node-va-register: '[{"id":"V","count":4,"devmem":8000,"devcore":100,"type":"Vastai","health":true}]', ` + cordon}}
		for i := range held {
			docs = append(docs, doc{kind: "Pod", name: fmt.Sprint("p", i), spec: "nodeName: a, " + containers("vastaitech.com/va: 1"), annotations: `hami.io/Vastai-devices-allocated: "V,Vastai,0,0:;"`})
		}
		return docs
	}
	cordonedMIG := migCluster()
	cordonedMIG[0].annotations += ", hami.io/device-cordon: GPU-a"
	for _, tt := range []struct {
		name                      string
		docs                      []doc
		allocated, free, stranded int64
	}{
		{"a slot brings its share", bySlot(1, ""), 2000, 6000, 0},
		{"every slot is taken", bySlot(4, ""), 8000, 0, 0},
		{"the other slots are cordoned", bySlot(1, "hami.io/device-cordon: V"), 2000, 0, 6000},
		{"a cordoned MIG card", cordonedMIG, 10000, 0, 30960},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var got jsonform.Capacity
			require.NoError(t, json.Unmarshal([]byte(accelfit(cluster(tt.docs...), "nodes -f - -o json").out), &got))
			m := got.Models[0]
			assert.Equal(t, []int64{tt.allocated, tt.free, tt.stranded}, []int64{m.Allocated.MemoryMiB, m.FreeMiB, m.StrandedMiB})
		})
	}
}
