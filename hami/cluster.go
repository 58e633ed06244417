package hami

import (
	"errors"
	"reflect"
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
	pods   map[allocator.WorkloadID]*boundPod
	named  map[allocator.Key]map[*boundPod]bool // by each node whose change concerns them
	doubts doubts
	quotas map[string]map[string]map[string]allocator.Quota // by namespace, name and kind
}

type clusterNode struct {
	source Node
	// read is what the node says of itself, and described what its pods make of that.
	read, described allocator.Node
	// broken is set when described is only a stand-in, and published once the engine has it.
	broken, published bool
}

// NewCluster returns an empty cluster, whose engine has the codec's backends and the options.
func NewCluster(codec *Codec, opts ...allocator.Option) (*Cluster, error) {
	engine, err := allocator.New(codec.Backends(), opts...)
	if err != nil {
		return nil, err
	}
	return &Cluster{codec: codec, engine: engine, nodes: map[allocator.Key]*clusterNode{}, doubts: doubts{},
		pods: map[allocator.WorkloadID]*boundPod{}, named: map[allocator.Key]map[*boundPod]bool{},
		quotas: map[string]map[string]map[string]allocator.Quota{}}, nil
}

// Engine returns the engine, to decide and reserve with. Leave its nodes and quotas to the cluster.
func (c *Cluster) Engine() *allocator.Engine { return c.engine }

// Node returns a node as it was last set.
func (c *Cluster) Node(key allocator.Key) (Node, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := c.nodes[key.Normal()]; n != nil {
		return n.source, true
	}
	return Node{}, false
}

// SetNode adds or updates a node. The error joins the node's own fault and those of the pods on it.
func (c *Cluster) SetNode(n Node) error {
	n.Key = n.Key.Normal()
	described, f := c.codec.node(&n)
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.nodes[n.Key]; old != nil && f == nil && !old.broken && reflect.DeepEqual(old.read, described) {
		old.source = n // only a heartbeat, a lock or the like has changed
		return nil
	}
	err := named(nodeName(n.Key), f)
	var podErr error
	if err == nil {
		podErr, err = c.replace(&clusterNode{source: n, read: described})
	}
	if err != nil {
		var refusal error
		unregistered := allocator.Node{Key: n.Key, Labels: n.Labels, Host: described.Host, Unregistered: true}
		if podErr, refusal = c.replace(&clusterNode{source: n, read: unregistered, broken: true}); refusal != nil {
			c.remove(n.Key) // not even its name will do
		}
	}
	return errors.Join(err, podErr)
}

// replace restores the node's pods before the engine sees the node, so that no decision finds it emptier than it is.
func (c *Cluster) replace(n *clusterNode) (podErr, nodeErr error) {
	key := n.read.Key
	c.nodes[key] = n
	n.described = c.revised(n.read)
	pods := c.podsOn(key)
	errs := c.restoreAll(pods)
	if err := c.engine.SetNode(c.doubts.apply(n.described)); err != nil {
		return nil, err
	}
	n.published = true
	return errors.Join(append(errs, c.checkOverlap(key, pods...))...), nil
}

// RemoveNode takes a node out. The pods on it stay with it, in case it comes back, and are never charged to another
// node of its name. That is the one way in which the order of the objects matters.
func (c *Cluster) RemoveNode(key allocator.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key.Normal())
}

func (c *Cluster) remove(key allocator.Key) {
	delete(c.nodes, key)
	c.engine.RemoveNode(key)
}

// republish gives the engine a node whose doubts have changed.
func (c *Cluster) republish(key allocator.Key) {
	if n := c.nodes[key]; n != nil && n.published {
		_ = c.engine.SetNode(c.doubts.apply(n.described)) // the engine has accepted this node before
	}
}
