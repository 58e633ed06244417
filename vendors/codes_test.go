package vendors_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/internal/testkit/vendortest"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/ascend"
	"github.com/accelfit/accelfit/vendors/mig"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

type demand = allocator.Demand

var (
	gpu  = allocator.Device{Kind: nvidia.Kind, Model: "NVIDIA A100-SXM4-40GB", Capacity: allocator.Resources{Slots: 2, MemoryMiB: 40960, Cores: 100}}
	sgpu = allocator.Device{Kind: "Metax-SGPU", Capacity: gpu.Capacity}
	npu  = allocator.Device{Kind: "Ascend910C", Capacity: allocator.Resources{Slots: 4, MemoryMiB: 65536, Cores: 20}}
)

// scene is a node of two cards, what it runs, and what it must refuse.
type scene struct {
	card    allocator.Device
	alter   func(*allocator.Node)
	running []demand
	quota   allocator.Quota
	asked   []demand
	host    allocator.Host
	align   allocator.Alignment
}

func bothCards(alter func(*allocator.Device)) func(*allocator.Node) {
	return func(n *allocator.Node) {
		alter(&n.Devices[0])
		alter(&n.Devices[1])
	}
}

// hardPacking has sums that fit two cards exactly, and no way to split them, since each amount is even and a card's is odd.
func hardPacking() scene {
	s := scene{card: gpu}
	var sum int64
	for i := range int64(40) {
		memory := 2 * (1000 + i*i*7 + i)
		s.asked, sum = append(s.asked, demand{MemoryMiB: memory}), sum+memory
	}
	s.card.Capacity = allocator.Resources{Slots: 40, MemoryMiB: sum/2 | 1, Cores: 100}
	s.asked[0].MemoryMiB += 2*s.card.Capacity.MemoryMiB - sum
	return s
}

func TestEachCodeComesFromARealBackend(t *testing.T) {
	one, sliver := []demand{{}}, demand{Count: 2, MemoryMiB: 1}
	smallHost := func(n *allocator.Node) { n.Host = allocator.Host{MilliCPU: 1, MemoryBytes: 1} }
	scenes := map[reason.Code]scene{
		reason.CardNotHealth:                     {card: gpu, alter: bothCards(func(d *allocator.Device) { d.Unhealthy = true }), asked: one},
		reason.CardCordoned:                      {card: npu, alter: bothCards(func(d *allocator.Device) { d.Cordoned = true }), asked: one},
		reason.CardTypeMismatch:                  {card: gpu, asked: []demand{{AvoidModels: []string{"a100"}}}},
		reason.CardUUIDMismatch:                  {card: npu, asked: []demand{{IDs: []string{"7"}}}},
		reason.ModeNotFit:                        {card: npu, asked: []demand{{Profile: ascend.Soft}}},
		reason.CardTimeSlicingExhausted:          {card: gpu, running: []demand{sliver, sliver}, asked: []demand{sliver}},
		reason.ExclusiveDeviceAllocateConflict:   {card: gpu, running: []demand{sliver}, asked: []demand{{MemoryMiB: 1, Exclusive: true}}},
		reason.ResourceQuotaNotFit:               {card: npu, quota: allocator.Quota{MemoryMiB: ptr.To(int64(16383))}, asked: []demand{{MemoryMiB: 1}}},
		reason.CardInsufficientMemory:            {card: gpu, running: []demand{sliver}, asked: one},
		reason.CardInsufficientCore:              {card: gpu, running: []demand{{Count: 2, MemoryMiB: 1, Cores: 60}}, asked: []demand{{MemoryMiB: 1, Cores: 41}}},
		reason.CardComputeUnitsExhausted:         {card: gpu, running: []demand{{Count: 2, MemoryMiB: 1, Cores: 100}}, asked: []demand{sliver}},
		reason.CardMigTopologyInfeasible:         {card: gpu, alter: bothCards(func(d *allocator.Device) { d.Mode = mig.Mode }), running: []demand{{Count: 2, Profile: "4g.20gb"}}, asked: []demand{{Profile: "4g.20gb"}}},
		reason.CardNotFoundCustomFilterRule:      {card: npu, alter: func(n *allocator.Node) { n.Devices[1].Index = 2 }, asked: []demand{{Count: 2}}},
		reason.CardAppClassMismatch:              {card: sgpu, running: []demand{sliver}, asked: []demand{{MemoryMiB: 1, Quality: "online"}}},
		reason.CardQosPolicyMismatch:             {card: sgpu, running: []demand{sliver}, asked: []demand{{MemoryMiB: 1, Quality: "fixed-share"}}},
		reason.AllocatedCardsInsufficientRequest: {card: gpu, alter: bothCards(func(d *allocator.Device) { d.Mode = mig.Mode }), asked: []demand{{Count: 3}}},
		reason.NumaNotFit:                        {card: gpu, alter: func(n *allocator.Node) { n.Devices[1].NUMA = 1 }, asked: []demand{{Count: 2, SameNUMA: true}}},
		reason.AlignmentNotFit:                   {card: gpu, asked: one, align: allocator.AlignSwitch},
		reason.NodeInsufficientDevice:            {card: gpu, asked: []demand{{Count: 3}}},
		reason.NodeInsufficientCPU:               {card: gpu, alter: smallHost, host: allocator.Host{MilliCPU: 2}},
		reason.NodeInsufficientMemory:            {card: gpu, alter: smallHost, host: allocator.Host{MemoryBytes: 2}},
		reason.SearchLimitReached:                hardPacking(),
		reason.NodeUnregistered:                  {card: gpu, alter: func(n *allocator.Node) { n.Devices, n.Unregistered = nil, true }, asked: []demand{{Kind: nvidia.Kind}}},
		reason.DeviceTypeNotFound:                {card: gpu, asked: []demand{{Kind: "TPU"}}},
	}
	for _, entry := range reason.Catalogue() {
		if _, err := reason.ParseEvent("1 nodes " + string(entry.Code) + "(a)"); err != nil {
			continue // it refuses no node
		}
		t.Run(string(entry.Code), func(t *testing.T) {
			require.Contains(t, scenes, entry.Code)
			tally := scenes[entry.Code].play(t)
			assert.Equal(t, []reason.Code{entry.Code}, tally.Codes())
			assert.Equal(t, tally.Total, tally.Cards[entry.Code])
			parsed, err := reason.ParseTally(tally.String())
			require.NoError(t, err)
			assert.Equal(t, tally, parsed)
		})
	}
}

func (s scene) play(t *testing.T) reason.Tally {
	t.Helper()
	node, described := vendortest.New(t), allocator.Node{Key: vendortest.Key, Devices: vendortest.Cards(s.card, 2)}
	if s.alter != nil {
		s.alter(&described)
	}
	require.NoError(t, node.SetNode(described))
	require.NoError(t, node.SetQuota("", s.card.Kind, s.quota))
	node.Take(s.running...)
	r := node.Request(s.asked...)
	r.Host = s.host
	for i := range r.Containers {
		r.Containers[i].Align = s.align
	}
	_, err := node.Allocate(r)
	var unfit *allocator.UnfitError
	require.ErrorAs(t, err, &unfit)
	return unfit.Report.Node(vendortest.Key).Tally
}
