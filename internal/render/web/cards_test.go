package web

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/capacity"
)

func TestHowACardIsDrawn(t *testing.T) {
	for _, tt := range []struct {
		state                                     capacity.State
		holders, memory, cores, stranded, largest int64
		want                                      string
	}{
		{capacity.Ready, 0, 0, 0, 0, 1, "u0"},
		{capacity.Ready, 1, 0, 0, 0, 1, "u1"},
		{capacity.Ready, 1, 330, 0, 0, 1, "u1"},
		{capacity.Ready, 1, 340, 0, 0, 1, "u2"},
		{capacity.Ready, 1, 100, 90, 0, 1, "u3"},
		{capacity.Ready, 1, 901, 100, 99, 0, "u4"},
		{capacity.Ready, 1, 900, 100, 100, 0, "u3 s1"},
		{capacity.Ready, 1, 100, 100, 900, 0, "u1 s3"},
		{capacity.Unhealthy, 0, 0, 0, 1000, 0, "unhealthy"},
		{capacity.Cordoned, 1, 100, 0, 900, 0, "cordoned"},
	} {
		assert.Equal(t, tt.want, cell(capacity.Card{State: tt.state, Capacity: allocator.Resources{Slots: 10, MemoryMiB: 1000, Cores: 100},
			Used:     allocator.Resources{Slots: tt.holders, MemoryMiB: tt.memory, Cores: tt.cores},
			Stranded: allocator.Resources{MemoryMiB: tt.stranded}, Largest: allocator.Resources{Slots: tt.largest}}), tt)
	}
}

func TestWhichNodesAreDrawnAsClosed(t *testing.T) {
	for spec, want := range map[string]bool{
		"unschedulable: true": true,
		"taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]": true,
		"taints: [{key: nvidia.com/gpu, effect: NoSchedule}]":               false,
	} {
		got := clusterOf(t, strings.Replace(node("a", "T4", true), "{", "{spec: {"+spec+"}, ", 1)).get("/")
		assert.Equal(t, want, strings.Contains(got.body, `" class="closed">`), spec)
	}
}

func TestCardsWithoutMemoryAreAllocatedByTheirSlots(t *testing.T) {
	assert.EqualValues(t, 50, allocated(capacity.Totals{Capacity: allocator.Resources{Slots: 2}, Used: allocator.Resources{Slots: 1}}))
}
