package explain

import (
	"math"
	"strconv"

	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// HostFull is the cause of a node that lacks CPU or memory. The engine finds it, since advice can free both.
const HostFull Cause = "host-full"

// exclusionRules keep a pod off a node whatever its cards, and no advice leads there.
// The first that gives a clause holds.
var exclusionRules = []struct {
	cause        Cause
	byKubernetes bool
	check        func(*dump.Pod, *snapshot.Node) string
}{
	{"unreadable", false, unreadable},
	{"node-name", true, pinnedElsewhere},
	{"node-rules", true, breaksNodeRules},
	{"too-many-pods", true, tooManyPods},
}

func exclude(p *dump.Pod, n *snapshot.Node) (_ Exclusion, excluded bool) {
	for _, rule := range exclusionRules {
		if text := rule.check(p, n); text != "" {
			return Exclusion{Cause: rule.cause, ByKubernetes: rule.byKubernetes, Text: text}, true
		}
	}
	return Exclusion{}, false
}

func allows(p *dump.Pod, n *snapshot.Node) bool {
	_, excluded := exclude(p, n)
	return !excluded
}

func unreadable(_ *dump.Pod, n *snapshot.Node) string {
	if n.Unreadable {
		return "unreadable: the node or a pod on it is malformed"
	}
	return ""
}

func pinnedElsewhere(p *dump.Pod, n *snapshot.Node) string {
	if p.PinnedTo != "" && p.PinnedTo != n.Key.Name {
		return "nodeName wants " + p.PinnedTo
	}
	return ""
}

func breaksNodeRules(p *dump.Pod, n *snapshot.Node) string { return p.Rules.Refusal(&n.Rules) }

func tooManyPods(_ *dump.Pod, n *snapshot.Node) string {
	if podRoom(n) <= 0 {
		return "too many pods"
	}
	return ""
}

// podRoom is how many more pods the kubelet takes.
func podRoom(n *snapshot.Node) int {
	most, err := strconv.Atoi(n.Allocatable["pods"])
	if err != nil {
		return math.MaxInt
	}
	return most - n.Pods
}
