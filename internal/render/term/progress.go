package term

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// Progress is a bar that is drawn only on a terminal.
type Progress struct {
	terminal     io.Writer
	label        string
	total, shown int
}

// NewProgress starts a bar of total steps.
func NewProgress(w io.Writer, label string, total int) *Progress {
	if file, ok := w.(*os.File); !ok || !IsTerminal(file) {
		w = io.Discard
	}
	return &Progress{w, label, total, -1}
}

const barWidth = 25

// Show redraws the bar when its percentage changes.
func (p *Progress) Show(done int) {
	if percent := 100 * done / p.total; percent != p.shown {
		p.shown = percent
		fmt.Fprintf(p.terminal, "\r%s [%-*s] %3d%%", p.label, barWidth, strings.Repeat("#", percent*barWidth/100), percent)
	}
}

// Clear wipes the bar.
func (p *Progress) Clear() {
	fmt.Fprintf(p.terminal, "\r%*s\r", len(p.label)+barWidth+len(" [] 100%"), "")
}
