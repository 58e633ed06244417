package binder

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/accelfit/accelfit/hami"
)

// lockOther waits for a lock that one maker's device plugin has of its own, and takes it.
// Such a lock names no pod, so only its age can tell that it is stale. The caller has the node's turn.
func (b *Binder) lockOther(ctx, patience context.Context, g *gate, job *Job, rule hami.LockRule) error {
	for {
		node, err := b.Client.Node(ctx, job.Node)
		if err == nil && isFree(node, rule) {
			text := hami.Lock{Taken: time.Now().UTC()}.String()
			if err = b.setLock(ctx, node, rule.Key, &text); !apierrors.IsConflict(err) {
				job.otherLocks[rule.Key] = text
			}
			if err == nil {
				return nil
			}
		}
		if err != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("taking %s on node %s: %w", rule.Key, job.Node, err)
		}
		b.idle.Add(1)
		select {
		case <-g.unlocked:
		case <-time.After(firstPoll):
		case <-patience.Done():
		}
		if b.idle.Add(-1); patience.Err() != nil {
			return ErrLocked
		}
	}
}

func isFree(node *corev1.Node, rule hami.LockRule) bool {
	lock, held := hami.ParseLock(node.Annotations[rule.Key])
	return !held || lock.Expired(time.Now(), rule.Timeout)
}

// lockAll takes the node lock last, since others break one whose pod is long in binding.
func (b *Binder) lockAll(ctx, patience context.Context, g *gate, job *Job) error {
	job.otherLocks = map[string]string{}
	for _, rule := range job.OtherLocks {
		if err := b.lockOther(ctx, patience, g, job, rule); err != nil {
			return err
		}
	}
	if !job.NeedsLock {
		return nil
	}
	return b.lock(ctx, patience, g, job)
}
