package relocate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Drain moves what holds cards on the nodes. If not all of it can move, the plan moves the most.
func Drain(ctx context.Context, p Problem, nodes []allocator.Key) (Plan, error) {
	s := newSearch(ctx, p)
	units := s.unitsOf(s.holders, nodes)
	var order []int
	s.cordoned(nodes, func() {
		var hopeful []int
		order, hopeful = s.quickOrder(slices.DeleteFunc(slices.Clone(units), s.pinned))
		if better := s.bestOrder(nodes, hopeful, s.cost(order...)); better != nil {
			order = better
		}
	})
	plan := s.follow(nodes, append(order, without(units, order)...))
	s.incomplete = s.incomplete && !plan.Met
	return s.finish(plan)
}

// Free empties n of the candidates, or moves nothing. Of equal nodes it takes the one given first.
func Free(ctx context.Context, p Problem, n int, candidates []allocator.Key) (Plan, error) {
	f := &freeing{search: newSearch(ctx, p), want: n, fewest: math.MaxInt}
	for _, node := range candidates {
		pins := slices.DeleteFunc(slices.Clone(f.holders[node]), func(u int) bool { return !f.pinned(u) })
		if len(pins) == 0 {
			f.nodes = append(f.nodes, node)
		}
		for _, u := range pins {
			f.causes[u] = f.Units[u].Pinned
		}
	}
	slices.SortStableFunc(f.nodes, func(a, b allocator.Key) int { return cmp.Compare(len(f.holders[a]), len(f.holders[b])) })
	f.before = make([]int, len(f.nodes)+1)
	for i, node := range f.nodes {
		f.before[i+1] = f.before[i] + len(f.holders[node])
	}
	f.guess()
	f.incomplete = false // only what the proof leaves untried counts
	if f.choose(nil, 0, 0); f.cordon == nil {
		return f.finish(Plan{})
	}
	return f.finish(f.follow(f.cordon, f.order))
}

type freeing struct {
	*search
	want int
	// nodes are sorted by how many workloads hold cards on them, and before sums that over the earlier ones.
	nodes  []allocator.Key
	before []int

	// The best plan so far.
	cordon []allocator.Key
	order  []int
	fewest int
}

// guess takes the cheapest nodes, and gives up those on which something is stuck, until it has a plan.
func (f *freeing) guess() {
	doubted := doubts{search: f.search, units: map[int]bool{}}
	pick := func() []allocator.Key {
		return f.cheapest(slices.DeleteFunc(slices.Clone(f.nodes), func(node allocator.Key) bool {
			return slices.ContainsFunc(f.holders[node], doubted.has)
		}))
	}
	cordon := pick()
	if 10*f.cost(f.unitsOf(f.holders, cordon)...) > f.steps { // there may be no steps for a second attempt
		doubted.add()
		if safer := pick(); len(safer) == f.want {
			cordon = safer
		}
	}
	for ; len(cordon) == f.want; cordon = pick() {
		left := f.attempt(cordon, false)
		if len(left) == 0 || f.spent() {
			return
		}
		doubted.add(left...)
	}
}

// cheapest goes by the moves for each node, where a gang's are shared among as many of its nodes as are wanted.
// Nodes that the chosen gangs leave empty cost nothing more, and come next.
func (f *freeing) cheapest(nodes []allocator.Key) (chosen []allocator.Key) {
	price, open := map[allocator.Key]float64{}, map[allocator.Key]bool{}
	spans := map[int][]allocator.Key{}
	for _, node := range nodes {
		for _, u := range slices.Compact(slices.Clone(f.holders[node])) {
			spans[u] = append(spans[u], node)
		}
	}
	for _, node := range nodes {
		open[node] = true
		for _, u := range slices.Compact(slices.Clone(f.holders[node])) {
			price[node] += float64(f.cost(u)) / float64(min(len(spans[u]), f.want))
		}
	}
	slices.SortStableFunc(nodes, func(a, b allocator.Key) int { return cmp.Compare(price[a], price[b]) })
	moving := map[int]bool{}
	var take func(node allocator.Key)
	take = func(node allocator.Key) {
		if !open[node] || len(chosen) == f.want {
			return
		}
		chosen, open[node] = append(chosen, node), false
		for _, u := range f.holders[node] {
			moving[u] = true
			for _, other := range spans[u] {
				if open[other] && !slices.ContainsFunc(f.holders[other], func(u int) bool { return !moving[u] }) {
					take(other)
				}
			}
		}
	}
	for _, node := range nodes {
		take(node)
	}
	return chosen
}

// attempt keeps the plan if every unit on the nodes can move, and otherwise lists those that did not.
func (f *freeing) attempt(cordon []allocator.Key, everyOrder bool) (left []int) {
	units := f.unitsOf(f.holders, cordon)
	f.cordoned(cordon, func() {
		order, hopeful := f.quickOrder(units)
		if left = without(units, order); len(left) > 0 && everyOrder && len(hopeful) == len(units) {
			order = f.bestOrder(cordon, units, f.cost(units...)-1)
		}
		if len(order) == len(units) {
			f.cordon, f.order, f.fewest, left = slices.Clone(cordon), order, f.cost(units...), nil
		}
	})
	return left
}

// choose tries every way to add later nodes that could cost less than the best. Held counts the workloads with cards on those chosen.
func (f *freeing) choose(chosen []allocator.Key, from, held int) {
	more := f.want - len(chosen)
	if f.cost(f.unitsOf(f.holders, chosen)...) >= f.fewest {
		return
	}
	if more == 0 {
		f.attempt(chosen, true)
		return
	}
	for i := from; i+more <= len(f.nodes) && held+f.before[i+more]-f.before[i] < f.fewest && !f.spent(); i++ {
		f.steps--
		f.choose(append(chosen, f.nodes[i]), i+1, held+len(f.holders[f.nodes[i]]))
	}
}
