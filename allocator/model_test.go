package allocator_test

import (
	"cmp"
	"maps"
	"math/big"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors"
)

// model is the engine written the plain way: no index, no running totals, no pruning, and exact fractions.
type model struct {
	nodes  map[Key]allocator.Node
	held   map[workload]Allocation
	quotas map[[2]string]allocator.Quota
	// own is set when the engine has the caller's rules, ownCheck and ownScore.
	own bool
	// elsewhere is what a copy of some nodes has left behind, as it stood.
	elsewhere []holding
	// spend, if set, is called for each step of a search by brute force.
	spend func()
}

// holding is an allocation, with the node that tells how its grants add up.
type holding struct {
	Allocation
	node allocator.Node
}

type workload struct {
	key Key
	uid string
}

func newModel() *model {
	return &model{nodes: map[Key]allocator.Node{}, held: map[workload]Allocation{}, quotas: map[[2]string]allocator.Quota{}}
}

func (m *model) clone() *model {
	return &model{maps.Clone(m.nodes), maps.Clone(m.held), maps.Clone(m.quotas), m.own, slices.Clone(m.elsewhere), m.spend}
}

func (m *model) cloneNodes(keys []Key) *model {
	copied := m.clone()
	maps.DeleteFunc(copied.nodes, func(k Key, _ allocator.Node) bool { return !slices.Contains(keys, k) })
	for w, a := range m.held {
		if !slices.Contains(keys, a.Node) {
			delete(copied.held, w)
			copied.elsewhere = append(copied.elsewhere, holding{a, m.nodes[a.Node]})
		}
	}
	return copied
}

func (m *model) emptied() *model {
	copied := m.clone()
	copied.held, copied.elsewhere = map[workload]Allocation{}, nil
	return copied
}

func (m *model) without(gone ...workload) *model {
	copied := m.clone()
	for _, w := range gone {
		delete(copied.held, w)
	}
	return copied
}

func (m *model) hold(a Allocation) { m.held[workload{a.Key, a.UID}] = a }

var backends = vendors.EveryMaker()

func backendOf(d allocator.Device) (allocator.Backend, allocator.Type) {
	for _, backend := range backends {
		for _, t := range backend.Types() {
			if t.Kind == d.Kind && (d.Mode == "" || d.Mode == t.Mode) {
				return backend, t
			}
		}
	}
	panic("no backend for " + d.Kind)
}

func (m *model) setNode(n allocator.Node) {
	n.Devices = slices.Clone(n.Devices)
	for i := range n.Devices {
		d := &n.Devices[i]
		backend, t := backendOf(*d)
		d.Mode = t.Mode
		if resolver, ok := backend.(allocator.SpecResolver); ok {
			d.Spec, _ = resolver.ResolveSpec(d.Class())
		}
	}
	m.nodes[n.Key] = n
}

// share is what one workload's grants hold of a card.
func share(n allocator.Node, grants []Grant, card string) Resources {
	kept := slices.ContainsFunc(n.Devices, func(d allocator.Device) bool { return d.ID == card && keepsInit(d) })
	var apps, sidecars Resources
	inits := map[string]Resources{}
	for _, g := range grants {
		switch {
		case g.DeviceID != card:
		case g.Role == allocator.App:
			apps = apps.Add(g.Resources)
		case g.Role == allocator.Sidecar || kept:
			sidecars = sidecars.Add(g.Resources)
		default:
			inits[g.Container] = inits[g.Container].Add(g.Resources)
		}
	}
	for _, init := range inits {
		apps = Resources{Slots: max(apps.Slots, init.Slots), MemoryMiB: max(apps.MemoryMiB, init.MemoryMiB), Cores: max(apps.Cores, init.Cores)}
	}
	return apps.Add(sidecars)
}

// ofKind is what one workload's grants hold of a kind.
func ofKind(n allocator.Node, grants []Grant, kind string) (sum Resources) {
	seen := map[string]bool{}
	for _, g := range grants {
		if g.Kind == kind && !seen[g.DeviceID] {
			seen[g.DeviceID], sum = true, sum.Add(share(n, grants, g.DeviceID))
		}
	}
	return sum
}

// tenants has each workload's grants on one node.
type tenants map[allocator.WorkloadID][]Grant

func (all tenants) with(r Request, grants []Grant) tenants {
	all = maps.Clone(all)
	all[r.ID()] = grants
	return all
}

func (m *model) grantsOn(node Key) tenants {
	workloads := tenants{}
	for _, a := range m.held {
		if a.Node == node {
			workloads[a.ID()] = a.Grants
		}
	}
	return workloads
}

