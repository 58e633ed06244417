package allocator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/reason"
)

func TestCopiesAreOtherWorkloadsToACallersCheck(t *testing.T) {
	apart := allocator.WithCardCheck(func(r Request, card allocator.Card) reason.Code {
		for holder := range card.Grants() {
			if holder != r.Key && strings.HasPrefix(holder.Name, "web") {
				return "CardHasSameGroup"
			}
		}
		return reason.None
	})
	e := newEngine(t, nodes(gpuNode("a", 1000, 1000), gpuNode("b", 2000, 2000)), nil, apart)
	tenth := ask("web", Demand{Kind: "NVIDIA", Count: 1, MemoryPercent: 10})
	copies, err := e.Copies(tenth)
	require.NoError(t, err)
	assert.Equal(t, 4, copies)

	require.NoError(t, e.SetQuota("default", "NVIDIA", allocator.Quota{MemoryMiB: ptr.To(int64(500))}))
	copies, err = e.Copies(tenth)
	require.NoError(t, err)
	assert.Equal(t, 3, copies, "two of 100 MiB, and one of 200")
}
