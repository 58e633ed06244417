// Package shelves groups a cluster's cards by what is free on them, so that a policy which judges a card
// mostly by that can judge all those of a shelf at once. Like the index, it only prunes.
package shelves

import (
	"container/heap"
	"iter"
	"maps"
)

// Free is what the cards of a shelf have left.
type Free struct{ MemoryMiB, Cores int64 }

// Node is a node with a card on some shelf.
type Node struct {
	Slot int32
	// Total is what is free on all its cards of the class.
	Total           int32
	MilliCPU, Bytes int64
}

// Card puts a node on a shelf.
type Card[Class comparable] struct {
	Class Class
	Free  Free
	Node  Node
}

// Set is the shelves of every class. The zero Set is empty.
type Set[Class comparable] struct {
	classes map[Class]map[Free]*Shelf
	bySlot  [][]stocked[Class]
}

type stocked[Class comparable] struct {
	class Class
	free  Free
	item
}

// Put replaces the cards of the node in a slot.
func (s *Set[Class]) Put(slot int32, cards []Card[Class]) {
	for len(s.bySlot) <= int(slot) {
		s.bySlot = append(s.bySlot, nil)
	}
	for i := range s.bySlot[slot] {
		s.remove(&s.bySlot[slot][i])
	}
	own := s.bySlot[slot]
	clear(own)
	own = append(own[:0], make([]stocked[Class], len(cards))...)
	for i, c := range cards {
		own[i] = stocked[Class]{c.Class, c.Free, item{Node: c.Node}}
		heap.Push(&s.shelf(c.Class, c.Free).items, &own[i].item)
	}
	s.bySlot[slot] = own
}

func (s *Set[Class]) shelf(class Class, free Free) *Shelf {
	if s.classes == nil {
		s.classes = map[Class]map[Free]*Shelf{}
	}
	all := s.classes[class]
	if all == nil {
		all = map[Free]*Shelf{}
		s.classes[class] = all
	}
	shelf := all[free]
	if shelf == nil {
		shelf = &Shelf{}
		all[free] = shelf
	}
	return shelf
}

func (s *Set[Class]) remove(c *stocked[Class]) {
	all := s.classes[c.class]
	shelf := all[c.free]
	if heap.Remove(&shelf.items, c.at); len(shelf.items) == 0 {
		delete(all, c.free)
	}
	if len(all) == 0 {
		delete(s.classes, c.class)
	}
}

// Of yields the shelves of a class, in no fixed order. None is empty.
func (s *Set[Class]) Of(class Class) iter.Seq2[Free, *Shelf] { return maps.All(s.classes[class]) }

// Shelf has the nodes with a card of one class and with the same amounts free.
type Shelf struct{ items items }

// Len counts the nodes.
func (s *Shelf) Len() int { return len(s.items) }

// Fullest is the node with the least Total.
func (s *Shelf) Fullest() *Node { return &s.items[0].Node }

// Search visits the nodes in no fixed order. Once visit returns false, it may leave out those whose Total is no less.
func (s *Shelf) Search(visit func(*Node) bool) { s.items.search(0, visit) }

// items is a heap by Total.
type items []*item

type item struct {
	Node
	at int
}

func (h items) search(at int, visit func(*Node) bool) {
	if at < len(h) && visit(&h[at].Node) {
		h.search(2*at+1, visit)
		h.search(2*at+2, visit)
	}
}

func (h items) Len() int           { return len(h) }
func (h items) Less(a, b int) bool { return h[a].Total < h[b].Total }

func (h items) Swap(a, b int) {
	h[a], h[b] = h[b], h[a]
	h[a].at, h[b].at = a, b
}

func (h *items) Push(added any) {
	it, _ := added.(*item)
	it.at, *h = len(*h), append(*h, it)
}

func (h *items) Pop() any {
	last := len(*h) - 1
	(*h)[last], *h = nil, (*h)[:last]
	return nil
}
