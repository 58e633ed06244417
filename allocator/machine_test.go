package allocator_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// machine runs the same random operations on an engine and on the model.
type machine struct {
	world
	options []allocator.Option
	engine  *allocator.Engine
	model   *model
	plans   []Allocation
	// partial is set once the engine is a copy of some nodes.
	partial bool
	// later has checks of reports and clones, which nothing done since may have changed.
	later []func(*rapid.T)
}

func TestEngineAgreesWithModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newMachine(t)
		t.Repeat(map[string]func(*rapid.T){
			"": m.checkLedger, "SetNode": m.setNode, "RemoveNode": m.removeNode, "SetQuota": m.setQuota,
			"Allocate": m.allocate, "Allocate again": m.allocate, "Fill": m.fill, "Explain": m.explain, "Commit": m.commit,
			"Restore": m.restore, "Release": m.release, "Clone": m.clone, "CloneNodes": m.cloneNodes,
			"AllocateGang": m.allocateGang, "Transact": m.transact, "Copies": m.copies, "Rebuild": m.rebuild,
		})
		for _, check := range m.later {
			check(t)
		}
	})
}

func newMachine(t *rapid.T) *machine {
	m := &machine{world: drawWorld(t), model: newModel()}
	if rapid.Bool().Draw(t, "learns") {
		m.options = append(m.options, allocator.WithPolicy(allocator.Policy{Node: allocator.LeastFragmentation}))
	}
	m.model.own = sometimes(t, "own rules", 3)
	m.engine = newEngine(t, nil, nil, append(m.model.options(), m.options...)...)
	for range m.nodes {
		m.setNode(t)
	}
	return m
}

func same[T any](t *rapid.T, want, got T) {
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("want (-), got (+):\n%s", diff)
	}
}

func (m *machine) setNode(t *rapid.T) {
	n := m.node(t, m.nodeKey(t))
	if keys := m.nodeKeys(); len(keys) > 0 && sometimes(t, "twin", 2) {
		twin := m.model.nodes[oneOf(t, "twin of", keys...)]
		twin.Key = n.Key
		n = twin
	}
	require.NoError(t, m.engine.SetNode(n))
	m.model.setNode(n)
}

func (m *machine) nodeKeys() []Key { return slices.SortedFunc(maps.Keys(m.model.nodes), Key.Compare) }

func (m *machine) removeNode(t *rapid.T) {
	k := m.nodeKey(t)
	m.engine.RemoveNode(k)
	delete(m.model.nodes, k)
}

func (m *machine) setQuota(t *rapid.T) {
	namespace, kind, quota := m.namespace(t), oneOf(t, "kind", m.kinds...), m.quota(t)
	require.NoError(t, m.engine.SetQuota(namespace, kind, quota))
	m.model.quotas[[2]string{namespace, kind}] = quota
}

func (m *machine) restore(t *rapid.T) {
	a := m.fact(t)
	require.NoError(t, m.engine.Restore(a))
	m.model.hold(a)
}

// someWorkload is usually one that is held.
func (m *machine) someWorkload(t *rapid.T) workload {
	held := slices.Collect(m.engine.Allocations())
	if len(held) == 0 || sometimes(t, "unheld", 5) {
		return m.workload(t)
	}
	a := oneOf(t, "held", held...)
	return workload{a.Key, a.UID}
}

func (m *machine) release(t *rapid.T) {
	w := m.someWorkload(t)
	_, held := m.model.held[w]
	require.Equal(t, held, m.engine.Release(w.key, w.uid))
	delete(m.model.held, w)
}

// restriction is a short list, a long one, or nil.
func (m *machine) restriction(t *rapid.T) ([]Key, []allocator.PlanOption) {
	if !sometimes(t, "restricted", 4) {
		return nil, nil
	}
	only := append(m.nodeKeys(), m.nodeKey(t))
	only = rapid.Permutation(only).Draw(t, "only")
	listed := oneOf(t, "listed", 1, len(only)-1, len(only)/2)
	only, others := only[:listed], only[listed:]
	if rapid.Bool().Draw(t, "by exception") {
		only = slices.DeleteFunc(slices.Clone(only), func(k Key) bool { return slices.Contains(others, k) })
		return only, oneOf(t, "beside a list", []allocator.PlanOption{allocator.ExceptNodes(others...)},
			[]allocator.PlanOption{allocator.ExceptNodes(others...), allocator.OnlyNodes(m.nodeKeys()...)})
	}
	return only, []allocator.PlanOption{allocator.OnlyNodes(only...)}
}

