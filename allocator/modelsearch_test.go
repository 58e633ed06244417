package allocator_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
)

// eachWay offers every assignment of cards, the policy's favourite first, until one is accepted.
func (t *trial) eachWay(accept func([]pick) bool) bool {
	if t.hostCode(t.node, t.request) != reason.None || slices.ContainsFunc(t.steps, func(s *step) bool { return t.countCode(s) != reason.None }) {
		return false
	}
	return t.serve(t.steps, nil, accept)
}

func (t *trial) serve(steps []*step, picks []pick, accept func([]pick) bool) bool {
	if len(steps) == 0 {
		return accept(picks)
	}
	s := steps[0]
	return slices.ContainsFunc(numaGroups(s, t.passing(s, picks)), func(group []allocator.Device) bool {
		return t.take(s, t.favouredFirst(s, group, picks), picks, s.Count, func(all []pick) bool {
			var own []allocator.Device
			for _, p := range all[len(picks):] {
				own = append(own, p.card)
			}
			chosen, ruled := t.choose(s, own, picks)
			return (!ruled || len(chosen) == s.Count) && t.aligned(s, all) && t.serve(steps[1:], all, accept)
		})
	})
}

func (t *trial) byContainer() (all [][]*step) {
	for i, s := range t.steps {
		if i == 0 || s.position[0] != t.steps[i-1].position[0] {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	return all
}

// aligned judges a container once its last demand has its cards.
func (t *trial) aligned(s *step, picks []pick) bool {
	if t.unaligned || s.container.Align == "" || s.position[1] < len(s.container.Demands)-1 {
		return true
	}
	kinds := map[string][]string{}
	for _, p := range picks {
		if group := p.card.Switch; p.step.position[0] == s.position[0] {
			if s.container.Align == allocator.AlignNUMA {
				group = fmt.Sprint(p.card.NUMA)
			}
			kinds[group] = append(kinds[group], p.Kind)
		}
	}
	for group, has := range kinds {
		if group == "" || slices.ContainsFunc(s.container.Demands, func(d Demand) bool { return !slices.Contains(has, d.Kind) }) {
			return false
		}
	}
	return true
}

func (t *trial) take(s *step, order []allocator.Device, picks []pick, lacking int, then func([]pick) bool) bool {
	if lacking == 0 {
		return then(picks)
	}
	for i, d := range order {
		rest := order[i+1:]
		if instances(d) {
			rest = order[i:]
		}
		ways, _ := t.check(s, d, picks)
		if slices.ContainsFunc(ways, func(way pick) bool { return t.take(s, rest, append(slices.Clip(picks), way), lacking-1, then) }) {
			return true
		}
	}
	return false
}

func (t *trial) passing(s *step, picks []pick) []allocator.Device {
	return slices.DeleteFunc(t.byPolicy(s, s.cards, picks), func(d allocator.Device) bool {
		_, code := t.check(s, d, picks)
		return code != reason.None
	})
}

func (t *trial) byPolicy(s *step, cards []allocator.Device, picks []pick) []allocator.Device {
	scores := map[string]allocator.Score{}
	for _, d := range cards {
		charge, _ := s.charge(d)
		scores[d.ID] = fullness(t.card(s, d, picks).Used.Add(charge.Asked), d.Capacity)
		if p := t.request.Policy; p.Card == allocator.BinpackCards || p.Node == allocator.LeastFragmentation {
			scores[d.ID] *= -1
		}
		if t.own {
			scores[d.ID] -= allocator.Score(ownScore(t.request, t.card(s, d, picks))) << 50
		}
	}
	return slices.SortedStableFunc(slices.Values(cards), func(a, b allocator.Device) int { return cmp.Compare(scores[a.ID], scores[b.ID]) })
}

func numaGroups(s *step, cards []allocator.Device) (groups [][]allocator.Device) {
	for _, d := range cards {
		at := slices.IndexFunc(groups, func(g []allocator.Device) bool { return !s.SameNUMA || g[0].NUMA == d.NUMA })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], d)
	}
	return groups
}

func positions(cards, among []allocator.Device) (at []int) {
	for _, d := range cards {
		at = append(at, slices.IndexFunc(among, func(other allocator.Device) bool { return other.ID == d.ID }))
	}
	return at
}

func devicesAt(at []int, among []allocator.Device) (cards []allocator.Device) {
	for _, i := range at {
		cards = append(cards, among[i])
	}
	return cards
}

// choose asks the backend, if it has rules about sets.
func (t *trial) choose(s *step, passed []allocator.Device, picks []pick) (chosen []allocator.Device, ruled bool) {
	backend, _ := backendOf(passed[0])
	chooser, ok := backend.(allocator.Chooser)
	if !ok || len(passed) < s.Count {
		return nil, false
	}
	var cards []allocator.Card
	for _, d := range s.cards {
		cards = append(cards, t.card(s, d, picks))
	}
	return devicesAt(chooser.Choose(s.Demand, cards, positions(passed, s.cards)), s.cards), true
}

func (t *trial) favouredFirst(s *step, cards []allocator.Device, picks []pick) []allocator.Device {
	favoured, ruled := t.choose(s, cards, picks)
	if !ruled && t.request.Policy.Card == allocator.TopologyAware {
		favoured = devicesAt(t.node.Links.Best(positions(cards, t.node.Devices), s.Count), t.node.Devices)
	}
	rest := slices.DeleteFunc(slices.Clone(cards), func(d allocator.Device) bool { return positions([]allocator.Device{d}, favoured)[0] >= 0 })
	return append(favoured, rest...)
}

func (t *trial) bonus(picks []pick) (sum allocator.Score) {
	choices := map[string][]allocator.Choice{}
	for _, s := range t.steps {
		var chosen []allocator.Card
		choice := allocator.Choice{Demand: s.Demand}
		for _, p := range picks {
			if p.step == s {
				chosen, choice.Cards = append(chosen, t.card(s, p.card, nil)), append(choice.Cards, positions([]allocator.Device{p.card}, s.cards)...)
			}
		}
		choices[s.Kind] = append(choices[s.Kind], choice)
		backend, _ := backendOf(chosen[0].Device)
		if bonuser, ok := backend.(allocator.Bonuser); ok {
			sum += bonuser.Bonus(s.Demand, chosen)
		}
	}
	for _, s := range t.steps {
		backend, _ := backendOf(s.cards[0])
		if bonuser, ok := backend.(allocator.NodeBonuser); ok && choices[s.Kind] != nil {
			var cards []allocator.Card
			for _, d := range s.cards {
				cards = append(cards, t.card(s, d, nil))
			}
			sum += bonuser.NodeBonus(cmp.Or(t.request.Policy.Node, allocator.BinpackNodes), cards, choices[s.Kind])
			delete(choices, s.Kind)
		}
	}
	return sum
}

func (t *trial) inRequestOrder(picks []pick) []Grant {
	picks = slices.Clone(picks)
	slices.SortStableFunc(picks, func(a, b pick) int { return slices.Compare(a.step.position[:], b.step.position[:]) })
	return grantsOf(picks, every)
}
