package admission

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// patch is a JSON Patch. It names each change, so that fields of a newer Kubernetes than this build knows are kept.
type patch []operation

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func add[T string | map[string]string | corev1.ResourceList | corev1.EnvVar | []corev1.EnvVar](p *patch, path string, value T) {
	text, _ := json.Marshal(value) // these types always encode
	*p = append(*p, operation{"add", path, text})
}

func (p *patch) remove(path string) { *p = append(*p, operation{Op: "remove", Path: path}) }

func escape(key string) string { return strings.NewReplacer("~", "~0", "/", "~1").Replace(key) }
