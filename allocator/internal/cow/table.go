// Package cow provides a hash table that is copied in constant time: copies share what neither has changed.
//
// It is not built on Go's map, whose layers of directory, table and group
// cost a cache miss each: that was an eighth of the time of a release.
package cow

import (
	"iter"
	"math/bits"
	"slices"
	"sync/atomic"
)

const mostShards = 256

// Table holds values that carry their own keys: the caller gives each one's hash, and a way to tell it from others.
// The zero Table is empty. Find, All and ShareWith may run at the same time.
type Table[T any] struct {
	shards []shard[T] // a power of two, by the hash's highest bits
	count  int
	// epoch moves on at each sharing. The list of shards, and each shard, is copied at its first write in an epoch.
	epoch       atomic.Uint64
	shardsEpoch uint64
}

// shard is an open-addressed table, at most half full, whose size is a power of two.
type shard[T any] struct {
	slots []slot[T]
	count int
	epoch uint64
}

type slot[T any] struct {
	hash  uint64 // 0 in an empty slot
	value T
}

// occupied is set in every stored hash. It is a bit that picks neither shard nor slot.
const occupied = 1 << 40

// ShareWith makes an empty table into a copy of t.
func (t *Table[T]) ShareWith(copied *Table[T]) {
	copied.shards, copied.count, copied.shardsEpoch = t.shards, t.count, t.shardsEpoch
	copied.epoch.Store(t.epoch.Add(1))
}

// Reserve readies an empty table for so many values.
func (t *Table[T]) Reserve(values int) {
	t.shards, t.shardsEpoch = make([]shard[T], shardsFor(values)), t.epoch.Load()
	for i := range t.shards {
		t.shards[i] = shard[T]{slots: make([]slot[T], 1<<bits.Len(uint(2*max(values/len(t.shards), 1)-1))), epoch: t.shardsEpoch}
	}
}

// shardsFor keeps the list and each shard near the square root of the size, since a write may copy one of each.
func shardsFor(values int) int {
	shards := 1
	for shards < mostShards && values > 64*shards*shards {
		shards *= 4
	}
	return shards
}

func (t *Table[T]) shard(hash uint64) *shard[T] {
	at, _ := bits.Mul64(hash, uint64(len(t.shards)))
	return &t.shards[at]
}

// search returns where the value is, or else the empty slot where it would go.
func (s *shard[T]) search(hash uint64, matches func(*T) bool) (at uint64, found bool) {
	mask := uint64(len(s.slots) - 1)
	for at = hash & mask; s.slots[at].hash != 0; at = (at + 1) & mask {
		if s.slots[at].hash == hash && matches(&s.slots[at].value) {
			return at, true
		}
	}
	return at, false
}

// Find returns the value that has the hash and matches, or nil. It must not be changed.
func (t *Table[T]) Find(hash uint64, matches func(*T) bool) *T {
	if t.count == 0 {
		return nil
	}
	s := t.shard(hash)
	if at, found := s.search(hash|occupied, matches); found {
		return &s.slots[at].value
	}
	return nil
}

// Update shows change the value that has the hash and matches, or else a zero one, and keeps it if change returns true.
func (t *Table[T]) Update(hash uint64, matches, change func(*T) bool) {
	s := t.own(hash)
	at, found := s.search(hash|occupied, matches)
	keep := change(&s.slots[at].value)
	switch {
	case keep && !found:
		s.slots[at].hash = hash | occupied
		t.count++
		if s.count++; 2*s.count > len(s.slots) {
			t.grow(s)
		}
	case !keep && found:
		t.count--
		s.remove(at)
	case !keep:
		s.slots[at] = slot[T]{}
	}
}

func (t *Table[T]) own(hash uint64) *shard[T] {
	epoch := t.epoch.Load()
	if t.shards == nil {
		t.Reserve(2)
	} else if t.shardsEpoch != epoch {
		t.shards, t.shardsEpoch = slices.Clone(t.shards), epoch
	}
	s := t.shard(hash)
	if s.epoch != epoch {
		s.slots, s.epoch = slices.Clone(s.slots), epoch
	}
	return s
}

// grow doubles a shard, or cuts the table into more of them.
func (t *Table[T]) grow(s *shard[T]) {
	if shardsFor(t.count) <= len(t.shards) {
		s.double()
		return
	}
	old := t.shards
	t.Reserve(t.count)
	for i := range old {
		for _, kept := range old[i].slots {
			if kept.hash != 0 {
				t.shard(kept.hash).put(kept)
			}
		}
	}
}

func (s *shard[T]) double() {
	old := s.slots
	s.slots, s.count = make([]slot[T], 2*len(old)), 0
	for _, kept := range old {
		if kept.hash != 0 {
			s.put(kept)
		}
	}
}

func (s *shard[T]) put(added slot[T]) {
	at, _ := s.search(added.hash, func(*T) bool { return false })
	s.slots[at] = added
	if s.count++; 2*s.count > len(s.slots) {
		s.double()
	}
}

// remove moves each later value of the run into the gap, unless that would put it before its own place.
func (s *shard[T]) remove(gap uint64) {
	mask := uint64(len(s.slots) - 1)
	for at := (gap + 1) & mask; s.slots[at].hash != 0; at = (at + 1) & mask {
		if (at-s.slots[at].hash)&mask >= (at-gap)&mask {
			s.slots[gap], gap = s.slots[at], at
		}
	}
	s.slots[gap] = slot[T]{}
	s.count--
}

// All yields every value, in no fixed order. They must not be changed.
func (t *Table[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range t.shards {
			slots := t.shards[i].slots
			for j := range slots {
				if slots[j].hash != 0 && !yield(&slots[j].value) {
					return
				}
			}
		}
	}
}
