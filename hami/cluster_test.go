package hami_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

var ownNode = allocator.Key{Namespace: "team", Name: nodeA.Name}

func closedCards(cluster *hami.Cluster) (ids []string) {
	use, _ := cluster.Engine().Node(nodeA)
	for _, card := range use.Cards {
		if card.Unhealthy {
			ids = append(ids, card.ID)
		}
	}
	return ids
}

func TestAnUnreadablePodClosesTheCardsInDoubt(t *testing.T) {
	node := nodeWith(text{registerKey: register(sharedCard, sharedCard, migCard)})
	all, one := []string{"GPU-0", "GPU-1", "MIG-2"}, []string{"MIG-2"}
	const migGrant = "MIG-2,NVIDIA,4864,15:;"
	for _, tt := range []struct {
		annotations text
		want        string
		closed      []string
	}{
		{text{allocatedKey: "GPU-0,NVIDIA,3000:;"}, "want ID,Kind,MiB,cores", all},
		{text{allocatedKey: "GPU-0,NVIDIA,-3000,0:;"}, "want 0 to 16777216 MiB", all},
		{text{allocatedKey: strings.Repeat("a,N,1,1:", 1025)}, "is 1025 cards", all},
		{text{allocatedKey: strings.Repeat(";", 129)}, "in 129 containers", all},
		{text{allocatedKey: strings.Repeat("a", 1025) + ",N,1,1:;"}, "deviceID is", all},
		{text{allocatedKey: migGrant}, "want an entry for each instance on MIG card MIG-2", one},
		{text{allocatedKey: migGrant, instancesKey: "[{"}, "want JSON", one},
		{text{allocatedKey: migGrant, instancesKey: "[" + strings.Repeat("{},", 1024) + "{}]"}, "the number of entries", one},
		{instance("3g.20gb", 2, 4), `"3g.20gb" at slice 2 with size 4, want a placement of that profile on card MIG-2 of node node-a`, one},
		{instance("unknown", 6, 4), "at slice 6 with size 4", one},
	} {
		cluster, first, second := newCluster(t, node), running("first", tt.annotations), running("second", tt.annotations)
		err := cluster.SetPod(first)
		requireInvalid(t, err, tt.want)
		require.ErrorContains(t, err, "default/first: ")
		require.Error(t, cluster.SetPod(second))
		cluster.RemovePod(first.Key, first.UID)
		assert.Equal(t, tt.closed, closedCards(cluster), tt.want)

		second.Annotations = instance("1g.5gb", 0, 1)
		require.NoError(t, cluster.SetPod(second))
		assert.Empty(t, closedCards(cluster), "mended: %s", tt.want)
	}
}

func TestOverlappingInstancesAreReportedByName(t *testing.T) {
	const want = "want no overlap with the instance of pod default/first on card MIG-2 of node node-a"
	first, second := running("first", instance("3g.20gb", 4, 4)), running("second", instance("1g.5gb", 6, 1))

	cluster := newCluster(t, mixedNode())
	require.NoError(t, cluster.SetPod(first))
	require.NoError(t, cluster.SetPod(first), "a pod does not overlap itself")
	requireInvalid(t, cluster.SetPod(second), want)

	cluster = newCluster(t)
	require.NoError(t, cluster.SetPod(second))
	require.NoError(t, cluster.SetPod(first))
	requireInvalid(t, cluster.SetNode(mixedNode()), want)
}

func TestOnlyABoundUnfinishedPodHolds(t *testing.T) {
	cluster, pod := newCluster(t, mixedNode()), running("train", text{allocatedKey: "GPU-0,NVIDIA,3000,0:;"})
	holds := func(nodeName, phase string) bool {
		pod.NodeName, pod.Phase = nodeName, phase
		require.NoError(t, cluster.SetPod(pod))
		_, ok := cluster.Engine().Allocation(pod.Key, pod.UID)
		return ok
	}
	assert.Equal(t, []bool{false, true, false, true, false},
		[]bool{holds("", "Pending"), holds("node-a", "Pending"), holds("node-a", "Succeeded"), holds("node-a", "Unknown"), holds("node-a", "Failed")})

	_, err := cluster.Engine().Allocate(*plan(t, pod).Request)
	require.NoError(t, err)
	assert.True(t, holds("", "Pending"), "a reservation stands")
}

