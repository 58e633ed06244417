package hami

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// formatGrants writes ID,Kind,MiB,cores: for each card, and ; after each container.
func formatGrants(containers [][]allocator.Grant) string {
	var out strings.Builder
	for _, grants := range containers {
		for _, g := range grants {
			fmt.Fprintf(&out, "%s,%s,%d,%d:", g.DeviceID, g.Kind, g.Resources.MemoryMiB, g.Resources.Cores)
		}
		out.WriteByte(';')
	}
	return out.String()
}

// parseGrants reads the text of formatGrants. The kind is the annotation's, since old versions wrote a model there.
func parseGrants(key, text, kind string) (containers [][]allocator.Grant, _ *fault) {
	if entries, cards := strings.Count(text, ";"), strings.Count(text, ",")/3; entries > maxContainers || cards > maxGrants {
		return nil, &fault{Field: annotationField(key), Got: fmt.Sprintf("%d cards in %d containers", cards, entries),
			Want: fmt.Sprintf("at most %d in %d", maxGrants, maxContainers)}
	}
	for entry := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(text), ";"), ";") {
		var grants []allocator.Grant
		for card := range strings.SplitSeq(entry, ":") {
			if card = strings.TrimSpace(card); card == "" || card == ",,0,0" { // the filler of old versions
				continue
			}
			fields := strings.Split(card, ",")
			if len(fields) != 4 || checkID("", fields[0]) != nil {
				return nil, badAnnotation(key, card, "ID,Kind,MiB,cores: for each card")
			}
			memory, memoryErr := strconv.ParseUint(fields[2], 10, 63)
			cores, coresErr := strconv.ParseUint(fields[3], 10, 63)
			if memoryErr != nil || coresErr != nil || memory > maxGrantMiB || cores > maxGrantCores {
				return nil, badAnnotation(key, card, fmt.Sprintf("0 to %d MiB and 0 to %d cores", maxGrantMiB, maxGrantCores))
			}
			grants = append(grants, allocator.Grant{DeviceID: fields[0], Kind: kind,
				Resources: allocator.Resources{Slots: 1, MemoryMiB: int64(memory), Cores: int64(cores)}})
		}
		containers = append(containers, grants)
	}
	return containers, nil
}

// attribute gives each entry's grants their container and role.
//
// HAMi leaves out the entries of containers without cards, so unless each container has one they go to those
// that ask. Where that is in doubt they count as an app container's, which never frees what is still in use.
func attribute(entries [][]allocator.Grant, containers []located, k *cardKind) []allocator.Grant {
	if len(entries) != len(containers) {
		entries = slices.DeleteFunc(entries, func(grants []allocator.Grant) bool { return len(grants) == 0 })
		containers = slices.DeleteFunc(slices.Clone(containers), func(c located) bool {
			if !c.names(k.Count, k.Memory, k.MemoryPercent, k.Cores) {
				return true
			}
			d, f := k.format.demand(k, &c)
			return f == nil && d.Count == 0
		})
		if len(entries) > len(containers) {
			containers = slices.DeleteFunc(containers, func(c located) bool { return c.role == allocator.Init })
		}
		containers = containers[max(len(containers)-len(entries), 0):]
	}
	for i, grants := range entries[:min(len(entries), len(containers))] {
		for j := range grants {
			grants[j].Container, grants[j].Role = containers[i].Name, containers[i].role
		}
	}
	return slices.Concat(entries...)
}
