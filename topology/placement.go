package topology

// Mask is a set of a card's memory slices, with slice 0 in the lowest bit.
type Mask uint64

// Placement is a run of a card's memory slices. The zero Placement covers none.
type Placement struct {
	Start uint8 `json:"start"`
	Size  uint8 `json:"size"`
}

// Valid reports whether the placement covers at least one slice, and none past the 64th.
func (p Placement) Valid() bool { return p.Size > 0 && int(p.Start)+int(p.Size) <= 64 }

// Mask returns the slices that the placement covers.
func (p Placement) Mask() Mask { return (1<<p.Size - 1) << p.Start }

// Fits reports whether none of the placement's slices is taken.
func (p Placement) Fits(taken Mask) bool { return p.Mask()&taken == 0 }
