//go:build e2e && linux

package e2e

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// admin is the tests' own way to the API server.
var admin *rest.RESTClient

func connect() (err error) {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return err
	}
	admin, err = rest.RESTClientFor(&rest.Config{
		Host: "https://" + plane.address, APIPath: "/api", BearerToken: adminToken, QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{CAData: plane.certPEM},
		ContentConfig: rest.ContentConfig{GroupVersion: &corev1.SchemeGroupVersion, ContentType: runtime.ContentTypeProtobuf,
			NegotiatedSerializer: serializer.NewCodecFactory(scheme).WithoutConversion()},
	})
	return err
}

func pods(namespace string) *gentype.ClientWithList[*corev1.Pod, *corev1.PodList] {
	return gentype.NewClientWithList("pods", admin, metav1.ParameterCodec, namespace,
		func() *corev1.Pod { return &corev1.Pod{} }, func() *corev1.PodList { return &corev1.PodList{} })
}

func nodes() *gentype.ClientWithList[*corev1.Node, *corev1.NodeList] {
	return gentype.NewClientWithList("nodes", admin, metav1.ParameterCodec, "",
		func() *corev1.Node { return &corev1.Node{} }, func() *corev1.NodeList { return &corev1.NodeList{} })
}

var atOnce = *metav1.NewDeleteOptions(0)

// cluster is one test's use of the control plane.
type cluster struct{ testing.TB }

// newCluster creates the nodes, and removes everything at the end, after the test's processes have stopped.
func newCluster(tb testing.TB, given ...*corev1.Node) cluster {
	tb.Helper()
	tb.Cleanup(func() {
		for _, path := range []string{"/api/v1/nodes", "/apis/coordination.k8s.io/v1/namespaces/accelfit/leases",
			"/api/v1/namespaces/default/pods", "/api/v1/namespaces/default/resourcequotas", "/api/v1/namespaces/team-a/pods", "/api/v1/namespaces/team-a/resourcequotas",
		} {
			var err error
			holds(func() bool { // a busy API server gives up on a long list
				err = admin.Delete().AbsPath(path).Body(&atOnce).Do(context.Background()).Error()
				return !apierrors.IsTimeout(err)
			})
			require.NoError(tb, err)
		}
	})
	require.NoError(tb, together(given, func(node *corev1.Node) error {
		_, err := nodes().Create(tb.Context(), node, metav1.CreateOptions{})
		return err
	}))
	return cluster{tb}
}

func together[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

func (c cluster) create(pod *corev1.Pod) *corev1.Pod {
	c.Helper()
	c.createAll(pod)
	return pod
}

// createAll creates the pods at once, and fills in each as it was stored.
func (c cluster) createAll(all ...*corev1.Pod) {
	c.Helper()
	require.NoError(c, together(all, func(pod *corev1.Pod) error {
		stored, err := pods(pod.Namespace).Create(c.Context(), pod, metav1.CreateOptions{})
		if err == nil {
			*pod = *stored
		}
		return err
	}))
}

func (c cluster) get(pod *corev1.Pod) *corev1.Pod {
	c.Helper()
	now, err := pods(pod.Namespace).Get(c.Context(), pod.Name, metav1.GetOptions{})
	require.NoError(c, err)
	return now
}

func (c cluster) list() []corev1.Pod {
	c.Helper()
	all, err := pods("").List(c.Context(), metav1.ListOptions{})
	require.NoError(c, err)
	return all.Items
}

func (c cluster) delete(pod *corev1.Pod) {
	c.Helper()
	require.NoError(c, pods(pod.Namespace).Delete(c.Context(), pod.Name, atOnce))
}

func (c cluster) patch(pod *corev1.Pod, patch string, subresource ...string) *corev1.Pod {
	c.Helper()
	now, err := pods(pod.Namespace).Patch(c.Context(), pod.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	require.NoError(c, err)
	return now
}

func (c cluster) patchNode(name, patch string) {
	c.Helper()
	_, err := nodes().Patch(c.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(c, err)
}

func (c cluster) lockOf(name string) string {
	c.Helper()
	node, err := nodes().Get(c.Context(), name, metav1.GetOptions{})
	require.NoError(c, err)
	return node.Annotations[lockKey]
}

func (c cluster) awaitPod(pod *corev1.Pod, what string, condition func(*corev1.Pod) bool) (now *corev1.Pod) {
	c.Helper()
	await(c, pod.Name+" is "+what, func() bool {
		now = c.get(pod)
		return condition(now)
	})
	return now
}

// follow shows each change of a pod, in the API server's order, until the test ends. A pod that is new or gone is nil on that side.
func (c cluster) follow(show func(old, now *corev1.Pod)) {
	c.Helper()
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(admin, "pods", "", fields.Everything()), ObjectType: &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(now any) { show(nil, now.(*corev1.Pod)) },
			UpdateFunc: func(old, now any) { show(old.(*corev1.Pod), now.(*corev1.Pod)) },
			DeleteFunc: func(old any) {
				if pod, ok := old.(*corev1.Pod); ok {
					show(pod, nil)
				}
			},
		}})
	var running wait.Group
	running.StartWithContext(c.Context(), informer.RunWithContext)
	c.Cleanup(running.Wait)
	await(c, "the pods are followed", informer.HasSynced)
}

// apply creates an object from its manifest, and deletes it when the test ends.
func (c cluster) apply(path, manifest string) {
	c.Helper()
	require.NoError(c, admin.Patch(types.ApplyPatchType).AbsPath(path).Param("fieldManager", "e2e").Body([]byte(manifest)).
		SetHeader("Accept", "application/json").Do(c.Context()).Error())
	c.Cleanup(func() {
		require.NoError(c, admin.Delete().AbsPath(path).SetHeader("Accept", "application/json").Do(context.Background()).Error())
	})
}

func isBound(pod *corev1.Pod) bool   { return pod.Spec.NodeName != "" }
func isStarted(pod *corev1.Pod) bool { return pod.Annotations[phaseKey] == "success" }

func isRefused(pod *corev1.Pod) bool {
	return !isBound(pod) && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
}

// awaitDecision waits until kube-scheduler has bound or refused the pod.
func (c cluster) awaitDecision(pod *corev1.Pod) *corev1.Pod {
	c.Helper()
	return c.awaitPod(pod, "bound or refused", func(now *corev1.Pod) bool { return isBound(now) || isRefused(now) })
}

// events returns the messages of the pod's events of one reason, or of any.
func (c cluster) events(pod *corev1.Pod, reason string) (messages []string) {
	c.Helper()
	var all corev1.EventList
	require.NoError(c, admin.Get().Namespace(pod.Namespace).Resource("events").Param("fieldSelector", "involvedObject.uid="+string(pod.UID)).Do(c.Context()).Into(&all))
	for _, event := range all.Items {
		if reason == "" || event.Reason == reason {
			messages = append(messages, event.Message)
		}
	}
	return messages
}

func (c cluster) awaitEvents(pod *corev1.Pod, reason string, count int) (messages []string) {
	c.Helper()
	await(c, pod.Name+" has its "+reason+" events", func() bool {
		messages = c.events(pod, reason)
		return len(messages) >= count
	})
	return messages
}
