package wire

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/randfill"

	"github.com/accelfit/accelfit/kube/internal/objects"
)

func TestCountValues(t *testing.T) {
	for text, want := range map[string]int{`1`: 1, `[1,2]`: 3, `{"a":[1],"b":2}`: 4, `["a,[{\",",2]`: 3, `["\\",2]`: 3} {
		assert.Equal(t, want, countValues([]byte(text)), text)
	}
}

func TestQuantities(t *testing.T) {
	for text, ok := range map[string]bool{`"16Gi"`: true, `"1Ei"`: true, `1e-99`: true, `" 1E+12 "`: true, `"1e-100"`: false, `1E999999999`: false, `"x"`: false, `[]`: false} {
		_, err := Pod([]byte(`{"spec":{"overhead":{"cpu":` + text + `}}}`))
		assert.Equal(t, ok, err == nil, "%s: %v", text, err)
	}
}

func TestNoQuantityIsParsedUnseen(t *testing.T) {
	var walk func(reflect.Type, string)
	walk = func(typ reflect.Type, path string) {
		switch kind := typ.Kind(); {
		case typ == reflect.TypeFor[amounts]():
		case typ == reflect.TypeFor[resource.Quantity]():
			t.Error(path)
		case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
			walk(typ.Elem(), path)
		case kind == reflect.Struct:
			for _, field := range reflect.VisibleFields(typ) {
				walk(field.Type, path+"."+field.Name)
			}
		}
	}
	walk(reflect.TypeFor[pod](), "pod")
}

func TestPodHasAllThatTheSchedulerReads(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(func(q *resource.Quantity, c randfill.Continue) {
		*q = *resource.NewQuantity(c.Int63n(1000), resource.DecimalSI)
	})
	for range 10 {
		var whole corev1.Pod
		filler.Fill(&whole.Spec)
		filler.Fill(&whole.Annotations)
		whole.Spec.Volumes = nil // their random bytes are no JSON
		text, err := json.Marshal(whole)
		require.NoError(t, err)
		read, err := Pod(text)
		require.NoError(t, err)
		assert.Equal(t, objects.Pod(&whole), objects.Pod(read))
	}
}

// The limits rest on the count, so it must never be short of what a decoder would make.
func FuzzCountValues(f *testing.F) {
	f.Add([]byte(`{"a":[1,{},"\\\",["],"b":null}`))
	var count func(any) int
	count = func(value any) int {
		members, _ := value.([]any)
		if object, ok := value.(map[string]any); ok {
			members = slices.Collect(maps.Values(object))
		}
		sum := 1
		for _, member := range members {
			sum += count(member)
		}
		return sum
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var value any
		if json.Unmarshal(text, &value) == nil {
			assert.GreaterOrEqual(t, countValues(text), count(value))
		}
	})
}
