package podrules

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/amount"
	"github.com/accelfit/accelfit/internal/cluster/noderules"
)

// Facts are what Kubernetes reads of a pod when it weighs it against other pods.
type Facts struct {
	Labels map[string]string
	// Ports are the host ports that it holds while it runs.
	Ports []Port
	// Affinity and AntiAffinity have the required terms.
	Affinity, AntiAffinity []Term

	// These decide which quotas cover it. CrossNamespace is set if a term, required or preferred, names or selects namespaces.
	PriorityClass               string
	HasDeadline, CrossNamespace bool

	// These are rules that a dump is too little to judge. Volumes names those that may tie it to some nodes.
	Volumes    []string
	MustSpread bool
}

// Amounts gathers all that a pod states of resources.
func Amounts(p *hami.Pod) *amount.Pod {
	all := &amount.Pod{Own: amount.Resources{Requests: p.Requests, Limits: p.Limits}, Overhead: p.Overhead}
	for i, c := range slices.Concat(p.InitContainers, p.Containers) {
		all.Containers = append(all.Containers, amount.Resources{Requests: c.Requests, Limits: c.Limits, Ends: i < len(p.InitContainers) && !c.Sidecar})
	}
	return all
}

// Port is a port of the node. An empty protocol is TCP, and an empty address stands for all.
type Port struct {
	Address, Protocol string
	Number            int32
}

// Clashes reports whether one node cannot give out both.
func (p Port) Clashes(other Port) bool {
	everywhere := func(p Port) bool { return p.Address == "" || p.Address == "0.0.0.0" }
	return p.Number == other.Number && p.protocol() == other.protocol() && (p.Address == other.Address || everywhere(p) || everywhere(other))
}

func (p Port) protocol() string { return cmp.Or(p.Protocol, "TCP") }

// String gives "8000/TCP".
func (p Port) String() string { return strconv.Itoa(int(p.Number)) + "/" + p.protocol() }

// Scope is one condition on the pods that a ResourceQuota covers.
type Scope struct {
	ScopeName, Operator string
	Values              []string
}

// Covers reports whether the pod is in the scope.
func (s Scope) Covers(p *hami.Pod, t *Facts) bool {
	switch s.ScopeName {
	case "Terminating", "NotTerminating":
		return t.HasDeadline == (s.ScopeName == "Terminating")
	case "BestEffort", "NotBestEffort":
		return isBestEffort(Amounts(p)) == (s.ScopeName == "BestEffort")
	case "PriorityClass":
		class := map[string]string{}
		if t.PriorityClass != "" {
			class[s.ScopeName] = t.PriorityClass
		}
		return noderules.MeetsAll(class, []noderules.Requirement{{Key: s.ScopeName, Operator: s.Operator, Values: s.Values}})
	default:
		return s.ScopeName == "CrossNamespacePodAffinity" && t.CrossNamespace
	}
}

// isBestEffort goes by CPU and memory alone, so a pod that asks only for cards is one.
func isBestEffort(p *amount.Pod) bool {
	stating := p.Containers
	if len(p.Own.Requests)+len(p.Own.Limits) > 0 {
		stating = append(stating, p.Own)
	}
	return !slices.ContainsFunc(stating, func(r amount.Resources) bool {
		return slices.ContainsFunc([]string{"cpu", "memory"}, func(name string) bool {
			return amount.Of(name, r.Requests[name])+amount.Of(name, r.Limits[name]) > 0
		})
	})
}
