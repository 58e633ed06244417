package reason

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Tally is why one node was refused. The zero Tally means that the node fits.
type Tally struct {
	// Node is set when the node was refused as a whole, with no card counted.
	Node Code
	// Cards counts each card of the kind under the first check that it failed.
	Cards map[Code]int
	// Total is the denominator: the node's cards of the kind.
	Total int
}

// Codes lists the tally's codes, sorted.
func (t Tally) Codes() []Code {
	if t.Node != None {
		return []Code{t.Node}
	}
	return slices.Sorted(maps.Keys(t.Cards))
}

// String gives "3/8 CardInsufficientMemory, 5/8 CardInsufficientCore", the parts sorted as text.
func (t Tally) String() string {
	if t.Node != None {
		return string(t.Node)
	}
	parts := make([]string, 0, len(t.Cards))
	for code, count := range t.Cards {
		parts = append(parts, strconv.Itoa(count)+"/"+strconv.Itoa(t.Total)+" "+code.text())
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

// ParseTally reads the text of [Tally.String], with its parts in any order.
// The counts need not add up, since HAMi's sometimes do not.
func ParseTally(text string) (Tally, error) { return parse("tally", text, parseTally) }

func parseTally(text string) (Tally, error) {
	if text == "" || refusesNode(Code(text)) {
		return Tally{Node: Code(text)}, nil
	}
	tally := Tally{Cards: map[Code]int{}}
	for part := range strings.SplitSeq(text, ",") {
		fraction, name, _ := strings.Cut(strings.TrimSpace(part), " ")
		above, below, _ := strings.Cut(fraction, "/")
		count, countOK := parseCount(above)
		total, totalOK := parseCount(below)
		code := parseCode(name)
		_, repeated := tally.Cards[code]
		switch {
		case !countOK || !totalOK:
			return Tally{}, fmt.Errorf("part %.80q: want a fraction and a code, as in 3/8 %s", part, CardInsufficientMemory)
		case !code.CountsCards():
			return Tally{}, fmt.Errorf("part %.80q: %.80q is not a code that counts cards", part, name)
		case repeated:
			return Tally{}, fmt.Errorf("part %.80q: the code is counted twice", part)
		case len(tally.Cards) > 0 && total != tally.Total:
			return Tally{}, fmt.Errorf("part %.80q: the parts before it are out of %d", part, tally.Total)
		}
		tally.Cards[code], tally.Total = count, total
	}
	return tally, nil
}
