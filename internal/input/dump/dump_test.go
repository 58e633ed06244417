package dump

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

const fullPod = `
kind: Pod
metadata: {name: 7, uid: u, annotations: {a: true, kubectl.kubernetes.io/last-applied-configuration: long}}
spec:
  nodeName: n
  priority: "5"
  overhead: {cpu: 0.5}
  resources: {requests: {memory: 1Gi}}
  initContainers: [{name: setup}, {name: proxy, restartPolicy: Always}]
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}, requests: {cpu: 100m}}}]
status:
  phase: Running
  initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 0}}}, {name: proxy, state: {running: {}}}]
`

func read(t *testing.T, text string) *Dump {
	t.Helper()
	d := &Dump{}
	require.NoError(t, d.Read("in", strings.NewReader(text)))
	return d
}

func TestPod(t *testing.T) {
	assert.Equal(t, hami.Pod{
		Key: allocator.Key{Namespace: "default", Name: "7"}, UID: "u", Annotations: map[string]string{"a": "true"},
		NodeName: "n", Phase: "Running", Priority: 5, InitEnded: true,
		InitContainers: []hami.Container{{Name: "setup"}, {Name: "proxy", Sidecar: true}},
		Containers:     []hami.Container{{Name: "main", Limits: map[string]string{"nvidia.com/gpu": "1"}, Requests: map[string]string{"cpu": "100m"}}},
		Requests:       map[string]string{"memory": "1Gi"}, Overhead: map[string]string{"cpu": "0.5"},
	}, read(t, fullPod).Pods[0].Pod)
	assert.False(t, read(t, strings.Replace(fullPod, "exitCode: 0", "exitCode: 1", 1)).Pods[0].InitEnded)
	assert.ErrorContains(t, read(t, strings.Replace(fullPod, `"5"`, "high", 1)).Pods[0].Fault, `pod default/7: spec.priority is "high"`)
}

func TestItemsTakeTheKindOfTheirList(t *testing.T) {
	d := read(t, `{"items": [{"metadata": {"name": "n"}}], "kind": "NodeList"} {"kind": "PodList", "items": [{"metadata": {"name": "p"}}]}`)
	require.Len(t, d.Nodes, 1)
	require.Len(t, d.Pods, 1)
	assert.Equal(t, "pod default/p", d.Pods[0].Title())
}

func TestKindsOfOtherGroupsAreCounted(t *testing.T) {
	d := read(t, `[{"apiVersion": "longhorn.io/v1beta2", "kind": "Node", "metadata": {"name": "n"}, "spec": {"taints": 1}},
		{"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": "j"}, "spec": {"tasks": []}}]`)
	assert.Equal(t, map[string]int{"Node": 1, "Job": 1}, d.Others)
	assert.Empty(t, d.Nodes)
	assert.Empty(t, d.Pods)
}

func TestRefusals(t *testing.T) {
	for input, want := range map[string]string{
		"# nothing\n":                             "in: it is empty",
		"items:\n- kind: Service\n":               "is the file cut short?",
		"a: b\n":                                  "in: line 1: an object has no kind",
		"- metadata: {name: a}\n":                 "in: line 1: an object has no kind",
		"items:\n- kind: Pod\n- kind: Node\n":     "in: line 2: a Pod has no metadata.name",
		"kind: Train\nspec: {needs: a.com/gpu}\n": "in: line 1: a Train has no metadata.name",
		"kind: PodGroup\nspec: {minMember: 3}\n":  "in: line 1: a PodGroup has no metadata.name",
		"kind: PriorityClass\nvalue: 3\n":         "in: line 1: a PriorityClass has no metadata.name",
		"\nkind: Node.\n":                         `in: line 2: kind is "Node."`,
		"kind: List\nitems: [{kind: List}]":       "a List is nested in a List",
		"kind: List\nitems: [{kind: NodeList}]":   "a List is nested in a List",
	} {
		require.ErrorContains(t, new(Dump).Read("in", strings.NewReader(input)), want)
	}
	full := &Dump{objects: maxObjects - 1}
	require.NoError(t, full.Read("in", strings.NewReader(fullPod)))
	assert.ErrorContains(t, full.Read("in", strings.NewReader(fullPod)), "over 500000 objects")
}

func TestASourceOverTheLimitIsRefused(t *testing.T) {
	_, err := (&bounded{strings.NewReader("ab"), maxSourceBytes - 1, func(int64) {}}).Read(make([]byte, 2))
	require.ErrorIs(t, err, errTooLarge)

	path := filepath.Join(t.TempDir(), "sparse.yaml")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, maxSourceBytes+1))
	assert.ErrorIs(t, new(Dump).ReadPath(path), errTooLarge)
}

func FuzzRead(f *testing.F) {
	f.Add(fullPod)
	f.Add("$ kubectl get no\napiVersion: v1\nitems:\n- kind: Node\n  metadata: {name: n}\n  spec: {taints: [{key: a}]}\nkind: List\n")
	f.Add(`{"items": [{"kind": "CronJob", "metadata": {"name": "c"}, "spec": {"jobTemplate": {"spec": {"template": {}}}}}], "kind": "List"}`)
	f.Add("kind: ResourceQuota\nmetadata: &m {name: q}\nspec: {hard: {<<: *m}}\n---\n")
	f.Fuzz(func(t *testing.T, input string) {
		var d Dump
		if err := d.Read("in", strings.NewReader(input)); err != nil {
			require.Regexp(t, "^in: ", err.Error())
			return
		}
		held := len(d.Nodes) + len(d.Pods) + len(d.Quotas)
		require.NoError(t, d.Read("in", strings.NewReader(input)))
		if !strings.Contains(strings.ToLower(input), "generatename") { // each use of one makes another object
			require.Equal(t, held, len(d.Nodes)+len(d.Pods)+len(d.Quotas), "an object given twice counts once")
		}
		for _, p := range d.Pods {
			require.NotEmpty(t, p.Key.Name)
		}
	})
}

func TestDescribeOutputIsNamed(t *testing.T) {
	const described = "Name:               rig-7\nRoles:              <none>\nAnnotations:        a: b\n                    c: d:\n"
	for _, text := range []string{described, "$ kubectl describe node\r\n" + described, "```\nName:\tp\n```"} {
		err := new(Dump).Read("file", strings.NewReader(text))
		require.ErrorContains(t, err, "this is the output of kubectl describe")
		require.ErrorContains(t, err, "kubectl get nodes,pods,resourcequotas -A -o yaml")
	}
}
