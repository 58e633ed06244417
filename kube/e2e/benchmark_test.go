//go:build e2e && linux

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
)

// These set up a cluster each, so run them with -benchtime 1x, as make e2e-bench does.

var burstNodes = flag.Int("burst-nodes", 1000, "nodes in BenchmarkThroughput, which has two pods for each")

// warmUp waits until kube-scheduler has synced.
func (c cluster) warmUp() {
	c.Helper()
	c.awaitPod(c.create(newPod("warm-up", nil)), "bound", isBound)
}

// BenchmarkBurstWithRestart times 90 pods for room for 60 on 10 nodes, from the first creation to the last start.
// Each start holds its node's lock for 100 ms, and the extender is killed at the 20th.
func BenchmarkBurstWithRestart(b *testing.B) {
	r := newCluster(b, gpuNodes(10, 2)...).schedule()
	r.warmUp()
	var midway sync.WaitGroup
	midway.Add(1)
	p := (&plugin{cluster: r.cluster, work: 100 * time.Millisecond, onStart: func(n int) {
		if n == 20 {
			r.core.kill()
			midway.Done()
		}
	}}).start()

	start := time.Now()
	r.createAll(gpuPods(90, 13000)...)
	midway.Wait()
	r.startCore()
	p.awaitStarted(60)
	b.ReportMetric(time.Since(start).Seconds(), "s/burst")
	b.ReportMetric(0, "ns/op")
	r.delete(newPod("warm-up", nil))
	require.Equal(b, 60, judge(r.cluster))
}

// BenchmarkSlowPlugin times 60 pods that two of the five nodes could hold, where each start takes 2 s.
func BenchmarkSlowPlugin(b *testing.B) {
	r := newCluster(b, gpuNodes(5, 4)...).schedule()
	r.warmUp()
	p := (&plugin{cluster: r.cluster, work: 2 * time.Second}).start()
	start := time.Now()
	r.createAll(gpuPods(60, 1000)...)
	for started := 10; started <= 60; started += 10 {
		p.awaitStarted(started)
	}
	b.ReportMetric(time.Since(start).Seconds(), "s/burst")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(r.metric(`accelfit_binds_total{result="failed"}`), "failed-binds")
}

// BenchmarkThroughput counts the pods created and bound each second, in a burst of 2,000 for whole cards on 1,000 nodes of 8.
// The stock kube-scheduler samples nodes, as it does by default, and has no device plugin to wait for.
func BenchmarkThroughput(b *testing.B) {
	b.Run("stock", func(b *testing.B) {
		c := newCluster(b, wholeCardNodes()...)
		config := c.newReplica().kubeconfig
		require.NoError(b, os.WriteFile(config+".config", fmt.Appendf(nil, `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
profiles: [{schedulerName: hami-scheduler}]
clientConnection: {kubeconfig: %q, qps: 500, burst: 1000}`, config), 0o600))
		startFor(b, filepath.Join(plane.bin, "kube-scheduler"), "--config", config+".config", "--secure-port=0")
		timeBinds(b, c)
	})
	ours := func(b *testing.B) {
		b.Helper()
		r := newCluster(b, wholeCardNodes()...).schedule()
		p := r.startPlugin()
		timeBinds(b, r.cluster)
		p.awaitStarted(2 * *burstNodes)
		b.ReportMetric(r.metric(`accelfit_binds_total{result="failed"}`), "failed-binds")
		b.ReportMetric(r.metric("accelfit_events_dropped_total"), "events-lost")
	}
	b.Run("extender", ours)
	b.Run("plugin", func(b *testing.B) {
		usePlugin(b)
		ours(b)
	})
}

func wholeCardNodes() []*corev1.Node {
	all := gpuNodes(*burstNodes, 8)
	for _, node := range all {
		node.Status.Capacity["nvidia.com/gpu"], node.Status.Allocatable["nvidia.com/gpu"] = resource.MustParse("8"), resource.MustParse("8")
	}
	return all
}

func timeBinds(b *testing.B, c cluster) {
	b.Helper()
	c.warmUp()
	all := make([]*corev1.Pod, 2**burstNodes)
	for i := range all {
		all[i] = unreviewed(newPod(fmt.Sprint("pod-", i), texts{"nvidia.com/gpu": "1"}))
	}
	var bound atomic.Int64
	c.follow(func(old, now *corev1.Pod) {
		if now != nil && isBound(now) && (old == nil || !isBound(old)) && now.Name != "warm-up" {
			bound.Add(1)
		}
	})
	start := time.Now()
	c.createAll(all...)
	for tenths := 1; tenths <= 10; tenths++ { // each has the whole of await's patience
		want := len(all) * tenths / 10
		await(b, fmt.Sprint(want, " pods are bound"), func() bool { return int(bound.Load()) >= want })
	}
	b.ReportMetric(float64(len(all))/time.Since(start).Seconds(), "pods/s")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkFilter times /filter as its caller sees it, over TLS, with the names of 1,000 nodes of 8 cards.
// The pods that fit go on to fill a quarter of the cards.
func BenchmarkFilter(b *testing.B) {
	all := gpuNodes(1000, 8)
	r := newCluster(b, all...).newReplica("--reservation-timeout=10m").startCore()
	var names []string
	for _, node := range all {
		names = append(names, node.Name)
	}
	measure := func(label string, batch []*corev1.Pod, fits bool) {
		var times []time.Duration
		for i, pod := range batch {
			pod.UID = types.UID(fmt.Sprint(label, i))
			start := time.Now()
			result := r.filter(pod, names...)
			times = append(times, time.Since(start))
			require.Equal(b, fits, result.NodeNames != nil)
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, label+"-p50-ms")
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, label+"-p99-ms")
	}
	measure("fit", gpuPods(4000, 20000), true)
	measure("refused", gpuPods(1000, cardMiB+1), false)
	b.ReportMetric(0, "ns/op")
}
