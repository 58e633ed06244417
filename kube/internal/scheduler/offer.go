package scheduler

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
)

// offer is a pod with the nodes that kube-scheduler offered for it. Those are not all that the pod may use:
// kube-scheduler holds a node back for its CPU, its ports or its other pods, or only by sampling.
type offer struct {
	pod     *corev1.Pod
	request allocator.Request
	nodes   []string
}

// mayUse tests the rules of a pod that the coming and going of other pods does not change. It keeps nothing else of the pod.
func mayUse(pod *corev1.Pod) func(*corev1.Node) bool {
	affinity, tolerations := nodeaffinity.GetRequiredNodeAffinity(pod), pod.Spec.Tolerations
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	binding := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	return func(node *corev1.Node) bool {
		matches, _ := affinity.Match(node) // a malformed term matches nothing
		_, tainted := corehelpers.FindMatchingUntoleratedTaint(node.Spec.Taints, tolerations, binding)
		return matches && !tainted && (!node.Spec.Unschedulable || corehelpers.TolerationsTolerateTaint(tolerations, cordon))
	}
}

// nodesFor lists the wanted nodes, of those on which this scheduler would place the request.
func (s *Scheduler) nodesFor(r allocator.Request, wanted func(*corev1.Node) bool) []allocator.Key {
	var names []string
	for _, item := range s.Informers.Nodes.GetStore().List() {
		if node := item.(*corev1.Node); s.selects(node) && wanted(node) {
			names = append(names, node.Name)
		}
	}
	open, _ := s.readOnly.split(r, names)
	return nodeKeys(open)
}

// heldBack tests for the nodes that the pod may use and was not offered.
func (o offer) heldBack() func(*corev1.Node) bool {
	usable, offered := mayUse(o.pod), sets.New(o.nodes...)
	return func(node *corev1.Node) bool { return !offered.Has(node.Name) && usable(node) }
}

// kube-scheduler samples only among more nodes than this, and then offers at least as many.
const leastSample = 100

const samplingWarningInterval = 10 * time.Minute

// watchSampling looks at the latest offer. It shows sampling if it has a sample's very size, and left out a node with room for the pod.
func (s *Scheduler) watchSampling() {
	o := s.lastOffer.Swap(nil)
	if o == nil || s.OffersAll || len(o.nodes) < leastSample || time.Since(s.warnedOfSampling) < samplingWarningInterval {
		return
	}
	all := len(s.Informers.Nodes.GetStore().ListKeys())
	sampled := false
	for percentage := range 100 {
		sampled = sampled || len(o.nodes) == max(all*percentage/100, leastSample)
	}
	if !sampled {
		return
	}
	if missed, err := s.ledger.Engine().Plan(o.request, allocator.OnlyNodes(s.nodesFor(o.request, o.heldBack())...)); err == nil {
		s.warnedOfSampling = time.Now()
		klog.Warningf("kube-scheduler seems to be sampling: it offered %d of %d nodes for pod %s, and not %s, which has room. "+
			"Pods may be refused although they fit. Set percentageOfNodesToScore: 100 in its configuration.", len(o.nodes), all, o.request.Key, missed.Node.Name)
	}
}
