package hami_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/testkit/testseed"
)

func TestMain(m *testing.M) { testseed.Main(m) }

type (
	text   = map[string]string
	demand = allocator.Demand
)

const (
	gpu, gpuMemory, gpuCores = "nvidia.com/gpu", "nvidia.com/gpumem", "nvidia.com/gpucores"
	gpuPercent               = "nvidia.com/gpumem-percentage"
	npu, npuMemory, npuCores = "huawei.com/Ascend910B3", "huawei.com/Ascend910B3-memory", "huawei.com/Ascend910B3-core"
	drs, drsMemory, gcu      = "enflame.com/drs-gcu", "enflame.com/gcu-memory", "enflame.com/gcu"

	registerKey, linksKey = "hami.io/node-nvidia-register", "hami.io/node-nvidia-score"
	npuRegisterKey        = "hami.io/node-register-Ascend910B3"
	drsCapacityKey        = "enflame.com/gcu-drs-capacity"
	allocatedKey          = "hami.io/vgpu-devices-allocated"
	instancesKey          = "hami.io/vgpu-mig-allocations"
	modeKey, softKey      = "nvidia.com/vgpu-mode", "huawei.com/vnpu-mode"

	sharedCard = `{"id":"GPU-%d","index":%[1]d,"count":10,"devmem":16384,"devcore":100,"type":"NVIDIA-Tesla T4","health":true}`
	migCard    = `{"id":"MIG-%d","index":%[1]d,"count":7,"devmem":40960,"devcore":100,"type":"NVIDIA A100-SXM4-40GB","mode":"mig","health":true}`
	npuCard    = `{"id":"NPU-%d","index":%[1]d,"count":4,"devmem":65536,"devcore":20,"type":"Ascend910B3","health":true,"custominfo":{"NetworkID":0}}`
	drsCards   = `{"devices":[{"index":"0","minor":"4","capacity":6},{"index":"1","minor":"5","capacity":"6"}],"profiles":{"1g.6gb":"0","3g.20gb":"1","6g.40gb":"2"}}`
)

var (
	now   = time.Unix(1_800_000_000, 5)
	nodeA = allocator.Key{Namespace: "default", Name: "node-a"}
	codec = func() *hami.Codec {
		c, err := hami.NewCodec(hami.DefaultConfig())
		if err != nil {
			panic(err)
		}
		return c
	}()
)

// register numbers the cards from 0.
func register(forms ...string) string {
	cards := make([]string, len(forms))
	for i, form := range forms {
		cards[i] = fmt.Sprintf(form, i)
	}
	return "[" + strings.Join(cards, ",") + "]"
}

func nodeWith(annotations text) hami.Node { return hami.Node{Key: nodeA, Annotations: annotations} }

// mixedNode has GPU-0, GPU-1, MIG-2, and two each of Ascend chips, DRS cards and whole GCUs.
func mixedNode() hami.Node {
	n := nodeWith(text{registerKey: register(sharedCard, sharedCard, migCard), npuRegisterKey: register(npuCard, npuCard),
		"hami-vnpu-core": "true", drsCapacityKey: drsCards})
	n.Capacity, n.Allocatable = text{gcu: "2"}, text{"cpu": "64", "memory": "512Gi"}
	return n
}

func container(name string, limits text) hami.Container {
	return hami.Container{Name: name, Limits: limits}
}

func sidecar(name string, limits text) hami.Container {
	return hami.Container{Name: name, Sidecar: true, Limits: limits}
}

func podWith(limits, annotations text) hami.Pod {
	return hami.Pod{Key: allocator.Key{Namespace: "default", Name: "train"}, UID: "uid", Annotations: annotations,
		Containers: []hami.Container{container("main", limits)}}
}

// running is a pod on node-a that asks for one card and carries the annotations.
func running(name string, annotations text) hami.Pod {
	p := podWith(text{gpu: "1"}, annotations)
	p.Key.Name, p.NodeName = name, nodeA.Name
	return p
}

func newCluster(t require.TestingT, nodes ...hami.Node) *hami.Cluster {
	cluster, err := hami.NewCluster(codec)
	require.NoError(t, err)
	for _, n := range nodes {
		require.NoError(t, cluster.SetNode(n))
	}
	return cluster
}

// bind returns the pod as the API server would show it once it is placed.
func bind(t require.TestingT, p hami.Pod, a allocator.Allocation, n hami.Node) hami.Pod {
	annotations, err := codec.Annotations(a, n, now)
	require.NoError(t, err)
	maps.Copy(annotations, p.Annotations)
	p.Annotations, p.NodeName = annotations, a.Node.Name
	return p
}

func requireInvalid(t *testing.T, err error, want string) {
	t.Helper()
	require.ErrorIs(t, err, allocator.ErrInvalid, want)
	require.ErrorContains(t, err, want)
	require.Less(t, len(err.Error()), 1000, "an error must not repeat a huge value")
}
