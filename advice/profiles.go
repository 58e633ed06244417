package advice

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// maxProfiles bounds the profiles that are learnt of one class of card.
const maxProfiles = 64

// charge is what an idle card of the class would grant.
func charge(e *allocator.Engine, class allocator.Class, d allocator.Demand) (allocator.Charge, bool) {
	d.Kind, d.Count = class.Kind, 1
	if class.Mode != "" {
		d.Modes = []string{class.Mode} // the kind's other backends have no say
	}
	price, code, err := e.Charge(class, d)
	if err != nil || code != reason.None || price.Resources.MemoryMiB > class.Capacity.MemoryMiB {
		return allocator.Charge{}, false
	}
	return price, true
}

// leastCores is 1 where a demand for no memory and no cores would get more of a card than one for a single core.
func (s *search) leastCores(d *allocator.Demand) int64 {
	if d.MemoryMiB > 0 || d.MemoryPercent > 0 {
		return 0
	}
	for _, class := range s.stock[d.Kind].classes {
		none, _ := charge(s.engine, class, allocator.Demand{Profile: d.Profile})
		if one, ok := charge(s.engine, class, allocator.Demand{Profile: d.Profile, Cores: 1}); ok && one.Resources.MemoryMiB < none.Resources.MemoryMiB {
			return 1
		}
	}
	return 0
}

// smallerProfiles lists the profiles that could stand in for the demand's, smallest first.
// It reports false if the demand's profile is no size, but a way of slicing that grants what is asked.
func (s *search) smallerProfiles(d *allocator.Demand) (names []string, sized bool) {
	size := s.profileSize(d)
	var known []allocator.Charge
	for _, class := range s.stock[d.Kind].classes {
		known = append(known, s.profiles(class)...)
	}
	slices.SortStableFunc(known, func(a, b allocator.Charge) int { return cmp.Compare(a.Resources.MemoryMiB, b.Resources.MemoryMiB) })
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
	for _, class := range s.stock[d.Kind].classes {
		g, _ := charge(s.engine, class, allocator.Demand{Profile: d.Profile, MemoryMiB: 1})
		size = max(size, g.Resources.MemoryMiB)
	}
	return size
}

// profiles climbs from 1 MiB, each time asking for one more than the last grant.
func (s *search) profiles(class allocator.Class) (grants []allocator.Charge) {
	for memory := int64(1); len(grants) < maxProfiles; {
		g, ok := charge(s.engine, class, allocator.Demand{MemoryMiB: memory})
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
