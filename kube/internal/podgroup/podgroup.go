// Package podgroup follows the PodGroups of scheduling.x-k8s.io, in a cluster that may gain their definition at any time.
package podgroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/cluster/podrules"
)

// Resource is what is listed and watched.
var Resource = schema.GroupVersionResource{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Resource: "podgroups"}

const (
	defaultTimeout = time.Minute
	// longestTimeout is the longest that kube-scheduler lets a pod wait for a permit.
	longestTimeout = 15 * time.Minute
	probeInterval  = 5 * time.Second
)

// ErrUnknown matches the answer until the API server has given one that is likely to last.
var ErrUnknown = errors.New("PodGroups have not been read yet")

// Group is a PodGroup.
type Group struct {
	Reference corev1.ObjectReference
	Min       int
	Timeout   time.Duration
	Levels    []allocator.Level
}

// Store is safe for concurrent use.
type Store struct {
	informer cache.SharedInformer
	// lack is why no PodGroup can be had, if none can.
	lack atomic.Pointer[error]
}

// Watch returns at once, with a store that is kept up while ctx lasts.
func Watch(ctx context.Context, client dynamic.Interface) *Store {
	groups := client.Resource(Resource)
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return groups.List(ctx, options)
	}
	s := &Store{informer: cache.NewSharedInformer(&cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: groups.Watch}, &unstructured.Unstructured{}, 0)}
	s.set(ErrUnknown)
	go func() {
		// An informer would log each failure, and try ever less often.
		_ = wait.PollUntilContextCancel(ctx, probeInterval, true, func(ctx context.Context) (bool, error) { // it fails only as ctx ends
			_, err := list(ctx, metav1.ListOptions{Limit: 1})
			switch {
			case apierrors.IsNotFound(err):
				s.set(fmt.Errorf("the cluster does not define %s", Resource.GroupResource()))
			case apierrors.IsForbidden(err):
				s.set(fmt.Errorf("PodGroups cannot be read: %w", err))
			case err != nil:
				s.set(fmt.Errorf("%w: %w", ErrUnknown, err))
			default:
				s.set(ErrUnknown)
			}
			return err == nil, nil
		})
		s.informer.RunWithContext(ctx)
	}()
	return s
}

func (s *Store) set(lack error) { s.lack.Store(&lack) }

// Get returns a PodGroup, or in words for its owner why there is none to go by.
func (s *Store) Get(key allocator.Key) (Group, error) {
	if !s.informer.HasSynced() {
		return Group{}, *s.lack.Load()
	}
	item, exists, _ := s.informer.GetStore().GetByKey(key.String()) // a store in memory does not fail
	if !exists {
		return Group{}, errors.New("its PodGroup does not exist")
	}
	return read(item.(*unstructured.Unstructured))
}

func read(object *unstructured.Unstructured) (Group, error) {
	g := Group{Levels: podrules.GroupLevels(object.GetAnnotations()), Reference: corev1.ObjectReference{
		APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}}
	least, leastErr := count(object, "minMember")
	seconds, secondsErr := count(object, "scheduleTimeoutSeconds")
	g.Min, g.Timeout = max(least, 1), cmp.Or(min(time.Duration(seconds)*time.Second, longestTimeout), defaultTimeout)
	return g, cmp.Or(leastErr, secondsErr)
}

func count(object *unstructured.Unstructured, field string) (int, error) {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", field) // a spec that is no object has no fields
	if n, whole := value.(int64); value == nil || whole && n >= 0 && n == int64(int32(n)) {
		return int(n), nil
	}
	return 0, fmt.Errorf("its PodGroup's spec.%s is %#v, want a whole number from 0", field, value)
}
