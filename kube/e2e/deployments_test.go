//go:build e2e && linux

package e2e

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// deployments stands in for the Deployment controller, the kubelet and kube-proxy. It runs one pod of each Deployment, as processes.
// HAMi's scheduler is played by the extender, which takes the same flags.
type deployments struct {
	cluster
	started int

	mu   sync.Mutex
	pods map[string]*deployed // by their Service's host name, which is their Deployment's
}

type deployed struct {
	corev1.PodTemplateSpec
	address, metrics, host string
	processes              []*process
}

// newDeployments puts an empty control plane in the shared one's place. Its API server calls Services through a proxy, so that webhooks are tested as shipped.
func newDeployments(t *testing.T, given ...*corev1.Node) *deployments {
	t.Helper()
	d := &deployments{pods: map[string]*deployed{}}
	proxy := httptest.NewServer(http.HandlerFunc(d.tunnel))
	t.Cleanup(proxy.Close)

	shared := plane
	t.Cleanup(func() {
		plane.etcd.kill()
		plane = shared
		require.NoError(t, connect())
	})
	plane.dir, plane.etcdAddress, plane.address, plane.etcd = t.TempDir(), freeAddress(), freeAddress(), nil
	require.NoError(t, plane.startEtcd())
	require.NoError(t, plane.writeKubeconfig(filepath.Join(plane.dir, "admin"), plane.address, adminToken))
	_, port, _ := net.SplitHostPort(plane.address)
	words := slices.Clone(shared.apiServer.cmd.Args)
	words[slices.Index(words, "--etcd-servers")+1], words[slices.Index(words, "--secure-port")+1] = "http://"+plane.etcdAddress, port
	plane.apiServer = startFor(t, append([]string{"HTTPS_PROXY=" + proxy.URL}, words...)...)
	await(t, "the API server is ready", func() bool { return answersOK(plane.address, "/readyz") })
	require.NoError(t, connect())
	d.cluster = newCluster(t, given...)
	return d
}

func stored[T any](c cluster, path ...string) (object T, _ error) {
	text, err := admin.Get().AbsPath(path...).SetHeader("Accept", "application/json").DoRaw(c.Context())
	if err == nil {
		err = json.Unmarshal(text, &object)
	}
	return object, err
}

func (d *deployments) pod(host string) *deployed {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.pods[host]
}

// tunnel leads to the pod behind a Service, and nowhere else.
func (d *deployments) tunnel(w http.ResponseWriter, request *http.Request) {
	pod, names := d.pod(request.URL.Hostname()), strings.Split(request.URL.Hostname(), ".")
	if pod == nil {
		http.Error(w, "no pod runs", http.StatusBadGateway)
		return
	}
	service, err := stored[corev1.Service](d.cluster, "/api/v1/namespaces", names[1], "services", names[0])
	if err != nil || !pod.isBehind(service.Spec, request.URL.Port()) {
		http.Error(w, "no Service selects the pod", http.StatusBadGateway)
		return
	}
	server, err := net.Dial("tcp", pod.address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(server, client) //nolint:errcheck // either end may hang up
		_, _ = io.Copy(client, server)
	}
}

func (pod *deployed) isBehind(service corev1.ServiceSpec, port string) bool {
	delete(service.Selector, "hami.io/scheduler-role") // HAMi's leader labels itself
	at := slices.IndexFunc(service.Ports, func(p corev1.ServicePort) bool { return fmt.Sprint(p.Port) == port })
	if at < 0 || !labels.SelectorFromSet(service.Selector).Matches(labels.Set(pod.Labels)) {
		return false
	}
	name := service.Ports[at].TargetPort.StrVal
	return name == "" || slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == name })
	})
}

// rollOut starts each new pod before it stops the old one, and reports the rollouts done.
func (d *deployments) rollOut() {
	d.Helper()
	all, err := stored[appsv1.DeploymentList](d.cluster, "/apis/apps/v1/deployments")
	require.NoError(d, err)
	old, now := d.pods, map[string]*deployed{}
	for _, deployment := range all.Items {
		host, replicas := deployment.Name+"."+deployment.Namespace+".svc", *deployment.Spec.Replicas
		if pod := old[host]; replicas > 0 {
			if pod == nil || !reflect.DeepEqual(pod.PodTemplateSpec, deployment.Spec.Template) {
				pod = d.start(&deployment)
			}
			if pod == nil {
				continue
			}
			now[host] = pod
		}
		status := fmt.Sprintf(`{"status":{"observedGeneration":%d,"replicas":%d,"updatedReplicas":%[2]d,"readyReplicas":%[2]d,"availableReplicas":%[2]d}}`, deployment.Generation, replicas)
		require.NoError(d, admin.Patch(types.MergePatchType).AbsPath("/apis/apps/v1/namespaces", deployment.Namespace, "deployments", deployment.Name, "status").
			Body([]byte(status)).Do(d.Context()).Error())
	}
	d.mu.Lock()
	d.pods = now
	d.mu.Unlock()
	for host, pod := range old {
		if now[host] != pod {
			d.stop(pod)
		}
	}
}

