//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/reason"
)

// sample reads the objects of one kind from a cluster that HAMi v2.10.0 scheduled.
func sample[T any](t *testing.T, kind string) (objects []*T) {
	t.Helper()
	text, err := os.ReadFile("testdata/cluster.json")
	require.NoError(t, err)
	var list struct{ Items []json.RawMessage }
	require.NoError(t, json.Unmarshal(text, &list))
	for _, item := range list.Items {
		var head struct{ Kind string }
		if require.NoError(t, json.Unmarshal(item, &head)); head.Kind == kind {
			objects = append(objects, new(T))
			require.NoError(t, json.Unmarshal(item, objects[len(objects)-1]))
		}
	}
	return objects
}

// recorded returns the messages that HAMi gave one pod under one reason.
func recorded(t *testing.T, pod, eventReason string) (messages []string) {
	t.Helper()
	text, err := os.ReadFile("testdata/events.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); fields[3] == eventReason && fields[4] == "pod/"+pod {
			messages = append(messages, strings.Join(fields[5:], " "))
		}
	}
	require.NotEmpty(t, messages)
	return messages
}

func testSampleCluster(t *testing.T) {
	sampleNodes, byName := sample[corev1.Node](t, "Node"), map[string]*corev1.Pod{}
	for _, node := range sampleNodes {
		node.ResourceVersion = ""
	}
	c := newCluster(t, sampleNodes...)
	for _, pod := range sample[corev1.Pod](t, "Pod") {
		pod.ResourceVersion, byName[pod.Name] = "", pod
	}
	c.createAll(byName["train-0"], byName["train-1"], byName["serve-0"])
	c.startPlugin()
	r := c.schedule("-v=5")

	notebook := byName["notebook"]
	notebook.Spec.NodeName = ""
	c.awaitPod(c.create(notebook), "started", isStarted)
	for _, eventReason := range []string{"FilteringSucceed", "BindingSucceed"} {
		assert.Equal(t, recorded(t, "notebook", eventReason), c.awaitEvents(notebook, eventReason, 1))
	}
	assert.Empty(t, c.events(notebook, "FilteringFailed"))

	pod := c.awaitDecision(c.create(byName["gpu-pod"]))
	advice := c.awaitEvents(pod, "FilteringAdvice", 1)
	assert.ElementsMatch(t, recorded(t, "gpu-pod", "FilteringFailed"), c.events(pod, "FilteringFailed"))
	wanted, _, _ := strings.Cut(recorded(t, "gpu-pod", "FailedScheduling")[0], ". ")
	assert.Contains(t, c.awaitEvents(pod, "FailedScheduling", 1)[0], wanted)
	assert.Len(t, advice, 1)
	assert.Contains(t, advice[0], "to fit on node-")
	t.Log(advice[0])

	// Nothing but evicting team-a's pods could help this one.
	greedy := newPod("greedy", texts{"nvidia.com/gpu": "8"})
	c.awaitEvents(c.create(greedy), "FilteringAdvice", 1)
	for _, message := range append(c.events(pod, ""), c.events(greedy, "")...) {
		assert.NotRegexp(t, "train-|serve-", message)
	}
	assert.Contains(t, c.events(greedy, "FilteringFailed"), "2 nodes NodeInsufficientDevice(node-b,node-c)")

	assert.Contains(t, r.core.log(), `NodeFitPod pod="default/notebook" node="node-c" score=0`)
	assert.Contains(t, r.core.log(), `NodeUnfitPod pod="default/gpu-pod" node="node-a" reason="3/8 CardInsufficientMemory, 5/8 CardInsufficientCore"`)
	assert.Contains(t, r.core.log(), `CardInsufficientMemory pod="default/gpu-pod" node="node-b" device="GPU-87047078-1a9b-5599-8c01-d610d5f6252d" `+
		`device total memory=40960 device used memory=36000 request memory=8000`)
	assert.Positive(t, r.count(`accelfit_refusals_total{reason="CardTypeMismatch"}`))
	assert.Positive(t, r.count(`accelfit_request_duration_seconds_count{handler="filter"}`))
	assert.Equal(t, 3*39000+4*36000+5*4000+4000, r.heldMiB())
}

