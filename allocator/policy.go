package allocator

import (
	"cmp"
	"math"

	"github.com/accelfit/accelfit/allocator/internal/index"
)

// Policy says which node and cards to prefer. A field left empty takes the engine's default.
type Policy struct {
	Node NodePolicy
	Card CardPolicy
}

func (p Policy) or(fallback Policy) Policy {
	return Policy{cmp.Or(p.Node, fallback.Node), cmp.Or(p.Card, fallback.Card)}
}

// CardPolicy chooses among a node's cards that pass the checks.
type CardPolicy string

// The card policies.
const (
	SpreadCards   CardPolicy = "spread"         // the emptiest cards; the default
	BinpackCards  CardPolicy = "binpack"        // the fullest cards
	TopologyAware CardPolicy = "topology-aware" // the best-connected cards, by Node.Links
	Mutex         CardPolicy = "mutex"          // as if every demand were Exclusive
)

// NodePolicy chooses among the nodes that fit.
type NodePolicy string

// The node policies.
const (
	BinpackNodes NodePolicy = "binpack" // the fullest node; the default
	SpreadNodes  NodePolicy = "spread"  // the emptiest node
	// LeastFragmentation chooses the node and cards where the request destroys least of the room that later
	// ones could use, counting host CPU and memory. It expects more of what the engine holds, or the mix of [WithMix].
	LeastFragmentation NodePolicy = "least-fragmentation"
)

const nodePolicies = "binpack, spread or least-fragmentation"

// nodeRules is all that differs between the node policies.
type nodeRules struct {
	// sign is 1 where the highest score wins, and -1 where the lowest does.
	sign Score
	// fullestCards overrules the card policy's order.
	fullestCards bool
	ranker       func(*decision) ranker
	// worst and best are the ends of the usual scores, a backend's bonus included.
	worst, best Score
}

// preference spreads the usual scores evenly from 5 to 95, and squeezes all others into what is left.
func (r nodeRules) preference(score Score) float64 {
	const margin = 5
	share := float64(score-r.worst) / float64(r.best-r.worst)
	usual := min(max(share, 0), 1)
	beyond := share - usual
	return margin + (100-2*margin)*usual + margin*beyond/(1+math.Abs(beyond))
}

// rules is zero for a policy that does not exist.
func (p NodePolicy) rules() nodeRules {
	switch p {
	case BinpackNodes:
		return nodeRules{sign: 1, ranker: newFullnessRanker, worst: 0, best: fullScore + 10*Point}
	case SpreadNodes:
		return nodeRules{sign: -1, ranker: newFullnessRanker, worst: fullScore, best: -10 * Point}
	case LeastFragmentation:
		return nodeRules{sign: -1, ranker: newWasteRanker, fullestCards: true, worst: 10 * Point, best: -10 * Point}
	default:
		return nodeRules{}
	}
}

// ranker scores nodes for one request. A report keeps it, so it must be safe for concurrent use and must not read the ledger again.
type ranker interface {
	// score fits the request on the node, and gives the node's score before any bonus.
	score(f *fitter, r *Request, n *node) (Score, outcome)
	// search has the decision consider every node in its scope that could win.
	search(d *decision)
}

// fullnessRanker scores a node by how full it is. That does not depend on the request, so the index has the nodes in order.
type fullnessRanker struct{}

func newFullnessRanker(*decision) ranker { return fullnessRanker{} }

func (fullnessRanker) score(f *fitter, _ *Request, n *node) (Score, outcome) {
	return n.score, f.fit(n)
}

// search walks each tree from its best end, until no later node can win.
func (fullnessRanker) search(d *decision) {
	for n := range d.scope.unindexed() {
		if n.favoured || d.best.losesTo(d.sign*n.score, n) {
			d.consider(n)
		}
	}
	d.eachPool(func(p *pool, need *index.Need, bonus Score) {
		visit := func(slot int32, score int64) bool {
			n := d.scope.indexed(slot)
			if n == nil {
				return true
			}
			most := d.sign*Score(score) + bonus
			if d.best.losesTo(most, n) && (!n.limited || d.couldWin(n)) {
				d.consider(n)
			}
			return d.best.losesTo(most, n)
		}
		if tree := d.scope.ledger.trees[p]; d.sign > 0 {
			tree.Falling(need, visit)
		} else {
			tree.Rising(need, visit)
		}
	})
}

// couldWin bounds a node's merit by its own cards, where the index knows only of its pool's.
func (d *decision) couldWin(n *node) bool {
	bonus, possible := d.fitter.mostBonus(n)
	return possible && d.best.losesTo(d.sign*n.score+bonus, n)
}
