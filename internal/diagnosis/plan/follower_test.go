package plan

import (
	"cmp"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// follower plays the API server, the controllers and the scheduler. It shares only the engine with the planner, and takes no shortcut.
type follower struct {
	cluster
	engine *allocator.Engine
	cordon []string
	// pending has the names of the pods without a node, the oldest first.
	pending []string
}

func newFollower(c cluster, engine *allocator.Engine) *follower {
	f := &follower{cluster: c, engine: engine}
	for _, p := range c.pods {
		// A pod without cards that has room is left out, as the manual says.
		if p.node == "" && (p.memory > 0 || p.gang != "" || !f.fork().bind([]string{p.name})) {
			f.pending = append(f.pending, p.name)
		}
	}
	return f.fork()
}

func (f *follower) fork() *follower {
	other := *f
	other.engine, other.pods, other.pending = f.engine.Clone(), slices.Clone(f.pods), slices.Clone(f.pending)
	return &other
}

func (f *follower) pod(name string) *pod {
	return &f.pods[slices.IndexFunc(f.pods, func(p pod) bool { return p.name == name })]
}

// together lists a pod and the rest of its gang.
func (f *follower) together(name string) (names []string) {
	for _, p := range f.pods {
		if p.name == name || p.gang != "" && p.gang == f.pod(name).gang {
			names = append(names, p.name)
		}
	}
	return names
}

func (f *follower) allows(p *pod, n node) bool {
	closed := n.tainted || n.cordoned || slices.Contains(f.cordon, n.name)
	return (p.tolerant || !closed) && cmp.Or(p.only, n.name) == n.name &&
		!slices.ContainsFunc(f.pods, func(other pod) bool { return other.node == n.name && other.app == p.app && (other.aloof || p.aloof) })
}

// bind places all of the pods or none.
func (f *follower) bind(names []string) bool {
	trial := f.fork()
	for _, name := range names {
		p := trial.pod(name)
		r := allocator.Request{Key: keyOf(name), UID: "u", Host: allocator.Host{MilliCPU: int64(p.cpu) * 1000}, Containers: []allocator.Container{{Name: "main"}}}
		if p.memory > 0 {
			r.Containers[0].Demands = []allocator.Demand{{Kind: "NVIDIA", Count: p.cards(), MemoryMiB: int64(p.memory)}}
		}
		var open []allocator.Key
		for _, n := range f.nodes {
			if trial.allows(p, n) {
				open = append(open, keyOf(n.name))
			}
		}
		a, err := trial.engine.Allocate(r, allocator.OnlyNodes(open...))
		if err != nil {
			return false
		}
		p.node = a.Node.Name
	}
	trial.pending = slices.DeleteFunc(trial.pending, func(name string) bool { return slices.Contains(names, name) })
	*f = *trial
	return true
}

// schedule gives each pending pod or gang its turn.
func (f *follower) schedule() {
	queue := slices.Clone(f.pending)
	slices.SortStableFunc(queue, func(a, b string) int { return f.pod(b).priority - f.pod(a).priority })
	for _, name := range queue {
		if gang := f.together(name); gang[0] == name {
			f.bind(gang)
		}
	}
}

func (f *follower) setCordon(nodes []string) *follower {
	f.cordon = nodes
	f.schedule()
	return f
}

// move evicts a pod with its gang. It is nil if that is not allowed, or a replacement finds no node outside the cordon.
func (f *follower) move(name string) *follower {
	next, evicted := f.fork(), map[string]int{}
	gang := f.together(name)
	for _, name := range gang {
		p := next.pod(name)
		evicted[p.app]++
		if allowed, guarded := f.budgets[p.app]; p.owner != "" || guarded && evicted[p.app] > allowed {
			return nil
		}
		next.engine.Release(keyOf(name), "u")
		p.node, next.pending = "", append(next.pending, name)
	}
	next.schedule()
	if slices.ContainsFunc(gang, func(name string) bool { n := next.pod(name).node; return n == "" || slices.Contains(f.cordon, n) }) {
		return nil
	}
	return next
}

func (f *follower) holdersOnCordon() []string { return f.onCordon(f.cluster, true) }

// onCordon lists the pods that were on the cordoned nodes from the start, and still are.
func (f *follower) onCordon(start cluster, withCardsOnly bool) (names []string) {
	for i, p := range f.pods {
		if slices.Contains(f.cordon, p.node) && p.node == start.pods[i].node && (p.memory > 0 || !withCardsOnly) {
			names = append(names, p.name)
		}
	}
	return names
}

// everyOrder visits each state that moves off the cordoned nodes can reach.
func (f *follower) everyOrder(start cluster, withCardsOnly bool, moves int, visit func(f *follower, moves int)) {
	visit(f, moves)
	for _, name := range f.onCordon(start, withCardsOnly) {
		if next := f.move(name); next != nil {
			next.everyOrder(start, withCardsOnly, moves+len(f.together(name)), visit)
		}
	}
}

// cordons lists every set of nodes with a size in the range.
func (c cluster) cordons(least, most int) (all [][]string) {
	for bits := range 1 << len(c.nodes) {
		var set []string
		for i, n := range c.nodes {
			if bits>>i&1 == 1 {
				set = append(set, n.name)
			}
		}
		if least <= len(set) && len(set) <= most {
			all = append(all, set)
		}
	}
	return all
}
