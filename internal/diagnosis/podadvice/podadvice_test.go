package podadvice_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/render/jsonform"
)

const (
	oneGPU = `nvidia.com/gpu: "1", nvidia.com/gpumem: "1000"`
	main   = "/spec/containers/0/resources"
)

func TestFirstAdvice(t *testing.T) {
	idle, used := of(gpus("a", 1)), of(gpus("a", 1), holder("old", "a0,NVIDIA,6000,30"))
	full := of(gpus("a", 1), holder("x", "a0,NVIDIA,100,0"), holder("y", "a0,NVIDIA,100,0"))
	halfDRS := of(drsNode, holder("old", "a-enflame-drs-0,Enflame,20480,50"))
	cordoned := gpus("a", 2)
	cordoned.Annotations[hami.CordonKey] = "a0,a1"
	offering := func(capacity amounts) hami.Node { return hami.Node{Key: allocator.Key{Name: "a"}, Capacity: capacity} }
	factor := func(c *hami.Config) { c.NVIDIA.MemoryFactor = 1024 }
	for _, tt := range []struct {
		name  string
		world world
		pod   string
		text  string
		patch []string
	}{
		{"a limit", used, pod(`nvidia.com/gpumem: 12k`), "lower nvidia.com/gpumem from 12k to 10000",
			[]string{"replace " + main + "/limits/nvidia.com~1gpumem 10000"}},
		{"limits and requests stay equal", used,
			`spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpumem: "12000"}, requests: {nvidia.com/gpumem: "12000"}}}]}`,
			"lower nvidia.com/gpumem from 12000 to 10000",
			[]string{"replace " + main + "/limits/nvidia.com~1gpumem 10000", "replace " + main + "/requests/nvidia.com~1gpumem 10000"}},
		{"a bare count, with no limits map", used, `spec: {containers: [{name: main, resources: {requests: {nvidia.com/gpu: "1"}}}]}`,
			"lower nvidia.com/gpucores from the default 100 to 70 and lower nvidia.com/gpumem from a whole card to 10000",
			[]string{"add " + main + "/limits map[nvidia.com/gpucores:70]", "add " + main + "/limits/nvidia.com~1gpumem 10000"}},
		{"naming memory keeps the implied cores", world{nodes: idle.nodes, quota: amounts{"limits.nvidia.com/gpumem": "15000"}}, pod(`nvidia.com/gpu: "1"`),
			"lower nvidia.com/gpumem from a whole card to 15000 and set nvidia.com/gpucores to 100 (to keep what it has by default)",
			[]string{"add " + main + "/limits/nvidia.com~1gpumem 15000", "add " + main + "/limits/nvidia.com~1gpucores 100"}},
		{"a percentage", used, pod(`nvidia.com/gpumem-percentage: "70"`), "lower nvidia.com/gpumem-percentage from 70 to 62",
			[]string{"replace " + main + "/limits/nvidia.com~1gpumem-percentage 62"}},
		{"a memory factor", world{nodes: idle.nodes, config: factor}, pod(`nvidia.com/gpumem: "20"`), "lower nvidia.com/gpumem from 20 to 15",
			[]string{"replace " + main + "/limits/nvidia.com~1gpumem 15"}},
		{"a renamed resource", world{nodes: idle.nodes, config: func(c *hami.Config) { c.NVIDIA.ResourceCountName = "x.io/~gpu" }}, pod(`x.io/~gpu: "2"`),
			"lower x.io/~gpu from 2 to 1", []string{"replace " + main + "/limits/x.io~1~0gpu 1"}},
		{"an init container", idle, `spec: {initContainers: [{name: a}, {name: warm, resources: {limits: {nvidia.com/gpumem: "17000"}}}], containers: [{name: main}]}`,
			"lower nvidia.com/gpumem from 17000 to 16000 in container warm", []string{"replace /spec/initContainers/1/resources/limits/nvidia.com~1gpumem 16000"}},
		{"an Ascend template", of(npuNode, holder("old", "a0,Ascend910B3,16384,0")), pod(`huawei.com/Ascend910B3: "1"`),
			"lower huawei.com/Ascend910B3-memory from a whole card to 32768 (profile vir10_3c_32g)", []string{"add " + main + "/limits/huawei.com~1Ascend910B3-memory 32768"}},
		{"Ascend soft slicing", of(npuNode), pod(`huawei.com/Ascend910B3: "1"`, "huawei.com/vnpu-mode: hami-core"),
			"remove the annotation huawei.com/vnpu-mode (hami-core)", []string{"remove /metadata/annotations/huawei.com~1vnpu-mode <nil>"}},
		{"Enflame slices", halfDRS, pod(`enflame.com/drs-gcu: "6"`), "lower enflame.com/drs-gcu from 6 to 3 (profile 3g.20gb)",
			[]string{"replace " + main + "/limits/enflame.com~1drs-gcu 3"}},
		{"Enflame GB", halfDRS, pod(`enflame.com/gcu-memory: "40"`), "lower enflame.com/gcu-memory from 40 to 20 (profile 3g.20gb)",
			[]string{"replace " + main + "/limits/enflame.com~1gcu-memory 20"}},
		{"Neuron cores, which stand for the count", of(offering(amounts{"aws.amazon.com/neuron": "1", "aws.amazon.com/neuroncore": "2"})), pod(`aws.amazon.com/neuroncore: "4"`),
			"change aws.amazon.com/neuroncore from 4 to 2", []string{"replace " + main + "/limits/aws.amazon.com~1neuroncore 2"}},
		{"cores that admission has summed", of(node("a", amounts{"hami.io/node-MR-V50-register": "a0,10,16384,100,MR-V50,0,true:"})),
			pod(`iluvatar.ai/MR-V50-vgpu: "2", iluvatar.ai/MR-V50.vCore: "200"`), "lower iluvatar.ai/MR-V50-vgpu from 2 to 1 and change iluvatar.ai/MR-V50.vCore from 200 to 100",
			[]string{"replace " + main + "/limits/iluvatar.ai~1MR-V50-vgpu 1", "replace " + main + "/limits/iluvatar.ai~1MR-V50.vCore 100"}},
		{"a size that Moore Threads has", of(offering(amounts{"mthreads.com/sgpu-core": "16", "mthreads.com/sgpu-memory": "40"})),
			pod(`mthreads.com/vgpu: "1", mthreads.com/sgpu-memory: "64"`), "lower mthreads.com/sgpu-memory from 64 to 32", []string{"replace " + main + "/limits/mthreads.com~1sgpu-memory 32"}},
		{"a selector's second spelling", of(offering(amounts{"kunlunxin.com/xpu": "1"})), pod(`kunlunxin.com/xpu: "1"`, "hami.io/use-xpu-uuid: gone"),
			"remove the annotation hami.io/use-xpu-uuid (gone)", []string{"remove /metadata/annotations/hami.io~1use-xpu-uuid <nil>"}},
		{"a wanted model", idle, pod(oneGPU, `nvidia.com/use-gputype: "A100, H100"`), "remove the annotation nvidia.com/use-gputype (A100, H100)",
			[]string{"remove /metadata/annotations/nvidia.com~1use-gputype <nil>"}},
		{"one avoided ID", idle, pod(oneGPU, `nvidia.com/nouse-gpuuuid: "x, a0,y"`), "take a0 out of the annotation nvidia.com/nouse-gpuuuid",
			[]string{"replace /metadata/annotations/nvidia.com~1nouse-gpuuuid x,y"}},
		{"NUMA", of(gpus("a", 2)), pod(`nvidia.com/gpu: "2"`, `nvidia.com/numa-bind: "true"`), "remove the annotation nvidia.com/numa-bind (true)",
			[]string{"remove /metadata/annotations/nvidia.com~1numa-bind <nil>"}},
		{"mutex in a list", used, pod(oneGPU, `hami.io/gpu-scheduler-policy: "binpack,mutex"`), "take mutex out of the annotation hami.io/gpu-scheduler-policy",
			[]string{"replace /metadata/annotations/hami.io~1gpu-scheduler-policy binpack"}},
		{"mutex by default, with no annotations map", world{nodes: used.nodes, pods: used.pods, policy: allocator.Policy{Card: allocator.Mutex}}, pod(oneGPU),
			"set the annotation hami.io/gpu-scheduler-policy to spread in place of mutex", []string{"add /metadata/annotations map[hami.io/gpu-scheduler-policy:spread]"}},
		{"host memory that a limit implies", idle, pod(oneGPU + ", memory: 9Gi"), "lower the memory request from 9Gi to 8192Mi",
			[]string{"add " + main + "/requests map[memory:8192Mi]"}},
		{"host CPU, from the largest containers", idle,
			`spec: {overhead: {cpu: 99m}, containers: [{name: a, resources: {requests: {cpu: "3"}}}, {name: b, resources: {requests: {cpu: "2"}}}, {name: c, resources: {requests: {cpu: 500m}}}]}`,
			"lower the cpu request from 3 to 1701m in container a and lower the cpu request from 2 to 1700m in container b",
			[]string{"replace " + main + "/requests/cpu 1701m", "replace /spec/containers/1/resources/requests/cpu 1700m"}},
		{"the pod's own CPU request", idle, `spec: {overhead: {cpu: 100m}, resources: {requests: {cpu: "5"}}, containers: [{name: a}]}`,
			"lower the pod's cpu request from 5 to 3900m", []string{"replace /spec/resources/requests/cpu 3900m"}},
		{"a quota, in its own unit", world{nodes: idle.nodes, config: factor, quota: amounts{"limits.nvidia.com/gpumem": "0", "limits.nvidia.com/gpucores": "0"}}, pod(`nvidia.com/gpu: "1"`),
			"raise limits.nvidia.com/gpumem in the ResourceQuota of namespace team from 0 to 16 and raise limits.nvidia.com/gpucores in the ResourceQuota of namespace team from 0 to 100", nil},
		{"cordons", of(cordoned), pod(`nvidia.com/gpu: "2"`), "uncordon cards a0, a1 (in the node's annotation hami.io/device-cordon)", nil},
		{"the split count", full, pod(oneGPU), "raise the device plugin's deviceSplitCount from 2 to 3", nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			result, err := tt.world.advise(t, toJSON(t, tt.pod))
			require.NoError(t, err)
			require.NotEmpty(t, result.Advice)
			var patch []string
			for _, op := range result.Advice[0].Patch {
				patch = append(patch, fmt.Sprint(op.Op, " ", op.Path, " ", op.Value))
			}
			assert.Equal(t, tt.text+", to fit on a", result.Advice[0].Text)
			assert.Equal(t, tt.patch, patch)
		})
	}
}

