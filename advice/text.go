package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// String gives "lower memory from 8000 to 1960 MiB, to fit on node-a".
func (a Advice) String() string { return a.describe(false) }

// Redacted is [Advice.String] for the workload's owner: it counts other namespaces' workloads, and does not name them.
func (a Advice) Redacted() string { return a.describe(true) }

func (a Advice) describe(redact bool) string {
	var steps []string
	for _, c := range a.Changes {
		steps = append(steps, c.String()+c.place(a.Allocation.Request))
	}
	for _, c := range a.Cluster {
		steps = append(steps, c.String())
	}
	if len(a.Victims) > 0 {
		steps = append(steps, a.describeVictims(redact))
	}
	return strings.Join(steps, " and ") + ", to fit on " + a.Allocation.Node.Short()
}

func (a Advice) describeVictims(redact bool) string {
	var names []string
	hidden, ranked := 0, a.Allocation.Priority != 0 || slices.ContainsFunc(a.Victims, func(v Victim) bool { return v.Priority != 0 })
	for _, v := range a.Victims {
		name := v.Key.String()
		if v.Key == a.Allocation.Key {
			name = "the earlier " + name
		}
		if ranked {
			name += fmt.Sprintf(" (priority %d)", v.Priority)
		}
		switch {
		case redact && v.Key.Namespace != a.Allocation.Key.Namespace:
			hidden++
		case a.Moves():
			names = append(names, name+" to "+v.MoveTo.Short())
		default:
			names = append(names, name)
		}
	}
	if hidden == 1 {
		names = append(names, "1 workload of another namespace")
	} else if hidden > 1 {
		names = append(names, fmt.Sprint(hidden, " workloads of other namespaces"))
	}
	switch list := strings.Join(names, ", "); {
	case a.Moves():
		return "move " + list
	case a.outranked():
		return fmt.Sprintf("wait for %s, as its own priority of %d is too low to evict", list, a.Allocation.Priority)
	default:
		return "wait for or evict " + list
	}
}

// String gives "lower memory from 8000 to 1960 MiB", or "drop the wanted models (A100, H100)".
func (c Change) String() string {
	entries := strings.Join(c.Dropped, ", ")
	switch c.Field {
	case Memory:
		if c.From == 0 {
			return fmt.Sprintf("lower memory from a whole card to %d MiB", c.To)
		}
		return fmt.Sprintf("lower memory from %d to %d MiB", c.From, c.To)
	case MemoryPercent, Cores, Count:
		return fmt.Sprintf("lower %s from %d to %d", c.Field, c.From, c.To)
	case HostCPU:
		return fmt.Sprintf("lower host CPU from %dm to %dm", c.From, c.To)
	case HostMemory:
		return fmt.Sprintf("lower host memory from %d to %d MiB", (c.From+mebibyte-1)/mebibyte, c.To/mebibyte)
	case Profile:
		return fmt.Sprintf("ask for profile %s in place of %s", c.Profile, entries)
	case AvoidModels, AvoidIDs:
		return "stop avoiding " + entries
	case SameNUMA, Exclusive, Alignment:
		return "drop the " + string(c.Field)
	default:
		return fmt.Sprintf("drop the %s (%s)", c.Field, entries)
	}
}

// place says which demand is meant, where the request has several.
func (c Change) place(r *allocator.Request) string {
	if r == nil || c.Kind == "" {
		return ""
	}
	demands, otherKinds := 0, false
	for _, d := range demandsOf(r) {
		demands, otherKinds = demands+1, otherKinds || d.Kind != c.Kind
	}
	var place string
	if otherKinds {
		place = " for " + c.Kind
	}
	if demands == 1 || !c.Field.inOneDemand() {
		return place
	}
	if name := r.Containers[c.Container].Name; name != "" {
		return place + " in container " + name
	}
	return fmt.Sprintf("%s in containers[%d]", place, c.Container)
}

// String gives "uncordon card GPU-0", or "raise the memory quota for NVIDIA from 8000 to 9000".
func (c ClusterChange) String() string {
	switch c.Action {
	case Uncordon, Repair:
		return fmt.Sprintf("%s card %s", c.Action, c.DeviceID)
	case RaiseSlots:
		return fmt.Sprintf("%s of card %s from %d to %d", c.Action, c.DeviceID, c.From, c.To)
	default:
		return fmt.Sprintf("%s for %s from %d to %d", c.Action, c.Kind, c.From, c.To)
	}
}

// String gives "NVIDIA card GPU-9 is on no node: the ID is stale or misspelt".
func (f Finding) String() string {
	switch f.Cause {
	case NoNodes:
		return "there is no node that it may use"
	case NoCards:
		return "no node that it may use has " + f.Kind + " cards"
	case NoModel:
		return fmt.Sprintf("no node that it may use has a card of model %q", f.Value)
	case NoProfile:
		return fmt.Sprintf("no node that it may use has a card that offers profile %q", f.Value)
	case KindsApart:
		return "no node that it may use has all the kinds of card that it asks for"
	case StaleID:
		return f.Kind + " card " + f.Value + " is on no node: the ID is stale or misspelt"
	case ExcludedID:
		return "card " + f.Value + " exists, but is both wanted and avoided"
	default:
		return "card " + f.Value + " exists, but on a node that it may not use"
	}
}
