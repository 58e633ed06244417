package allocator_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/testseed"
)

func TestMain(m *testing.M) { testseed.Main(m) }

type (
	Key        = allocator.Key
	Resources  = allocator.Resources
	Demand     = allocator.Demand
	Request    = allocator.Request
	Allocation = allocator.Allocation
	Grant      = allocator.Grant
)

func key(name string) Key { return Key{Namespace: "default", Name: name} }

// gpuNode has a shared card of 10 slots and 100 cores for each size, with IDs such as "a-0".
func gpuNode(name string, memory ...int64) allocator.Node {
	n := allocator.Node{Key: key(name)}
	for i, mib := range memory {
		n.Devices = append(n.Devices, allocator.Device{ID: fmt.Sprintf("%s-%d", name, i), Index: i, Kind: "NVIDIA", Model: "NVIDIA A100-SXM4-40GB",
			Capacity: Resources{Slots: 10, MemoryMiB: mib, Cores: 100}})
	}
	return n
}

func gpus(count int, memory, cores int64) Demand {
	return Demand{Kind: "NVIDIA", Count: count, MemoryMiB: memory, Cores: cores}
}

// ask has an app container for each demand.
func ask(name string, demands ...Demand) Request {
	r := Request{Key: key(name)}
	for i, d := range demands {
		r.Containers = append(r.Containers, allocator.Container{Name: fmt.Sprint("c", i), Demands: []Demand{d}})
	}
	return r
}

// running holds the same amounts of each card, which must be of one gpuNode.
func running(name, node string, memory, cores int64, cards ...int) Allocation {
	a := Allocation{Key: key(name), Node: key(node)}
	for _, card := range cards {
		a.Grants = append(a.Grants, Grant{DeviceID: fmt.Sprintf("%s-%d", node, card), Resources: Resources{Slots: 1, MemoryMiB: memory, Cores: cores}})
	}
	return a
}

func newEngine(t require.TestingT, nodes []allocator.Node, held []Allocation, opts ...allocator.Option) *allocator.Engine {
	e, err := allocator.New(backends, opts...)
	require.NoError(t, err)
	for _, n := range nodes {
		require.NoError(t, e.SetNode(n))
	}
	for _, a := range held {
		require.NoError(t, e.Restore(a))
	}
	return e
}

func nodes(all ...allocator.Node) []allocator.Node { return all }

func cardsOf(a Allocation) (ids []string) {
	for _, g := range a.Grants {
		ids = append(ids, g.DeviceID)
	}
	return ids
}

func namesOf(allocations []Allocation) (names []string) {
	for _, a := range allocations {
		names = append(names, a.Key.Name)
	}
	return names
}

func refusal(t require.TestingT, e *allocator.Engine, r Request, opts ...allocator.PlanOption) allocator.Report {
	_, err := e.Plan(r, opts...)
	var unfit *allocator.UnfitError
	require.ErrorAs(t, err, &unfit)
	return unfit.Report
}

// state is all that an engine shows of itself.
type state struct {
	Used        map[string]Resources
	Hosts       map[Key]allocator.Host
	Allocations []Allocation
	Quotas      []allocator.QuotaUse
}

func stateOf(e *allocator.Engine) state {
	s := state{map[string]Resources{}, map[Key]allocator.Host{}, slices.Collect(e.Allocations()), e.Quotas()}
	for n := range e.Nodes() {
		s.Hosts[n.Key] = n.HostUsed
		for _, c := range n.Cards {
			s.Used[n.Key.String()+" "+c.ID] = c.Used
		}
	}
	return s
}
