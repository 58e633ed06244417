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

// Cluster keeps an engine in step with HAMi's objects, which may come in any order. It is safe for concurrent use.
//
// An error from one of its methods reports a broken object, and the cluster carries on without trusting it. A node
// that cannot be read is unregistered. Cards whose use cannot be read are unhealthy until the pod is mended or gone.
// The cluster keeps the maps that it is given, so do not change them afterwards.
type Cluster struct {
	codec  *Codec
	engine *allocator.Engine

	mu     sync.Mutex
	nodes  map[allocator.Key]*clusterNode
	pods   map[podID]*boundPod
	named  map[string]map[podID]*boundPod                   // by spec.nodeName
	quotas map[string]map[string]map[string]allocator.Quota // by namespace, name and kind
}

type clusterNode struct {
	source    Node
	described allocator.Node
	err       error
}

type podID struct {
	key allocator.Key
	uid string
}

type boundPod struct {
	Pod
	node  allocator.Key
	doubt *usageFault
}

// NewCluster returns an empty cluster, whose engine has the codec's backends and the options.
func NewCluster(codec *Codec, opts ...allocator.Option) (*Cluster, error) {
	engine, err := allocator.New(codec.Backends(), opts...)
	if err != nil {
		return nil, err
	}
	return &Cluster{codec: codec, engine: engine, nodes: map[allocator.Key]*clusterNode{}, pods: map[podID]*boundPod{},
		named: map[string]map[podID]*boundPod{}, quotas: map[string]map[string]map[string]allocator.Quota{}}, nil
}

// Engine returns the engine, to decide and reserve with. Leave its nodes and quotas to the cluster.
func (c *Cluster) Engine() *allocator.Engine { return c.engine }

func normal(key allocator.Key) allocator.Key {
	key.Namespace = cmp.Or(key.Namespace, "default")
	return key
}

// Node returns a node as it was last set.
func (c *Cluster) Node(key allocator.Key) (Node, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := c.nodes[normal(key)]; n != nil {
		return n.source, true
	}
	return Node{}, false
}

// SetNode adds or updates a node. The error joins the node's own fault and those of the pods on it.
func (c *Cluster) SetNode(n Node) error {
	n.Key = normal(n.Key)
	described, err := c.codec.Node(n)
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.nodes[n.Key]
	if old != nil && err == nil && old.err == nil && reflect.DeepEqual(old.described, described) {
		old.source = n // only a heartbeat, a lock or the like has changed
		return nil
	}
	next := &clusterNode{n, described, err}
	c.nodes[n.Key] = next
	if err == nil {
		next.err = c.publish(n.Key)
	}
	if next.err != nil {
		next.described = allocator.Node{Key: n.Key, Labels: n.Labels, Unregistered: true}
		if c.publish(n.Key) != nil { // not even its name will do
			delete(c.nodes, n.Key)
		}
	}
	return errors.Join(next.err, c.rereadPods(n.Key.Name))
}

// RemoveNode takes a node out. The pods on it are remembered, in case it comes back.
func (c *Cluster) RemoveNode(key allocator.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.nodes, normal(key))
	c.engine.RemoveNode(key)
}

// SetPod records what a bound pod holds, and releases a finished one.
// An unbound pod changes nothing, so a reservation made for it through the engine stands.
func (c *Cluster) SetPod(p Pod) error {
	p.Key = normal(p.Key)
	if p.Finished() {
		c.RemovePod(p.Key, p.UID)
	}
	if !p.Holds() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	id, pod := podID{p.Key, p.UID}, &boundPod{Pod: p}
	if old := c.unlist(id); old != nil {
		pod.node, pod.doubt = old.node, old.doubt
	}
	if c.named[p.NodeName] == nil {
		c.named[p.NodeName] = map[podID]*boundPod{}
	}
	c.pods[id], c.named[p.NodeName][id] = pod, pod
	return c.read(pod)
}

// RemovePod releases what a pod holds, or what was reserved for it.
func (c *Cluster) RemovePod(key allocator.Key, uid string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.engine.Release(key, uid)
	if old := c.unlist(podID{normal(key), uid}); old != nil && old.doubt != nil {
		_ = c.publish(old.node) // the engine has accepted this node before
	}
}

func (c *Cluster) unlist(id podID) *boundPod {
	old := c.pods[id]
	if old == nil {
		return nil
	}
	delete(c.pods, id)
	if delete(c.named[old.NodeName], id); len(c.named[old.NodeName]) == 0 {
		delete(c.named, old.NodeName)
	}
	return old
}

