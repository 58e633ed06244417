package dump

import (
	"io"
	"maps"
	"slices"
)

// With returns a copy of the dump that has read one more source.
func (d *Dump) With(source string, r io.Reader) (*Dump, error) {
	c := *d
	c.Nodes, c.Pods, c.Quotas, c.Namespaces = slices.Clone(d.Nodes), slices.Clone(d.Pods), slices.Clone(d.Quotas), slices.Clone(d.Namespaces)
	c.LimitRanges, c.Budgets, c.Groups = slices.Clone(d.LimitRanges), slices.Clone(d.Budgets), slices.Clone(d.Groups)
	c.DeviceConfigs, c.Unread, c.SkippedFiles = slices.Clone(d.DeviceConfigs), slices.Clone(d.Unread), slices.Clone(d.SkippedFiles)
	c.PriorityClasses = slices.Clone(d.PriorityClasses)
	for i := range c.Pods { // GivePriorities writes to them
		c.Pods[i].More = slices.Clone(c.Pods[i].More)
	}
	c.Others, c.positions, c.originals = maps.Clone(d.Others), maps.Clone(d.positions), maps.Clone(d.originals)
	return &c, c.Read(source, r)
}