func TestNotes(t *testing.T) {
	w := world{nodes: []hami.Node{gpus("a", 1), gpus("b", 1)}}
	for want, manifest := range map[string]string{
		"nvidia.com/use-gpuuuid asks for x, y, which no node has: stale or misspelt":                           pod(oneGPU, `nvidia.com/use-gpuuuid: "x,y"`),
		"nvidia.com/use-gpuuuid asks for a0, which nvidia.com/nouse-gpuuuid excludes":                          pod(oneGPU, "nvidia.com/use-gpuuuid: a0", "nvidia.com/nouse-gpuuuid: a0"),
		"nvidia.com/use-gpuuuid asks for b0, which only a node that it may not use has":                        pod(oneGPU, "nvidia.com/use-gpuuuid: b0"),
		"nvidia.com/use-gputype asks for H100, which no node that it may use has":                              pod(oneGPU, "nvidia.com/use-gputype: H100"),
		"nvidia.com/use-gputype asks for b, c, f, g, h, j, k, m and 2 more, which no node that it may use has": pod(oneGPU, `nvidia.com/use-gputype: "b,c,f,g,h,j,k,m,p,q"`),
		"no node that it may use has GCU cards (enflame.com/gcu)":                                              pod(`enflame.com/gcu: "1"`),
		"it asks for enflame.com/vgcu, whose vendor is not supported":                                          pod(`enflame.com/vgcu: "1"`),
	} {
		q := w.query(t, toJSON(t, manifest))
		q.Nodes = q.Nodes[:1]
		result, err := podadvice.Find(t.Context(), q)
		require.NoError(t, err)
		assert.Equal(t, []string{want}, result.Notes)
		assert.Equal(t, "it never fits this cluster as it stands, even empty", result.Summary)
	}
}

