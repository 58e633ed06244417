// Package topology describes how cards are wired together and how one card is
// cut into slices, and chooses the best-connected cards.
package topology

import "fmt"

// The limits of a link matrix.
const (
	maxCards = 256
	maxScore = 1_000_000
)

// Links scores the connection between each pair of a node's cards; higher is better.
// Cards are numbered from 0. Links are immutable, and the zero value scores every pair 0.
type Links struct {
	size   int
	scores []int32
}

// NewLinks copies a square, symmetric matrix of scores. The diagonal is ignored.
func NewLinks(scores [][]int) (Links, error) {
	size := len(scores)
	if size > maxCards {
		return Links{}, fmt.Errorf("links: %d cards, want at most %d", size, maxCards)
	}
	links := Links{size, make([]int32, size*size)}
	for a, row := range scores {
		if len(row) != size {
			return Links{}, fmt.Errorf("links: row %d has %d scores, want %d", a, len(row), size)
		}
		for b, score := range row[:a] {
			if score < 0 || score > maxScore {
				return Links{}, fmt.Errorf("links: card %d to card %d scores %d, want 0 to %d", a, b, score, maxScore)
			}
			if back := scores[b][a]; back != score {
				return Links{}, fmt.Errorf("links: card %d to card %d scores %d, and %d the other way", a, b, score, back)
			}
			links.scores[a*size+b], links.scores[b*size+a] = int32(score), int32(score)
		}
	}
	return links, nil
}

// Len is the number of cards that the matrix covers.
func (l Links) Len() int { return l.size }

// Score is the link between two cards, and 0 for a card outside the matrix.
func (l Links) Score(a, b int) int {
	if min(a, b) < 0 || max(a, b) >= l.size {
		return 0
	}
	return int(l.scores[a*l.size+b])
}
