package podgroup

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/accelfit/accelfit/allocator"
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

func TestOnlyALastingFailureIsAnAnswer(t *testing.T) {
	for failure, want := range map[error]struct {
		text    string
		unknown bool
	}{
		apierrors.NewNotFound(Resource.GroupResource(), ""):                    {"the cluster does not define", false},
		apierrors.NewForbidden(Resource.GroupResource(), "", errors.New("no")): {"cannot be read", false},
		apierrors.NewServiceUnavailable("starting"):                            {"starting", true},
	} {
		client := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{Resource: "PodGroupList"})
		client.PrependReactor("list", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, failure })
		store := Watch(t.Context(), client)
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			_, err := store.Get(allocator.Key{})
			require.ErrorContains(t, err, want.text)
			assert.Equal(t, want.unknown, errors.Is(err, ErrUnknown))
		}, time.Minute, time.Millisecond)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"kind":"PodGroup","metadata":{"annotations":{"accelfit/required-topology":"a, b"}},"spec":{"minMember":4,"scheduleTimeoutSeconds":2147483647}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var object unstructured.Unstructured
		if object.UnmarshalJSON(text) != nil {
			return
		}
		if group, err := read(&object); err == nil {
			assert.Positive(t, group.Min)
			assert.True(t, group.Timeout >= time.Second && group.Timeout <= longestTimeout, group.Timeout)
		}
	})
}
