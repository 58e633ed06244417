package podadvice_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/diagnosis/podadvice"
)

// drawEntries gives the inside of a YAML map. Each choice is a key and its values, and may be left out.
func drawEntries(t *rapid.T, choices ...[]string) string {
	var entries []string
	for _, choice := range choices {
		if at := rapid.IntRange(0, len(choice)-1).Draw(t, choice[0]); at > 0 && rapid.Bool().Draw(t, "kept") {
			entries = append(entries, fmt.Sprintf("%s: %q", choice[0], choice[at]))
		}
	}
	return strings.Join(entries, ", ")
}

func drawPod(t *rapid.T) string {
	container := func(name string) string {
		amounts := drawEntries(t, []string{"nvidia.com/gpu", "1", "2", "3"}, []string{"nvidia.com/gpumem", "9", "12000", "0", "17000"},
			[]string{"nvidia.com/gpumem-percentage", "100", "70"}, []string{"nvidia.com/gpucores", "100", "60", "0"},
			[]string{"cpu", "2500m", "5"}, []string{"memory", "5G", "9Gi"})
		lists := rapid.SampledFrom([]string{"limits: {*}", "limits: {*}, requests: {*}", "requests: {*}"}).Draw(t, "lists")
		return fmt.Sprintf("{name: %s, resources: {%s}}", name, strings.ReplaceAll(lists, "*", amounts))
	}
	annotations := drawEntries(t, []string{"nvidia.com/use-gpuuuid", "a0"}, []string{"nvidia.com/nouse-gpuuuid", "a1,x"},
		[]string{"nvidia.com/numa-bind", "true"}, []string{hami.CardPolicyKey, "mutex", "mutex,binpack"})
	spec := "containers: [" + container("main")
	switch rapid.IntRange(0, 2).Draw(t, "others") {
	case 1:
		spec += ", " + container("side")
	case 2:
		spec += "], initContainers: [" + container("warm")
	}
	return fmt.Sprintf("{metadata: {annotations: {%s}}, spec: {%s]}}", annotations, spec)
}

// oneMore raises the amount that the operation at a position sets, in limits and requests alike.
func oneMore(patch []podadvice.Operation, at int) (more []podadvice.Operation, isAmount bool) {
	value, _ := patch[at].Value.(string)
	digits := strings.TrimRight(value, "Mim")
	amount, err := strconv.Atoi(digits)
	more = slices.Clone(patch)
	for i := range more {
		if strings.Replace(more[i].Path, "requests", "limits", 1) == strings.Replace(patch[at].Path, "requests", "limits", 1) {
			more[i].Value = strconv.Itoa(amount+1) + value[len(digits):]
		}
	}
	return more, err == nil
}

func TestEveryPatchFitsAndIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := of(gpus("a", 2))
		for i := range rapid.IntRange(0, 3).Draw(t, "running") {
			grant := fmt.Sprintf("a%d,NVIDIA,%d,%d", i%2, rapid.IntRange(1, 8000).Draw(t, "MiB"), rapid.IntRange(0, 50).Draw(t, "cores"))
			w.pods = append(w.pods, holder(fmt.Sprint("p", i), grant))
		}
		w.quota = rapid.SampledFrom([]amounts{nil, {"limits.nvidia.com/gpumem": "12"}, {"limits.nvidia.com/gpucores": "55"}}).Draw(t, "quota")
		config := rapid.SampledFrom([]hami.NVIDIAConfig{{}, {MemoryFactor: 10}, {DefaultMemory: 15000, DefaultCores: 60}}).Draw(t, "config")
		w.config = func(c *hami.Config) {
			c.NVIDIA.MemoryFactor, c.NVIDIA.DefaultMemory, c.NVIDIA.DefaultCores = config.MemoryFactor, config.DefaultMemory, config.DefaultCores
		}
		object := toJSON(t, drawPod(t))
		result, err := w.advise(t, object)
		require.NoError(t, err)
		require.Equal(t, w.fits(t, object), result.Verdict == advice.Fits)
		require.Equal(t, result.Verdict == advice.Fits, len(result.Advice) == 0)
		for _, a := range result.Advice {
			for at := range a.Patch {
				more, isAmount := oneMore(a.Patch, at)
				require.False(t, isAmount && w.fits(t, patched(t, object, more)), "%s: more fits at %s", a.Text, a.Patch[at].Path)
			}
		}
	})
}
