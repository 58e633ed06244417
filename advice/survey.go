package advice

import (
	"iter"
	"reflect"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// maxClasses bounds the classes of one kind of card whose sizes are tried one by one.
const maxClasses = 64

// survey is what one pass over the nodes tells of the kinds that a request asks for.
type survey struct {
	visible int
	allowed []allocator.Key
	stock   map[string]*stock
	// together is set once an allowed node has every kind.
	together bool
	flawed   []flawedNode
	caps     []allocator.QuotaUse
}

// stock is one kind's cards on the allowed nodes.
type stock struct {
	classes []allocator.Class
	models  map[string]bool
	// wanted has the IDs that demands name, and what is wrong with each.
	wanted map[string]Cause
	// slots is the most that the request could take of one card.
	slots int64
	// byAmount remembers sharedByAmount for each mode.
	byAmount map[string]bool
}

// flawedNode is an allowed node with cards that an operator could open up.
type flawedNode struct {
	allocator.Node
	// fixes would each help on one card, and go as far as could be of use.
	fixes []ClusterChange
}

func takeSurvey(e *allocator.Engine, r *allocator.Request, set *settings) survey {
	v := survey{stock: map[string]*stock{}}
	for _, d := range demandsOf(r) {
		if v.stock[d.Kind] == nil {
			v.stock[d.Kind] = &stock{models: map[string]bool{}, wanted: map[string]Cause{}, byAmount: map[string]bool{}}
		}
		v.stock[d.Kind].slots++
		for _, id := range d.IDs {
			v.stock[d.Kind].wanted[id] = StaleID
		}
	}
	listed := make(map[allocator.Key]bool, len(set.nodes))
	for _, key := range set.nodes {
		listed[key.Normal()] = true
	}
	for node, cards := range e.Cards() {
		if r.Key.Sees(node) {
			v.add(e, node, cards, !set.restricted || listed[node])
		}
	}
	v.caps = slices.DeleteFunc(e.Quotas(), func(q allocator.QuotaUse) bool {
		return q.Namespace != r.Key.Namespace || v.stock[q.Kind] == nil || q.Quota == allocator.Quota{}
	})
	return v
}

func (v *survey) add(e *allocator.Engine, node allocator.Key, cards iter.Seq[allocator.Card], allowed bool) {
	if v.visible++; allowed {
		v.allowed = append(v.allowed, node)
	}
	var (
		kind  string
		kinds int
		stock *stock
		fixes []ClusterChange
	)
	for card := range cards {
		if card.Kind != kind {
			if kind, stock = card.Kind, v.stock[card.Kind]; stock != nil {
				kinds++
			}
		}
		switch {
		case stock == nil:
		case allowed:
			stock.add(&card)
			fixes = append(fixes, stock.fixesFor(e, &card)...)
		case stock.wanted[card.ID] == StaleID:
			stock.wanted[card.ID] = BarredID
		}
	}
	v.together = v.together || allowed && kinds == len(v.stock)
	if len(fixes) > 0 {
		n, _ := e.Node(node)
		v.flawed = append(v.flawed, flawedNode{n.Node, fixes})
	}
}

// sliced reports whether a backend has rules of its own for some of the cards.
func (v *survey) sliced() bool {
	for _, stock := range v.stock {
		if slices.ContainsFunc(stock.classes, func(c allocator.Class) bool { return c.Spec != nil }) {
			return true
		}
	}
	return false
}

func (s *stock) add(card *allocator.Card) {
	delete(s.wanted, card.ID)
	if len(s.classes) < maxClasses {
		for i := range s.classes {
			c := &s.classes[i]
			if c.Capacity == card.Capacity && c.Mode == card.Mode && c.Model == card.Model && reflect.DeepEqual(c.Spec, card.Spec) {
				return
			}
		}
		s.classes = append(s.classes, card.Class())
	}
	s.models[card.Model] = true
}

func (s *stock) fixesFor(e *allocator.Engine, card *allocator.Card) (fixes []ClusterChange) {
	fix := func(action Action, from, to int64) {
		fixes = append(fixes, ClusterChange{action, card.Kind, card.ID, from, to})
	}
	if card.Cordoned {
		fix(Uncordon, 0, 0)
	}
	if card.Unhealthy {
		fix(Repair, 0, 0)
	}
	if free := card.Free(); free.Slots < s.slots && free.MemoryMiB > 0 && card.Used.Slots+s.slots <= maxSlots && s.sharedByAmount(e, card) {
		fix(RaiseSlots, card.Capacity.Slots, card.Used.Slots+s.slots)
	}
	return fixes
}

// sharedByAmount reports whether the card's slots are a setting. They are not where its backend cuts it by a Spec,
// or where a grant is a slot alone, which is then a piece of the hardware.
func (s *stock) sharedByAmount(e *allocator.Engine, card *allocator.Card) bool {
	if card.Spec != nil {
		return false
	}
	if _, known := s.byAmount[card.Mode]; !known {
		whole, _ := charge(e, card.Class(), allocator.Demand{})
		s.byAmount[card.Mode] = whole.Resources.MemoryMiB > 0
	}
	return s.byAmount[card.Mode]
}
