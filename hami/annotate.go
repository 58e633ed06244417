package hami

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accelfit/accelfit/allocator"
)

// placement is one kind's grants on their way into annotations.
type placement struct {
	node *Node
	now  time.Time
	// asked and containers have an entry for each of the pod's.
	asked       []allocator.Container
	containers  [][]allocator.Grant
	annotations map[string]string
	// cards are those that are granted, by ID, once findCards has run.
	cards map[string]allocator.Device
}

// Annotations returns what a pod must carry for HAMi's device plugins to give it the allocation on the node.
// The allocation must have its Request. One without grants needs no annotations. See also [Codec.ReadOnly].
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
		p := placement{node: &n, now: now, asked: containers, containers: make([][]allocator.Grant, len(containers)), annotations: annotations}
		for _, g := range a.Grants {
			if g.Kind == k.Kind {
				at := containerOf(containers, g)
				p.containers[at] = append(p.containers[at], g)
			}
		}
		if len(p.grants()) == 0 {
			continue
		}
		p.respell(k, func(*allocator.Grant) {})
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
		if !slices.ContainsFunc(c.kinds, func(k *cardKind) bool { return k.Kind == g.Kind && k.ReadOnly == "" }) {
			return badValue(at+"kind", g.Kind, "a configured kind, in a format that accelfit writes")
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

// respell writes the common annotations, with each grant as change leaves it.
func (p *placement) respell(k *cardKind, change func(*allocator.Grant)) {
	containers := make([][]allocator.Grant, len(p.containers))
	for i, grants := range p.containers {
		containers[i] = slices.Clone(grants)
		for j := range grants {
			change(&containers[i][j])
		}
	}
	for _, key := range present(k.Allocated, k.ToAllocate) {
		p.annotations[key] = formatGrants(containers)
	}
}

// findCards looks the granted cards up on the node, for a format that writes more of them than their IDs.
func (p *placement) findCards(k *cardKind) *fault {
	devices, _, f := k.format.devices(k, p.node)
	if f != nil {
		f.Field = nodeName(p.node.Key) + ": " + f.Field
		return f
	}
	p.cards = map[string]allocator.Device{}
	for _, g := range p.grants() {
		device := findDevice(&allocator.Node{Devices: devices}, g.DeviceID)
		if device == nil {
			return badValue("a card of container "+g.Container, g.DeviceID, "a "+k.Kind+" card of "+nodeName(p.node.Key))
		}
		p.cards[g.DeviceID] = *device
	}
	return nil
}

// lastIndexes lists the cards of the last container that has any.
func (p *placement) lastIndexes() (list string) {
	for _, grants := range p.containers {
		var indexes []string
		for _, g := range grants {
			indexes = append(indexes, strconv.Itoa(p.cards[g.DeviceID].Index))
		}
		list = cmp.Or(strings.Join(indexes, ","), list)
	}
	return list
}

func (p *placement) nanoseconds() string { return strconv.FormatInt(p.now.UnixNano(), 10) }

func setJSON[T any](p *placement, key string, value T) *fault {
	text, err := json.Marshal(value)
	if err != nil {
		return &fault{Field: annotationField(key), Got: "not written", Want: err.Error()}
	}
	p.annotations[key] = string(text)
	return nil
}