func TestVictimsAsJSON(t *testing.T) {
	w := world{nodes: []hami.Node{gpus("a", 1), gpus("b", 1)}, pods: []hami.Pod{holder("old", "a0,NVIDIA,1000,100")}}
	const cordon = "; cordon a first and uncordon after the move, or a moved pod may land where it was"
	const onA = "nvidia.com/use-gpuuuid: a0"
	anywhere := func(q *podadvice.Query) {
		q.NodesFor = func(allocator.WorkloadID) []allocator.Key { return []allocator.Key{{Name: "a"}, {Name: "b"}} }
	}
	for _, tt := range []struct {
		name, pod string
		edit      func(*podadvice.Query)
		want      string
	}{
		{"no move without the victim's nodes", pod(oneGPU, onA), func(*podadvice.Query) {},
			`[{"text": "wait for or evict other/old, to fit on a", "node": "a", "evict": ["other/old"]}]`},
		{"a move", pod(oneGPU, onA), anywhere, `[{"text": "move other/old to b, to fit on a` + cordon + `", "node": "a", "cordon": ["a"], "evict": ["other/old"], "move": {"other/old": "b"}}]`},
		{"private", pod(oneGPU), func(q *podadvice.Query) { anywhere(q); q.Private = true }, `[{"text": "move 1 workload of another namespace, to fit on a` + cordon + `", "node": "a", "cordon": ["a"]}]`},
		{"a pod that does not run", pod(oneGPU), func(q *podadvice.Query) {
			q.TiesOf = func(allocator.WorkloadID) (podrules.Ties, bool) { return podrules.Ties{}, false }
		}, `[]`},
		{"protected", pod(oneGPU), func(q *podadvice.Query) { q.Protect = func(allocator.Allocation) bool { return true } }, `[]`},
		{"a patch that needs an eviction too", pod(`nvidia.com/gpumem: "17000"`), func(*podadvice.Query) {},
			`[{"text": "lower nvidia.com/gpumem from 17000 to 16000 and wait for or evict other/old, to fit on a", "node": "a", "together": {"evict": ["other/old"],
			"patch": [{"op": "replace", "path": "/spec/containers/0/resources/limits/nvidia.com~1gpumem", "value": "16000"}]}}]`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			q := w.query(t, toJSON(t, tt.pod))
			q.Nodes = q.Nodes[:1]
			tt.edit(&q)
			result, err := podadvice.Find(t.Context(), q)
			require.NoError(t, err)
			got, err := json.Marshal(jsonform.Advise(result.Advice))
			require.NoError(t, err)
			assert.JSONEq(t, tt.want, string(got))
		})
	}
}

func TestSummary(t *testing.T) {
	w := of(gpus("a", 1), holder("old", "a0,NVIDIA,6000,30"))
	summary := func(limits string, plans int) string {
		q := w.query(t, toJSON(t, pod(limits)))
		q.MaxPlans = plans
		result, err := podadvice.Find(t.Context(), q)
		if err != nil {
			require.ErrorIs(t, err, allocator.ErrInvalid)
			return err.Error()
		}
		return result.Summary
	}
	assert.Equal(t, "it fits", summary(oneGPU, 0))
	assert.Equal(t, "it does not fit now, but would if other pods ended", summary(`nvidia.com/gpu: "1"`, 0))
	assert.Contains(t, summary(`nvidia.com/gpu: "1"`, 1), "the search stopped early")
	assert.Contains(t, summary("nvidia.com/gpumem: 16Gi", 0), "limits[nvidia.com/gpumem]")
}
