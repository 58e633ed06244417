package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/accelfit/accelfit/allocator"
)

func TestCopiesObeyEachOther(t *testing.T) {
	card := limits("nvidia.com/gpumem: 4000")
	for spec, want := range map[string]string{
		card: "aabbccdd",
		"containers: [{name: main, ports: [{hostPort: 80}], resources: {limits: {nvidia.com/gpumem: 1}}}]": "abcd",
		card + shuns(term("zone", "app: web", "")):                                                         "acdd",
		card + seeks(term("zone", "app: web", "")):                                                         "aabb",
	} {
		s := load(t, fourNodes+manifest(web, spec))
		c, all := s.must(t, "p"), []allocator.Key{}
		for _, n := range s.snapshot.Nodes {
			all = append(all, n.Key)
		}
		assert.Equal(t, len(want), c.Count(100, all), spec)
		assert.Equal(t, 2, c.Count(2, all), spec)

		placed, err := c.Place(100, nil)
		require.ErrorAs(t, err, new(*allocator.UnfitError))
		got := ""
		for _, a := range placed {
			got += a.Node.Name
		}
		assert.Equal(t, want, got, spec)
		assert.Empty(t, slices.Collect(s.snapshot.Engine.Allocations()), "the snapshot never changes")
	}
}

func TestPlaceFollowsThePolicyAmongTheGivenNodes(t *testing.T) {
	s := load(t, fourNodes+manifest("annotations: {hami.io/node-scheduler-policy: spread}", limits("nvidia.com/gpumem: 1")))
	placed, err := s.must(t, "p").Place(2, []allocator.Key{s.snapshot.Nodes[1].Key, s.snapshot.Nodes[3].Key})
	require.NoError(t, err)
	assert.Equal(t, "bd", placed[0].Node.Name+placed[1].Node.Name)
}

func TestTheSignatureIgnoresLabelsThatNoTermReads(t *testing.T) {
	waiting := func(name, labels string) string {
		return object("Pod", "uid: u, name: "+name+", labels: {"+labels+"}", "", "")
	}
	s := load(t, fourNodes+running("r", "a", "", shuns(term("host", "app: web", "")))+
		waiting("one", "app: web, index: '1'")+waiting("two", "app: web, index: '2'")+waiting("other", "app: db"))
	assert.Equal(t, s.must(t, "one").Signature(), s.must(t, "two").Signature())
	assert.NotEqual(t, s.must(t, "one").Signature(), s.must(t, "other").Signature())
}

type shape struct{ metadata, spec string }

func drawShape(t *rapid.T) shape {
	one := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	some := func(kind string) string {
		anyApp := "{topologyKey: host, labelSelector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}}"
		return one("", "", required(kind, anyApp), required(kind, term(one("host", "zone"), one("app: web", "app: db"), one("", "namespaceSelector: {}"))))
	}
	return shape{"namespace: " + one("default", "default", "far") + ", labels: {app: " + one("web", "db") + "}",
		one("", limits("x.io/nic: 1"), ports("{hostPort: 80}")) + "affinity: {" + some("podAffinity") + some("podAntiAffinity") + "}"}
}

// TestAStateAnswersAsADumpOfItWould checks the indexes, the tallies and the journal against reading the same pods afresh.
func TestAStateAnswersAsADumpOfItWould(t *testing.T) {
	const offers = "x.io/nic: 2, pods: 4"
	rapid.Check(t, func(t *rapid.T) {
		fixed := node("a", "east", offers) + node("b", "east", offers) + node("c", "", offers) + quota("pods: 5", "", "")
		shapes := []shape{drawShape(t), drawShape(t), drawShape(t)}
		for i, s := range shapes {
			fixed += object("Pod", fmt.Sprint("name: p", i, ", ", s.metadata), s.spec, "")
		}
		state := load(t, fixed)
		candidates := []*Candidate{state.must(t, "p0"), state.must(t, "p1"), state.must(t, "p2")}
		bound := map[allocator.WorkloadID]string{}
		var rollBacks []func()
		ids := func() []allocator.WorkloadID {
			return slices.SortedFunc(maps.Keys(bound), func(a, b allocator.WorkloadID) int { return strings.Compare(a.UID, b.UID) })
		}
		for range 6 {
			switch step := rapid.IntRange(0, 5).Draw(t, "step"); {
			case step < len(shapes):
				placed, _ := candidates[step].Place(rapid.IntRange(1, 3).Draw(t, "copies"), nil)
				for _, a := range placed {
					before := load(t, fixed+strings.Join(slices.Collect(maps.Values(bound)), "")).must(t, a.Key.Name)
					require.True(t, before.Allows(a.Node) && before.Quota() == nil)
					bound[a.ID()] = running(strings.ReplaceAll(a.UID, " ", "-"), a.Node.Name, shapes[step].metadata, shapes[step].spec)
				}
			case step == 3 && len(bound) > 0:
				id := rapid.SampledFrom(ids()).Draw(t, "removed")
				require.True(t, state.Remove(id))
				require.False(t, state.Remove(id))
				delete(bound, id)
			case step == 4:
				rollBack, saved := state.Checkpoint(), maps.Clone(bound)
				rollBacks = append(rollBacks, func() { rollBack(); bound = saved })
				continue
			case len(rollBacks) > 0:
				rollBacks[len(rollBacks)-1]()
				rollBacks = rollBacks[:len(rollBacks)-1]
			default:
				continue
			}
			fresh := load(t, fixed+strings.Join(slices.Collect(maps.Values(bound)), ""))
			require.Len(t, slices.Collect(state.Engine().Allocations()), len(bound))
			for i, c := range candidates {
				want := fresh.must(t, fmt.Sprint("p", i))
				require.Equal(t, want.refusals(), c.refusals())
				require.Equal(t, want.Quota(), c.Quota())
			}
		}
	})
}
