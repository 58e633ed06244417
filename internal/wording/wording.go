// Package wording has the turns of phrase that messages share, whatever draws them.
package wording

import (
	"fmt"
	"strings"

	"golang.org/x/exp/constraints"
)

// Count gives "1 node" or "3 nodes".
func Count[N constraints.Integer](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few names, and counts the rest: "a, b and 7 more".
func Some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Sentence gives a clause a full stop, and a capital unless it opens with a name such as nvidia.com/gpu.
func Sentence(clause string) string {
	first, _, _ := strings.Cut(clause, " ")
	if first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return clause + "."
}
