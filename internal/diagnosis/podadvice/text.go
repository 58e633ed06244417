package podadvice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/hami"
)

// shownEntries is how many of a list a sentence spells out.
const shownEntries = 8

func abridge(entries []string) string {
	if hidden := len(entries) - shownEntries; hidden > 1 {
		return fmt.Sprintf("%s and %d more", strings.Join(entries[:shownEntries], ", "), hidden)
	}
	return strings.Join(entries, ", ")
}

// sentence joins the edits of the pod to the rest of the advice.
func (q *Query) sentence(edits []string, a advice.Advice) string {
	steps := slices.Concat(edits, q.clusterSteps(a))
	// With its other parts taken out, the advice words its victims and its node.
	rest := advice.Advice{Victims: a.Victims, Allocation: a.Allocation}
	end := rest.String()
	if q.Private {
		end = rest.Redacted()
	}
	if len(steps) > 0 && len(a.Victims) > 0 {
		end = " and " + end
	}
	if nodes := cordons(a); nodes != nil {
		end += "; cordon " + strings.Join(nodes, ", ") + " first and uncordon after the move, or a moved pod may land where it was"
	}
	return strings.Join(steps, " and ") + end
}

func (q *Query) clusterSteps(a advice.Advice) (steps []string) {
	cards := map[advice.Action][]string{}
	var split advice.ClusterChange
	for _, c := range a.Cluster {
		names := q.names(c.Kind)
		quota := func(resource string, unit int64) {
			steps = append(steps, fmt.Sprintf("raise limits.%s in the ResourceQuota of namespace %s from %d to %d",
				resource, a.Allocation.Key.Namespace, c.From/unit, c.To/unit))
		}
		switch c.Action {
		case advice.RaiseMemoryQuota:
			quota(names.Memory, names.MemoryFactor)
		case advice.RaiseCoreQuota:
			quota(names.Cores, 1)
		case advice.RaiseSlots: // HAMi has one split count for a node
			if c.To > split.To {
				split = c
			}
		default:
			cards[c.Action] = append(cards[c.Action], c.DeviceID)
		}
	}
	if ids := cards[advice.Uncordon]; ids != nil {
		steps = append(steps, fmt.Sprintf("uncordon %s (in the node's annotation %s)", cardList(ids), hami.CordonKey))
	}
	if ids := cards[advice.Repair]; ids != nil {
		steps = append(steps, "repair unhealthy "+cardList(ids))
	}
	if split.To > 0 {
		steps = append(steps, fmt.Sprintf("raise the device plugin's deviceSplitCount from %d to %d", split.From, split.To))
	}
	return steps
}

func cardList(ids []string) string {
	if len(ids) == 1 {
		return "card " + ids[0]
	}
	return "cards " + strings.Join(ids, ", ")
}

// notes has one for each cause and kind, however long the pod's lists are.
func (q *Query) notes(findings []advice.Finding) []string {
	var groups []advice.Finding
	values := map[advice.Finding][]string{}
	for _, f := range findings {
		group := advice.Finding{Cause: f.Cause, Kind: f.Kind}
		if values[group] == nil {
			groups = append(groups, group)
		}
		values[group] = append(values[group], f.Value)
	}
	notes := []string{}
	for _, group := range groups {
		notes = append(notes, q.note(group, abridge(values[group])))
	}
	return notes
}

func (q *Query) note(f advice.Finding, values string) string {
	names := q.names(f.Kind)
	switch f.Cause {
	case advice.NoCards:
		if names.Allocated == "" {
			return "it asks for " + f.Kind + ", whose vendor is not supported"
		}
		return fmt.Sprintf("%s (%s)", f, names.Count)
	case advice.NoModel:
		return fmt.Sprintf("%s asks for %s, which no node that it may use has", names.Models, values)
	case advice.NoProfile:
		if values == names.ModeProfile {
			return fmt.Sprintf(`%s asks for %s slicing, which is off on every node that it may use (the node annotation %s: "true" turns it on)`,
				names.Mode, values, names.ModeSwitch)
		}
		return fmt.Sprintf("%s asks for %s, a profile that no node that it may use has", names.Count, values)
	case advice.StaleID:
		return fmt.Sprintf("%s asks for %s, which no node has: stale or misspelt", names.IDs, values)
	case advice.ExcludedID:
		return fmt.Sprintf("%s asks for %s, which %s excludes", names.IDs, values, names.AvoidIDs)
	case advice.BarredID:
		return fmt.Sprintf("%s asks for %s, which only a node that it may not use has", names.IDs, values)
	default:
		return f.String()
	}
}
