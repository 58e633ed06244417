package objects

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/hami"
)

func TestPod(t *testing.T) {
	var pod corev1.Pod
	require.NoError(t, yaml.Unmarshal([]byte(`
metadata: {namespace: team-a, name: train, uid: "1", annotations: {a: b}}
spec:
  nodeName: gpu-1
  priority: 7
  initContainers: [{name: proxy, restartPolicy: Always}, {name: fetch}]
  containers: [{name: main, resources: {limits: {cpu: 2, nvidia.com/gpumem: 8000}}}]
status: {phase: Pending}`), &pod))
	p := Pod(&pod)
	assert.Equal(t, map[string]string{"nvidia.com/gpumem": "8k"}, p.Containers[0].Limits)
	assert.Equal(t, []bool{true, false}, []bool{p.InitContainers[0].Sidecar, p.InitContainers[1].Sidecar})
	assert.False(t, p.InitEnded)

	for code, ended := range map[int32]bool{0: true, 1: false} {
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "proxy"},
			{Name: "fetch", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}}}
		assert.Equal(t, ended, Pod(&pod).InitEnded)
		assert.Equal(t, Pod(&pod), Pod(Trim(&pod)))
	}
}

func TestNodeLosesTheKindWhosePluginHasStopped(t *testing.T) {
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(t, err)
	var node corev1.Node
	require.NoError(t, yaml.Unmarshal([]byte(`
metadata:
  name: gpu-1
  annotations:
    hami.io/node-nvidia-register: '[{"id":"GPU-0","count":10,"devmem":1000,"devcore":100,"health":true}]'
    hami.io/node-register-Ascend910B3: '[{"id":"NPU-0","count":4,"devmem":65536,"devcore":20,"health":true}]'
    enflame.com/gcu-drs-capacity: '{"devices":[{"index":"0","minor":"0","capacity":6}],"profiles":{"6g.40gb":"2"}}'
status: {capacity: {enflame.com/gcu: 1}}`), &node))
	kinds := func() (all []string) {
		described, err := codec.Node(Node(codec, &node))
		require.NoError(t, err)
		for _, d := range described.Devices {
			all = append(all, d.Kind)
		}
		return all
	}
	require.Len(t, kinds(), 4)
	for name, kind := range map[corev1.ResourceName]string{
		"nvidia.com/gpu": "NVIDIA", "huawei.com/Ascend910B3": "Ascend910B3", "enflame.com/drs-gcu": "Enflame", "enflame.com/gcu": "GCU",
	} {
		node.Status.Allocatable = corev1.ResourceList{name: resource.MustParse("0")}
		assert.Len(t, kinds(), 3, name)
		assert.NotContains(t, kinds(), kind)
	}

	before := Node(codec, &node)
	node.Annotations[LockKey], node.Annotations["hami.io/node-handshake"] = "taken", "Reported"
	assert.Equal(t, before, Node(codec, &node))
}
