//go:build e2e && linux

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// plugin stands in for every node's kubelet and HAMi device plugin. Like the real one, it learns from the node lock
// alone which pod is being started. The test fails if the lock names another, which would have been given the wrong cards.
type plugin struct {
	cluster
	// work is how long a pod's start takes, and onStart runs in the middle of the nth.
	work    time.Duration
	onStart func(n int)

	begun, started atomic.Int64
	running        wait.Group
}

func (c cluster) startPlugin() *plugin { return (&plugin{cluster: c}).start() }

func (p *plugin) start() *plugin {
	p.running.Start(func() { p.watch(p.Context()) })
	p.Cleanup(p.running.Wait)
	return p
}

func (p *plugin) watch(ctx context.Context) {
	seen := map[types.UID]bool{}
	for ctx.Err() == nil {
		feed, err := pods("").Watch(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		if err != nil {
			time.Sleep(100 * time.Millisecond)
			continue
		}
		for event := range feed.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok && !seen[pod.UID] && pod.Annotations[phaseKey] == "allocating" && !onEnflame(pod) {
				seen[pod.UID] = true
				p.running.Start(func() { p.allocate(ctx, pod) })
			}
		}
	}
}

// onEnflame tells the pods whose device plugin knows of no lock.
func onEnflame(pod *corev1.Pod) bool {
	return pod.Annotations["hami.io/enflame-vgpu-devices-allocated"]+pod.Annotations["hami.io/enflame-gcu-devices-allocated"] != ""
}

// persist repeats a step while the API server is away, or the node changes under it.
func persist(ctx context.Context, step func() error) bool {
	for step() != nil && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
	}
	return ctx.Err() == nil
}

func (p *plugin) allocate(ctx context.Context, pod *corev1.Pod) {
	var node *corev1.Node
	readNode := func() (err error) {
		node, err = nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
		return err
	}
	if !persist(ctx, readNode) {
		return
	}
	lock := node.Annotations[lockKey]
	stamp, holder, _ := strings.Cut(lock, ",")
	if _, err := time.Parse(time.RFC3339, stamp); err != nil || holder != pod.Namespace+","+pod.Name {
		p.Errorf("pod %s starts on %s under the lock %q", pod.Name, node.Name, lock)
		return
	}
	if n := p.begun.Add(1); p.onStart != nil {
		p.onStart(int(n))
	}
	time.Sleep(p.work)

	consumed := `"` + phaseKey + `":"success"`
	for key, value := range pod.Annotations {
		if kind, ok := strings.CutSuffix(key, "-devices-allocated"); ok {
			if pod.Annotations[kind+"-devices-to-allocate"] != value {
				p.Errorf("pod %s has nothing to allocate that equals %s", pod.Name, key)
			}
			consumed += fmt.Sprintf(`,"%s-devices-to-allocate":";"`, kind)
		}
	}
	_ = persist(ctx, func() error {
		_, err := pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, []byte(`{"metadata":{"annotations":{`+consumed+`}}}`), metav1.PatchOptions{})
		return err
	}) && persist(ctx, func() error {
		if err := readNode(); err != nil || node.Annotations[lockKey] != lock {
			return err
		}
		patch := fmt.Sprintf(`{"metadata":{"resourceVersion":%q,"annotations":{%q:null}}}`, node.ResourceVersion, lockKey)
		_, err := nodes().Patch(ctx, node.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return err
	})
	p.started.Add(1)
}

func (p *plugin) awaitStarted(count int) {
	p.Helper()
	await(p, fmt.Sprint(count, " pods have started"), func() bool { return p.Failed() || int(p.started.Load()) >= count })
}
