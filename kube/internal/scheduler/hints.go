package scheduler

import (
	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// kube-scheduler asks these under its queue's lock, so they must not take the planner's.
// What they miss of cards, nodes and quotas is made up by a wake within a tick.

// Speaks reports whether the pod is the one that is retried for its gang.
func (p *Planner) Speaks(pod *corev1.Pod) bool {
	speaker, _ := p.speakers.Load(objects.Gang(pod))
	return speaker == pod.UID
}

// HelpedByEnd reports whether a refused pod is worth retrying now that another has gone, whether or not the ledger has seen that.
func (p *Planner) HelpedByEnd(pod, gone *corev1.Pod) bool {
	without := allocator.Without(allocator.Allocation{Key: objects.Key(gone), UID: string(gone.UID)})
	return p.Speaks(pod) || p.couldRun(pod, gone.Spec.NodeName, without)
}

// HelpedByStart is the same for a pod that has been bound. It can be evicted now, or be the one that a member must be near.
func (p *Planner) HelpedByStart(pod, bound *corev1.Pod) bool {
	evictable := p.whyNoPreemption(pod) == "" && corehelpers.PodPriority(bound) < corehelpers.PodPriority(pod)
	if p.Speaks(pod) {
		affinity := pod.Spec.Affinity
		return evictable || affinity != nil && affinity.PodAffinity != nil || len(pod.Spec.TopologySpreadConstraints) > 0
	}
	return evictable && p.couldRun(pod, bound.Spec.NodeName)
}

func (p *Planner) couldRun(pod *corev1.Pod, node string, opts ...allocator.PlanOption) bool {
	request, refused := p.ledger.Awaited(podID(pod))
	if !refused || node == "" {
		return false
	}
	mayEvict := p.whyNoPreemption(pod) == ""
	_, err := p.ledger.Engine().Preempt(request, append(opts, allocator.OnlyNodes(objects.NodeKey(node)),
		allocator.Protect(func(allocator.Allocation) bool { return !mayEvict }), allocator.ShrinkGangs(func(allocator.Key) int { return 1 }))...)
	return err == nil
}
