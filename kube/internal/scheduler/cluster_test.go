//go:build go1.25

package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/kube/internal/api"
)

var (
	podsResource  = corev1.SchemeGroupVersion.WithResource("pods")
	nodesResource = corev1.SchemeGroupVersion.WithResource("nodes")
)

type object interface {
	runtime.Object
	metav1.Object
}

// cluster is client-go's fake, with what a bind relies on added: versions, preconditions and Bindings.
// The tests in ../../e2e hold the scheduler to the real API server.
type cluster struct {
	*fake.Clientset
	t       *testing.T
	version int // guarded by the fake's lock

	mu sync.Mutex
	// binding, if set, stands between the scheduler and each Binding's delivery.
	binding func(deliver func() error) error
	// podFeed, if set, holds back the watches of pods until it is closed.
	podFeed chan struct{}
}

// inCluster runs a test on a fake clock.
func inCluster(t *testing.T, test func(*testing.T, *cluster)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{Clientset: fake.NewSimpleClientset(), t: t}
		c.PrependReactor("patch", "pods", c.patch)
		c.PrependReactor("patch", "nodes", c.patch)
		c.PrependReactor("create", "pods", c.bind)
		c.PrependReactor("delete", "pods", c.terminate)
		c.PrependWatchReactor("pods", c.watchPods)
		test(t, c)
	})
}

func resourceOf(o object) schema.GroupVersionResource {
	switch o.(type) {
	case *corev1.Pod:
		return podsResource
	case *corev1.Node:
		return nodesResource
	default:
		return corev1.SchemeGroupVersion.WithResource("resourcequotas")
	}
}

// save needs the fake's lock.
func (c *cluster) save(o object) error {
	c.version++
	o.SetResourceVersion(strconv.Itoa(c.version))
	if err := c.Tracker().Update(resourceOf(o), o, o.GetNamespace()); !apierrors.IsNotFound(err) {
		return err
	}
	return c.Tracker().Add(o)
}

// put creates or replaces each object, and lets the informers show it.
func (c *cluster) put(objects ...object) {
	for _, o := range objects {
		c.Lock()
		err := c.save(o)
		c.Unlock()
		require.NoError(c.t, err)
		synctest.Wait()
	}
}

func (c *cluster) remove(o object) {
	require.NoError(c.t, c.Tracker().Delete(resourceOf(o), o.GetNamespace(), o.GetName()))
	synctest.Wait()
}

func current[T object](c *cluster, o T) T {
	now, err := c.Tracker().Get(resourceOf(o), o.GetNamespace(), o.GetName())
	if !assert.NoError(c.t, err) {
		return o
	}
	return now.(T)
}

// edit changes the stored object. Any goroutine may call it.
func edit[T object](c *cluster, o T, change func(T)) {
	c.Lock()
	defer c.Unlock()
	now := current(c, o)
	change(now)
	assert.NoError(c.t, c.save(now))
}

func (c *cluster) update(action clienttesting.Action, name, version string, change func(object)) (bool, runtime.Object, error) {
	stored, err := c.Tracker().Get(action.GetResource(), action.GetNamespace(), name)
	if err != nil {
		return true, nil, err
	}
	o := stored.(object)
	if version != "" && version != o.GetResourceVersion() {
		return true, nil, apierrors.NewConflict(action.GetResource().GroupResource(), name, errors.New("it has changed"))
	}
	change(o)
	return true, o, c.save(o)
}

func (c *cluster) patch(action clienttesting.Action) (bool, runtime.Object, error) {
	call := action.(clienttesting.PatchAction)
	var patch struct {
		Metadata api.Change
		Status   api.StatusChange
	}
	if err := json.Unmarshal(call.GetPatch(), &patch); err != nil {
		return true, nil, err
	}
	return c.update(action, call.GetName(), patch.Metadata.ResourceVersion, func(o object) {
		o.SetAnnotations(merge(o.GetAnnotations(), patch.Metadata.Annotations))
		o.SetLabels(merge(o.GetLabels(), patch.Metadata.Labels))
		if pod, ok := o.(*corev1.Pod); ok {
			pod.Status.NominatedNodeName = ptr.Deref(patch.Status.NominatedNodeName, pod.Status.NominatedNodeName)
			pod.Status.Conditions = append(pod.Status.Conditions, patch.Status.Conditions...)
		}
	})
}

