package backendtest

import (
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// checkGroups questions a Chooser and a Bonuser about random sets of a node's cards of one type.
func (k *kit) checkGroups(node allocator.NodeUse, d allocator.Demand) {
	cards := slices.DeleteFunc(slices.Clone(node.Cards), func(c allocator.Card) bool { return c.Kind != d.Kind })
	slices.SortStableFunc(cards, func(a, b allocator.Card) int { return a.Index - b.Index })
	t := k.typeOf(oneOf(k, cards).Device)
	passed := slices.DeleteFunc(k.random.Perm(len(cards)), func(at int) bool {
		_, ok := k.offerOn(cards[at].Device, d)
		return !ok || cards[at].Mode != t.Mode
	})
	if len(passed) < d.Count {
		return
	}
	passed = passed[:d.Count+k.random.IntN(len(passed)-d.Count+1)]
	chosen := passed[:d.Count]
	if chooser, ok := k.backend.(allocator.Chooser); ok && !t.Instances {
		chosen = k.checkChooser(chooser, d, cards, passed)
	}
	if len(chosen) != d.Count {
		return
	}
	var bonus allocator.Score
	if bonuser, ok := k.backend.(allocator.Bonuser); ok {
		bonus = k.checkBonus(bonuser, d, cards, chosen)
	}
	if bonuser, ok := k.backend.(allocator.NodeBonuser); ok {
		k.checkNodeBonus(bonuser, d, cards, chosen)
	}
	if limiter, ok := k.backend.(allocator.SetLimiter); ok && d.Count > 1 {
		// The open cards may be just those chosen, or any more.
		k.checkSetLimit(limiter, d, cards, chosen, bonus)
		k.checkSetLimit(limiter, d, cards, passed, bonus)
	}
}

// checkSetLimit is given open cards among which the demand has a set with that bonus.
func (k *kit) checkSetLimit(limiter allocator.SetLimiter, d allocator.Demand, cards []allocator.Card, open []int, bonus allocator.Score) {
	open = slices.Sorted(slices.Values(open))
	question := func() string { return fmt.Sprintf("%d of %v among %s", d.Count, open, describeCards(cards...)) }
	limit, answered := ask(k, "LimitSet", question, func() result[allocator.Score, bool] { return pair(limiter.LimitSet(d.Count, cards, open)) })
	k.expect(!answered || limit.Refusal && limit.Value >= bonus, "LimitSet must allow every set that Choose gives, and its Bonus",
		"it gives %d and %t for %s, where a set earns %d", limit.Value, limit.Refusal, question(), bonus)
}

func (k *kit) checkChooser(chooser allocator.Chooser, d allocator.Demand, cards []allocator.Card, passed []int) []int {
	choose := func(from []int) []int {
		from, cards := slices.Clone(from), slices.Clone(cards)
		question := func() string {
			return fmt.Sprintf("%s of %v among %s", describeDemand(d), from, describeCards(cards...))
		}
		chosen, _ := ask(k, "Choose", question, func() []int { return slices.Clone(chooser.Choose(d, cards, from)) })
		set := slices.Compact(slices.Sorted(slices.Values(chosen)))
		stray := slices.ContainsFunc(set, func(at int) bool { return !slices.Contains(from, at) })
		if !k.expect(len(set) == len(chosen) && len(set) <= d.Count && !stray,
			"Choose must return at most the count, of those that passed, each once", "%v for %s", chosen, question()) {
			return nil
		}
		return set
	}
	chosen := choose(passed)
	if len(chosen) == d.Count {
		again := choose(shuffled(k, chosen))
		k.expect(slices.Equal(chosen, again), "Choose must return an allowed set that it is given", "it chose %v of %v, and then %v of those, for %s", chosen, passed, again, describeDemand(d))
		return chosen
	}
	for range 8 {
		subset := shuffled(k, passed)[:d.Count]
		k.expect(len(choose(subset)) < d.Count, "Choose must find an allowed set if there is one", "it found none in %v, and allows %v, for %s", passed, subset, describeDemand(d))
	}
	return nil
}

func (k *kit) checkBonus(bonuser allocator.Bonuser, d allocator.Demand, cards []allocator.Card, chosen []int) allocator.Score {
	var group []allocator.Card
	var most allocator.Score
	for _, at := range chosen {
		o, _ := k.offerOn(cards[at].Device, d)
		group, most = append(group, cards[at]), max(most, o.Value.MaxBonus)
	}
	question := func() string { return describeDemand(d) + " on " + describeCards(group...) }
	bonus, _ := ask(k, "Bonus", question, func() allocator.Score { return bonuser.Bonus(d, group) })
	k.expect(0 <= bonus && bonus <= most, "Bonus must be from 0 to the charge's MaxBonus", "it is %d, and MaxBonus %d, for %s", bonus, most, question())
	return bonus
}

func (k *kit) checkNodeBonus(bonuser allocator.NodeBonuser, d allocator.Demand, cards []allocator.Card, chosen []int) {
	var most allocator.Score
	for _, at := range chosen {
		o, _ := k.offerOn(cards[at].Device, d)
		most = max(most, o.Value.MaxBonus)
	}
	for _, policy := range []allocator.NodePolicy{allocator.BinpackNodes, allocator.SpreadNodes, allocator.LeastFragmentation} {
		question := func() string {
			return fmt.Sprintf("%s on %v of %s under %s", describeDemand(d), chosen, describeCards(cards...), policy)
		}
		bonus, _ := ask(k, "NodeBonus", question, func() allocator.Score {
			return bonuser.NodeBonus(policy, cards, []allocator.Choice{{Demand: d, Cards: chosen}})
		})
		k.expect(bonus <= most, "NodeBonus must be at most the charges' MaxBonus", "it is %d, and MaxBonus %d, for %s", bonus, most, question())
	}
}

func (k *kit) checkPairer(class allocator.Class, a, b allocator.Grant) {
	pairer, ok := k.backend.(allocator.Pairer)
	if !ok {
		return
	}
	bare := func(g allocator.Grant) allocator.Grant {
		return allocator.Grant{DeviceID: g.DeviceID + "-twin", Resources: g.Resources, Profile: g.Profile}
	}
	question := func() string { return fmt.Sprintf("%+v and %+v on %s", a, b, describeClass(class)) }
	paired, answered := ask(k, "Pair", question, func() bool { return pairer.Pair(class, a, b) })
	k.expect(!answered || paired == pairer.Pair(class, bare(b), bare(a)),
		"Pair must read only Resources, Profile and whether the DeviceIDs are equal, in either order", "%s", question())
}

func oneOf[T any](k *kit, items []T) T { return items[k.random.IntN(len(items))] }

func shuffled(k *kit, items []int) []int {
	items = slices.Clone(items)
	k.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
