// Package cow provides a hash set of pointers whose copies share what neither has changed.
//
// It is not built on Go's map, whose layers of directory, table and group
// cost a cache miss each: that was an eighth of the time of a release.
package cow

import (
	"iter"
	"slices"
)

const shardBits = 8

// Set is copied by assignment. Each write names the writer's epoch, and copies its shard first
// if that dates from another. So after copying a Set, both owners must move to a later epoch.
type Set[T any] struct {
	shards [1 << shardBits]shard[T]
}

// shard is an open-addressed table, at most half full, whose size is a power of two.
type shard[T any] struct {
	slots []slot[T]
	count int
	epoch uint64
}

type slot[T any] struct {
	hash uint64
	item *T
}

func (s *Set[T]) shard(hash uint64) *shard[T] { return &s.shards[hash>>(64-shardBits)] }

// Find returns the item that has the hash and matches, or nil.
func (s *Set[T]) Find(hash uint64, matches func(*T) bool) *T {
	slots := s.shard(hash).slots
	mask := uint64(len(slots) - 1)
	for at := hash & mask; len(slots) > 0 && slots[at].item != nil; at = (at + 1) & mask {
		if slots[at].hash == hash && matches(slots[at].item) {
			return slots[at].item
		}
	}
	return nil
}

// Add stores an item that is not in the set.
func (s *Set[T]) Add(epoch, hash uint64, item *T) {
	t := s.own(epoch, hash)
	if t.count++; 2*t.count > len(t.slots) {
		old := t.slots
		t.slots = make([]slot[T], max(2*len(old), 4))
		for _, kept := range old {
			if kept.item != nil {
				t.put(kept)
			}
		}
	}
	t.put(slot[T]{hash, item})
}

func (t *shard[T]) put(s slot[T]) {
	mask := uint64(len(t.slots) - 1)
	at := s.hash & mask
	for t.slots[at].item != nil {
		at = (at + 1) & mask
	}
	t.slots[at] = s
}

// Delete removes an item that is in the set.
func (s *Set[T]) Delete(epoch, hash uint64, item *T) {
	t := s.own(epoch, hash)
	mask := uint64(len(t.slots) - 1)
	gap := hash & mask
	for t.slots[gap].item != item {
		gap = (gap + 1) & mask
	}
	// Each later item of the run moves into the gap, unless that would put it before its own place.
	for at := (gap + 1) & mask; t.slots[at].item != nil; at = (at + 1) & mask {
		if (at-t.slots[at].hash)&mask >= (at-gap)&mask {
			t.slots[gap], gap = t.slots[at], at
		}
	}
	t.slots[gap] = slot[T]{}
	t.count--
}

// All yields every item, in no fixed order.
func (s *Set[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range s.shards {
			for _, slot := range s.shards[i].slots {
				if slot.item != nil && !yield(slot.item) {
					return
				}
			}
		}
	}
}

func (s *Set[T]) own(epoch, hash uint64) *shard[T] {
	t := s.shard(hash)
	if t.epoch != epoch {
		t.slots, t.epoch = slices.Clone(t.slots), epoch
	}
	return t
}
