package phrase

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accelfit/accelfit/internal/diagnosis/why"
	"github.com/accelfit/accelfit/internal/wording"
)

// Story says how far a pod got.
func Story(pod *why.Pod) Finding {
	switch {
	case pod.Outcome == why.Refused && pod.By != "" && pod.Offered > 1:
		return Bad.fmt("was refused by %s on all %d nodes", pod.By, pod.Offered)
	case pod.Outcome == why.Refused && pod.By != "":
		return Bad.of("was refused by " + pod.By)
	case pod.Outcome == why.Refused && pod.Offered > 1:
		return Bad.fmt("was refused by all %d nodes", pod.Offered)
	case pod.Outcome == why.Refused:
		return Bad.of("was refused")
	case pod.Outcome == why.NotBound:
		return Bad.of("fits, but could not be bound to " + cmp.Or(pod.Node, "its node"))
	case pod.Outcome == why.NotStarted:
		return Bad.of("was placed, but could not start on " + cmp.Or(pod.Node, "its node"))
	case pod.Outcome == why.NotCreated:
		return Bad.of("was refused at admission")
	case pod.Outcome == why.Held:
		return Doubtful.of("is held back by " + cmp.Or(pod.By, "its queue, its gang or its own suspension"))
	case pod.Outcome == why.Chosen:
		return Good.of("fits on " + cmp.Or(pod.Node, "a node"))
	case pod.Outcome == why.Placed:
		return Good.of("was placed on " + pod.Node)
	default:
		return Doubtful.of("has no verdict from a scheduler in this text")
	}
}

// Refusal is a reason, and the nodes that give it.
type Refusal struct {
	// Nodes is the first one's name if Named is set, and otherwise their count.
	Nodes  string
	Named  bool
	Others int
	Reason string
}

// Refusals has one for each node that is named, or if folded for each reason, and then those that are only counted.
func Refusals(pod *why.Pod, folded bool) (rows []Refusal) {
	positions := map[string]int{}
	for _, node := range slices.Sorted(maps.Keys(pod.Unfit)) {
		if at, seen := positions[pod.Unfit[node]]; seen && folded {
			rows[at].Others++
			continue
		}
		positions[pod.Unfit[node]] = len(rows)
		rows = append(rows, Refusal{Nodes: node, Named: true, Reason: cmp.Or(pod.Unfit[node], "no reason given")})
	}
	for _, g := range pod.Groups {
		count := "not named"
		if g.Nodes > 0 {
			count = wording.Count(g.Nodes, "node")
		}
		rows = append(rows, Refusal{Nodes: count, Reason: g.Reason})
	}
	return rows
}
