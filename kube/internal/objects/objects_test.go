package objects

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/dump"
)

// readBoth reads one object's text as an informer would have it, and as the command does.
func readBoth[T any](t *testing.T, text string) (*T, *dump.Dump) {
	t.Helper()
	object, d := new(T), &dump.Dump{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), object))
	require.NoError(t, d.Read("text", strings.NewReader(text)))
	return object, d
}

func TestAPodIsReadAsTheCommandReadsIt(t *testing.T) {
	pod, d := readBoth[corev1.Pod](t, `
kind: Pod
metadata: {namespace: team-a, name: train, uid: "1", annotations: {a: b}}
spec:
  nodeName: gpu-1
  schedulerName: ours
  priority: 7
  overhead: {cpu: 250m}
  resources: {requests: {memory: 2Gi}}
  initContainers: [{name: proxy, restartPolicy: Always}, {name: fetch, securityContext: {privileged: true}}]
  containers: [{name: main, resources: {requests: {cpu: 1}, limits: {cpu: 2, nvidia.com/gpumem: 8k}}}]
status:
  phase: Running
  initContainerStatuses: [{name: proxy, state: {running: {}}}, {name: fetch, state: {terminated: {exitCode: 0}}}]`)
	want := d.Pods[0].Pod
	require.True(t, want.InitEnded)
	assert.Equal(t, want, Pod(pod))
	assert.Equal(t, want, Pod(Trim(pod)))
}

func TestANodeIsReadAsTheCommandReadsIt(t *testing.T) {
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(t, err)
	node, d := readBoth[corev1.Node](t, `
kind: Node
metadata: {name: gpu-1, labels: {a: b}, annotations: {hami.io/node-nvidia-register: "[]"}}
status: {capacity: {enflame.com/gcu: 1}, allocatable: {cpu: 7500m, memory: 16Gi, nvidia.com/gpu: 0}}`)
	assert.Equal(t, d.Nodes[0].Node, Node(codec, node))

	for _, key := range []string{"hami.io/mutex.lock", "cambricon.com/dsmlu.lock", "hami.io/node-handshake", "hami.io/node-handshake-Ascend910B3"} {
		node.Annotations[key] = "new"
		assert.Equal(t, d.Nodes[0].Node, Node(codec, node), "%s is no change to the node", key)
	}
}
