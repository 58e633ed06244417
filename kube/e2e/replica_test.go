//go:build e2e && linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
)

// replica is one pod of the Deployment: an extender and perhaps the kube-scheduler beside it, or accelfit-scheduler, which is both.
type replica struct {
	cluster
	isPlugin            bool
	address, kubeconfig string
	env, flags          []string
	// host is set for a replica that takes part in an election, and link for one whose calls a test can disturb.
	host string
	link *link

	core, scheduler *process
}

// newReplica starts nothing. The webhook is served by the replica that keeps the address given here.
func (c cluster) newReplica(flags ...string) *replica {
	r := &replica{cluster: c, isPlugin: underPlugin, address: plane.webhookAddress, kubeconfig: filepath.Join(c.TempDir(), "kubeconfig"), flags: flags}
	require.NoError(c, plane.writeKubeconfig(r.kubeconfig, plane.address, plane.token))
	return r
}

// schedule starts a whole replica.
func (c cluster) schedule(flags ...string) *replica {
	return c.newReplica(flags...).startCore().startScheduler()
}

// linked sends the replica's calls through a link.
func (r *replica) linked() *replica {
	r.link = newLink(r, r.host)
	require.NoError(r, plane.writeKubeconfig(r.kubeconfig, r.link.address, plane.token))
	return r
}

// candidate returns a replica that stands for election as if from its own host.
func (c cluster) candidate(host, address string) *replica {
	r := c.newReplica("--leader-elect", "--leader-elect-resource-name=hami-scheduler", "--leader-elect-resource-namespace=accelfit")
	if !r.isPlugin {
		r.flags = append(r.flags, "--leader-elect-host="+host)
	}
	r.host, r.address = host, address
	return r.linked()
}

func (r *replica) launch() {
	command := []string{"KUBECONFIG=" + r.kubeconfig, plane.extender, "--metrics-bind-address=127.0.0.1:0", "--scheduler-name=hami-scheduler"}
	if r.isPlugin {
		command = []string{plane.scheduler, "--kubeconfig", r.kubeconfig, "--leader-elect=false"}
	}
	r.core = startFor(r, slices.Concat(r.env, command, []string{"--http_bind", r.address, "--cert_file", plane.certFile, "--key_file", plane.keyFile}, r.flags)...)
	if r.isPlugin {
		r.scheduler = r.core
	}
}

func (r *replica) startCore() *replica {
	r.Helper()
	r.launch()
	await(r, "the replica is ready", func() bool { return r.core.ended() || answersOK(r.address, "/readyz") })
	require.False(r, r.core.ended(), "the replica has stopped")
	return r
}

// startScheduler uses the shipped configuration, with the extender's port and the credentials filled in, and a shorter back-off.
func (r *replica) startScheduler() *replica {
	r.Helper()
	if r.isPlugin {
		return r
	}
	shipped, err := os.ReadFile("../deploy/scheduler-config.yaml")
	require.NoError(r, err)
	// A link reads the lease as JSON.
	election, encoding := "leaderElect: false", "application/vnd.kubernetes.protobuf"
	if r.host != "" {
		election, encoding = "leaderElect: true", "application/json"
	}
	config := strings.NewReplacer("127.0.0.1:8443", r.address, "leaderElect: true", election,
		"clientConnection: {", fmt.Sprintf("clientConnection: {kubeconfig: %s, contentType: %s, ", r.kubeconfig, encoding)).Replace(string(shipped))
	config += "podMaxBackoffSeconds: 2\n"
	require.NoError(r, os.WriteFile(r.kubeconfig+".config", []byte(config), 0o600))
	r.scheduler = startFor(r, filepath.Join(plane.bin, "kube-scheduler"), "--config", r.kubeconfig+".config", "--secure-port=0")
	return r
}

// restart kills the whole replica, and starts it again.
func (r *replica) restart() {
	r.Helper()
	r.scheduler.kill()
	r.core.kill()
	r.startCore().startScheduler()
}

func post[Out, In any](r *replica, path string, in In) (out Out, _ error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	response, err := plane.http.Post("https://"+r.address+path, "application/json", bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return out, err
	}
	return out, json.Unmarshal(body, &out)
}

func (r *replica) filter(pod *corev1.Pod, names ...string) extenderv1.ExtenderFilterResult {
	r.Helper()
	result, err := post[extenderv1.ExtenderFilterResult](r, "/filter", extenderv1.ExtenderArgs{Pod: pod, NodeNames: &names})
	require.NoError(r, err)
	return result
}

// reserves reports whether a filter gives the pod the node.
func (r *replica) reserves(pod *corev1.Pod, node string) bool {
	r.Helper()
	result := r.filter(pod, node)
	require.Empty(r, result.Error)
	return result.NodeNames != nil && slices.Equal(*result.NodeNames, []string{node})
}

// bind returns the call's error as text. It may run on any goroutine.
func (r *replica) bind(pod *corev1.Pod, node string) string {
	result, err := post[extenderv1.ExtenderBindingResult](r, "/bind",
		extenderv1.ExtenderBindingArgs{PodNamespace: pod.Namespace, PodName: pod.Name, PodUID: pod.UID, Node: node})
	if err != nil {
		return err.Error()
	}
	return result.Error
}

// bindLater binds to node n.
func (r *replica) bindLater(pod *corev1.Pod) <-chan string {
	result := make(chan string, 1)
	go func() { result <- r.bind(pod, "n") }()
	return result
}

// metric sums the series whose text starts with the prefix.
func (r *replica) metric(prefix string) (sum float64) {
	r.Helper()
	response, err := plane.http.Get("https://" + r.address + "/metrics")
	require.NoError(r, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(r, err)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			require.NoError(r, err)
			sum += value
		}
	}
	return sum
}

func (r *replica) count(prefix string) int { return int(r.metric(prefix)) }

func (r *replica) awaitCount(prefix string, want int) {
	r.Helper()
	await(r, fmt.Sprint(prefix, " is ", want), func() bool { return r.count(prefix) == want })
}

// heldMiB is what the replica counts on all cards, reservations included.
func (r *replica) heldMiB() int { return int(r.metric("hami_gpu_memory_allocated_bytes") / (1 << 20)) }

func (r *replica) awaitHeld(mib int) {
	r.Helper()
	await(r, fmt.Sprint("the replica counts ", mib, " MiB"), func() bool { return r.heldMiB() == mib })
}
