package allocator

import (
	"cmp"
	"slices"
)

// boundSteps stops a bound from looking at every node for each of very many classes.
const boundSteps = 4_000_000

// nodeRoom is what is known of one node after some of the classes.
type nodeRoom struct {
	floor floor
	// apart adds up the copies of each class that the node could hold alone, and most bounds them all together.
	apart, most int
}

func (t *gangTrial) Choices(member, most int) (nodes int) {
	d := t.begin(member, false)
	for n := range d.candidates() {
		if d.fitter.fit(n) == fitted {
			nodes++
		}
		if nodes > most || d.cancelled() {
			break
		}
	}
	t.end(d)
	return nodes
}

// Most bounds each class alone, which is exact for the usual gang of like members, and the largest so many classes together.
func (t *gangTrial) Most() (most int) {
	var rooms map[int32]nodeRoom
	if len(t.classes) > 1 {
		rooms = map[int32]nodeRoom{}
	}
	together, deadline := 0, t.steps+boundSteps
	for _, class := range t.classes {
		if t.steps > deadline {
			most += len(class.members)
			continue
		}
		alone := t.survey(class, rooms, &together)
		if most += alone; rooms != nil {
			most = min(most, together)
		}
		if t.failed() || alone < t.neededOf(class) {
			return -1
		}
	}
	return most
}

func (t *gangTrial) neededOf(class *memberClass) (needed int) {
	for _, m := range class.members {
		if t.Members[m].Needed {
			needed++
		}
	}
	return needed
}

// survey bounds the members of the class that fit. It adds the class to the rooms, if any, and keeps their sum in together.
func (t *gangTrial) survey(class *memberClass, rooms map[int32]nodeRoom, together *int) int {
	d, wanted := t.begin(class.members[0], false), len(class.members)
	copies, byQuota := 0, 0
	for n := range d.candidates() {
		here, allowed := d.fitter.mostCopies(n, wanted)
		copies, byQuota = copies+here, max(byQuota, allowed)
		if t.spend(4); rooms == nil && copies >= wanted && byQuota == wanted || d.cancelled() {
			break
		}
		if here == 0 || rooms == nil {
			continue
		}
		room, known := rooms[n.slot]
		if own := d.fitter.floor(); known {
			room.floor = room.floor.lowered(own)
		} else {
			room.floor = own
		}
		*together -= room.most
		room.apart += here
		room.most = room.floor.times(n, room.apart)
		*together += room.most
		rooms[n.slot] = room
	}
	t.end(d)
	return min(copies, byQuota)
}

// Rooms speaks of the largest so many classes: those that need the most nodes.
func (t *gangTrial) Rooms(members int) (best map[int32]int, needed int) {
	rooms, together, deadline := map[int32]nodeRoom{}, 0, t.steps+boundSteps
	wanted, mostNodes := members-len(t.requests), 0
	for _, class := range t.classes {
		if t.steps > deadline {
			break
		}
		t.survey(class, rooms, &together)
		wanted += len(class.members)
		bounds, sizes := make(map[int32]int, len(rooms)), make([]int, 0, len(rooms))
		for slot, room := range rooms {
			bounds[slot], sizes = room.most, append(sizes, room.most)
		}
		slices.SortFunc(sizes, func(a, b int) int { return cmp.Compare(b, a) })
		nodes := 0
		for lacking := wanted; lacking > 0 && nodes < len(sizes); nodes++ {
			lacking -= sizes[nodes]
		}
		if t.spend(int64(4 * len(rooms))); nodes > mostNodes {
			best, needed, mostNodes = bounds, wanted, nodes
		}
	}
	return best, needed
}
