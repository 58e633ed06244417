package peers

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/benchmarks/internal/workload"
)

const driver = "gpu.example.com"

// dra is a cluster as DRA's allocator takes it. Everything that can be is worked out beforehand:
// the use of each card is summed, the class has no selector to evaluate, and nothing is logged.
type dra struct {
	ctx    context.Context
	nodes  []*corev1.Node
	slices []*resourcev1.ResourceSlice
	state  structured.AllocatedState
	cache  *cel.Cache
}

type oneClass struct{ *resourcev1.DeviceClass }

func (c oneClass) List() ([]*resourcev1.DeviceClass, error) {
	return []*resourcev1.DeviceClass{c.DeviceClass}, nil
}

func (c oneClass) Get(string) (*resourcev1.DeviceClass, error) { return c.DeviceClass, nil }

var class = oneClass{&resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}}}

func quantities(r allocator.Resources) map[resourcev1.QualifiedName]resource.Quantity {
	of := func(amount int64) resource.Quantity { return *resource.NewQuantity(amount, resource.DecimalSI) }
	return map[resourcev1.QualifiedName]resource.Quantity{"slots": of(r.Slots), "memory": of(r.MemoryMiB), "cores": of(r.Cores)}
}

func newDRA(engine *allocator.Engine) *dra {
	d := &dra{ctx: logr.NewContext(context.Background(), logr.Discard()), cache: cel.NewCache(10, cel.Features{EnableConsumableCapacity: true}),
		state: structured.AllocatedState{AggregatedCapacity: structured.NewConsumedCapacityCollection()}}
	for node := range engine.Nodes() {
		name := node.Key.Name
		slice := &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: resourcev1.ResourceSliceSpec{Driver: driver, NodeName: &name, Pool: resourcev1.ResourcePool{Name: name, ResourceSliceCount: 1}}}
		for _, card := range node.Cards {
			device := resourcev1.Device{Name: strings.ToLower(card.ID), AllowMultipleAllocations: new(true), Capacity: map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{}}
			for capacity, amount := range quantities(card.Capacity) {
				device.Capacity[capacity] = resourcev1.DeviceCapacity{Value: amount}
			}
			slice.Spec.Devices = append(slice.Spec.Devices, device)
			if card.Used.Slots > 0 {
				d.state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(structured.MakeDeviceID(driver, name, device.Name), quantities(card.Used)))
			}
		}
		d.nodes, d.slices = append(d.nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}), append(d.slices, slice)
	}
	return d
}

func claimFor(d allocator.Demand) []*resourcev1.ResourceClaim {
	request := &resourcev1.ExactDeviceRequest{DeviceClassName: class.Name, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: int64(d.Count),
		Capacity: &resourcev1.CapacityRequirements{Requests: quantities(allocator.Resources{Slots: 1, MemoryMiB: d.MemoryMiB, Cores: d.Cores})}}
	return []*resourcev1.ResourceClaim{{ObjectMeta: metav1.ObjectMeta{Name: "new"},
		Spec: resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{Name: "main", Exactly: request}}}}}}
}

func (d *dra) allocator() (structured.Allocator, error) {
	return structured.NewAllocator(d.ctx, structured.Features{ConsumableCapacity: true}, d.state, class, d.slices, d.cache)
}

// fitting tries the nodes in order until it has found enough that fit.
func (d *dra) fitting(a structured.Allocator, claim []*resourcev1.ResourceClaim, enough int) (names []string, _ error) {
	for _, node := range d.nodes {
		result, err := a.Allocate(d.ctx, node, claim)
		if err != nil {
			return nil, err
		}
		if result == nil {
			continue
		}
		if names = append(names, node.Name); len(names) == enough {
			break
		}
	}
	if len(names) == 0 {
		return nil, errors.New("DRA found no node")
	}
	return names, nil
}

// placing makes an allocator for each pod, as kube-scheduler does since one is bound
// to a state of the cluster, unless it may reuse the first.
func placing(stage *workload.Stage, enough int, reuse bool) func() (workload.Call, error) {
	return func() (workload.Call, error) {
		engine, err := stage.Standard()
		if err != nil {
			return nil, err
		}
		d, claim := newDRA(engine), claimFor(workload.Placed)
		a, err := d.allocator()
		return func() (err error) {
			if !reuse {
				if a, err = d.allocator(); err != nil {
					return err
				}
			}
			_, err = d.fitting(a, claim, enough)
			return err
		}, err
	}
}

func BenchmarkDRA(b *testing.B) {
	workload.AtEachSize(b, func(b *testing.B, stage *workload.Stage) {
		b.Helper()
		workload.Time(b, "place-beside-dra", func() (workload.Call, error) { return stage.Prepare(workload.Place) })
		workload.Time(b, "dra-every-node", placing(stage, stage.Nodes, false))
		workload.Time(b, "dra-first-fit", placing(stage, 1, false))
		workload.Time(b, "dra-first-fit-reused", placing(stage, 1, true))
	})
}

func TestDRAFindsTheSameNodes(t *testing.T) {
	engine, err := workload.Shared(100).Engine()
	require.NoError(t, err)
	d := newDRA(engine)
	a, err := d.allocator()
	require.NoError(t, err)
	for _, demand := range []allocator.Demand{{Count: 1, MemoryMiB: 80000, Cores: 10}, {Count: 1, MemoryMiB: 8192, Cores: 95}, {Count: 4, MemoryMiB: 60000, Cores: 70}} {
		demand.Kind = workload.Placed.Kind
		report, err := engine.Explain(allocator.Request{Key: allocator.Key{Name: "new"}, Containers: []allocator.Container{{Demands: []allocator.Demand{demand}}}})
		require.NoError(t, err)
		var want []string
		for result := range report.Nodes() {
			if result.Fits {
				want = append(want, result.Node.Name)
			}
		}
		require.Less(t, len(want), len(d.nodes), "the demand must tell nodes apart")
		got, err := d.fitting(a, claimFor(demand), len(d.nodes))
		require.NoError(t, err)
		require.True(t, slices.Equal(want, got), "%+v\nwant %v\n got %v", demand, want, got)
	}
}
