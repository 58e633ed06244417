// Package group sorts a node's cards into rings, boards and the like, for the backends that choose among them.
package group

import (
	"cmp"
	"slices"
)

// By keeps the order of the cards within each group, and orders the groups by their first card.
func By[K comparable](cards []int, key func(int) K) (groups [][]int) {
	for _, card := range cards {
		at := slices.IndexFunc(groups, func(group []int) bool { return key(group[0]) == key(card) })
		if at < 0 {
			at, groups = len(groups), append(groups, make([]int, 0, 8))
		}
		groups[at] = append(groups[at], card)
	}
	return groups
}

// FullestFirst takes count cards from as few groups as can be.
func FullestFirst(count int, groups [][]int) []int {
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	return slices.Concat(groups...)[:count]
}

// One takes count cards from the group that has enough, and whose spare cards cost least. It is nil if none has.
func One(count int, groups [][]int, cost func(spare int) int) []int {
	groups = slices.DeleteFunc(slices.Clone(groups), func(group []int) bool { return len(group) < count })
	if len(groups) == 0 {
		return nil
	}
	return slices.MinFunc(groups, func(a, b []int) int { return cmp.Compare(cost(len(a)-count), cost(len(b)-count)) })[:count]
}

// Tightest is the cost that favours the group with fewest to spare.
func Tightest(spare int) int { return spare }

// KeepPairs is the cost that favours leaving an even number of a group of four, and then the fewest.
func KeepPairs(spare int) int { return spare%2*4 + spare }
