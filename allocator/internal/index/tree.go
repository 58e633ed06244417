// Package index keeps nodes in score order with a summary of what is free beneath each branch,
// so that a decision opens few nodes. It only prunes: whether a node fits is decided elsewhere.
package index

import "slices"

// Handle names an entry of a Tree, and the same entry in the Tree's clones. It is never 0.
type Handle int32

// Tree is a treap ordered by falling score, then by name. The zero Tree is empty.
type Tree struct {
	// These are by handle, where 0 stands for no entry. Entries lie apart from
	// their rooms so that those of a large tree stay in the cache.
	entries []entry
	rooms   []rooms
	names   []string

	spare []Handle
	root  Handle
}

const left, right = 0, 1

type entry struct {
	score  int64
	child  [2]Handle
	parent Handle
	node   int32
}

type rooms struct {
	own     Room
	beneath Room // the most of own and of both subtrees
}

// Clone returns an independent copy.
func (t *Tree) Clone() *Tree {
	return &Tree{slices.Clone(t.entries), slices.Clone(t.rooms), slices.Clone(t.names), slices.Clone(t.spare), t.root}
}

// Empty reports whether the tree has no entry.
func (t *Tree) Empty() bool { return t.root == 0 }

// Insert adds a node, whose name must be new to the tree.
func (t *Tree) Insert(node int32, name string, score int64, room Room) Handle {
	for len(t.spare) == 0 {
		if len(t.entries) > 0 {
			t.spare = append(t.spare, Handle(len(t.entries)))
		}
		t.entries, t.rooms, t.names = append(t.entries, entry{}), append(t.rooms, rooms{}), append(t.names, "")
	}
	h := t.spare[len(t.spare)-1]
	t.spare = t.spare[:len(t.spare)-1]
	t.entries[h], t.rooms[h].own, t.names[h] = entry{score: score, node: node}, room, name
	t.link(h)
	return h
}

// Update gives an entry a new score and room.
func (t *Tree) Update(h Handle, score int64, room Room) {
	t.unlink(h)
	t.entries[h].score, t.rooms[h].own = score, room
	t.link(h)
}

// Remove drops an entry. Its handle may be given out again.
func (t *Tree) Remove(h Handle) {
	t.unlink(h)
	t.names[h], t.spare = "", append(t.spare, h)
}

// priority scrambles the handle, which balances the tree with no random source.
func priority(h Handle) uint32 {
	x := uint32(h) * 0x9e3779b1
	x = (x ^ x>>15) * 0x85ebca6b
	return (x ^ x>>13) * 0xc2b2ae35
}

func (t *Tree) link(h Handle) {
	e := &t.entries[h]
	e.child, e.parent = [2]Handle{}, 0
	place := &t.root
	for *place != 0 {
		e.parent = *place
		above := &t.entries[e.parent]
		place = &above.child[right]
		if e.score > above.score || e.score == above.score && t.names[h] < t.names[e.parent] {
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
	for above := e.parent; above != 0 && t.rooms[above].beneath.widen(&t.rooms[h].own); {
		above = t.entries[above].parent
	}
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
	r := &t.rooms[h]
	room := r.own
	for _, child := range t.entries[h].child {
		if child != 0 {
			room.widen(&t.rooms[child].beneath)
		}
	}
	changed = room != r.beneath
	r.beneath = room
	return changed
}
