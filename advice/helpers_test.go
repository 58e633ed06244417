package advice_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/testseed"
	"github.com/accelfit/accelfit/vendors"
	"github.com/accelfit/accelfit/vendors/ascend"
	"github.com/accelfit/accelfit/vendors/enflame"
	"github.com/accelfit/accelfit/vendors/generic"
)

func TestMain(m *testing.M) { testseed.Main(m) }

type (
	demand = allocator.Demand
	device = allocator.Device
)

const bySlot = "BySlot"

func card(kind, mode, model string, slots, memory, cores int64) device {
	return device{Kind: kind, Mode: mode, Model: model, Capacity: allocator.Resources{Slots: slots, MemoryMiB: memory, Cores: cores}}
}

var (
	t4        = card("NVIDIA", "", "Tesla T4", 10, 16000, 100)
	a100      = card("NVIDIA", "", "A100 40GB", 10, 40960, 100)
	migCard   = card("NVIDIA", "mig", "A100 40GB", 7, 40960, 100)
	bigMIG    = card("NVIDIA", "mig", "H100 80GB", 7, 81559, 100)
	b3        = card("Ascend910B3", "", "910B3", 4, 65536, 20)
	softB3    = with(card("Ascend910B3", "", "910B3", 4, 65536, 100), func(d *device) { d.Spec = ascend.Spec{Soft: true} })
	die       = card("Ascend910C", "", "910C", 4, 65536, 20)
	drs       = with(card("Enflame", "", "S60", 6, 40960, 100), func(d *device) { d.Spec = enflame.Spec{AcceptGB: true} })
	cordoned  = with(t4, func(d *device) { d.Cordoned = true })
	unhealthy = with(t4, func(d *device) { d.Unhealthy = true })
)

func with[T any](value T, edit func(*T)) T {
	edit(&value)
	return value
}

func key(name string) allocator.Key {
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		return allocator.Key{Namespace: namespace, Name: name}
	}
	return allocator.Key{Namespace: "default", Name: name}
}

// node calls its cards a0, a1 and so on, after its own name.
func node(name string, cards ...device) allocator.Node {
	n := allocator.Node{Key: key(name)}
	for i, d := range cards {
		d.ID, d.Index = fmt.Sprint(n.Key.Name, i), i
		n.Devices = append(n.Devices, d)
	}
	return n
}

// workload has a container for each demand.
func workload(name string, demands ...demand) allocator.Request {
	r := allocator.Request{Key: key(name)}
	for i, d := range demands {
		r.Containers = append(r.Containers, allocator.Container{Name: fmt.Sprint("c", i), Demands: []demand{d}})
	}
	return r
}

func gpu(count int, memory, cores int64) demand {
	return demand{Kind: "NVIDIA", Count: count, MemoryMiB: memory, Cores: cores}
}

// running is a workload on a named card. One that is pinned has no Request.
type running struct {
	name, card string
	demand
	pinned   bool
	gang     string
	host     allocator.Host
	priority int32
}

func on(card, name string, d demand) running { return running{name: name, card: card, demand: d} }

type cluster struct {
	nodes   []allocator.Node
	running []running
	// quota caps the NVIDIA cards of the namespace team.
	quota allocator.Quota
}

func nodes(all ...allocator.Node) cluster { return cluster{nodes: all} }

func (c cluster) run(all ...running) cluster {
	c.running = all
	return c
}

func (c cluster) capped(q allocator.Quota) cluster {
	c.quota = q
	return c
}

func (c cluster) engine(t require.TestingT) *allocator.Engine {
	e, err := allocator.New(append(vendors.All(), generic.New(generic.BySlot, bySlot)))
	require.NoError(t, err)
	for _, n := range c.nodes {
		require.NoError(t, e.SetNode(n))
	}
	for _, w := range c.running {
		r := workload(w.name, with(w.demand, func(d *demand) { d.IDs = []string{w.card} }))
		r.Host, r.Gang, r.Priority = w.host, w.gang, w.priority
		a, err := e.Plan(r)
		require.NoError(t, err)
		if a.Request.Containers[0].Demands[0].IDs = nil; w.pinned {
			a.Request = nil
		}
		require.NoError(t, e.Restore(a))
	}
	require.NoError(t, e.SetQuota("team", "NVIDIA", c.quota))
	return e
}

func texts[T fmt.Stringer](all []T) (texts []string) {
	for _, item := range all {
		texts = append(texts, item.String())
	}
	return texts
}

func fits(e *allocator.Engine, r allocator.Request, opts ...allocator.PlanOption) bool {
	_, err := e.Plan(r, opts...)
	return err == nil
}
