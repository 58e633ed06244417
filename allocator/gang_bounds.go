package allocator

import (
	"cmp"
	"slices"
)

// boundSteps stops a bound from looking at every node for each of very many classes.
const boundSteps = 4_000_000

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

// Most adds up what each class could place alone, which is exact for the usual gang of like members.
// Jointly, it also bounds the largest so many classes together, and so must look at every node that any of them fits.
func (t *gangTrial) Most(jointly bool) (most int) {
	var joint *jointRoom
	if jointly {
		joint = newJointRoom()
	}
	apart, deadline := 0, t.steps+boundSteps
	for _, class := range t.classes {
		if t.steps > deadline {
			most, apart = most+len(class.members), apart+len(class.members)
			continue
		}
		alone := t.survey(class, joint)
		if t.failed() || alone < t.neededOf(class) {
			return -1
		}
		if most, apart = most+alone, apart+alone; jointly {
			most = min(most, joint.members)
		}
	}
	if jointly {
		most = min(most, apart-joint.crowdedOut())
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

// survey bounds the members of the class that fit, and adds the class to joint unless that is nil.
func (t *gangTrial) survey(class *memberClass, joint *jointRoom) int {
	d, wanted := t.begin(class.members[0], false), len(class.members)
	copies, byQuota, least := 0, 0, appetite{}
	for n := range d.candidates() {
		here, allowed := d.fitter.mostCopies(n, wanted)
		copies, byQuota = copies+here, max(byQuota, allowed)
		if t.spend(4); joint == nil && copies >= wanted && byQuota == wanted || d.cancelled() {
			break
		}
		if here > 0 && joint != nil {
			floor := d.fitter.floor()
			joint.add(n, floor, here)
			least.lower(floor)
		}
	}
	if least.members = min(copies, byQuota); joint != nil {
		joint.appetites, joint.caps = append(joint.appetites, least), t.ledger.appendQuotas(joint.caps, &d.request)
	}
	t.end(d)
	return least.members
}

// Rooms speaks of the largest so many classes: those that need the most nodes.
func (t *gangTrial) Rooms(members int) (best map[int32]int, needed int) {
	joint, deadline := newJointRoom(), t.steps+boundSteps
	wanted, mostNodes := members-len(t.requests), 0
	for _, class := range t.classes {
		if t.steps > deadline {
			break
		}
		t.survey(class, joint)
		wanted += len(class.members)
		bounds, sizes := make(map[int32]int, len(joint.nodes)), make([]int, 0, len(joint.nodes))
		for slot, room := range joint.nodes {
			bounds[slot], sizes = room.most, append(sizes, room.most)
		}
		slices.SortFunc(sizes, func(a, b int) int { return cmp.Compare(b, a) })
		nodes := 0
		for lacking := wanted; lacking > 0 && nodes < len(sizes); nodes++ {
			lacking -= sizes[nodes]
		}
		if t.spend(int64(4 * len(sizes))); nodes > mostNodes {
			best, needed, mostNodes = bounds, wanted, nodes
		}
	}
	return best, needed
}

// jointRoom is what is known of the nodes after some of the classes.
type jointRoom struct {
	nodes map[int32]nodeRoom
	// members adds up the nodes' most.
	members int
	// free adds up, by kind, the cards that some class could use.
	free      map[string]Resources
	caps      quotas
	appetites []appetite
}

type nodeRoom struct {
	floor floor
	// apart adds up the copies of each class that the node could hold alone, and most bounds them all together.
	apart, most int
	// counted has a bit for each card that is in free.
	counted [maxCards / 64]uint64
}

// appetite is the least that each of so many members takes of one kind, on whatever node.
type appetite struct {
	kind    string
	each    Resources
	members int
}

func (a *appetite) lower(f floor) {
	switch each := f.each.times(int64(f.cards)); {
	case f.section == nil:
	case a.kind == "":
		a.kind, a.each = f.section.pool.kind, each
	default:
		a.each = a.each.least(each)
	}
}

func newJointRoom() *jointRoom {
	return &jointRoom{nodes: map[int32]nodeRoom{}, free: map[string]Resources{}}
}

func (j *jointRoom) add(n *node, own floor, copies int) {
	room, known := j.nodes[n.slot]
	if !known {
		room.floor = own
	}
	j.members -= room.most
	room.floor, room.apart = room.floor.lowered(own), room.apart+copies
	room.most = room.floor.times(n, room.apart)
	j.members += room.most
	if s := own.section; s != nil {
		free := j.free[s.pool.kind]
		for at := s.from; at < s.to; at++ {
			if c, bit := &n.cards[at], uint64(1)<<(at%64); room.counted[at/64]&bit == 0 && c.open() && c.free.timesOver(1, own.each) > 0 {
				room.counted[at/64] |= bit
				free = free.Add(c.free.most(Resources{}))
			}
		}
		j.free[s.pool.kind] = free
	}
	j.nodes[n.slot] = room
}

// crowdedOut is how many members must stay out for the sum of one resource, or its quota, even if the smallest go first.
func (j *jointRoom) crowdedOut() (most int) {
	for kind, free := range j.free {
		if q := j.caps.of(kind); q != nil {
			free = free.Sub(q.lack(free))
		}
		for resource, room := range free.amounts() {
			size := func(a appetite) int64 { return a.each.amounts()[resource] }
			slices.SortFunc(j.appetites, func(a, b appetite) int { return cmp.Compare(size(a), size(b)) })
			out := 0
			for _, a := range j.appetites {
				if a.kind == kind {
					in := timesWithin(a.members, room, size(a))
					room, out = room-int64(in)*size(a), out+a.members-in
				}
			}
			most = max(most, out)
		}
	}
	return most
}
