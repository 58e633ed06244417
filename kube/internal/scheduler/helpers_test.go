//go:build go1.25

package scheduler

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/api"
	"github.com/accelfit/accelfit/kube/internal/metrics"
)

const (
	allocatedKey  = "hami.io/vgpu-devices-allocated"
	toAllocateKey = "hami.io/vgpu-devices-to-allocate"
	cardMiB       = 1000
	// resync never comes. An informer without one waits on a global channel, which stops the fake clock.
	resync = 1000 * time.Hour
)

type texts = map[string]string

func TestMain(m *testing.M) {
	klog.SetLogger(klog.Logger{}) // it discards
	os.Exit(m.Run())
}

// gpuNode has cards named <node>-0 and up.
func gpuNode(name string, cards int) *corev1.Node {
	var entries []string
	for i := range cards {
		entries = append(entries, fmt.Sprintf(`{"id":"%s-%d","index":%d,"count":10,"devmem":%d,"devcore":100,"health":true}`, name, i, i, cardMiB))
	}
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: texts{"name": name},
		Annotations: texts{"hami.io/node-nvidia-register": "[" + strings.Join(entries, ",") + "]"}}}
}

func amounts(given texts) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range given {
		list[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

func newPod(name string, limits texts) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name)},
		Spec: corev1.PodSpec{SchedulerName: "hami-scheduler",
			Containers: []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Limits: amounts(limits)}}}},
		Status: corev1.PodStatus{Phase: corev1.PodPending},
	}
}

func gpuPod(name string, mib int) *corev1.Pod {
	return newPod(name, texts{"nvidia.com/gpu": "1", "nvidia.com/gpumem": fmt.Sprint(mib)})
}

// running is a pod that has started on the node's first card.
func running(name, node string, mib int) *corev1.Pod {
	pod := gpuPod(name, mib)
	pod.Spec.NodeName, pod.Annotations = node, texts{allocatedKey: fmt.Sprintf("%s-0,NVIDIA,%d,0:;", node, mib), toAllocateKey: ";"}
	return pod
}

// replica is a scheduler with a front end that notes whom it is asked to wake.
type replica struct {
	*Scheduler
	t    *testing.T
	stop func()

	mu    sync.Mutex
	woken []string
}

func (c *cluster) start(changes ...func(*Config, *FrontEnd)) *replica {
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(c.t, err)
	ctx, stop := context.WithCancel(c.t.Context())
	r, client := &replica{t: c.t, stop: stop}, api.Share(c)
	config := Config{Name: "hami-scheduler", Codec: codec, NodeSelector: labels.Everything(),
		ReservationTimeout: 30 * time.Second, LockWait: 25 * time.Second, LockTimeout: hami.LockTimeout}
	front := FrontEnd{Client: client, Metrics: metrics.New(prometheus.NewRegistry()), Election: Sole{}, Wake: r.noteWake}
	for _, change := range changes {
		change(&config, &front)
	}
	if front.Informers.Pods == nil {
		front.Informers = startInformers(ctx, client, resync)
	}
	r.Scheduler, err = Start(ctx, config, front)
	require.NoError(c.t, err)
	pass(tick)
	return r
}

// pass moves the clock on, and lets all that is due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *replica) noteWake(_ context.Context, pod allocator.WorkloadID) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.woken = append(r.woken, pod.Key.Name)
	return nil
}

// wakes returns the pods that are woken in the next tick.
func (r *replica) wakes() []string {
	pass(tick)
	r.mu.Lock()
	defer r.mu.Unlock()
	woken := r.woken
	r.woken = nil
	return woken
}

// chosen returns the node that the pod is given, or nothing.
func (r *replica) chosen(pod *corev1.Pod, offered ...string) string {
	d, err := r.Decide(r.t.Context(), pod, offered)
	require.NoError(r.t, err)
	return strings.Join(d.Nodes, ",")
}

func (r *replica) bindTo(pod *corev1.Pod, node string) error {
	return r.Bind(r.t.Context(), podID(pod), node)
}

// bindLater binds to node n. It returns once the bind has ended, or waits for something.
func (r *replica) bindLater(pod *corev1.Pod) <-chan error {
	result := make(chan error, 1)
	go func() { result <- r.bindTo(pod, "n") }()
	synctest.Wait()
	return result
}

func (r *replica) heldMiB() (mib int) {
	synctest.Wait()
	for node := range r.ledger.Engine().Nodes() {
		for _, card := range node.Cards {
			mib += int(card.Used.MemoryMiB)
		}
	}
	return mib
}

// events returns the messages of a pod's events of one reason, sorted.
func (c *cluster) events(pod *corev1.Pod, reason string) (messages []string) {
	synctest.Wait()
	all, err := c.CoreV1().Events(pod.Namespace).List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	for _, event := range all.Items {
		if event.InvolvedObject.UID == pod.UID && event.Reason == reason {
			messages = append(messages, event.Message)
		}
	}
	slices.Sort(messages)
	return messages
}

// lock reads node n's.
func (c *cluster) lock() string {
	return current(c, gpuNode("n", 0)).Annotations[hami.LockKey]
}

// finishStart does what a device plugin does for a pod's last container.
func (c *cluster) finishStart(pod *corev1.Pod) {
	edit(c, pod, func(now *corev1.Pod) { now.Annotations[toAllocateKey] = ";" })
	c.unlock(current(c, pod).Spec.NodeName)
}

func (c *cluster) unlock(node string) {
	edit(c, gpuNode(node, 0), func(now *corev1.Node) { delete(now.Annotations, hami.LockKey) })
}
