// Package api is every call that the scheduler makes to the API server, and so the list that its RBAC must allow.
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
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// callTimeout bounds every call but a list or a watch, unless the configuration has a timeout.
const callTimeout = 10 * time.Second

// Client talks to one API server.
type Client struct {
	core, feeds, events coreclient.CoreV1Interface
	leases              coordinationclient.LeasesGetter
}

// Clientset is the part of client-go's that is used.
type Clientset interface {
	CoreV1() coreclient.CoreV1Interface
	CoordinationV1() coordinationclient.CoordinationV1Interface
}

// Share returns a client that makes its calls through a clientset, with that one's limits.
func Share(set Clientset) *Client {
	return &Client{core: set.CoreV1(), feeds: set.CoreV1(), events: set.CoreV1(), leases: set.CoordinationV1()}
}

// New returns a client in which events and leases have rate limits of their own, so that they never hold up a bind. It makes no call.
func New(config *rest.Config) (*Client, error) {
	long, short := rest.CopyConfig(config), rest.CopyConfig(config)
	long.ContentType, short.ContentType = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf
	if long.Timeout = 0; short.Timeout <= 0 {
		short.Timeout = callTimeout
	}
	core, coreErr := coreclient.NewForConfig(short)
	feeds, feedsErr := coreclient.NewForConfig(long)
	events, eventsErr := coreclient.NewForConfig(short)
	leases, leasesErr := coordinationclient.NewForConfig(short)
	return &Client{core, feeds, events, leases}, errors.Join(coreErr, feedsErr, eventsErr, leasesErr)
}

// Pod reads a pod as it is now.
func (c *Client) Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	return c.core.Pods(namespace).Get(ctx, name, metav1.GetOptions{})
}

// PendingOn lists the pods that are bound to the node and do not run yet.
func (c *Client) PendingOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	selector := fields.Set{"spec.nodeName": node, "status.phase": string(corev1.PodPending)}.AsSelector()
	list, err := c.core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Labelled lists a namespace's pods that have these labels, the finished ones included.
func (c *Client) Labelled(ctx context.Context, namespace string, set labels.Set) ([]corev1.Pod, error) {
	list, err := c.core.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: set.String()})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Node reads a node as it is now.
func (c *Client) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return c.core.Nodes().Get(ctx, name, metav1.GetOptions{})
}

// Lease reads a lease as it is now.
func (c *Client) Lease(ctx context.Context, namespace, name string) (*coordinationv1.Lease, error) {
	return c.leases.Leases(namespace).Get(ctx, name, metav1.GetOptions{})
}

// Change edits an object's metadata. A nil value removes its key.
type Change struct {
	// UID and ResourceVersion, where set, must be the object's.
	UID             types.UID          `json:"uid,omitempty"`
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
	Labels          map[string]*string `json:"labels,omitempty"`
}

func (c Change) patch() []byte {
	body, _ := json.Marshal(map[string]Change{"metadata": c}) // strings always encode
	return body
}

// ChangePod returns the pod as changed.
func (c *Client) ChangePod(ctx context.Context, namespace, name string, change Change) (*corev1.Pod, error) {
	return c.core.Pods(namespace).Patch(ctx, name, types.MergePatchType, change.patch(), metav1.PatchOptions{})
}

// StatusChange edits a pod's status. An empty field changes nothing, and a condition replaces that of its type.
type StatusChange struct {
	NominatedNodeName *string               `json:"nominatedNodeName,omitempty"`
	Conditions        []corev1.PodCondition `json:"conditions,omitempty"`
}

// ChangeStatus changes this pod, and no later one of its name.
func (c *Client) ChangeStatus(ctx context.Context, pod *corev1.Pod, change StatusChange) error {
	body, _ := json.Marshal(struct { // plain data always encodes
		Metadata Change       `json:"metadata"`
		Status   StatusChange `json:"status"`
	}{Change{UID: pod.UID}, change})
	_, err := c.core.Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, body, metav1.PatchOptions{}, "status")
	return err
}

// DeletePod gives the pod its grace period. It ends in a conflict if another has taken its name.
func (c *Client) DeletePod(ctx context.Context, pod *corev1.Pod, dryRun ...string) error {
	return c.core.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}, DryRun: dryRun})
}

// ChangeNode returns the node as changed.
func (c *Client) ChangeNode(ctx context.Context, name string, change Change) (*corev1.Node, error) {
	return c.core.Nodes().Patch(ctx, name, types.MergePatchType, change.patch(), metav1.PatchOptions{})
}

// Bind binds exactly this version of the pod. It ends in a conflict if the pod has changed since.
func (c *Client) Bind(ctx context.Context, pod *corev1.Pod, node string) error {
	return c.core.Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion},
		Target:     corev1.ObjectReference{Kind: "Node", Name: node},
	}, metav1.CreateOptions{})
}

// CreateEvent returns the event as stored.
func (c *Client) CreateEvent(ctx context.Context, event *corev1.Event) (*corev1.Event, error) {
	return c.events.Events(event.Namespace).Create(ctx, event, metav1.CreateOptions{})
}

// PatchEvent returns the event as stored.
func (c *Client) PatchEvent(ctx context.Context, event *corev1.Event, patch []byte) (*corev1.Event, error) {
	return c.events.Events(event.Namespace).Patch(ctx, event.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
}

// Refused reports whether a write is known to have had no effect. After any other error it may have had, or may yet.
func Refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err) ||
		apierrors.IsBadRequest(err) || apierrors.IsNotFound(err)
}
