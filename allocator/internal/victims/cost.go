package victims

import (
	"cmp"
	"math"
)

// Cost is that of evicting some workloads. Its fields count in order, and none falls as more are added.
type Cost struct {
	LastResorts int
	// Level is their highest priority.
	Level int32
	Count int
}

// Nothing is the cost of no victims.
func Nothing() Cost { return Cost{Level: math.MinInt32} }

// Forbidden is the cost of what must not be done. It leaves room to be added up.
func Forbidden() Cost { return Cost{LastResorts: 1 << 18, Level: math.MaxInt32} }

// Compare puts the cheaper first.
func (c Cost) Compare(other Cost) int {
	return cmp.Or(cmp.Compare(c.LastResorts, other.LastResorts), cmp.Compare(c.Level, other.Level), cmp.Compare(c.Count, other.Count))
}

// Plus is the cost of both.
func (c Cost) Plus(other Cost) Cost {
	return Cost{c.LastResorts + other.LastResorts, max(c.Level, other.Level), c.Count + other.Count}
}

// atLeast raises a cost that is known to grow to the floor.
func (c Cost) atLeast(floor Cost) Cost {
	if c.LastResorts > floor.LastResorts { // then the floor's level may have been undercut
		floor.Level = c.Level
	}
	return Cost{max(c.LastResorts, floor.LastResorts), max(c.Level, floor.Level), max(c.Count, floor.Count)}
}

// tier orders victims by the priority alone, with the last resorts above all.
func (c Cost) tier() int64 {
	if c.LastResorts > 0 {
		return math.MaxInt64
	}
	return int64(c.Level)
}

// Victim is what is evicted as one: a workload, or a gang.
type Victim struct {
	Cost
	// Size breaks ties: the smaller is spared.
	Size int64
	// Of, unless nil, is the gang that it is one member of. With Ends, it is some members that go only with all the others.
	Of   *Elastic
	Ends bool
}

// Elastic is a gang that can lose Spare of its members. To take more is to take all, at the cost of Whole.
type Elastic struct {
	Spare int
	Whole Cost
}

// Total is the cost of the evicted victims, and the gangs that they take whole.
func Total(victims []Victim, evicted []int) (total Cost, whole map[*Elastic]bool) {
	var taken map[*Elastic]int
	total = Nothing()
	for _, v := range evicted {
		if gang := victims[v].Of; gang != nil {
			if taken == nil {
				taken, whole = map[*Elastic]int{}, map[*Elastic]bool{}
			}
			if taken[gang]++; !whole[gang] && (victims[v].Ends || taken[gang] > gang.Spare) {
				total, whole[gang] = total.Plus(gang.Whole), true
			}
		}
	}
	for _, v := range evicted {
		if !whole[victims[v].Of] {
			total = total.Plus(victims[v].Cost)
		}
	}
	return total, whole
}