func merge(into map[string]string, changes map[string]*string) map[string]string {
	if into == nil {
		into = map[string]string{}
	}
	for key, value := range changes {
		if value == nil {
			delete(into, key)
		} else {
			into[key] = *value
		}
	}
	return into
}

func (c *cluster) bind(action clienttesting.Action) (bool, runtime.Object, error) {
	binding := action.(clienttesting.CreateAction).GetObject().(*corev1.Binding)
	_, _, err := c.update(action, binding.Name, binding.ResourceVersion, func(o object) {
		pod := o.(*corev1.Pod)
		pod.Spec.NodeName = binding.Target.Name
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodScheduled, LastTransitionTime: metav1.Now()})
	})
	return true, binding, err
}

// terminate leaves the pod in its grace period.
func (c *cluster) terminate(action clienttesting.Action) (bool, runtime.Object, error) {
	call := action.(clienttesting.DeleteAction)
	if len(call.GetDeleteOptions().DryRun) > 0 {
		return true, nil, nil
	}
	return c.update(action, call.GetName(), "", func(o object) { o.SetDeletionTimestamp(ptr.To(metav1.Now())) })
}

func (c *cluster) watchPods(clienttesting.Action) (bool, watch.Interface, error) {
	feed, err := c.Tracker().Watch(podsResource, metav1.NamespaceAll)
	slowed := watch.Filter(feed, func(event watch.Event) (watch.Event, bool) {
		c.mu.Lock()
		held := c.podFeed
		c.mu.Unlock()
		if held != nil {
			<-held
		}
		return event, true
	})
	c.t.Cleanup(func() { // a filter never drops an event that its reader has left behind
		for range slowed.ResultChan() {
			slowed.Stop()
		}
	})
	return true, slowed, err
}

// holdPodFeed makes every informer of pods fall behind.
func (c *cluster) holdPodFeed() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := make(chan struct{})
	c.podFeed = held
	return func() {
		close(held)
		synctest.Wait()
	}
}

func (c *cluster) onBinding(between func(deliver func() error) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.binding = between
}

// List adds the selecting by fields that the fake lacks.
func (p podClient) List(ctx context.Context, options metav1.ListOptions) (*corev1.PodList, error) {
	list, err := p.PodInterface.List(ctx, options)
	if err == nil {
		list.Items = slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
			return !fields.ParseSelectorOrDie(options.FieldSelector).Matches(fields.Set{"spec.nodeName": pod.Spec.NodeName, "status.phase": string(pod.Status.Phase)})
		})
	}
	return list, err
}

// CoreV1 lets a Binding wait outside the fake's lock, which a reactor cannot.
func (c *cluster) CoreV1() coreclient.CoreV1Interface { return coreGroup{c.Clientset.CoreV1(), c} }

type coreGroup struct {
	coreclient.CoreV1Interface
	cluster *cluster
}

func (g coreGroup) Pods(namespace string) coreclient.PodInterface {
	return podClient{g.CoreV1Interface.Pods(namespace), g.cluster}
}

type podClient struct {
	coreclient.PodInterface
	cluster *cluster
}

func (p podClient) Bind(ctx context.Context, binding *corev1.Binding, options metav1.CreateOptions) error {
	deliver := func() error { return p.PodInterface.Bind(ctx, binding, options) }
	p.cluster.mu.Lock()
	between := p.cluster.binding
	p.cluster.mu.Unlock()
	if between == nil {
		return deliver()
	}
	return between(deliver)
}
