//go:build e2e && linux

package e2e

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
)

const (
	ours, hamis           = "accelfit-scheduler.kube-system.svc", "hami-scheduler.kube-system.svc"
	trialName, hamisName  = "accelfit-scheduler", "hami-scheduler"
	installHAMi           = "helm install hami hami-charts/hami -n kube-system --set devices.nvidia.gpuCorePolicy=force,scheduler.defaultSchedulerPolicy.gpuSchedulerPolicy=binpack"
	upgradeHAMi           = "helm upgrade hami hami-charts/hami -n kube-system --reuse-values --set "
	installOurs, keepOurs = "helm install accelfit kube/chart ", "helm upgrade accelfit kube/chart -n kube-system --reuse-values --set "
)

// operator types the commands of docs/kubernetes.md, in a folder that has what they name.
type operator struct {
	*deployments
	folder, pool string
	// commands are by heading, and unrun has the headings that have not been followed.
	commands map[string][]string
	unrun    map[string]bool
	hamisCA  []byte
	placed   texts
}

// newOperator uses the stand-in for HAMi's chart, or a copy of the real one that $ACCELFIT_HAMI_CHART names. That one's jobs must be turned off.
func newOperator(t *testing.T, given ...*corev1.Node) *operator {
	t.Helper()
	o := &operator{deployments: newDeployments(t, given...), folder: t.TempDir(), commands: map[string][]string{}, unrun: map[string]bool{}, placed: texts{}}
	for to, from := range (texts{"kube/chart": "../chart", "kube/deploy": "../deploy", "hami-charts/hami": cmp.Or(os.Getenv("ACCELFIT_HAMI_CHART"), "testdata/hami")}) {
		require.NoError(t, os.CopyFS(filepath.Join(o.folder, to), os.DirFS(from)))
	}
	manual, err := os.ReadFile("../../docs/kubernetes.md")
	require.NoError(t, err)
	var heading string
	for _, match := range regexp.MustCompile("(?ms)^#+ ([^\n]*)$|^```sh\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		heading = cmp.Or(match[1], heading)
		for command := range strings.Lines(strings.ReplaceAll(match[2], "\\\n", "")) {
			if !strings.HasPrefix(command, "docker ") {
				o.commands[heading], o.unrun[heading] = append(o.commands[heading], command), true
			}
		}
	}
	var key []byte
	o.hamisCA, key, err = cert.GenerateSelfSignedCertKey(hamis, nil, nil)
	require.NoError(t, err)
	o.kubectl("create", "secret", "generic", "hami-scheduler-tls", "--namespace=kube-system", "--from-literal=tls.crt="+string(o.hamisCA), "--from-literal=tls.key="+string(key))
	o.kubectl("create", "namespace", "team-a")
	return o
}

func (o *operator) try(command string) (string, error) {
	shell := exec.Command("sh", "-c", command)
	shell.Dir, shell.Env = o.folder, []string{"PATH=" + plane.bin + ":" + os.Getenv("PATH"), "HOME=" + o.folder,
		"KUBECONFIG=" + filepath.Join(plane.dir, "admin"), "IMAGE=example.com/accelfit", "POOL=" + o.pool}
	return output(shell)
}

// run returns what the last command printed. After each, it does what the cluster's controllers and HAMi's certificate job would.
func (o *operator) run(commands ...string) (out string) {
	o.Helper()
	for _, command := range commands {
		var err error
		out, err = o.try(command)
		require.NoError(o, err)
		patch := fmt.Sprintf(`[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":%q}]`, base64.StdEncoding.EncodeToString(o.hamisCA))
		admin.Patch(types.JSONPatchType).AbsPath("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/hami-webhook").Body([]byte(patch)).Do(o.Context()) // there may be none
		o.rollOut()
	}
	return out
}

func (o *operator) follow(heading string) string {
	o.Helper()
	o.Log(heading)
	require.NotEmpty(o, o.commands[heading])
	delete(o.unrun, heading)
	return o.run(o.commands[heading]...)
}

