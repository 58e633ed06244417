// Package binder binds pods the way HAMi's device plugins expect: lock the node, annotate the pod, create the Binding.
//
// The Binding names the version of the pod that the annotating returned. So nobody can slip other annotations
// in between, and any later write to the pod cancels a Binding that is still on its way. That is how a bind
// whose reply was lost is settled, and how a new leader stops the last one's.
package binder

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

// mostConflicts is how often a bind starts over on a pod that others keep changing.
const mostConflicts = 5

var errTaken = errors.New("the pod has been deleted, or bound by another")

// Config is what a [Binder] needs.
type Config struct {
	Client *api.Client
	Codec  *hami.Codec
	// LockTimeout is the age at which any node lock may be broken.
	LockTimeout time.Duration
}

// Binder is safe for concurrent use.
type Binder struct {
	Config
	// keys are the annotations that a bind owns. It removes those that it does not write.
	keys []string
	// locks are the annotations that make a node busy.
	locks []string
	// idle counts the binds that wait for a node, and so ask nothing of the API server.
	idle atomic.Int64

	mu    sync.Mutex
	gates map[string]*gate
	nodes map[string]*corev1.Node
	// starting has, by node, the pods that outlast their locks.
	starting map[string]map[allocator.WorkloadID]hami.Lock
}

// New returns a binder that has seen no node.
func New(config Config) *Binder {
	return &Binder{Config: config, keys: objects.PlacementKeys(config.Codec), locks: objects.LockKeys(config.Codec),
		gates: map[string]*gate{}, nodes: map[string]*corev1.Node{}, starting: map[string]map[allocator.WorkloadID]hami.Lock{}}
}

// Idle counts the binds that are waiting for their nodes.
func (b *Binder) Idle() int { return int(b.idle.Load()) }

// Room is what a pod was promised. Exactly one of Keep and Release is called, perhaps after [Binder.Bind] has returned.
type Room interface {
	// Annotations describes the cards. It is called as late as can be.
	Annotations() (map[string]string, error)
	Keep()
	Release()
}

// Job is one bind.
type Job struct {
	Pod  *corev1.Pod
	Node string
	Room Room
	// NeedsLock is set if a device plugin will read the node lock, and remove it.
	NeedsLock bool
	// OtherLocks are those that the pod's device plugins have of their own.
	OtherLocks []hami.LockRule
	// Leading asks the API server whether the term still lasts.
	Leading func() error

	lock       string            // as written, or perhaps written
	otherLocks map[string]string // likewise, by key
	// touched is set once the pod may have been annotated, and inDoubt while a Binding may have taken effect.
	touched, inDoubt bool
}

// Bind runs the job, or undoes what it has done. Only the wait for the node lock ends with
// patience. Writes, and the undoing that goes on after an error, last as long as ctx, which is the term's.
func (b *Binder) Bind(ctx, patience context.Context, job *Job) error {
	var err error
	if job.NeedsLock || len(job.OtherLocks) > 0 {
		g := b.join(job.Node)
		defer b.leave(job.Node, g)
		b.idle.Add(1)
		err = g.enter(patience)
		b.idle.Add(-1)
		if err == nil {
			defer g.exit()
			err = b.lockAll(ctx, patience, g, job)
		}
	}
	if err == nil {
		err = b.write(ctx, job)
	}
	if err == nil {
		job.Room.Keep()
		return nil
	}
	if bound, settleErr := b.settle(ctx, job); settleErr != nil {
		go b.keepSettling(ctx, job)
	} else if bound {
		return nil
	}
	return err
}

func (b *Binder) write(ctx context.Context, job *Job) error {
	annotations, err := job.Room.Annotations()
	if err != nil {
		return err
	}
	if len(annotations) > 0 {
		annotations[hami.BindPhaseKey], annotations[hami.BindTimeKey] = "allocating", strconv.FormatInt(time.Now().Unix(), 10)
	}
	if err := b.clearTheWay(ctx, job, annotations); err != nil {
		return err
	}
	pod := job.Pod
	for conflicts := 1; ; conflicts++ {
		if err = b.annotateAndBind(ctx, job, pod, annotations); !apierrors.IsConflict(err) || conflicts == mostConflicts {
			return err
		}
		if pod, err = b.Client.Pod(ctx, pod.Namespace, pod.Name); err != nil {
			return err
		}
		if pod.UID != job.Pod.UID || pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil {
			return errTaken
		}
	}
}

func (b *Binder) annotateAndBind(ctx context.Context, job *Job, pod *corev1.Pod, annotations map[string]string) (err error) {
	job.touched = true
	if pod, err = b.place(ctx, pod, annotations); err != nil {
		return fmt.Errorf("annotating the pod: %w", err)
	}
	b.noteStart(job.Node, objects.Pod(pod)) // the lock may go before the informer shows the pod
	// If the term outlasts the annotating, the next leader's first list shows it, and that leader cancels the Binding.
	if err = job.Leading(); err != nil {
		return err
	}
	if err = b.Client.Bind(ctx, pod, job.Node); err != nil {
		job.inDoubt = job.inDoubt || !api.Refused(err)
		return fmt.Errorf("creating the Binding: %w", err)
	}
	return nil
}

// place makes the pod's placement exactly these annotations, and the label that goes with them, if the pod is still at this version.
func (b *Binder) place(ctx context.Context, pod *corev1.Pod, annotations map[string]string) (*corev1.Pod, error) {
	change := api.Change{ResourceVersion: pod.ResourceVersion, Annotations: map[string]*string{}, Labels: map[string]*string{hami.NodeKey: nil}}
	for _, key := range b.keys {
		if _, present := pod.Annotations[key]; present {
			change.Annotations[key] = nil
		}
	}
	for key, value := range annotations {
		change.Annotations[key] = &value
	}
	if len(change.Annotations) == 0 {
		return pod, nil
	}
	// A node's name may be longer than a label can hold.
	if node := annotations[hami.NodeKey]; node != "" && len(node) <= validation.LabelValueMaxLength {
		change.Labels[hami.NodeKey] = &node
	}
	return b.Client.ChangePod(ctx, pod.Namespace, pod.Name, change)
}
