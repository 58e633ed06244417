//go:build e2e && linux

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const mluLockKey = "cambricon.com/dsmlu.lock"

// makerCase is a node with one card of a kind, and a pod that leaves no room for its twin.
type makerCase struct {
	node               string
	register, capacity texts
	limits, want       texts
	// lock is the one that the kind's device plugin removes, if any.
	lock string
	mib  int
}

func makerCases() []makerCase {
	listed := func(key string, slots, mib, cores int, model string) texts {
		return texts{key: fmt.Sprintf(`[{"id":"C-0","count":%d,"devmem":%d,"devcore":%d,"type":%q,"health":true}]`, slots, mib, cores, model)}
	}
	both := func(word, grant string, more texts) texts {
		all := texts{"hami.io/" + word + "-devices-allocated": grant, "hami.io/" + word + "-devices-to-allocate": grant}
		maps.Copy(all, more)
		return all
	}
	return []makerCase{
		{"nvidia", listed(registerKey, 10, 16384, 100, "T4"), nil, texts{"nvidia.com/gpumem": "9000"}, both("vgpu", "C-0,NVIDIA,9000,0:;", nil), lockKey, 9000},
		{"ascend", listed("hami.io/node-register-Ascend910B", 4, 65536, 20, "Ascend910B"), nil, texts{"huawei.com/Ascend910B": "1"},
			both("Ascend910B", "C-0,Ascend910B,65536,0:;", texts{"huawei.com/Ascend910B": `[{"UUID":"C-0","memory":65536}]`}), lockKey, 65536},
		{"gcu", nil, texts{"enflame.com/gcu": "1"}, texts{"enflame.com/gcu": "1"}, both("enflame-gcu", "gcu-GCU-0,GCU,100,100:;", nil), "", 100},
		{"dcu", texts{"hami.io/node-dcu-register": "C-0,4,32768,100,DCU-Z100,0,true:"}, nil, texts{"hygon.com/dcunum": "1", "hygon.com/dcumem": "2000", "hygon.com/dcucores": "60"},
			both("dcu", "C-0,DCU,2000,60:;", nil), lockKey, 2000},
		{"mlu", nil, texts{"cambricon.com/mlu.smlu.vcore": "100", "cambricon.com/mlu.smlu.vmemory": "96"},
			texts{"cambricon.com/vmlu": "1", "cambricon.com/mlu.smlu.vmemory": "50", "cambricon.com/mlu.smlu.vcore": "10"},
			both("cambricon-mlu", "mlu-cambricon-mlu-0,MLU,12800,10:;", texts{"CAMBRICON_DSMLU_PROFILE": "0_10_50", "CAMBRICON_DSMLU_ASSIGHED": "false"}), mluLockKey, 12800},
		{"metax", nil, texts{"metax-tech.com/gpu": "1"}, texts{"metax-tech.com/gpu": "1"}, both("metax-gpu", "metax-metax-0,Metax-GPU,65536,100:;", nil), "", 65536},
		{"sgpu", texts{"metax-tech.com/node-gpu-devices": `[{"uuid":"C-0","totalDevCount":16,"totalCompute":100,"totalVRam":65536,"healthy":true}]`}, nil,
			texts{"metax-tech.com/sgpu": "1", "metax-tech.com/vmemory": "4", "metax-tech.com/vcore": "60"}, both("metax-sgpu", "C-0,Metax-SGPU,4096,60:;",
				texts{"metax-tech.com/gpu-devices-allocated": `[[{"uuid":"C-0","compute":60,"vRam":4096}]]`, "metax-tech.com/sgpu-qos-policy": "best-effort"}), lockKey, 4096},
		{"mthreads", nil, texts{"mthreads.com/sgpu-core": "16", "mthreads.com/sgpu-memory": "96"}, texts{"mthreads.com/vgpu": "1", "mthreads.com/sgpu-core": "2"},
			texts{"hami.io/mthreads-vgpu-devices-allocated": "mthreads-mthreads-0,Mthreads,49152,16:;", "mthreads.com/gpu-index": "0", "mthreads.com/predicate-node": "mthreads"}, "", 49152},
		{"iluvatar", texts{"hami.io/node-MR-V100-register": "C-0,10,32768,100,MR-V100,0,true:"}, nil, texts{"iluvatar.ai/MR-V100-vgpu": "1", "iluvatar.ai/MR-V100.vMem": "100"},
			both("MR-V100", "C-0,MR-V100,25600,0:;", nil), lockKey, 25600},
		{"kunlun", nil, texts{"kunlunxin.com/xpu": "1"}, texts{"kunlunxin.com/xpu": "1"},
			texts{"hami.io/kunlun-allocated": "kunlun-kunlun-0,kunlun,98304,100:;", "BAIDU_COM_DEVICE_IDX": "0"}, "", 98304},
		{"xpu", listed("hami.io/node-register-xpu", 4, 98304, 100, "XPU"), nil, texts{"kunlunxin.com/vxpu": "1", "kunlunxin.com/vxpu-memory": "50000"},
			both("xpu", "C-0,XPU,98304,100:;", nil), lockKey, 98304},
		{"neuron", nil, texts{"aws.amazon.com/neuron": "1", "aws.amazon.com/neuroncore": "2"}, texts{"aws.amazon.com/neuroncore": "2"},
			texts{"hami.io/aws-neuron-devices-allocated": "neuron-AWSNeuron-0,AWSNeuron,0,3:;", "AWS_NEURON_IDS": "0,1", "NEURON_ALLOCATED": "false"}, "", 0},
		{"amd", listed("hami.io/node-amd-register", 10, 65536, 104, "AMD Instinct MI210"), texts{"amd.com/gpu": "10"},
			texts{"amd.com/gpu": "1", "amd.com/gpumem": "4096", "amd.com/gpucores": "75"}, both("amd", "C-0,AMD Instinct MI210,4096,78:;", nil), lockKey, 4096},
		{"vastai", listed("hami.io/node-va-register", 1, 32768, 0, "Vastai"), nil, texts{"vastaitech.com/va": "1"}, both("Vastai", "C-0,Vastai,0,0:;", nil), lockKey, 0},
		{"biren", listed("hami.io/node-biren-register", 1, 65536, 0, "Biren"), nil, texts{"birentech.com/gpu": "1"}, both("Biren", "C-0,Biren,0,0:;", nil), lockKey, 0},
	}
}

