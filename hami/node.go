package hami

import (
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/topology"
)

// Node reads a node's cards of every kind, their links and cordons, and its host CPU and memory.
// It leaves out a kind of which nothing is allocatable, since its device plugin has stopped.
func (c *Codec) Node(n Node) (allocator.Node, error) {
	node, f := c.node(&n)
	if f != nil {
		return allocator.Node{}, named(nodeName(n.Key), f)
	}
	return node, nil
}

func (c *Codec) node(n *Node) (node allocator.Node, f *fault) {
	node = allocator.Node{Key: n.Key, Labels: n.Labels, Unregistered: true}
	if node.Host, f = readHost("status.allocatable", n.Allocatable, nil); f != nil {
		return node, f
	}
	if f = checkSizes(n.Annotations, c.nodeKeys); f != nil {
		return node, f
	}
	for _, k := range c.kinds {
		if k.stoppedOn(n) || c.superseded(k, n) {
			continue
		}
		devices, registered, f := k.format.devices(k, n)
		if f != nil {
			return node, f
		}
		node.Devices, node.Unregistered = append(node.Devices, devices...), node.Unregistered && !registered
	}
	if f = within("the number of cards", int64(len(node.Devices)), 0, maxCount); f != nil {
		return node, f
	}
	cordoned := slices.Sorted(slices.Values(splitList(n.Annotations[CordonKey])))
	for i := range node.Devices {
		_, node.Devices[i].Cordoned = slices.BinarySearch(cordoned, node.Devices[i].ID)
	}
	node.Links, f = c.links(n, node.Devices)
	return node, f
}

// stoppedOn reports whether the kubelet has lost the kind's device plugin, and so would refuse a pod that asks for it.
func (k *cardKind) stoppedOn(n *Node) bool {
	isZero := func(resource string) bool {
		text, stated := n.Allocatable[resource]
		if !stated {
			return false
		}
		amount, _, ok := quantity(text, 1)
		return ok && amount == 0
	}
	return isZero(k.Count) || k.offersCores && isZero(k.Cores)
}

// superseded reports whether the kind's successor serves the node. A device plugin leaves its register behind when it goes.
func (c *Codec) superseded(k *cardKind, n *Node) bool {
	return k.successor != "" && slices.ContainsFunc(c.kinds, func(next *cardKind) bool {
		return next.Kind == k.successor && n.Annotations[next.Register] != "" && !next.stoppedOn(n)
	})
}

// Stopped lists the kinds that the node has registered, and that [Codec.Node] leaves out because their device plugin has stopped.
func (c *Codec) Stopped(n Node) (kinds []Names) {
	for _, k := range c.kinds {
		if !k.stoppedOn(&n) || c.superseded(k, &n) {
			continue
		}
		if _, registered, _ := k.format.devices(k, &n); registered {
			kinds = append(kinds, k.Names)
		}
	}
	return kinds
}

// links takes the higher score where a pair's two directions differ.
func (c *Codec) links(n *Node, devices []allocator.Device) (topology.Links, *fault) {
	at := slices.IndexFunc(c.kinds, func(k *cardKind) bool { return k.linksKey != "" && strings.TrimSpace(n.Annotations[k.linksKey]) != "" })
	if at < 0 {
		return topology.Links{}, nil
	}
	key := c.kinds[at].linksKey
	text := n.Annotations[key]
	var rows []struct {
		ID     string         `json:"uuid"`
		Scores map[string]int `json:"score"`
	}
	if f := decodeJSON(key, text, &rows); f != nil {
		return topology.Links{}, f
	}
	position, scores := map[string]int{}, make([][]int, len(devices))
	for i, d := range devices {
		position[d.ID], scores[i] = i, make([]int, len(devices))
	}
	for _, row := range rows {
		for id, score := range row.Scores {
			a, hasA := position[row.ID]
			b, hasB := position[id]
			if score < 0 {
				return topology.Links{}, badAnnotation(key, text, "no negative score")
			}
			if hasA && hasB {
				scores[a][b] = max(scores[a][b], score)
				scores[b][a] = scores[a][b]
			}
		}
	}
	links, err := topology.NewLinks(scores)
	if err != nil {
		return topology.Links{}, badAnnotation(key, text, "sound scores ("+err.Error()+")")
	}
	return links, nil
}
