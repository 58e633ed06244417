package topology

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	nvLinkScore = 100
	maxNVLinks  = 18
	// maxText is three times the output for the most cards.
	maxText = 1 << 20
)

var (
	// The escape byte itself is optional, since pasting tends to lose it.
	underlining = regexp.MustCompile("\x1b?\\[[0-9;]*m")
	gpuName     = regexp.MustCompile(`^GPU\d{1,9}$`)
)

// ParseSMI reads the output of `nvidia-smi topo -m`, as captured or as pasted. Card n is GPUn.
// Links score 10 (SYS), 20 (NODE), 30 (PHB), 40 (PXB) or 50 (PIX), and 100 for each NVLink.
func ParseSMI(text string) (Links, error) {
	if len(text) > maxText {
		return Links{}, fmt.Errorf("topology: %d bytes of text, want at most %d", len(text), maxText)
	}
	var scores [][]int
	cards, number := 0, 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		cells := strings.Fields(underlining.ReplaceAllString(line, ""))
		if len(cells) == 0 || !gpuName.MatchString(cells[0]) {
			continue
		}
		var err error
		if cards == 0 {
			cards, err = parseHeader(cells)
		} else {
			var row []int
			row, err = parseRow(cells, len(scores), cards)
			scores = append(scores, row)
		}
		if err != nil {
			return Links{}, fmt.Errorf("topology line %d: %w", number, err)
		}
	}
	if cards == 0 {
		return Links{}, errors.New("topology: no header that starts with GPU0")
	}
	if len(scores) < cards {
		return Links{}, fmt.Errorf("topology: the row of GPU%d is missing", len(scores))
	}
	return NewLinks(scores)
}

func parseHeader(cells []string) (cards int, err error) {
	if len(cells) > 1 && cells[1] == "X" {
		return 0, errors.New("a row comes before the header")
	}
	for ; cards < len(cells) && gpuName.MatchString(cells[cards]); cards++ {
		if want := "GPU" + strconv.Itoa(cards); cells[cards] != want {
			return 0, fmt.Errorf("the header has %s, want %s", cells[cards], want)
		}
	}
	if cards > maxCards {
		return 0, fmt.Errorf("the header has %d cards, want at most %d", cards, maxCards)
	}
	return cards, nil
}

func parseRow(cells []string, card, cards int) ([]int, error) {
	name, cells := cells[0], cells[1:]
	switch {
	case card == cards:
		return nil, fmt.Errorf("%s is a row too many for a header of %d cards", name, cards)
	case name != "GPU"+strconv.Itoa(card):
		return nil, fmt.Errorf("the row is %s, want GPU%d", name, card)
	case len(cells) < cards:
		return nil, fmt.Errorf("%s has %d cells, want %d", name, len(cells), cards)
	case cells[card] != "X":
		return nil, fmt.Errorf("%s to itself is %.20q, want X", name, cells[card])
	}
	row := make([]int, cards)
	for other, cell := range cells[:cards] {
		if row[other] = linkScore(cell); row[other] == 0 && other != card {
			return nil, fmt.Errorf("%s to GPU%d is %.20q, want SYS, NODE, PHB, PXB, PIX or NV1 to NV%d", name, other, cell, maxNVLinks)
		}
	}
	return row, nil
}

// linkScore is 0 for a cell that names no link.
func linkScore(cell string) int {
	switch cell {
	case "SYS", "SOC":
		return 10
	case "NODE":
		return 20
	case "PHB":
		return 30
	case "PXB":
		return 40
	case "PIX":
		return 50
	}
	count, ok := strings.CutPrefix(cell, "NV")
	links, err := strconv.ParseUint(count, 10, 8)
	if !ok || err != nil || links > maxNVLinks {
		return 0
	}
	return int(links) * nvLinkScore
}
