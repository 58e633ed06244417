package mig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/accelfit/accelfit/topology"
)

// Lookup returns the built-in profiles of a model, named as the driver names it: A100 and A800 40GB and 80GB,
// H100 and H800 80GB and 94GB (NVL), H20, H200, B200, A30 and RTX PRO 6000. Whole words must match, so an H20 is no H200.
// A profile has the least memory that any driver is known to give it.
func Lookup(model string) (Spec, bool) {
	words := strings.FieldsFunc(strings.ToUpper(model), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words { // the export models are cut as their originals are
		words[i] = cmp.Or(map[string]string{"A800": "A100", "H800": "H100"}[word], word)
	}
	is := func(wanted ...string) bool {
		return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
	}
	switch {
	case is("A100", "40GB"):
		return sevenSlices(size{5, 4864}, size{10, 9856}, size{20, 19968}, size{40, 40192}, 10), true
	case is("A100", "80GB"):
		return sevenSlices(size{10, 9728}, size{20, 19968}, size{40, 40192}, size{80, 80384}, 20), true
	case is("H100", "94GB"), is("H100", "NVL"):
		return sevenSlices(size{12, 11008}, size{24, 22144}, size{47, 47488}, size{94, 95360}, 24), true
	case is("H100", "80GB"), is("H100", "PCIE"):
		return sevenSlices(size{10, 9984}, size{20, 20096}, size{40, 40448}, size{80, 81152}, 20), true
	case is("H200"), is("H20", "3E"):
		return sevenSlices(size{18, 16384}, size{35, 33024}, size{71, 71168}, size{141, 143360}, 35), true
	case is("H20"):
		return sevenSlices(size{12, 11264}, size{24, 23552}, size{48, 47616}, size{96, 95232}, 24), true
	case is("B200"):
		return sevenSlices(size{23, 20992}, size{45, 45312}, size{90, 91648}, size{180, 182784}, 45), true
	case is("A30"):
		return fourSlices(size{6, 5952}, size{12, 11968}, size{24, 24000}, 1), true
	case is("RTX", "PRO", "6000"):
		return fourSlices(size{24, 24192}, size{48, 48512}, size{96, 97280}, 3), true
	}
	return Spec{}, false
}

// size is a profile's memory: the GB of its name, and the MiB that can be used.
type size struct{ gb, mib int64 }

// sevenSlices also has the 1g with two memory slices, which has the memory of a 2g.
func sevenSlices(one, two, half, whole size, doubleGB int64) Spec {
	return Spec{Profiles: []Profile{
		profile(1, 7, one, 1, 7),
		profile(1, 7, size{doubleGB, two.mib}, 2, 4),
		profile(2, 7, two, 2, 3),
		profile(3, 7, half, 4, 2),
		profile(4, 7, half, 4, 1),
		profile(7, 7, whole, 8, 1),
	}}
}

func fourSlices(one, two, whole size, width uint8) Spec {
	return Spec{Profiles: []Profile{profile(1, 4, one, width, 4), profile(2, 4, two, 2*width, 2), profile(4, 4, whole, 4*width, 1)}}
}

// profile lays count placements end to end from slice 0.
func profile(compute, all int, memory size, width, count uint8) Profile {
	p := Profile{Name: fmt.Sprintf("%dg.%dgb", compute, memory.gb), MemoryMiB: memory.mib, Cores: int64((100*compute + all - 1) / all), Slices: compute}
	for i := range count {
		p.Placements = append(p.Placements, topology.Placement{Start: i * width, Size: width})
	}
	return p
}