// stop also removes a lease that the pod could not give up, which saves the wait for it to expire.
func (d *deployments) stop(pod *deployed) {
	d.Helper()
	const path = "/apis/coordination.k8s.io/v1"
	for _, p := range slices.Backward(pod.processes) {
		p.signal(syscall.SIGTERM)
		await(d, "the old pod has stopped", p.ended)
	}
	leases, err := stored[coordinationv1.LeaseList](d.cluster, path, "leases")
	require.NoError(d, err)
	for _, lease := range leases.Items {
		if holder := lease.Spec.HolderIdentity; holder != nil && strings.HasPrefix(*holder, pod.host+"_") {
			require.NoError(d, admin.Delete().AbsPath(path, "namespaces", lease.Namespace, "leases", lease.Name).Do(d.Context()).Error())
		}
	}
}

// mount returns a volume's files, or false while its source is missing.
func (d *deployments) mount(namespace string, volume corev1.Volume) (files texts, ok bool) {
	if volume.ConfigMap != nil {
		source, err := stored[corev1.ConfigMap](d.cluster, "/api/v1/namespaces", namespace, "configmaps", volume.ConfigMap.Name)
		return source.Data, err == nil
	}
	source, err := stored[corev1.Secret](d.cluster, "/api/v1/namespaces", namespace, "secrets", volume.Secret.SecretName)
	files = texts{}
	for name, text := range source.Data {
		files[name] = string(text)
	}
	return files, err == nil
}

// start returns nil for a pod that waits for a volume.
func (d *deployments) start(deployment *appsv1.Deployment) *deployed {
	d.Helper()
	d.started++
	pod := &deployed{PodTemplateSpec: deployment.Spec.Template, address: freeAddress(), metrics: freeAddress(), host: fmt.Sprint("pod-", d.started)}
	folder := d.TempDir()
	kubeconfig := filepath.Join(folder, "kubeconfig")
	for _, volume := range pod.Spec.Volumes {
		files, ok := d.mount(deployment.Namespace, volume)
		if !ok {
			return nil
		}
		require.NoError(d, os.Mkdir(filepath.Join(folder, volume.Name), 0o700))
		for name, text := range files {
			if strings.Contains(text, "kind: KubeSchedulerConfiguration") { // a link reads the lease as JSON
				text = regexp.MustCompile(`127.0.0.1:\d+`).ReplaceAllString(regexp.MustCompile(`clientConnection:.*`).ReplaceAllString(text, ""), pod.address) +
					fmt.Sprintf("\nclientConnection: {kubeconfig: %s, contentType: application/json}\n", kubeconfig)
			}
			require.NoError(d, os.WriteFile(filepath.Join(folder, volume.Name, name), []byte(text), 0o600))
		}
	}
	token := adminToken
	if account := pod.Spec.ServiceAccountName; account != "" {
		token = d.kubectl("create", "token", account, "--namespace", deployment.Namespace)
	}
	require.NoError(d, plane.writeKubeconfig(kubeconfig, newLink(d, pod.host).address, token))
	for _, container := range slices.Backward(pod.Spec.Containers) { // an extender first, to save kube-scheduler's back-off
		pod.run(d, container, folder)
	}
	return pod
}

func (pod *deployed) run(tb testing.TB, container corev1.Container, folder string) {
	tb.Helper()
	words := slices.Concat(container.Command, container.Args)
	for _, mount := range container.VolumeMounts {
		for i := range words {
			words[i] = strings.Replace(words[i], "="+mount.MountPath, "="+filepath.Join(folder, mount.Name, mount.SubPath), 1)
		}
	}
	own := []string{"--kubeconfig", filepath.Join(folder, "kubeconfig"), "--http_bind", pod.address, "--metrics-bind-address", pod.metrics}
	switch words[0] {
	case "kube-scheduler":
		words[0], own = filepath.Join(plane.bin, words[0]), []string{"--secure-port=0"}
	case "accelfit-scheduler":
		words[0] = plane.scheduler
		pod.host, _ = os.Hostname() // a link has read it already
	default:
		require.Contains(tb, []string{"accelfit-extender", "scheduler"}, words[0])
		words[0], own = plane.extender, append(own, "--leader-elect-host", pod.host)
	}
	p := startFor(tb, append(words, own...)...)
	pod.processes = append(pod.processes, p)
	await(tb, "the pod is ready", func() bool { return p.ended() || strings.HasPrefix(pod.get("https://"+pod.address+"/readyz"), "ok") })
	require.False(tb, p.ended(), "container %s has stopped", container.Name)
}

// get checks no certificate, like the kubelet's probes. It returns the body, or the error.
func (*deployed) get(url string) string {
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}, Timeout: patience}
	response, err := client.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return cmp.Or(string(body), fmt.Sprint(err))
}

func (pod *deployed) reports(line string) bool {
	return strings.Contains(pod.get("http://"+pod.metrics+"/metrics"), "\n"+line+"\n")
}

func (d *deployments) kubectl(args ...string) string {
	d.Helper()
	out, err := plane.kubectl(args...)
	require.NoError(d, err)
	return out
}
