package reason

import (
	"fmt"
	"math"
	"net/url"
	"sort"
	"strconv"
	"strings"
)

// maxText is room for an event that names 100,000 nodes.
const maxText = 8 << 20

// parse runs a parser on trimmed text, and names the start of the text in any error.
func parse[T any](noun, text string, read func(string) (T, error)) (value T, err error) {
	if len(text) > maxText {
		return value, fmt.Errorf("%s %.80q: it has %d bytes, want at most %d", noun, text, len(text), maxText)
	}
	parsed, err := read(strings.TrimSpace(text))
	if err != nil {
		return value, fmt.Errorf("%s %.200q: %w", noun, text, err)
	}
	return parsed, nil
}

func parseCount(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 31)
	return int(n), err == nil
}

func parseScore(text string) (float64, bool) {
	score, err := strconv.ParseFloat(text, 64)
	return score, err == nil && !math.IsNaN(score) && !math.IsInf(score, 0)
}

func omitted(nodes int) string {
	if nodes == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", nodes)
}

// parseList reads what follows the opening bracket in "3 nodes X(a,b) and 1 more", and returns how many were left out.
func parseList[T any](text string, count int, read func(field string) (T, error)) (items []T, more int, err error) {
	list, tail, closed := strings.Cut(text, ")")
	named := strings.Count(list, ",") + min(len(list), 1)
	if !closed {
		return nil, 0, fmt.Errorf("the list of %d nodes has no closing bracket", count)
	}
	if more = count - named; more < 0 || tail != omitted(more) {
		return nil, 0, fmt.Errorf("it counts %d nodes and names %d, followed by %.40q", count, named, tail)
	}
	if named == 0 {
		return nil, more, nil
	}
	items = make([]T, 0, named)
	for field := range strings.SplitSeq(list, ",") {
		item, err := read(field)
		if err != nil {
			return nil, 0, err
		}
		items = append(items, item)
	}
	return items, more, nil
}

// longestWithin returns the most items, up to all, whose text has at most limit bytes.
func longestWithin(limit, all int, text func(items int) string) int {
	if all == 0 || len(text(all)) <= limit {
		return all
	}
	return sort.Search(all-1, func(items int) bool { return len(text(items+1)) > limit })
}

// escape percent-encodes what would let a name pass for a separator. Kubernetes' names have none of it.
func escape(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		if b <= ' ' || b >= 0x7f || strings.IndexByte(`%,:;()"`, b) >= 0 {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

func unescape(field string) (string, error) {
	name, err := url.PathUnescape(field)
	if err != nil || name == "" {
		return "", fmt.Errorf("%.80q is not a node's name", field)
	}
	return name, nil
}