func TestANodeNameMeansThePodsOwnNode(t *testing.T) {
	own := hami.Node{Key: ownNode, Annotations: text{registerKey: `[{"id":"own"},{"id":"GPU-1"}]`}}
	for card, want := range map[string]allocator.Key{"own": ownNode, "GPU-1": ownNode, "neither's": ownNode, "GPU-0": nodeA} {
		cluster, pod := newCluster(t, mixedNode(), own), running("train", text{allocatedKey: card + ",NVIDIA,1,0:;"})
		pod.Key.Namespace = ownNode.Namespace
		require.NoError(t, cluster.SetPod(pod))
		a, _ := cluster.Engine().Allocation(pod.Key, pod.UID)
		assert.Equal(t, want, a.Node, card)

		for _, removed := range []allocator.Key{ownNode, nodeA} {
			require.NoError(t, errors.Join(cluster.SetNode(own), cluster.SetNode(mixedNode())))
			cluster.RemoveNode(removed)
			require.NoError(t, cluster.SetPod(pod))
			a, _ = cluster.Engine().Allocation(pod.Key, pod.UID)
			assert.Equal(t, want, a.Node, "a pod on %s stays with its node when %s is removed", card, removed)
		}
	}
}

func TestTheStrictestQuotaHolds(t *testing.T) {
	cluster := newCluster(t)
	quota := func(name string, hard text) hami.Quota { return hami.Quota{Key: allocator.Key{Name: name}, Hard: hard} }
	caps := func(memory, cores int64) []allocator.QuotaUse {
		return []allocator.QuotaUse{{Namespace: "default", Kind: "NVIDIA", Quota: allocator.Quota{MemoryMiB: &memory, Cores: &cores}}}
	}
	require.NoError(t, cluster.SetQuota(quota("a", text{"limits." + gpuMemory: "10k", "limits." + gpuCores: "50"})))
	require.NoError(t, cluster.SetQuota(quota("b", text{"limits." + gpuMemory: "0", "limits." + gpuCores: "70"})))
	requireInvalid(t, cluster.SetQuota(quota("a", text{"limits." + gpuCores: "-1"})), `resourcequota default/a: spec.hard[limits.nvidia.com/gpucores] is "-1"`)
	assert.Equal(t, caps(0, 50), cluster.Engine().Quotas())
	cluster.RemoveQuota(allocator.Key{Name: "b"})
	assert.Equal(t, caps(10000, 50), cluster.Engine().Quotas())
	require.NoError(t, cluster.SetQuota(quota("a", text{"pods": "3"})))
	assert.Empty(t, cluster.Engine().Quotas())
}

func TestNodeReturnsTheLastSource(t *testing.T) {
	node := mixedNode()
	cluster := newCluster(t, mixedNode())
	node.Annotations["hami.io/node-handshake"] = "now"
	require.NoError(t, cluster.SetNode(node))
	got, _ := cluster.Node(allocator.Key{Name: nodeA.Name})
	assert.Equal(t, node, got)

	node.Key.Name = "no/such"
	requireInvalid(t, cluster.SetNode(node), "key.name")
	_, ok := cluster.Node(node.Key)
	assert.False(t, ok)
}

var (
	nodeVersions = []text{mixedNode().Annotations, {registerKey: register(sharedCard)}, {registerKey: "[{"}, {registerKey: `[{"id":"a","mode":"x"}]`}, nil}
	podVersions  = []text{
		{allocatedKey: "GPU-0,NVIDIA,3000,10:;"}, {allocatedKey: "GPU-1,NVIDIA,3000,10:;"}, {allocatedKey: "broken"}, {allocatedKey: "MIG-2,NVIDIA,4864,15:;"},
		instance("1g.5gb", 6, 1), instance("3g.20gb", 4, 4), {"hami.io/Ascend910B3-devices-allocated": "NPU-0,Ascend910B3,16384,0:;"},
		{"hami.io/enflame-vgpu-devices-allocated": "node-a-enflame-drs-0,Enflame,20480,50:;"}, {allocatedKey: "MIG-2[1-0],NVIDIA,10240,0:;"}, nil,
	}
)

// world keeps the last version of each object, as the call that sets it.
type world map[string]func(*hami.Cluster) error

// change draws one event, and returns it.
func (w world) change(t *rapid.T) func(*hami.Cluster) error {
	key := allocator.Key{Namespace: rapid.SampledFrom([]string{"default", "team"}).Draw(t, "namespace"), Name: rapid.SampledFrom([]string{"node-a", "node-a", "b"}).Draw(t, "name")}
	var set func(*hami.Cluster) error
	var remove func(*hami.Cluster)
	kind := rapid.SampledFrom([]string{"node", "node", "pod-1", "pod-2", "quota"}).Draw(t, "kind")
	switch kind {
	case "node":
		n := hami.Node{Key: key, Annotations: rapid.SampledFrom(nodeVersions).Draw(t, "node")}
		set, remove = func(c *hami.Cluster) error { return c.SetNode(n) }, func(c *hami.Cluster) { w.removeNode(c, key) }
	case "quota":
		q := hami.Quota{Key: key, Hard: text{"limits." + gpuMemory: rapid.SampledFrom([]string{"0", "5", "9"}).Draw(t, "cap")}}
		set, remove = func(c *hami.Cluster) error { return c.SetQuota(q) }, func(c *hami.Cluster) { c.RemoveQuota(key) }
	default:
		p := running("", rapid.SampledFrom(podVersions).Draw(t, "pod"))
		p.Key, p.UID, p.Phase = key, kind, rapid.SampledFrom([]string{"Running", "Running", "Failed"}).Draw(t, "phase")
		set, remove = func(c *hami.Cluster) error { return c.SetPod(p) }, func(c *hami.Cluster) { c.RemovePod(key, kind) }
	}
	if w[kind+key.String()] = set; rapid.IntRange(0, 4).Draw(t, "keep") > 0 {
		return set
	}
	delete(w, kind+key.String())
	return func(c *hami.Cluster) error {
		remove(c)
		return nil
	}
}

