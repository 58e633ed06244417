package relocate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelfit/accelfit/allocator"
)

// walk goes through the orders in which units can move, and passes over those that lead to a state already seen.
type walk struct {
	*search
	// gone has the nodes on which it does not matter which cards a unit leaves.
	gone  []allocator.Key
	twins map[int]int
	names map[string]int
	seen  map[string]bool
	order []int
	marks []string
}

func (s *search) newWalk(gone []allocator.Key) *walk {
	return &walk{search: s, gone: gone, twins: map[int]int{}, names: map[string]int{}, seen: map[string]bool{}}
}

// twin is equal for units that could swap places in any order.
func (w *walk) twin(u int) int {
	if _, known := w.twins[u]; !known {
		name := w.World.Likeness(u)
		for _, m := range w.Units[u].Members {
			name += spot(m, !slices.Contains(w.gone, m.Node))
		}
		if w.names[name] == 0 {
			w.names[name] = len(w.names) + 1
		}
		w.twins[u] = w.names[name]
	}
	return w.twins[u]
}

func spot(a allocator.Allocation, withCards bool) string {
	text := fmt.Sprint(a.Node, a.Host)
	for _, g := range a.Grants {
		if !withCards {
			g = allocator.Grant{Kind: g.Kind, Resources: g.Resources, Role: g.Role}
		}
		text += fmt.Sprint(g)
	}
	return text
}

// next moves each of the units in turn, calls then with the others, and takes the move back. It stops once then returns true.
func (w *walk) next(units []int, then func(others []int) (done bool)) (done bool) {
	tried := map[int]bool{}
	for i, u := range units {
		if done || w.spent() {
			break
		}
		if tried[w.twin(u)] {
			continue
		}
		tried[w.twin(u)] = true
		w.suppose(func() {
			to, err := w.move(u)
			if err != nil {
				return
			}
			w.order, w.marks = append(w.order, u), append(w.marks, w.mark(u, to))
			if state := strings.Join(slices.Sorted(slices.Values(w.marks)), "\n"); !w.seen[state] {
				w.seen[state] = true
				done = then(slices.Delete(slices.Clone(units), i, i+1))
			}
			w.order, w.marks = w.order[:len(w.order)-1], w.marks[:len(w.marks)-1]
		})
	}
	return done
}

func (w *walk) mark(u int, to []allocator.Allocation) string {
	mark := fmt.Sprint(w.twin(u))
	for i, a := range to {
		if mark += spot(a, true); i >= w.cost(u) {
			mark += a.Key.String()
		}
	}
	return mark
}

// hopeless lists the suspects that would find no room even with all the units gone, and so find none in any order.
func (s *search) hopeless(units, suspects []int) (found []int) {
	s.suppose(func() {
		for _, u := range units {
			s.World.Evict(u)
		}
		for _, u := range suspects {
			if !s.Units[u].Clings && s.ended() == nil && s.note(s.World.Fits(u)) != nil {
				found = append(found, u)
			}
		}
	})
	return found
}

// inTurn tries one order, and changes nothing.
func (s *search) inTurn(order []int) (moved, failed []int) {
	s.suppose(func() {
		for _, u := range order {
			if _, err := s.move(u); err != nil {
				failed, s.causes[u] = append(failed, u), err
			} else {
				moved = append(moved, u)
			}
		}
	})
	return moved, failed
}

// quickOrder tries the units as given, and then with those that failed first. Hopeful are those not shown to be hopeless.
func (s *search) quickOrder(units []int) (best, hopeful []int) {
	const retries = 2
	best, failed := s.inTurn(units)
	if len(failed) == 0 || s.steps <= 0 {
		return best, units
	}
	hopeful = without(units, s.hopeless(units, failed))
	for moved, i := best, 0; i < retries && len(best) < len(hopeful) && s.steps > 0; i++ {
		if moved, _ = s.inTurn(append(without(hopeful, moved), moved...)); s.cost(moved...) > s.cost(best...) {
			best = moved
		}
	}
	return best, hopeful
}

// bestOrder finds the order in which the most members leave the cordoned nodes, or nil if no more than floor can.
func (s *search) bestOrder(cordon []allocator.Key, units []int, floor int) (best []int) {
	w, all := s.newWalk(cordon), s.cost(units...)
	var visit func(left []int) bool
	visit = func(left []int) bool {
		moved := s.cost(w.order...)
		if moved > floor {
			best, floor = slices.Clone(w.order), moved
		}
		if floor == all || moved+s.cost(left...) <= floor || s.spent() {
			return floor == all
		}
		left = without(left, s.hopeless(left, left))
		return moved+s.cost(left...) > floor && w.next(left, visit)
	}
	visit(units)
	return best
}
