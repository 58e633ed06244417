//go:build e2e && linux

package e2e

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// These set up a cluster each, so run them with -benchtime 1x, as make e2e-bench does.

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
			r.extender.kill()
			midway.Done()
		}
	}}).start()

	start := time.Now()
	r.createAll(gpuPods(90, 13000)...)
	midway.Wait()
	r.startExtender()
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

// BenchmarkThroughput counts the pods created, bound and started each second on 1,000 nodes of 8 cards.
func BenchmarkThroughput(b *testing.B) {
	const count = 1000
	r := newCluster(b, gpuNodes(1000, 8)...).schedule()
	r.warmUp()
	p := r.startPlugin()
	start := time.Now()
	r.createAll(gpuPods(count, 20000)...)
	for started := 100; started <= count; started += 100 {
		p.awaitStarted(started)
	}
	b.ReportMetric(count/time.Since(start).Seconds(), "pods/s")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(r.metric("accelfit_events_dropped_total"), "events-lost")
}

// BenchmarkFilter times /filter as its caller sees it, over TLS, with the names of 1,000 nodes of 8 cards.
// The pods that fit go on to fill a quarter of the cards.
func BenchmarkFilter(b *testing.B) {
	all := gpuNodes(1000, 8)
	r := newCluster(b, all...).newReplica("--reservation-timeout=10m").startExtender()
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
