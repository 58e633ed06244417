package allocator_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/ptr"
	"github.com/accelfit/accelfit/reason"
)

// worker uses every method of an engine at random, and knows what it holds.
type worker struct {
	name   string
	engine *allocator.Engine
	random *rand.Rand
	nodes  int
	held   map[Key]Allocation
}

func mixedNode(i int) allocator.Node {
	n := allocator.Node{Key: key(fmt.Sprint("n", i)), Host: allocator.Host{MilliCPU: 64_000}, Labels: map[string]string{"rack": fmt.Sprint(i % 2)}}
	kind := []string{"NVIDIA", "NVIDIA", "NVIDIA", "Ascend910B2", "Enflame"}[i%5]
	for c := range 4 {
		n.Devices = append(n.Devices, device(kind, i%4, c, 4))
	}
	return n
}

func (w *worker) request() Request {
	d := Demand{Kind: []string{"NVIDIA", "NVIDIA", "Ascend910B2", "Enflame"}[w.random.IntN(4)], Count: 1, MemoryMiB: 1000 + w.random.Int64N(15000)}
	if d.Kind == "NVIDIA" {
		d.Count, d.Cores = 1+w.random.IntN(2), w.random.Int64N(30)
	}
	r := ask(fmt.Sprint(w.name, "-", w.random.IntN(4*w.nodes)), d)
	r.Priority, r.Host.MilliCPU = w.random.Int32N(3), 500
	if roll := w.random.IntN(100); roll == 0 {
		r.Policy.Node = allocator.LeastFragmentation
	} else if roll < 20 {
		r.Policy.Node = allocator.SpreadNodes
	}
	return r
}

func (w *worker) keep(a Allocation, err error) error {
	if err == nil {
		w.held[a.Key] = a
	}
	return err
}

// step returns only an error that no state of the engine excuses.
func (w *worker) step() error {
	err := w.act(w.request(), w.random.IntN(100))
	if errors.As(err, new(*allocator.UnfitError)) || errors.Is(err, allocator.ErrStale) {
		return nil
	}
	return err
}

func (w *worker) act(r Request, roll int) error {
	e := w.engine
	switch {
	case roll < 40:
		return w.keep(e.Allocate(r))
	case roll < 75:
		if _, held := w.held[r.Key]; e.Release(r.Key, "") != held {
			return fmt.Errorf("releasing %s did not report %v", r.Key, held)
		}
		delete(w.held, r.Key)
	case roll < 85:
		a, err := e.Plan(r)
		if err != nil {
			return err
		}
		return w.keep(a, e.Commit(a))
	case roll < 90:
		if a, ok := e.Allocation(r.Key, ""); ok {
			return e.Restore(a)
		}
	case roll < 95:
		return e.SetNode(mixedNode(w.random.IntN(w.nodes)))
	case roll < 96:
		e.RemoveNode(mixedNode(w.random.IntN(w.nodes)).Key)
	default:
		return w.actRarely(r)
	}
	return nil
}

func (w *worker) actRarely(r Request) error {
	e, gang := w.engine, allocator.Gang{Name: w.name, Members: []Request{r}, Within: "rack"}
	switch w.random.IntN(7) {
	case 0:
		report, err := e.Explain(r)
		for result := range report.Nodes() {
			report.Cards(result.Node)
		}
		return err
	case 1:
		_, err := e.Clone().Allocate(r)
		return err
	case 2:
		_, err := e.Preempt(r)
		return err
	case 3:
		_, err := e.PlanGang(gang)
		return err
	case 4:
		placed, err := e.AllocateGang(gang)
		if err != nil {
			return err
		}
		return w.keep(placed.Allocations[0], nil)
	case 5:
		return e.SetQuota("default", "NVIDIA", allocator.Quota{Cores: ptr.To(int64(w.nodes) * (100 + w.random.Int64N(100)))})
	default:
		e.Node(key("n0"))
		e.Quotas()
		e.Allocations()
		return overCommitted(e)
	}
}

func overCommitted(e *allocator.Engine) error {
	for n := range e.Nodes() {
		for _, c := range n.Cards {
			if free := c.Free(); free.Slots < 0 || free.MemoryMiB < 0 {
				return fmt.Errorf("card %s of %s has %+v free", c.ID, n.Key, free)
			}
		}
	}
	return nil
}

func TestManyGoroutinesLeaveTheLedgerEqualToWhatTheyHold(t *testing.T) {
	const nodes = 10
	e := newEngine(t, nil, nil)
	var workers []*worker
	var group sync.WaitGroup
	for i := range 16 {
		w := &worker{fmt.Sprint("w", i), e, rand.New(rand.NewPCG(uint64(i), 0)), nodes, map[Key]Allocation{}}
		workers = append(workers, w)
		group.Add(1)
		go func() {
			defer group.Done()
			for range 600 {
				assert.NoError(t, w.step())
			}
		}()
	}
	group.Wait()

	for i := range nodes {
		require.NoError(t, e.SetNode(mixedNode(i)))
	}
	var held []Allocation
	sums := map[string]Resources{}
	for _, w := range workers {
		for _, a := range w.held {
			held = append(held, a)
			for _, g := range a.Grants {
				sums[a.Node.String()+" "+g.DeviceID] = sums[a.Node.String()+" "+g.DeviceID].Add(g.Resources)
			}
		}
	}
	require.NotEmpty(t, held)
	assert.ElementsMatch(t, held, slices.Collect(e.Allocations()))
	for n := range e.Nodes() {
		for _, c := range n.Cards {
			assert.Equal(t, sums[n.Key.String()+" "+c.ID], c.Used)
		}
	}
	require.NoError(t, overCommitted(e))
}

