package hami

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/accelfit/accelfit/allocator"
)

type boundPod struct {
	Pod
	node allocator.Key
	// home is that node as it was last described, which the pod stays with if it is removed.
	home *allocator.Node
	// revealing is set where the pod tells more of its node's cards than the node does.
	revealing bool
	// doubted lists the cards of the node whose use it leaves unknown.
	doubted []string
	// instances are its grants that have a placement.
	instances []allocator.Grant
}

// SetPod records what a bound pod holds, and releases a finished one.
// An unbound pod changes nothing, so a reservation made for it through the engine stands.
func (c *Cluster) SetPod(p Pod) error {
	p.Key = p.Key.Normal()
	if p.Finished() {
		c.RemovePod(p.Key, p.UID)
	}
	if !p.Holds() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	id := allocator.WorkloadID{Key: p.Key, UID: p.UID}
	pod := cmp.Or(c.unlist(id), &boundPod{})
	before := *pod
	pod.Pod, pod.revealing = p, c.codec.reveals(&p)
	c.pods[id] = pod
	c.list(pod, true, true)
	c.revise(&before)
	c.revise(pod)
	err := c.restore(pod)
	return errors.Join(err, c.checkOverlap(pod.node, pod))
}

// RemovePod releases what a pod holds, or what was reserved for it.
func (c *Cluster) RemovePod(key allocator.Key, uid string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.engine.Release(key, uid)
	if old := c.unlist(allocator.WorkloadID{Key: key.Normal(), UID: uid}); old != nil {
		c.countDoubts(old, -1)
		c.revise(old)
	}
}

// revise describes the node of a pod that has come or gone again, if that pod tells something of its cards.
func (c *Cluster) revise(pod *boundPod) {
	if !pod.revealing {
		return
	}
	for _, key := range pod.possibleNodes() {
		if n := c.nodes[key]; n != nil && n.published && !reflect.DeepEqual(n.described, c.revised(n.read)) {
			_, _ = c.replace(&clusterNode{source: n.source, read: n.read}) // each pod's fault is reported when it is set
		}
	}
}

// revised is the node in the light of its pods.
func (c *Cluster) revised(n allocator.Node) allocator.Node {
	for pod := range c.named[n.Key] {
		if pod.revealing {
			n.Devices = c.codec.revised(n.Devices, &pod.Pod)
		}
	}
	return n
}

// possibleNodes gives the two that the pod's nodeName may mean: its own namespace's, and default's.
func (p *Pod) possibleNodes() [2]allocator.Key {
	return [...]allocator.Key{{Namespace: p.Key.Namespace, Name: p.NodeName}, allocator.Key{Name: p.NodeName}.Normal()}
}

// list says whether a change to each of its possible nodes concerns the pod.
func (c *Cluster) list(pod *boundPod, own, shared bool) {
	keys := pod.possibleNodes()
	for _, key := range keys {
		if own && key == keys[0] || shared && key == keys[1] {
			if c.named[key] == nil {
				c.named[key] = map[*boundPod]bool{}
			}
			c.named[key][pod] = true
		} else if delete(c.named[key], pod); len(c.named[key]) == 0 {
			delete(c.named, key)
		}
	}
}

func (c *Cluster) unlist(id allocator.WorkloadID) *boundPod {
	old := c.pods[id]
	if old != nil {
		delete(c.pods, id)
		c.list(old, false, false)
	}
	return old
}

// podsOn lists, in order, the pods that a change to the node concerns.
func (c *Cluster) podsOn(node allocator.Key) []*boundPod {
	return slices.SortedFunc(maps.Keys(c.named[node]), func(a, b *boundPod) int {
		return cmp.Or(a.Key.Compare(b.Key), cmp.Compare(a.UID, b.UID))
	})
}

func (c *Cluster) restoreAll(pods []*boundPod) (errs []error) {
	for _, pod := range pods {
		errs = append(errs, c.restore(pod))
	}
	return errs
}

// restore records a pod on its node. It closes the cards in doubt first, and opens those no longer in doubt last.
func (c *Cluster) restore(pod *boundPod) (err error) {
	before := *pod
	a, settled, doubt := c.locate(pod)
	c.list(pod, true, !settled || pod.revealing)
	pod.node, pod.home, pod.doubted = a.Node, c.described(a.Node, pod), nil
	pod.instances = slices.DeleteFunc(slices.Clone(a.Grants), func(g allocator.Grant) bool { return g.Placement.Size == 0 || g.Profile == "" })
	if doubt != nil {
		pod.doubted, err = doubt.cards, named(podName(pod.Key), doubt.fault)
		c.countDoubts(pod, 1)
	}
	if reserved, ok := c.engine.Allocation(pod.Key, pod.UID); ok {
		a.Gang = reserved.Gang // which no annotation records
	}
	if refusal := c.engine.Restore(a); refusal != nil {
		everything := boundPod{node: pod.node, doubted: []string{everyCard}}
		c.countDoubts(&everything, 1)
		pod.doubted, err = append(pod.doubted, everyCard), errors.Join(err, refusal)
	}
	c.countDoubts(&before, -1)
	return err
}

func (c *Cluster) countDoubts(pod *boundPod, sign int) {
	if c.doubts.add(pod.node, pod.doubted, sign) {
		c.republish(pod.node)
	}
}

// checkOverlap reports each of the pods that has an instance on slices of the node that are taken twice.
func (c *Cluster) checkOverlap(node allocator.Key, pods ...*boundPod) error {
	use := sync.OnceValues(func() (allocator.NodeUse, bool) { return c.engine.Node(node) })
	var errs []error
	for _, pod := range pods {
		if pod.node == node && len(pod.instances) > 0 {
			n, _ := use()
			errs = append(errs, named(podName(pod.Key), overlap(pod.Key, pod.instances, n)))
		}
	}
	return errors.Join(errs...)
}

// described is nil for a node that the cluster does not have, unless the pod was on it when it was removed.
func (c *Cluster) described(key allocator.Key, pod *boundPod) *allocator.Node {
	if n := c.nodes[key]; n != nil {
		return &n.described
	}
	if pod.node == key {
		return pod.home
	}
	return nil
}

// locate reads the pod on the node of its own namespace, unless there is none or only default's has its cards.
// It is settled if nothing that default's node may come to have could move it there.
func (c *Cluster) locate(pod *boundPod) (a allocator.Allocation, settled bool, doubt *usageFault) {
	keys := pod.possibleNodes()
	own, shared := c.described(keys[0], pod), cmp.Or(c.described(keys[1], pod), &allocator.Node{Key: keys[1]})
	if own != nil {
		a, doubt = c.codec.allocation(&pod.Pod, own)
		hasCards := func(n *allocator.Node) bool {
			return slices.ContainsFunc(a.Grants, func(g allocator.Grant) bool { return findDevice(n, g.DeviceID) != nil })
		}
		if settled = len(a.Grants) == 0 || hasCards(own); settled || !hasCards(shared) {
			return a, settled, doubt
		}
	}
	a, doubt = c.codec.allocation(&pod.Pod, shared)
	return a, false, doubt
}
