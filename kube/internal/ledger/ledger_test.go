//go:build go1.25

package ledger

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

const lifetime = 30 * time.Second

var node = allocator.Key{Namespace: "default", Name: "n"}

// fixture is a ledger with one card of 1000 MiB.
type fixture struct {
	*Ledger
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(t, err)
	l, err := New(codec, allocator.Policy{}, lifetime)
	require.NoError(t, err)
	require.NoError(t, l.SetNode(hami.Node{Key: node, Annotations: map[string]string{
		"hami.io/node-nvidia-register": `[{"id":"GPU-0","count":10,"devmem":1000,"devcore":100,"health":true}]`}}))
	return fixture{l, t}
}

func id(name string) allocator.WorkloadID {
	return allocator.WorkloadID{Key: allocator.Key{Namespace: "default", Name: name}, UID: name}
}

func request(name string, mib int64) allocator.Request {
	return allocator.Request{Key: id(name).Key, UID: name,
		Containers: []allocator.Container{{Name: "main", Demands: []allocator.Demand{{Kind: "NVIDIA", Count: 1, MemoryMiB: mib}}}}}
}

func running(name string, mib int) hami.Pod {
	return hami.Pod{Key: id(name).Key, UID: name, NodeName: node.Name, Containers: []hami.Container{{Name: "main"}},
		Annotations: map[string]string{"hami.io/vgpu-devices-allocated": fmt.Sprintf("GPU-0,NVIDIA,%d,0:;", mib)}}
}

func (f fixture) reserves(r allocator.Request) bool {
	report, err := f.Reserve(r, []allocator.Key{node})
	require.NoError(f.t, err)
	return report.Fits()
}

func (f fixture) pin(name string, mib int64) *Claim {
	claim, err := f.Pin(request(name, mib), node)
	require.NoError(f.t, err)
	return claim
}

func (f fixture) used() int64 {
	use, _ := f.engine.Node(node)
	return use.Cards[0].Used.MemoryMiB
}

func TestOnlyAReservationExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		require.True(t, f.reserves(request("reserved", 1)))
		f.pin("pinned", 10)
		f.pin("bound", 100).Keep()

		time.Sleep(lifetime - time.Nanosecond)
		expired, overdue := f.Expire()
		assert.Empty(t, append(expired, overdue...))
		time.Sleep(time.Nanosecond)
		expired, overdue = f.Expire()
		assert.Equal(t, [][]allocator.WorkloadID{{id("reserved")}, {id("bound")}}, [][]allocator.WorkloadID{expired, overdue})

		f.Cancel(id("pinned"))
		f.Cancel(id("bound"))
		assert.EqualValues(t, 110, f.used())
	})
}

func TestNewDecisionReplacesAReservationEvenIfItFails(t *testing.T) {
	f := newFixture(t)
	require.True(t, f.reserves(request("a", 600)))
	require.True(t, f.reserves(request("a", 700)))
	assert.EqualValues(t, 700, f.used())
	assert.False(t, f.reserves(request("a", 1001)))
	assert.Zero(t, f.used())
}

func TestInformerOvertakesABind(t *testing.T) {
	f := newFixture(t)
	claim := f.pin("a", 600)
	unbound := running("a", 1)
	unbound.NodeName = ""
	require.NoError(t, f.SetPod(unbound))
	assert.EqualValues(t, 600, f.used(), "a late event of the unbound pod changes nothing")

	require.NoError(t, f.SetPod(running("a", 600)))
	claim.Release()
	assert.EqualValues(t, 600, f.used(), "the claim no longer speaks for the pod")
	assert.Zero(t, f.Claims())
	_, err := f.Pin(request("a", 1), node)
	assert.Equal(t, &BoundError{"n"}, err)

	f.RemovePod(id("a"))
	claim.Keep()
	assert.Zero(t, f.used())
}

func TestLateDeletionOfAnEarlierPodLeavesItsNamesake(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.SetPod(running("a", 100)))
	namesake := request("a", 10)
	namesake.UID = "second"
	require.True(t, f.reserves(namesake))
	assert.EqualValues(t, 110, f.used())
	f.RemovePod(id("a"))
	assert.EqualValues(t, 10, f.used())
}

func TestClaimIsCheckedAgainWhenAStrangerArrives(t *testing.T) {
	f := newFixture(t)
	claim := f.pin("a", 600)
	require.NoError(t, f.SetPod(running("fits-beside", 400)))
	_, err := claim.Annotations()
	require.NoError(t, err)

	require.NoError(t, f.SetPod(running("does-not", 1)))
	_, err = claim.Annotations()
	assert.EqualError(t, err, "the pod does not fit node n now: 1/1 CardInsufficientMemory")
}

// A bind whose reservation has expired decides again, and does not wait for a gang's search to end.
func TestAPromiseYieldsToABindThatTookItsRoomDuringTheSearch(t *testing.T) {
	f := newFixture(t)
	copied := f.Copy()
	planned, err := copied.Engine.Plan(request("member", 600))
	require.NoError(t, err)
	f.pin("late", 600)
	require.NoError(t, f.Promise(copied, []allocator.Allocation{planned}))
	assert.False(t, f.Confirm(id("member")))
}

func theNode() []allocator.Key { return []allocator.Key{node} }

func TestUnblocked(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.SetPod(running("old", 1000)))
	urgent := request("urgent", 500)
	urgent.Priority = 1
	for _, r := range []allocator.Request{request("plain", 500), request("huge", 1001), request("deleted", 1), urgent} {
		f.Wait(r, theNode)
	}
	f.RemovePod(id("deleted"))
	assert.Empty(t, f.Unblocked(10))

	f.RemovePod(id("old"))
	assert.Equal(t, []allocator.WorkloadID{id("urgent")}, f.Unblocked(1))
	assert.Equal(t, []allocator.WorkloadID{id("plain")}, f.Unblocked(10))
	assert.Empty(t, f.Unblocked(10))
}
