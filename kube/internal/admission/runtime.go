package admission

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// Runtime is the part of HAMi's device configuration that only admission reads.
type Runtime struct {
	NVIDIA struct {
		kindRuntime
		PriorityName string `json:"resourcePriorityName"`
		CorePolicy   string `json:"gpuCorePolicy"`
	} `json:"nvidia"`
	Ascend chipRuntimes `json:"vnpus"`
}

type kindRuntime struct {
	// OverwriteEnv hides the node's cards from containers that ask for none.
	OverwriteEnv bool   `json:"overwriteEnv"`
	Class        string `json:"runtimeClassName"`
}

type chipRuntime struct {
	kindRuntime
	Kind string `json:"commonWord"`
}

type chipRuntimes []chipRuntime

// UnmarshalJSON reads the list under configs, or alone as older charts have it.
func (chips *chipRuntimes) UnmarshalJSON(text []byte) error {
	list := (*[]chipRuntime)(chips)
	if text[0] == '[' {
		return yaml.Unmarshal(text, list)
	}
	return yaml.Unmarshal(text, &struct {
		Configs *[]chipRuntime `json:"configs"`
	}{list})
}

// LoadRuntime reads the file, or the ConfigMap that holds it. An empty path gives the chart's defaults.
func LoadRuntime(path string) (Runtime, error) {
	var file struct {
		Runtime
		Data map[string]string `json:"data"`
	}
	file.NVIDIA.PriorityName = "nvidia.com/priority"
	if path == "" {
		return file.Runtime, nil
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(text, &file)
	}
	if inner, ok := file.Data["device-config.yaml"]; ok && err == nil {
		err = yaml.Unmarshal([]byte(inner), &file.Runtime)
	}
	if err != nil {
		return Runtime{}, fmt.Errorf("%s: %w", path, err)
	}
	return file.Runtime, nil
}

func (r *Runtime) env(c *corev1.Container, demands []allocator.Demand) (env []corev1.EnvVar) {
	set := func(name, value string) { env = append(env, corev1.EnvVar{Name: name, Value: value}) }
	if _, asks := demandFor(demands, nvidia.Kind); asks {
		if priority, ok := c.Resources.Limits[corev1.ResourceName(r.NVIDIA.PriorityName)]; ok {
			set("CUDA_TASK_PRIORITY", strconv.FormatInt(priority.Value(), 10))
		}
		if policy := r.NVIDIA.CorePolicy; policy != "" && policy != "default" {
			set("GPU_CORE_UTILIZATION_POLICY", policy)
		}
	} else if r.NVIDIA.OverwriteEnv {
		set("NVIDIA_VISIBLE_DEVICES", "none")
	}
	if r.Ascend.asked(demands) == nil && slices.ContainsFunc(r.Ascend, func(chip chipRuntime) bool { return chip.OverwriteEnv }) {
		set("ASCEND_VISIBLE_DEVICES", "")
	}
	return env
}

func (r *Runtime) class(demands []allocator.Demand) string {
	if _, asks := demandFor(demands, nvidia.Kind); asks && r.NVIDIA.Class != "" {
		return r.NVIDIA.Class
	}
	if chip := r.Ascend.asked(demands); chip != nil {
		return chip.Class
	}
	return ""
}

func (chips chipRuntimes) asked(demands []allocator.Demand) *chipRuntime {
	for i := range chips {
		if _, asks := demandFor(demands, chips[i].Kind); asks {
			return &chips[i]
		}
	}
	return nil
}
