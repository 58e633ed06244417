package scheduler

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// Informers show every node, every ResourceQuota and at least the unfinished pods.
// The scheduler only listens to them and changes no object, so they may be shared.
type Informers struct{ Nodes, Quotas, Pods cache.SharedInformer }

// StartInformers is for a front end that has none to share. They keep only what the scheduler reads.
func StartInformers(ctx context.Context, client *api.Client) Informers {
	return startInformers(ctx, client, 0)
}

func startInformers(ctx context.Context, client *api.Client, resync time.Duration) Informers {
	start := func(informer cache.SharedInformer) cache.SharedInformer {
		_ = informer.SetTransform(trim) // it fails only on an informer that has started
		go informer.RunWithContext(ctx)
		return informer
	}
	return Informers{
		Nodes:  start(cache.NewSharedInformer(client.Nodes(), &corev1.Node{}, resync)),
		Quotas: start(cache.NewSharedInformer(client.Quotas(), &corev1.ResourceQuota{}, resync)),
		Pods:   start(cache.NewSharedInformer(client.Pods(), &corev1.Pod{}, resync)),
	}
}

func trim(item any) (any, error) {
	switch object := item.(type) {
	case *corev1.Pod:
		return objects.Trim(object), nil
	case *corev1.Node:
		object.ManagedFields = nil
		object.Status = corev1.NodeStatus{Capacity: object.Status.Capacity, Allocatable: object.Status.Allocatable}
	}
	return item, nil
}

// sync listens to the informers, and reports whether their first lists were handled before ctx ended.
// Nodes come first, so that each pod is read once.
func (s *Scheduler) sync(ctx context.Context) bool {
	_, _ = s.Informers.Nodes.AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: s.noticeTaints}) // if it fails, so does listen
	return listen(ctx, s.Informers.Nodes, s.setNode, s.removeNode) &&
		listen(ctx, s.Informers.Quotas, s.setQuota, s.removeQuota) &&
		listen(ctx, s.Informers.Pods, s.setPod, s.removePod)
}

func listen[T metav1.Object](ctx context.Context, informer cache.SharedInformer, set, remove func(T)) bool {
	handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(now any) { set(now.(T)) },
		UpdateFunc: func(old, now any) {
			if old.(T).GetUID() != now.(T).GetUID() { // replaced while the watch was down
				remove(old.(T))
			}
			set(now.(T))
		},
		DeleteFunc: func(gone any) {
			if missed, ok := gone.(cache.DeletedFinalStateUnknown); ok {
				gone = missed.Obj
			}
			if last, ok := gone.(T); ok {
				remove(last)
			}
		},
	})
	if err != nil {
		klog.ErrorS(err, "Cannot listen to an informer")
		return false
	}
	return cache.WaitForCacheSync(ctx.Done(), handler.HasSynced)
}

func logBroken(err error) {
	if err != nil {
		klog.ErrorS(err, "An object cannot be read, and is not trusted")
	}
}

func (s *Scheduler) selects(node *corev1.Node) bool {
	return s.NodeSelector.Matches(labels.Set(node.Labels))
}

func (s *Scheduler) setNode(node *corev1.Node) {
	if !s.selects(node) {
		s.removeNode(node)
		return
	}
	plain := objects.Node(s.Codec, node)
	s.readOnly.set(node.Name, s.Codec.ReadOnly(plain))
	logBroken(s.ledger.SetNode(plain))
	s.binder.SetNode(node)
}

func (s *Scheduler) removeNode(node *corev1.Node) {
	s.ledger.RemoveNode(objects.NodeKey(node.Name))
	s.binder.RemoveNode(node.Name)
	s.readOnly.set(node.Name, nil)
}

func (s *Scheduler) setQuota(quota *corev1.ResourceQuota) {
	logBroken(s.ledger.SetQuota(objects.Quota(quota)))
}

func (s *Scheduler) removeQuota(quota *corev1.ResourceQuota) {
	logBroken(s.ledger.SetQuota(hami.Quota{Key: objects.Key(quota)}))
}

func podID(pod *corev1.Pod) allocator.WorkloadID {
	return allocator.WorkloadID{Key: objects.Key(pod).Normal(), UID: string(pod.UID)}
}

func (s *Scheduler) setPod(pod *corev1.Pod) {
	plain := objects.Pod(pod)
	s.binder.SetPod(plain) // first, since a takeover ends once the ledger has the pod
	s.noticeForeign(pod, plain)
	logBroken(s.ledger.SetPod(plain))
	if plain.Holds() {
		logBroken(s.ledger.Enlist(podID(pod), objects.Gang(pod).Name))
	}
	s.roster.set(pod, plain.Finished())
}

func (s *Scheduler) removePod(pod *corev1.Pod) {
	s.binder.RemovePod(pod.Spec.NodeName, podID(pod))
	s.ledger.RemovePod(podID(pod))
	s.roster.set(pod, true)
}
