package hami_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/hami"
)

func TestAdmissionGivesEachContainerItsMakersDefaults(t *testing.T) {
	config := hami.DefaultConfig()
	config.NVIDIA.OverwriteEnv, config.NVIDIA.RuntimeClassName, config.NVIDIA.GPUCorePolicy = true, "nvidia", "force"
	for i := range config.Ascend.Chips {
		config.Ascend.Chips[i].OverwriteEnv, config.Ascend.Chips[i].RuntimeClassName = true, "ascend"
	}
	custom, err := hami.NewCodec(config)
	require.NoError(t, err)
	pod := podWith(text{npu: "1"}, nil)
	pod.InitContainers = []hami.Container{container("idle", nil), container("whole", text{gpuPercent: "100", "nvidia.com/priority": "0"})}

	got, err := hami.Webhook{Codec: custom, SchedulerName: "ours"}.Admit(pod)
	require.NoError(t, err)
	noGPU, noNPU := hami.EnvVar{Name: "NVIDIA_VISIBLE_DEVICES", Value: "none"}, hami.EnvVar{Name: "ASCEND_VISIBLE_DEVICES"}
	assert.Equal(t, hami.Admission{SchedulerName: "ours", RuntimeClass: "nvidia", Containers: []hami.Additions{
		{Env: []hami.EnvVar{noGPU, noNPU}},
		{Limits: text{gpu: "1", gpuCores: "100"},
			Env: []hami.EnvVar{{Name: "CUDA_TASK_PRIORITY", Value: "0"}, {Name: "GPU_CORE_UTILIZATION_POLICY", Value: "force"}, noNPU}},
		{Limits: text{npu + "-memory": "65536"}, Env: []hami.EnvVar{noGPU}}, // one kind of chip is enough to keep the others from hiding it
	}}, got)
}

func TestAdmissionRefusesOnlyPodsThatItServes(t *testing.T) {
	for want, spoil := range map[string]func(*hami.Pod){
		"spec.nodeName is set":         func(p *hami.Pod) { p.NodeName = "node-a" },
		"container root is privileged": func(p *hami.Pod) { p.InitContainers = []hami.Container{{Name: "root", Privileged: true}} },
	} {
		for _, tt := range []struct {
			scheduler          string
			limits             text
			overwrite, refused bool
		}{
			{"", text{gpu: "1"}, false, true},
			{"ours", text{gpu: "1"}, false, true},
			{"default-scheduler", text{gpu: "1"}, true, true},
			{"default-scheduler", text{gpu: "1"}, false, false},
			{"volcano", text{gpu: "1"}, true, false},
			{"ours", nil, true, false},
		} {
			pod := podWith(tt.limits, nil)
			pod.SchedulerName = tt.scheduler
			spoil(&pod)
			got, err := hami.Webhook{Codec: codec, SchedulerName: "ours", OverwriteDefault: tt.overwrite}.Admit(pod)
			if tt.refused {
				requireInvalid(t, err, "pod default/train: "+want)
			} else {
				require.NoError(t, err, tt)
				assert.Empty(t, got.SchedulerName, tt)
			}
		}
	}
}

func TestAdmissionWritesTheMemoryThatAscendCharges(t *testing.T) {
	const memory = npu + "-memory"
	soft := text{"huawei.com/vnpu-mode": "hami-core"}
	for name, tt := range map[string]struct{ limits, annotations, want text }{
		"none is the whole chip":          {text{npu: "2"}, nil, text{memory: "65536"}},
		"it is rounded up to a template":  {text{npu: "1", memory: "1000"}, nil, text{memory: "16384"}},
		"or past the last, to the chip":   {text{npu: "1", memory: "32769"}, nil, text{memory: "65536"}},
		"a template's own is left":        {text{npu: "1", memory: "16384"}, nil, nil},
		"a soft slice keeps what it asks": {text{npu: "1", memory: "1000"}, soft, nil},
		"and with none takes the chip":    {text{npu: "1"}, soft, text{memory: "65536"}},
	} {
		got, err := hami.Webhook{Codec: codec}.Admit(podWith(tt.limits, tt.annotations))
		require.NoError(t, err, name)
		assert.Equal(t, []hami.Additions{{Limits: tt.want}}, got.Containers, name)
	}
}

func TestAdmissionLeavesCardsThatAreNotConfigured(t *testing.T) {
	pod := podWith(text{"huawei.com/Ascend910": "1"}, nil) // as Huawei's own device plugin serves it
	pod.Containers[0].Privileged = true
	got, err := hami.Webhook{Codec: codec, SchedulerName: "ours"}.Admit(pod)
	require.NoError(t, err)
	assert.Empty(t, got.SchedulerName)
}
