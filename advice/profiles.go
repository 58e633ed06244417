package advice

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// maxProfiles bounds the profiles that are learnt of one class of card.
const maxProfiles = 64

// sample is a function that says what one idle card would grant. It is how the search learns a backend's sizes.
type sample func(allocator.Demand) (allocator.Grant, bool)

// samples puts one idle card of each of the kind's classes on a node of its own, in a namespace without quota.
func (s *search) samples(kind string) []sample {
	stock := s.stock[kind]
	if stock.samples != nil {
		return stock.samples
	}
	e := s.engine.Clone()
	for i, class := range stock.classes {
		key := allocator.Key{Namespace: "(samples)", Name: fmt.Sprint(i)}
		card := allocator.Device{ID: "sample", Kind: kind, Mode: class.Mode, Model: class.Model, Capacity: class.Capacity, Spec: class.Spec}
		s.check(e.SetNode(allocator.Node{Key: key, Devices: []allocator.Device{card}}))
		stock.samples = append(stock.samples, func(d allocator.Demand) (allocator.Grant, bool) {
			d.Kind, d.Count = kind, 1
			a, err := e.Plan(allocator.Request{Key: key, Containers: []allocator.Container{{Demands: []allocator.Demand{d}}}}, allocator.OnlyNodes(key))
			if err != nil {
				return allocator.Grant{}, false
			}
			return a.Grants[0], true
		})
	}
	return stock.samples
}

// leastCores is 1 where a demand for no memory and no cores would get more of a card than one for a single core.
func (s *search) leastCores(d *allocator.Demand) int64 {
	if d.MemoryMiB > 0 || d.MemoryPercent > 0 {
		return 0
	}
	for _, grant := range s.samples(d.Kind) {
		none, _ := grant(allocator.Demand{Profile: d.Profile})
		if one, ok := grant(allocator.Demand{Profile: d.Profile, Cores: 1}); ok && one.Resources.MemoryMiB < none.Resources.MemoryMiB {
			return 1
		}
	}
	return 0
}

// smallerProfiles lists the profiles that could stand in for the demand's, smallest first.
// It reports false if the demand's profile is no size, but a way of slicing that grants what is asked.
func (s *search) smallerProfiles(d *allocator.Demand) (names []string, sized bool) {
	size := s.profileSize(d)
	var known []allocator.Grant
	for _, grant := range s.samples(d.Kind) {
		known = append(known, grant.profiles()...)
	}
	slices.SortStableFunc(known, func(a, b allocator.Grant) int { return cmp.Compare(a.Resources.MemoryMiB, b.Resources.MemoryMiB) })
	for _, g := range known {
		smaller := g.Resources.MemoryMiB <= size
		if size == 0 { // no card has the profile, so only its name tells its size
			smaller = leadingNumber(d.Profile) > 0 && leadingNumber(g.Profile) <= leadingNumber(d.Profile)
		}
		if smaller && g.Profile != d.Profile && !slices.Contains(names, g.Profile) {
			names = append(names, g.Profile)
		}
	}
	return names, size > 1 || len(names) > 0
}

// profileSize is the most MiB that the demand's profile grants to a demand for 1, and 0 if no card offers it.
func (s *search) profileSize(d *allocator.Demand) (size int64) {
	for _, grant := range s.samples(d.Kind) {
		g, _ := grant(allocator.Demand{Profile: d.Profile, MemoryMiB: 1})
		size = max(size, g.Resources.MemoryMiB)
	}
	return size
}

// profiles climbs from 1 MiB, each time asking for one more than the last grant.
func (grant sample) profiles() (grants []allocator.Grant) {
	for memory := int64(1); len(grants) < maxProfiles; {
		g, ok := grant(allocator.Demand{MemoryMiB: memory})
		if !ok || g.Profile == "" || g.Resources.MemoryMiB < memory {
			break
		}
		grants, memory = append(grants, g), g.Resources.MemoryMiB+1
	}
	return grants
}

func leadingNumber(name string) (n int) {
	_, _ = fmt.Sscanf(name, "%d", &n) // a name without one counts as 0
	return n
}
