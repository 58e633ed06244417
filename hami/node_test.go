package hami_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/ascend"
	"github.com/accelfit/accelfit/vendors/enflame"
	"github.com/accelfit/accelfit/vendors/mig"
)

func amount(slots, memory, cores int64) allocator.Resources {
	return allocator.Resources{Slots: slots, MemoryMiB: memory, Cores: cores}
}

func TestCards(t *testing.T) {
	t4 := allocator.Device{ID: "GPU-0", Index: 3, Kind: "NVIDIA", Mode: "mps", Model: "Tesla T4", NUMA: 1, Capacity: amount(10, 15360, 100)}
	short := t4
	short.Index, short.Mode = 0, "hami-core"
	chip := allocator.Device{ID: "NPU-0", Kind: "Ascend910B3", Model: "Ascend910B3", Capacity: amount(4, 65536, 20), Spec: ascend.Spec{RingSize: 1}}
	softChip := chip
	softChip.Capacity.Cores, softChip.Spec = 100, ascend.Spec{Soft: true, RingSize: 1}
	sliced := allocator.Device{ID: "node-a-enflame-drs-0", Kind: "Enflame", Model: "Enflame", Capacity: amount(6, 6144, 100),
		Spec: enflame.Spec{AcceptGB: true, Profiles: enflame.S60().Profiles[:1]}}
	for _, tt := range []struct {
		name        string
		annotations text
		want        allocator.Device
	}{
		{"JSON", text{registerKey: `[{"id":"GPU-0","index":3,"count":10,"devmem":15360,"devcore":100,"type":"Tesla T4","numa":1,"mode":"mps","health":true,"new":1}]`}, t4},
		{"the old form", text{registerKey: "GPU-0,10,15360,100,Tesla T4,1,true,3,mps:"}, t4},
		{"the oldest form", text{registerKey: "GPU-0,10,15360,100,Tesla T4,1,true:\n"}, short},
		{"no health is unhealthy", text{registerKey: `[{"id":"a"}]`, hami.CordonKey: "z, a"},
			allocator.Device{ID: "a", Kind: "NVIDIA", Mode: "hami-core", Unhealthy: true, Cordoned: true}},
		{"MIG", text{registerKey: `[{"id":"a","mode":"mig","health":true,"migProfiles":[{"name":"3g.20gb","memoryMB":19968,"core":43,"sliceCount":3,"placements":[{"start":4,"size":4}]}]}]`},
			allocator.Device{ID: "a", Kind: "NVIDIA", Mode: "mig", Spec: mig.Spec{Profiles: []mig.Profile{
				{Name: "3g.20gb", MemoryMiB: 19968, Cores: 43, Slices: 3, Placements: []topology.Placement{{Start: 4, Size: 4}}}}}}},
		{"Ascend", text{npuRegisterKey: register(npuCard)}, chip},
		{"soft Ascend", text{npuRegisterKey: register(npuCard), "hami-vnpu-core": "true"}, softChip},
		{"DRS with strings", text{drsCapacityKey: `{"devices":[{"index":"00","minor":"","capacity":"6"}],"profiles":{"1g.6gb":"a"}}`}, sliced},
		{"DRS with bare numbers", text{drsCapacityKey: `{"devices":[{"minor":null,"capacity":6}],"profiles":{"1g.6gb":0}}`}, sliced},
	} {
		n, err := codec.Node(nodeWith(tt.annotations))
		require.NoError(t, err, tt.name)
		assert.Equal(t, allocator.Node{Key: nodeA, Devices: []allocator.Device{tt.want}}, n, tt.name)
	}

	n, err := codec.Node(hami.Node{Key: nodeA, Capacity: text{gcu: "2"}})
	require.NoError(t, err)
	assert.Equal(t, allocator.Device{ID: "node-a-GCU-1", Index: 1, Kind: "GCU", Model: "GCU", Capacity: amount(1, 100, 100)}, n.Devices[1])
}

func TestANodeIsUnregisteredWithoutAnAnnotation(t *testing.T) {
	n, err := codec.Node(hami.Node{Key: nodeA, Capacity: text{gcu: "0", gpu: "8"}})
	require.NoError(t, err)
	assert.True(t, n.Unregistered)
	for _, empty := range []string{"", "[]", "null"} {
		n, err = codec.Node(nodeWith(text{registerKey: empty}))
		require.NoError(t, err)
		assert.Equal(t, allocator.Node{Key: nodeA}, n)
	}
}