func (o *operator) isRefused(command, why string) {
	o.Helper()
	_, err := o.try(command)
	require.ErrorContains(o, err, why)
}

// namingNoScheduler is a pod as a user writes it.
func namingNoScheduler(namespace string) *corev1.Pod {
	pod := gpuPod("", 1000)
	pod.Namespace, pod.GenerateName, pod.Spec.SchedulerName = namespace, "pod-", ""
	return pod
}

// schedulerOf is the one that admission gives a new pod of the namespace, or the error.
func (o *operator) schedulerOf(namespace string) string {
	admitted, err := pods(namespace).Create(o.Context(), namingNoScheduler(namespace), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return err.Error()
	}
	return admitted.Spec.SchedulerName
}

func (o *operator) submit(namespace, node, scheduler string) *corev1.Pod {
	o.Helper()
	await(o, "admission names "+scheduler, func() bool { return o.schedulerOf(namespace) == scheduler })
	return o.create(onNode(node, namingNoScheduler(namespace)))
}

// places checks that the Deployment's pod binds a pod on each node, and that all placed before are counted by it and unchanged.
func (o *operator) places(host, scheduler, namespace string, nodes ...string) {
	o.Helper()
	await(o, host+" leads", func() bool { return o.pod(host).reports("accelfit_leader 1") })
	for _, node := range nodes {
		pod := o.awaitPod(o.submit(namespace, node, scheduler), "started", isStarted)
		o.awaitEvents(pod, "BindingSucceed", 1)
		o.placed[pod.Name] = pod.Annotations[allocatedKey]
		held := 0
		for _, grant := range o.placed {
			if strings.HasPrefix(grant, node+"-0,") {
				held += 1000 << 20
			}
		}
		assert.True(o, o.pod(host).reports(fmt.Sprintf(`accelfit_card_memory_bytes{kind="NVIDIA",node=%q,state="allocated"} %g`, node, float64(held))), node)
	}
	now := texts{}
	for _, pod := range o.list() {
		now[pod.Name] = pod.Annotations[allocatedKey]
	}
	assert.Equal(o, o.placed, now)
	assert.True(o, o.pod(host).reports("accelfit_foreign_placements_total 0"))
}

func (o *operator) keepsOff(namespace, node, scheduler string) *corev1.Pod {
	o.Helper()
	pod := o.submit(namespace, node, scheduler)
	o.awaitMessage(pod, "FilteringFailed", "node unregistered("+node+")")
	return pod
}

// isRestricted holds our pod to the Pod Security Standard of that name, and its account to its own work.
func (o *operator) isRestricted(lease string) {
	o.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Spec: o.pod(ours).Spec}
	_, err := pods("restricted").Create(o.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	require.NoError(o, err)
	may := o.kubectl("auth", "can-i", "--list", "--namespace=kube-system", "--as=system:serviceaccount:kube-system:accelfit-scheduler")
	assert.NotRegexp(o, `(?m)^(secrets|\*)`, may)
	assert.Equal(o, []string{"[" + lease + "]"}, regexp.MustCompile(`\[\w+-scheduler\]`).FindAllString(strings.ReplaceAll(may, "[kube-scheduler]", ""), -1))
}

