package admission

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/internal/input/deviceconfig"
)

const chip = `{commonWord: Ascend910B3, resourceName: huawei.com/Ascend910B3, memoryAllocatable: 65536, overwriteEnv: true, runtimeClassName: ascend}`

const config = `
nvidia: {overwriteEnv: true, runtimeClassName: nvidia, gpuCorePolicy: force}
vnpus: {configs: [` + chip + `]}`

func newWebhook(tb testing.TB, deviceConfig string) *Webhook {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "config.yaml")
	require.NoError(tb, os.WriteFile(path, []byte(cmp.Or(deviceConfig, "nvidia: {}")), 0o600))
	codec, err := deviceconfig.Load(path)
	require.NoError(tb, err)
	return &Webhook{Codec: codec, SchedulerName: "hami", OverwriteDefault: true}
}

func creation(pod []byte) *admissionv1.AdmissionRequest {
	return &admissionv1.AdmissionRequest{UID: "1", Operation: admissionv1.Create, Kind: metav1.GroupVersionKind{Kind: "Pod"},
		Namespace: "team-a", Object: runtime.RawExtension{Raw: pod}}
}

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	out, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return out
}

// admit returns the pod as the API server would store it.
func admit(t *testing.T, w *Webhook, pod []byte) []byte {
	t.Helper()
	response := w.Admit(creation(pod))
	require.True(t, response.Allowed, "%v", response.Result)
	if response.Patch == nil {
		return pod
	}
	changes, err := jsonpatch.DecodePatch(response.Patch)
	require.NoError(t, err)
	pod, err = changes.Apply(pod)
	require.NoError(t, err)
	return pod
}