// fuse is a backend with every optional part, which panics at its nth call.
type fuse struct{ calls *int }

func (f fuse) burn() {
	if *f.calls--; *f.calls == 0 {
		panic("blown")
	}
}

func (fuse) Types() []allocator.Type                    { return []allocator.Type{{Kind: "fuse"}} }
func (f fuse) Validate(Demand) error                    { f.burn(); return nil }
func (f fuse) ResolveSpec(allocator.Class) (any, error) { f.burn(); return 0, nil }
func (f fuse) Limit(c allocator.Card) int64             { f.burn(); return c.Capacity.MemoryMiB }

func (f fuse) Bonus(Demand, []allocator.Card) allocator.Score { f.burn(); return 1 }

func (f fuse) Choose(d Demand, _ []allocator.Card, passed []int) []int {
	f.burn()
	return passed[:d.Count]
}

func (f fuse) LimitSet(int, []allocator.Card, []int) (allocator.Score, bool) {
	f.burn()
	return 1, true
}

func (f fuse) Charge(_ allocator.Class, d Demand) (allocator.Charge, reason.Code) {
	f.burn()
	return allocator.Charge{Resources: Resources{Slots: 1, MemoryMiB: d.MemoryMiB}, MaxBonus: 1}, reason.None
}

func (f fuse) Place(ways []Grant, _ allocator.Card, _ Demand, c allocator.Charge) ([]Grant, reason.Code) {
	f.burn()
	return append(ways, Grant{Resources: c.Resources}), reason.None
}

func TestABackendThatPanicsLeavesTheEngineAsItWas(t *testing.T) {
	fused := func(name string) allocator.Node {
		n := gpuNode(name, 1000, 1000)
		n.Devices[0].Kind, n.Devices[1].Kind = "fuse", "fuse"
		return n
	}
	two := Demand{Kind: "fuse", Count: 2, MemoryMiB: 400}
	for name, operation := range map[string]func(*allocator.Engine){
		"Allocate":                   func(e *allocator.Engine) { _, _ = e.Allocate(ask("new", two)) },
		"Allocate from a plain node": func(e *allocator.Engine) { _, _ = e.Allocate(ask("plain", two)) },
		"Restore onto a plain node":  func(e *allocator.Engine) { _ = e.Restore(running("old", "c", 1, 0, 0)) },
		"Restore on the same node":   func(e *allocator.Engine) { _ = e.Restore(running("old", "a", 1, 0, 1)) },
		"Release":                    func(e *allocator.Engine) { e.Release(key("old"), "") },
		"SetNode":                    func(e *allocator.Engine) { _ = e.SetNode(fused("a")) },
		"Preempt":                    func(e *allocator.Engine) { _, _ = e.Preempt(ask("new", two, two, two), allocator.AnyPriority()) },
		"AllocateGang": func(e *allocator.Engine) {
			_, _ = e.AllocateGang(allocator.Gang{Name: "job", Members: members(two, two)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			for nth := 1; ; nth++ {
				calls := -1
				e, err := allocator.New(append(slices.Clone(backends), fuse{&calls}))
				require.NoError(t, err)
				require.NoError(t, errors.Join(e.SetNode(fused("a")), e.SetNode(fused("b")), e.SetNode(gpuNode("c", 1000)),
					e.Restore(running("old", "a", 300, 0, 0, 1)), e.Restore(running("plain", "c", 300, 0, 0))))
				before := stateOf(newCopy(t, e))

				if calls = nth; !panics(func() { operation(e) }) {
					require.Greater(t, nth, 1, "the backend was never called")
					return
				}
				require.Equal(t, before, stateOf(e), "after a panic at call %d", nth)
				_, err = e.Allocate(ask("after", two))
				require.NoError(t, err)
			}
		})
	}
}

// newCopy rebuilds an engine without Clone or Nodes, either of which would stop it from changing nodes in place.
func newCopy(t *testing.T, e *allocator.Engine) *allocator.Engine {
	t.Helper()
	copied, err := allocator.New(append(slices.Clone(backends), fuse{ptr.To(-1)}))
	require.NoError(t, err)
	for _, name := range []string{"a", "b", "c"} {
		n, _ := e.Node(key(name))
		require.NoError(t, copied.SetNode(n.Node))
	}
	for a := range e.Allocations() {
		require.NoError(t, copied.Restore(a))
	}
	return copied
}

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}
