package nvidia_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/backendtest"
	"github.com/accelfit/accelfit/internal/testkit/vendortest"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

var t4 = allocator.Device{Kind: nvidia.Kind, Model: "Tesla T4", Capacity: allocator.Resources{Slots: 10, MemoryMiB: 15361, Cores: 100}}

func TestConformance(t *testing.T) {
	cards := vendortest.Cards(t4, 4)
	cards[3].Mode = nvidia.MPS
	require.NoError(t, backendtest.Check(nvidia.New(), cards))
}

func TestMemoryGranted(t *testing.T) {
	for _, tt := range []struct {
		name   string
		demand allocator.Demand
		want   int64
	}{
		{"MiB as asked", allocator.Demand{MemoryMiB: 3001}, 3001},
		{"a percentage rounds down", allocator.Demand{MemoryPercent: 50}, 7680},
		{"MiB wins over a percentage", allocator.Demand{MemoryMiB: 1, MemoryPercent: 50}, 1},
		{"neither is the whole card", allocator.Demand{}, 15361},
	} {
		t.Run(tt.name, func(t *testing.T) {
			a := vendortest.New(t, vendortest.Cards(t4, 1)...).Take(tt.demand)
			assert.Equal(t, allocator.Resources{Slots: 1, MemoryMiB: tt.want}, a.Grants[0].Resources)
		})
	}
}

func TestModes(t *testing.T) {
	cards := vendortest.Cards(t4, 2)
	cards[0].Mode = nvidia.MPS
	node := vendortest.New(t, cards...)
	assert.Equal(t, "2/2 CardTypeMismatch", node.Refusal(allocator.Demand{Profile: "1g.5gb"}))
	assert.Equal(t, []string{"1"}, vendortest.IDs(node.Take(allocator.Demand{Modes: []string{nvidia.HAMiCore}})), "the default mode")
	assert.Equal(t, []string{"0"}, vendortest.IDs(node.Take(allocator.Demand{Modes: []string{nvidia.MPS}})))
}