func TestTheManual(t *testing.T) {
	var given []*corev1.Node
	for _, name := range []string{"a", "b", "c"} {
		given = append(given, gpuNode(name, 1))
		given[len(given)-1].Labels["pool"] = name
	}
	o := newOperator(t, given...)
	o.startPlugin()
	o.run("kubectl create namespace restricted", "kubectl label namespace restricted pod-security.kubernetes.io/enforce=restricted")

	o.follow("Without helm")
	o.places("accelfit-scheduler.accelfit.svc", hamisName, "default", "a")
	o.run("kubectl delete -k kube/deploy --wait=false")

	o.isRefused(installOurs+"-n kube-system", "has no ConfigMap hami-scheduler-device")
	o.follow("Install")
	require.Nil(t, o.pod(hamis))
	o.places(ours, hamisName, "default", "b")
	o.isRestricted(hamisName)
	o.run("helm uninstall accelfit hami -n kube-system")

	o.run(installHAMi + ",scheduler.leaderElect=false,global.managedNodeSelectorEnable=true")
	o.isRefused(installOurs+"-n kube-system", "does not hold the lease kube-system/hami-scheduler")
	o.isRefused(installOurs+"-n kube-system --set trial=true", "would decide for the trial's nodes too")
	o.isRefused(upgradeHAMi+"scheduler.leaderElect=true && "+installOurs+"-n kube-system", "wait for its rollout")
	o.rollOut()
	o.isRefused(installOurs+"-n team-a --set deviceConfigMap=", "does not hold the lease team-a/hami-scheduler")
	o.places(hamis, hamisName, "team-a", "a")
	const pluginsVersion = "kubectl get daemonset hami-device-plugin -n kube-system -o jsonpath={.metadata.generation}"
	before, pluginsBefore := o.pod(hamis).Spec, o.run(pluginsVersion)
	moveBack := func() {
		o.follow("Move back")
		require.Nil(t, o.pod(ours))
		require.Equal(t, before, o.pod(hamis).Spec)
		assert.Equal(t, pluginsBefore, o.run(pluginsVersion), "the device plugins have been restarted")
		o.places(hamis, hamisName, "team-a", "a", "b", "c")
	}

	o.follow("Move from HAMi")
	o.isRefused(upgradeHAMi+"scheduler.nodeLabelSelector.accelfit/scheduler=hami && "+installOurs+"-n kube-system --set trial=true", "wait for its rollout")
	o.pool = "pool=a"
	o.follow("Start a trial")
	o.places(ours, trialName, "team-a", "a")
	o.places(hamis, hamisName, "default", "b")
	o.delete(o.keepsOff("default", "a", hamisName))
	o.isRestricted(trialName)
	waiting := o.keepsOff("team-a", "c", trialName)
	assert.Contains(t, waiting.Spec.Containers[0].Env, corev1.EnvVar{Name: "GPU_CORE_UTILIZATION_POLICY", Value: "force"}, "HAMi's ConfigMap is read")
	o.delete(waiting)

	const certificate = "kubectl get secret accelfit-scheduler-tls -n kube-system -o jsonpath={.data}"
	first := o.run(certificate)
	assert.Equal(t, first, o.run(keepOurs+"frontEnd=extender", certificate))
	o.isRestricted(trialName)
	o.pool = "pool=b"
	o.follow("Add nodes to the trial")
	o.places(ours, trialName, "team-a", "a", "b")
	o.places(hamis, hamisName, "default", "c")
	waiting = o.keepsOff("team-a", "c", trialName)
	assert.Regexp(t, `^NAMESPACE.*\nteam-a +`+waiting.Name+`.*$`, o.follow("End the trial"))
	o.delete(waiting)
	moveBack()

	o.follow("Start a trial")
	o.places(ours, trialName, "team-a", "b")
	assert.Empty(t, o.follow("End the trial"))
	delete(o.unrun, "Move everything")
	steps := o.commands["Move everything"]
	_, err := o.try(steps[0])
	require.NoError(t, err)
	assert.Equal(t, hamisName, o.schedulerOf("default"), "the trial's pod still runs, and the API server has a connection to it")
	o.rollOut()
	o.run(steps[1 : len(steps)-1]...)
	o.places(hamis, hamisName, "team-a", "a")
	assert.True(t, o.pod(ours).reports("accelfit_leader 0"), "HAMi still holds the lease")
	o.run(steps[len(steps)-1])
	require.Nil(t, o.pod(hamis))
	o.places(ours, hamisName, "default", "a", "b", "c")
	o.isRestricted(hamisName)
	moveBack()
	assert.Empty(t, o.unrun)
}