func (m makerCase) newNode() *corev1.Node {
	n := newNode(m.node, m.register)
	maps.Copy(n.Status.Capacity, resources(m.capacity))
	maps.Copy(n.Status.Allocatable, resources(m.capacity))
	return n
}

// finishStart checks the node's locks, and then leaves the pod and the node as the kind's device plugin would.
func (m makerCase) finishStart(c cluster, pod *corev1.Pod) {
	c.Helper()
	node, err := nodes().Get(c.Context(), m.node, metav1.GetOptions{})
	require.NoError(c, err)
	for key, holder := range map[string]string{lockKey: "default," + pod.Name, mluLockKey: ""} {
		stamp, named, _ := strings.Cut(node.Annotations[key], ",")
		_, err := time.Parse(time.RFC3339, stamp)
		assert.Equal(c, key == m.lock, err == nil && named == holder, "%s on %s is %q", key, m.node, node.Annotations[key])
	}
	if m.lock == "" {
		return
	}
	for key := range m.want {
		// Biren's plugin uses up the annotation that the others keep.
		if strings.HasSuffix(key, "-devices-to-allocate") && m.node != "biren" || key == "hami.io/Biren-devices-allocated" {
			c.patch(pod, fmt.Sprintf(`{"metadata":{"annotations":{%q:";",%q:"success"}}}`, key, phaseKey))
		}
	}
	c.patchNode(m.node, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, m.lock))
}

func testEveryMakerOnOneCluster(t *testing.T) {
	var all []*corev1.Node
	for _, m := range makerCases() {
		all = append(all, m.newNode())
	}
	c := newCluster(t, all...)
	r, held := c.schedule(), 0
	for _, m := range makerCases() {
		pod := newPod("on-"+m.node, m.limits)
		pod.Spec.SchedulerName = "" // admission must claim it
		pod = c.awaitPod(c.create(pod), "bound", isBound)
		assert.Equal(t, m.node, pod.Spec.NodeName)
		assert.Subset(t, pod.Annotations, m.want)
		m.finishStart(c, pod)
		held += m.mib
	}

	r.restart()
	r.awaitHeld(held)
	assert.Equal(t, len(all), r.count("hami_gpu_shared_count"))
	for _, m := range makerCases() {
		twin := c.create(newPod("twin-"+m.node, m.limits))
		assert.Regexp(t, ` 1 1/1 Card(Insufficient|TimeSlicing)`, c.awaitEvents(twin, "FailedScheduling", 1)[0], m.node)
	}
}

func testACardFromTheConfigurationAlone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "device-config.yaml")
	require.NoError(t, os.WriteFile(file, []byte("cards: [{commonWord: Acme, resourceCountName: acme.example/card, resourceMemoryName: acme.example/memory}]"), 0o600))
	c := newCluster(t, newNode("n", texts{"hami.io/node-Acme-register": "A-0,4,8192,100,Acme One,0,true:"}))
	r := c.newReplica("--device-config-file", file).startCore()
	pod := c.create(newPod("pod", texts{"acme.example/card": "1", "acme.example/memory": "3000"}))
	if underPlugin { // kube-scheduler would have to be told the extender's new resources
		c.awaitPod(pod, "bound", isBound)
	} else {
		require.True(t, r.reserves(pod, "n"))
		require.Empty(t, r.bind(pod, "n"))
	}
	assert.Equal(t, "A-0,Acme,3000,0:;", c.get(pod).Annotations["hami.io/Acme-devices-to-allocate"])
	assert.Contains(t, c.lockOf("n"), ",default,pod")
}
