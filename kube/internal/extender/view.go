package extender

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/binder"
	"github.com/accelfit/accelfit/kube/internal/ledger"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// A pod that finishes leaves this selection, and so looks deleted.
const unfinished = "status.phase!=Succeeded,status.phase!=Failed"

// view is the cluster as one term sees it.
type view struct {
	*Extender
	ctx    context.Context // ends with the term
	term   string
	ledger *ledger.Ledger
	binder *binder.Binder

	mu sync.Mutex
	// halfBound and locked are what the first lists show of earlier terms' unfinished binds.
	halfBound map[types.UID]*corev1.Pod
	locked    []*corev1.Node
	// jammed has when a bind last gave up on each node that has stayed locked since.
	jammed map[string]time.Time
}

// startView returns the function that ends the view.
func (e *Extender) startView(ctx context.Context, term string) (context.CancelFunc, error) {
	ctx, stop := context.WithCancel(ctx)
	l, err := ledger.New(e.Codec, e.Policy, e.ReservationTimeout)
	if err != nil {
		return stop, err
	}
	v := &view{Extender: e, ctx: ctx, term: term, ledger: l, halfBound: map[types.UID]*corev1.Pod{}, jammed: map[string]time.Time{}}
	v.binder = binder.New(binder.Config{Client: e.client, Keys: objects.PlacementKeys(e.Codec), LockTimeout: e.LockTimeout,
		Leading: func(ctx context.Context) error { return e.Election.lasts(ctx, e.client, term) }})
	e.latest.Store(v)
	go v.run()
	return stop, nil
}

func (v *view) run() {
	// Nodes come first, so that each pod is read once.
	synced := inform(v.ctx, v.client.ListWatch("nodes", v.NodeSelector.String(), ""), &corev1.Node{}, trimNode, v.setNode, v.removeNode) &&
		inform(v.ctx, v.client.ListWatch("resourcequotas", "", ""), &corev1.ResourceQuota{}, nil, v.setQuota, v.removeQuota) &&
		inform(v.ctx, v.client.ListWatch("pods", "", unfinished), &corev1.Pod{}, objects.Trim, v.setPod, v.removePod)
	if !synced || v.term != noTerm && !v.takeOver() {
		return
	}
	for old := v.synced.Load(); v.latest.Load() == v && !v.synced.CompareAndSwap(old, v); {
		old = v.synced.Load()
	}
	klog.InfoS("Caught up with the API server", "leader", v.term != noTerm)
	if v.term != noTerm {
		wait.UntilWithContext(v.ctx, v.upkeep, tick)
	}
}

type object interface {
	runtime.Object
	GetUID() types.UID
}

// inform starts an informer, and reports whether its first list was handled before ctx ended.
func inform[T object](ctx context.Context, source cache.ListerWatcher, example T, trim func(T) T, set func(now T, first bool), remove func(T)) bool {
	informer := cache.NewSharedIndexInformer(source, example, 0, nil)
	// These two fail only on an informer that has started.
	_ = informer.SetTransform(func(item any) (any, error) {
		if typed, ok := item.(T); ok && trim != nil {
			return trim(typed), nil
		}
		return item, nil
	})
	handler, _ := informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(now any, first bool) { set(now.(T), first) },
		UpdateFunc: func(old, now any) {
			if old.(T).GetUID() != now.(T).GetUID() { // replaced while the watch was down
				remove(old.(T))
			}
			set(now.(T), false)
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
	go informer.RunWithContext(ctx)
	return cache.WaitForCacheSync(ctx.Done(), handler.HasSynced)
}

func logBroken(err error) {
	if err != nil {
		klog.ErrorS(err, "An object cannot be read, and is not trusted")
	}
}

func trimNode(node *corev1.Node) *corev1.Node {
	node.ManagedFields, node.Status = nil, corev1.NodeStatus{Capacity: node.Status.Capacity, Allocatable: node.Status.Allocatable}
	return node
}

func (v *view) setNode(node *corev1.Node, first bool) {
	logBroken(v.ledger.SetNode(objects.Node(v.Codec, node)))
	v.binder.SetNode(node)
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, locked := node.Annotations[hami.LockKey]; !locked {
		delete(v.jammed, node.Name)
	} else if first {
		v.locked = append(v.locked, node)
	}
}

func (v *view) removeNode(node *corev1.Node) {
	v.ledger.RemoveNode(objects.NodeKey(node.Name))
	v.binder.RemoveNode(node.Name)
}

func (v *view) setQuota(quota *corev1.ResourceQuota, _ bool) {
	logBroken(v.ledger.SetQuota(objects.Quota(quota)))
}

func (v *view) removeQuota(quota *corev1.ResourceQuota) {
	logBroken(v.ledger.SetQuota(hami.Quota{Key: objects.Key(quota)}))
}

func podID(pod *corev1.Pod) ledger.PodID {
	return ledger.PodID{Key: objects.Key(pod), UID: string(pod.UID)}
}

func (v *view) setPod(pod *corev1.Pod, first bool) {
	logBroken(v.ledger.SetPod(objects.Pod(pod)))
	v.mu.Lock()
	defer v.mu.Unlock()
	// Another scheduler may serve the nodes that are not in view.
	if first && binder.HalfBound(pod) && v.ledger.HasNode(objects.NodeKey(pod.Annotations[hami.NodeKey])) {
		v.halfBound[pod.UID] = pod
	} else if listed := v.halfBound[pod.UID]; listed != nil && listed.ResourceVersion != pod.ResourceVersion {
		delete(v.halfBound, pod.UID)
	}
}

func (v *view) removePod(pod *corev1.Pod) {
	v.ledger.RemovePod(podID(pod))
	v.forget(pod)
}

func (v *view) forget(halfBound *corev1.Pod) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.halfBound, halfBound.UID)
}
