package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// roster has the unfinished pods. It learns of a change just after the ledger does, whereas the informer's store may be far ahead.
type roster struct {
	mu    sync.Mutex
	pods  map[types.UID]*corev1.Pod
	gangs map[allocator.Key]map[types.UID]*corev1.Pod
}

func (r *roster) set(pod *corev1.Pod, gone bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pods == nil {
		r.pods, r.gangs = map[types.UID]*corev1.Pod{}, map[allocator.Key]map[types.UID]*corev1.Pod{}
	}
	if old := r.pods[pod.UID]; old != nil {
		gang := objects.Gang(old)
		if delete(r.gangs[gang], old.UID); len(r.gangs[gang]) == 0 {
			delete(r.gangs, gang)
		}
	}
	if gone {
		delete(r.pods, pod.UID)
		return
	}
	r.pods[pod.UID] = pod
	if gang := objects.Gang(pod); gang.Name != "" {
		if r.gangs[gang] == nil {
			r.gangs[gang] = map[types.UID]*corev1.Pod{}
		}
		r.gangs[gang][pod.UID] = pod
	}
}

func (r *roster) where(wanted func(*corev1.Pod) bool) (pods []*corev1.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pod := range r.pods {
		if wanted(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// members lists a gang's pods by name.
func (r *roster) members(gang allocator.Key) []*corev1.Pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.gangs[gang]), byName)
}

func byName(a, b *corev1.Pod) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// latest is the pod as the informer has it now, or nil if it is gone.
func (s *Scheduler) latest(id allocator.WorkloadID) *corev1.Pod {
	item, _, _ := s.Informers.Pods.GetStore().GetByKey(id.Key.String()) // a store in memory does not fail
	if pod, ok := item.(*corev1.Pod); ok && string(pod.UID) == id.UID {
		return pod
	}
	return nil
}
