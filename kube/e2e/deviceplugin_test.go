//go:build e2e && linux

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// plugin stands in for every node's kubelet and device plugins, after the source of HAMi v2.10.0 and of its ascend-device-plugin.
// The kubelet admits a node's pods one at a time, and calls a plugin for each container without saying whose it is.
// The test fails if the plugin takes it for another pod's, whose cards the container would get.
type plugin struct {
	cluster
	// work is how long each call takes, and onStart runs before the first call of the nth pod.
	work    time.Duration
	onStart func(n int)

	begun, started atomic.Int64
	running        wait.Group
}

// devicePlugin is one of those that read the node lock. Enflame's know of none.
type devicePlugin struct {
	resource corev1.ResourceName
	word     string
	// keepsLock is set if it sees that the pod has more containers to come. Ascend's looks for them in an empty list of kinds.
	keepsLock bool
}

var devicePlugins = []devicePlugin{{"nvidia.com/gpu", "vgpu", true}, {"huawei.com/Ascend910B3", "Ascend910B3", false}}

func (c cluster) startPlugin() *plugin { return (&plugin{cluster: c}).start() }

func (p *plugin) start() *plugin {
	p.running.Start(func() { p.watch(p.Context()) })
	p.Cleanup(p.running.Wait)
	return p
}

func (p *plugin) watch(ctx context.Context) {
	seen, lastOn := map[types.UID]bool{}, map[string]chan struct{}{}
	for ctx.Err() == nil {
		feed, err := pods("").Watch(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		if err != nil {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		for event := range feed.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok || seen[pod.UID] || pod.Annotations[phaseKey] != "allocating" || len(callsFor(pod)) == 0 {
				continue
			}
			before, done := lastOn[pod.Spec.NodeName], make(chan struct{})
			seen[pod.UID], lastOn[pod.Spec.NodeName] = true, done
			p.running.Start(func() {
				defer close(done)
				if before != nil {
					<-before
				}
				p.admit(ctx, pod)
			})
		}
	}
}

// call is the kubelet's Allocate, for the container at this place in the pod.
type call struct {
	devicePlugin
	container int
}

func callsFor(pod *corev1.Pod) (calls []call) {
	for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, d := range devicePlugins {
			if count := container.Resources.Limits[d.resource]; !count.IsZero() {
				calls = append(calls, call{d, i})
			}
		}
	}
	return calls
}

// admit leaves the pod Pending, as it is while its image is pulled.
func (p *plugin) admit(ctx context.Context, pod *corev1.Pod) {
	if n := p.begun.Add(1); p.onStart != nil {
		p.onStart(int(n))
	}
	for _, c := range callsFor(pod) {
		time.Sleep(p.work)
		if !p.allocate(ctx, pod, c) {
			return
		}
	}
	p.started.Add(1)
}

func (p *plugin) allocate(ctx context.Context, pod *corev1.Pod, c call) bool {
	var found *corev1.Pod
	if !persist(ctx, func() (err error) {
		found, err = pendingOn(ctx, pod.Spec.NodeName)
		return err
	}) {
		return false
	}
	key := "hami.io/" + c.word + "-devices-to-allocate"
	entries := strings.Split(found.Annotations[key], ";")
	next := slices.IndexFunc(entries, func(entry string) bool { return entry != "" })
	if found.UID != pod.UID || next != c.container || entries[next] != strings.Split(pod.Annotations["hami.io/"+c.word+"-devices-allocated"], ";")[next] {
		p.Errorf("container %d of pod %s is given the next of %q, from pod %q", c.container, pod.Name, found.Annotations[key], found.Name)
		return false
	}
	entries[next] = ""
	changes := texts{key: strings.Join(entries, ";")}
	keepLock := c.keepsLock && cmp.Or(entries...) != ""
	if !keepLock {
		changes[phaseKey] = "success"
	}
	patch, _ := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Annotations: changes}}) // strings always encode
	return persist(ctx, func() error {
		_, err := pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}) && (keepLock || persist(ctx, func() error { return releaseLock(ctx, pod) }))
}

// pendingOn guesses as HAMi does: the pod in the lock, or with no lock the first Pending one that HAMi has bound there. It may be empty.
func pendingOn(ctx context.Context, name string) (*corev1.Pod, error) {
	node, err := nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if lock := strings.Split(node.Annotations[lockKey], ","); len(lock) == 3 {
		if _, err := time.Parse(time.RFC3339, lock[0]); err != nil {
			return &corev1.Pod{}, nil
		}
		return pods(lock[1]).Get(ctx, lock[2], metav1.GetOptions{})
	}
	all, err := pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return nil, err
	}
	for _, pod := range all.Items {
		if a := pod.Annotations; pod.Status.Phase == corev1.PodPending && a["hami.io/bind-time"] != "" && a[nodeKey] == name &&
			(a[phaseKey] == "allocating" || a[phaseKey] == "success") {
			return &pod, nil
		}
	}
	return &corev1.Pod{}, nil
}

func releaseLock(ctx context.Context, pod *corev1.Pod) error {
	node, err := nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
	if err != nil || !strings.HasSuffix(node.Annotations[lockKey], ","+pod.Namespace+","+pod.Name) {
		return err
	}
	patch := fmt.Sprintf(`{"metadata":{"resourceVersion":%q,"annotations":{%q:null}}}`, node.ResourceVersion, lockKey)
	_, err = nodes().Patch(ctx, node.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// persist repeats a step while the API server is away, or the node changes under it.
func persist(ctx context.Context, step func() error) bool {
	for step() != nil && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
	}
	return ctx.Err() == nil
}

func (p *plugin) awaitStarted(count int) {
	p.Helper()
	await(p, fmt.Sprint(count, " pods have started"), func() bool { return p.Failed() || int(p.started.Load()) >= count })
}
