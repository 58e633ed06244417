package topology

import "slices"

// exactCards is the most candidates for which every subset is considered.
const exactCards = 16

// Best returns count of the candidates, in the order given, or nil if there are too few.
//
// Several cards are those with the highest sum of pair scores. That is exact for up to
// 16 candidates; with more it is the best of 16 greedy tries. A single card is the one least
// connected to the other candidates, which leaves the good links to later groups.
// Ties go to the candidates that come first.
func (l Links) Best(candidates []int, count int) []int {
	switch {
	case count <= 0 || count > len(candidates):
		return nil
	case count == len(candidates):
		return slices.Clone(candidates)
	case count == 1:
		return []int{l.loneliest(candidates)}
	case len(candidates) <= exactCards:
		return l.exact(candidates, count)
	default:
		return l.greedy(candidates, count)
	}
}

func (l Links) loneliest(candidates []int) int {
	best, least := 0, -1
	for _, a := range candidates {
		sum := 0
		for _, b := range candidates {
			sum += l.Score(a, b)
		}
		if least < 0 || sum < least {
			best, least = a, sum
		}
	}
	return best
}

// gains holds what each candidate would add to a subset's sum.
type gains [exactCards]int32

type subsetSearch struct {
	links     [exactCards]gains
	size      int
	count     int
	strongest int32
	bestSum   int32
	best      uint16
}

func (l Links) exact(candidates []int, count int) []int {
	s := subsetSearch{size: len(candidates), count: count, bestSum: -1}
	for i, a := range candidates {
		for j := i + 1; j < len(candidates); j++ {
			s.links[i][j] = int32(l.Score(a, candidates[j]))
			s.strongest = max(s.strongest, s.links[i][j])
		}
	}
	s.extend(0, 0, 0, 0, &gains{})
	chosen := make([]int, 0, count)
	for i, card := range candidates {
		if s.best&(1<<i) != 0 {
			chosen = append(chosen, card)
		}
	}
	return chosen
}

// extend tries each way to complete a subset of have cards with candidates from the given one on.
func (s *subsetSearch) extend(subset uint16, have, from int, sum int32, gain *gains) {
	left := s.count - have
	pairsLeft := int32(left*have + left*(left-1)/2)
	var next gains
	for i := from; i <= s.size-left && sum+pairsLeft*s.strongest > s.bestSum; i++ {
		with, total, row := subset|1<<i, sum+gain[i], &s.links[i]
		if left > 2 {
			for j := i + 1; j < s.size; j++ {
				next[j] = gain[j] + row[j]
			}
			s.extend(with, have+1, i+1, total, &next)
			continue
		}
		for j := i + 1; j < s.size; j++ {
			if whole := total + gain[j] + row[j]; whole > s.bestSum {
				s.best, s.bestSum = with|1<<j, whole
			}
		}
	}
}

// greedy grows a subset from evenly spaced seeds, always by the card that adds most.
func (l Links) greedy(candidates []int, count int) []int {
	var best []int
	bestSum := int64(-1)
	for try := range exactCards {
		gain := make([]int64, len(candidates))
		subset, sum := make([]int, 0, count), int64(0)
		for next := try * len(candidates) / exactCards; len(subset) < count; next = slices.Index(gain, slices.Max(gain)) {
			subset, sum = append(subset, next), sum+gain[next]
			gain[next] = -1
			for i, card := range candidates {
				if gain[i] >= 0 {
					gain[i] += int64(l.Score(candidates[next], card))
				}
			}
		}
		if sum > bestSum {
			best, bestSum = subset, sum
		}
	}
	slices.Sort(best)
	for i, at := range best {
		best[i] = candidates[at]
	}
	return best
}