// removeNode has the pods arrive anew, since they would stay with the node, as no fresh cluster's can.
func (w world) removeNode(c *hami.Cluster, key allocator.Key) {
	c.RemoveNode(key)
	for a := range c.Engine().Allocations() {
		c.RemovePod(a.Key, a.UID)
		_ = w[a.UID+a.Key.String()](c) // its faults were judged when it first came
	}
}

func TestSetPodKeepsTheGangOfItsReservation(t *testing.T) {
	cluster, pod := newCluster(t, mixedNode()), running("train", text{allocatedKey: "GPU-0,NVIDIA,3000,0:;"})
	_, err := cluster.Engine().AllocateGang(allocator.Gang{Name: "job", Members: []allocator.Request{*plan(t, pod).Request}})
	require.NoError(t, errors.Join(err, cluster.SetPod(pod), cluster.SetNode(hami.Node{Key: nodeA})))
	a, _ := cluster.Engine().Allocation(pod.Key, pod.UID)
	assert.Equal(t, "job", a.Gang)
}

func TestTheOrderOfObjectsChangesNothing(t *testing.T) {
	apply := func(t *rapid.T, cluster *hami.Cluster, event func(*hami.Cluster) error) {
		if err := event(cluster); err != nil {
			require.ErrorIs(t, err, allocator.ErrInvalid)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		lived, w := newCluster(t), world{}
		for range 30 {
			apply(t, lived, w.change(t))
		}
		fresh := newCluster(t)
		for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(w))).Draw(t, "order") {
			apply(t, fresh, w[name])
		}
		require.Equal(t, ledgerOf(lived), ledgerOf(fresh))
	})
}

func TestNoDecisionSeesANodeBeforeItsPods(t *testing.T) {
	cluster, full := newCluster(t), running("full", text{allocatedKey: "GPU-0,NVIDIA,16384,100:;"})
	full.Key.Namespace = ownNode.Namespace
	require.NoError(t, cluster.SetPod(full))
	r := *plan(t, podWith(text{gpuMemory: "1"}, nil)).Request
	r.Key.Namespace = ownNode.Namespace

	var group sync.WaitGroup
	placed := 0
	group.Add(1)
	go func() {
		defer group.Done()
		for range 5000 {
			if _, err := cluster.Engine().Plan(r); err == nil {
				placed++
			}
		}
	}()
	for range 500 {
		require.NoError(t, cluster.SetNode(hami.Node{Key: ownNode, Annotations: text{registerKey: register(sharedCard)}}))
		cluster.RemoveNode(ownNode)
	}
	group.Wait()
	assert.Zero(t, placed)
}

// BenchmarkSetNode changes one node, where each of many namespaces has a node of that name and a pod on it.
func BenchmarkSetNode(b *testing.B) {
	for _, namespaces := range []int{1, 5000} {
		cluster := newCluster(b)
		for i := range namespaces {
			node, pod := nodeWith(text{registerKey: register(sharedCard)}), running("train", text{allocatedKey: "GPU-0,NVIDIA,3000,0:;"})
			node.Key.Namespace = fmt.Sprint("team-", i)
			pod.Key.Namespace = node.Key.Namespace
			require.NoError(b, errors.Join(cluster.SetNode(node), cluster.SetPod(pod)))
		}
		versions := []text{{registerKey: register(sharedCard, sharedCard)}, {registerKey: register(sharedCard)}}
		for _, namespace := range []string{"team-0", "default"} {
			b.Run(fmt.Sprint(namespaces, "/", namespace), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					require.NoError(b, cluster.SetNode(hami.Node{Key: allocator.Key{Namespace: namespace, Name: nodeA.Name}, Annotations: versions[i%2]}))
				}
			})
		}
	}
}

func TestANodeReadsNoPodOfItsNamesakes(t *testing.T) {
	cluster, broken := newCluster(t, hami.Node{Key: ownNode}), running("broken", text{allocatedKey: "broken"})
	broken.Key.Namespace = ownNode.Namespace
	require.Error(t, cluster.SetPod(broken))
	for _, namespace := range []string{"other", "default"} {
		require.NoError(t, cluster.SetNode(hami.Node{Key: allocator.Key{Namespace: namespace, Name: nodeA.Name}}))
	}
	requireInvalid(t, cluster.SetNode(hami.Node{Key: ownNode, Labels: text{"a": "b"}}), "team/broken")
}
