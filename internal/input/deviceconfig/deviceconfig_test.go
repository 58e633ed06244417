package deviceconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/hami"
)

func load(t *testing.T, text string) (map[string]hami.Names, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	codec, err := Load(path)
	if err != nil {
		assert.ErrorContains(t, err, path)
		return nil, err
	}
	byKind := map[string]hami.Names{}
	for _, names := range codec.Names() {
		byKind[names.Kind] = names
	}
	return byKind, nil
}

func TestWhatTheFileLeavesOutKeepsItsDefault(t *testing.T) {
	const file = "nvidia:\n  resourceCountName: example.com/gpu\n  deviceSplitCount: 10\nhygon: {resourceCountName: x}\nvnpus: {hamiVnpuCore: true}\n"
	configMap := "kind: ConfigMap\ndata:\n  device-config.yaml: |\n    " + strings.ReplaceAll(file, "\n", "\n    ")
	for _, text := range []string{file, configMap, "```yaml\n" + file + "```\n", "$ cat config.yaml\n" + file, "kind: Service\n---\n" + configMap,
		"\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")} {
		names, err := load(t, text)
		require.NoError(t, err)
		assert.Equal(t, "example.com/gpu", names["NVIDIA"].Count)
		assert.Equal(t, "nvidia.com/gpumem", names["NVIDIA"].Memory)
		assert.Contains(t, names, "Ascend910B3")
	}
}

func TestChipsReplaceTheBuiltInOnes(t *testing.T) {
	const chips = "[{commonWord: Chip, chipName: 310, resourceName: huawei.com/Chip, memoryAllocatable: 1000}]"
	for _, text := range []string{"vnpus: {configs: " + chips + "}", "vnpus: " + chips} {
		names, err := load(t, text)
		require.NoError(t, err)
		assert.Equal(t, "huawei.com/Chip", names["Chip"].Count)
		assert.Empty(t, names["Chip"].Memory)
		assert.NotContains(t, names, "Ascend910B3")
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "no nvidia, vnpus or enflame section",
		"- a":                          "not a mapping of vendors",
		"nvidia: {defaultCores: 101}":  "nvidia.defaultCores is 101, want 0 to 100",
		"nvidia: {defaultCores: many}": "nvidia: defaultCores is text, want a whole number",
		`nvidia: {memoryFactor: "2"}`:  "nvidia: memoryFactor is text, want a whole number, with no quotes",
		"vnpus: {configs: [{chipName: 310, aiCore: 1.5}]}": "vnpus: configs.aiCore is number 1.5, want a whole number",
		"nvidia:\n\tdefaultCores: 1":                       "such as a tab: indent with spaces",
		"nvidia: 3":                                        "nvidia: it is a number, want a mapping",
		"nvidia: {}\n---\nvnpus: {}":                       "it has 2 documents",
		"data: {device-config.yaml: 'a: ['}":               "data[device-config.yaml]: line 1: not valid YAML",
		"nvidia: &a [*a]":                                  "nested over 100 levels deep",
		"a: &a [x,x,x,x,x,x,x,x]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c]\nnvidia: [*d,*d,*d]": "aliases expand",
		strings.Repeat("#", maxBytes+1): "over 1 MiB",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, want)
	}
	_, err := Load(filepath.Join(t.TempDir(), "missing.yaml"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func FuzzRead(f *testing.F) {
	f.Add("nvidia:\n  resourceCountName: example.com/gpu\n  memoryFactor: 2\nvnpus: {configs: [{chipName: 310, commonWord: A, templates: [{name: a, memory: 1}]}]}\n")
	f.Add("kind: ConfigMap\ndata:\n  device-config.yaml: |\n    NVIDIA: {migProfileAllowlist: [{models: [A], profiles: [1g.5gb]}]}\n")
	f.Fuzz(func(t *testing.T, input string) {
		codec, err := Read(strings.NewReader(input))
		if err == nil {
			_, err = hami.NewCluster(codec)
			require.NoError(t, err, "a configuration that is accepted makes an engine")
		}
	})
}
