package explain

import (
	"fmt"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/wording"
)

// kindsOf lists the kinds of card that a request asks for.
func kindsOf(r allocator.Request) (kinds []string) {
	for _, c := range r.Containers {
		for _, d := range c.Demands {
			kinds = append(kinds, d.Kind)
		}
	}
	return kinds
}

// describeRequest has a line for each demand, with HAMi's defaults spelt out, since those are what surprises people.
func (e *explainer) describeRequest(r *allocator.Request) (lines []string) {
	roles := map[allocator.Role]string{allocator.App: "container", allocator.Init: "init container", allocator.Sidecar: "sidecar"}
	for _, c := range r.Containers {
		who := ""
		if len(r.Containers) > 1 {
			who = roles[c.Role] + " " + c.Name + " "
		}
		for _, d := range c.Demands {
			names, _ := e.Names(d.Kind)
			lines = append(lines, who+"asks for "+describeDemand(d, names))
		}
	}
	if len(lines) == 0 {
		return []string{"asks for no cards"}
	}
	return lines
}

func describeDemand(d allocator.Demand, names hami.Names) string {
	var parts []string
	add := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(d.Profile != "", "profile %s", d.Profile)
	add(d.MemoryMiB > 0, "%d MiB", d.MemoryMiB)
	add(d.MemoryMiB == 0 && d.MemoryPercent > 0, "%d%% of the memory", d.MemoryPercent)
	add(len(parts) == 0 && !names.CoresPickMemory && names.Memory != "", "all the memory")
	add(d.Cores > 0 && !names.AsksCoreCount, "%d%% of the cores", d.Cores)
	add(d.Cores > 0 && names.AsksCoreCount, "%s", wording.Count(int(d.Cores), "core"))
	amounts := strings.Join(parts, " and ")
	parts = nil
	add(amounts != "" && d.Count == 1, "%s", amounts)
	add(amounts != "" && d.Count > 1, "%s of each", amounts)
	add(d.Quality != "", "as %s", strings.ReplaceAll(d.Quality, ",", " and "))
	add(len(d.Models) > 0, "model %s", strings.Join(d.Models, " or "))
	add(len(d.AvoidModels) > 0, "not model %s", strings.Join(d.AvoidModels, " or "))
	add(len(d.IDs) > 0, "only %s", wording.Some(d.IDs, 1))
	add(len(d.AvoidIDs) > 0, "not %s", wording.Some(d.AvoidIDs, 1))
	add(len(d.Modes) > 0, "mode %s", strings.Join(d.Modes, " or "))
	add(d.SameNUMA, "on one NUMA node")
	add(d.Exclusive, "shared with nobody")
	return strings.TrimSuffix(wording.Count(d.Count, d.Kind+" card")+": "+strings.Join(parts, ", "), ": ")
}
