// Package api is every call that the extender makes to the API server, and so the list that its RBAC must allow.
// It knows two API groups, where client-go's clientset would compile in all of them.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// callTimeout bounds every call but a list or a watch.
const callTimeout = 10 * time.Second

// Client talks to one API server. Events and leases have rate limits of their own, so they never hold up a bind.
type Client struct{ core, events, leases *rest.RESTClient }

// New returns a client. It makes no call.
func New(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	errs := []error{corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme)}
	group := func(path string, version schema.GroupVersion) *rest.RESTClient {
		own := rest.CopyConfig(config)
		own.APIPath, own.GroupVersion, own.ContentType = path, &version, runtime.ContentTypeProtobuf
		own.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
		client, err := rest.RESTClientFor(own)
		errs = append(errs, err)
		return client
	}
	client := &Client{
		core:   group("/api", corev1.SchemeGroupVersion),
		events: group("/api", corev1.SchemeGroupVersion),
		leases: group("/apis", coordinationv1.SchemeGroupVersion),
	}
	return client, errors.Join(errs...)
}

func call[T runtime.Object](ctx context.Context, request *rest.Request, into T) (T, error) {
	return into, request.Timeout(callTimeout).Do(ctx).Into(into)
}

// Pod reads a pod as it is now.
func (c *Client) Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	return call(ctx, c.core.Get().Namespace(namespace).Resource("pods").Name(name), &corev1.Pod{})
}

// Node reads a node as it is now.
func (c *Client) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return call(ctx, c.core.Get().Resource("nodes").Name(name), &corev1.Node{})
}

// Lease reads a lease as it is now.
func (c *Client) Lease(ctx context.Context, namespace, name string) (*coordinationv1.Lease, error) {
	return call(ctx, c.leases.Get().Namespace(namespace).Resource("leases").Name(name), &coordinationv1.Lease{})
}

// Change edits an object's metadata. A nil value removes its key.
type Change struct {
	// UID and ResourceVersion, where set, must be the object's.
	UID             types.UID          `json:"uid,omitempty"`
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
	Labels          map[string]*string `json:"labels,omitempty"`
}

func (c *Client) patch(change Change) *rest.Request {
	body, _ := json.Marshal(map[string]Change{"metadata": change}) // strings always encode
	return c.core.Patch(types.MergePatchType).Body(body)
}

// ChangePod returns the pod as changed.
func (c *Client) ChangePod(ctx context.Context, namespace, name string, change Change) (*corev1.Pod, error) {
	return call(ctx, c.patch(change).Namespace(namespace).Resource("pods").Name(name), &corev1.Pod{})
}

// ChangeNode returns the node as changed.
func (c *Client) ChangeNode(ctx context.Context, name string, change Change) (*corev1.Node, error) {
	return call(ctx, c.patch(change).Resource("nodes").Name(name), &corev1.Node{})
}

// Bind binds exactly this version of the pod. It ends in a conflict if the pod has changed since.
func (c *Client) Bind(ctx context.Context, pod *corev1.Pod, node string) error {
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion},
		Target:     corev1.ObjectReference{Kind: "Node", Name: node},
	}
	return c.core.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("binding").
		Body(binding).Timeout(callTimeout).Do(ctx).Error()
}

// CreateEvent returns the event as stored.
func (c *Client) CreateEvent(ctx context.Context, event *corev1.Event) (*corev1.Event, error) {
	return call(ctx, c.events.Post().Namespace(event.Namespace).Resource("events").Body(event), &corev1.Event{})
}

// PatchEvent returns the event as stored.
func (c *Client) PatchEvent(ctx context.Context, event *corev1.Event, patch []byte) (*corev1.Event, error) {
	request := c.events.Patch(types.StrategicMergePatchType).Namespace(event.Namespace).Resource("events").Name(event.Name)
	return call(ctx, request.Body(patch), &corev1.Event{})
}

// ListWatch feeds an informer whose first list has every write made before it. By default that list may be a stale cache's.
func (c *Client) ListWatch(resource, labelSelector, fieldSelector string) *cache.ListWatch {
	return cache.NewFilteredListWatchFromClient(c.core, resource, metav1.NamespaceAll, func(options *metav1.ListOptions) {
		options.LabelSelector, options.FieldSelector = labelSelector, fieldSelector
		if options.ResourceVersion == "0" {
			options.ResourceVersion = ""
		}
	})
}

// Refused reports whether a write is known to have had no effect. After any other error it may have had, or may yet.
func Refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err) ||
		apierrors.IsBadRequest(err) || apierrors.IsNotFound(err)
}
