package binder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

const (
	// A waiting bind asks about the lock and its holder ever less often, so as not to add to the load of a slow API server.
	firstPoll, longestPoll = time.Second, 4 * time.Second
	// abandonedAfter is how long a lock may name a pod that is not bound. A bind takes milliseconds.
	abandonedAfter = 10 * time.Second
)

// lock waits for the node lock and takes it. The caller has the node's turn.
func (b *Binder) lock(ctx, patience context.Context, g *gate, job *Job) error {
	node, poll, suspicious := b.lastSeen(job.Node), firstPoll, false
	for patience.Err() == nil || errors.Is(context.Cause(patience), context.DeadlineExceeded) {
		last := patience.Err() != nil
		if last { // however short the wait, a lock is read afresh and looked into once
			node, suspicious = nil, true
		}
		taken, err := b.tryLock(ctx, job, node, suspicious)
		switch node = nil; {
		case apierrors.IsConflict(err) && !last:
			continue
		case err != nil:
			return fmt.Errorf("locking node %s: %w", job.Node, err)
		case taken:
			return nil
		case last:
			return ErrLocked
		}
		b.idle.Add(1)
		select {
		case <-g.unlocked:
			node, suspicious = b.lastSeen(job.Node), false
		case <-time.After(poll):
			poll, suspicious = min(2*poll, longestPoll), true
		case <-patience.Done():
		}
		b.idle.Add(-1)
	}
	return ErrLocked
}

// tryLock reads the node if it is given none. It looks into a lock's holder only when suspicious, since in a burst nearly every lock is about to go.
func (b *Binder) tryLock(ctx context.Context, job *Job, node *corev1.Node, suspicious bool) (_ bool, err error) {
	if node == nil {
		if node, err = b.Client.Node(ctx, job.Node); err != nil {
			return false, err
		}
	}
	if b.anotherStarts(ctx, job, suspicious) {
		return false, nil
	}
	own := hami.Lock{Taken: time.Now().UTC(), Pod: objects.Key(job.Pod)}
	if text, locked := node.Annotations[hami.LockKey]; locked {
		held, _ := hami.ParseLock(text)
		if held.Pod == own.Pod {
			// It is an earlier attempt's, or an earlier pod's, unless this pod was bound during the wait.
			if bound, err := b.Undo(ctx, job.Pod); err != nil || bound != "" {
				return false, cmp.Or(err, errTaken)
			}
		} else if !suspicious || !b.stale(ctx, node, abandonedAfter) {
			return false, nil
		}
	}
	job.lock = own.String()
	err = b.setLock(ctx, node, hami.LockKey, &job.lock)
	return err == nil, err
}

func (b *Binder) setLock(ctx context.Context, node *corev1.Node, key string, lock *string) error {
	change := api.Change{ResourceVersion: node.ResourceVersion, Annotations: map[string]*string{key: lock}}
	changed, err := b.Client.ChangeNode(ctx, node.Name, change)
	if err == nil {
		b.advance(node, changed)
	}
	return err
}

// stale reports whether no device plugin will use the node's lock. Why goes to the log alone, since it names the holder.
func (b *Binder) stale(ctx context.Context, node *corev1.Node, grace time.Duration) bool {
	text := node.Annotations[hami.LockKey]
	cause, err := b.whyStale(ctx, node.Name, text, grace)
	if err != nil {
		klog.ErrorS(err, "Cannot tell whether a node lock is stale", "node", node.Name, "lock", text)
	} else if cause != "" {
		klog.InfoS("Breaking a node lock", "node", node.Name, "lock", text, "cause", cause)
	}
	return err == nil && cause != ""
}

func (b *Binder) whyStale(ctx context.Context, node, text string, grace time.Duration) (string, error) {
	lock, ok := hami.ParseLock(text)
	switch {
	case !ok:
		return "it cannot be read", nil
	case lock.Expired(time.Now(), b.LockTimeout):
		return "it has expired", nil
	case lock.Pod.Name == "":
		return "", nil
	}
	holder, err := b.Client.Pod(ctx, lock.Pod.Namespace, lock.Pod.Name)
	switch {
	case apierrors.IsNotFound(err):
		return "its pod is gone", nil
	case err != nil:
		return "", err
	case objects.Pod(holder).Finished():
		return "its pod has finished", nil
	case holder.Spec.NodeName == node, holder.Spec.NodeName == "" && grace > 0 && !lock.Expired(time.Now(), grace):
		return "", nil
	case HalfBound(holder) && holder.Annotations[hami.NodeKey] == node:
		if bound, err := b.Undo(ctx, holder); err != nil || bound == node {
			return "", err
		}
	}
	return "its pod was never bound to the node", nil
}

// ClearStaleLock removes a lock that an earlier leader left. It is for the start of a term, when no bind is running.
func (b *Binder) ClearStaleLock(ctx context.Context, node *corev1.Node) error {
	if text, locked := node.Annotations[hami.LockKey]; locked && b.stale(ctx, node, 0) {
		return b.unlock(ctx, node.Name, hami.LockKey, text)
	}
	return nil
}

// unlock removes the node's lock if it is this one.
func (b *Binder) unlock(ctx context.Context, name, key, lock string) (err error) {
	for range mostConflicts {
		var node *corev1.Node
		if node, err = b.Client.Node(ctx, name); err == nil && node.Annotations[key] == lock {
			err = b.setLock(ctx, node, key, nil)
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		if !apierrors.IsConflict(err) {
			break
		}
	}
	return err
}
