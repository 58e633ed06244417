package phrase

import (
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/diagnosis/explain"
	"github.com/accelfit/accelfit/internal/wording"
)

// Title names the pods of an answer.
func Title(a *explain.Answer) string {
	title := a.Pods[0].Key.String()
	if kind := a.Pods[0].Kind; kind != "Pod" {
		title = strings.ToLower(kind) + " " + title
	}
	if len(a.Pods) > 1 {
		title += fmt.Sprintf(" (and %d like it)", len(a.Pods)-1)
	}
	return title
}

// Headline follows the title.
func Headline(a *explain.Answer) Finding {
	switch {
	case a.Outcome == explain.Malformed:
		return Bad.of("is malformed")
	case a.Outcome == explain.Placed:
		return Good.of("is already placed on " + a.Node.Short())
	case a.Outcome == explain.Fits:
		return Good.of("fits on " + a.Fit[0].Key.Short())
	case a.Outcome == explain.Held:
		return Doubtful.of("is held back, though its cards fit: " + a.Holds[0].Clause)
	case a.Outcome == explain.Unjudged:
		return Doubtful.of("is not judged: " + a.Holds[0].Clause)
	case a.Outcome == explain.Undecided:
		return Doubtful.of("found no place before the search stopped")
	case len(a.Holds) > 0:
		return Bad.of(describeLack(a) + ", and " + a.Holds[0].Clause)
	default:
		return Bad.of(describeLack(a))
	}
}

func describeLack(a *explain.Answer) string {
	switch r := a.Replicas; {
	case r.Room > 0:
		return fmt.Sprintf("has room for only %d of its %d pods", r.Room, r.Wanted)
	case a.Nodes() == 0:
		return "has no node to go to"
	case a.Nodes() == 1:
		return "does not fit"
	default:
		return fmt.Sprintf("fits on none of %d nodes", a.Nodes())
	}
}

// Cause is the chief cause, for a list of answers that were surveyed.
func Cause(a *explain.Answer) Finding {
	switch {
	case a.Err != nil:
		return Bad.of(a.Err.Error())
	case len(a.Holds) > 0 || a.Replicas.Room > 0:
		return Headline(a)
	case len(a.Events) > 0:
		return Bad.fmt("%s on %s", a.Events[0].Code, wording.Count(len(a.Events[0].Nodes), "node"))
	case len(a.Fit) == 0 && len(a.Excluded) > 0:
		return Bad.of(a.Excluded[0].String())
	default:
		return Headline(a)
	}
}

// Copies says how many more pods like it would fit.
func Copies(more int) string {
	switch more {
	case 0:
		return "No further copy would fit."
	case 1:
		return "1 more copy would fit."
	case explain.MaxCopies:
		return fmt.Sprintf("At least %d more copies would fit.", more)
	default:
		return fmt.Sprintf("%d more copies would fit.", more)
	}
}

// Replicas counts a workload's pods, and says which of them the rest is about. It is empty for one pod.
func Replicas(a *explain.Answer) string {
	r := a.Replicas
	if r.Wanted <= 1 || a.Outcome == explain.Unjudged || len(a.Asks)+len(a.Grants) == 0 {
		return ""
	}
	var parts []string
	for _, part := range r.Parts {
		parts = append(parts, fmt.Sprintf("%s %d of %d", part.Name, part.Room, part.Wanted))
	}
	line := fmt.Sprintf("All %d of its pods have a place", r.Wanted)
	which := "One of them:"
	if r.Room < r.Wanted {
		line, which = fmt.Sprintf("%d of its %d pods have a place", r.Room, r.Wanted), "The next:"
	}
	if len(parts) > 0 {
		line += " (" + strings.Join(parts, ", ") + ")"
	}
	return line + ". " + which
}

// PodGroup counts the members of a gang that would start. It is empty for any other pod, whose hold says so.
func PodGroup(a *explain.Answer) string {
	g := a.PodGroup
	if g == nil || a.Outcome != explain.Fits {
		return ""
	}
	return fmt.Sprintf("Its PodGroup %s needs %s, and has room for %d of its %d. Those that wait go to %s.",
		g.Key.Name, wording.Count(g.Min, "member"), g.Room, g.Members, wording.Some(g.Nodes, 4))
}

// Preemption stands over the list of victims.
func Preemption(p *explain.Preemption) string {
	where := wording.Some(p.Nodes, 4)
	if len(p.Victims) == 0 {
		return "Nobody: pods that are ending leave it room on " + where + "."
	}
	text := fmt.Sprintf("accelfit's plugin would evict %s, to run it on %s.", wording.Count(len(p.Victims), "pod"), where)
	if p.Breaches > 0 {
		text += fmt.Sprintf(" That is %d more than disruption budgets allow.", p.Breaches)
	}
	return text + " HAMi's scheduler and the extender evict nobody for cards."
}

// NothingWaits stands for a result without answers.
func NothingWaits(r *explain.Result) string {
	if r.Namespace != "" {
		return fmt.Sprintf("No pod is waiting for cards in namespace %s, which has %s.", r.Namespace, wording.Count(r.InputPods, "pod"))
	}
	return fmt.Sprintf("No pod is waiting for cards, among %s on %s.", wording.Count(r.InputPods, "pod"), wording.Count(r.InputNodes, "node"))
}

// DeviceConfig says where the device configuration came from.
func DeviceConfig(origin string) string {
	if origin == "" {
		return "The default device configuration is assumed: no ConfigMap or --device-config-file gave another."
	}
	return "The device configuration is from " + origin + "."
}

// Cut is a grant's profile, and where it lies.
func Cut(d *explain.Details, g allocator.Grant) string {
	if g.Placement.Size > 0 && g.Profile != "" && len(d.Annotations) > 0 { // a format that is only read has no slices
		return fmt.Sprint(g.Profile, " at slice ", g.Placement.Start)
	}
	return g.Profile
}

// Remedies says what to do about the holds, and leaves out the clause that the headline has told.
func Remedies(a *explain.Answer) []string {
	items := make([]string, len(a.Holds))
	for i, hold := range a.Holds {
		items[i] = hold.String()
		if i == 0 && a.Outcome != explain.Undecided {
			items[i] = hold.Remedy
		}
	}
	return items
}

// NotesHeading stands over an answer's notes.
func NotesHeading(a *explain.Answer) string {
	if a.Outcome == explain.Fits && a.Pods[0].State == explain.Pending {
		return "Why it may be Pending all the same"
	}
	return "Notes"
}

// NoAdvice stands for an empty list of advice.
const NoAdvice = "No smaller request, eviction or change to a card was found that would do it."
