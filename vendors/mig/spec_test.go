package mig_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/internal/testkit/vendortest"
	"github.com/accelfit/accelfit/topology"
	"github.com/accelfit/accelfit/vendors/mig"
)

func TestLookup(t *testing.T) {
	const h100 = "1g.10gb=9984 1g.20gb=20096 2g.20gb=20096 3g.40gb=40448 4g.40gb=40448 7g.80gb=81152"
	for model, want := range map[string]string{
		"NVIDIA A100-SXM4-40GB":                        "1g.5gb=4864 1g.10gb=9856 2g.10gb=9856 3g.20gb=19968 4g.20gb=19968 7g.40gb=40192",
		"NVIDIA A100 80GB PCIe":                        "1g.10gb=9728 1g.20gb=19968 2g.20gb=19968 3g.40gb=40192 4g.40gb=40192 7g.80gb=80384",
		"NVIDIA H100 80GB HBM3":                        h100,
		"NVIDIA-NVIDIA H100 PCIe":                      h100,
		"NVIDIA H100 NVL":                              "1g.12gb=11008 1g.24gb=22144 2g.24gb=22144 3g.47gb=47488 4g.47gb=47488 7g.94gb=95360",
		"NVIDIA H200 NVL":                              "1g.18gb=16384 1g.35gb=33024 2g.35gb=33024 3g.71gb=71168 4g.71gb=71168 7g.141gb=143360",
		"nvidia b200":                                  "1g.23gb=20992 1g.45gb=45312 2g.45gb=45312 3g.90gb=91648 4g.90gb=91648 7g.180gb=182784",
		"NVIDIA A30":                                   "1g.6gb=5952 2g.12gb=11968 4g.24gb=24000",
		"NVIDIA RTX PRO 6000 Blackwell Server Edition": "1g.24gb=24192 2g.48gb=48512 4g.96gb=97280",
		"NVIDIA H20":                                   "1g.12gb=11264 1g.24gb=23552 2g.24gb=23552 3g.48gb=47616 4g.48gb=47616 7g.96gb=95232",
		"NVIDIA A800-SXM4-80GB":                        "1g.10gb=9728 1g.20gb=19968 2g.20gb=19968 3g.40gb=40192 4g.40gb=40192 7g.80gb=80384",
		"NVIDIA H2":                                    "",
		"NVIDIA RTX A3000":                             "",
	} {
		spec, ok := mig.Lookup(model)
		var got []string
		for _, p := range spec.Profiles {
			got = append(got, fmt.Sprintf("%s=%d", p.Name, p.MemoryMiB))
		}
		assert.Equal(t, want, strings.Join(got, " "), model)
		assert.Equal(t, want != "", ok, model)
	}
}

// countLayouts counts the sets of instances without overlap, and those of them to which none can be added.
func countLayouts(t *testing.T, profiles []mig.Profile) (all, maximal int) {
	t.Helper()
	var places []topology.Placement
	var compute []int
	for _, p := range profiles {
		places, compute = append(places, p.Placements...), append(compute, slices.Repeat([]int{p.Slices}, len(p.Placements))...)
	}
	var grow func(from int, taken topology.Mask, used int)
	grow = func(from int, taken topology.Mask, used int) {
		require.LessOrEqual(t, used, slices.Max(compute), "the masks alone must keep to the compute slices")
		if all++; !slices.ContainsFunc(places, func(p topology.Placement) bool { return p.Fits(taken) }) {
			maximal++
		}
		for i := from; i < len(places); i++ {
			if places[i].Fits(taken) {
				grow(i+1, taken|places[i].Mask(), used+compute[i])
			}
		}
	}
	grow(0, 0, 0)
	return all, maximal
}

func TestLayoutCounts(t *testing.T) {
	for _, tt := range []struct {
		model, without string
		all, maximal   int
	}{
		{"A100 40GB", "1g.10gb", 298, 19},
		{"A100 40GB", "", 723, 78},
		{"H200", "", 723, 78},
		{"A30", "", 26, 5},
		{"RTX PRO 6000", "", 26, 5},
	} {
		spec, _ := mig.Lookup(tt.model)
		all, maximal := countLayouts(t, slices.DeleteFunc(spec.Profiles, func(p mig.Profile) bool { return p.Name == tt.without }))
		assert.Equal(t, []int{tt.all, tt.maximal}, []int{all, maximal}, "%+v", tt)
	}
}

func TestABrokenSpecIsReportedByName(t *testing.T) {
	third := func(alter func(*mig.Profile)) allocator.Device {
		return altered(func(p []mig.Profile) []mig.Profile { alter(&p[3]); return p })
	}
	grouped := func(groups ...topology.Placement) allocator.Device {
		device := a100
		device.Spec = mig.Spec{Profiles: []mig.Profile{{Name: "1g", MemoryMiB: 1, Placements: []topology.Placement{{Start: 2, Size: 1}}}}, Groups: groups}
		return device
	}
	noProfiles := a100
	noProfiles.Spec = mig.Spec{Groups: []topology.Placement{{Size: 8}}}
	wrongType := a100
	wrongType.Spec = &mig.Spec{}
	for want, device := range map[string]allocator.Device{
		"(3g.20gb) is placed at 2 with size 4, want placements that do not overlap":      third(func(p *mig.Profile) { p.Placements[1].Start = 2 }),
		"(3g.20gb) is placed at 5 with size 4, want a placement within the card's 8 sli": third(func(p *mig.Profile) { p.Placements[1].Start = 5 }),
		"is placed at 4 with size 0": third(func(p *mig.Profile) { p.Placements[1].Size = 0 }),
		`is named "1g.5gb"`:          third(func(p *mig.Profile) { p.Name = "1g.5gb" }),
		"is 0 MiB":                   third(func(p *mig.Profile) { p.MemoryMiB = 0 }),
		"is 16777217 MiB":            third(func(p *mig.Profile) { p.MemoryMiB = 1<<24 + 1 }),
		"is 101 cores":               third(func(p *mig.Profile) { p.Cores = 101 }),
		"(1g.5gb) is placed at 8":    altered(func(p []mig.Profile) []mig.Profile { p[0].Placements[6].Start = 8; return p[:1] }),
		"66 long, want at most 64":   altered(func(p []mig.Profile) []mig.Profile { return slices.Repeat(p, 11) }),
		`built in for "Tesla T4"`:    card("Tesla T4", 15360),
		"a *mig.Spec":                wrongType,

		"(1g) is placed at 2 with size 1, want a placement within one group": grouped(topology.Placement{Size: 2}),
		"groups[1] is at 2 with size 2":                                      grouped(topology.Placement{Size: 3}, topology.Placement{Start: 2, Size: 2}),
		"groups[0] is at 2 with size 63":                                     grouped(topology.Placement{Start: 2, Size: 63}),
		"spec.profiles is empty, want those that the groups hold":            noProfiles,
	} {
		err := vendortest.SetNodeError(t, device)
		require.ErrorIs(t, err, allocator.ErrInvalid)
		require.ErrorContains(t, err, "node default/node-a: devices[0].spec")
		assert.ErrorContains(t, err, want)
	}
}
