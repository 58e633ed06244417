package hami

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/accelfit/accelfit/allocator"
)

// placement is one kind's grants on their way into annotations.
type placement struct {
	node *Node
	now  time.Time
	// containers has an entry for each of the pod's.
	containers  [][]allocator.Grant
	annotations map[string]string
}

// Annotations returns what a pod must carry for HAMi's device plugins to give it the allocation on the node.
// The allocation must have its Request. One without grants needs no annotations.
func (c *Codec) Annotations(a allocator.Allocation, n Node, now time.Time) (map[string]string, error) {
	annotations := map[string]string{}
	if len(a.Grants) == 0 {
		return annotations, nil
	}
	if f := c.checkPlacement(&a, &n); f != nil {
		return nil, named(podName(a.Key), f)
	}
	annotations[NodeKey], annotations[timeKey] = a.Node.Name, strconv.FormatInt(now.Unix(), 10)
	// The annotations list init containers and sidecars first, as a pod does.
	containers := slices.Clone(a.Request.Containers)
	slices.SortStableFunc(containers, func(a, b allocator.Container) int {
		return cmp.Compare(min(b.Role, allocator.Init), min(a.Role, allocator.Init))
	})
	for _, k := range c.kinds {
		p := placement{&n, now, make([][]allocator.Grant, len(containers)), annotations}
		for _, g := range a.Grants {
			if g.Kind == k.Kind {
				at := containerOf(containers, g)
				p.containers[at] = append(p.containers[at], g)
			}
		}
		if len(p.grants()) == 0 {
			continue
		}
		for _, key := range present(k.Allocated, k.ToAllocate) {
			annotations[key] = formatGrants(p.containers)
		}
		if f := k.format.annotate(k, &p); f != nil {
			return nil, named(podName(a.Key), f)
		}
	}
	return annotations, nil
}

func (c *Codec) checkPlacement(a *allocator.Allocation, n *Node) *fault {
	if a.Request == nil {
		return &fault{Field: "the allocation's request", Got: "nil", Want: "the one that it was made for"}
	}
	if a.Node.Compare(n.Key) != 0 {
		return badValue("the node", n.Key.Short(), "the allocation's, "+a.Node.Short())
	}
	for i, g := range a.Grants {
		at := fmt.Sprintf("grants[%d].", i)
		if !slices.ContainsFunc(c.kinds, func(k *cardKind) bool { return k.Kind == g.Kind }) {
			return badValue(at+"kind", g.Kind, "a configured kind")
		}
		if first := containerOf(a.Request.Containers, g); first < 0 || containerOf(a.Request.Containers[first+1:], g) >= 0 {
			return badValue(at+"container", g.Container, "the name of just one container of the request")
		}
		if f := cmp.Or(checkID(at+"deviceID", g.DeviceID), within(at+"resources.memoryMiB", g.Resources.MemoryMiB, 0, maxGrantMiB),
			within(at+"resources.cores", g.Resources.Cores, 0, maxGrantCores)); f != nil {
			return f
		}
	}
	return nil
}

func containerOf(containers []allocator.Container, g allocator.Grant) int {
	return slices.IndexFunc(containers, func(c allocator.Container) bool { return c.Name == g.Container })
}

func (p *placement) grants() []allocator.Grant { return slices.Concat(p.containers...) }

func setJSON[T any](p *placement, key string, value T) *fault {
	text, err := json.Marshal(value)
	if err != nil {
		return &fault{Field: annotationField(key), Got: "not written", Want: err.Error()}
	}
	p.annotations[key] = string(text)
	return nil
}