func (m *machine) allocate(t *rapid.T) {
	only, opts := m.restriction(t)
	m.allocateThis(t, m.request(t), only, opts)
}

// fill repeats a request, so that cards and quotas really run out.
func (m *machine) fill(t *rapid.T) {
	r := m.request(t)
	for range 4 {
		r.UID += "+"
		m.allocateThis(t, r, nil, nil)
	}
}

func (m *machine) allocateThis(t *rapid.T, r Request, only []Key, opts []allocator.PlanOption) {
	want, before := m.model.decide(r, only), m.engine.Clone()
	report, err := before.Explain(r, opts...)
	require.NoError(t, err)
	m.checkReport(t, r, want, report)

	got, err := m.engine.Allocate(r, opts...)
	same(t, report.Allocation, got)
	var unfit *allocator.UnfitError
	if errors.As(err, &unfit) {
		m.later = append(m.later, func(t *rapid.T) { m.checkReport(t, r, want, unfit.Report) })
		return
	}
	require.NoError(t, err)
	require.NoError(t, before.Commit(got), "a fresh plan must commit")
	m.model.hold(got)
	m.checkWithinCapacity(t, got)
}

func (m *machine) checkReport(t *rapid.T, r Request, want answer, report allocator.Report) {
	results := slices.Collect(report.Nodes())
	require.False(t, report.Incomplete)
	if r.Policy.Node == allocator.LeastFragmentation {
		// The model has no opinion of the waste, only that the least of it must win.
		want.node, want.grants, want.results = Key{}, report.Allocation.Grants, slices.Clone(want.results)
		require.Len(t, results, len(want.results))
		var least allocator.Score
		for i, result := range results {
			if want.results[i].Score = result.Score; result.Fits && (want.node.Name == "" || result.Score < least) {
				want.node, least = result.Node, result.Score
			}
		}
	}
	same(t, want.results, results)
	same(t, want.node, report.Allocation.Node)
	same(t, want.grants, report.Allocation.Grants)
	for _, result := range results {
		checkTally(t, report, result)
		preference, best := report.Preference(result.Node), report.Preference(want.node)
		require.Equal(t, result.Fits, 0 < preference && preference <= best && best <= 100)
		require.Equal(t, result.Fits && result.Score == report.Node(want.node).Score, result.Fits && preference == best)
	}
}

func checkTally(t *rapid.T, report allocator.Report, result allocator.NodeResult) {
	parsed, err := reason.ParseTally(report.Reason(result.Node))
	require.NoError(t, err)
	same(t, result.Tally, parsed)
	cards, counted := report.Cards(result.Node), map[reason.Code]int{}
	for _, card := range cards {
		counted[card.Code]++
		if len(card.Failed) > 0 {
			require.Equal(t, card.Code, card.Failed[0])
		}
	}
	require.Len(t, cards, result.Tally.Total)
	require.True(t, maps.Equal(counted, result.Tally.Cards), "cards %v, tally %v", counted, result.Tally)
}

func (m *machine) checkWithinCapacity(t *rapid.T, a Allocation) {
	require.Contains(t, []string{"default", a.Key.Namespace}, a.Node.Namespace)
	for _, d := range m.model.nodes[a.Node].Devices {
		if !slices.Contains(cardsOf(a), d.ID) {
			continue
		}
		free := d.Capacity.Sub(usedOf(m.model.nodes[a.Node], m.model.grantsOn(a.Node), d.ID))
		rounded := d.Mode == "mig" || d.Kind == "Enflame"
		require.True(t, free.Slots >= 0 && free.MemoryMiB >= 0 && (free.Cores >= 0 || rounded), "card %s has %+v free", d.ID, free)
		require.True(t, m.model.withinQuota(a.Key.Namespace, d.Kind, allocator.Node{}, nil), "the quota of %s is passed", d.Kind)
	}
}

func (m *machine) explain(t *rapid.T) {
	r, gone := m.request(t), []workload{m.someWorkload(t), m.someWorkload(t)}
	only, opts := m.restriction(t)
	released := m.engine.Clone()
	for _, w := range gone {
		released.Release(w.key, w.uid)
	}
	plain, err := released.Explain(r, opts...)
	require.NoError(t, err)

	report, err := m.engine.Explain(r, append(opts, allocator.Without(Allocation{Key: gone[0].key, UID: gone[0].uid}, Allocation{Key: gone[1].key, UID: gone[1].uid}))...)
	require.NoError(t, err)
	m.checkReport(t, r, m.model.without(gone...).decide(r, only), report)
	same(t, slices.Collect(plain.Nodes()), slices.Collect(report.Nodes()))
	for _, result := range m.model.emptied().decide(r, only).results {
		result.Score = 0
		same(t, result, report.NodeIfEmpty(result.Node))
	}
	if report.Fits() {
		m.plans = append(m.plans, report.Allocation)
	}
}