func usedOf(n allocator.Node, workloads tenants, card string) (used Resources) {
	for _, grants := range workloads {
		used = used.Add(share(n, grants, card))
	}
	return used
}

func (m *model) hostUsed(node Key) (used allocator.Host) {
	for _, a := range m.held {
		if a.Node == node {
			used.MilliCPU, used.MemoryBytes = used.MilliCPU+a.Host.MilliCPU, used.MemoryBytes+a.Host.MemoryBytes
		}
	}
	return used
}

func fullness(used, total Resources) allocator.Score {
	sum := new(big.Rat)
	for _, term := range [][2]int64{{used.Slots, total.Slots}, {used.MemoryMiB, total.MemoryMiB}, {used.Cores, total.Cores}} {
		if term[1] > 0 {
			sum.Add(sum, big.NewRat(term[0]*10*int64(allocator.Point), term[1]))
		}
	}
	return allocator.Score(new(big.Int).Quo(sum.Num(), sum.Denom()).Int64())
}

func (m *model) score(n allocator.Node) allocator.Score {
	var used, total Resources
	for _, d := range n.Devices {
		used, total = used.Add(usedOf(n, m.grantsOn(n.Key), d.ID)), total.Add(d.Capacity)
	}
	return fullness(used, total)
}

func (m *model) visible(r Request) (nodes []allocator.Node) {
	for _, k := range slices.SortedFunc(maps.Keys(m.nodes), Key.Compare) {
		if k.Namespace == "default" || k.Namespace == r.Key.Namespace {
			nodes = append(nodes, m.nodes[k])
		}
	}
	return nodes
}

// answer is the model's decision. Its node is empty if none fits.
type answer struct {
	node    Key
	grants  []Grant
	results []allocator.NodeResult
}

// decide takes the nodes to use, or nil for all.
func (m *model) decide(r Request, only []Key) (a answer) {
	m = m.without(workload{r.Key, r.UID})
	sign := allocator.Score(1)
	if cmp.Or(r.Policy.Node, allocator.BinpackNodes) != allocator.BinpackNodes {
		sign = -1
	}
	var best allocator.Score
	for _, n := range m.visible(r) {
		if only != nil && !slices.Contains(only, n.Key) {
			continue
		}
		t := m.newTrial(n, r)
		result := allocator.NodeResult{Node: n.Key}
		t.eachWay(func(picks []pick) bool {
			merit := sign*m.score(n) + t.bonus(picks)
			result.Fits, result.Score = true, sign*merit
			if a.node.Name == "" || merit > best {
				a.node, a.grants, best = n.Key, t.inRequestOrder(picks), merit
			}
			return true
		})
		if !result.Fits {
			result.Tally = t.tally()
		}
		a.results = append(a.results, result)
	}
	return a
}

func (m *model) fits(r Request, n allocator.Node) bool {
	return m.newTrial(n, r).eachWay(func([]pick) bool { return true })
}

func (m *model) hostCode(n allocator.Node, r Request) reason.Code {
	used := m.hostUsed(n.Key)
	switch {
	case n.Host.MilliCPU > 0 && r.Host.MilliCPU > 0 && used.MilliCPU+r.Host.MilliCPU > n.Host.MilliCPU:
		return reason.NodeInsufficientCPU
	case n.Host.MemoryBytes > 0 && r.Host.MemoryBytes > 0 && used.MemoryBytes+r.Host.MemoryBytes > n.Host.MemoryBytes:
		return reason.NodeInsufficientMemory
	}
	return reason.None
}

func (m *model) withinQuota(namespace, kind string, n allocator.Node, more []Grant) bool {
	quota := m.quotas[[2]string{namespace, kind}]
	used := ofKind(n, more, kind)
	all := slices.Clone(m.elsewhere)
	for _, a := range m.held {
		all = append(all, holding{a, m.nodes[a.Node]})
	}
	for _, h := range all {
		if h.Key.Namespace == namespace {
			used = used.Add(ofKind(h.node, h.Grants, kind))
		}
	}
	return (quota.MemoryMiB == nil || used.MemoryMiB <= *quota.MemoryMiB) && (quota.Cores == nil || used.Cores <= *quota.Cores)
}

// inItsGang keeps the gang of what the workload holds, as a plan that names none does.
func (m *model) inItsGang(a Allocation) Allocation {
	if a.Gang == "" {
		r := a.Request.Clone()
		r.Gang = m.held[workload{a.Key, a.UID}].Gang
		a.Gang, a.Request = r.Gang, &r
	}
	return a
}
