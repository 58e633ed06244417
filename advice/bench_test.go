package advice_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/advice"
	"github.com/accelfit/accelfit/allocator"
)

// crowded has two workloads on each of eight cards a node, and a cordoned card on every hundredth.
func crowded(b *testing.B, size int) (*allocator.Engine, []allocator.Key) {
	b.Helper()
	random, e := rand.New(rand.NewPCG(1, 2)), cluster{}.engine(b)
	var keys []allocator.Key
	for i := range size {
		n := node(fmt.Sprintf("n%d-", i), slices.Repeat([]device{a100}, 8)...)
		n.Devices[0].Cordoned = i%100 == 0
		require.NoError(b, e.SetNode(n))
		keys = append(keys, n.Key)
		for j := range 16 {
			r := workload(fmt.Sprint("other/w", i, "-", j), gpu(1, 12000+random.Int64N(8000), 20+random.Int64N(25)))
			d := r.Containers[0].Demands[0]
			grant := allocator.Grant{Container: "c0", DeviceID: n.Devices[j/2].ID, Resources: allocator.Resources{Slots: 1, MemoryMiB: d.MemoryMiB, Cores: d.Cores}}
			require.NoError(b, e.Restore(allocator.Allocation{Key: r.Key, Node: n.Key, Grants: []allocator.Grant{grant}, Request: &r}))
		}
	}
	return e, keys
}

func BenchmarkFind(b *testing.B) {
	e, keys := crowded(b, 5000)
	for _, tt := range []struct {
		name    string
		request allocator.Request
		opts    []advice.Option
	}{
		{"memory", asks(gpu(1, 20000, 30)), nil},
		{"half the nodes", asks(gpu(1, 20000, 30)), []advice.Option{advice.OnlyNodes(keys[:2500]...)}},
		{"eight whole cards", asks(gpu(8, 0, 100)), nil},
		{"never", asks(gpu(1, 50000, 30)), nil},
		{"stale ID", asks(with(gpu(1, 8000, 30), func(d *demand) { d.IDs = []string{"gone"} })), nil},
		{"three containers", asks(gpu(2, 20000, 30), gpu(2, 20000, 30), gpu(1, 20000, 30)), nil},
	} {
		b.Run(tt.name, func(b *testing.B) {
			for b.Loop() {
				result, err := advice.Find(e, tt.request, tt.opts...)
				require.NoError(b, err)
				require.NotEmpty(b, result.Advice)
			}
		})
	}
}