// commit must succeed exactly when the plan is one of the model's ways now.
func (m *machine) commit(t *rapid.T) {
	if len(m.plans) == 0 {
		t.Skip("no plan yet")
	}
	plan := oneOf(t, "plan", m.plans...)
	n, present := m.model.nodes[plan.Node]
	trial := m.model.without(workload{plan.Key, plan.UID}).newTrial(n, *plan.Request)
	if present && trial.eachWay(func(picks []pick) bool { return sameGrants(trial.inRequestOrder(picks), plan.Grants) }) {
		require.NoError(t, m.engine.Commit(plan))
		m.model.hold(m.model.inItsGang(plan))
		m.checkWithinCapacity(t, plan)
	} else {
		require.ErrorIs(t, m.engine.Commit(plan), allocator.ErrStale)
	}
}

func sameGrants(a, b []Grant) bool {
	count := map[Grant]int{}
	for i := range a {
		count[a[i]]++
		count[b[i]]--
	}
	return !slices.ContainsFunc(a, func(g Grant) bool { return count[g] != 0 })
}

func (m *machine) allocateGang(t *rapid.T) {
	gang := allocator.Gang{Name: "g", Within: oneOf(t, "within", "", "rack")}
	namespace := m.namespace(t)
	for i := range rapid.IntRange(1, 3).Draw(t, "members") {
		r := m.request(t)
		r.Key = Key{Namespace: namespace, Name: fmt.Sprint("w", i)}
		gang.Members = append(gang.Members, r)
	}
	gang.Min = rapid.IntRange(1, len(gang.Members)).Draw(t, "min")
	planned, planErr := m.engine.PlanGang(gang)
	placed, err := m.engine.AllocateGang(gang)
	same(t, planned, placed)
	var refused *allocator.GangError
	if errors.As(err, &refused) {
		require.EqualError(t, planErr, refused.Error())
		return
	}
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(placed.Allocations), gang.Min)
	moved := slices.DeleteFunc(slices.Clone(placed.Allocations), func(a Allocation) bool {
		old := m.model.held[workload{a.Key, a.UID}]
		return old.Node == a.Node && slices.Equal(old.Grants, a.Grants)
	})
	for _, a := range placed.Allocations {
		m.model.hold(a)
	}
	for _, a := range moved {
		m.checkWithinCapacity(t, a)
		require.Equal(t, placed.Domain, m.model.nodes[a.Node].Labels[gang.Within])
	}
	gang.Members = slices.DeleteFunc(gang.Members, func(r Request) bool { return slices.Contains(placed.Unplaced, r.Key) })
	gang.Min = 0
	again, err := m.engine.AllocateGang(gang)
	require.NoError(t, err)
	same(t, placed.Allocations, again.Allocations)
}

// transact does a few things to a transaction, and then keeps them, fails or panics.
func (m *machine) transact(t *rapid.T) {
	outer, before, failure := m.engine, m.model.clone(), errors.New("given up")
	ending := oneOf(t, "ending", "keep", "fail", "panic")
	var err error
	func() {
		defer func() {
			if cause := recover(); cause != nil && cause != any(failure) {
				panic(cause)
			}
		}()
		err = outer.Transact(func(tx *allocator.Engine) error {
			m.engine = tx
			for range rapid.IntRange(0, 3).Draw(t, "steps") {
				steps := []func(*rapid.T){m.allocate, m.release, m.restore, m.setNode, m.removeNode, m.setQuota, m.allocateGang, m.transact}
				steps[rapid.IntRange(0, len(steps)-1).Draw(t, "step")](t)
			}
			if ending == "panic" {
				panic(failure)
			}
			return map[string]error{"fail": failure}[ending]
		})
	}()
	require.Equal(t, ending == "fail", errors.Is(err, failure))
	require.ErrorIs(t, m.engine.Restore(m.fact(t)), allocator.ErrInvalid, "the transaction is over")
	if m.engine = outer; ending != "keep" {
		m.model = before
	}
}

