//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// Each front end starts beside the last and takes over its lease, as in a rolling update. Each is asked for a third of the room, and one pod more.
func TestMoveToThePluginAndBack(t *testing.T) {
	const perStage = 10
	c := newCluster(t, gpuNodes(3, 2)...)
	p := c.startPlugin()
	var last *replica
	placed := texts{}
	for stage, isPlugin := range []bool{false, true, false} {
		underPlugin = isPlugin
		r := c.candidate(fmt.Sprint("host", stage), freeAddress())
		underPlugin = false
		r.startCore().startScheduler().awaitHeld(stage * perStage * burstMiB)
		var batch []*corev1.Pod
		for i := range perStage + stage/2 {
			batch = append(batch, unreviewed(gpuPod(fmt.Sprint("pod-", stage, "-", i), burstMiB)))
		}
		c.createAll(batch[:perStage/2]...)
		if last != nil {
			last.scheduler.signal(syscall.SIGTERM)
		}
		r.awaitCount("accelfit_leader", 1)
		c.createAll(batch[perStage/2:]...)
		p.awaitStarted((stage + 1) * perStage)
		for _, pod := range batch {
			c.awaitDecision(pod)
		}
		r.awaitCount("accelfit_reservations ", 0)
		assert.Equal(t, (stage+1)*perStage, judge(c))
		assert.Equal(t, (stage+1)*perStage*burstMiB, r.heldMiB())
		now := texts{}
		for _, pod := range c.list() {
			now[pod.Name] = pod.Annotations[allocatedKey]
		}
		assert.Subset(t, now, placed, "a running pod has changed")
		last, placed = r, now
	}
}

func TestThePluginsPatchRunsTheCommand(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../deploy")))
	file := filepath.Join(folder, "kustomization.yaml")
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(string(text), "#patches", "patches", 1)), 0o600))
	manifests, err := plane.kubectl("kustomize", folder)
	require.NoError(t, err)
	var deployment appsv1.Deployment
	for manifest := range strings.SplitSeq(manifests, "\n---\n") {
		if strings.Contains(manifest, "\nkind: Deployment\n") {
			require.NoError(t, yaml.UnmarshalStrict([]byte(manifest), &deployment))
		}
	}
	require.Len(t, deployment.Spec.Template.Spec.Containers, 1)
	container := deployment.Spec.Template.Spec.Containers[0]

	c := newCluster(t, gpuNode("n", 1))
	r := c.newReplica()
	words := strings.Fields(strings.NewReplacer("accelfit-scheduler", plane.scheduler, ":8443", r.address, ":9395", freeAddress(),
		"/tls/tls.crt", plane.certFile, "/tls/tls.key", plane.keyFile).Replace(strings.Join(append(container.Command, container.Args...), " ")))
	startFor(t, append(words, "--kubeconfig", r.kubeconfig)...)
	c.awaitPod(c.create(gpuPod("pod", large)), "bound", isBound)
	assert.Equal(t, 1, r.count("accelfit_leader"))
}

func TestTheCommandOpensNoPortUnasked(t *testing.T) {
	c := newCluster(t, gpuNode("n", 1))
	command := startFor(t, plane.scheduler, "--kubeconfig", c.newReplica().kubeconfig, "--secure-port=0", "--leader-elect=false")
	assert.Equal(t, "n-0,NVIDIA,30000,10:;", c.awaitPod(c.create(gpuPod("pod", large)), "bound", isBound).Annotations[allocatedKey])

	own := fmt.Sprint("/proc/", command.cmd.Process.Pid)
	files, err := filepath.Glob(own + "/fd/*")
	require.NoError(t, err)
	sockets := 0
	for _, file := range files {
		target, _ := os.Readlink(file) // it may have been closed
		if inode, isSocket := strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:["); isSocket {
			sockets++
			for _, table := range []string{"/net/tcp", "/net/tcp6"} {
				text, _ := os.ReadFile(own + table) // a machine may lack IPv6
				assert.NotRegexp(t, `:0000 0A( +\S+){5} +`+inode+" ", string(text), "it listens")
			}
		}
	}
	assert.Positive(t, sockets)
}

// The program, its go.mod and its configuration are the manual's.
func TestAnOutsideModuleBuildsAndRunsThePlugin(t *testing.T) {
	manual, err := os.ReadFile("../../docs/plugin.md")
	require.NoError(t, err)
	block := func(language string) string {
		match := regexp.MustCompile("(?s)## In your own kube-scheduler.*?```" + language + "\n(.*?)```").FindSubmatch(manual)
		require.NotNil(t, match, language)
		return string(match[1])
	}
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	sums, err := os.ReadFile("../plugin/go.sum")
	require.NoError(t, err)
	c, folder := newCluster(t, gpuNode("n", 1)), t.TempDir()
	for name, text := range (texts{"main.go": block("go"), "go.sum": string(sums),
		"go.mod":      "module example.com/scheduler\n\ngo 1.24.0\n\n" + strings.ReplaceAll(block("gomod"), "../accelfit", root),
		"config.yaml": block("yaml") + fmt.Sprintf("clientConnection: {kubeconfig: %q}\n", c.newReplica().kubeconfig)}) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	_, err = output(exec.Command("go", "build", "-C", folder, "-mod=mod", "-ldflags=-s -w"))
	require.NoError(t, err)

	run := func(config string) *process {
		return startFor(t, filepath.Join(folder, "scheduler"), "--config", filepath.Join(folder, config), "--secure-port=0")
	}
	good, err := os.ReadFile(filepath.Join(folder, "config.yaml"))
	require.NoError(t, err)
	for complaint, edit := range map[string][2]string{
		"must come first under postFilter and bind": {" bind:", " #bind:"},
		"must come last under filter":               {" bind:", " filter: {enabled: [{name: Accelfit}]}\n      bind:"},
		"would filter or bind pods with cards too":  {"profiles:", "extenders: [{urlPrefix: never-called, bindVerb: bind, managedResources: [{name: nvidia.com/gpu}]}]\nprofiles:"},
		"unknown field":                             {"nodeSchedulerPolicy", "policy"},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, "bad.yaml"), []byte(strings.Replace(string(good), edit[0], edit[1], 1)), 0o600))
		refusing := run("bad.yaml")
		await(t, "it has stopped", refusing.ended)
		assert.Contains(t, refusing.log(), complaint)
	}
	run("config.yaml")
	assert.Equal(t, "n-0,NVIDIA,30000,10:;", c.awaitPod(c.create(gpuPod("pod", large)), "bound", isBound).Annotations[allocatedKey])
}
