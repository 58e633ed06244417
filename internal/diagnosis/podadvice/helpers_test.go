package podadvice_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
	"github.com/accelfit/accelfit/internal/testkit/testseed"
)

func TestMain(m *testing.M) { testseed.Main(m) }

type amounts = map[string]string

// manifest is a pod as JSON has it, so that patches are applied by an outside implementation of RFC 6902.
type manifest struct {
	Metadata struct{ Annotations amounts }
	Spec     struct {
		InitContainers, Containers []struct {
			Name      string
			Resources struct{ Limits, Requests amounts }
		}
		Resources struct{ Requests amounts }
		Overhead  amounts
	}
}

func readPod(t require.TestingT, text []byte) hami.Pod {
	var m manifest
	require.NoError(t, json.Unmarshal(text, &m))
	pod := hami.Pod{Key: allocator.Key{Namespace: "team", Name: "new"}, Annotations: m.Metadata.Annotations, Requests: m.Spec.Resources.Requests, Overhead: m.Spec.Overhead}
	for i, c := range slices.Concat(m.Spec.InitContainers, m.Spec.Containers) {
		list := &pod.Containers
		if i < len(m.Spec.InitContainers) {
			list = &pod.InitContainers
		}
		*list = append(*list, hami.Container{Name: c.Name, Limits: c.Resources.Limits, Requests: c.Resources.Requests})
	}
	return pod
}

func toJSON(t require.TestingT, text string) []byte {
	converted, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return converted
}

func patched(t require.TestingT, object []byte, operations []podadvice.Operation) []byte {
	if len(operations) == 0 {
		return object
	}
	text, err := json.Marshal(operations)
	require.NoError(t, err)
	patch, err := jsonpatch.DecodePatch(text)
	require.NoError(t, err)
	object, err = patch.Apply(object)
	require.NoError(t, err, "%s", text)
	return object
}

// pod has one container with these limits, and these annotations if any. Both are the insides of YAML maps.
func pod(limits string, annotations ...string) string {
	metadata := "name: new"
	if len(annotations) > 0 {
		metadata += ", annotations: {" + strings.Join(annotations, ", ") + "}"
	}
	return fmt.Sprintf("{metadata: {%s}, spec: {containers: [{name: main, resources: {limits: {%s}}}]}}", metadata, limits)
}

func node(name string, annotations amounts) hami.Node {
	return hami.Node{Key: allocator.Key{Name: name}, Annotations: annotations, Allocatable: amounts{"cpu": "4", "memory": "8Gi"}}
}

// gpus has cards of 16000 MiB and two slots, called a0, a1 and so on after the node.
func gpus(name string, count int) hami.Node {
	var cards strings.Builder
	for i := range count {
		fmt.Fprintf(&cards, "%s%d,2,16000,100,NVIDIA-Tesla T4,%d,true,%d,hami-core:", name, i, i, i)
	}
	return node(name, amounts{"hami.io/node-nvidia-register": cards.String()})
}

var (
	npuNode = node("a", amounts{"hami.io/node-register-Ascend910B3": `[{"id":"a0","count":4,"devmem":65536,"devcore":20,"type":"Ascend910B3","health":true}]`})
	drsNode = node("a", amounts{"enflame.com/gcu-drs-capacity": `{"devices":[{"index":"0","capacity":6}],"profiles":{"1g.6gb":"0","3g.20gb":"1","6g.40gb":"2"}}`})
)

// holder runs on node a, in the namespace other. Its grant is as in the annotation: ID, kind, MiB and cores.
func holder(name, grant string) hami.Pod {
	fields := strings.Split(grant, ",")
	word := map[string]string{"NVIDIA": "vgpu", "Enflame": "enflame-vgpu", "Ascend910B3": "Ascend910B3"}[fields[1]]
	return hami.Pod{Key: allocator.Key{Namespace: "other", Name: name}, NodeName: "a",
		Annotations: amounts{"hami.io/" + word + "-devices-allocated": grant + ":;"},
		Containers:  []hami.Container{{Name: "main", Limits: amounts{"nvidia.com/gpumem": fields[2], "nvidia.com/gpucores": fields[3]}}}}
}

type world struct {
	nodes  []hami.Node
	pods   []hami.Pod
	quota  amounts
	config func(*hami.Config)
	policy allocator.Policy
}

func of(n hami.Node, pods ...hami.Pod) world { return world{nodes: []hami.Node{n}, pods: pods} }

func (w world) query(t require.TestingT, object []byte, evicted ...string) podadvice.Query {
	config := hami.DefaultConfig()
	if w.config != nil {
		w.config(&config)
	}
	codec, err := hami.NewCodec(config)
	require.NoError(t, err)
	cluster, err := hami.NewCluster(codec, allocator.WithPolicy(w.policy))
	require.NoError(t, err)
	q := podadvice.Query{Codec: codec, Engine: cluster.Engine(), Pod: readPod(t, object)}
	for _, n := range w.nodes {
		require.NoError(t, cluster.SetNode(n))
		q.Nodes = append(q.Nodes, n.Key)
	}
	for _, p := range w.pods {
		if !slices.Contains(evicted, p.Key.String()) {
			require.NoError(t, cluster.SetPod(p))
		}
	}
	require.NoError(t, cluster.SetQuota(hami.Quota{Key: allocator.Key{Namespace: "team", Name: "cap"}, Hard: w.quota}))
	return q
}

func (w world) fits(t require.TestingT, object []byte, evicted ...string) bool {
	q := w.query(t, object, evicted...)
	request, err := q.Codec.Request(q.Pod)
	if err == nil {
		_, err = q.Engine.Plan(request)
	}
	return err == nil
}

// advise checks that each patch, and each list of evictions, is enough by itself.
func (w world) advise(t require.TestingT, object []byte) (podadvice.Result, error) {
	q := w.query(t, object)
	result, err := podadvice.Find(context.Background(), q)
	require.Equal(t, readPod(t, object), q.Pod, "the caller's pod was changed")
	for _, a := range result.Advice {
		require.False(t, a.Patch != nil && a.Evict != nil, a.Text)
		if a.Patch != nil || a.Evict != nil {
			require.True(t, w.fits(t, patched(t, object, a.Patch), a.Evict...), a.Text)
		}
	}
	return result, err
}