func testEachVendor(t *testing.T) {
	gcu := newNode("gcu", nil)
	gcu.Status.Capacity["enflame.com/gcu"] = resources(texts{"n": "1"})["n"]
	c := newCluster(t, gpuNode("nvidia", 2), gcu,
		newNode("mig", texts{registerKey: `[{"id":"MIG-0","count":7,"devmem":40960,"devcore":100,"type":"NVIDIA A100","mode":"mig","health":true,` +
			`"migProfiles":[{"name":"3g.20gb","memoryMB":19968,"core":43,"sliceCount":3,"placements":[{"start":4,"size":4}]}]}]`}),
		newNode("ascend", texts{"hami.io/node-register-Ascend910B3": `[{"id":"NPU-0","count":4,"devmem":65536,"devcore":20,"type":"Ascend910B3","health":true}]`}),
		newNode("drs", texts{"enflame.com/gcu-drs-capacity": `{"devices":[{"index":"0","minor":"5","capacity":6}],"profiles":{"1g.6gb":"0","3g.20gb":"1","6g.40gb":"2"}}`}))
	c.startPlugin()
	c.schedule()
	for _, tt := range []struct {
		node, mode   string
		limits, want texts
	}{
		{"nvidia", "hami-core", texts{"nvidia.com/gpu": "2", "nvidia.com/gpumem": "3000", "nvidia.com/gpucores": "30"},
			texts{allocatedKey: "nvidia-0,NVIDIA,3000,30:nvidia-1,NVIDIA,3000,30:;", phaseKey: "success"}},
		{"mig", "mig", texts{"nvidia.com/gpu": "1", "nvidia.com/gpumem": "10000"},
			texts{allocatedKey: "MIG-0,NVIDIA,19968,43:;", phaseKey: "success",
				"hami.io/vgpu-mig-allocations": `[{"containerIndex":0,"deviceIndex":0,"gpuUUID":"MIG-0","profile":"3g.20gb","placement":{"start":4,"size":4}}]`}},
		{"ascend", "", texts{"huawei.com/Ascend910B3": "1", "huawei.com/Ascend910B3-memory": "10000"},
			texts{"hami.io/Ascend910B3-devices-allocated": "NPU-0,Ascend910B3,16384,0:;", phaseKey: "success",
				"huawei.com/Ascend910B3": `[{"UUID":"NPU-0","temp":"vir05_1c_16g","memory":16384}]`}},
		{"drs", "", texts{"enflame.com/drs-gcu": "3"},
			texts{"hami.io/enflame-vgpu-devices-allocated": "drs-enflame-drs-0,Enflame,20480,50:;", phaseKey: "allocating", "enflame.com/gcu-assigned-minor": "5",
				"assigned-containers": `{"main":{"allocated":false,"request":3,"profileID":"1","profileName":"3g.20gb"}}`}},
		{"gcu", "", texts{"enflame.com/gcu": "1"},
			texts{"hami.io/enflame-gcu-devices-allocated": "gcu-GCU-0,GCU,100,100:;", "hami.io/enflame-gcu-devices-to-allocate": "gcu-GCU-0,GCU,100,100:;"}},
	} {
		pod := newPod("on-"+tt.node, tt.limits)
		pod.Annotations = texts{"nvidia.com/vgpu-mode": tt.mode}
		pod = c.awaitPod(c.create(pod), "started", func(now *corev1.Pod) bool { return isStarted(now) || isBound(now) && len(callsFor(now)) == 0 })
		assert.Equal(t, tt.node, pod.Spec.NodeName)
		assert.Subset(t, pod.Annotations, tt.want)
		assert.Equal(t, []string{tt.node, tt.node}, []string{pod.Annotations[nodeKey], pod.Labels[nodeKey]})
		assert.Regexp(t, `^\d{10} \d{10}$`, pod.Annotations["hami.io/bind-time"]+" "+pod.Annotations["hami.io/vgpu-time"])
		await(t, tt.node+" is unlocked", func() bool { return c.lockOf(tt.node) == "" })
	}

	foreign := newPod("foreign", texts{"huawei.com/Ascend910": "1"})
	foreign.Spec.SchedulerName = ""
	assert.Equal(t, "default-scheduler", c.create(foreign).Spec.SchedulerName, "no kind is configured for its cards")

	plain := c.awaitPod(c.create(newPod("plain", texts{"cpu": "1"})), "bound", isBound)
	assert.Empty(t, plain.Annotations)
	assert.Empty(t, plain.Labels)
}

func testOneNodeOf300(t *testing.T) {
	all := gpuNodes(300, 1)
	all[299] = gpuNode("node-299", 2)
	c := newCluster(t, all...)
	c.startPlugin()
	r := c.schedule()
	// kube-scheduler starts each pod's search where the last one's ended, so one lucky pod would prove nothing.
	for i, pod := range gpuPods(4, 1000) {
		pod.Spec.Containers[0].Resources.Limits = resources(texts{"nvidia.com/gpu": "2", "nvidia.com/gpumem": "1000"})
		assert.Equal(t, "node-299", c.awaitDecision(c.create(pod)).Spec.NodeName)
		assert.Regexp(t, `^find fit node\(node-299\), 299 nodes not fit, 1 nodes fit\(node-299:`, c.awaitEvents(pod, "FilteringSucceed", 1)[0])
		assert.Equal(t, i+1, r.count("accelfit_decisions_total"))
	}

	tooBig := c.create(gpuPod("too-big", cardMiB+1))
	for _, message := range c.awaitEvents(tooBig, "FilteringFailed", 2) {
		if message != "no available node, 300 nodes do not meet" {
			event, err := reason.ParseEvent(message)
			require.NoError(t, err)
			assert.LessOrEqual(t, len(message), 1024)
			assert.Positive(t, event.More)
			assert.Equal(t, 300, len(event.Nodes)+event.More)
		}
	}
	assert.Regexp(t, `300 nodes fit\(.*\) and \d+ more$`, c.awaitEvents(c.create(gpuPod("small", 1)), "FilteringSucceed", 1)[0])
}
