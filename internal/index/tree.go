// Package index keeps nodes in score order with a summary of what is free beneath each branch,
// so that a decision opens few nodes. It only prunes: whether a node fits is decided elsewhere.
package index

import "slices"

// Handle names an entry of a Tree, and the same entry in the Tree's clones. It is never 0.
type Handle int32

// Tree is a treap ordered by falling score, then by name. The zero Tree is empty.
type Tree struct {
	entries []entry // entries[0] stands for no entry
	spare   []Handle
	root    Handle
}

const left, right = 0, 1

type entry struct {
	score   int64
	child   [2]Handle
	parent  Handle
	node    int32
	name    string
	beneath Room // the most of own and of both subtrees
	own     Room
}

// Clone returns an independent copy.
func (t *Tree) Clone() *Tree { return &Tree{slices.Clone(t.entries), slices.Clone(t.spare), t.root} }

// Empty reports whether the tree has no entry.
func (t *Tree) Empty() bool { return t.root == 0 }

// Insert adds a node, whose name must be new to the tree.
func (t *Tree) Insert(node int32, name string, score int64, room Room) Handle {
	if len(t.entries) == 0 {
		t.entries = make([]entry, 1)
	}
	h := Handle(len(t.entries))
	if last := len(t.spare) - 1; last >= 0 {
		h, t.spare = t.spare[last], t.spare[:last]
	} else {
		t.entries = append(t.entries, entry{})
	}
	t.entries[h] = entry{score: score, node: node, name: name, own: room}
	t.link(h)
	return h
}

// Update gives an entry a new score and room.
func (t *Tree) Update(h Handle, score int64, room Room) {
	t.unlink(h)
	t.entries[h].score, t.entries[h].own = score, room
	t.link(h)
}

// Remove drops an entry. Its handle may be given out again.
func (t *Tree) Remove(h Handle) {
	t.unlink(h)
	t.entries[h] = entry{}
	t.spare = append(t.spare, h)
}

// priority scrambles the handle, which balances the tree with no random source.
func priority(h Handle) uint32 {
	x := uint32(h) * 0x9e3779b1
	x = (x ^ x>>15) * 0x85ebca6b
	return (x ^ x>>13) * 0xc2b2ae35
}

func (t *Tree) link(h Handle) {
	e := &t.entries[h]
	e.child, e.parent, e.beneath = [2]Handle{}, 0, e.own
	place := &t.root
	for *place != 0 {
		e.parent = *place
		above := &t.entries[e.parent]
		place = &above.child[right]
		if e.score > above.score || e.score == above.score && e.name < above.name {
			place = &above.child[left]
		}
	}
	*place = h
	for e.parent != 0 && priority(h) > priority(e.parent) {
		sunk := e.parent
		t.rotateUp(h)
		t.summarize(sunk)
	}
	t.summarize(h)
	t.summarizeUp(e.parent)
}

func (t *Tree) unlink(h Handle) {
	e := &t.entries[h]
	above := e.parent
	for e.child[left] != 0 && e.child[right] != 0 {
		if priority(e.child[left]) > priority(e.child[right]) {
			t.rotateUp(e.child[left])
		} else {
			t.rotateUp(e.child[right])
		}
	}
	t.replace(h, e.child[left]|e.child[right])
	for at := e.parent; at != above; at = t.entries[at].parent {
		t.summarize(at)
	}
	t.summarizeUp(above)
}

// rotateUp makes h the parent of its parent, and leaves both summaries stale.
func (t *Tree) rotateUp(h Handle) {
	e := &t.entries[h]
	parent := e.parent
	above := &t.entries[parent]
	side := left
	if above.child[right] == h {
		side = right
	}
	t.replace(parent, h)
	inner := e.child[1-side]
	above.child[side], t.entries[inner].parent = inner, parent
	e.child[1-side], above.parent = parent, h
}

// replace hangs next where old hangs.
func (t *Tree) replace(old, next Handle) {
	parent := t.entries[old].parent
	t.entries[next].parent = parent
	switch above := &t.entries[parent]; {
	case parent == 0:
		t.root = next
	case above.child[left] == old:
		above.child[left] = next
	default:
		above.child[right] = next
	}
}

// summarizeUp stops at the first summary that stays the same, which is seldom far up.
func (t *Tree) summarizeUp(h Handle) {
	for h != 0 && t.summarize(h) {
		h = t.entries[h].parent
	}
}

func (t *Tree) summarize(h Handle) (changed bool) {
	e := &t.entries[h]
	room := e.own
	for _, child := range e.child {
		if child != 0 {
			room.widen(&t.entries[child].beneath)
		}
	}
	changed = room != e.beneath
	e.beneath = room
	return changed
}
