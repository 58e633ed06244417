package binder

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// A pod that outlasts its lock keeps its node's turn as if it still held the lock, and for no longer.

// SetPod shows the binder a pod, so that a bind can wait for its start without asking.
func (b *Binder) SetPod(p hami.Pod) {
	if p.NodeName != "" {
		b.noteStart(p.NodeName, p)
	}
}

func (b *Binder) noteStart(node string, p hami.Pod) {
	id := objects.ID(p)
	seconds, err := strconv.ParseInt(p.Annotations[hami.BindTimeKey], 10, 64)
	if err != nil || !b.Codec.OutlastsLock(p) {
		b.RemovePod(node, id)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.starting[node] == nil {
		b.starting[node] = map[allocator.WorkloadID]hami.Lock{}
	}
	b.starting[node][id] = hami.Lock{Taken: time.Unix(seconds, 0)}
}

// RemovePod ends any wait for the pod's start on the node.
func (b *Binder) RemovePod(node string, id allocator.WorkloadID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, starts := b.starting[node][id]; !starts {
		return
	}
	if delete(b.starting[node], id); len(b.starting[node]) == 0 {
		delete(b.starting, node)
	}
	b.gates[node].nudge()
}

func (b *Binder) startingOn(node string) (ids []allocator.WorkloadID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, lock := range b.starting[node] {
		if !lock.Expired(time.Now(), b.LockTimeout) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Busy reports whether the node was last seen locked, or starting a pod without a lock.
func (b *Binder) Busy(name string) bool {
	node := b.lastSeen(name)
	locked := node != nil && slices.ContainsFunc(b.locks, func(key string) bool { return node.Annotations[key] != "" })
	return locked || len(b.startingOn(name)) > 0
}

// anotherStarts reports whether the job must wait for such a pod. When suspicious it does not rely on the informer.
func (b *Binder) anotherStarts(ctx context.Context, job *Job, suspicious bool) bool {
	for _, id := range b.startingOn(job.Node) {
		if id.UID != string(job.Pod.UID) && (!suspicious || !b.hasStarted(ctx, job.Node, id)) {
			return true
		}
	}
	return false
}

func (b *Binder) hasStarted(ctx context.Context, node string, id allocator.WorkloadID) bool {
	pod, err := b.Client.Pod(ctx, id.Key.Namespace, id.Key.Name)
	if !apierrors.IsNotFound(err) && (err != nil || string(pod.UID) == id.UID && b.Codec.OutlastsLock(objects.Pod(pod))) {
		return false
	}
	b.RemovePod(node, id)
	return true
}

// clearTheWay is for a pod that will outlast its lock. A device plugin that finds no lock takes the node's first Pending pod
// that has a bind time, and that could be one which is only pulling its image. Nothing else reads that time.
func (b *Binder) clearTheWay(ctx context.Context, job *Job, placement map[string]string) error {
	if !b.Codec.OutlastsLock(hami.Pod{Annotations: placement}) {
		return nil
	}
	pending, err := b.Client.PendingOn(ctx, job.Node)
	for i := 0; err == nil && i < len(pending); i++ {
		err = b.dropBindTime(ctx, &pending[i], job)
	}
	if err != nil { // the cause may name another namespace's pod
		klog.ErrorS(err, "Cannot take the bind time off a node's other Pending pods", "node", job.Node)
		return errors.New("the node's device plugin could take another Pending pod for this one: see the scheduler's log")
	}
	return nil
}

func (b *Binder) dropBindTime(ctx context.Context, pod *corev1.Pod, job *Job) error {
	if pod.UID == job.Pod.UID || pod.Annotations[hami.BindTimeKey] == "" {
		return nil
	}
	change := api.Change{UID: pod.UID, Annotations: map[string]*string{hami.BindTimeKey: nil}}
	if _, err := b.Client.ChangePod(ctx, pod.Namespace, pod.Name, change); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
