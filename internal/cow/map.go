// Package cow provides a map whose copies share what neither has changed.
package cow

import (
	"iter"
	"maps"
)

const shards = 256

// Key is a map key that can say which shard it belongs to.
type Key interface {
	comparable
	Hash() uint32
}

// Map is copied by assignment. Each write names the writer's epoch, and copies the shard
// first if it dates from another. So after copying a Map, both owners must move to a later epoch.
type Map[K Key, V any] struct {
	shards [shards]shard[K, V]
}

type shard[K Key, V any] struct {
	items map[K]V
	epoch uint64
}

// Get returns the key's value, or the zero value.
func (m *Map[K, V]) Get(key K) V { return m.shards[key.Hash()%shards].items[key] }

// Set stores a value.
func (m *Map[K, V]) Set(epoch uint64, key K, value V) { m.own(epoch, key)[key] = value }

// Delete removes a key.
func (m *Map[K, V]) Delete(epoch uint64, key K) { delete(m.own(epoch, key), key) }

// Values yields every value, in no fixed order.
func (m *Map[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		for i := range m.shards {
			for _, value := range m.shards[i].items {
				if !yield(value) {
					return
				}
			}
		}
	}
}

func (m *Map[K, V]) own(epoch uint64, key K) map[K]V {
	s := &m.shards[key.Hash()%shards]
	switch {
	case s.items == nil:
		s.items = map[K]V{}
	case s.epoch != epoch:
		s.items = maps.Clone(s.items)
	}
	s.epoch = epoch
	return s.items
}