func TestLinksFollowTheCardsPastOtherKinds(t *testing.T) {
	source := mixedNode()
	source.Annotations[linksKey] = `[{"uuid":"GPU-0","score":{"GPU-1":200,"gone":9}},{"uuid":"GPU-1","score":{"GPU-0":100}}]`
	n, err := codec.Node(source)
	require.NoError(t, err)
	first := slices.IndexFunc(n.Devices, func(d allocator.Device) bool { return d.ID == "GPU-0" })
	require.Positive(t, first)
	assert.Equal(t, []int{200, 200, 0}, []int{n.Links.Score(first, first+1), n.Links.Score(first+1, first), n.Links.Score(first, first+2)})
}

func TestABrokenNodeIsReportedAndTakesNoCards(t *testing.T) {
	placed := func(placements string) text {
		return text{registerKey: `[{"id":"a","type":"A30","mode":"mig","migProfiles":[{"name":"2g.12gb","memoryMB":1,"placements":[` + placements + `]}]}]`}
	}
	linked := func(score string) text {
		return text{registerKey: register(sharedCard, sharedCard), linksKey: `[{"uuid":"GPU-0","score":{"GPU-1":` + score + `}}]`}
	}
	for want, annotations := range map[string]text{
		"node-nvidia-register] is \"[{\"":         {registerKey: "[{"},
		"cannot unmarshal number 999":             {registerKey: `[{"count":` + strings.Repeat("9", 5000) + `}]`},
		"want JSON, or ID,slots":                  {registerKey: "GPU-0,10,much,100,T4,0,true:"},
		`"GPU-0,10"`:                              {registerKey: "GPU-0,10:"},
		`[0].id is "a;b", want an ID with no`:     {npuRegisterKey: `[{"id":"a;b"}]`},
		"an ID that no other card":                {registerKey: `[{"id":"a"},{"id":"a"}]`},
		`mode is "vgpu"`:                          {registerKey: `[{"id":"a","mode":"vgpu"}]`},
		"capacity.memoryMiB is -1":                {registerKey: `[{"id":"a","devmem":-1}]`},
		"the number of cards is 257":              {registerKey: register(slices.Repeat([]string{sharedCard}, 257)...)},
		"is 1048577 bytes":                        {hami.CordonKey: strings.Repeat("a", 1<<20+1)},
		"want placements that do not overlap":     placed(`{"start":0,"size":2},{"start":1,"size":2}`),
		"want a placement within the card's 4 sl": placed(`{"start":3,"size":2}`),
		"cannot unmarshal number -1":              placed(`{"start":-1,"size":2}`),
		"want no negative score":                  linked("-1"),
		"want 0 to 1000000":                       linked("1000001"),
		"want a name such as 3g.20gb":             {drsCapacityKey: `{"profiles":{"big":"0"}}`},
		"the number of profiles":                  {drsCapacityKey: `{"devices":[{"capacity":6}]}`},
		`devices[0] is "index 0, capacity 0"`:     {drsCapacityKey: `{"devices":[{"index":0,"capacity":0}],"profiles":{"1g.6gb":"0"}}`},
	} {
		cluster, source := newCluster(t, mixedNode()), nodeWith(annotations)
		source.Allocatable = text{"cpu": "2"}
		err := cluster.SetNode(source)
		requireInvalid(t, err, want)
		require.ErrorContains(t, err, "node-a: ")
		use, _ := cluster.Engine().Node(nodeA)
		assert.Equal(t, allocator.Node{Key: nodeA, Host: allocator.Host{MilliCPU: 2000}, Unregistered: true}, use.Node, want)
	}
}

func TestNodeLosesTheKindWhosePluginHasStopped(t *testing.T) {
	for resource, kind := range map[string]string{gpu: "NVIDIA", npu: "Ascend910B3", drs: "Enflame", gcu: "GCU"} {
		for count, stopped := range map[string]bool{"0": true, "0k": true, "1": false} {
			source := mixedNode()
			source.Allocatable[resource], source.Allocatable["huawei.com/Ascend310P"] = count, "0" // a kind that it has not registered
			n, err := codec.Node(source)
			require.NoError(t, err)
			kinds := map[string]bool{}
			for _, d := range n.Devices {
				kinds[d.Kind] = true
			}
			if stopped {
				assert.Len(t, kinds, 3)
				assert.NotContains(t, kinds, kind)
				require.Len(t, codec.Stopped(source), 1)
				assert.Equal(t, kind, codec.Stopped(source)[0].Kind)
			} else {
				assert.Len(t, kinds, 4)
				assert.Empty(t, codec.Stopped(source))
			}
		}
	}
}
