// Package text draws answers for a terminal. It chooses words, order and what fits a screen, and works nothing out.
package text

import "github.com/accelfit/accelfit/internal/render/term"

const mostWarnings = 3

var indent = term.Plain.Of("  ")

// screen is a printer that shows a screenful of each list, or all of it if verbose.
type screen struct {
	*term.Printer
	verbose bool
}

// limit is how many of all to show.
func (s screen) limit(most, all int) int {
	if s.verbose {
		return all
	}
	return min(most, all)
}

func (s screen) warnings(all []string, most int) {
	s.List("Warnings", term.Yellow, all, s.limit(most, len(all)))
}