func (m *machine) copies(t *rapid.T) {
	r := m.request(t)
	r.Host.MemoryBytes = max(r.Host.MemoryBytes, 1)
	_, opts := m.restriction(t)
	got, err := m.engine.Copies(r, opts...)
	if errors.Is(err, allocator.ErrInvalid) {
		require.False(t, slices.ContainsFunc(r.Containers, func(c allocator.Container) bool { return len(c.Demands) > 0 }))
		return
	}
	require.NoError(t, err)
	want, onNode := 0, map[Key]int{}
	for trial := m.engine.Clone(); ; want++ {
		r.UID = fmt.Sprint("copy ", want)
		a, err := trial.Plan(r, opts...)
		if err != nil {
			break
		}
		a.Key.Name += fmt.Sprint("-", onNode[a.Node])
		onNode[a.Node]++
		require.NoError(t, trial.Restore(a))
	}
	require.Equal(t, want, got)
}

// clone goes on with one of the two, and expects the other to stay as it is.
func (m *machine) clone(t *rapid.T) {
	left := &machine{world: m.world, engine: m.engine.Clone(), model: m.model.clone()}
	if rapid.Bool().Draw(t, "go on with the clone") {
		left.engine, m.engine = m.engine, left.engine
	}
	r := m.request(t)
	m.later = append(m.later, left.checkLedger, func(t *rapid.T) { left.allocateThis(t, r, nil, nil) })
}

// cloneNodes expects the copy to answer as the engine does on those nodes, and may go on with it.
func (m *machine) cloneNodes(t *rapid.T) {
	keys := rapid.SliceOfN(rapid.Custom(m.nodeKey), 0, 2*m.nodes).Draw(t, "copied")
	part := &machine{world: m.world, engine: m.engine.CloneNodes(keys...), model: m.model.cloneNodes(keys), partial: true}
	r := m.request(t)
	r.UID = "new" // one that is held elsewhere would be decided afresh only on the whole
	want, err := m.engine.Explain(r, allocator.OnlyNodes(keys...))
	require.NoError(t, err)
	got, err := part.engine.Explain(r)
	require.NoError(t, err)
	same(t, want.Allocation, got.Allocation)
	same(t, slices.Collect(want.Nodes()), slices.Collect(got.Nodes()))
	if sometimes(t, "go on with the copy", 4) {
		part.engine, m.engine, part.model, m.model, m.partial = m.engine, part.engine, m.model, part.model, true
	}
	m.later = append(m.later, part.checkLedger, func(t *rapid.T) { part.allocateThis(t, r, nil, nil) })
}

// rebuild makes the same state in another order, and expects the same answers.
func (m *machine) rebuild(t *rapid.T) {
	if m.partial {
		t.Skip("a copy of some nodes cannot be built afresh")
	}
	fresh := newEngine(t, nil, nil, append(m.model.options(), oneOf(t, "options", nil, m.options)...)...)
	var steps []func() error
	for _, k := range m.nodeKeys() {
		steps = append(steps, func() error { return fresh.SetNode(m.model.nodes[k]) })
	}
	for a := range m.engine.Allocations() {
		steps = append(steps, func() error { return fresh.Restore(a) })
	}
	for _, q := range m.engine.Quotas() {
		steps = append(steps, func() error { return fresh.SetQuota(q.Namespace, q.Kind, q.Quota) })
	}
	for _, step := range rapid.Permutation(steps).Draw(t, "order") {
		require.NoError(t, step())
	}
	r := m.request(t)
	want, err := m.engine.Explain(r)
	require.NoError(t, err)
	got, err := fresh.Explain(r)
	require.NoError(t, err)
	same(t, want.Allocation, got.Allocation)
	same(t, slices.Collect(want.Nodes()), slices.Collect(got.Nodes()))
	m.engine = fresh
}

// checkLedger reads node by node, since Nodes would stop the engine from changing them in place.
func (m *machine) checkLedger(t *rapid.T) {
	held := map[workload]Allocation{}
	for a := range m.engine.Allocations() {
		held[workload{a.Key, a.UID}] = a
	}
	require.Equal(t, m.model.held, held)
	for k, n := range m.model.nodes {
		use, ok := m.engine.Node(k)
		require.True(t, ok)
		require.Equal(t, m.model.hostUsed(k), use.HostUsed)
		grants := m.model.grantsOn(k)
		require.Len(t, m.engine.AllocationsOn(k), len(grants))
		for i, d := range n.Devices {
			require.Equal(t, usedOf(n, grants, d.ID), use.Cards[i].Used, "%s of %s", d.ID, k)
		}
	}
}
