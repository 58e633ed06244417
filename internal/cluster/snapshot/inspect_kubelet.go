package snapshot

import (
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/wording"
)

// lacksPods knows a dump without -A, or without pods, by the device plugin's own: a real node with cards has a DaemonSet's pod.
func (in inspection) lacksPods() (lacks bool) {
	for use := range in.Engine.Nodes() {
		if n := in.byKey[use.Key]; n.HasKubelet && len(use.Cards) > 0 {
			if lacks = !slices.ContainsFunc(n.Pods, func(p *dump.Pod) bool { return p.Ties.OfNode() }); !lacks {
				break
			}
		}
	}
	return lacks
}

// neverStarted tells of the pods that were given a node and did not start there.
// A controller replaces one that the kubelet refuses at once, so those of one node and reason are told together.
func (in inspection) neverStarted() {
	type failure struct{ node, reason string }
	var first []*dump.Pod
	counts := map[failure]int{}
	for i := range in.Pods {
		if p := &in.Pods[i]; p.StartFailure.Reason != "" && !p.Deleted && in.Codec.AsksForCards(p.Pod) {
			key := failure{p.NodeName, p.StartFailure.Reason}
			if counts[key]++; counts[key] == 1 {
				first = append(first, p)
			}
		}
	}
	for _, p := range first {
		who := p.Title()
		if others := counts[failure{p.NodeName, p.StartFailure.Reason}] - 1; others > 0 {
			who += ", like " + wording.Count(others, "other") + ","
		}
		held, _ := in.Engine.Allocation(p.Key, p.UID)
		in.warn(Warning{Node: held.Node, Pod: p.Key}, "%s was bound to %s and did not start. The kubelet says: %.600s", who, p.NodeName, p.StartFailure)
	}
}

// twoPlugins compares the kubelet's count with the register's. The kubelet keeps only the plugin that registered a resource last.
func (in inspection) twoPlugins(n *inspectedNode, warn warner) {
	healthy := map[string]int64{}
	for _, card := range n.cards {
		if !card.Unhealthy {
			healthy[card.Kind] += card.Capacity.Slots
		}
	}
	for _, k := range in.words.kinds {
		offered, _ := strconv.ParseInt(n.Allocatable[k.Count], 10, 64)
		replicas, _ := strconv.Atoi(n.Labels[k.Count+".replicas"]) // set where the maker's own plugin shares cards by time
		tooFew, tooMany := offered > 0 && offered < healthy[k.Kind], replicas > 1 && offered > n.slots[k.Kind]
		if n.Annotations[k.Register] != "" && (tooFew || tooMany) {
			warn("node %s has %d allocatable %s, but %d registered slots: another device plugin seems to serve it too, and would not give a pod "+
				"the share that it is granted. Run only HAMi's plugin there, and restart it", n.Key.Short(), offered, k.Count, n.slots[k.Kind])
		}
	}
}
