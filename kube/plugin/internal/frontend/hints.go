package frontend

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/util"
)

// EventsToRegister says what brings a refused pod back. It is also the first call after the profile is put together, so it checks that.
func (p *Plugin) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	events := []fwk.ClusterEventWithHint{{Event: fwk.ClusterEvent{Resource: fwk.Pod, ActionType: fwk.All}, QueueingHintFn: p.afterPodChange}}
	// A gang is refused here for the other filters' causes too, so their events count for it.
	for resource, actions := range map[fwk.EventResource]fwk.ActionType{
		fwk.Node:             fwk.Add | fwk.Delete | fwk.UpdateNodeAllocatable | fwk.UpdateNodeLabel | fwk.UpdateNodeTaint,
		fwk.PersistentVolume: fwk.All, fwk.PersistentVolumeClaim: fwk.All, fwk.StorageClass: fwk.All, fwk.CSINode: fwk.All, fwk.ResourceClaim: fwk.All,
	} {
		events = append(events, fwk.ClusterEventWithHint{Event: fwk.ClusterEvent{Resource: resource, ActionType: actions}, QueueingHintFn: p.forSpeaker})
	}
	return events, checkProfile(p.framework.ListPlugins())
}

func queueIf(helps bool) fwk.QueueingHint {
	if helps {
		return fwk.Queue
	}
	return fwk.QueueSkip
}

func (p *Plugin) forSpeaker(_ klog.Logger, pod *corev1.Pod, _, _ any) (fwk.QueueingHint, error) {
	return queueIf(p.Core.Speaks(pod)), nil
}

func (p *Plugin) afterPodChange(_ klog.Logger, pod *corev1.Pod, before, after any) (fwk.QueueingHint, error) {
	old, now, err := util.As[*corev1.Pod](before, after)
	switch {
	case err != nil:
		return fwk.Queue, err
	case now == nil:
		return queueIf(old.UID != pod.UID && p.Core.HelpedByEnd(pod, old)), nil
	case old == nil:
		return queueIf(p.Core.HelpedByStart(pod, now)), nil
	case now.UID == pod.UID: // annotations say which cards it wants
		return queueIf(!maps.Equal(old.Annotations, now.Annotations) || !maps.Equal(old.Labels, now.Labels) || !equality.Semantic.DeepEqual(old.Spec, now.Spec)), nil
	}
	return queueIf(p.Core.Speaks(pod) && (old.Generation != now.Generation || !maps.Equal(old.Labels, now.Labels) && now.Spec.NodeName == old.Spec.NodeName)), nil
}
