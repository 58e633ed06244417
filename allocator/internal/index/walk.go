package index

import "math"

// Visit is given a node and its score, and returns false to end the walk.
type Visit func(node int32, score int64) bool

// Falling visits the nodes that may meet the need, highest score first and equal scores by name.
func (t *Tree) Falling(need *Need, visit Visit) {
	t.walk(t.root, left, need, math.MinInt64, math.MaxInt64, visit)
}

// Rising visits the nodes that may meet the need, lowest score first and equal scores by name.
func (t *Tree) Rising(need *Need, visit Visit) {
	// Walking backwards reverses the names too, so it only finds each score, whose nodes are then walked forwards.
	done := int64(math.MinInt64)
	t.walk(t.root, right, need, math.MinInt64, math.MaxInt64, func(_ int32, score int64) bool {
		if score == done {
			return true
		}
		done = score
		return t.walk(t.root, left, need, score, score, visit)
	})
}

// walk visits the subtree's scores from least to most, starting on the given side.
func (t *Tree) walk(h Handle, side int, need *Need, least, most int64, visit Visit) bool {
	for h != 0 {
		e := &t.entries[h]
		switch {
		case !need.metBy(&t.rooms[h].beneath):
			return true
		case e.score > most:
			h = e.child[right]
		case e.score < least:
			h = e.child[left]
		case !t.walk(e.child[side], side, need, least, most, visit):
			return false
		case need.metBy(&t.rooms[h].own) && !visit(e.node, e.score):
			return false
		default:
			h = e.child[1-side]
		}
	}
	return true
}
