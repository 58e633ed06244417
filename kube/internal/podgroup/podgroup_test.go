package podgroup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestRead(t *testing.T) {
	for spec, want := range map[string]struct {
		least   int
		timeout time.Duration
		fault   string
	}{
		`{}`: {1, time.Minute, ""},
		`{"minMember":4,"scheduleTimeoutSeconds":10}`:   {4, 10 * time.Second, ""},
		`{"minMember":0,"scheduleTimeoutSeconds":9999}`: {1, 15 * time.Minute, ""},
		`{"minMember":"4"}`:                             {fault: `spec.minMember is "4", want a whole number`},
		`{"scheduleTimeoutSeconds":-1}`:                 {fault: "spec.scheduleTimeoutSeconds is -1"},
	} {
		var object unstructured.Unstructured
		require.NoError(t, object.UnmarshalJSON([]byte(`{"kind":"PodGroup","spec":`+spec+`}`)))
		group, err := read(&object)
		if want.fault != "" {
			require.ErrorContains(t, err, want.fault)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, want.least, group.Min, spec)
		assert.Equal(t, want.timeout, group.Timeout, spec)
	}
}