func TestAdmit(t *testing.T) {
	for _, tt := range []struct{ name, config, pod, want string }{
		{name: "a pod without cards is untouched", pod: `spec: {nodeName: a, containers: [{name: a, securityContext: {privileged: true}}]}`},
		{name: "another scheduler's pod is untouched", pod: `spec: {schedulerName: volcano, containers: [{name: a, resources: {limits: {nvidia.com/gpumem: "1"}}}]}`},
		{name: "memory alone gets a count, and unknown fields stay",
			pod:  `spec: {schedulerName: default-scheduler, novel: 1, containers: [{name: a, resources: {limits: {cpu: "1", nvidia.com/gpumem: "1"}}}]}`,
			want: `spec: {schedulerName: hami, novel: 1, containers: [{name: a, resources: {limits: {cpu: "1", nvidia.com/gpumem: "1", nvidia.com/gpu: "1"}}}]}`},
		{name: "an init container's whole card gets all its cores",
			pod:  `spec: {initContainers: [{name: a, resources: {limits: {nvidia.com/gpu: "2"}}}], containers: [{name: b}]}`,
			want: `spec: {schedulerName: hami, initContainers: [{name: a, resources: {limits: {nvidia.com/gpu: "2", nvidia.com/gpucores: "100"}}}], containers: [{name: b}]}`},
		{name: "a maker's default goes into a new map of annotations", pod: `{metadata: {name: p}, spec: {containers: [{name: a, resources: {limits: {metax-tech.com/sgpu: "1"}}}]}}`,
			want: `{metadata: {name: p, annotations: {metax-tech.com/sgpu-qos-policy: best-effort}},
				spec: {schedulerName: hami, containers: [{name: a, resources: {limits: {metax-tech.com/sgpu: "1"}}}]}}`},
		{name: "or beside the pod's own", pod: `{metadata: {annotations: {own: kept}}, spec: {containers: [{name: a, resources: {limits: {metax-tech.com/sgpu: "1"}}}]}}`,
			want: `{metadata: {annotations: {own: kept, metax-tech.com/sgpu-qos-policy: best-effort}},
				spec: {schedulerName: hami, containers: [{name: a, resources: {limits: {metax-tech.com/sgpu: "1"}}}]}}`},
		{name: "a placement is dropped from any pod",
			pod: `{metadata: {labels: {hami.io/vgpu-node: a}, annotations: {own: kept, hami.io/bind-phase: success, hami.io/vgpu-devices-allocated: x}},
				spec: {schedulerName: volcano}}`,
			want: `{metadata: {labels: {}, annotations: {own: kept}}, spec: {schedulerName: volcano}}`},
		{name: "NVIDIA's runtime is set up, and the other containers see no card", config: config,
			pod: `spec: {containers: [{name: a, env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]},
				{name: b, resources: {limits: {nvidia.com/gpu: "1", nvidia.com/gpumem: "1", nvidia.com/priority: "0"}}}]}`,
			want: `spec: {schedulerName: hami, runtimeClassName: nvidia, containers: [
				{name: a, env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}, {name: NVIDIA_VISIBLE_DEVICES, value: none}, {name: ASCEND_VISIBLE_DEVICES}]},
				{name: b, resources: {limits: {nvidia.com/gpu: "1", nvidia.com/gpumem: "1", nvidia.com/priority: "0"}},
				env: [{name: CUDA_TASK_PRIORITY, value: "0"}, {name: GPU_CORE_UTILIZATION_POLICY, value: force}, {name: ASCEND_VISIBLE_DEVICES}]}]}`},
		{name: "Ascend's runtime is read from an older chart's ConfigMap",
			config: "data:\n  device-config.yaml: |\n    vnpus: [" + chip + "]",
			pod:    `spec: {containers: [{name: a, resources: {limits: {huawei.com/Ascend910B3: "1"}}}]}`,
			want:   `spec: {schedulerName: hami, runtimeClassName: ascend, containers: [{name: a, resources: {limits: {huawei.com/Ascend910B3: "1"}}}]}`},
		{name: "Ascend's memory is rounded up to a template, in the request too", config: "vnpus: {hamiVnpuCore: false}",
			pod: `spec: {containers: [{name: a, resources: {limits: {huawei.com/Ascend910B3: "1", huawei.com/Ascend910B3-memory: 1k},
				requests: {huawei.com/Ascend910B3-memory: 1k}}}]}`,
			want: `spec: {schedulerName: hami, containers: [{name: a, resources: {limits: {huawei.com/Ascend910B3: "1", huawei.com/Ascend910B3-memory: "16384"},
				requests: {huawei.com/Ascend910B3-memory: "16384"}}}]}`},
		{name: "a pod whose cards are not configured is untouched", pod: `spec: {containers: [{name: a, resources: {limits: {huawei.com/Ascend910: "1"}}}]}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			w, flat := newWebhook(t, tt.config), strings.NewReplacer("\n", " ", "\t", "")
			got := admit(t, w, toJSON(t, flat.Replace(tt.pod)))
			assert.JSONEq(t, string(toJSON(t, flat.Replace(cmp.Or(tt.want, tt.pod)))), string(got))
			assert.Nil(t, w.Admit(creation(got)).Patch, "a second review changes nothing")
		})
	}
}

func TestRefuse(t *testing.T) {
	const asks = `{name: a, resources: {limits: {nvidia.com/gpu: "1"}}}`
	for pod, cause := range map[string]string{
		`spec: {nodeName: a, containers: [` + asks + `]}`:                                                                    "spec.nodeName is set",
		`spec: {initContainers: [{name: root, securityContext: {privileged: true}}], containers: [` + asks + `]}`:            "container root is privileged",
		`{metadata: {generateName: job-}, spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpucores: 101}}}]}}`: "pod team-a/job-: spec.containers[0].resources.limits[nvidia.com/gpucores] is",
		`spec: 1`: "the pod cannot be read",
	} {
		response := newWebhook(t, "").Admit(creation(toJSON(t, pod)))
		require.False(t, response.Allowed, pod)
		assert.Contains(t, response.Result.Message, cause)
	}
}

func TestOnlyCreationIsReviewed(t *testing.T) {
	update := creation(toJSON(t, `metadata: {annotations: {hami.io/bind-phase: success}}`))
	update.Operation = admissionv1.Update
	assert.Equal(t, &admissionv1.AdmissionResponse{UID: "1", Allowed: true}, newWebhook(t, "").Admit(update))
}

func FuzzAdmit(f *testing.F) {
	f.Add([]byte(`{"metadata":{"annotations":{"hami.io/vgpu-node":"a"}},"spec":{"containers":[{"name":"a","resources":{"limits":{"nvidia.com/gpumem":"1"}}}]}}`))
	w := newWebhook(f, config)
	f.Fuzz(func(t *testing.T, pod []byte) {
		response := w.Admit(creation(pod))
		assert.Equal(t, response.Allowed, response.Result == nil)
		assert.True(t, response.Patch == nil || json.Valid(response.Patch))
	})
}
