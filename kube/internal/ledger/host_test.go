//go:build go1.25

package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

// withCPUs sets a node like the fixture's, of 4 CPUs.
func (f fixture) withCPUs(key allocator.Key) hami.Node {
	n, _ := f.cluster.Node(node)
	n.Key, n.Allocatable = key, map[string]string{"cpu": "4"}
	require.NoError(f.t, f.SetNode(n))
	return n
}

// hog has no cards, and all the CPUs of the fixture's node.
func hog() hami.Pod {
	return hami.Pod{Key: id("hog").Key, UID: "hog", NodeName: node.Name,
		Containers: []hami.Container{{Name: "main", Requests: map[string]string{"cpu": "4"}}}}
}

func oneCPU(name string, mib int64) allocator.Request {
	r := request(name, mib)
	r.Host.MilliCPU = 1000
	return r
}

func (f fixture) milliCPUUsed() int64 {
	use, _ := f.engine.Node(node)
	return use.HostUsed.MilliCPU
}

func TestAPodWithoutCardsSendsOthersElsewhereUntilItEnds(t *testing.T) {
	f := newFixture(t)
	other := allocator.Key{Namespace: "default", Name: "other"}
	f.withCPUs(node)
	f.withCPUs(other)
	chosen := func() allocator.Key {
		report, err := f.Reserve(oneCPU("a", 1), []allocator.Key{node, other})
		require.NoError(t, err)
		return report.Allocation.Node
	}
	require.NoError(t, f.SetPod(hog()))
	assert.Equal(t, other, chosen())
	f.RemovePod(id("hog"))
	assert.Equal(t, node, chosen())
}

func TestCPUNeverRefusesWhatKubeSchedulerHasPassed(t *testing.T) {
	f := newFixture(t)
	n := f.withCPUs(node)
	require.NoError(t, f.SetPod(hog()))

	tried, err := f.Trial().On(n, oneCPU("a", 600))
	require.NoError(t, err)
	assert.True(t, tried.Fits, "a dry run")

	claim, err := f.Pin(oneCPU("a", 600), node)
	require.NoError(t, err, "a decision")
	assert.EqualValues(t, 5000, f.milliCPUUsed(), "the reservation counts")

	require.NoError(t, f.SetPod(running("stranger", 400)))
	_, err = claim.Annotations()
	require.NoError(t, err, "the check before a bind")
	assert.EqualValues(t, 5000, f.milliCPUUsed())

	refused, err := f.Reserve(oneCPU("b", 1), []allocator.Key{node})
	require.NoError(t, err)
	assert.Equal(t, "1/1 CardInsufficientMemory", refused.Reason(node))
}

func TestPodIsNotWokenForCardsWithoutItsCPU(t *testing.T) {
	f := newFixture(t)
	f.withCPUs(node)
	require.NoError(t, f.SetPod(hog()))
	f.Wait(oneCPU("b", 1), theNode)
	assert.Empty(t, f.Unblocked(1))
	f.RemovePod(id(hog().Key.Name))
	assert.Equal(t, []allocator.WorkloadID{id("b")}, f.Unblocked(1))
}
