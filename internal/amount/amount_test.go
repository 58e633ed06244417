package amount

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheShortcutChangesNoValue(t *testing.T) {
	for _, number := range []string{"0", "7", "-3", "+1500", "2147483647", "2147483648"} {
		for _, suffix := range []string{"", "m", "M", "Mi", "G", "Gi", "i", "mi", "GiB"} {
			for _, scale := range []int64{1, 1000} {
				value, whole, ok := Parse(number+suffix, scale)
				wantValue, wantWhole, wantOK := Parse(number+".0"+suffix, scale)
				assert.Equal(t, []any{wantValue, wantWhole, wantOK}, []any{value, whole, ok}, number+suffix)
			}
		}
	}
}

func TestFormatIsTheInverseOfOf(t *testing.T) {
	for resource, texts := range map[string][]string{
		"cpu": {"0", "1500m", "1024"}, "memory": {"0", "1000", "1536Mi", "2Ti"}, "pods": {"1024"}, "example.com/nic": {"2048"},
	} {
		for _, text := range texts {
			assert.Equal(t, text, Format(resource, Of(resource, text)))
		}
	}
}

func TestAPodsTotals(t *testing.T) {
	const name = "memory"
	of := func(text string) map[string]string { return map[string]string{name: text} }
	app, limited := Resources{Requests: of("2")}, Resources{Limits: of("3")}
	setup := Resources{Requests: of("5"), Ends: true}
	for about, tt := range map[string]struct {
		pod            Pod
		request, limit int64
	}{
		"containers add up, and a limit stands in":     {Pod{Containers: []Resources{app, limited}}, 5, 3},
		"an init container runs alone":                 {Pod{Containers: []Resources{setup, setup, app}}, 5, 0},
		"or beside an earlier sidecar":                 {Pod{Containers: []Resources{app, setup, app}}, 7, 0},
		"the pod's own request wins":                   {Pod{Containers: []Resources{app}, Own: Resources{Requests: of("9")}}, 9, 0},
		"its own limit stands in":                      {Pod{Containers: []Resources{{}}, Own: Resources{Limits: of("9")}}, 9, 9},
		"but not for what a container requests":        {Pod{Containers: []Resources{app}, Own: Resources{Limits: of("9")}}, 2, 9},
		"overhead adds to both":                        {Pod{Containers: []Resources{limited}, Overhead: of("1")}, 4, 4},
		"overhead does not limit what has no limit":    {Pod{Containers: []Resources{app}, Overhead: of("1")}, 3, 0},
		"an amount past all hardware does not wrap up": {Pod{Containers: []Resources{{Limits: of("8Ei")}, {Limits: of("8Ei")}}}, 2 * most, 2 * most},
	} {
		assert.Equal(t, tt.request, tt.pod.Request(name), about)
		assert.Equal(t, tt.limit, tt.pod.Limit(name), about)
	}
	pages := Pod{Containers: []Resources{{Limits: map[string]string{"hugepages-2Mi": "2Mi"}}}, Own: Resources{Limits: map[string]string{"hugepages-2Mi": "8Mi"}}}
	assert.EqualValues(t, 8<<20, pages.Request("hugepages-2Mi"), "huge pages are never over-committed")
}