func (c *Cluster) rereadPods(nodeName string) error {
	var errs []error
	for _, pod := range slices.SortedFunc(maps.Values(c.named[nodeName]), func(a, b *boundPod) int {
		return cmp.Or(a.Key.Compare(b.Key), cmp.Compare(a.UID, b.UID))
	}) {
		errs = append(errs, c.read(pod))
	}
	return errors.Join(errs...)
}

// read restores a pod on its node, and closes the cards that it leaves in doubt.
func (c *Cluster) read(pod *boundPod) error {
	before := *pod
	a, doubt := c.locate(&pod.Pod)
	pod.node, pod.doubt = a.Node, doubt
	var errs []error
	if doubt != nil {
		errs = append(errs, named(podName(pod.Key), doubt.fault), c.publish(pod.node))
	}
	if err := c.engine.Restore(a); err != nil {
		pod.doubt = &usageFault{}
		errs = append(errs, err, c.publish(pod.node))
	} else if slices.ContainsFunc(a.Grants, func(g allocator.Grant) bool { return g.Placement.Size > 0 }) {
		use, _ := c.engine.Node(a.Node)
		errs = append(errs, named(podName(pod.Key), overlap(&a, use)))
	}
	if before.doubt != nil {
		errs = append(errs, c.publish(before.node))
	}
	return errors.Join(errs...)
}

// locate reads the pod on the node of its own namespace, unless there is none or only default's has its cards.
func (c *Cluster) locate(p *Pod) (allocator.Allocation, *usageFault) {
	shared := &allocator.Node{Key: normal(allocator.Key{Name: p.NodeName})}
	if n := c.nodes[shared.Key]; n != nil {
		shared = &n.described
	}
	if own := c.nodes[allocator.Key{Namespace: p.Key.Namespace, Name: p.NodeName}]; own != nil {
		a, doubt := c.codec.allocation(p, &own.described)
		hasCards := func(n *allocator.Node) bool {
			return slices.ContainsFunc(a.Grants, func(g allocator.Grant) bool { return findDevice(n, g.DeviceID) != nil })
		}
		if hasCards(&own.described) || !hasCards(shared) {
			return a, doubt
		}
	}
	return c.codec.allocation(p, shared)
}

// publish gives the engine the node as it stands with its pods' doubts.
func (c *Cluster) publish(key allocator.Key) error {
	n := c.nodes[key]
	if n == nil {
		return nil
	}
	var doubts []*usageFault
	for _, pod := range c.named[key.Name] {
		if pod.node == key && pod.doubt != nil {
			doubts = append(doubts, pod.doubt)
		}
	}
	return c.engine.SetNode(withDoubts(n.described, doubts))
}

func withDoubts(n allocator.Node, doubts []*usageFault) allocator.Node {
	n.Devices = slices.Clone(n.Devices)
	for i := range n.Devices {
		d := &n.Devices[i]
		d.Unhealthy = d.Unhealthy || slices.ContainsFunc(doubts, func(f *usageFault) bool {
			return len(f.cards) == 0 || slices.Contains(f.cards, d.ID)
		})
	}
	return n
}

// SetQuota adds or updates a ResourceQuota. Of several in a namespace, the strictest cap holds.
// One that cannot be read changes nothing.
func (c *Cluster) SetQuota(q Quota) error {
	caps, err := c.codec.Quotas(q)
	if err != nil {
		return err
	}
	return c.setCaps(normal(q.Key), caps)
}

// RemoveQuota drops a ResourceQuota.
func (c *Cluster) RemoveQuota(key allocator.Key) {
	_ = c.setCaps(normal(key), nil) // the engine has accepted the caps that remain
}

func (c *Cluster) setCaps(key allocator.Key, caps map[string]allocator.Quota) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	byName := map[string]map[string]allocator.Quota{}
	maps.Copy(byName, c.quotas[key.Namespace])
	if byName[key.Name] = caps; len(caps) == 0 {
		delete(byName, key.Name)
	}
	for _, v := range c.codec.vendors {
		var strictest allocator.Quota
		for _, caps := range byName {
			strictest.MemoryMiB = stricter(strictest.MemoryMiB, caps[v.Kind].MemoryMiB)
			strictest.Cores = stricter(strictest.Cores, caps[v.Kind].Cores)
		}
		if err := c.engine.SetQuota(key.Namespace, v.Kind, strictest); err != nil {
			return err
		}
	}
	if c.quotas[key.Namespace] = byName; len(byName) == 0 {
		delete(c.quotas, key.Namespace)
	}
	return nil
}
